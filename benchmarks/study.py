"""The paper's study as a whole process, against a plain script on the same splits."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from benchmarks import harness
from benchmarks.data import paper_study
from benchmarks.timing import Row, compared, duration, timed

METHODS = ["parzen", "gpc", "gpc_opt", "svm", "knn"]


def paper() -> Iterator[Row]:
    study = paper_study()
    names = [name for name in study.datasets if name != "tic_tac_toe"]  # GPy: a minute a fit
    cells = [
        (method, dataset.X, dataset.y, split.apply(dataset)[1])
        for dataset in map(study.datasets.get, names)
        for split in study.protocol.splits(dataset, study.seed)
        for method in METHODS
    ]
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        command = [
            sys.executable,
            "-m",
            "plc",
            "store=null",
            "report.reference=gpc_opt",
            "report.kind=comparison",
        ]
        command += [f"datasets=[{','.join(names)}]", f"methods=[{','.join(METHODS)}]", "draw=[]"]
        run([*command, "protocol.repeats=1"])  # compiles
        ours, _ = timed(partial(run, command), 0)
        joblib.dump(cells, Path(folder, "cells"))
        script = [sys.executable, Path(__file__).with_name("peers.py"), "cells", "scores"]
        theirs, _ = timed(partial(run, script), 0)
        peer = np.reshape(joblib.load(Path(folder, "scores")), (len(names), -1, len(METHODS)))
        scores = pd.read_csv(Path(folder, "results/plc_paper/scores.csv"))
    means = scores.pivot_table("accuracy", "dataset", "method").loc[names, METHODS]
    gap = 100 * (means - np.nanmean(peer, axis=1)).abs().median().max()
    answers = f"median gap at most {gap:.1f} points; {np.isnan(peer).sum()} of its fits failed"
    yield compared(f"{len(cells):,} cells", ours, "plain script", theirs, 10, answers)


def harness_rows() -> Iterator[Row]:
    def row(work: str, measured: str, target: str) -> Row:
        return {"Work": work, "Measured": measured, "Target": target}

    seconds = harness.reproduce_seconds()
    yield row("`make reproduce`, empty store", duration(seconds["empty"]), "about 40 s")
    yield row("`make reproduce`, all stored", duration(seconds["stored"]), "5 s")
    yield row("`--help`", duration(harness.help_seconds()), "0.5 s")
    yield row("Compiling, on first use", duration(harness.compile_seconds()), "15 s")
    jobs = harness.jobs_seconds()
    yield row("Two jobs against one", f"{jobs[1] / jobs[2]:.2f}×", "1.8×")
    for n in 5_000, 50_000:
        cost = harness.runner_cost(n)
        measured = f"{cost['ms_per_cell']:.2f} ms a cell, {cost['peak_mb']:.0f} MB"
        yield row(f"The runner, {n:,} cells", measured, "2 ms, flat memory")
    reader = harness.reader_seconds()
    measured = f"{duration(reader['ours'])}; `pandas.read_csv` alone {duration(reader['pandas'])}"
    yield row("Reading and checking a CSV, 1,000,000 × 12", measured, "")
