"""numba's cache, made safe for functions that are compiled from several of these files."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from plc._core.compiled import compiled

_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_VERSION = zlib.crc32(b"".join(source.read_bytes() for source in _SOURCES))
_SUMS_IN_VECTORS = {"reassoc", "contract"}


def search_loop(function: Callable) -> Any:
    # numba watches only the function's own file, but it also names the cache after the function.
    function.__qualname__ += f"_{_VERSION:08x}"
    return compiled(function, error_model="numpy", fastmath=_SUMS_IN_VECTORS)
