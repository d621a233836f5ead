"""Deciding, column by column, what is a feature and how it is read."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from plc.datasets.formats.raw import RawTable
from plc.datasets.schema import cells, dates, leaks
from plc.datasets.schema.categories import infer_categories, number_of
from plc.datasets.schema.decisions import Reading
from plc.datasets.schema.numerals import NumberReading, infer_numbers
from plc.datasets.schema.roles import Roles

_MAX_CODES = 50  # a typed text column with more numbers than this holds measurements


@dataclass
class Features:
    """The features of a table, and the columns that turned out to be none."""

    readings: dict[str, Reading] = field(default_factory=dict)
    values: dict[str, np.ndarray] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # and why

    def leave_out(self, name: str, reason: str) -> None:
        self.readings.pop(name, None)
        self.values.pop(name, None)
        self.left_out[name] = reason


def infer_features(
    table: RawTable, names: list[str], roles: Roles, y: np.ndarray, notes: list[str]
) -> Features:
    """Read the named columns of a table whose rows all have a label."""
    features = Features()
    literal = set(roles.categorical)
    wanted = {*roles.keep, *literal}
    n_classes = int(y.max()) + 1
    for name in names:
        column = table.frame[name]
        if name in wanted:
            found = None if name in literal else _kept_numbers(column, table, roles)
            reading, values = found or _categories(column, table, name in literal, notes)
        else:
            verdict = _judged(column, table, roles, notes)
            if isinstance(verdict, str):
                features.leave_out(name, verdict)
                continue
            reading, values = verdict
            if reason := leaks.as_label_copy(values, y, n_classes):
                features.leave_out(name, reason)
                continue
        features.readings[name] = reading
        features.values[name] = values
    return features


def _judged(
    column: pd.Series, table: RawTable, roles: Roles, notes: list[str]
) -> tuple[Reading, np.ndarray] | str:
    """A column's reading and values, or the reason why it is no feature."""
    if reason := leaks.before_reading(column):
        return reason
    name = str(column.name)
    if found := _numbers(column, table, roles):
        is_first = name == table.frame.columns[0]
        return leaks.among_numbers(name, found[1], is_first, table.has_header) or found
    if reason := leaks.among_words(column):
        return reason
    reading, values = _categories(column, table, False, notes)
    return leaks.EMPTY if np.isnan(values).all() else (reading, values)


def _kept_numbers(
    column: pd.Series, table: RawTable, roles: Roles
) -> tuple[NumberReading, np.ndarray] | None:
    return None if dates.holds_dates(column) else _numbers(column, table, roles)


def _numbers(
    column: pd.Series, table: RawTable, roles: Roles
) -> tuple[NumberReading, np.ndarray] | None:
    if cells.is_declared(column):
        return None
    if not table.guessed and cells.is_text(column) and _are_codes(column):
        return None
    return infer_numbers(column, roles.decimal)


def _are_codes(column: pd.Series) -> bool:
    """Whether typed text would lose something as numbers, as "1.1" beside "1.10", or "007"."""
    words = cells.distinct(column)[1]
    if len(words) > _MAX_CODES:
        return False
    numbers = [number for number in map(number_of, words) if number is not None]
    has_leading_zero = any(word[:1] == "0" and word[1:2].isdigit() for word in words)
    return has_leading_zero or len(set(numbers)) < len(numbers)


def _categories(
    column: pd.Series, table: RawTable, literal: bool, notes: list[str]
) -> tuple[Reading, np.ndarray]:
    literal = literal or not table.guessed or cells.is_declared(column)
    return infer_categories(column, table.guessed, literal, notes)
