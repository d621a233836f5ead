"""Adaptive PLC on generated tables that are easy to get wrong, or slow."""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks.adaptive import warm_up_adaptive
from benchmarks.samples import clusters, noise
from benchmarks.timing import peak_megabytes
from plc import AdaptivePLCClassifier

TEST_ROWS = 5000


def wide_noise(rng: np.random.Generator) -> str:
    y = np.arange(100) % 2
    losses = []
    for _ in range(5):
        X, queries = rng.normal(size=(2, 100, 2000))
        losses.append(log_loss(y, AdaptivePLCClassifier().fit(X, y).predict_proba(queries)))
    return f"100 × 2,000: log loss {np.mean(losses):.3f}, at worst {max(losses):.3f} of five"


def copies(rng: np.random.Generator) -> str:
    X = rng.normal(size=(1000 + TEST_ROWS, 10))
    y = rng.random(len(X)) < expit(X[:, 0] - 2.5)
    once = np.arange(1000)
    oversampled = np.append(once, rng.choice(np.flatnonzero(y[once]), 800))
    results = []
    for name, rows in ("once", once), ("thrice", np.tile(once, 3)), ("oversampled", oversampled):
        chances = AdaptivePLCClassifier().fit(X[rows], y[rows]).predict_proba(X[1000:])[:, 1]
        loss = log_loss(y[1000:], chances)
        results.append(f"{name}: log loss {loss:.3f}, AUC {roc_auc_score(y[1000:], chances):.3f}")
    return "; ".join(results)


def thresholds(rng: np.random.Generator) -> str:
    from catboost import CatBoostClassifier

    peer = CatBoostClassifier(verbose=0, allow_writing_files=False, thread_count=1)
    accuracies = []
    for _ in range(3):
        X = rng.normal(size=(1000 + TEST_ROWS, 10))
        above = X[:, :7] > rng.uniform(-0.6, 0.6, size=7)
        left = np.where(above[:, 1], above[:, 2], ~above[:, 3])
        right = np.where(above[:, 4], above[:, 5], ~above[:, 6])
        y = (np.where(above[:, 0], left, right) ^ (rng.random(len(X)) < 0.05)).astype(int)
        models = AdaptivePLCClassifier(), peer
        accuracies.append([m.fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) for m in models])
    ours, theirs = np.mean(accuracies, axis=0)
    return f"three levels, 5% noise, 1,000 × 10: {ours:.1%}, against CatBoost's {theirs:.1%}"


def many_classes(rng: np.random.Generator) -> str:
    y = rng.integers(300, size=10_000 + TEST_ROWS)
    return _timed_fit(rng.normal(size=(300, 20))[y] + rng.normal(size=(len(y), 20)), y)


def thousand(_: np.random.Generator) -> str:
    return "; ".join(_timed_fit(*draw(1000 + TEST_ROWS, 20)) for draw in (clusters, noise))


def million(_: np.random.Generator) -> str:
    return _timed_fit(*clusters(1_000_000 + TEST_ROWS, 20)) + f", {peak_megabytes():,.0f} MB"


def _timed_fit(X: NDArray, y: NDArray) -> str:
    train = slice(-TEST_ROWS)
    wall_start = time.perf_counter()
    cpu_start = time.process_time()
    model = AdaptivePLCClassifier().fit(X[train], y[train])
    wall = time.perf_counter() - wall_start
    cpu = time.process_time() - cpu_start
    accuracy = model.score(X[-TEST_ROWS:], y[-TEST_ROWS:])
    shape = f"{len(y[train]):,} × {X.shape[1]}, {len(model.classes_)} classes"
    return f"{shape}: {cpu:.3g} s of CPU, {wall:.3g} s by the clock, accuracy {accuracy:.1%}"


def main() -> None:
    every: list[Callable[[Any], str]] = [
        wide_noise,
        copies,
        thresholds,
        many_classes,
        thousand,
        million,
    ]
    cases = {case.__name__: case for case in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(cases))
    names = parser.parse_args().cases or list(cases)
    if unknown := set(names) - set(cases):
        parser.error(f"no case {unknown.pop()!r}; choose from {', '.join(cases)}")
    warm_up_adaptive()
    for name in names:
        print(f"{name}: {cases[name](np.random.default_rng(0))}", flush=True)


if __name__ == "__main__":
    main()
