"""Worker processes that fail one at a time.

Each of joblib's threads, or of a Dask worker's, borrows a process for one call. A call that
crashes or overruns therefore takes no other with it, and each run imports all code afresh. The
usual executors cannot do this: they wait for a dead worker's children, and share its output.
"""

import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import cloudpickle
import psutil
from joblib.parallel import ThreadingBackend

from plc.experiments.execution.worker import GREETING

MAX_OUTPUT = 100_000  # bytes kept of what one call prints

_THREADS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
_ENVIRONMENT = {f"{library}_NUM_THREADS": "1" for library in _THREADS} | {
    "VECLIB_MAXIMUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONIOENCODING": "utf-8:replace",
    "PYTHONUNBUFFERED": "1",  # so that a crash loses no output
}
_PROGRAM = (
    "import json, sys; sys.path[:] = json.loads(sys.argv.pop()); leader = int(sys.argv.pop()); "
    "from plc.experiments.execution.worker import serve; serve(leader)"
)


class Reply(NamedTuple):
    result: Any
    output: str  # what the call printed


class WorkerDied(Exception):
    def __init__(self, status: int, output: str) -> None:
        super().__init__(status, output)
        self.status = status  # negative for a signal
        self.output = output


class Pool:
    """Processes start when first needed. They import as this one does, and also from `path`."""

    def __init__(self, path: Sequence[str] = ()) -> None:
        self._extra_path = path
        self._all: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._lock = threading.Lock()
        self._closed = False

    @property
    def path(self) -> list[str]:
        folders = (str(Path(folder).absolute()) for folder in (*sys.path, *self._extra_path))
        return list(dict.fromkeys(folders))

    @property
    def n_idle(self) -> int:
        return len(self._idle)

    def call(self, function: Callable, *arguments: Any) -> Reply:
        """Raises `WorkerDied`, or whatever the function does."""
        worker = self._borrow()
        try:
            return worker.call(function, arguments)
        finally:
            (self._idle.append if worker.alive else self._all.remove)(worker)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for worker in list(self._all):
            worker.kill()
        for worker in self._idle:  # a busy one is released by the thread that called it
            worker.release()

    def _borrow(self) -> "_Worker":
        with self._lock:
            if self._closed:
                raise RuntimeError("the run has ended")
            if not self._idle:
                self._all.append(_Worker(self.path))
                return self._all[-1]
            return self._idle.pop()


class PoolBackend(ThreadingBackend):
    """Lets any code that uses joblib run in a pool's processes."""

    def __init__(self, pool: Pool) -> None:
        super().__init__(nesting_level=0)
        self._processes = pool

    def submit(self, func: Callable, callback: Callable | None = None) -> Any:
        return super().submit(lambda: self._processes.call(func).result, callback)


class _Worker:
    def __init__(self, path: list[str]) -> None:
        self.alive = True
        self._greeted = False
        self._children: list[psutil.Process] = []
        self._output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, str(os.getpid()), json.dumps(path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,  # its children join its group, and end with it
        )
        self._calls = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)

    def call(self, function: Callable, arguments: tuple) -> Reply:
        call = cloudpickle.dumps((function, arguments))
        try:
            pickle.dump(call, self._calls)
            self._calls.flush()
            kind, content = self._await_reply()
        except (EOFError, OSError, pickle.UnpicklingError):
            self.alive = False
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)  # for the true cause of its end
            self.kill()
            output = self._take_output()
            self.release()
            raise WorkerDied(self._process.returncode, output) from None
        output = self._take_output()
        if kind == "error":
            raise content
        return Reply(content, output)

    def kill(self) -> None:
        """End it with all that it started, also in a session of its own."""
        if hasattr(os, "killpg"):
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        for child in self._children:
            with suppress(psutil.Error):
                child.kill()

    def release(self) -> None:
        self._process.wait()
        for file in self._calls, self._replies, self._output:
            with suppress(OSError):
                file.close()

    def _await_reply(self) -> tuple[str, Any]:
        while not self._greeted:
            if not (line := self._replies.readline()):
                raise EOFError
            self._greeted = line.endswith(GREETING)
        while True:
            kind, content = pickle.load(self._replies)
            if kind != "children":
                return kind, content
            self._children = [child for child in self._children if child.is_running()]
            for pid in content:
                with suppress(psutil.Error):
                    self._children.append(psutil.Process(pid))

    def _take_output(self) -> str:
        size = self._output.seek(0, os.SEEK_END)
        if not size:
            return ""
        self._output.seek(max(size - MAX_OUTPUT, 0))  # the end tells why a process died
        text = self._output.read().decode(errors="replace")
        self._output.seek(0)
        self._output.truncate()
        return text
