"""The trend: log odds that add up a line and a smooth curve in each column.

Each class is fitted against the rest by ridge-penalized likelihood. The penalties, one for each
line and each curve, maximise the evidence by MacKay's updates.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.special import expit, log_expit

_HARMONICS = 4
_MAX_TERMS = 750  # wide data gets fewer harmonics
_POOLING = 5.0  # a term's variance is drawn to that of its kind as by this many observations
_FIRST_VARIANCE = 0.1


class Trend:
    """For scores Z, quantiles U and a 0/1 column of Y for each class that is fitted."""

    def __init__(self, Z: NDArray, U: NDArray, levels: NDArray, Y: NDArray, *, flat: bool) -> None:
        d = len(levels)
        self.levels = levels
        self.gain = 0.0 if flat else 1.0
        harmonics = np.arange(1, min(_HARMONICS, _MAX_TERMS // d - 1) + 1)
        which, self.curved = np.nonzero(levels > np.maximum(harmonics, 2)[:, None])
        self.harmonic = harmonics[which]
        basis = self._basis(Z, U)
        self.center = basis.mean(axis=0) * (np.arange(basis.shape[1]) > 0)
        basis -= self.center
        self.weights = np.zeros((Y.shape[1], basis.shape[1]))
        columns = np.concatenate([np.arange(d), self.curved])
        groups = columns + d * (np.arange(len(columns)) >= d)
        variances = np.full((2, d), _FIRST_VARIANCE)  # of the lines and of the curves

        # Lines first: curves would soak up a sharp linear boundary before its penalty had fallen.
        lines = np.ascontiguousarray(basis[:, : d + 1]), Y, self.weights[:, : d + 1], groups[:d]
        _learn_variances(*lines, variances[:1], pooling=1e9, steps=50)
        _learn_variances(basis, Y, self.weights, groups, variances, pooling=_POOLING, steps=8)

        #: Each training row's log odds had it been left out, by one Newton step.
        self.left_out = np.empty(Y.shape)
        for g, (y, w) in enumerate(zip(Y.T, self.weights, strict=True)):
            root = _newton_step(basis, y, w, _penalties(variances, groups))
            f, leverage = basis @ w, np.square(basis @ root.T).sum(axis=1)
            p = expit(f)
            self.left_out[:, g] = f - leverage * (y - p) / np.maximum(
                1 - p * (1 - p) * leverage, 0.01
            )
        self.left_out = _temper(self.left_out)
        parts = (
            basis[:, 1:][:, columns == j] @ self.weights[:, 1:][:, columns == j].T for j in range(d)
        )
        self.relevance = np.array([np.sqrt(part.var(axis=0).sum()) for part in parts])

    def leave_out_folds(self, Z: NDArray, U: NDArray, Y: NDArray, fold: NDArray) -> None:
        """Replace `left_out` by the log odds of trends that never saw the row's fold."""
        if fold.min() == fold.max():
            return
        for held in (fold == number for number in np.unique(fold)):
            others = Trend(Z[~held], U[~held], self.levels, Y[~held], flat=not self.gain)
            self.left_out[held] = others.log_odds(Z[held], U[held])

    def log_odds(self, Z: NDArray, U: NDArray) -> NDArray:
        return _temper((self._basis(Z, U) - self.center) @ self.weights.T)

    def _basis(self, Z: NDArray, U: NDArray) -> NDArray:
        angles = np.pi * self.harmonic * U.take(self.curved, axis=1)
        # NumPy vectorises the cosine only in float32.
        curves = np.cos(angles, dtype=np.float32) * (2**0.5 / self.harmonic)
        return np.column_stack([np.ones(len(Z)), self.gain * Z, self.gain * curves])


def _temper(log_odds: NDArray) -> NDArray:
    """Separable classes and outlying rows give odds so extreme that nothing could correct them."""
    return 4 * np.arcsinh(log_odds / 4)


def _learn_variances(
    basis: NDArray,
    Y: NDArray,
    weights: NDArray,
    groups: NDArray,
    variances: NDArray,
    *,
    pooling: float,
    steps: int,
) -> None:
    """Alternate Newton steps on `weights` with updates of `variances`, both in place."""
    for step in range(steps):
        penalties = _penalties(variances, groups)
        roots = (_newton_step(basis, y, w, penalties) for y, w in zip(Y.T, weights, strict=True))
        # How far the data, and not the penalty, determines each weight.
        determined = sum(1 - penalties * np.square(root).sum(axis=0) for root in roots)
        if step == 0:
            continue
        squares, counts = (
            np.bincount(groups, values[1:], variances.size).reshape(variances.shape)
            for values in (np.square(weights).sum(axis=0), np.asarray(determined))
        )
        pooled = (squares.sum(axis=1) + 1e-3) / (counts.sum(axis=1) + 0.1)
        new = np.minimum((squares + pooling * pooled[:, None]) / (counts + pooling), 1e10)
        settled = np.allclose(new, variances, rtol=0.05)
        variances[:] = new
        if settled:
            return


def _penalties(variances: NDArray, groups: NDArray) -> NDArray:
    return np.concatenate([[0.01], 1 / variances.ravel()[groups]])  # the intercept is nearly free


def _newton_step(basis: NDArray, y: NDArray, w: NDArray, penalties: NDArray) -> NDArray:
    """Improve w in place, and return R such that R'R is its covariance."""
    f, sign = basis @ w, 2 * y - 1
    p = expit(f)
    weighted = basis * np.sqrt(p * (1 - p))[:, None]
    hessian = weighted.T @ weighted
    hessian.flat[:: len(w) + 1] += penalties + 1e-14 * hessian.diagonal()
    root = lapack.dtrtri(lapack.dpotrf(hessian.T, lower=True)[0], lower=True)[0]
    step = root.T @ (root @ (basis.T @ (y - p) - penalties * w))
    move = basis @ step

    def objective(size: float) -> float:
        return (
            log_expit(sign * (f + size * move)).sum() - penalties @ np.square(w + size * step) / 2
        )

    size = 1.0
    if np.abs(move).max() > 1:  # shorter steps cannot overshoot
        before = objective(0)
        while size > 1e-6 and objective(size) < before:
            size /= 2
    w += size * step
    return root
