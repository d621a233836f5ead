"""A shuffle of the training rows that depends on the data alone.

Ties, sweeps and folds follow this order. It is a hash of each row's lexicographic rank, so it is
the same for any row order, class names, offset or unit, and it favours no class.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from plc._core.compiled import compiled

_SAMPLE_ROWS = 32  # enough to land among the ordinary rows


def canonical_order(ranks: NDArray, y: NDArray) -> tuple[NDArray, NDArray]:
    """The rows and the class codes in canonical order, larger classes first.

    `ranks` numbers the distinct rows from 0, as `row_ranks` does.
    """
    sizes = np.bincount(y)
    hashes = _mix(ranks.astype(np.uint64))
    signatures = np.zeros(len(sizes), np.uint64)  # stand in for the classes' names
    np.add.at(signatures, y, hashes)
    keys = _mix(hashes + signatures[y])
    # Number the copies of a row, or those of one class would all come before those of another.
    if ranks.max() + 1 < len(y):
        by_key = np.argsort(keys)
        is_first = np.diff(keys[by_key], prepend=np.uint64(0)) != 0
        position = np.arange(len(y))
        first_copy = np.maximum.accumulate(np.where(is_first, position, 0))
        keys[by_key] += (position - first_copy).astype(np.uint64)
    return np.argsort(_mix(keys)), np.lexsort((signatures, -sizes))


def typical_sample(X: NDArray) -> NDArray:
    return X[:: len(X) // _SAMPLE_ROWS + 1]


def typical_row(X: NDArray) -> NDArray:
    """An origin that removes an offset exactly: a sample's medians, which no outlier moves."""
    return column_medians(typical_sample(X))


def column_medians(X: NDArray) -> NDArray:
    """Values that occur in X, and not means of two."""
    return np.sort(X, axis=0)[len(X) // 2]


def row_ranks(X: Any) -> NDArray:
    """Each row's place among the sorted, distinct rows of an array, CSR matrix or string array."""
    if sparse.issparse(X):
        keys = np.fromiter(_sparse_keys(X), object, X.shape[0])
        return np.unique(keys, return_inverse=True)[1]
    if X.ndim == 1:
        return np.unique(X, return_inverse=True)[1]
    # Most often the first column alone tells all rows apart.
    firsts = np.ascontiguousarray(X[:, 0])
    order = np.argsort(firsts)
    ascending = firsts[order]
    if (ascending[1:] == ascending[:-1]).any():
        return _dense_ranks(X)
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(X))
    return ranks


def _mix(values: NDArray) -> NDArray:
    """The SplitMix64 hash."""
    values = values + 0x9E3779B97F4A7C15
    values = (values ^ (values >> 30)) * 0xBF58476D1CE4E5B9
    values = (values ^ (values >> 27)) * 0x94D049BB133111EB
    return values ^ (values >> 31)


def _sparse_keys(X: Any) -> Iterator[bytes]:
    """For each row, bytes that sort as the dense row would."""
    X = X.copy()
    X.sum_duplicates()
    X.eliminate_zeros()
    # Where two rows first differ, the other may hold a zero. So a negative entry sorts before the
    # end of a row, the more so in an early column, and a positive entry after it likewise.
    positive = X.data > 0
    columns = X.indices.astype(np.uint64)
    bits = X.data.astype(np.float64).view(np.uint64)
    entries = np.empty((X.nnz, 2), ">u8")
    entries[:, 0] = np.where(positive, ~columns, columns)
    entries[:, 1] = np.where(positive, bits, ~bits)
    end = b"\x80"
    for start, stop in pairwise(X.indptr.tolist()):
        yield entries[start:stop].tobytes() + end


@compiled
def _dense_ranks(X: NDArray) -> NDArray:
    """A merge sort of whole rows: `np.lexsort` would sort every column, needed or not."""
    n, d = X.shape
    rows = np.arange(n)
    merged = np.arange(n)

    def precedes(a: Any, b: Any) -> bool:
        j = 0
        while j < d - 1 and X[a, j] == X[b, j]:
            j += 1
        return X[a, j] < X[b, j]

    width = 1  # of the runs that are sorted
    while width < n:
        for start in range(0, n, 2 * width):
            middle = min(start + width, n)
            stop = min(middle + width, n)
            left = start
            right = middle
            for i in range(start, stop):
                if left == middle or (right < stop and precedes(rows[right], rows[left])):
                    merged[i] = rows[right]
                    right += 1
                else:
                    merged[i] = rows[left]
                    left += 1
        rows, merged = merged, rows
        width *= 2

    ranks = np.empty(n, np.int64)
    rank = 0
    for i in range(n):
        if i > 0 and precedes(rows[i - 1], rows[i]):
            rank += 1
        ranks[rows[i]] = rank
    return ranks
