"""The one way in which functions are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from numba import njit


def compiled(function: Callable | None = None, /, **options: Any) -> Any:
    """numba's `njit`, without the GIL, and with a cache wherever one can be written.

    Use it bare, or with `njit`'s options.
    """
    if function is None:
        return partial(compiled, **options)
    settings: dict[str, Any] = {"nogil": True, "cache": True, **options}
    # numba raises this if neither the install nor the user's home can be written to.
    with suppress(RuntimeError):
        return njit(**settings)(function)
    settings["cache"] = False
    return njit(**settings)(function)
