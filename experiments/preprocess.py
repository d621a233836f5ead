"""Imputation, scaling and encoding, with everything learned from the training rows."""

from typing import Any

import numpy as np

from plc.datasets import Dataset

SCALINGS = ("minmax", "standard", "none", "raw")
MAX_LEVELS = 100  # indicators per text column; rarer levels get none


def prepare(dataset: Dataset, test: np.ndarray, scaling: str) -> tuple[Any, Any]:
    """Return the training and test features. With "raw", they are data frames, as read."""
    train = ~test
    if scaling == "raw":
        frame = dataset.to_frame()
        return frame[train], frame[test]
    numeric = np.delete(dataset.X, list(dataset.levels), axis=1)
    indicators = [_indicators(dataset.X[:, column], train) for column in dataset.levels]
    X = np.hstack([_scaled(_imputed(numeric, train), train, scaling), *indicators])
    return X[train], X[test]


def _imputed(X: np.ndarray, train: np.ndarray) -> np.ndarray:
    missing = np.isnan(X)
    for column in np.flatnonzero(missing.any(axis=0)):
        known = X[train & ~missing[:, column], column]
        X[missing[:, column], column] = np.median(known) if len(known) else 0.0
    return X


def _scaled(X: np.ndarray, train: np.ndarray, scaling: str) -> np.ndarray:
    if scaling == "none":
        return X
    seen = X[train]
    low = seen.min(axis=0)
    span = seen.max(axis=0) - low
    centre, unit = (low, span) if scaling == "minmax" else (seen.mean(axis=0), seen.std(axis=0))
    return (X - centre) / np.where(span > 0, unit, 1.0)


def _indicators(codes: np.ndarray, train: np.ndarray) -> np.ndarray:
    codes = np.nan_to_num(codes, nan=-1)  # "missing" is a level too
    levels, counts = np.unique(codes[train], return_counts=True)
    if len(levels) == 2:
        return codes[:, None] == levels[1]
    return codes[:, None] == np.sort(levels[np.argsort(-counts, kind="stable")[:MAX_LEVELS]])
