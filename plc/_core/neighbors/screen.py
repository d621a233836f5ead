"""A float32 lower bound on squared distances, which rules out nearly every pair at little cost.

Half a squared distance is |q|²/2 + |x|²/2 - q·x. The norms are lowered by all that rounding could
get wrong, so a pair that fails the screen is certainly too far apart.
"""

import numpy as np
from numpy.typing import NDArray

from plc._core.compiled import compiled
from plc._core.neighbors.keys import MAX_ROWS, NO_KEY
from plc._core.neighbors.loops import search_loop
from plc._core.neighbors.vectors import WIDTH


@search_loop
def to_single(X: NDArray, rows: NDArray, center: NDArray, scale: float) -> NDArray:
    """The chosen rows, centred and scaled, with their lowered half norms in a last column."""
    d = X.shape[1]
    single = np.empty((len(rows), d + 1), np.float32)
    for i, row in enumerate(rows):
        norm = 0.0
        for j in range(d):
            single[i, j] = value = (X[row, j] - center[j]) * scale
            norm += value * value
        single[i, d] = 0.5 * norm * (1 - (d + 8) * 2.0**-22) - 1e-30 if norm < 1e36 else -np.inf
    return single


def to_panels(single: NDArray) -> NDArray:
    """Rows side by side, WIDTH at a time. The last panel is filled up with rows at infinity."""
    (whole, rest), columns = divmod(len(single), WIDTH), single.shape[1]
    panels = np.zeros((whole + (rest > 0), columns, WIDTH), np.float32)
    panels[:whole] = single[: whole * WIDTH].reshape(whole, WIDTH, columns).mT
    panels[whole:, -1] = np.inf
    panels[whole:, :, :rest] = single[whole * WIDTH :].T
    return panels


@compiled(inline="always")
def reach(worst: int, scale: float) -> float:
    """The bound up to which a row might still beat the key `worst`."""
    if worst == NO_KEY:
        return np.inf
    return float(np.int64(worst + MAX_ROWS).view(np.float64)) * scale**2 * 0.500001
