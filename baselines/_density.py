"""Bayes' rule over class densities that are mixtures of normals, computed in log space."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from plc._core import parameters as check
from plc._core.base import Classifier
from plc._core.order import typical_row
from plc._core.threads import map_blocks

_BLOCK = 1 << 16  # kernel values held at once: they stay in the cache


class NormalSum:
    """The mean of normal densities that sit at `centers` and share a covariance.

    That is a matrix, or a number that stands for a multiple of the identity.
    """

    def __init__(self, centers: NDArray, covariance: NDArray | float) -> None:
        n, d = centers.shape
        if np.ndim(covariance):
            factor = np.linalg.cholesky(covariance)
            self.whitening, log_volume = np.linalg.inv(factor).T, np.log(factor.diagonal()).sum()
        else:
            self.whitening, log_volume = covariance**-0.5, 0.5 * d * np.log(covariance)
        self.origin = typical_row(centers)
        Z = np.dot(centers - self.origin, self.whitening)
        self.terms = np.vstack([Z.T, -0.5 * np.square(Z).sum(axis=1)])
        self.log_weight = -np.log(n) - log_volume - 0.5 * d * np.log(2 * np.pi)

    def log_density(self, X: NDArray) -> NDArray:
        Z = np.dot(X - self.origin, self.whitening)
        logs = self.log_weight - 0.5 * np.einsum("ij,ij->i", Z, Z)
        if self.terms.shape[1] == 1:  # the one centre is the origin
            return logs
        Z, step = np.column_stack([Z, np.ones(len(Z))]), max(_BLOCK // self.terms.shape[1], 32)
        for start in range(0, len(Z), step):
            exponents = Z[start : start + step] @ self.terms
            top = exponents.max(axis=1, keepdims=True)
            exponents -= top
            exponents.clip(min=-700, out=exponents)  # underflow is slow
            sums = np.exp(exponents, out=exponents).sum(axis=1)
            logs[start : start + step] += top[:, 0] + np.log(sums)
        return logs


class DensityClassifier(Classifier):
    """A subclass implements `_estimate`, which sees centred columns and no constant ones."""

    priors: Any

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Estimate each class's density.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training rows.
        y : array-like of shape (n_samples,)
            Labels.

        Returns
        -------
        self
        """
        rows, codes = self._training_set(X, y)
        self.priors_ = check.class_priors(self.priors, codes)
        self._origin = typical_row(rows)
        rows -= self._origin
        varies = np.asarray(rows.any(axis=0))
        self._informative, self._columns = varies.any(), self._useful_columns(varies)
        rows = self._useful(rows)
        self._densities = self._estimate(
            [rows.compress(codes == g, axis=0) for g in range(len(self.classes_))]
        )
        return self

    def _useful_columns(self, varies: NDArray) -> NDArray:
        return np.flatnonzero(varies if varies.any() else ~varies)

    def _useful(self, X: NDArray) -> NDArray:
        return X if len(self._columns) == X.shape[1] else X.take(self._columns, axis=1)

    def _estimate(self, groups: list[NDArray]) -> list[Any]:
        raise NotImplementedError

    def _posteriors(self, X: NDArray) -> NDArray:
        def evaluate(block: slice) -> NDArray:
            rows = self._useful(X[block] - self._origin)
            return np.array([density.log_density(rows) for density in self._densities])

        logs = np.hstack(map_blocks(evaluate, len(X), 512, getattr(self, "n_jobs", 1)))
        if not np.isfinite(logs.max(axis=0)).all():
            raise ValueError("X has values so large that their squared distances overflow.")
        logs *= self._informative  # identical rows leave only the priors
        return softmax(logs + np.log(self.priors_)[:, None], axis=0).T
