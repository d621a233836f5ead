"""Running some cells in a worker, and making results of its crashes and time-outs."""

import contextlib
import pickle
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

from joblib.externals.loky import BrokenProcessPool

from plc.datasets import Dataset
from plc.experiments.evaluate import Learner, Outcome, evaluate
from plc.experiments.fingerprint import source_digest
from plc.experiments.pool import Pool
from plc.experiments.splits import Split

_as_imported = cache(source_digest)


@dataclass(frozen=True)
class Batch:
    """Some cells of one dataset and one method."""

    queue: int  # the runner's label
    dataset: int  # a key, so that the data need not travel to a cluster with every batch
    learner: Learner
    splits: list[Split]
    timeout: float | None


@dataclass(frozen=True)
class Done:
    batch: Batch
    outcomes: list[Outcome]
    seconds: float


def run_batch(pool: Pool, datasets: Mapping[int, Dataset], batch: Batch) -> Done:
    start = time.perf_counter()
    try:
        return Done(batch, *pool.call(_in_worker, datasets[batch.dataset], batch))
    except BrokenProcessPool as error:
        if len(batch.splits) == 1:
            outcomes = [_death(str(error), batch.timeout)]
        else:  # find the culprit; cells that share a batch are quick
            singles = (replace(batch, splits=[split]) for split in batch.splits)
            outcomes = [run_batch(pool, datasets, single).outcomes[0] for single in singles]
    return Done(batch, outcomes, time.perf_counter() - start)


def _in_worker(dataset: Dataset, batch: Batch) -> tuple[list[Outcome], float]:
    from plc.experiments.clock import CLOCK  # only a worker should listen to numba

    with contextlib.suppress(Exception):  # a failure recurs in each cell, where it is recorded
        estimator, _ = pickle.loads(batch.learner.pickled)  # imports are no part of a cell's time
        module = type(estimator).__module__
        if (imported := _as_imported(module)) and imported != batch.learner.source:
            message = f"its worker has another version of {module} than the run began with"
            return [Outcome(status="failed", message=message)] * len(batch.splits), 1e-6
    start, outcomes = CLOCK.wall(), []
    for split in batch.splits:
        with CLOCK.limit(batch.timeout):
            outcomes.append(evaluate(dataset, batch.learner, split, CLOCK.cpu))
    return outcomes, CLOCK.wall() - start


def _death(description: str, timeout: float | None) -> Outcome:
    if timeout is not None and "SIGALRM" in description:
        return Outcome(status="timeout", message=f"not finished after {timeout:g} s")
    code = re.search(r"exit codes of the workers are \{(.+)\}", description)
    return Outcome(status="failed", message=f"its process died: {code[1] if code else description}")
