"""Finding the column that tells whose rows these are, such as a patient's."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from plc.datasets.record import Dataset
from plc.datasets.schema import cells, names
from plc.datasets.schema.dates import is_monotone

_MIN_GROUPS = 5  # fewer leave too little to split
_MANY_GROUPS = 20  # fewer values than this may well be the levels of a strong feature
_SHARED_LABEL = 0.5  # agreement above chance, if the name suggests an owner of rows
_SAME_LABEL = 0.9  # and if only the values do
_STANDARD_ERRORS = 3
_LONG_NUMBER = 100_000


def may_own_rows(name: str) -> bool:
    return names.is_person(name) or names.is_owner(name) or names.is_identifier(name)


def looks_like_codes(levels: tuple[str, ...]) -> bool:
    """Whether a text column's levels are many, and numbered, as P01, P02 and so on are."""
    return len(levels) >= _MANY_GROUPS and all(any(map(str.isdigit, level)) for level in levels)


def looks_numbered(numbers: np.ndarray) -> bool:
    """Whether numbers count from 0 or 1 down the table, or are too long to be counts."""
    if numbers.dtype.kind == "b" or (numbers[:100] % 1 != 0).any() or np.isnan(numbers).any():
        return False
    return bool(numbers.min() >= _LONG_NUMBER or (numbers[0] in (0, 1) and is_monotone(numbers)))


def find_owner(columns: Iterable[pd.Series], y: np.ndarray) -> str | None:
    """The column, if any, that tells whose rows these are."""
    found = []
    for column in columns:
        name = str(column.name)
        codes = cells.identity_codes(column)
        if _owns_rows(column, codes, y):
            # A patient outranks a sample, and the larger groups hold the smaller ones.
            found.append((not names.is_person(name), codes.max(), name))
    return min(found)[-1] if found else None


def _owns_rows(column: pd.Series, codes: np.ndarray, y: np.ndarray) -> bool:
    name = str(column.name)
    is_known = codes >= 0
    n_groups = codes.max() + 1
    n_repeats = is_known.sum() - n_groups
    if n_repeats == 0 or n_groups < 3 or is_known.mean() < 0.5 or cells.has_fractions(column):
        return False
    is_school_subject = name.casefold() == "subject" and not cells.has_digits(column)
    if names.is_person(name) and n_groups >= _MIN_GROUPS and not is_school_subject:
        return True
    agreement = _label_agreement(codes[is_known], y[is_known])
    if agreement < _STANDARD_ERRORS / np.sqrt(n_repeats):
        return False
    if names.is_person(name) or (may_own_rows(name) and n_groups >= 2 * _MIN_GROUPS):
        return agreement >= _SHARED_LABEL
    return n_groups >= _MANY_GROUPS and agreement >= _SAME_LABEL


def _label_agreement(groups: np.ndarray, y: np.ndarray) -> float:
    """How often a row has the label of another of its group: 0 by chance, and 1 if always."""
    n_others = np.bincount(groups)[groups] - 1
    pairs = pd.factorize(groups * (y.max() + 1) + y)[0]
    n_alike = np.bincount(pairs)[pairs] - 1
    has_others = n_others > 0
    observed = np.mean(n_alike[has_others] / n_others[has_others])
    chance = np.sum((np.bincount(y[has_others]) / has_others.sum()) ** 2)
    if chance == 1:  # only one class repeats, so the whole table says what chance is
        chance = np.sum((np.bincount(y) / len(y)) ** 2)
    return float((observed - chance) / (1 - chance)) if chance < 1 else 0.0


def with_own_groups(dataset: Dataset) -> Dataset:
    """Make each row whose group is unknown, and so -1, a group of its own."""
    if dataset.groups is None or dataset.groups.min() >= 0:
        return dataset
    is_unknown = dataset.groups < 0
    own = dataset.groups.max() + np.cumsum(is_unknown)
    return replace(dataset, groups=np.where(is_unknown, own, dataset.groups))
