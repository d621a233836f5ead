"""Bayes' rule over class densities that are mixtures of normals, computed in log space."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import blas, lapack

from plc._core import parameters as check
from plc._core.base import Classifier
from plc._core.compiled import compiled
from plc._core.order import column_medians, row_ranks, typical_row, typical_sample
from plc._core.threads import map_blocks
from plc.baselines._covariance import less_row

_BLOCK = 1 << 16  # kernel values held at once: they stay in the cache
_LEAST_BLOCK_ROWS = 32  # BLAS is slow on fewer
_QUERIES_AT_ONCE = 512
_LOWEST_EXPONENT = -700  # underflow is slow
_LOG_2_PI = np.log(2 * np.pi)


class Normal:
    """A normal density. Its covariance is a matrix, or a number that multiplies the identity."""

    def __init__(self, mean: NDArray, covariance: NDArray | float) -> None:
        self.mean = mean
        if np.ndim(covariance):
            factor = np.linalg.cholesky(covariance)
            self.whitening = np.ascontiguousarray(lapack.dtrtri(factor, lower=True)[0].T)
            log_volume = np.log(factor.diagonal()).sum()
        else:
            self.whitening = covariance**-0.5
            log_volume = 0.5 * len(mean) * np.log(covariance)
        self.log_height = -log_volume - 0.5 * len(mean) * _LOG_2_PI

    def whiten(self, X: NDArray) -> NDArray:
        return np.dot(X - self.mean, self.whitening)

    def log_density(self, X: NDArray) -> NDArray:
        """Only for a covariance matrix, whose whitening is triangular."""
        Z = blas.dtrmm(1.0, self.whitening.T, X.T, lower=True).T
        return self.log_height - 0.5 * _squared_gaps(Z, self.mean @ self.whitening)


class NormalSum:
    """The mean of normal densities that sit at `centers` and share a covariance."""

    def __init__(self, centers: NDArray, covariance: NDArray | float) -> None:
        self.normal = Normal(typical_row(centers), covariance)
        Z = self.normal.whiten(centers)
        # -|z - c|² / 2 = -|z|² / 2 + (z·c - |c|² / 2), of which these give the second part.
        self.terms = np.vstack([Z.T, -_half_squared_norms(Z)])

    def log_density(self, X: NDArray) -> NDArray:
        n_centers = self.terms.shape[1]
        Z = self.normal.whiten(X)
        logs = self.normal.log_height - np.log(n_centers) - _half_squared_norms(Z)
        Z = np.column_stack([Z, np.ones(len(Z))])
        step = max(_BLOCK // n_centers, _LEAST_BLOCK_ROWS)
        for start in range(0, len(Z), step):
            exponents = Z[start : start + step] @ self.terms
            top = exponents.max(axis=1, keepdims=True)
            exponents -= top
            exponents.clip(min=_LOWEST_EXPONENT, out=exponents)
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
        rows, labels = self._checked(X, y)
        codes = self._encode(labels, row_ranks(rows))
        self.priors_ = check.class_priors(self.priors, codes)
        sample = rows[typical_sample(self._order)]
        self._origin = column_medians(sample)
        groups = _centred_groups(rows, self._origin, self._order, codes)

        # The sample shows of most columns that they vary.
        varies = (sample != self._origin).any(axis=0)
        doubtful = np.flatnonzero(~varies)
        varies[doubtful] = (rows[:, doubtful] != self._origin[doubtful]).any(axis=0)
        self._informative = varies.any()
        self._columns = self._useful_columns(varies)
        self._densities = self._estimate([self._useful(group) for group in groups])
        return self

    def _useful_columns(self, varies: NDArray) -> NDArray:
        return np.flatnonzero(varies) if varies.any() else np.arange(len(varies))

    def _useful(self, X: NDArray) -> NDArray:
        return X if len(self._columns) == X.shape[1] else X.take(self._columns, axis=1)

    def _estimate(self, groups: list[NDArray]) -> list[Any]:
        raise NotImplementedError

    def _posteriors(self, X: NDArray) -> NDArray:
        logs = np.empty((len(self.classes_), len(X)))

        def evaluate(block: slice) -> None:
            rows = self._useful(less_row(X[block], self._origin))
            for g, density in enumerate(self._densities):
                logs[g, block] = density.log_density(rows)

        map_blocks(evaluate, len(X), _QUERIES_AT_ONCE, getattr(self, "n_jobs", 1))
        if not np.isfinite(logs.max(axis=0)).all():
            raise ValueError("X has values so large that their squared distances overflow.")
        if not self._informative:
            logs[:] = 0.0  # identical rows leave only the priors
        logs += np.log(self.priors_)[:, None]
        logs -= logs.max(axis=0)
        joint = np.exp(logs, out=logs)
        joint /= joint.sum(axis=0)
        return joint.T


def _half_squared_norms(Z: NDArray) -> NDArray:
    return 0.5 * np.einsum("ij,ij->i", Z, Z)


@compiled(fastmath={"reassoc"})
def _squared_gaps(Z: NDArray, point: NDArray) -> NDArray:
    squared = np.empty(len(Z))
    for i in range(len(Z)):
        total = 0.0
        for j in range(len(point)):
            total += (Z[i, j] - point[j]) ** 2
        squared[i] = total
    return squared


def _centred_groups(X: NDArray, origin: NDArray, order: NDArray, codes: NDArray) -> list[NDArray]:
    """Each class's rows less the origin. `codes` are the classes of the rows `order`."""
    stops = np.cumsum(np.bincount(codes))
    starts = np.append(0, stops[:-1])
    centred = np.empty_like(X)
    _deal_rows(X, origin, order, codes, starts.copy(), centred)
    return [centred[start:stop] for start, stop in zip(starts, stops, strict=True)]


@compiled
def _deal_rows(
    X: NDArray, origin: NDArray, order: NDArray, codes: NDArray, places: NDArray, out: NDArray
) -> None:
    """One pass for numpy's three: a large table's fit is mostly the copying of its rows."""
    for i in range(len(order)):
        row = order[i]
        place = places[codes[i]]
        places[codes[i]] += 1
        for j in range(X.shape[1]):
            out[place, j] = X[row, j] - origin[j]
