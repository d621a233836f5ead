"""What the compiled loops of the conjunctions and of the vote share."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

from plc._core.compiled import compiled

# numba's cache watches only a function's own file, and these are compiled into others.
_INCLUDED = Path(__file__), Path(__file__).with_name("cuts.py")
_VERSION = zlib.crc32(b"".join(path.read_bytes() for path in _INCLUDED))


def vectorised(function: Callable) -> Any:
    """Compile loops that see neither NaN nor infinity, so that their sums may run in vectors."""
    function.__qualname__ += f"_{_VERSION:08x}"  # the cache is named after it
    return compiled(function, fastmath=True, error_model="numpy")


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
