"""From stored predictions to the tidy frame of scores."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plc.experiments.cell.basis import Basis
from plc.experiments.cell.outcome import Outcome
from plc.experiments.design.plan import Plan, Series
from plc.experiments.design.split import drawn, short_id
from plc.experiments.design.study import Study
from plc.experiments.results.store import Store
from plc.reports.metrics import METRICS, Metric
from plc.reports.tally import Tally

# In the order of release 0.1.0, on which programs may rely. All else follows these.
_FIRST = (
    *("dataset", "method", "repeat", "n_train", "n_test", "n_errors", "accuracy"),
    *("fit_seconds", "predict_seconds", "balanced_accuracy", "auc", "log_loss", "brier"),
    *("status", "error"),
)
_IDENTITY = ("chosen", "train_size", "study_seed", "data_id", "split_id")
_REMARKS = ("machine", "warning", "approximation")
_TEXT = ("dataset", "method", "status", "error", "chosen", "data_id", "split_id", *_REMARKS)
_COUNTS = ("repeat", "n_train", "n_test", "study_seed")
_BLOCK_VALUES = 100_000  # predictions held in memory at once

Columns = dict[str, NDArray]


def score(plan: Plan, store: Store) -> tuple[pd.DataFrame, list[Basis]]:
    """One row per cell, and the different bases that those cells have."""
    study = plan.study
    metrics = {**METRICS, study.metric.name: study.metric}
    del metrics["error_rate"]  # it follows from accuracy
    columns = _empty_columns(study, metrics, sum(len(series.splits) for series in plan.scored))
    bases: dict[int, Basis] = {}
    start = 0
    for _, same_dataset in groupby(plan.scored, lambda series: series.dataset_name):
        all_series = list(same_dataset)
        truths = _truths(all_series[0])
        shared = _about_splits(all_series[0], truths, study.seed)
        for series in all_series:
            own = {name: values[start : start + len(truths)] for name, values in columns.items()}
            for name, values in {**shared, "method": series.method_name}.items():
                own[name][:] = values
            _score_series(own, series, truths, list(metrics.values()), store, bases)
            start += len(truths)
    frame = pd.DataFrame(columns, copy=False)
    if not len(study.protocol.train_sizes):
        del frame["train_size"]
    if not frame["n_errors"].hasnans:
        frame = frame.astype({"n_errors": int})
    return frame, list(bases.values())


def data_id(digest: str) -> str:
    return short_id("d", digest)


def _empty_columns(study: Study, metrics: dict[str, Metric], n_cells: int) -> Columns:
    columns = {}
    for name in (*_FIRST, *study.diagnostics, *metrics, *_IDENTITY, *_REMARKS):
        blank = None if name in _TEXT else 0 if name in _COUNTS else np.nan
        columns[name] = np.full(n_cells, blank)
    return columns


def _truths(series: Series) -> list[NDArray]:
    compact = np.min_scalar_type(len(series.classes))
    return [drawn(series.dataset, s.draw).y[s.test_rows].astype(compact) for s in series.splits]


def _about_splits(series: Series, truths: list[NDArray], seed: int) -> dict[str, Any]:
    return {
        "dataset": series.dataset_name,
        "repeat": [split.repeat for split in series.splits],
        "n_train": [split.n_train for split in series.splits],
        "n_test": [len(truth) for truth in truths],
        "train_size": [split.train_size or np.nan for split in series.splits],
        "study_seed": seed,
        "data_id": data_id(series.dataset.digest),
        "split_id": [split.id for split in series.splits],
    }


def _score_series(
    columns: Columns,
    series: Series,
    truths: list[NDArray],
    metrics: list[Metric],
    store: Store,
    bases: dict[int, Basis],
) -> None:
    """Fill one series' rows of the columns."""
    parts: dict[str, list[tuple[NDArray, NDArray]]] = defaultdict(list)
    size = max(_BLOCK_VALUES // (len(truths[0]) * len(series.classes)), 1)
    for start in range(0, len(truths), size):
        block = range(len(truths))[start : start + size]
        outcomes = {row: store[series.key(series.splits[row])] for row in block}
        for row, outcome in outcomes.items():
            _describe(columns, row, outcome)
            if outcome.basis is not None:
                bases[id(outcome.basis)] = outcome.basis
        for rows, tally in _tallies(series, truths, outcomes):
            columns["n_errors"][rows] = (tally.truth != tally.labels).sum(axis=1)
            for metric in metrics:
                if metric.suits(tally):
                    parts[metric.name].append((rows, metric.parts(tally)[:, 0]))
    sizes = np.nan_to_num(columns["train_size"])
    for metric in metrics:
        if metric.name in parts:
            rows, values = map(np.concatenate, zip(*parts[metric.name], strict=True))
            for size in set(sizes):  # a split borrows only from those of its own size
                alike = sizes[rows] == size
                columns[metric.name][rows[alike]] = metric.combine(values[alike]) + 0.0


def _describe(columns: Columns, row: int, outcome: Outcome) -> None:
    values = {
        "fit_seconds": outcome.fit_seconds,
        "predict_seconds": outcome.predict_seconds,
        "status": outcome.status,
        "error": outcome.error or None,
        "warning": outcome.warning or None,
        "machine": outcome.machine or None,
        "chosen": json.dumps(outcome.chosen, ensure_ascii=False) if outcome.chosen else None,
        **outcome.diagnostics,
    }
    for name, value in values.items():
        if name in columns:
            columns[name][row] = value


def _tallies(
    series: Series, truths: list[NDArray], outcomes: dict[int, Outcome]
) -> Iterator[tuple[NDArray, Tally]]:
    """The cells whose arrays have the same shapes, stacked."""
    alike = defaultdict(list)
    for row, outcome in outcomes.items():
        if outcome.status == "ok":
            arrays = truths[row], outcome.labels, outcome.probabilities, outcome.decisions
            shapes = tuple(None if array is None else array.shape for array in arrays)
            alike[shapes].append((row, *arrays))
    for cells in alike.values():
        rows, *stacks = zip(*cells, strict=True)
        stacked: list[Any] = [None if stack[0] is None else np.array(stack) for stack in stacks]
        yield np.array(rows), Tally(series.classes, *stacked)
