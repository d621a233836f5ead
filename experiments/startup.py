"""Quicker imports, for the processes that are ours alone: the command and its workers."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """Keep the garbage collector away from whatever the block imports, then and later.

    Libraries' objects last as long as the process. Walking through them costs a fifth of their
    loading, and then a tenth of a second that would fall to some unlucky cell's time.
    """
    was_enabled = gc.isenabled()
    n_modules = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > n_modules:
            gc.freeze()
        if was_enabled:
            gc.enable()
