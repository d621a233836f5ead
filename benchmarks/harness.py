"""The harness's own speed: the reproduction, the runner and the reader."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Row, duration, in_fresh_process, peak_megabytes, timed
from plc.datasets import Recipe, from_arrays, load
from plc.experiments.design.method import Method
from plc.experiments.design.protocol import Protocol
from plc.experiments.design.study import Execution, Study
from plc.experiments.pipeline import Job, run_jobs
from plc.experiments.progress import Display

_PAPERS = "-m", "study=plc_paper,kernel_paper,combined"
_N_IDLE_DATASETS = 25
_N_IDLE_METHODS = 10


def run(folder: str, program: Sequence[str], **environment: str) -> None:
    settings = os.environ | environment
    subprocess.run(program, cwd=folder, env=settings, check=True, capture_output=True)


def command(folder: str, *arguments: str, **environment: str) -> float:
    """The seconds that `plc-bench` takes, as a whole process."""
    program = [sys.executable, "-m", "plc", *arguments]
    return timed(partial(run, folder, program, **environment), 0)[0]


def measured(work: str, result: str) -> Row:
    return {"Work": work, "Measured": result}


def reproduction() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield measured("`--help`", duration(min(command(folder, "--help") for _ in range(5))))

        small = "study=combined", "datasets=[salmon,sonar]", "protocol.repeats=2", "store=null"
        first = command(folder, *small, NUMBA_CACHE_DIR=folder)
        later = command(folder, *small, NUMBA_CACHE_DIR=folder)
        yield measured("Compiling the papers' methods, on first use", duration(first - later))

        command(folder, *small)  # compiles into the usual cache
        yield measured("`make reproduce`, empty store", duration(command(folder, *_PAPERS)))
        yield measured("`make reproduce`, all stored", duration(command(folder, *_PAPERS)))


def runner() -> Iterator[Row]:
    """Planning, running, storing and scoring cells that do no work, with one job."""
    for n_cells in 5_000, 50_000:
        seconds, megabytes = in_fresh_process(_run_idle_cells, n_cells)
        cost = f"{1000 * seconds / n_cells:.2f} ms a cell, {megabytes:.0f} MB"
        yield measured(f"The runner, {n_cells:,} cells", cost)


def reader(n_rows: int = 1_000_000) -> Iterator[Row]:
    """A CSV file to a checked and sorted dataset, beside `pandas.read_csv` alone."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, 10)).round(6)).add_prefix("x")
    table.loc[::100, "x0"] = np.nan
    table["city"] = rng.choice(["Oslo", "Rome"], n_rows)
    table["label"] = rng.integers(2, size=n_rows)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        table.to_csv(path, index=False)
        # Each in a new process, as a user meets it: a second reading is faster.
        pairs = [[in_fresh_process(_read, side, path) for side in (True, False)] for _ in range(5)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    result = f"{duration(ours)}, or {ours / theirs:.1f} times `pandas.read_csv` alone"
    yield measured(f"Reading and checking a CSV, {n_rows:,} × 12", result)


def _read(is_ours: bool, path: Path) -> float:
    work = partial(load, Recipe(path=str(path))) if is_ours else partial(pd.read_csv, path)
    return timed(work, 0)[0]


class _Idle:
    def __init__(self, number: int) -> None:
        self.number = number

    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        pass

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.zeros(len(X), int)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.full((len(X), 2), 0.5)


def _run_idle_cells(n_cells: int) -> tuple[float, float]:
    rng = np.random.default_rng(0)
    y = np.arange(500) % 2
    datasets = {
        f"d{i}": from_arrays(rng.normal(size=(500, 10)), y) for i in range(_N_IDLE_DATASETS)
    }
    methods = {f"m{i}": Method(_Idle(i)) for i in range(_N_IDLE_METHODS)}
    protocol = Protocol(repeats=n_cells // (_N_IDLE_DATASETS * _N_IDLE_METHODS))
    study = Study("idle", datasets, methods, protocol)
    with tempfile.TemporaryDirectory() as folder:
        job = Job(study, study.report, Execution(n_jobs=1, store=Path(folder, "store")))
        seconds, [done] = timed(lambda: list(run_jobs([job], Display(quiet=True))), 0)
    if done.n_failed:
        raise RuntimeError("some cells failed")
    return seconds, peak_megabytes()
