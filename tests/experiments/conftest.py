import sys
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from plc.experiments import cli, compare, pipeline
from plc.experiments.cell.evaluate import evaluate
from plc.experiments.execution import runner
from plc.experiments.execution.batches import Done
from plc.reports import build_report
from plc.reports.figures import canvas

# A user's classifiers. They need no scikit-learn, so that workers start quickly.
MINE = """
import os, signal, time
import numpy as np
import helper

class Centroids:
    def __init__(self, fault=None, log=None, random_state=None):
        self.fault, self.log, self.random_state = fault, log, random_state

    def fit(self, X, y):
        if self.log:
            with open(self.log, "a") as file:
                print(os.getpid(), file=file)
        if self.fault and os.path.exists("faulty"):
            exec(self.fault)
        noise = np.random.default_rng(self.random_state).normal(0, 0.1, X.shape)
        self.centres = np.array([(X + noise)[y == label].mean(axis=0) for label in np.unique(y)])

    def predict_proba(self, X):
        weights = np.exp(-helper.SIGN * ((X[:, None] - self.centres) ** 2).sum(axis=2))
        return weights / weights.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)
"""


class Project:
    """A user's folder with two tables and a classifier, in which the command runs."""

    def __init__(self, capsys):
        self.capsys, self.reports = capsys, []
        Path("csvs").mkdir()
        for seed, name in enumerate(["a", "b"]):
            rng = np.random.default_rng(seed)
            y = np.arange(60) % 2
            table = pd.DataFrame({"u": rng.normal(y * 2), "v": rng.normal(size=60), "label": y})
            table.to_csv(f"csvs/{name}.csv", index=False)
        Path("mine.py").write_text(MINE)
        Path("helper.py").write_text("SIGN = 1\n")

    def arguments(self, *extra, **methods):
        nodes = [
            f"+methods.{name}={{_target_:mine.Centroids{more}}}" for name, more in methods.items()
        ]
        return ["data=csvs", "methods=[]", "protocol.repeats=3", "n_jobs=1", *nodes, *extra]

    def run(self, *extra, **methods):
        return self.command(*self.arguments(*extra, **methods))

    def command(self, *arguments):
        status = cli.main(arguments)
        self.printed, self.said = self.capsys.readouterr()
        return status

    def scores(self, folder="results/compare"):
        return pd.read_csv(f"{folder}/scores.csv")

    def predictions(self, folder="results/compare"):
        return self.scores(folder).drop(columns=["fit_seconds", "predict_seconds"])

    def build_report(self, results, settings):
        """Stands in for the reports, which have their own tests and take seconds to draw."""
        self.reports.append((results, settings))

        def write(folder, n_jobs=1):
            with folder.draft() as draft:
                for name in ["report", *results.scores["method"]]:
                    (draft / f"{name}.md").write_text(name)

        return SimpleNamespace(summary="summary", write=write)


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setenv("PLC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("OPENML_CACHE_DIR", str(tmp_path / "cache"))
    project = Project(capsys)
    monkeypatch.setattr(pipeline, "build_report", project.build_report)
    yield project
    for name, module in list(sys.modules.items()):
        places = [getattr(module, "__dict__", {}).get(key) for key in ("__file__", "__path__")]
        if str(tmp_path) in repr(places):
            del sys.modules[name]


@pytest.fixture
def real_reports(project, monkeypatch):
    """Whole reports, but for their figures, which take most of the time."""

    def save(figures, folder, formats, n_jobs=1):
        folder.mkdir(parents=True, exist_ok=True)
        for figure in figures:
            (folder / f"{figure.name}.svg").write_text("<svg/>")

    monkeypatch.setattr(pipeline, "build_report", build_report)
    monkeypatch.setattr(canvas, "save", save)


@pytest.fixture
def in_process(monkeypatch):
    """Fit in this process, which saves a worker's second of start-up where none is tested."""

    def run_batch(pool, datasets, batch):
        data = datasets[batch.dataset]
        outcomes = [
            evaluate(data, batch.classes, batch.learner, split, time.process_time)
            for split in batch.splits
        ]
        return Done(batch, outcomes, 0.001, "")

    monkeypatch.setattr(runner, "run_batch", run_batch)


@pytest.fixture
def quickly(in_process):
    return partial(compare, n_jobs=1, store=None, verbose=False)
