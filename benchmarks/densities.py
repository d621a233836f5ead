"""The density classifiers against scikit-learn and R's `ks`."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

from benchmarks import peers
from benchmarks.samples import clusters
from benchmarks.timing import Row, compared, timed
from plc import baselines

_KS = """
suppressMessages(library(ks))
x <- as.matrix(read.table("rows")); q <- as.matrix(read.table("queries")); y <- scan("labels")
run <- function() {
  joint <- sapply(0:1, function(g) {
    rows <- x[y == g, ]
    H <- Hpi(rows, binned = FALSE)
    nrow(rows) * kde(rows, H, eval.points = q, binned = FALSE)$estimate
  })
  max.col(joint, "first") - 1
}
cat(min(replicate(3, system.time(run())[["elapsed"]])), run())
"""


def prediction() -> Iterator[Row]:
    for n, d in (500, 2), (10_000, 2), (5_000, 20), (2_000, 100):
        X, y = clusters(n + 1000, d)
        X, queries = np.split(X, [n])
        y = y[:n]
        for name, model in (
            ("Parzen", baselines.ParzenClassifier()),
            ("KDA", baselines.KernelDiscriminantClassifier()),
        ):
            ours, labels = timed(partial(model.fit(X, y).predict, queries))
            # KernelDensity has one width, so it gets each class's rows already whitened.
            Hs = model.bandwidths_ if name == "KDA" else [model.bandwidth_**2 * np.eye(d)] * 2
            theirs = 0.0
            logs = []
            for g, H in enumerate(Hs):
                root = np.linalg.inv(np.linalg.cholesky(H)).T
                [density] = peers.parzen(X[y == g] @ root, y[y == g], 1.0)
                seconds, values = timed(partial(density.score_samples, queries @ root), 0.5)
                theirs += seconds
                logs.append(values + np.log(root.diagonal()).sum())
            same = (peers.most_probable(logs, y) == labels).mean()
            yield compared(
                f"{name}, 1,000 new among {n:,} × {d}",
                ours,
                "KernelDensity",
                theirs,
                f"{same:.1%}",
            )


def plug_in() -> Iterator[Row]:
    check = ["Rscript", "-e", "library(ks)"]
    if not shutil.which("Rscript") or subprocess.run(check, capture_output=True).returncode:
        yield {"Skipped": "needs R with the package ks"}
        return
    for n, d in (1000, 2), (500, 4):
        X, y = clusters(2 * n, d)
        model = baselines.KernelDiscriminantClassifier("plugin")
        ours, labels = timed(partial(_fit_and_predict, model, X[:n], y[:n], X[n:]))
        with tempfile.TemporaryDirectory() as folder:
            for name, values in ("rows", X[:n]), ("labels", y[:n]), ("queries", X[n:]):
                np.savetxt(Path(folder, name), values)
            Path(folder, "ks.R").write_text(_KS)
            printed = subprocess.run(
                ["Rscript", "ks.R"], cwd=folder, check=True, capture_output=True
            )
        theirs, *peer = map(float, printed.stdout.split())
        yield compared(f"{n:,} × {d}", ours, "ks", theirs, f"{(labels == peer).mean():.1%}")


def others() -> Iterator[Row]:
    """Fit and prediction of the linear and quadratic discriminants."""
    for name, model, peer in [
        (
            "LDA",
            baselines.LinearDiscriminantClassifier(),
            LinearDiscriminantAnalysis(solver="lsqr"),
        ),
        (
            "QDA",
            baselines.QuadraticDiscriminantClassifier(),
            QuadraticDiscriminantAnalysis(solver="eigen"),
        ),
    ]:
        for n, d in (500, 10), (100_000, 50):
            X, y = clusters(n, d)
            (ours, labels), (theirs, expected) = (
                timed(partial(_fit_and_predict, e, X, y, X)) for e in (model, peer)
            )
            yield compared(
                f"{name}, {n:,} × {d}",
                ours,
                "scikit-learn",
                theirs,
                f"{(labels == expected).mean():.1%}",
            )


def _fit_and_predict(model: Any, X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return model.fit(X, y).predict(queries)
