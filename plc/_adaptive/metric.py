"""The metric: a linear map under which a row's near neighbours predict its label.

Rows go to (Z + mix (V - Z)) diag(exp(scale + weights)) (I + shear), where Z holds the standard
scores and V the standardised quantiles. Penalties draw mix, weights and shear towards zero.
"""

import numpy as np
from numpy.typing import NDArray

from plc._core.neighbors import EuclideanSearch

_STEPS = 30
_BATCH, _POOL = 200, 2000  # rows predicted in a step, and rows that they may choose from
_LABEL_NOISE = 0.03  # keeps one hopeless row from steering the metric


class Metric:
    """For rows in random order."""

    def __init__(self, Z: NDArray, levels: NDArray) -> None:
        self.graded, d = levels > 2, len(levels)
        pool = np.ascontiguousarray(Z[:_POOL])
        tenth = (
            EuclideanSearch(pool)
            .query(pool[:_BATCH], min(11, len(pool)), 1)
            .squared_distances[:, -1]
        )
        self.theta = np.zeros(2 + d + d * d)  # mix, scale, weights, shear
        self.theta[1] = np.log(3 / max(np.median(tenth), 0.02 * d)) / 2

    def learn(self, Z: NDArray, U: NDArray, y: NDArray, groups: NDArray | None) -> None:
        """Raise the penalized leave-one-out likelihood, by Adam with a falling rate."""
        n, d = Z.shape
        sizes = [1, 1, d, d * d]
        penalties = np.repeat([10, 0, 6, 10 * d], sizes)
        rates = np.repeat([0.125, 0.25, 0.25, 0.15 / d**0.5], sizes)
        shift, priors = self._shift(Z, U), np.bincount(y)[y] / n
        momentum = squares = np.zeros(len(self.theta))
        for step in range(_STEPS):
            rows = (step * _BATCH + np.arange(min(n, _POOL))) % n
            units = None if groups is None else groups[rows]
            gradient = n * self.gradient(Z[rows], shift[rows], y[rows], priors[rows], units)
            gradient -= penalties * self.theta
            momentum, squares = 0.7 * momentum + 0.3 * gradient, squares + gradient**2
            self.theta += (
                rates * (1 - step / _STEPS) * momentum / (np.sqrt(squares / (step + 1)) + 1e-3)
            )
            self.theta[0] = np.clip(self.theta[0], 0, 1)

    def gradient(
        self, Z: NDArray, shift: NDArray, y: NDArray, priors: NDArray, groups: NDArray | None = None
    ) -> NDArray:
        """Of the first rows' mean log likelihood, if each picks a neighbour with odds exp(-d²)."""
        units, matrix = self._matrix()
        inputs = Z + self.theta[0] * shift
        E = (inputs @ matrix).astype(np.float32)
        batch = slice(_BATCH)
        odds = 2 * E[batch] @ E.T - np.square(E).sum(axis=1)
        np.fill_diagonal(odds, -np.inf)
        if groups is not None:  # finite, in case there is no other group to pick from
            odds[groups[batch, None] == groups] = -1e30
        odds -= odds.max(axis=1, keepdims=True)
        np.exp(odds.clip(min=-40, out=odds), out=odds)
        same, total = y[batch, None] == y, odds.sum(axis=1)
        right = (odds * same).sum(axis=1) / total
        likelihood = right + _LABEL_NOISE / (1 - _LABEL_NOISE) * priors[batch].astype(np.float32)
        pull = odds  # the derivative in -d² of each pair; its rows sum to zero
        pull *= same - right[:, None]
        pull /= (total * likelihood * len(right) / 2)[:, None]
        by_row = pull.T @ E[batch] - pull.sum(axis=0)[:, None] * E
        by_row[batch] += pull @ E
        by_matrix = inputs.T @ by_row
        by_weight, by_mix = (by_matrix * matrix).sum(axis=1), (shift.T @ by_row * matrix).sum()
        return np.concatenate([[by_mix, by_weight.sum()], by_weight, (units * by_matrix).ravel()])

    def embed(self, Z: NDArray, U: NDArray) -> NDArray:
        return (Z + self.theta[0] * self._shift(Z, U)) @ self._matrix()[1]

    @property
    def relevance(self) -> NDArray:
        return np.square(self._matrix()[1]).sum(axis=1)

    def _shift(self, Z: NDArray, U: NDArray) -> NDArray:
        return ((U - 0.5) * 12**0.5 - Z) * self.graded

    def _matrix(self) -> tuple[NDArray, NDArray]:
        d = len(self.graded)
        units = np.exp(self.theta[1] + self.theta[2 : 2 + d, None])
        return units, units * (np.eye(d) + self.theta[2 + d :].reshape(d, d))
