"""Running batches on a Dask cluster."""

import logging
import multiprocessing
import uuid
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from distributed import Client, LocalCluster, WorkerPlugin, get_worker
from joblib import parallel_config

from plc.datasets import Dataset
from plc.experiments.fingerprint import library_versions
from plc.experiments.workers import Batch, Done, Workers


class _Run(WorkerPlugin):
    """The scheduler sends this, datasets included, once to every worker, also to a later one."""

    def __init__(self, datasets: Mapping[int, Dataset], timeout: float | None, path: list[str]):
        self.arguments = datasets, timeout, path
        self.versions = library_versions()

    def setup(self, worker: Any) -> None:
        if (found := library_versions()) != self.versions:
            raise ValueError(
                f"the worker {worker.address} has {found}, but we have {self.versions}"
            )
        # A daemon may not start processes, lest they outlive it. Ours watch their parent.
        multiprocessing.current_process().daemon = False
        self.workers = Workers(*self.arguments)

    def teardown(self, worker: Any) -> None:
        if hasattr(self, "workers"):
            self.workers.close()


def _run(plugin: str, batch: Batch) -> Done:
    run: Any = get_worker().plugins[plugin]
    return run.workers.run(batch)


@contextmanager
def on_cluster(
    address: str | None, n_jobs: int, *arguments: Any
) -> Iterator[Callable[[Batch], Done]]:
    """Point joblib at the cluster, and give the function that runs a batch there."""
    name = f"plc-bench-{uuid.uuid4().hex}"
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", module="distributed")
        scheduler = address or stack.enter_context(
            LocalCluster(
                n_workers=n_jobs,
                threads_per_worker=1,
                dashboard_address=None,
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = stack.enter_context(Client(scheduler, timeout=10))
        except OSError as error:
            raise ValueError(f"no Dask scheduler answers at {address}") from error
        client.wait_for_workers(1)  # a batch queue may take its time
        stack.callback(client.unregister_worker_plugin, name)
        client.register_plugin(_Run(*arguments), name=name)
        with parallel_config(backend="dask", client=client):
            yield partial(_run, name)
