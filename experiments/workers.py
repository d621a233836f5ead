"""The processes in which cells run.

Each of joblib's threads, or of a Dask worker's, hands its batches to a loky process of its own.
A cell that crashes or overruns therefore takes no other cell with it, and every run imports the
estimators' code afresh.
"""

import contextlib
import os
import pickle
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from plc.datasets import Dataset
from plc.experiments.evaluate import Learner, Outcome, evaluate
from plc.experiments.splits import Split

_THREADS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
_ENVIRONMENT = {f"{library}_NUM_THREADS": "1" for library in _THREADS} | {
    "VECLIB_MAXIMUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
    "PYTHONHASHSEED": "0",
}

_clock: Any = None  # of this process, if it is a worker


@dataclass(frozen=True)
class Batch:
    """Some cells of one dataset and one method."""

    queue: int  # the runner's label
    dataset: int  # a key of `Workers.datasets`
    learner: Learner
    splits: list[Split]


@dataclass(frozen=True)
class Done:
    batch: Batch
    outcomes: list[Outcome]
    seconds: float


class Workers:
    """Runs batches, each in the calling thread's process. Processes start when first needed."""

    def __init__(self, datasets: Mapping[int, Dataset], timeout: float | None, path: list[str]):
        self.datasets, self.timeout, self.path = datasets, timeout, path
        self._executors: dict[int, ProcessPoolExecutor] = {}
        self._lock = threading.Lock()
        self._closed = False

    def run(self, batch: Batch) -> Done:
        start = time.perf_counter()
        try:
            return Done(batch, *self.call(_run, self.datasets[batch.dataset], batch, self.timeout))
        except BrokenProcessPool as error:
            if len(batch.splits) == 1:
                outcomes = [self._death(str(error))]
            else:  # find the culprit; cells that share a batch are quick
                singles = (replace(batch, splits=[split]) for split in batch.splits)
                outcomes = [self.run(single).outcomes[0] for single in singles]
        return Done(batch, outcomes, time.perf_counter() - start)

    def call(self, function: Callable, *args: Any) -> Any:
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise RuntimeError("the run has ended")
            if thread not in self._executors:
                self._executors[thread] = ProcessPoolExecutor(
                    max_workers=1,
                    timeout=300,
                    initializer=_start,
                    initargs=(os.getpid(), self.path),
                    env=_ENVIRONMENT,
                )
            executor = self._executors[thread]
        try:
            return executor.submit(function, *args).result()
        except BrokenProcessPool:
            self._executors.pop(thread, None)
            raise

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for executor in list(self._executors.values()):
            executor.shutdown(kill_workers=True)

    def _death(self, description: str) -> Outcome:
        if self.timeout is not None and "SIGALRM" in description:
            return Outcome(status="timeout", message=f"not finished after {self.timeout:g} s")
        code = re.search(r"exit codes of the workers are \{(.+)\}", description)
        return Outcome(
            status="failed", message=f"its process died: {code[1] if code else description}"
        )


def _start(parent: int, path: list[str]) -> None:
    global _clock
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    threading.Thread(target=_follow, args=[parent], daemon=True).start()
    sys.path += [folder for folder in path if folder not in sys.path]

    from plc.experiments.clock import Clock

    _clock = Clock()


def _follow(parent: int) -> None:
    """Leave no orphan behind a parent that was killed."""
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)


def _run(dataset: Dataset, batch: Batch, timeout: float | None) -> tuple[list[Outcome], float]:
    with contextlib.suppress(Exception):  # a failure recurs in each cell, where it is recorded
        pickle.loads(batch.learner.pickled)  # imports are no part of a cell's time
    start, outcomes = _clock.wall(), []
    for split in batch.splits:
        with _clock.limit(timeout):
            outcomes.append(evaluate(dataset, batch.learner, split, _clock))
    return outcomes, _clock.wall() - start
