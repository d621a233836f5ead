"""The last step: class probabilities from the trend and the neighbours' residuals."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_expit, softmax


class Blend:
    """A softmax over a × trend + b × residual + an intercept per class, with a, b ≥ 0.

    It must be fitted to trends and residuals that were computed without the rows' own labels.
    """

    def __init__(self, trend: NDArray, residual: NDArray, y: NDArray) -> None:
        scores = _scores(trend, residual)
        scores -= scores.mean(axis=1, keepdims=True)
        units, n_classes = scores.std(axis=(1, 2)) + 0.01, scores.shape[1]
        scores /= units[:, None, None]
        flat, Y = scores.reshape(2, -1), y == np.arange(n_classes)[:, None]
        # The prior decides where rows are few or separable.
        start, penalties = np.repeat([[1.0, 0.0], [0.3, 10.0]], [2, n_classes], axis=1)

        def objective(theta: NDArray) -> tuple[float, NDArray]:
            P = softmax((theta[:2] @ flat).reshape(Y.shape) + theta[2:, None], axis=0)
            errors, pull = P - Y, penalties * (theta - start)
            loss = pull @ (theta - start) / 2 - np.log(P[Y] + 1e-300).sum()
            return loss, np.concatenate([flat @ errors.ravel(), errors.sum(axis=1)]) + pull

        bounds = [(0, None)] * 2 + [(None, None)] * n_classes
        best = minimize(objective, start, jac=True, bounds=bounds, options={"ftol": 1e-6})
        self.loss, self.strengths = best.fun, best.x[:2]
        self.weights, self.intercepts = best.x[:2] / units, best.x[2:]

    def probabilities(self, trend: NDArray, residual: NDArray) -> NDArray:
        return softmax(_scores(trend, residual).T @ self.weights + self.intercepts, axis=1)


def _scores(trend: NDArray, residual: NDArray) -> NDArray:
    """By part, class and row. Two classes come as one column, for the second."""
    if trend.shape[1] == 1:
        trend, residual = np.hstack([-trend, trend]), np.hstack([-residual, residual])
    return np.array([log_expit(trend).T, residual.T])
