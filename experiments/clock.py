"""A worker's clocks and time limit, all of which stand still while numba compiles."""

import getpass
import signal
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from numba.core import event
from numba.core.registry import cpu_target


class _Clock(event.Listener):
    """Listens to the lock under which numba compiles a function or loads it from its cache.

    Meanwhile it also holds a file lock, so one worker compiles and the others find the cache.
    """

    def __init__(self) -> None:
        self._lock = FileLock(Path(tempfile.gettempdir(), f"plc-bench-{getpass.getuser()}.lock"))
        self._turn = threading.RLock()  # numba calls us before it takes its own lock
        self._depth = 0
        self._cpu_excluded = self._wall_excluded = self._time_left = 0.0
        self._paused_at = 0.0, 0.0
        self._limited = False

    def cpu(self) -> float:
        return time.process_time() - self._cpu_excluded

    def wall(self) -> float:
        return time.perf_counter() - self._wall_excluded

    @contextmanager
    def limit(self, seconds: float | None) -> Iterator[None]:
        """End the process after `seconds`. An unhandled alarm also stops native code."""
        self._limited = seconds is not None
        self._set_alarm(seconds or 0)
        try:
            yield
        finally:
            self._set_alarm(0)

    def on_start(self, _: event.Event) -> None:
        self._turn.acquire()
        self._depth += 1
        if self._depth == 1:
            self._paused_at, self._time_left = (self.cpu(), self.wall()), self._set_alarm(0)
            cpu_target.target_context.refresh()  # slow the first time, and needs no turn-taking
            self._lock.acquire(poll_interval=0.005)

    def on_end(self, _: event.Event) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._lock.release()
            self._set_alarm(self._time_left)
            self._cpu_excluded += self.cpu() - self._paused_at[0]
            self._wall_excluded += self.wall() - self._paused_at[1]
        self._turn.release()

    def _set_alarm(self, seconds: float) -> float:
        return signal.setitimer(signal.ITIMER_REAL, seconds)[0] if self._limited else 0


CLOCK = _Clock()
event.register("numba:compiler_lock", CLOCK)
