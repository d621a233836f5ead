"""A squared distance and a row number packed in one integer, which sorts by the tie rule."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plc._core.compiled import compiled

MAX_ROWS = 1 << 26
ROW_BITS = MAX_ROWS - 1
HALF = MAX_ROWS >> 1
#: An infinite distance and the last row: it loses to every real key.
NO_KEY = int(np.float64(np.inf).view(np.int64)) | ROW_BITS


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


def round_ties(values: NDArray) -> NDArray:
    """Non-negative floats as integers in the same order, with rounding noise and ROW_BITS clear."""
    return (values.view(np.int64) + HALF) & ~ROW_BITS


@compiled(inline="always")
def pack(squared: float, row: int) -> np.int64:
    return ((np.float64(squared).view(np.int64) + HALF) & ~ROW_BITS) | row


@compiled(inline="always")
def squared_distance(A: NDArray, a: int, B: NDArray, b: int) -> float:
    squared = 0.0
    for j in range(A.shape[1]):
        squared += (A[a, j] - B[b, j]) ** 2
    return squared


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
