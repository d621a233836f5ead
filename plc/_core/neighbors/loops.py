"""numba's cache, made safe for functions that are compiled from several of these files."""

import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from plc._core.compiled import compiled

_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_VERSION = zlib.crc32(b"".join(source.read_bytes() for source in _SOURCES))


def search_loop(function: Callable | None = None, *, fastmath: bool = True) -> Any:
    """With `fastmath`, sums may be reordered and fused, which lets them run in vectors."""
    if function is None:
        return partial(search_loop, fastmath=fastmath)
    # numba watches only the function's own file, but it also names the cache after the function.
    function.__qualname__ += f"_{_VERSION:08x}"
    liberties = {"reassoc", "contract"} if fastmath else False
    return compiled(function, error_model="numpy", fastmath=liberties)
