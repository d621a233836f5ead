"""Rows that must stay on one side of a split: those of one patient, and copies of one row."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from plc.datasets.record import Dataset, counted
from plc.datasets.schema import cells, names
from plc.datasets.schema.dates import is_monotone

COPIES = "values"  # what the copies of a row have in common

_MIN_GROUPS = 5  # fewer leave too little to split
_MANY_GROUPS = 20  # fewer values than this may well be the levels of a strong feature
_SHARED_LABEL = 0.5  # agreement above chance, if the name suggests an owner of rows
_SAME_LABEL = 0.9  # and if only the values do
_STANDARD_ERRORS = 3
_LONG_NUMBER = 100_000

# Real tables repeat a few rows, which hardly moves a score. These shares are of the rarer rows.
_COPIED_SHARE = 0.07  # correlated counts and ratings come near this by chance
_COPIED_SHARE_IF_CONTINUOUS = 0.02
_COPIED_SHARE_OF_A_CLASS = 0.25  # as oversampling leaves it
_MIN_COPIED = 5
_TIMES_CHANCE = 10
_ROWS_OF_A_CONTINUOUS_VALUE = 2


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


def with_copies_together(dataset: Dataset) -> Dataset:
    """Group the copies of each row, unless chance explains them. The order must be canonical."""
    is_copy = _is_copy_of_previous(dataset)
    if is_copy.sum() < _MIN_COPIED:
        return dataset
    original = np.cumsum(~is_copy) - 1  # each row's position among the distinct rows
    is_copied = np.bincount(original) > 1
    expected = _log_expected_copies(dataset.X[~is_copy])
    if not _are_beyond_chance(expected, is_copied, dataset.y[~is_copy], len(dataset.columns)):
        return dataset

    is_copy &= expected[original] < 0  # the commonest rows would recur anyway
    copies = np.cumsum(~is_copy) - 1
    if dataset.groups is None:
        grouped = replace(dataset, groups=copies, groups_name=COPIES)
    else:
        groups = _joined(dataset.groups, is_copy)
        if len(np.unique(groups)) == len(np.unique(dataset.groups)):
            return dataset
        grouped = replace(dataset, groups=groups)
    note = (
        f"found {counted(is_copy.sum(), 'row')} that repeat another exactly, which chance does not "
        "explain: copies stay on one side of each split (see protocol.groups=none)"
    )
    return replace(grouped, notes=(*dataset.notes, note))


def _is_copy_of_previous(dataset: Dataset) -> np.ndarray:
    rows = np.flatnonzero(dataset.y[1:] == dataset.y[:-1]) + 1
    for column in dataset.X.T:
        this = column[rows]
        previous = column[rows - 1]
        rows = rows[(this == previous) | (np.isnan(this) & np.isnan(previous))]
    is_copy = np.zeros(len(dataset.y), dtype=bool)
    is_copy[rows] = True
    return is_copy


def _log_expected_copies(X: np.ndarray) -> np.ndarray:
    """For each distinct row, the log of how many like it independent columns would give."""
    total = np.full(len(X), np.log(len(X)))
    for column in X.T:
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        total += np.log(np.bincount(codes) / len(X))[codes]
    return total.round(6)  # so that the columns' order plays no part


def _are_beyond_chance(
    expected: np.ndarray, is_copied: np.ndarray, y: np.ndarray, n_columns: int
) -> bool:
    """Judge the distinct rows as a whole, and each class alone."""
    # The geometric mean, over a typical row's values, of the number of rows that share one.
    rows_of_a_value = len(y) * np.exp((np.median(expected) - np.log(len(y))) / n_columns)
    is_continuous = rows_of_a_value < _ROWS_OF_A_CONTINUOUS_VALUE
    share = _COPIED_SHARE_IF_CONTINUOUS if is_continuous else _COPIED_SHARE
    return _are_rare_rows_copied(expected, is_copied, share) or any(
        _are_rare_rows_copied(expected[y == label], is_copied[y == label], _COPIED_SHARE_OF_A_CLASS)
        for label in np.unique(y[is_copied])
    )


def _are_rare_rows_copied(expected: np.ndarray, is_copied: np.ndarray, share: float) -> bool:
    """Chance repeats the common rows, whereas copying repeats the rare ones just as often."""
    is_rare = expected <= np.median(expected)
    by_chance = np.exp(expected[is_rare]).sum()
    enough = max(_MIN_COPIED, share * is_rare.sum(), _TIMES_CHANCE * by_chance)
    return bool(is_copied[is_rare].sum() >= enough)


def _joined(groups: np.ndarray, is_copy: np.ndarray) -> np.ndarray:
    """Merge the groups that hold copies of one row."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = np.flatnonzero(is_copy)
    size = groups.max() + 1
    links = coo_array((np.ones(len(rows)), (groups[rows], groups[rows - 1])), shape=(size, size))
    return connected_components(links, directed=False)[1][groups].astype(np.int64)
