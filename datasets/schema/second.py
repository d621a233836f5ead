"""A second table, read by the first one's schema: rows to test on, or rows to predict."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from plc._wording import count, some_of
from plc.datasets.formats import read_file
from plc.datasets.formats.raw import RawTable
from plc.datasets.record import TRAINING, Dataset
from plc.datasets.schema import cells
from plc.datasets.schema.categories import CategoryReading
from plc.datasets.schema.dates import time_ranks
from plc.datasets.schema.decisions import Schema
from plc.datasets.schema.label import natural_values
from plc.datasets.schema.numerals import NumberReading, decimal_mark
from plc.datasets.schema.roles import Roles
from plc.datasets.schema.tidy import without_empty_rows


class NewRows(NamedTuple):
    """The rows of a file that are to be predicted, in its order."""

    X: np.ndarray
    rows: np.ndarray  # each one's place among the file's data rows, from 0
    identifiers: pd.DataFrame  # as text, exactly as the file has them
    notes: tuple[str, ...]


def read_new_rows(
    path: Path | str, schema: Schema, sheet: str | None = None, encoding: str | None = None
) -> NewRows:
    """Read a file, with or without labels, as the table that gave `schema` was read."""
    table = read_file(Path(path), sheet, encoding, schema.expected)
    try:
        table = without_empty_rows(schema.aligned(table))
        frame = table.frame
        X = schema.read(frame, _own_mark(frame, schema))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    notes = list(table.notes)
    for position, levels in schema.levels.items():
        name = list(schema.readings)[position]
        unseen = frame[name][X[:, position] == len(levels)]
        if len(unseen):
            words = some_of([repr(word) for word in _text(unseen).unique()], 3)
            notes.append(
                f"column {name!r} has categories that the training table lacks, in "
                f"{count(len(unseen), 'row')}: {words}"
            )
    identifiers = {name: _text(frame[name]) for name in schema.identifiers if name in frame}
    rows = frame.index.to_numpy()
    return NewRows(X, rows, pd.DataFrame(identifiers, index=range(len(rows))), tuple(notes))


def labelled_rows(
    frame: pd.DataFrame, codes: np.ndarray, notes: list[str]
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the rows that have a label, and their classes."""
    is_unlabelled = np.isnan(codes)
    if is_unlabelled.any():
        rows = [str(row + 1) for row in frame.index[is_unlabelled]]
        which = "data row" if len(rows) == 1 else "data rows"
        notes.append(
            f"left out {count(len(rows), 'row')} without a label ({which} {some_of(rows)})"
        )
        frame = frame[~is_unlabelled]
    return frame, codes[~is_unlabelled].astype(int)


def with_test_rows(
    dataset: Dataset, schema: Schema, training: RawTable, test: RawTable, roles: Roles
) -> Dataset:
    """Append a test table to the dataset of a training table, whose rows are still in its order."""
    try:
        test = without_empty_rows(schema.aligned(test))
        return _with_test_rows(dataset, schema, training, test, roles)
    except ValueError as error:
        raise ValueError(f"in the test table, {error}") from error


def _with_test_rows(
    dataset: Dataset, schema: Schema, training: RawTable, test: RawTable, roles: Roles
) -> Dataset:
    target = schema.target
    if target not in test.frame or np.isnan(schema.label.read(test.frame[target])).all():
        raise ValueError(f"the label {target!r} is missing; for rows without one use predict=")
    notes = list(test.notes)
    label = schema.label.extended(test.frame[target], test.guessed)
    frame, y = labelled_rows(test.frame, label.read(test.frame[target]), notes)
    if added := label.levels[len(schema.label.levels) :]:
        notes.append(f"found classes that the training table lacks: {some_of(added)}")

    def both(name: str) -> pd.Series:
        """A column of the two tables. It is empty in the second if that lacks it."""
        first = training.frame[name]
        second = frame[name] if name in frame else pd.Series(None, frame.index, object, name)
        if first.dtype == second.dtype:
            return pd.concat([first, second])
        return pd.concat([first.astype(object), second.astype(object)])

    readings = dict(schema.readings)
    for name, reading in readings.items():
        if isinstance(reading, CategoryReading):
            readings[name] = reading.extended(frame[name], test.guessed)
    class_values = natural_values(both(target), label.levels, training.guessed)
    schema = replace(schema, readings=readings, label=label, class_values=class_values)

    fold = np.repeat([TRAINING, 0], [len(dataset.y), len(y)])
    groups = None
    if dataset.groups is not None:
        groups = cells.identity_codes(both(dataset.groups_name), training.guessed, sort=True)
        shared = np.intersect1d(groups[fold == TRAINING], groups[fold == 0])
        if n_shared := len(shared[shared >= 0]):
            values = count(n_shared, "value")
            notes.append(f"found {values} of {dataset.groups_name!r} that training has too")
    return replace(
        dataset,
        X=np.vstack([dataset.X, schema.read(frame, _own_mark(frame, schema))]),
        y=np.concatenate([dataset.y, y]),
        classes=label.levels,
        levels=schema.levels,
        rows=np.concatenate([training.frame.index, frame.index]),
        groups=groups,
        fold=fold,
        time=None if roles.time is None else time_ranks(both(roles.time), roles.decimal),
        notes=(*dataset.notes, *(f"in the test table, {note}" for note in notes)),
        schema=schema,
    )


def _own_mark(frame: pd.DataFrame, schema: Schema) -> str | None:
    readings = schema.readings
    return decimal_mark(
        frame[[name for name in readings if isinstance(readings[name], NumberReading)]]
    )


def _text(column: pd.Series) -> pd.Series:
    words = cells.as_strings(column).fill_null("")
    return pd.Series(words.to_pylist(), dtype=object)
