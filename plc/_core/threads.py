"""Work in blocks of rows, which bounds memory and lets threads share the job."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

T = TypeVar("T")


@cache
def blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _SingleThreadedBlas:
    """Holds BLAS to one thread, unless another of our threads does so already.

    The limit is the whole process's, and only the thread that set it can lift it. The second of
    two overlapping fits would take the first one's limit for the original, and restore that.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._owner: threading.Thread | None = None
        self._limits: list[Any] = []  # the owner's, which may be nested

    def __enter__(self) -> None:
        if self._lock.acquire(blocking=False):
            self._owner = threading.current_thread()
            self._limits.append(blas().limit(limits=1).__enter__())

    def __exit__(self, *exception: object) -> None:
        if self._owner is threading.current_thread():
            self._limits.pop().__exit__(*exception)
            if not self._limits:
                self._owner = None
            self._lock.release()


single_threaded_blas = _SingleThreadedBlas()


def thread_count(n_jobs: int | None) -> int:
    """`None` follows BLAS, so that OMP_NUM_THREADS, threadpoolctl and joblib's limits apply."""
    if n_jobs is None:
        return min((library.num_threads for library in blas().lib_controllers), default=1)
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a non-zero integer; got {n_jobs!r}.")
    return int(n_jobs) if n_jobs > 0 else effective_n_jobs(n_jobs)


def map_blocks(work: Callable[[slice], T], n_rows: int, size: int, n_jobs: int | None) -> list[T]:
    """The results of `work` on consecutive slices of `size` rows."""
    size = max(size, 1)
    blocks = [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
    n_threads = min(thread_count(n_jobs), len(blocks))
    if n_threads <= 1:
        return [work(block) for block in blocks]
    # joblib polls for results every 10 ms, which is longer than many of these jobs take.
    with single_threaded_blas, ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(work, blocks))
