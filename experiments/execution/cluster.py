"""Running batches on a Dask cluster."""

import importlib.metadata
import logging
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
from plc.experiments.execution.batches import Batch, Done, run_batch
from plc.experiments.execution.pool import Pool

_MUST_MATCH = ("numpy", "scipy", "scikit-learn", "numba")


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
        self.datasets = datasets
        self.path = path
        self.versions = _versions()

    def setup(self, worker: Any) -> None:
        if (found := _versions()) != self.versions:
            raise ValueError(
                f"the worker {worker.address} has {found}, but we have {self.versions}"
            )
        self.pool = Pool(self.path)

    def teardown(self, worker: Any) -> None:
        if hasattr(self, "pool"):
            self.pool.close()


def _versions() -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in _MUST_MATCH}


def _check_installs(client: Client) -> None:
    """The scheduler too must unpickle what it passes on."""

    def has_package() -> bool:  # a local function travels by value, and so needs nothing there
        from importlib.util import find_spec

        return find_spec("plc") is not None

    if not client.run_on_scheduler(has_package):
        raise ValueError("the Dask scheduler needs plc-bench installed too, like its workers")
    for address, found in client.run(has_package).items():
        if not found:
            raise ValueError(f"the Dask worker {address} needs plc-bench installed")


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
        _check_installs(client)
        stack.callback(_unregister, client, name)
        client.register_plugin(_Run(datasets, path), name=name)
        with parallel_config(_Backend(client)):
            yield partial(_run, name)


def _unregister(client: Client, name: str) -> None:
    if client.status == "running":
        client.unregister_worker_plugin(name)
