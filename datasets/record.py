"""The dataset record."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

TRAINING = -1
_PER_ROW = ("y", "rows", "groups", "fold", "time")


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

    def __post_init__(self) -> None:
        if self.rows is None:
            object.__setattr__(self, "rows", np.arange(len(self.y)))

    @cached_property
    def digest(self) -> str:
        """Identifies the values. Names and paths play no part."""
        digest = hashlib.sha256(repr((self.X.shape, sorted(self.levels))).encode())
        for column in self._bits():
            digest.update(column.data)
        return digest.hexdigest()

    @property
    def class_counts(self) -> tuple[int, ...]:
        return tuple(sorted(np.bincount(self.y).tolist(), reverse=True))

    def take(self, rows: np.ndarray) -> Self:
        columns = {name: getattr(self, name) for name in _PER_ROW}
        taken = {name: column[rows] for name, column in columns.items() if column is not None}
        return replace(self, X=np.ascontiguousarray(self.X[rows]), **taken)

    def in_canonical_order(self) -> Self:
        """Sort the rows, so that the splits depend on neither a file's row nor column order."""
        columns, width = list(self._bits()), len(self.columns)
        keys = sorted(columns[:width], key=_most_varied_first) + columns[width:]
        order = np.argsort(keys[0])
        # Only the rows that tie on the first key need comparing whole.
        same = np.diff(keys[0][order]) == 0
        tied = np.append(same, False) | np.append(False, same)
        rows = order[tied]
        whole = np.stack([key[rows] for key in keys], axis=1, dtype=">u8").view(f"S{8 * len(keys)}")
        order[tied] = rows[np.argsort(whole.ravel())]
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
        return replace(self.take(rows), notes=(*self.notes, note), source=source, draw=draw)

    def to_frame(self) -> pd.DataFrame:
        """The features under their names, with text columns as categories."""
        frame = pd.DataFrame(self.X, columns=self.columns)
        for position, levels in self.levels.items():
            codes = np.nan_to_num(self.X[:, position], nan=-1).astype(int)
            frame[self.columns[position]] = pd.Categorical.from_codes(codes, levels)
        return frame

    def describe(self) -> str:
        """One line that says what was read."""
        parts = [f"{len(self.y):,} rows", f"{len(self.columns) - len(self.levels):,} numeric"]
        if self.levels:
            parts[-1] += f" and {len(self.levels):,} text"
        parts[-1] += " columns"
        if self.levels:
            parts[-1] += f" ({listing([self.columns[position] for position in self.levels])})"
        if n_missing := np.isnan(self.X).sum():
            parts.append(f"{n_missing:,} missing cells")
        if self.groups is not None:
            parts.append(f"{len(np.unique(self.groups)):,} groups")
        counts = [
            f"{name}: {n:,}" for name, n in zip(self.classes, np.bincount(self.y), strict=True)
        ]
        return (
            f"{', '.join(parts)}; label {self.target!r}, {len(counts)} classes ({listing(counts)})"
        )

    def _bits(self) -> Iterator[np.ndarray]:
        """Features, label and splitting columns as integers: one for ±0 and one for any NaN."""
        splitting = [column for column in (self.groups, self.fold, self.time) if column is not None]
        for column in *self.X.T, self.y, *splitting:
            values = np.add(column, 0.0, dtype=float)
            values[np.isnan(values)] = np.nan
            yield values.view(np.uint64)


def _draw_sample(draw: Callable, n_rows: int, seed: int, rng: np.random.Generator) -> Dataset:
    return draw(rng).sample(n_rows, seed)


def _most_varied_first(column: np.ndarray) -> tuple[int, bytes]:
    ordered = np.sort(column)
    return -int(np.count_nonzero(np.diff(ordered))), hashlib.sha256(ordered.data).digest()


def listing(names: list[str], limit: int = 12) -> str:
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
