"""Covariances of the classes in `groups` that can always be inverted.

A sample covariance is used as it is unless it is singular. Then it gains one imaginary row per
column, with the pooled variances and no correlation.
"""

import numpy as np
from numpy.typing import NDArray

MAX_COLUMNS = 10_000  # one matrix takes 0.8 GB there


def pooled_variances(groups: list[NDArray]) -> NDArray:
    """Each column's variance within classes; always positive."""
    rows = np.vstack(groups)
    within = sum(len(group) * group.var(axis=0) for group in groups) / len(rows)
    total = rows.var(axis=0)
    return np.where(total > 0, np.maximum(within, 1e-9 * total), 1.0)


def pooled_covariance(groups: list[NDArray]) -> NDArray:
    scatter = sum(_scatter(group) for group in groups)
    dof = sum(len(group) - 1 for group in groups)
    return _invertible([np.asarray(scatter)], [dof], pooled_variances(groups), False)[0]


def class_covariances(groups: list[NDArray], *, shrink: bool = False) -> list[NDArray]:
    """All are shrunk if one is, or the others would keep an unfair sharpness."""
    scatters, dofs = [_scatter(group) for group in groups], [len(group) - 1 for group in groups]
    return _invertible(scatters, dofs, pooled_variances(groups), shrink)


def any_singular(groups: list[NDArray]) -> bool:
    variances = pooled_variances(groups)
    return any(_is_singular(_scatter(group), len(group) - 1, variances) for group in groups)


def _invertible(
    scatters: list[NDArray], dofs: list[int], variances: NDArray, shrink: bool
) -> list[NDArray]:
    pairs = list(zip(scatters, dofs, strict=True))
    shrink = shrink or any(_is_singular(scatter, dof, variances) for scatter, dof in pairs)
    extra = len(variances) if shrink else 0
    return [(scatter + extra * np.diag(variances)) / (dof + extra) for scatter, dof in pairs]


def _is_singular(scatter: NDArray, dof: int, variances: NDArray) -> bool:
    if dof < len(scatter):
        return True
    spectrum = np.linalg.eigvalsh(scatter / np.outer(variances**0.5, variances**0.5) / dof)
    return bool(spectrum[0] < 1e-10 * max(spectrum[-1], 1))


def _scatter(X: NDArray) -> NDArray:
    if X.shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"A full covariance matrix takes at most {MAX_COLUMNS:,} columns; got {X.shape[1]:,}. "
            "Reduce them with PCA, or use ParzenClassifier."
        )
    residuals = X - X.mean(axis=0)
    return residuals.T @ residuals
