"""A worker's clocks and time limit. Loading and compiling code are no part of a cell's time."""

import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil


class Clock:
    def __init__(self) -> None:
        self._turn = threading.RLock()
        self._n_pauses = 0
        self._paused_at = (0.0, 0.0)
        self._cpu_excluded = 0.0
        self._wall_excluded = 0.0
        self._limited = False
        self._hears_numba = False

    def cpu(self) -> float:
        """Of this process and of all that it started."""
        return time.process_time() - self._cpu_excluded + _childrens_seconds()

    def wall(self) -> float:
        return time.perf_counter() - self._wall_excluded

    @contextmanager
    def limit(self, seconds: float | None) -> Iterator[None]:
        """End the process after `seconds`. An unhandled alarm also stops native code."""
        self._limited = seconds is not None
        self.set_alarm(seconds or 0)
        try:
            yield
        finally:
            self.set_alarm(0)
            self._limited = False

    def set_alarm(self, seconds: float) -> float:
        """Return the time that was left."""
        return signal.setitimer(signal.ITIMER_REAL, seconds)[0] if self._limited else 0

    def pause(self) -> None:
        with self._turn:
            self._n_pauses += 1
            if self._n_pauses == 1:
                self._paused_at = (time.process_time(), time.perf_counter())

    def resume(self) -> None:
        with self._turn:
            self._n_pauses -= 1
            if self._n_pauses == 0:
                self._cpu_excluded += time.process_time() - self._paused_at[0]
                self._wall_excluded += time.perf_counter() - self._paused_at[1]

    def listen_to_numba(self) -> None:
        """Called after each import, so that a worker loads numba only if a method does."""
        if not self._hears_numba and "numba" in sys.modules:
            self._hears_numba = True
            _pause_while_compiling(self)


CLOCK = Clock()


def descendants() -> list[psutil.Process]:
    if hasattr(os, "waitid"):  # a microsecond, where listing every process takes a millisecond
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return []
    return psutil.Process().children(recursive=True)


def _childrens_seconds() -> float:
    ended = os.times()
    seconds = ended.children_user + ended.children_system
    for process in descendants():
        with suppress(psutil.Error):
            used = process.cpu_times()
            seconds += used.user + used.system + used.children_user + used.children_system
    return seconds


def _pause_while_compiling(clock: Clock) -> None:
    """Listen to the lock under which numba compiles a function or loads it from its cache.

    Meanwhile a file lock is held too, so that one worker compiles and the others find the cache.
    """
    from filelock import FileLock
    from numba.core import event
    from numba.core.registry import cpu_target

    user = os.getuid() if hasattr(os, "getuid") else 0  # Windows has a temporary folder per user
    among_workers = FileLock(Path(tempfile.gettempdir(), f"plc-bench-{user}.lock"))
    among_threads = threading.RLock()  # numba calls us before it takes its own lock

    class Listener(event.Listener):
        depth = 0
        time_left = 0.0

        def on_start(self, _: event.Event) -> None:
            among_threads.acquire()
            self.depth += 1
            if self.depth == 1:
                clock.pause()
                self.time_left = clock.set_alarm(0)
                cpu_target.target_context.refresh()  # slow the first time, and needs no lock
                among_workers.acquire(poll_interval=0.005)

        def on_end(self, _: event.Event) -> None:
            self.depth -= 1
            if self.depth == 0:
                among_workers.release()
                clock.set_alarm(self.time_left)
                clock.resume()
            among_threads.release()

    event.register("numba:compiler_lock", Listener())
