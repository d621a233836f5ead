"""Every test prediction of a study, traced to the rows of its source."""

from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from numpy.typing import NDArray

from plc.datasets import NewRows
from plc.experiments.cell.outcome import Outcome
from plc.experiments.design.plan import Plan, Series
from plc.experiments.design.split import Split, drawn
from plc.experiments.results.store import Store
from plc.reports.held_out import HeldOut
from plc.reports.tally import Tally

_BLOCK_VALUES = 2_000_000  # held in memory at once, and so the size of a group of rows in the file


def probability_column(name: str) -> str:
    return f"probability_{name}"


def write_predictions(plan: Plan, store: Store, file: IO[bytes]) -> None:
    """As Parquet. Each class of any dataset has a column of probabilities."""
    schema = _schema(plan)
    text = [field.name for field in schema if field.type == pa.string()]
    with pyarrow.parquet.ParquetWriter(file, schema, use_dictionary=text) as writer:
        for series in plan.scored:
            for cells in _blocks(series, store, max(_BLOCK_VALUES // len(schema), 1)):
                writer.write_table(_table(series, cells, schema))


def held_out(all_series: Sequence[Series], store: Store) -> HeldOut:
    """The predictions on one dataset, of the methods that finished all its full-sized splits."""
    first = all_series[0]
    dataset = first.dataset
    largest = max(split.train_size or 0 for split in first.splits)
    splits = [split for split in first.splits if (split.train_size or 0) == largest]
    tested = np.concatenate([split.test_rows for split in splits])
    tallies = {}
    for series in all_series:
        outcomes = [store[series.key(split)] for split in splits]
        if all(outcome.status == "ok" for outcome in outcomes):
            names = "labels", "probabilities", "decisions"
            arrays = [_joined([getattr(outcome, name) for outcome in outcomes]) for name in names]
            tallies[series.method_name] = Tally(series.classes, dataset.y[tested][None], *arrays)
    assert dataset.rows is not None
    return HeldOut(
        class_names=dataset.classes,
        rows=dataset.rows[tested],
        units=tested if dataset.groups is None else dataset.groups[tested],
        unit_name="rows" if dataset.groups is None else "groups",
        tallies=tallies,
    )


def forecast_frame(new: NewRows, classes: Sequence[str], outcome: Outcome) -> pd.DataFrame:
    assert outcome.labels is not None
    ours: dict[str, Any] = {"prediction": np.take(classes, outcome.labels)}
    if outcome.probabilities is not None:
        ours |= dict(zip(map(probability_column, classes), outcome.probabilities.T, strict=True))
    taken = {name: f"{name}_in_file" for name in ("row", *ours)}
    identifiers = new.identifiers.reset_index(drop=True).rename(columns=taken)
    return pd.concat([pd.DataFrame({"row": new.rows}), identifiers, pd.DataFrame(ours)], axis=1)


def _joined(arrays: list[NDArray | None]) -> Any:
    present = [array for array in arrays if array is not None]
    return np.concatenate(present)[None] if len(present) == len(arrays) else None


def _schema(plan: Plan) -> pa.Schema:
    classes = (name for dataset in plan.study.datasets.values() for name in dataset.classes)
    curve = {"train_size": pa.float64()} if len(plan.study.protocol.train_sizes) else {}
    return pa.schema(
        {
            "dataset": pa.string(),
            "method": pa.string(),
            "repeat": pa.int64(),
            **curve,
            "row": pa.int64(),
            "truth": pa.string(),
            "prediction": pa.string(),
            **dict.fromkeys(map(probability_column, classes), pa.float64()),
        }
    )


def _blocks(series: Series, store: Store, n_rows: int) -> Iterator[list[tuple[Split, Outcome]]]:
    block: list[tuple[Split, Outcome]] = []
    size = 0
    for split in series.splits:
        outcome = store[series.key(split)]
        if outcome.labels is not None:
            block.append((split, outcome))
            size += len(outcome.labels)
        if size >= n_rows:
            yield block
            block = []
            size = 0
    if block:
        yield block


def _table(series: Series, cells: list[tuple[Split, Outcome]], schema: pa.Schema) -> pa.Table:
    pieces = [_cell_columns(series, split, outcome) for split, outcome in cells]
    columns: dict[str, Any] = {
        name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]
    }
    n = len(columns["row"])
    classes = pa.array(series.dataset.classes)
    columns["dataset"] = pa.repeat(series.dataset_name, n)
    columns["method"] = pa.repeat(series.method_name, n)
    columns["truth"] = classes.take(columns["truth"])
    columns["prediction"] = classes.take(columns["prediction"])
    for name, values in zip(series.dataset.classes, columns.pop("probabilities").T, strict=True):
        columns[probability_column(name)] = pa.array(values, from_pandas=True)
    return pa.table([columns.get(f.name, pa.nulls(n, f.type)) for f in schema], schema)


def _cell_columns(series: Series, split: Split, outcome: Outcome) -> dict[str, NDArray]:
    """In the order of the source's rows."""
    dataset = drawn(series.dataset, split.draw)
    assert dataset.rows is not None
    assert outcome.labels is not None
    tested = split.test_rows
    order = np.argsort(dataset.rows[tested])
    probabilities = outcome.probabilities
    if probabilities is None:
        probabilities = np.full((len(tested), len(dataset.classes)), np.nan)
    return {
        "repeat": np.full(len(tested), split.repeat),
        "train_size": np.full(len(tested), split.train_size or np.nan, float),
        "row": dataset.rows[tested[order]],
        "truth": dataset.y[tested[order]],
        "prediction": outcome.labels[order],
        "probabilities": probabilities[order],
    }
