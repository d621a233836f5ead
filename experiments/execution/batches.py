"""Running some cells in a worker, and making results of its crashes and time-outs."""

import contextlib
import hashlib
import pickle
import signal
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

from sklearn.utils import check_X_y
from threadpoolctl import ThreadpoolController

from plc.datasets import Dataset
from plc.experiments.cell.evaluate import evaluate
from plc.experiments.cell.libraries import GENERATORS
from plc.experiments.cell.outcome import Outcome
from plc.experiments.design import traits
from plc.experiments.design.plan import Learner
from plc.experiments.design.split import Split
from plc.experiments.execution.clock import CLOCK
from plc.experiments.execution.machine import machine
from plc.experiments.execution.pool import Pool, WorkerDied
from plc.experiments.execution.worker import AFTER_IMPORT, RECORDER
from plc.reports.tally import Classes

# The parts of the harness whose code decides a prediction.
_EVERY_CELL = (
    "plc._core.folds",
    "plc.experiments.cell.answers",
    "plc.experiments.cell.evaluate",
    "plc.experiments.cell.libraries",
    "plc.experiments.cell.preparation",
    "plc.experiments.cell.trainer",
    "plc.experiments.design.split",
    "plc.experiments.design.traits",
)
_TUNED_CELL = ("plc.experiments.design.tuning", "plc.reports.formulas", "plc.reports.tally")

AFTER_IMPORT.append(GENERATORS.seed_newcomers)


@dataclass(frozen=True)
class Batch:
    """Some cells of one dataset and one method."""

    queue: int  # the runner's label
    dataset: int  # a key, so that the data need not travel to a cluster with every batch
    classes: Classes
    learner: Learner
    splits: list[Split]
    timeout: float | None


@dataclass(frozen=True)
class Done:
    batch: Batch
    outcomes: list[Outcome]
    seconds: float
    output: str  # what the classifier printed


def run_batch(pool: Pool, datasets: Mapping[int, Dataset], batch: Batch) -> Done:
    start = time.perf_counter()
    try:
        (outcomes, seconds), output = pool.call(_in_worker, datasets[batch.dataset], batch)
        return Done(batch, outcomes, seconds, output)
    except WorkerDied as death:
        if len(batch.splits) == 1:
            outcomes = [_after(death, batch.timeout)]
            output = death.output
        else:  # find the culprit; cells that share a batch are quick
            singles = [run_batch(pool, datasets, replace(batch, splits=[s])) for s in batch.splits]
            outcomes = [single.outcomes[0] for single in singles]
            output = "".join(single.output for single in singles)
    return Done(batch, outcomes, time.perf_counter() - start, output)


def _in_worker(dataset: Dataset, batch: Batch) -> tuple[list[Outcome], float]:
    here = machine()
    with RECORDER.recording(hashlib.sha256(batch.learner.pickled).hexdigest()):
        settings = _load(batch.learner)
        start = CLOCK.wall()
        outcomes = []
        for split in batch.splits:
            with CLOCK.limit(batch.timeout):
                outcomes.append(evaluate(dataset, batch.classes, batch.learner, split, CLOCK.cpu))
        seconds = CLOCK.wall() - start
        for value in settings:  # only now, since it may name a file that the method writes
            RECORDER.read_if_file(value)
        basis = RECORDER.basis()
    return [replace(outcome, machine=here, basis=basis) for outcome in outcomes], seconds


def _load(learner: Learner) -> list:
    """Import the method's code, outside any cell's time limit, and return its settings."""
    RECORDER.rest_on(*_EVERY_CELL)
    with contextlib.suppress(Exception):  # a failure recurs in each cell, where it is recorded
        __import__("sklearn.base")  # the harness's own fits and copies rest on it
        _warm_up()
        estimator, tuning = pickle.loads(learner.pickled)
        if tuning is not None:
            RECORDER.rest_on(*_TUNED_CELL)
        steps = traits.steps(estimator).values()
        return [value for step in steps for value in traits.parameters(step).values()]
    return []


@cache
def _warm_up() -> None:
    """Do what libraries do once a process, which would else count as the first cell's time."""
    check_X_y([[0.0]], [0])  # looks for data frame plug-ins
    ThreadpoolController()  # looks for BLAS


def _after(death: WorkerDied, timeout: float | None) -> Outcome:
    if timeout is not None and death.status == -signal.SIGALRM:
        error = f"not finished after {timeout:g} s"
        return Outcome(status="timeout", error=error, machine=machine())
    cause = signal.Signals(-death.status).name if death.status < 0 else f"status {death.status}"
    return Outcome(status="failed", error=f"its process died: {cause}", machine=machine())
