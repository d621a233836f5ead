"""numba's cache, made safe for functions that are compiled from several of these files."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

_VERSION = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def compiled(function: Callable) -> Any:
    # numba watches only the function's own file, but it also names the cache after the function.
    function.__qualname__ += f"_{_VERSION:08x}"
    sums_in_vectors = {"reassoc", "contract"}
    return njit(function, cache=True, nogil=True, error_model="numpy", fastmath=sums_in_vectors)
