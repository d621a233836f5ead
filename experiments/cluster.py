"""Running batches on a Dask cluster."""

import logging
import multiprocessing
import uuid
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from distributed import Client, Future, KilledWorker, LocalCluster, WorkerPlugin, get_worker
from joblib import ParallelBackendBase, parallel_config

from plc.datasets import Dataset
from plc.experiments.batches import Batch, Done, run_batch
from plc.experiments.fingerprint import library_versions
from plc.experiments.pool import Pool


class _Backend(ParallelBackendBase):
    """joblib's own Dask backend waits for ever when a task's workers keep dying."""

    supports_retrieve_callback = True

    def __init__(self, client: Client) -> None:
        super().__init__(nesting_level=0)
        self._client = client

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        # Send enough work for the workers that a batch queue has yet to start.
        return max(sum(self._client.nthreads().values()), 64)

    def submit(self, func: Callable, callback: Callable) -> Future:
        future = self._client.submit(func, key=f"cells-{uuid.uuid4().hex}")
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future) -> Any:
        try:
            return future.result()
        except (KilledWorker, CancelledError) as error:
            raise ValueError(
                "the cluster lost its scheduler, or one worker after another on the same cell; "
                "run again to go on from here"
            ) from error


class _Run(WorkerPlugin):
    """The scheduler sends this, datasets included, once to every worker, also to a later one."""

    def __init__(self, datasets: Mapping[int, Dataset], path: list[str]) -> None:
        self.datasets, self.path, self.versions = datasets, path, library_versions()

    def setup(self, worker: Any) -> None:
        if (found := library_versions()) != self.versions:
            raise ValueError(
                f"the worker {worker.address} has {found}, but we have {self.versions}"
            )
        # A daemon may not start processes, lest they outlive it. Ours watch their parent.
        multiprocessing.current_process().daemon = False
        self.pool = Pool(self.path)

    def teardown(self, worker: Any) -> None:
        if hasattr(self, "pool"):
            self.pool.close()


def _run(plugin: str, batch: Batch) -> Done:
    run: Any = get_worker().plugins[plugin]
    return run_batch(run.pool, run.datasets, batch)


@contextmanager
def on_cluster(
    address: str | None, n_jobs: int, datasets: Mapping[int, Dataset], path: list[str]
) -> Iterator[Callable[[Batch], Done]]:
    """Point joblib at the cluster, and give the function that runs a batch there."""
    name = f"plc-bench-{uuid.uuid4().hex}"
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", module="distributed")
        logger = logging.getLogger("distributed")  # it logs tracebacks of what it also raises
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        scheduler = address or stack.enter_context(
            LocalCluster(
                n_workers=n_jobs,
                threads_per_worker=1,
                dashboard_address=None,
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = stack.enter_context(Client(scheduler, timeout=10, set_as_default=False))
        except OSError as error:
            raise ValueError(f"no Dask scheduler answers at {address}") from error
        stack.callback(_unregister, client, name)
        client.register_plugin(_Run(datasets, path), name=name)
        with parallel_config(_Backend(client)):
            yield partial(_run, name)


def _unregister(client: Client, name: str) -> None:
    if client.status == "running":
        client.unregister_worker_plugin(name)
