"""A float32 lower bound on distances, which rules out nearly every pair at little cost.

Half a squared distance is |q|²/2 + |x|²/2 - q·x. The norms are lowered by all that rounding could
get wrong, so a pair that fails the screen is certainly too far apart. A Manhattan distance needs
no norms, and only that allowance for rounding is taken from it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from plc._core.compiled import compiled
from plc._core.neighbors.keys import INFINITE_KEY, MAX_ROWS, Manhattan
from plc._core.neighbors.loops import search_loop

_ROUNDING = 2.0**-22  # four times float32's, for each term of a sum
_OTHER_ROUNDINGS = 8  # beside the terms': of the values themselves, the norms and the limit
_UNDERFLOW = 1e-30  # more than float32 can lose near zero
_LARGEST_NORM = 1e36  # a row beyond this could overflow, so it passes every screen
_MARGIN = 1.000002  # for the rounding of a limit to float32
_CACHE_LINE = 64  # bytes; a vector that straddles two takes twice as long to load


@search_loop
def to_single(
    X: NDArray, rows: NDArray, center: NDArray, scale: float, manhattan: Manhattan
) -> NDArray:
    """The chosen rows, centred and scaled, with their norms' terms in a last column."""
    d = X.shape[1]
    error = (d + _OTHER_ROUNDINGS) * _ROUNDING
    share = 0.5 * (1 - error) if manhattan is None else -error
    single = np.empty((len(rows), d + 1), np.float32)
    for i in range(len(rows)):
        norm = 0.0
        for j in range(d):
            value = (X[rows[i], j] - center[j]) * scale
            single[i, j] = value
            norm += value * value if manhattan is None else abs(value)
        single[i, d] = share * norm - _UNDERFLOW if norm < _LARGEST_NORM else -np.inf
    return single


def side_by_side(single: NDArray, width: int) -> NDArray:
    """Rows as columns, `width` at a time. The last such panel is filled with rows at infinity."""
    n_whole, n_left = divmod(len(single), width)
    n_columns = single.shape[1]
    panels = aligned_zeros((n_whole + 1 if n_left else n_whole, n_columns, width))
    panels[:n_whole] = single[: n_whole * width].reshape(n_whole, width, n_columns).mT
    panels[n_whole:, -1] = np.inf
    panels[n_whole:, :, :n_left] = single[n_whole * width :].T
    return panels


def aligned_zeros(shape: tuple[int, ...]) -> NDArray:
    """Of float32, starting on a cache line."""
    size = math.prod(shape)
    spare = np.zeros(size + _CACHE_LINE, np.float32)
    start = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[start : start + size].reshape(shape)


@compiled(inline="always")
def reach(worst: int, scale: float, manhattan: Manhattan) -> float:
    """The bound up to which a row might still beat the key `worst`."""
    if worst >= INFINITE_KEY:
        return np.inf
    squared = float(np.int64(worst + MAX_ROWS).view(np.float64)) * scale**2
    return _MARGIN * (squared / 2 if manhattan is None else np.sqrt(squared))
