"""Dempster's rule over a row's neighbours, and the γ that makes it predict best."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import OptimizeResult, minimize

from plc._core.neighbors import class_sums

_LOWEST_EXPONENT = -700  # underflow is slow
_FAINT = 1e-9  # less known mass than this is lost in rounding beside "don't know"
# The loss has plateaus and several valleys. All of these are in log γ, relative to its start.
_COMMON_STEPS = (0, 0.6, 1.2, 2.4, 4.8)  # tried for all classes alike
_SMALL_STEP = -1.0
_STEP_BOUNDS = (-10, 10)
_LOSS_TOL = 1e-8


class Evidence(NamedTuple):
    """What the neighbours say about each of some rows."""

    labels: NDArray
    squared_distances: NDArray
    alpha: float

    def masses(self, gamma: NDArray) -> tuple[NDArray, NDArray]:
        """The masses on the classes, and a column of those on "don't know"."""
        return self._combine(self._support(gamma), len(gamma))

    def probabilities(self, gamma: NDArray) -> NDArray:
        """The pignistic ones, which favour the class of largest mass even if that underflows."""
        n_classes = len(gamma)
        known, unknown = self.masses(gamma)
        proba = known + unknown / n_classes
        far = np.flatnonzero(unknown > 1 - _FAINT)
        if len(far):
            logs = self._log_support(gamma)[far]
            relative = np.exp(logs - logs.max(axis=1, keepdims=True))
            shares = class_sums(self.labels[far], relative, n_classes)
            totals = shares.sum(axis=1, keepdims=True)
            proba[far] = (1 - _FAINT) / n_classes + _FAINT * shares / totals
        return proba

    def loss(self, y: NDArray, gamma: NDArray) -> tuple[float, NDArray]:
        """Half the mean squared error of the pignistic probabilities, and its gradient in log γ."""
        n_classes = len(gamma)
        support = self._support(gamma)
        known, unknown = self._combine(support, n_classes)
        proba = known + unknown / n_classes
        residual = proba.copy()
        residual[np.arange(len(y)), y] -= 1
        value = np.square(residual).sum() / (2 * len(y))
        # The chain rule, through each class's weight of evidence.
        by_weight = (known + unknown) * (residual - (residual * proba).sum(axis=1, keepdims=True))
        terms = self.squared_distances * support / (1 - support)
        slopes = class_sums(self.labels, terms, n_classes)
        return float(value), -2 * gamma**2 * (by_weight * slopes).mean(axis=0)

    def best_gamma(self, y: NDArray, start: NDArray) -> NDArray:
        """The better of two descents: from a small γ, and from the best that all classes share."""
        n_classes = len(start)

        def objective(step: NDArray) -> tuple[float, NDArray]:
            return self.loss(y, start * np.exp(step))

        def descend(step: NDArray) -> OptimizeResult:
            bounds = [_STEP_BOUNDS] * n_classes
            return minimize(objective, step, jac=True, bounds=bounds, options={"ftol": _LOSS_TOL})

        steps = np.outer(_COMMON_STEPS, np.ones(n_classes))
        common = min(steps, key=lambda step: objective(step)[0])
        results = descend(np.full(n_classes, _SMALL_STEP)), descend(common)
        best = min(results, key=lambda result: result.fun)
        # Worse than knowing nothing, as with conflicting duplicates, an optimum just picks a class.
        loss_of_ignorance = (1 - 1 / n_classes) / 2
        return start * np.exp(best.x if best.fun <= loss_of_ignorance else common)

    def _log_support(self, gamma: NDArray) -> NDArray:
        """Without the factor α."""
        return -np.square(gamma)[self.labels] * self.squared_distances

    def _support(self, gamma: NDArray) -> NDArray:
        """The mass that each neighbour puts on its own class: α exp(-γ² d²)."""
        return self.alpha * np.exp(np.maximum(self._log_support(gamma), _LOWEST_EXPONENT))

    def _combine(self, support: NDArray, n_classes: int) -> tuple[NDArray, NDArray]:
        """By Dempster's rule, m(q) is to m(don't know) as 1 / Π(1 - support) - 1 is to 1."""
        weights = class_sums(self.labels, -np.log1p(-support), n_classes)
        top = weights.max(axis=1, keepdims=True)  # divided out, against overflow
        known = -np.expm1(-weights) * np.exp(weights - top)
        unknown = np.exp(-top)
        total = known.sum(axis=1, keepdims=True) + unknown
        return known / total, unknown / total
