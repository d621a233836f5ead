"""Running the cells that the store lacks, longest first, and storing them as they arrive."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from joblib import Parallel, delayed, parallel_config

from plc.experiments.batches import Batch, Done, run_batch
from plc.experiments.evaluate import Outcome
from plc.experiments.plan import Series
from plc.experiments.pool import Pool
from plc.experiments.progress import Display
from plc.experiments.splits import Split
from plc.experiments.store import Store
from plc.experiments.study import Execution

_BATCH_SECONDS = 0.25  # long enough to hide a round trip, short enough to lose to a kill
_BATCH_CELLS = 200


@dataclass
class _Queue:
    """A series' cells that have yet to run, and what its finished ones took."""

    series: Series
    waiting: list[Split]
    unfinished: int
    finished: int = 0
    seconds: float = 0.0

    def pace(self, default: float) -> float:
        return self.seconds / self.finished if self.finished else default


def run(
    all_series: list[Series], store: Store, execution: Execution, pool: Pool, display: Display
) -> None:
    queues = _queues(all_series, store)
    total, pending = sum(len(s.splits) for s in all_series), sum(q.unfinished for q in queues)
    display.say(f"{total:,} cells: {total - pending:,} stored or shared, {pending:,} to fit")
    if not queues:
        return
    with ExitStack() as stack:
        workers = execution.cores if execution.address is None else 1
        advance = stack.enter_context(display.bar(pending, workers))
        task = delayed(_connect(stack, queues, execution, pool))
        parallel = Parallel(return_as="generator_unordered", batch_size=1)
        for done in parallel(map(task, _batches(queues, execution.timeout))):
            queue = queues[done.batch.queue]
            store.add(zip(map(queue.series.key, done.batch.splits), done.outcomes, strict=True))
            queue.finished += len(done.outcomes)
            queue.unfinished -= len(done.outcomes)
            queue.seconds += done.seconds
            for outcome in done.outcomes:
                _show(queue.series, outcome, display)
            advance(len(done.outcomes), *_work(queues))


def _queues(all_series: list[Series], store: Store) -> list[_Queue]:
    queues = []
    planned: dict[bytes, set[bytes]] = {}  # studies, and methods under two names, share cells
    for series in sorted(all_series, key=lambda series: -series.dataset.X.size):
        taken = planned.setdefault(series.fingerprint, set())
        waiting = [s for s in series.splits if s.digest not in taken and series.key(s) not in store]
        taken.update(split.digest for split in waiting)
        if waiting:
            queues.append(_Queue(series, waiting[::-1], len(waiting)))
    return queues


def _batches(queues: list[_Queue], timeout: float | None) -> Iterator[Batch]:
    """One cell of each series to learn its pace, then the rest, slowest series first.

    joblib draws from this as workers come free, so the order uses the times measured by then.
    """

    def take(number: int, size: int) -> Batch:
        series, waiting = queues[number].series, queues[number].waiting
        splits = [waiting.pop() for _ in range(min(size, len(waiting), _BATCH_CELLS))]
        return Batch(number, id(series.dataset), series.learner, splits, timeout)

    for number in range(len(queues)):
        yield take(number, 1)
    for number in sorted(range(len(queues)), key=lambda i: -queues[i].pace(default=1e9)):
        while queues[number].waiting:
            yield take(number, 1 + int(_BATCH_SECONDS / (queues[number].pace(default=1e9) + 1e-6)))


def _work(queues: list[_Queue]) -> tuple[float, float]:
    """Seconds of work done, and an estimate of the seconds left."""
    spent = sum(queue.seconds for queue in queues)
    average = spent / sum(queue.finished for queue in queues)
    return spent, sum(queue.unfinished * queue.pace(default=average) for queue in queues)


def _connect(
    stack: ExitStack, queues: list[_Queue], execution: Execution, pool: Pool
) -> Callable[[Batch], Done]:
    datasets = {id(queue.series.dataset): queue.series.dataset for queue in queues}
    if execution.backend == "local":
        stack.enter_context(parallel_config("threading", n_jobs=execution.cores))
        return partial(run_batch, pool, datasets)
    try:
        from plc.experiments.cluster import on_cluster
    except ImportError as error:
        raise ValueError("parallel=dask needs the dask extra: pip install distributed") from error
    return stack.enter_context(on_cluster(execution.address, execution.cores, datasets, pool.path))


def _show(series: Series, outcome: Outcome, display: Display) -> None:
    method, dataset, message = series.method_name, series.dataset_name, outcome.message
    if outcome.status != "ok":
        display.complain(f"{method} failed on {dataset}: {message}")
    elif message:
        kind = method, message.partition(":")[0]
        display.complain(f"{method} warned, first on {dataset}: {message}", topic=kind)
