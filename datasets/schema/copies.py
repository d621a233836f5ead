"""Copies of one row, which must stay on one side of a split unless chance explains them.

Chance repeats the common rows, whereas copying repeats the rare ones just as often. So the
evidence is taken from the rarer half of the distinct rows.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from plc._wording import count
from plc.datasets.record import Dataset

# Real tables repeat a few rows, which hardly moves a score. These shares of the rare rows do.
_COPIED_SHARE = 0.07  # correlated counts and ratings come near this by chance
_COPIED_SHARE_IF_CONTINUOUS = 0.02
_COPIED_SHARE_OF_A_CLASS = 0.25  # as oversampling leaves it
_NEARLY_ALL = 0.9
_MIN_COPIED = 5
_TIMES_INDEPENDENCE = 10  # independent columns give far fewer repeats than real ones
_TIMES_NEAR_COPIES = 2
_ROWS_OF_A_CONTINUOUS_VALUE = 2


def with_copies_together(dataset: Dataset) -> Dataset:
    """Group the copies of each row. The rows must be in their canonical order."""
    is_copy = _is_copy_of_previous(dataset)
    if is_copy.sum() < _MIN_COPIED:
        return dataset
    original = np.cumsum(~is_copy) - 1  # each row's position among the distinct rows
    X = dataset.X[~is_copy]
    log_expected = _log_expected_copies(X)
    if not _are_beyond_chance(X, dataset.y[~is_copy], log_expected, np.bincount(original) > 1):
        return dataset

    is_copy &= log_expected[original] < 0  # the commonest rows would recur anyway
    if dataset.groups is None:
        grouped = replace(dataset, groups=np.cumsum(~is_copy) - 1, groups_name="values")
    else:
        groups = _joined(dataset.groups, is_copy)
        if len(np.unique(groups)) == len(np.unique(dataset.groups)):
            return dataset
        grouped = replace(dataset, groups=groups)
    note = (
        f"found {count(is_copy.sum(), 'row')} that repeat another exactly, which chance does not "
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


def _are_beyond_chance(
    X: np.ndarray, y: np.ndarray, log_expected: np.ndarray, is_copied: np.ndarray
) -> bool:
    """Judge the distinct rows as a whole, and each class alone."""
    # The geometric mean, over a typical row's values, of the number of rows that share one.
    log_share = (np.median(log_expected) - np.log(len(y))) / X.shape[1]
    is_continuous = len(y) * np.exp(log_share) < _ROWS_OF_A_CONTINUOUS_VALUE
    parts = [(np.arange(len(y)), _COPIED_SHARE_IF_CONTINUOUS if is_continuous else _COPIED_SHARE)]
    for label in np.unique(y[is_copied]):
        parts.append((np.flatnonzero(y == label), _COPIED_SHARE_OF_A_CLASS))

    near_copies = None
    for rows, share in parts:
        rare = rows[log_expected[rows] <= np.median(log_expected[rows])]
        n_copied = is_copied[rare].sum()
        by_independence = _TIMES_INDEPENDENCE * np.exp(log_expected[rare]).sum()
        if n_copied < max(_MIN_COPIED, share * len(rare), by_independence):
            continue
        if near_copies is None:  # it is slow, and most tables do not come this far
            near_copies = _expected_from_near_copies(X)
        if n_copied >= min(_TIMES_NEAR_COPIES * near_copies[rare].sum(), _NEARLY_ALL * len(rare)):
            return True
    return False


def _log_expected_copies(X: np.ndarray) -> np.ndarray:
    """For each distinct row, the log of how many like it independent columns would give."""
    total = np.full(len(X), np.log(len(X)))
    for column in X.T:
        codes = _codes(column)
        total += np.log(np.bincount(codes) / len(X))[codes]
    return total.round(6)  # so that the columns' order plays no part


def _expected_from_near_copies(X: np.ndarray) -> np.ndarray:
    """For each distinct row, the rows that differ in one column only, each weighed by its odds
    of agreeing there too. Where these abound, as with votes, exact copies are no surprise.
    """
    # A row's hash is a sum over its columns, so that any one can be taken out again.
    hashes = np.zeros(len(X), dtype=np.uint64)
    for position, column in enumerate(X.T):
        hashes += _hashed(_codes(column), position)
    expected = np.zeros(len(X))
    for position, column in enumerate(X.T):
        codes = _codes(column)
        rest = _codes(hashes - _hashed(codes, position))
        agreement = min(np.sum((np.bincount(codes) / len(X)) ** 2), 0.5)  # odds of at most 1
        expected += (np.bincount(rest)[rest] - 1) * agreement / (1 - agreement)
    return expected


def _codes(column: np.ndarray) -> np.ndarray:
    return pd.factorize(column, use_na_sentinel=False)[0]


def _hashed(codes: np.ndarray, position: int) -> np.ndarray:
    return np.random.default_rng(position).integers(2**64, size=len(codes), dtype=np.uint64)[codes]


def _joined(groups: np.ndarray, is_copy: np.ndarray) -> np.ndarray:
    """Merge the groups that hold copies of one row."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = np.flatnonzero(is_copy)
    size = groups.max() + 1
    links = coo_array((np.ones(len(rows)), (groups[rows], groups[rows - 1])), shape=(size, size))
    return connected_components(links, directed=False)[1][groups].astype(np.int64)
