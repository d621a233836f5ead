"""Timing, and the row that every comparison prints."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

from benchmarks import settings

T = TypeVar("T")
Row = dict[str, str]


def timed(work: Callable[[], T], budget: float = 1.0) -> tuple[float, T]:
    """The best time of as many runs as fit in `budget` seconds, and the result."""
    clock = _cpu_seconds if settings.one_thread else time.perf_counter
    if not settings.one_thread:
        time.sleep(min(budget, 0.2))  # the other side's BLAS and OpenMP threads spin for a while
    best = float("inf")
    begun = clock()
    while True:
        start = clock()
        result = work()
        best = min(best, clock() - start)
        if clock() - begun >= budget:
            return best, result


def in_fresh_process(work: Callable[..., T], *arguments: Any) -> T:
    """For a peak of memory that is the work's own."""
    with ProcessPoolExecutor(1, get_context("spawn"), _adopt, (settings.one_thread,)) as process:
        return process.submit(work, *arguments).result()


def _adopt(one_thread: bool) -> None:
    settings.one_thread = one_thread


def _cpu_seconds() -> float:
    """Of this process, and of those that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def peak_megabytes() -> float:
    """Of this process alone: on Linux, `getrusage` would include the peak of its parent."""
    if sys.platform == "linux":
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def duration(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 1 else (1e3 * seconds, "ms")
    return f"{float(f'{value:.3g}'):g} {unit}"


def compared(work: str, ours: float, peer: str, theirs: float, answers: str) -> Row:
    ratio = theirs / ours
    return {
        "Work": work,
        "Ours": duration(ours),
        "Peer": f"{duration(theirs)}, {peer}",
        "Ratio": f"{ratio:.1f}×",
        "Same answers": answers,
    }
