"""What the compiled loops of the conjunctions and of the vote share."""

import numpy as np
from numba import njit

#: For loops that see neither NaN nor infinity, so that their sums may run in vectors.
vectorised = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@njit(inline="always")
def exp_of_negative(x: np.float32) -> np.float32:
    """exp(x) for x ≤ 0, as (a series in x/64)⁶⁴, because a call to libm stops vectorisation."""
    one = np.float32(1)
    small = max(x, np.float32(-30)) * np.float32(1 / 64)
    tail = np.float32(1 / 2) + small * (np.float32(1 / 6) + small * np.float32(1 / 24))
    power = one + small * (one + small * tail)
    for _ in range(6):
        power *= power
    return power
