"""A squared distance and a row number packed in one integer, which sorts by the tie rule."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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
        return self.keys.astype(np.int32) & ROW_BITS

    @property
    def squared_distances(self) -> NDArray:
        """Good to eight digits."""
        return (self.keys & ~ROW_BITS).view(np.float64)

    def sparseness(self, k: int) -> NDArray:
        """A sort key that grows with the distances to the first `k` neighbours."""
        return round_ties(Neighbors(self.keys[:, :k]).squared_distances.sum(axis=1))


def round_ties(values: NDArray) -> NDArray:
    """Non-negative floats as integers in the same order, with rounding noise and ROW_BITS clear."""
    return (values.view(np.int64) + HALF) & ~ROW_BITS


def class_sums(labels: NDArray, weights: NDArray | None, n_classes: int) -> NDArray:
    """For each query and class, the total weight of the neighbours with that label."""
    cells = labels + n_classes * np.arange(len(labels))[:, None]
    flat = None if weights is None else weights.ravel()
    return np.bincount(cells.ravel(), flat, n_classes * len(labels)).reshape(-1, n_classes)
