"""Covariances of classes that can always be inverted.

A sample covariance is used as it is unless it is singular. Then it gains one imaginary row per
column, with the pooled variances and no correlation.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plc._core.compiled import compiled

MAX_COLUMNS = 10_000  # one matrix takes 0.8 GB there
_LEAST_VARIANCE = 1e-9  # within classes, as a share of that between them
_SINGULAR = 1e-10  # the ratio of the extreme eigenvalues, with each column in its own deviations
_BLOCK_ROWS = 1024  # centred at once: they stay in the cache


class Moments(NamedTuple):
    """Of each class."""

    means: NDArray
    scatters: NDArray  # sums of the centred rows' outer products
    dofs: NDArray  # degrees of freedom
    variances: NDArray  # of each column within all classes; always positive

    def pooled_covariance(self) -> NDArray:
        scatters = self.scatters.sum(axis=0, keepdims=True)
        pooled = self._replace(scatters=scatters, dofs=self.dofs.sum(keepdims=True))
        return pooled.class_covariances()[0]

    def class_covariances(self, *, shrink: bool = False) -> NDArray:
        """All are shrunk if one is, or the others would keep an unfair sharpness."""
        if not shrink and not self.any_singular():
            return self.scatters / self.dofs[:, None, None]
        n_imaginary = len(self.variances)
        scatters = self.scatters + np.diag(n_imaginary * self.variances)
        return scatters / (self.dofs + n_imaginary)[:, None, None]

    def any_singular(self) -> bool:
        if self.dofs.min() < len(self.variances):
            return True
        units = np.sqrt(self.variances)
        spectra = np.linalg.eigvalsh(self.scatters / np.outer(units, units)) / self.dofs[:, None]
        return bool((spectra[:, 0] < _SINGULAR * np.maximum(spectra[:, -1], 1)).any())


def class_moments(groups: list[NDArray]) -> Moments:
    """`groups` holds each class's rows."""
    n_columns = groups[0].shape[1]
    if n_columns > MAX_COLUMNS:
        raise ValueError(
            f"A full covariance matrix takes at most {MAX_COLUMNS:,} columns; got {n_columns:,}. "
            "Reduce them with PCA, or use ParzenClassifier."
        )
    sizes = np.array([len(group) for group in groups])
    n = sizes.sum()
    means = np.array([np.einsum("ij->j", group) for group in groups]) / sizes[:, None]
    scatters = np.zeros((len(groups), n_columns, n_columns))
    for group, mean, scatter in zip(groups, means, scatters, strict=True):
        for start in range(0, len(group), _BLOCK_ROWS):
            centred = less_row(group[start : start + _BLOCK_ROWS], mean)
            scatter += centred.T @ centred

    # Sorted, so that the order of the classes cannot even change the rounding.
    within = np.sort(np.einsum("gjj->gj", scatters), axis=0).sum(axis=0) / n
    between = sizes @ np.square(means - sizes @ means / n) / n
    variances = np.maximum(within, _LEAST_VARIANCE * between)
    return Moments(means, scatters, sizes - 1, np.where(variances > 0, variances, 1.0))


@compiled
def less_row(X: NDArray, row: NDArray) -> NDArray:
    """`X - row`, for which numpy starts its loop anew in every line of X."""
    result = np.empty(X.shape)
    for i in range(len(X)):
        for j in range(len(row)):
            result[i, j] = X[i, j] - row[j]
    return result
