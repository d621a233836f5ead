"""The exact machine where the kernel does not fit in memory: some thousand rows at a time.

The notation is that of `smo`. Each round solves for the rows that are furthest from their optimum,
and then brings the slopes of all rows up to date.
"""

import numpy as np
from numpy.typing import NDArray

from plc.baselines._svm import smo
from plc.baselines._svm.rbf import RadialKernel

_NEW_ROWS = 4_000  # that join a round, beside those on the margin
_MARGIN_ROWS = 6_000  # at most; together, their kernel takes 400 MB


def fit_by_working_sets(
    X: NDArray, y: NDArray, gamma: float, C: float, allowance: float
) -> tuple[NDArray, float] | None:
    """The weights and the intercept, or None if they cost more than `allowance` kernel values."""
    rough = allowance < np.inf
    w = np.zeros(len(y))
    slopes = y.copy()
    rng = np.random.default_rng(0)
    while not smo.is_optimal(y, C, w, slopes):
        rows = _working_set(y, C, w, slopes, rng)
        new = w[rows]
        K = RadialKernel(X[rows], X[rows], rough=rough).matrix(gamma)
        converged = smo.improve(K, y[rows], C, new, slopes[rows], smo.STEPS_PER_ROUND)
        del K
        changes = new - w[rows]
        moved = np.flatnonzero(changes)
        allowance -= len(rows) ** 2 + len(moved) * len(y)
        if allowance < 0 or not converged or not len(moved):
            return None
        w[rows] = new
        for block, values in RadialKernel(X, X[rows[moved]], rough=rough).blocks(gamma):
            slopes[block] -= values @ changes[moved].astype(values.dtype)
    return w, smo.intercept(y, C, w, slopes)


def _working_set(
    y: NDArray, C: float, w: NDArray, slopes: NDArray, rng: np.random.Generator
) -> NDArray:
    """The rows on the margin, and those that most want to rise or to fall."""
    on_margin = np.flatnonzero((w != 0) & (np.abs(w) < C))
    can_rise = np.flatnonzero(w < np.maximum(y * C, 0))
    can_fall = np.flatnonzero(w > np.minimum(y * C, 0))
    rising = can_rise[np.argsort(-slopes[can_rise], kind="stable")[: _NEW_ROWS // 2]]
    falling = can_fall[np.argsort(slopes[can_fall], kind="stable")[: _NEW_ROWS // 2]]
    return np.unique(np.concatenate([rng.permutation(on_margin)[:_MARGIN_ROWS], rising, falling]))
