"""The blend: a weight for each part's score, and an intercept for each class."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, softmax

from plc._adaptive.training import TrainingSet, as_scores, log_losses

# The penalties decide where rows are few or separable.
_BALANCE_PENALTY = 20.0  # on trusting one part more than another
_TOTAL_PENALTY = 0.1  # on trusting them all more, or less
_INTERCEPT_PENALTY = 10.0


class Blend:
    """score = the class shares' score + intercept + Σ weight × part, with no weight below zero."""

    def fit(self, parts: NDArray, expected: NDArray, data: TrainingSet, rows: NDArray) -> Self:
        """`parts` holds held-out scores less the class shares', by part, row and class."""
        n_parts, n_rows, n_scores = parts.shape
        flat = parts.reshape(n_parts, n_rows * n_scores)
        y = data.y[rows]
        Y = data.targets(rows)
        row_weights = data.weights[rows].astype(np.float64)
        prior = as_scores(data.shares)

        penalties = _INTERCEPT_PENALTY * np.eye(n_parts + n_scores)
        balance = np.eye(n_parts) - 1 / max(n_parts, 1)
        penalties[:n_parts, :n_parts] = _BALANCE_PENALTY * balance + _TOTAL_PENALTY
        start = np.append(expected, np.zeros(n_scores))

        def scores_at(theta: NDArray) -> NDArray:
            return (theta[:n_parts] @ flat).reshape(Y.shape) + prior + theta[n_parts:]

        def objective(theta: NDArray) -> tuple[float, NDArray]:
            scores = scores_at(theta)
            chances = expit(scores) if n_scores == 1 else softmax(scores, axis=1)
            errors = row_weights[:, None] * (chances - Y)
            pull = penalties @ (theta - start)
            loss = row_weights @ log_losses(scores, y) + pull @ (theta - start) / 2
            return loss, np.append(flat @ errors.ravel(), errors.sum(axis=0)) + pull

        bounds = [(0, None)] * n_parts + [(None, None)] * n_scores
        best = minimize(objective, start, jac=True, bounds=bounds, options={"ftol": 1e-6})
        self.loss = best.fun
        self.weights = best.x[:n_parts]
        self.intercepts = prior + best.x[n_parts:]
        self.held_out = scores_at(best.x)
        return self
