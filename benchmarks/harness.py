"""The harness's own speed. Each function measures one thing and returns plain numbers."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import peak_megabytes
from plc.datasets import Recipe, from_arrays, load
from plc.experiments.design.method import Method
from plc.experiments.design.protocol import Protocol
from plc.experiments.design.study import Execution, Study
from plc.experiments.pipeline import Job, run_jobs
from plc.experiments.progress import Display

_PAPERS = "-m", "study=plc_paper,kernel_paper,combined"


def help_seconds() -> float:
    """`plc-bench --help`: the best of five."""
    with tempfile.TemporaryDirectory() as folder:
        return min(_command(folder, "--help") for _ in range(5))


def reproduce_seconds() -> dict[str, float]:
    """The three studies with their reports, with the compiled code already cached."""
    with tempfile.TemporaryDirectory() as folder:
        _command(folder, *_PAPERS, "protocol.repeats=1", "store=null")
        return {"empty": _command(folder, *_PAPERS), "stored": _command(folder, *_PAPERS)}


def compile_seconds() -> float:
    """What the first use of the papers' methods takes beyond a later one."""
    arguments = "study=combined", "datasets=[salmon,sonar]", "protocol.repeats=2", "store=null"
    with tempfile.TemporaryDirectory() as folder:
        first, later = (_command(folder, *arguments, NUMBA_CACHE_DIR=folder) for _ in range(2))
    return first - later


def jobs_seconds() -> dict[int, float]:
    """The whole command on the PLC paper's study, from an empty store, by number of jobs."""
    with tempfile.TemporaryDirectory() as folder:
        return {n: _command(folder, "study=plc_paper", "store=null", f"n_jobs={n}") for n in (1, 2)}


def runner_cost(n_cells: int = 50_000) -> dict[str, float]:
    """Planning, running, storing and scoring cells that do no work, with one job.

    Returns the wall time per cell, and the peak memory of the process that leads the run.
    """
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # so that the peak is this run's
        return fresh.submit(_run_idle_cells, n_cells).result()


def reader_seconds(n_rows: int = 1_000_000, n_columns: int = 10) -> dict[str, float]:
    """A CSV file to a checked and sorted dataset, beside `pandas.read_csv` alone."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, n_columns)).round(6)).add_prefix("x")
    table.loc[::100, "x0"] = np.nan
    table = table.assign(
        city=rng.choice(["Oslo", "Rome"], n_rows), label=rng.integers(2, size=n_rows)
    )
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "table.csv"), index=False)
        start = time.perf_counter()
        load(Recipe(path=str(path)))
        middle = time.perf_counter()
        pd.read_csv(path)
        return {"ours": middle - start, "pandas": time.perf_counter() - middle}


def _command(folder: str, *arguments: str, **environment: str) -> float:
    command, start = [sys.executable, "-m", "plc", *arguments], time.perf_counter()
    subprocess.run(
        command, cwd=folder, env=os.environ | environment, check=True, capture_output=True
    )
    return time.perf_counter() - start


class _Idle:
    def __init__(self, number: int) -> None:
        self.number = number

    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        pass

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.zeros(len(X), int)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.full((len(X), 2), 0.5)


def _run_idle_cells(n_cells: int) -> dict[str, float]:
    rng = np.random.default_rng(0)
    datasets = {
        f"d{i}": from_arrays(rng.normal(size=(500, 10)), np.arange(500) % 2) for i in range(25)
    }
    methods = {f"m{i}": Method(_Idle(i)) for i in range(10)}
    study = Study("idle", datasets, methods, Protocol(repeats=n_cells // 250))
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        job = Job(study, study.report, Execution(n_jobs=1, store=Path(folder, "store")))
        [done] = run_jobs([job], Display(quiet=True))
        seconds = time.perf_counter() - start
    if done.n_failed:
        raise RuntimeError("some cells failed")
    return {
        "ms_per_cell": 1000 * seconds / len(done.results.scores),
        "peak_mb": peak_megabytes(),
    }
