"""The dataset record."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from plc._wording import some_of

if TYPE_CHECKING:
    from plc.datasets.schema.decisions import Schema

TRAINING = -1
_PER_ROW = ("y", "rows", "groups", "fold", "time", "task_splits")


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table of features with a class per row.

    Text columns hold the position of each value in `levels`, and missing cells hold NaN.
    Encoding and imputation are left to the training part of each split.
    """

    X: np.ndarray
    y: np.ndarray  # positions in `classes`
    columns: tuple[str, ...]
    classes: tuple[str, ...]
    target: str = "class"
    levels: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    rows: np.ndarray | None = None  # each row's place among its source's data rows, from 0
    # These three serve only to split: whole numbers that compare as the columns' values do.
    groups: np.ndarray | None = None
    fold: np.ndarray | None = None  # the test fold, or TRAINING for a row that is never tested
    time: np.ndarray | None = None
    groups_name: str = ""  # what the rows of a group share, as in "rows with the same patient"
    draw: Callable[[np.random.Generator], "Dataset"] | None = None  # a fresh sample, if random
    notes: tuple[str, ...] = ()  # whatever was left out or interpreted
    source: str = ""
    credit: str = ""
    cite: tuple[str, ...] = ()
    # An OpenML task's splits, a column each: 1 for a test row, 0 for training, -1 for neither.
    task_splits: np.ndarray | None = None
    sampled_from: int | None = None  # the number of rows before `sample` cut them
    schema: "Schema | None" = None  # how the table was read; generated data has none

    def __post_init__(self) -> None:
        if self.rows is None:
            object.__setattr__(self, "rows", np.arange(len(self.y)))

    @cached_property
    def digest(self) -> str:
        """Identifies the values. Names and paths play no part."""
        digest = hashlib.sha256(repr((self.X.shape, sorted(self.levels))).encode())
        for column in *self.X.T, *self._other_columns():
            digest.update(_bits(column).data)
        return digest.hexdigest()

    @property
    def class_counts(self) -> tuple[int, ...]:
        return tuple(sorted(np.bincount(self.y).tolist(), reverse=True))

    def take(self, rows: np.ndarray) -> Self:
        """Keep some rows, given by their positions or by a mask."""
        rows = np.arange(len(self.y))[rows]
        columns = {name: getattr(self, name) for name in _PER_ROW}
        taken = {name: column[rows] for name, column in columns.items() if column is not None}
        return replace(self, X=_rows_of(self.X, rows), **taken)

    def in_canonical_order(self) -> Self:
        """Sort the rows, so that the splits depend on neither a file's row nor column order."""
        features = sorted(self.X.T, key=_most_varied_first)
        first = _bits(features[0])
        order = np.argsort(first)
        # Only the rows that tie on the first column need the others.
        same_as_next = np.diff(first[order]) == 0
        is_tied = np.append(same_as_next, False) | np.append(False, same_as_next)
        tied = np.sort(order[is_tied])
        order[is_tied] = _sorted_by([*features, *self._other_columns()], tied)
        return self.take(order)

    def sample(self, n_rows: int | None, seed: int) -> Self:
        """Keep a stratified sample of `n_rows` rows, with every class in it."""
        counts = np.bincount(self.y)
        if n_rows is not None and not (isinstance(n_rows, int) and n_rows >= len(counts)):
            raise ValueError(f"max_rows must be a whole number that can hold {len(counts)} classes")
        if n_rows is None or len(self.y) <= n_rows:
            return self
        shuffled = np.random.default_rng(seed).permutation(len(self.y))
        labels = pd.Series(self.y[shuffled])
        rank = labels.groupby(labels).cumcount().to_numpy()
        # Rows enter in proportion to their class, after two of each: one for either side.
        turn = np.where(rank < 2, rank - 2, (rank + 0.5) / counts[labels])
        rows = np.sort(shuffled[np.argsort(turn, kind="stable")[:n_rows]])
        note = f"cut to a stratified sample of {n_rows:,} of {len(self.y):,} rows (seed {seed})"
        source = f"{self.source}, {note}" if self.source else note
        draw = self.draw and partial(_draw_sample, self.draw, n_rows, seed)
        return replace(
            self.take(rows),
            notes=(*self.notes, note),
            source=source,
            draw=draw,
            sampled_from=self.sampled_from or len(self.y),
        )

    def describe(self) -> str:
        """One line that says what was read."""
        parts = [f"{len(self.y):,} rows", f"{len(self.columns) - len(self.levels):,} numeric"]
        if self.levels:
            parts[-1] += f" and {len(self.levels):,} text"
        parts[-1] += " columns"
        if self.levels:
            parts[-1] += f" ({some_of([self.columns[position] for position in self.levels])})"
        if n_missing := np.isnan(self.X).sum():
            parts.append(f"{n_missing:,} missing cells")
        if self.groups is not None:
            parts.append(f"{len(np.unique(self.groups)):,} groups")
        counts = [
            f"{name}: {n:,}" for name, n in zip(self.classes, np.bincount(self.y), strict=True)
        ]
        return (
            f"{', '.join(parts)}; label {self.target!r}, {len(counts)} classes ({some_of(counts)})"
        )

    def _other_columns(self) -> list[np.ndarray]:
        """The label, and whatever serves to split."""
        columns = [self.y, self.groups, self.fold, self.time]
        if self.task_splits is not None:
            columns.extend(self.task_splits.T)
        return [column for column in columns if column is not None]


def _draw_sample(draw: Callable, n_rows: int, seed: int, rng: np.random.Generator) -> Dataset:
    return draw(rng).sample(n_rows, seed)


def _rows_of(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Some rows of X, each in one piece."""
    if X.flags.c_contiguous:
        return X.take(rows, axis=0)
    # The reader's X has each column in one piece, and `take` would first copy all of it.
    taken = np.empty((len(rows), X.shape[1]), X.dtype)
    step = 1 + X.shape[1] // 16
    for start in range(0, X.shape[1], step):
        taken[:, start : start + step] = X.T[start : start + step].take(rows, axis=1).T
    return taken


def _bits(column: np.ndarray) -> np.ndarray:
    """A column as integers that are equal where its values are: one for ±0, one for any NaN."""
    values = np.add(column, 0.0, dtype=float)
    values[np.isnan(values)] = np.nan
    return values.view(np.uint64)


def _most_varied_first(column: np.ndarray) -> tuple[int, bytes]:
    ordered = _bits(column)
    ordered.sort()
    n_changes = np.count_nonzero(ordered[1:] != ordered[:-1])
    return -int(n_changes), hashlib.sha256(ordered.data).digest()


def _sorted_by(columns: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
    """Sort rows by the first column, then the second, and so on. Equal rows keep their order."""
    rows = rows.copy()
    unsettled = np.arange(len(rows))  # the places of the rows that tie so far
    run = np.zeros(len(rows), dtype=np.int64)  # which of them tie with each other
    for column in columns:
        if not len(unsettled):
            break
        values = _bits(column[rows[unsettled]])
        if ((values[1:] == values[:-1]) | (run[1:] != run[:-1])).all():
            continue  # this column breaks no tie
        _, ranks = np.unique(values, return_inverse=True)
        keys = run * len(rows) + ranks
        order = np.argsort(keys, kind="stable")
        rows[unsettled] = rows[unsettled[order]]
        same_as_next = np.diff(keys[order]) == 0
        is_tied = np.append(same_as_next, False) | np.append(False, same_as_next)
        run = np.append(0, np.cumsum(~same_as_next))[is_tied]
        unsettled = unsettled[is_tied]
    return rows
