"""Worker processes that fail one at a time.

Each of joblib's threads, or of a Dask worker's, borrows a loky process for one call. A call that
crashes or overruns therefore takes no other with it, and each run imports all code afresh.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor
from joblib.parallel import ThreadingBackend

_THREADS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
_ENVIRONMENT = {f"{library}_NUM_THREADS": "1" for library in _THREADS} | {
    "VECLIB_MAXIMUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
    "PYTHONHASHSEED": "0",
}


class Pool:
    """Processes start when first needed. They import from `path`, by default as this one does."""

    def __init__(self, path: Sequence[str] | None = None) -> None:
        self.path = [str(Path(folder).resolve()) for folder in path or sys.path]
        self._all: list[ProcessPoolExecutor] = []
        self._idle: list[ProcessPoolExecutor] = []
        self._lock = threading.Lock()
        self._closed = False

    @property
    def n_idle(self) -> int:
        return len(self._idle)

    def call(self, function: Callable, *args: Any) -> Any:
        """Raises `BrokenProcessPool` if the process dies."""
        with self._lock:
            if self._closed:
                raise RuntimeError("the run has ended")
            executor = self._idle.pop() if self._idle else self._new_executor()
            with _interrupts_held():
                future = executor.submit(function, *args)
        if isinstance(future.exception(), BrokenProcessPool):
            self._all.remove(executor)
        else:
            self._idle.append(executor)
        return future.result()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for executor in list(self._all):
            executor.shutdown(kill_workers=True)
        # These threads free loky's semaphores. If the program ends first, loky warns of a leak.
        for thread in threading.enumerate():
            if thread.name == "QueueFeederThread":
                thread.join(0.1)

    def _new_executor(self) -> ProcessPoolExecutor:
        arguments = os.getpid(), self.path
        self._all.append(
            ProcessPoolExecutor(
                1, timeout=300, initializer=_start, initargs=arguments, env=_ENVIRONMENT
            )
        )
        return self._all[-1]


class PoolBackend(ThreadingBackend):
    """Lets any code that uses joblib run in a pool's processes."""

    def __init__(self, pool: Pool) -> None:
        super().__init__(nesting_level=0)
        self._processes = pool

    def submit(self, func: Callable, callback: Callable | None = None) -> Any:
        return super().submit(partial(self._processes.call, func), callback)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A new process inherits this, and so prints no traceback at a Ctrl-C while it starts."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            resource_tracker.ensure_running()  # or its first start would lift the block
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


def _start(parent: int, path: list[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    threading.Thread(target=_follow, args=[parent], daemon=True).start()
    sys.path += [folder for folder in path if folder not in sys.path]


def _follow(parent: int) -> None:
    """Leave no orphan behind a parent that was killed."""
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)
