"""A search for each metric and each form of rows.

`query(X, k)` finds the k nearest training rows to each row of X. `among_rows(X, k)` takes the
training rows themselves, and leaves each out of its own list by its index.
"""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import VALID_METRICS
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from plc._core.neighbors.dense import EuclideanSearch, ManhattanSearch
from plc._core.neighbors.inverted import SparseSearch
from plc._core.neighbors.keys import NO_KEY, Neighbors, check_row_count, round_ties
from plc._core.threads import map_blocks

METRICS = frozenset(VALID_METRICS["brute"])

_EUCLIDEAN = ("euclidean", "l2", "minkowski")
_MANHATTAN = ("manhattan", "l1", "cityblock")
_BLOCK = 1 << 21  # distances held at once, per thread
_NOTHING_SHARED = 1e150  # between rows with no column known in both: last, with a finite square
_ROUNDED_ZERO = -1e-6  # a distance computed from dot products can fall this low
_DENSE_SHARE = 0.1  # sparse rows with more entries than this are searched faster when dense


class NeighborSearch(Protocol):
    def query(self, X: Any, k: int, n_jobs: int | None = None) -> Neighbors: ...

    def among_rows(self, X: Any, k: int, n_jobs: int | None = None) -> Neighbors: ...


def make_search(
    X: Any, order: NDArray, metric: str | Callable, params: dict[str, Any] | None
) -> NeighborSearch:
    """`X` is in canonical order already, unless it holds distances."""
    if not isinstance(params, dict | None):
        raise ValueError(f"metric_params must be a dict or None; got {params!r}.")
    if metric == "precomputed":
        return PrecomputedSearch(order)
    if params or metric not in (*_EUCLIDEAN, *_MANHATTAN, "cosine"):
        return MetricSearch(X, metric, params or {})
    if metric == "cosine":
        return CosineSearch(X)
    return _norm_search(X, manhattan=metric in _MANHATTAN)


def _norm_search(X: Any, *, manhattan: bool) -> NeighborSearch:
    if sparse.issparse(X):
        if X.nnz < _DENSE_SHARE * X.shape[0] * X.shape[1]:
            return SparseSearch(X, manhattan)
        X = X.toarray()
    return ManhattanSearch(X) if manhattan else EuclideanSearch(X)


class CosineSearch:
    """A cosine distance is half the squared Euclidean one between the rows at unit length.

    As in scikit-learn, a row of zeros is at distance 1 from every row.
    """

    def __init__(self, X: Any) -> None:
        self._search = _norm_search(_directions(X)[0], manhattan=False)

    def query(self, X: Any, k: int, n_jobs: int | None = None) -> Neighbors:
        directions, zero_rows = _directions(X)
        found = self._search.query(directions, k, n_jobs)
        return _cosine_keys(found, zero_rows, np.arange(k))

    def among_rows(self, X: Any, k: int, n_jobs: int | None = None) -> Neighbors:
        directions, zero_rows = _directions(X)
        found = self._search.among_rows(directions, k, n_jobs)
        first = np.arange(k)
        first_others = np.where(first < zero_rows[:, None], first, first + 1)
        return _cosine_keys(found, zero_rows, first_others)


def _directions(X: Any) -> tuple[Any, NDArray]:
    """The rows at unit length, and which of them are zero. Those point along an extra column."""
    is_zero = row_norms(X) == 0
    extra = is_zero[:, None].astype(np.float64)
    if sparse.issparse(X):
        directions = sparse.hstack([normalize(X), sparse.csr_array(extra)], format="csr")
    else:
        directions = np.hstack([X / np.where(is_zero, 1.0, row_norms(X))[:, None], extra])
    return directions, np.flatnonzero(is_zero)


def _cosine_keys(found: Neighbors, zero_rows: NDArray, their_neighbors: NDArray) -> Neighbors:
    keys = round_ties(np.square(found.squared_distances / 2)) | found.indices
    keys[zero_rows] = round_ties(np.ones(1)) | their_neighbors
    return Neighbors(keys)


class MetricSearch:
    """Compares every query with every row. Rows are dense, sparse or strings."""

    def __init__(self, X: Any, metric: str | Callable, params: dict[str, Any]) -> None:
        check_row_count(X.shape[0])
        self.X = X
        self.metric = metric
        self.params = params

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
        check_row_count(len(order))
        self.order = order
        self.row_of_column = np.argsort(order)

    def query(self, X: Any, k: int, n_jobs: int | None = None, *, own: bool = False) -> Neighbors:
        width = max(np.diff(X.indptr).max(), k) if sparse.issparse(X) else X.shape[1]

        def nearest(block: slice) -> NDArray:
            if sparse.issparse(X):
                distances, rows = self._padded(X[block], width)
            else:
                distances = X[block]
                rows = self.row_of_column
            return _smallest(distances, rows, self.row_of_column[block] if own else None, k)

        keys = np.vstack(map_blocks(nearest, X.shape[0], _BLOCK // width, n_jobs))
        return Neighbors(keys[:, : (keys != NO_KEY).sum(axis=1).min()])

    def among_rows(self, X: Any, k: int, n_jobs: int | None = None) -> Neighbors:
        return Neighbors(self.query(X, k, n_jobs, own=True).keys[self.order])

    def _padded(self, graph: Any, width: int) -> tuple[NDArray, NDArray]:
        """The graph's distances and their rows, with NO_KEY for the rows that a line lacks."""
        stored = np.arange(width) < np.diff(graph.indptr)[:, None]
        distances = np.zeros(stored.shape)
        distances[stored] = graph.data
        rows = np.full(stored.shape, NO_KEY)
        rows[stored] = self.row_of_column[graph.indices]
        return distances, rows


def _smallest(distances: NDArray, rows: NDArray, own: NDArray | None, k: int) -> NDArray:
    if not distances.min() >= _ROUNDED_ZERO:
        raise ValueError(f"Negative values in data, or NaN: a distance is {distances.min()}.")
    keys = round_ties(np.square(distances, dtype=np.float64)) | rows
    if own is not None:
        keys[rows == own[:, None]] = NO_KEY
    keys.partition(k - 1, axis=1)
    return np.sort(keys[:, :k], axis=1)
