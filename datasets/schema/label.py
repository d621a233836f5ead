"""Which column is the label, and what its classes are."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from plc._wording import some_of
from plc.datasets.formats.heading import is_number
from plc.datasets.formats.raw import RawTable, spell, unpadded
from plc.datasets.schema import cells, dates, names
from plc.datasets.schema.categories import (
    CategoryReading,
    infer_categories,
    is_short_code,
    key_of,
    number_of,
)

_MAX_LIKELY_CLASSES = 30
_MANY_ROWS = 0.1  # so large a share is not dropped on a guess
_SURE_GAPS = ("", "?")


def choose_label(table: RawTable, candidates: list[str]) -> str:
    """The last column, unless there is reason to doubt it."""
    *others, last = candidates
    if names.is_label(last):
        return last
    if names.is_split(last) or names.is_person(last):
        raise ValueError(f"the last column, {last!r}, does not look like a label; set target=")
    rival = _named_rival(table, last, others) or _leading_rival(table, last, others)
    if rival is not None:
        raise ValueError(f"the label could be {rival!r} or the last column, {last!r}; set target=")
    return last


def _n_classes(column: pd.Series) -> int:
    """The number of a column's values if they could be classes, and otherwise 0."""
    n_values = column.nunique()
    return n_values if 2 <= n_values <= min(_MAX_LIKELY_CLASSES, len(column) / 2) else 0


def _named_rival(table: RawTable, last: str, others: list[str]) -> str | None:
    frame = table.frame
    for name in others:
        is_set_apart = name in table.set_apart
        if not (names.is_like_label(name) or is_set_apart) or not _n_classes(frame[name]):
            continue
        if names.has_label_word(last) and not names.is_label(name):
            continue
        # "Class" and "status" are features in many tables, but seldom the first or the simplest.
        is_sure = is_set_apart or name.casefold() in ("label", "target")
        is_leading = name == _leading(frame, others) and not names.has_label_word(last)
        is_simplest = frame[name].nunique() <= frame[last].nunique()
        if is_sure or is_simplest or (is_leading and name.casefold() != "status"):
            return name
    return None


def _leading(frame: pd.DataFrame, others: list[str]) -> str:
    """The first column, or the second if the first identifies the rows."""
    is_identifier = frame[others[0]].nunique() == len(frame)
    return others[1] if is_identifier and len(others) > 1 else others[0]


def _leading_rival(table: RawTable, last: str, others: list[str]) -> str | None:
    """The first column, if it stands out from the rest while the last one does not."""
    frame = table.frame
    if names.has_label_word(last) or len(others) < 2:
        return None
    first = _leading(frame, others)
    if not _n_classes(frame[first]):
        return None
    between = others[others.index(first) + 1 :][-50:]
    if not between:
        return None
    words = {name: set(cells.sample_words(frame[name])) for name in (first, *between, last)}
    is_worded = {name: not all(map(is_number, values)) for name, values in words.items()}

    # 0 and 1 under a heading are the usual way to write a label.
    is_measure = not is_worded[last] and (len(words[last]) > 2 or not table.has_header)
    if is_measure and [name for name in words if is_worded[name]] == [first]:
        return first
    are_alike = len(between) > 2 and all(words[name] == words[last] for name in between)
    if are_alike and not words[first] & words[last]:
        return first
    if is_measure and not table.has_header and _is_sorted(frame[first]):
        return None if _is_sorted(frame[last]) else first
    return None


def _is_sorted(column: pd.Series) -> bool:
    """Whether the rows of each value stand together."""
    return dates.is_monotone(pd.factorize(column)[0])


def read_label(
    column: pd.Series, guessed: bool, confirmed: bool, notes: list[str]
) -> tuple[CategoryReading, np.ndarray]:
    """Return the classes, and each row's position among them, or NaN if it has no label.

    The user has `confirmed` a label by naming it in `categorical`.
    """
    literal = confirmed or not guessed or cells.is_declared(column)
    reading, codes = infer_categories(column, guessed, literal, notes)
    if not literal:
        _check_gaps_are_no_class(column, codes, reading.levels)
        _check_spellings(column, reading.levels)
    counts = np.bincount(codes[~np.isnan(codes)].astype(int))
    _check_classes(column, reading.levels, counts, confirmed)

    keys = Counter(map(key_of, reading.levels))
    if alike := [level for level in reading.levels if keys[key_of(level)] > 1]:
        notes.append(f"classes that are spelled nearly alike stay apart: {some_of(alike)}")
    if single := [reading.levels[code] for code in np.flatnonzero(counts == 1)]:
        notes.append(f"classes with a single row: {some_of(single)}")
    return reading, codes


def natural_values(column: pd.Series, classes: tuple[str, ...], guessed: bool) -> np.ndarray:
    """The classes as numbers or truth values where they are such, or else as names."""
    is_worded = any(isinstance(value, str) for value in cells.distinct(column)[1])
    if is_worded and not guessed:
        return np.array(classes, dtype=object)
    if sorted(name.casefold() for name in classes) == ["false", "true"]:
        return np.array([name.casefold() == "true" for name in classes])
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in classes):
        return np.array([int(name) for name in classes])
    if not is_worded and all(number_of(name) is not None for name in classes):
        return np.array([float(name) for name in classes])
    return np.array(classes, dtype=object)


def _check_gaps_are_no_class(
    column: pd.Series, codes: np.ndarray, classes: tuple[str, ...]
) -> None:
    """Among words, "NA" may be North America, and "null" a result."""
    if all(number_of(name) is not None for name in classes):
        return
    words = Counter(unpadded(spell(cell)) for cell in column[np.isnan(codes)].dropna())
    are_two_capitals = all(re.fullmatch("[A-Z]{2}", name) for name in classes)
    for word, count in words.items():
        is_doubtful = count > _MANY_ROWS * len(column) or (word == "NA" and are_two_capitals)
        if is_doubtful and word not in _SURE_GAPS:
            raise ValueError(
                f"the label {column.name!r} is {word!r} in {count:,} of {len(column):,} rows, "
                f"which may be a class or a gap; for a class set categorical=[{column.name}], "
                "and to leave the rows out empty those cells"
            )


def _check_spellings(column: pd.Series, classes: tuple[str, ...]) -> None:
    """Refuse 2.1 beside 2.10, and "b" beside "B"."""
    keys = {key_of(name) for name in classes}
    seen: dict[object, str] = {}
    for name in classes:
        number = number_of(name)
        key = key_of(name) if number is None else number
        if key in seen and (number is not None or is_short_code(key_of(name), keys)):
            raise ValueError(
                f"the label {column.name!r} has {seen[key]!r} and {name!r}, which may be one class "
                f"or two; for two set categorical=[{column.name}], and for one spell them alike"
            )
        seen[key] = name


def _check_classes(
    column: pd.Series, classes: tuple[str, ...], counts: np.ndarray, confirmed: bool
) -> None:
    if len(classes) < 2:
        found = f"only the class {classes[0]!r}" if classes else "no values"
        raise ValueError(f"the label {column.name!r} has {found}; name another with target=")
    if confirmed:
        return
    n_single = np.count_nonzero(counts == 1)
    is_numeric = not cells.is_declared(column) and all(map(is_number, classes))
    if is_numeric and any(re.search(r"[.,]\d", name) for name in classes):
        is_continuous = len(classes) > 10 or n_single > 1
    elif is_numeric and len(classes) > 20:
        is_continuous = n_single > 0
    else:
        is_continuous = n_single > max(len(classes) / 2, 5)
    if is_continuous or dates.holds_dates(column):
        raise ValueError(
            f"the label {column.name!r} looks continuous, or like an identifier or a date, with "
            f"{len(classes):,} distinct values in {counts.sum():,} rows; name the column of "
            "classes with target=, or confirm this one with categorical=[...]"
        )
