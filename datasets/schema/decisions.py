"""The record of how a table was read, by which a second table is read the same way."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from plc._wording import listing, some_of
from plc.datasets.formats.frames import read_frame
from plc.datasets.formats.heading import Expected
from plc.datasets.formats.raw import RawTable
from plc.datasets.schema.categories import CategoryReading, RankReading
from plc.datasets.schema.numerals import NumberReading
from plc.datasets.schema.roles import HeadingFinder
from plc.datasets.schema.tidy import named

Reading = NumberReading | CategoryReading | RankReading


@dataclass(frozen=True, eq=False)
class Schema:
    """Each column's role and reading. It holds no rows."""

    readings: Mapping[str, Reading]  # of the features, in their order in X
    target: str
    label: CategoryReading
    class_values: np.ndarray  # the classes in their natural type
    left_out: Mapping[str, str]  # the other columns, and why each is no feature
    identifiers: tuple[str, ...]  # those of them that identify rows or groups
    headings: tuple[str, ...]  # all the columns, in the source's order
    has_header: bool

    @property
    def levels(self) -> dict[int, tuple[str, ...]]:
        """The levels of the text columns, by their position in X."""
        return {
            position: reading.levels
            for position, reading in enumerate(self.readings.values())
            if isinstance(reading, CategoryReading)
        }

    @property
    def expected(self) -> Expected:
        return Expected(self.headings, self.has_header)

    def features(self, data: Any) -> np.ndarray:
        """Return X, as in `Dataset.X`, with a row for each row of a data frame or an array.

        Columns may come in any order or letter case, and others are ignored. A gap is NaN, and a
        category that is not among a column's levels has the code `len(levels)`.
        """
        return self.read(self.aligned(read_frame(data)).frame)

    def read(self, frame: pd.DataFrame, mark: str | None = None) -> np.ndarray:
        """Return X of an aligned table, whose decimal mark is `mark` if it shows one."""
        X = np.empty((len(frame), len(self.readings)))
        for position, (name, reading) in enumerate(self.readings.items()):
            X[:, position] = reading.read(frame[name], mark)
        return X

    def aligned(self, table: RawTable) -> RawTable:
        """Give a second table's columns the names that the first one has for them."""
        frame = named(table).frame
        present = set(frame.columns)
        # As pandas names the columns of a file that it was told has no header.
        is_counted = list(frame.columns) == [str(place) for place in range(frame.shape[1])]
        if not table.has_header or (is_counted and not present >= self.readings.keys()):
            return replace(table, frame=self._by_position(frame))
        ours = set(self.headings)
        finder = HeadingFinder(name for name in frame.columns if name not in ours)
        renamed = {}
        for name in self.headings:
            # pandas has its own name for a column without a heading.
            place = name.removeprefix("unnamed_")
            alias = f"Unnamed: {int(place) - 1}" if place != name and place.isdecimal() else name
            if name not in present and (found := finder.find(alias)):
                renamed[found] = name
        present.update(renamed.values())
        if missing := [repr(name) for name in self.readings if name not in present]:
            raise ValueError(
                f"there is no column {listing(missing, 'or', most=12)}, which the training table "
                f"has; found {some_of(list(frame.columns), 40)}"
            )
        return replace(table, frame=frame.rename(columns=renamed))

    def _by_position(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Columns without names are all the first table's, all but its label, or its features."""
        unlabelled = [name for name in self.headings if name != self.target]
        for names in (unlabelled, list(self.headings), list(self.readings)):
            # A separator at the end of each row adds an empty column.
            if len(names) <= frame.shape[1] and frame.iloc[:, len(names) :].isna().all(axis=None):
                return frame.iloc[:, : len(names)].set_axis(names, axis="columns")
        raise ValueError(
            f"found {frame.shape[1]} columns without names, where the training table has "
            f"{len(unlabelled)} beside its label: {some_of(unlabelled)}"
        )
