"""A shuffle of the training rows that depends on the data alone.

Ties, sweeps and folds follow this order. It is a hash of each row's lexicographic rank, so it is
the same for any row order, class names, offset or unit, and it favours no class.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from plc._core.compiled import compiled


def canonical_order(ranks: NDArray, y: NDArray) -> tuple[NDArray, NDArray]:
    """The rows and the class codes in canonical order, larger classes first.

    `ranks` numbers the distinct rows, as `row_ranks` does.
    """
    sizes = np.bincount(y)
    hashes = _mix(ranks.astype(np.uint64))
    signatures = np.zeros(len(sizes), np.uint64)  # stand in for the classes' names
    np.add.at(signatures, y, hashes)
    keys = _mix(hashes + signatures[y])
    # Number the copies of a row, or those of one class would all come before those of another.
    by_key = np.argsort(keys)
    position = np.arange(len(y))
    is_first = np.diff(keys[by_key], prepend=np.uint64(0)) != 0
    keys[by_key] += (position - np.maximum.accumulate(position * is_first)).astype(np.uint64)
    return np.argsort(_mix(keys)), np.lexsort((signatures, -sizes))


def typical_row(X: NDArray) -> NDArray:
    """An origin that removes an offset exactly: a sample's medians, which no outlier moves."""
    sample = np.sort(X[:: len(X) // 32 + 1], axis=0)
    return sample[len(sample) // 2]


def row_ranks(X: Any) -> NDArray:
    """Each row's place among the sorted, distinct rows of an array, CSR matrix or string array."""
    if sparse.issparse(X):
        keys = np.fromiter(map(_sparse_key, *_sparse_rows(X)), object, X.shape[0])
        return np.unique(keys, return_inverse=True)[1]
    if X.ndim == 1:
        return np.unique(X, return_inverse=True)[1]
    firsts, ranks = np.unique(X[:, 0], return_inverse=True)
    return ranks if len(firsts) == len(X) else _dense_ranks(X)


def _mix(values: NDArray) -> NDArray:
    """The SplitMix64 hash."""
    values = values + 0x9E3779B97F4A7C15
    values = (values ^ (values >> 30)) * 0xBF58476D1CE4E5B9
    values = (values ^ (values >> 27)) * 0x94D049BB133111EB
    return values ^ (values >> 31)


def _sparse_rows(X: Any) -> tuple[list[NDArray], list[NDArray]]:
    X = X.copy()
    X.sum_duplicates()
    X.eliminate_zeros()
    return np.split(X.indices, X.indptr[1:-1]), np.split(X.data, X.indptr[1:-1])


def _sparse_key(columns: NDArray, values: NDArray) -> tuple:
    """A tuple that sorts as the dense row would."""
    entries = zip(columns.tolist(), values.tolist(), strict=True)
    return (*((1, -j, x) if x > 0 else (-1, j, x) for j, x in entries), (0,))


@compiled
def _dense_ranks(X: NDArray) -> NDArray:
    """A merge sort of whole rows: `np.lexsort` would sort every column, needed or not."""
    n, d = X.shape
    rows, merged = np.arange(n), np.arange(n)

    def precedes(a: Any, b: Any) -> bool:
        j = 0
        while j < d - 1 and X[a, j] == X[b, j]:
            j += 1
        return X[a, j] < X[b, j]

    width = 1
    while width < n:
        for start in range(0, n, 2 * width):
            left, right = start, min(start + width, n)
            middle, stop = right, min(right + width, n)
            for i in range(start, stop):
                take = left == middle or (right < stop and precedes(rows[right], rows[left]))
                merged[i] = rows[right if take else left]
                right += take
                left += not take
        rows, merged = merged, rows
        width *= 2
    ranks = merged
    ranks[rows[0]] = 0
    for i in range(1, n):
        ranks[rows[i]] = ranks[rows[i - 1]] + precedes(rows[i - 1], rows[i])
    return ranks
