"""Columns that would let a classifier look up the label instead of learning it.

Each check returns the reason to leave a column out, or None.
"""

import numpy as np
import pandas as pd

from plc.datasets.schema import cells, dates, names

EMPTY = "it is empty"
DATES = "it holds dates"
LABEL_COPY = "it is a copy of the label"
NAMED_IDENTIFIER = "it is named as an identifier"
FREE_TEXT = "it is an identifier or free text"
ROW_NUMBERS = "it numbers the rows"
SERIAL_NUMBERS = "it holds serial numbers"
IDENTIFYING = (NAMED_IDENTIFIER, FREE_TEXT, ROW_NUMBERS, SERIAL_NUMBERS)

_FEW_VALUES = 10  # no more than this are categories, whatever the column is called
# A shop's or a manager's number, shared by so many rows on average, is a category too.
_ROWS_OF_A_CATEGORY = 5
_NEARLY_ALL = 0.9
_SERIAL_FROM = 100_000
_COPY_AGREEMENT = 0.99  # in every class; a real feature seldom comes so close
_COPY_MIN_ROWS = 12  # fewer can agree by chance


def before_reading(column: pd.Series) -> str | None:
    """Judge by name and spelling. Such a column need not be readable, as with 17, 18, 18b."""
    name = str(column.name)
    if dates.holds_dates(column):
        return DATES
    if not (names.is_identifier(name) or names.is_person(name)):
        return None
    if not names.is_identifier(name) and not cells.has_digits(column):
        return None  # a subject such as history
    if cells.has_fractions(column):
        return None  # an inner diameter, say
    codes = cells.identity_codes(column)
    n_values = codes.max() + 1
    if n_values <= _FEW_VALUES:
        return None
    is_category = np.count_nonzero(codes >= 0) >= _ROWS_OF_A_CATEGORY * n_values
    is_of_rows = names.is_person(name) or name.casefold() == "id"
    return NAMED_IDENTIFIER if is_of_rows or not is_category else None


def among_words(column: pd.Series) -> str | None:
    n_values = column.nunique()
    if n_values <= _FEW_VALUES:
        return None
    n_filled = len(cells.trimmed(cells.as_strings(column)).drop_null())
    if names.is_index(str(column.name)):
        return ROW_NUMBERS
    return FREE_TEXT if n_values > n_filled / 2 else None


def among_numbers(name: str, numbers: np.ndarray, is_first: bool, is_named: bool) -> str | None:
    """`is_named` is False in a file without a header."""
    if numbers.dtype.kind == "f" and np.isnan(numbers).any():
        numbers = numbers[~np.isnan(numbers)]
    if not len(numbers):
        return EMPTY
    if numbers.dtype.kind == "b":
        return None
    if dates.are_dates(name, numbers):
        return DATES
    if numbers.dtype.kind == "f" and not _are_whole(numbers):
        return None
    return _counting(name, numbers, is_first, is_named)


def as_label_copy(values: np.ndarray, y: np.ndarray, n_classes: int) -> str | None:
    """Whether each class has one value, which no other class has, under whatever names."""
    if len(pd.unique(values[:1000])) > 2 * n_classes + 1:
        return None
    is_known = ~np.isnan(values)
    if is_known.sum() < max(_COPY_MIN_ROWS, len(y) / 2):
        return None
    codes, distinct = pd.factorize(values[is_known])
    if not n_classes <= len(distinct) <= 2 * n_classes:
        return None
    pairs = pd.Series(y[is_known] * len(distinct) + codes).value_counts()
    # The commonest value of each class, since the pairs come in order of their counts.
    commonest = pairs[~(pairs.index // len(distinct)).duplicated()]
    if (commonest.index % len(distinct)).nunique() < n_classes:
        return None
    class_sizes = np.bincount(y[is_known])[commonest.index // len(distinct)]
    return LABEL_COPY if (commonest >= _COPY_AGREEMENT * class_sizes).all() else None


def _are_whole(numbers: np.ndarray) -> bool:
    # The first few settle it for most measurements.
    return all((part == part.round()).all() for part in (numbers[:100], numbers))


def _counting(name: str, numbers: np.ndarray, is_first: bool, is_named: bool) -> str | None:
    low = float(numbers.min())
    span = float(numbers.max()) - low
    may_be_index = names.is_index(name) or (is_first and not is_named)
    if span < _FEW_VALUES or (span < len(numbers) / 2 and not may_be_index):
        return None  # too few values for most rows to have their own
    n_values = len(pd.unique(numbers))
    if n_values <= _FEW_VALUES:
        return None
    # An index starts again wherever tables were stacked.
    if may_be_index and np.mean(numbers[1:] == numbers[:-1] + 1) >= _NEARLY_ALL:
        return ROW_NUMBERS
    if names.is_index(name) and (is_first or name.casefold() != "index"):
        return ROW_NUMBERS
    if n_values == len(numbers) and span < 2 * len(numbers):
        return ROW_NUMBERS
    if n_values < _NEARLY_ALL * len(numbers):
        return None
    if names.is_counter(name):
        return ROW_NUMBERS

    # Amounts differ in their leading digits, and a table is seldom sorted by its first one.
    shares_digits = low >= _SERIAL_FROM and span < low / 100
    is_long = np.median(numbers) >= _SERIAL_FROM
    is_sorted = dates.is_monotone(numbers)
    if is_named:
        is_serial = shares_digits or (is_first and is_sorted and low >= _SERIAL_FROM)
    else:
        is_serial = shares_digits or is_sorted or (is_first and is_long)
    return SERIAL_NUMBERS if is_serial else None
