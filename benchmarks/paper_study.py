"""The paper's study as a whole process, against a plain script on the same splits."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from benchmarks.harness import command, run
from benchmarks.timing import Row, compared, timed
from plc.experiments.config import build_jobs, compose
from plc.experiments.design.study import Study
from plc.experiments.progress import Display

METHODS = ["parzen", "gpc", "gpc_opt", "svm", "knn"]


def paper() -> Iterator[Row]:
    [job] = build_jobs(compose(["study=plc_paper"]), Display(quiet=True))
    assert isinstance(job.subject, Study)
    names = [name for name in job.subject.datasets if name != "tic_tac_toe"]  # GPy: a minute a fit
    cells = list(_cells(job.subject, names))
    arguments = [
        f"datasets=[{','.join(names)}]",
        f"methods=[{','.join(METHODS)}]",
        *("store=null", "draw=[]", "report.kind=comparison", "report.reference=gpc_opt"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        command(folder, *arguments, "protocol.repeats=1")  # compiles
        ours = command(folder, *arguments)
        joblib.dump(cells, Path(folder, "cells"))
        script = [sys.executable, str(Path(__file__).with_name("peers.py")), "cells", "scores"]
        theirs, _ = timed(partial(run, folder, script), 0)
        peer = np.reshape(joblib.load(Path(folder, "scores")), (len(names), -1, len(METHODS)))
        scores = pd.read_csv(Path(folder, "results/plc_paper/scores.csv"))
    means = scores.pivot_table("accuracy", "dataset", "method").loc[names, METHODS]
    gap = 100 * (means - np.nanmean(peer, axis=1)).abs().median().max()
    answers = f"median gap at most {gap:.1f} points; {np.isnan(peer).sum()} of its fits failed"
    yield compared(f"{len(cells):,} cells", ours, "plain script", theirs, answers)


def _cells(study: Study, names: list[str]) -> Iterator[tuple[Any, ...]]:
    for name in names:
        dataset = study.datasets[name]
        for split in study.protocol.splits(dataset, study.seed):
            is_tested = np.isin(np.arange(len(dataset.y)), split.test_rows)
            for method in METHODS:
                yield method, dataset.X, dataset.y, is_tested
