"""The search among sparse rows, through the list of the rows that use each column."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from plc._core.neighbors.keys import (
    MAX_ROWS,
    NO_KEY,
    Neighbors,
    check_row_count,
    finite_neighbors,
    insert,
    no_keys,
    pack,
)
from plc._core.neighbors.loops import search_loop
from plc._core.threads import map_blocks

_BLOCK = 256  # queries

Entries = tuple[NDArray, NDArray, NDArray]  # a compressed matrix's offsets, indices and values


class SparseSearch:
    """A squared Euclidean distance, or a Manhattan one, is two norms less what the rows share."""

    def __init__(self, X: Any, manhattan: bool) -> None:
        check_row_count(X.shape[0])
        self._manhattan = manhattan
        X = _tidy(X)
        self._norms = self._row_norms(X)
        self._by_column = _entries(X.tocsc())

    def query(self, X: Any, k: int, n_jobs: int | None = None, *, own: bool = False) -> Neighbors:
        X = _tidy(X)
        norms = self._row_norms(X)
        by_row = _entries(X)
        best = no_keys(X.shape[0], k)

        def find_some(block: slice) -> None:
            rows = np.arange(block.start, block.stop)
            _find(self._by_column, self._norms, self._manhattan, by_row, norms, rows, own, best, k)

        map_blocks(find_some, X.shape[0], _BLOCK, n_jobs)
        return finite_neighbors(best[:, :k])

    def among_rows(self, X: Any, k: int, n_jobs: int | None = None) -> Neighbors:
        return self.query(X, k, n_jobs, own=True)

    def _row_norms(self, X: Any) -> NDArray:
        # Summed column by column, as in `_find`, so that a duplicate's distance is exactly zero.
        terms = np.abs(X.data) if self._manhattan else np.square(X.data)
        rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
        return np.bincount(rows, terms, X.shape[0]).astype(np.float64)


def _tidy(X: Any) -> Any:
    X = sparse.csr_array(X, copy=True)
    X.sum_duplicates()
    return X


def _entries(X: Any) -> Entries:
    # numba checks signed indices for wrap-around.
    return X.indptr.astype(np.uint64), X.indices.astype(np.uint32), X.data


@search_loop(fastmath=False)
def _find(
    by_column: Entries,
    norms: NDArray,
    manhattan: bool,
    queries: Entries,
    query_norms: NDArray,
    chosen: NDArray,
    own: bool,
    best: NDArray,
    k: int,
) -> None:
    column_offsets, rows, values = by_column
    query_offsets, columns, query_values = queries
    shared = np.empty(len(norms))
    for q in chosen:
        shared[:] = 0.0
        for entry in range(query_offsets[q], query_offsets[q + 1]):
            mine = query_values[entry]
            column = columns[entry]
            for i in range(column_offsets[column], column_offsets[column + 1]):
                if manhattan:
                    shared[rows[i]] += abs(mine) + abs(values[i]) - abs(mine - values[i])
                else:
                    shared[rows[i]] += 2 * mine * values[i]

        norm = query_norms[q]
        limit = np.inf
        for row in range(len(norms)):
            distance = norm + norms[row] - shared[row]
            squared = distance * distance if manhattan else distance
            if squared < limit and not (own and row == q):
                insert(best, q, pack(max(squared, 0.0), row))
                worst = best[q, k - 1]
                if worst != NO_KEY:
                    # Later rows lose a tie, so they must round to less than the k-th distance.
                    limit = np.int64(worst - worst % MAX_ROWS).view(np.float64)
