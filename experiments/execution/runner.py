"""Running the cells that the store lacks, longest first, and storing them as they arrive."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from joblib import Parallel, delayed, parallel_config

from plc._wording import count
from plc.experiments.cell.basis import Present
from plc.experiments.cell.outcome import Outcome
from plc.experiments.design.plan import Series
from plc.experiments.design.split import Split
from plc.experiments.design.study import Execution
from plc.experiments.execution.batches import Batch, Done, run_batch
from plc.experiments.execution.pool import MAX_OUTPUT, Pool
from plc.experiments.progress import Display, Work
from plc.experiments.results.store import Store

_BATCH_SECONDS = 0.25  # long enough to hide a round trip, short enough to lose to a kill
_BATCH_CELLS = 200
_UNKNOWN_PACE = 1e9  # seconds: a series whose first cell is still running counts as the slowest
_LONG_CELL = 5.0  # seconds, after which the progress line names a cell that is still running

Printed = dict[tuple[str, str], str]  # by dataset and method


@dataclass
class _Queue:
    """A series' cells that have yet to run, and what its finished ones took."""

    series: Series
    waiting: list[Split]
    unfinished: int
    finished: int = 0
    seconds: float = 0.0
    output: str = ""

    def pace(self, default: float) -> float:
        return self.seconds / self.finished if self.finished else default


class _Schedule:
    """Hands out batches, and knows how far the work has come."""

    def __init__(self, queues: list[_Queue], timeout: float | None) -> None:
        self.queues = queues
        self._timeout = timeout
        self._sent: dict[tuple[int, Split], float] = {}  # the batches that are out, oldest first

    def batches(self) -> Iterator[Batch]:
        """One cell of each series to learn its pace, then the rest, slowest series first.

        joblib draws from this as workers come free, so the order uses the times measured by then.
        """
        numbers = range(len(self.queues))
        for number in numbers:
            yield self._take(number, 1)
        for number in sorted(numbers, key=lambda i: -self.queues[i].pace(_UNKNOWN_PACE)):
            queue = self.queues[number]
            while queue.waiting:
                pace = max(queue.pace(_UNKNOWN_PACE), _BATCH_SECONDS / _BATCH_CELLS)
                yield self._take(number, 1 + int(_BATCH_SECONDS / pace))

    def finish(self, done: Done) -> _Queue:
        del self._sent[done.batch.queue, done.batch.splits[0]]
        queue = self.queues[done.batch.queue]
        queue.finished += len(done.outcomes)
        queue.unfinished -= len(done.outcomes)
        queue.seconds += done.seconds
        if len(queue.output) < MAX_OUTPUT:
            queue.output += done.output
        return queue

    def work(self) -> Work:
        finished = sum(queue.finished for queue in self.queues)
        spent = sum(queue.seconds for queue in self.queues)
        average = spent / max(finished, 1)
        costs: Counter[str] = Counter()
        for queue in self.queues:
            costs[queue.series.method_name] += queue.unfinished * queue.pace(average)  # type: ignore[assignment]
        [(slowest, _)] = costs.most_common(1)
        for (number, _), sent_at in list(self._sent.items())[:1]:
            if not finished or time.monotonic() - sent_at > _LONG_CELL:
                slowest = self.queues[number].series.method_name
        return Work(finished, spent, costs.total(), slowest)

    def _take(self, number: int, size: int) -> Batch:
        queue = self.queues[number]
        splits = [queue.waiting.pop() for _ in range(min(size, len(queue.waiting)))]
        self._sent[number, splits[0]] = time.monotonic()
        series = queue.series
        data = id(series.dataset)
        return Batch(number, data, series.classes, series.learner, splits, self._timeout)


def run(
    all_series: list[Series], store: Store, execution: Execution, pool: Pool, display: Display
) -> Printed:
    """Return what the classifiers printed."""
    queues = _queues(all_series, store)
    total = sum(len(series.splits) for series in all_series)
    pending = sum(queue.unfinished for queue in queues)
    display.say(f"{count(total, 'cell')}: {total - pending:,} stored or shared, {pending:,} to fit")
    if not queues:
        return {}
    for queue in queues:  # look now, so that an edit during the run shows
        store.present.module(queue.series.learner.module)
    schedule = _Schedule(queues, execution.timeout)
    with ExitStack() as stack:
        workers = execution.cores if execution.address is None else 1
        stack.enter_context(display.bar(pending, workers, schedule.work))
        task = delayed(_connect(stack, queues, execution, pool))
        parallel = Parallel(return_as="generator_unordered", batch_size=1)
        for done in parallel(map(task, schedule.batches())):
            series = schedule.finish(done).series
            outcomes = [_checked(outcome, store.present, display) for outcome in done.outcomes]
            store.add(series, done.batch.splits, outcomes)
            for outcome in outcomes:
                _show(series, outcome, display)
    return {(q.series.dataset_name, q.series.method_name): q.output for q in queues if q.output}


def _queues(all_series: list[Series], store: Store) -> list[_Queue]:
    queues = []
    planned: set[bytes] = set()  # studies, and methods under two names, share cells
    for series in sorted(all_series, key=lambda series: -series.dataset.X.size):
        waiting = []
        for split in series.splits:
            key = series.key(split)
            if key not in planned and key not in store:
                planned.add(key)
                waiting.append(split)
        if waiting:
            queues.append(_Queue(series, waiting[::-1], len(waiting)))
    return queues


def _connect(
    stack: ExitStack, queues: list[_Queue], execution: Execution, pool: Pool
) -> Callable[[Batch], Done]:
    datasets = {id(queue.series.dataset): queue.series.dataset for queue in queues}
    if execution.backend == "local":
        stack.enter_context(parallel_config("threading", n_jobs=execution.cores))
        return partial(run_batch, pool, datasets)
    try:
        from plc.experiments.execution.cluster import on_cluster
    except ImportError as error:
        raise ValueError("parallel=dask needs the dask extra: pip install distributed") from error
    return stack.enter_context(on_cluster(execution.address, execution.cores, datasets, pool.path))


def _checked(outcome: Outcome, present: Present, display: Display) -> Outcome:
    """One run must not mix two versions of a method."""
    if outcome.basis is None or outcome.status != "ok":
        return outcome
    if edited := present.changed_modules(outcome.basis):
        error = f"its worker has another version of {edited[0]} than the run began with"
        return Outcome(status="failed", error=error, machine=outcome.machine)
    if others := present.changed(outcome.basis):
        display.complain(
            f"a worker has another version of {others[0]} than this process, so the next run will "
            "fit its cells again"
        )
    return outcome


def _show(series: Series, outcome: Outcome, display: Display) -> None:
    method = series.method_name
    dataset = series.dataset_name
    if outcome.status != "ok":
        display.complain(f"{method} failed on {dataset}: {outcome.error}")
    elif outcome.warning:
        kind = method, outcome.warning.partition(":")[0]
        display.complain(f"{method} warned, first on {dataset}: {outcome.warning}", topic=kind)
