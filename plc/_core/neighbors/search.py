"""The searches: Euclidean, under any metric, and in distances that the user computed.

`query(X, k)` finds the k nearest training rows to each row of X. `among_rows(X, k)` takes the
training rows themselves, and leaves each out of its own list by its index.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import VALID_METRICS

from plc._core.neighbors.all_pairs import all_pairs
from plc._core.neighbors.keys import MAX_ROWS, NO_KEY, ROW_BITS, Neighbors, round_ties
from plc._core.neighbors.screen import to_single
from plc._core.neighbors.tree import LEAF, home_leaves, plant
from plc._core.neighbors.walk import walk
from plc._core.threads import map_blocks, thread_count

METRICS = frozenset(VALID_METRICS["brute"])

_BLOCK = 1 << 21  # distances held at once, per thread
_NOTHING_SHARED = 1e150  # between rows with no column known in both: last, with a finite square
_PAIRS_COST = 50_000  # a row's extra cost in `all_pairs`, in the screen's multiplications


def make_search(
    X: Any, order: NDArray, metric: str | Callable, params: dict[str, Any] | None
) -> "EuclideanSearch | MetricSearch | PrecomputedSearch":
    """`X` is in canonical order already, unless it holds distances."""
    if not isinstance(params, dict | None):
        raise ValueError(f"metric_params must be a dict or None; got {params!r}.")
    if metric == "precomputed":
        return PrecomputedSearch(order)
    if metric in ("euclidean", "l2", "minkowski") and not params and not sparse.issparse(X):
        return EuclideanSearch(X)
    return MetricSearch(X, metric, params or {})


class EuclideanSearch:
    """Walks a k-d tree over C-contiguous float64 rows."""

    def __init__(self, X: NDArray) -> None:
        _check_size(len(X))
        self.tree = plant(X)

    def __reduce__(self) -> tuple[type, tuple[NDArray]]:
        # The tree's layout depends on the processor, so a pickle holds only the rows.
        return EuclideanSearch, (self.tree.points[np.argsort(self.tree.rows)],)

    def query(self, X: Any, k: int, n_jobs: int | None = None) -> Neighbors:
        X = X.toarray() if sparse.issparse(X) else X
        homes, keys = home_leaves(self.tree, X), np.empty((len(X), k), np.int64)
        order = np.argsort(homes)
        self._walk(X, order, homes[order], False, keys, n_jobs)
        return _finite(keys)

    def among_rows(self, X: NDArray, k: int, n_jobs: int | None = None) -> Neighbors:
        order, homes = self.tree.rows, np.arange(len(X)) // LEAF
        keys = np.empty((len(X), k), np.int64)
        if X.size > 2 * _PAIRS_COST:
            trial = slice(None, None, len(X) // 16 + 1)
            visits = self._walk(X, order[trial].copy(), homes[trial].copy(), True, keys, 1)
            screened = min(visits * LEAF / (len(X) * len(order[trial])), 1)  # share of the rows
            if (screened - 0.5) * X.size > _PAIRS_COST:
                return _finite(all_pairs(self.tree, X, k, thread_count(n_jobs)))
        self._walk(X, order, homes, True, keys, n_jobs)
        return _finite(keys)

    def _walk(
        self,
        X: NDArray,
        order: NDArray,
        homes: NDArray,
        own: bool,
        keys: NDArray,
        n_jobs: int | None,
    ) -> int:
        def some(block: slice) -> int:
            single = to_single(X, order[block], self.tree.center, self.tree.scale)
            return walk(self.tree, X, order[block], single, homes[block], own, keys)

        cached = max(65536 // X.shape[1], 128)  # queries that stay in the cache
        size = min(max(len(order) // 8, 512), 1024, cached)
        return sum(map_blocks(some, len(order), size, n_jobs))


class MetricSearch:
    """Compares every query with every row. Rows are dense, sparse or strings."""

    def __init__(self, X: Any, metric: str | Callable, params: dict[str, Any]) -> None:
        _check_size(X.shape[0])
        self.X, self.metric, self.params = X, metric, params

    def query(self, X: Any, k: int, n_jobs: int | None = None, *, own: bool = False) -> Neighbors:
        rows = np.arange(self.X.shape[0])

        def nearest(block: slice) -> NDArray:
            return _smallest(self._distances(X[block]), rows, rows[block] if own else None, k)

        return Neighbors(np.vstack(map_blocks(nearest, X.shape[0], _BLOCK // len(rows), n_jobs)))

    def among_rows(self, X: Any, k: int, n_jobs: int | None = None) -> Neighbors:
        return self.query(X, k, n_jobs, own=True)

    def _distances(self, queries: Any) -> NDArray:
        if callable(self.metric) and queries.ndim == 1:
            return np.array([[self.metric(a, b, **self.params) for b in self.X] for a in queries])
        distances = pairwise_distances(queries, self.X, metric=self.metric, **self.params)
        if self.metric == "nan_euclidean":
            distances[np.isnan(distances)] = _NOTHING_SHARED
        return distances


class PrecomputedSearch:
    """Reads a distance matrix, or a CSR graph, which may hold fewer than k neighbours a row."""

    def __init__(self, order: NDArray) -> None:
        _check_size(len(order))
        self.order, self.row_of_column = order, np.argsort(order)

    def query(self, X: Any, k: int, n_jobs: int | None = None, *, own: bool = False) -> Neighbors:
        width = max(np.diff(X.indptr).max(), k) if sparse.issparse(X) else X.shape[1]

        def nearest(block: slice) -> NDArray:
            distances, rows = X[block], self.row_of_column
            if sparse.issparse(X):
                graph, stored = distances, np.arange(width) < np.diff(distances.indptr)[:, None]
                distances, rows = np.zeros(stored.shape), np.full(stored.shape, NO_KEY)
                distances[stored], rows[stored] = graph.data, self.row_of_column[graph.indices]
            return _smallest(distances, rows, self.row_of_column[block] if own else None, k)

        keys = np.vstack(map_blocks(nearest, X.shape[0], _BLOCK // width, n_jobs))
        return Neighbors(keys[:, : (keys != NO_KEY).sum(axis=1).min()])

    def among_rows(self, X: Any, k: int, n_jobs: int | None = None) -> Neighbors:
        return Neighbors(self.query(X, k, n_jobs, own=True).keys[self.order])


def _smallest(distances: NDArray, rows: NDArray, own: NDArray | None, k: int) -> NDArray:
    if not distances.min() >= -1e-6:  # a distance computed from dot products can round below zero
        raise ValueError(f"Negative values in data, or NaN: a distance is {distances.min()}.")
    keys = round_ties(np.square(distances, dtype=np.float64)) | rows
    if own is not None:
        keys[rows == own[:, None]] = NO_KEY
    keys.partition(k - 1, axis=1)
    return np.sort(keys[:, :k], axis=1)


def _finite(keys: NDArray) -> Neighbors:
    if keys[:, -1].max() >= NO_KEY - ROW_BITS:
        raise ValueError("X has values so large that their squared distances overflow.")
    return Neighbors(keys)


def _check_size(n_rows: int) -> None:
    if n_rows >= MAX_ROWS:
        raise ValueError(f"The neighbour search takes under {MAX_ROWS:,} rows; got {n_rows:,}.")
