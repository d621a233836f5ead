"""Inputs for the benchmarks."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np

if TYPE_CHECKING:
    from plc.experiments.study import Study


def noise(n: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    """Independent normal columns and noisy labels: the worst case for a tree and for the sweeps."""
    rng = np.random.default_rng(d)
    X = rng.normal(size=(n, d))
    return X, (X[:, 0] + rng.normal(size=n) > 0).astype(int)


def clusters(n: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    """Twelve overlapping clusters near a subspace of eight dimensions, as real tables often are."""
    rng = np.random.default_rng(d)
    centers = 1.5 * rng.normal(size=(12, 8))
    directions = rng.normal(size=(8, d))
    cluster = rng.integers(12, size=n)
    latent = (centers[cluster] + rng.normal(size=(n, 8))) / np.arange(1, 9) ** 0.5
    return latent @ directions + 0.1 * rng.normal(size=(n, d)), cluster % 2


def warm_up(estimator: Any) -> None:
    """Compile, or load what was compiled."""
    X, y = noise(1200, 20)
    estimator.fit(X, y).predict(X)


def paper_study(*overrides: str) -> "Study":
    from plc.experiments.config import build_jobs, compose
    from plc.experiments.progress import Display

    [job] = build_jobs(compose(["study=plc_paper", *overrides]), Display(quiet=True))
    return cast("Study", job.subject)
