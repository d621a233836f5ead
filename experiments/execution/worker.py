"""A worker process. It runs the calls that arrive on its input, one after another.

Recording must start before any library is loaded, so this imports none but psutil.
"""

import ctypes
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil

from plc.experiments.cell.recorder import Recorder
from plc.experiments.execution.clock import CLOCK, descendants
from plc.experiments.startup import uncollected

GREETING = b"plc-bench worker\n"  # whatever comes before it was printed while Python started
_WATCH_SECONDS = 0.1

AFTER_IMPORT: list[Callable[[], object]] = [CLOCK.listen_to_numba]


@contextmanager
def _while_importing() -> Iterator[None]:
    CLOCK.pause()
    try:
        with uncollected():
            yield
        if threading.current_thread() is threading.main_thread():
            for function in AFTER_IMPORT:
                function()
    finally:
        CLOCK.resume()


RECORDER = Recorder(_while_importing)


class _Pipes:
    """The pipes to the leading process, out of the reach of whatever a classifier prints."""

    def __init__(self) -> None:
        self._calls = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        self._turn = threading.Lock()
        self._nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(self._nowhere, 0)
        os.dup2(2, 1)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._let_go)
        self._replies.write(GREETING)
        self._replies.flush()

    def receive(self) -> bytes:
        return pickle.load(self._calls)

    def send(self, kind: str, content: Any) -> None:
        message = pickle.dumps((kind, content))
        with self._turn:
            self._replies.write(message)
            self._replies.flush()

    def _let_go(self) -> None:
        """A forked child that held the pipes open would hide this process's death."""
        for pipe in self._calls, self._replies:
            os.dup2(self._nowhere, pipe.fileno())


def serve(leader: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the leader decides what Ctrl-C ends
    pipes = _Pipes()
    threading.Thread(target=_watch, args=[leader, pipes], daemon=True).start()
    RECORDER.install()
    with suppress(EOFError, BrokenPipeError):
        while True:
            call = pipes.receive()
            try:
                function, arguments = pickle.loads(call)
                reply = "result", function(*arguments)
            except Exception as error:
                reply = "error", error
            _flush_output()
            pipes.send(*reply)
    _end()


def _watch(leader: int, pipes: _Pipes) -> None:
    """Tell the leader of our children, so that it can end them, and never outlive it."""
    with suppress(psutil.Error, BrokenPipeError):
        process = psutil.Process(leader)
        known: set[int] = set()
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            found = {child.pid for child in descendants()}
            if found - known:
                pipes.send("children", found - known)
            known = found
            time.sleep(_WATCH_SECONDS)
    _end()


def _end() -> None:
    for child in descendants():
        with suppress(psutil.Error):
            child.kill()
    os._exit(1)


def _flush_output() -> None:
    with suppress(OSError, ValueError):  # a classifier may have closed them
        sys.stdout.flush()
        sys.stderr.flush()
    if os.name == "posix":
        ctypes.CDLL(None).fflush(None)  # what compiled code printed
