"""The papers' artificial datasets."""

import itertools
from functools import partial

import numpy as np

from plc.datasets.record import Dataset


def two_spirals() -> Dataset:
    """Lang and Witbrock's two interlocking spirals of 97 points each."""
    step = np.arange(97)
    angle = step * np.pi / 16  # three turns
    radius = 6.5 * (104 - step) / 104  # from 6.5 in to 0.5
    # Rounded because the last bit of a sine differs between machines, and would reorder the rows.
    spiral = np.column_stack([radius * np.sin(angle), radius * np.cos(angle)]).round(10)
    return Dataset(np.vstack([spiral, -spiral]), np.repeat([0, 1], 97), ("x1", "x2"), ("1", "2"))


def monk() -> Dataset:
    """MONK-1: every combination of six attributes, positive when a1 = a2 or a5 = 1."""
    X = np.array(list(itertools.product(*map(range, (3, 3, 2, 3, 4, 2))))) + 1.0
    y = (X[:, 0] == X[:, 1]) | (X[:, 4] == 1)
    return Dataset(X, y.astype(int), ("a1", "a2", "a3", "a4", "a5", "a6"), ("0", "1"))


def normal_mixture(
    rng: np.random.Generator, means: list, covariance: list, rows_per_class: int
) -> Dataset:
    """Each class is an equal mixture of normals; `means[c]` lists class c's centres."""
    centres = np.vstack([rng.choice(centres, rows_per_class) for centres in means])
    X = centres + rng.standard_normal(centres.shape) @ np.linalg.cholesky(covariance).T
    return Dataset(
        X,
        np.repeat(np.arange(len(means)), rows_per_class),
        columns=tuple(f"x{j + 1}" for j in range(X.shape[1])),
        classes=tuple(str(c + 1) for c in range(len(means))),
        draw=partial(
            normal_mixture, means=means, covariance=covariance, rows_per_class=rows_per_class
        ),
    )


def generate(name: str, params: dict, seed: int) -> Dataset:
    match name:
        case "two_spirals":
            return two_spirals()
        case "monk":
            return monk()
        case "normal_mixture":
            return normal_mixture(np.random.default_rng(seed), **params)
    raise ValueError(f"unknown generator {name!r}; choose from two_spirals, monk, normal_mixture")
