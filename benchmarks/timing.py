"""Wall-clock timing, and the row that every comparison prints."""

import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
Row = dict[str, str]


def timed(work: Callable[[], T], budget: float = 1.0) -> tuple[float, T]:
    """The best time of as many runs as fit in `budget` seconds, and the result."""
    time.sleep(min(budget, 0.2))  # the other side's BLAS and OpenMP threads spin for a while
    best, begun = float("inf"), time.perf_counter()
    while True:
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
        if time.perf_counter() - begun >= budget:
            return best, result


def peak_megabytes() -> float:
    """Of this process alone: on Linux, `getrusage` would include the peak of its parent."""
    if sys.platform == "linux":
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def duration(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 1 else (1e3 * seconds, "ms")
    return f"{float(f'{value:.3g}'):g} {unit}"


def compared(work: str, ours: float, peer: str, theirs: float, target: float, answers: str) -> Row:
    ratio = theirs / ours
    return {
        "Work": work,
        "Ours": duration(ours),
        "Peer": f"{duration(theirs)}, {peer}",
        "Ratio": f"{ratio:.1f}×",
        "Target": f"{target:g}×" + ("" if ratio >= target else " **missed**"),
        "Same answers": answers,
    }
