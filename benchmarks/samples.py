"""Inputs for the benchmarks."""

from typing import Any

import numpy as np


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
