"""A squared distance and a row number packed in one integer, which sorts by the tie rule."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plc._core.compiled import compiled

MAX_ROWS = 1 << 26
ROW_BITS = MAX_ROWS - 1
_HALF = MAX_ROWS >> 1  # added before the row's bits are cleared, it rounds to the nearest
_VECTOR = 8  # keys
#: The least key of an infinite distance.
INFINITE_KEY = int(np.float64(np.inf).view(np.int64))
#: An infinite distance and the last row: it loses to every real key.
NO_KEY = INFINITE_KEY | ROW_BITS

#: True, or None for Euclidean distances. Since their types differ, numba compiles each on its own.
Manhattan = Literal[True] | None


class Neighbors(NamedTuple):
    """Each query's nearest training rows, nearest first."""

    keys: NDArray

    @property
    def indices(self) -> NDArray:
        indices = self.keys.astype(np.int32)
        indices &= ROW_BITS
        return indices

    @property
    def squared_distances(self) -> NDArray:
        """Good to eight digits."""
        return (self.keys & ~ROW_BITS).view(np.float64)

    def densest_first(self, k: int) -> NDArray:
        """The queries, ordered by the distances to their first `k` neighbours."""
        totals = np.einsum("ij->i", Neighbors(self.keys[:, :k]).squared_distances)
        return np.sort(round_ties(totals) | np.arange(len(totals))) & ROW_BITS


def check_row_count(n_rows: int) -> None:
    if n_rows >= MAX_ROWS:
        raise ValueError(f"The neighbour search takes under {MAX_ROWS:,} rows; got {n_rows:,}.")


def no_keys(n_queries: int, k: int) -> NDArray:
    """Room for each query's best k keys, in whole vectors."""
    return np.full((n_queries, math.ceil(k / _VECTOR) * _VECTOR), NO_KEY)


def finite_neighbors(keys: NDArray) -> Neighbors:
    if keys[:, -1].max() >= INFINITE_KEY:
        raise ValueError("X has values so large that their squared distances overflow.")
    return Neighbors(keys)


def round_ties(values: NDArray) -> NDArray:
    """Non-negative floats as integers in the same order, with rounding noise and ROW_BITS clear."""
    return (values.view(np.int64) + _HALF) & ~ROW_BITS


@compiled(inline="always")
def pack(squared: float, row: int) -> np.int64:
    return ((np.float64(squared).view(np.int64) + _HALF) & ~ROW_BITS) | row


@compiled(inline="always")
def squared_distance(A: NDArray, a: int, B: NDArray, b: int, manhattan: Manhattan) -> float:
    total = 0.0
    if manhattan is not None:
        for j in range(A.shape[1]):
            total += abs(A[a, j] - B[b, j])
        return total * total
    for j in range(A.shape[1]):
        total += (A[a, j] - B[b, j]) ** 2
    return total


@compiled(inline="always")
def insert(best: NDArray, row: int, key: np.int64) -> None:
    """Put a key into a sorted row, and drop the last. Without branches, this runs in vectors."""
    before = 0
    for j in range(best.shape[1]):
        here = best[row, j]
        best[row, j] = min(here, max(before, key))
        before = here


def class_sums(labels: NDArray, weights: NDArray | None, n_classes: int) -> NDArray:
    """For each query and class, the total weight of the neighbours with that label."""
    cells = labels + n_classes * np.arange(len(labels))[:, None]
    flat = None if weights is None else weights.ravel()
    return np.bincount(cells.ravel(), flat, n_classes * len(labels)).reshape(-1, n_classes)
