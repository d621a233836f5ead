"""Covariances of classes that can always be inverted.

A sample covariance is used as it is unless it is singular. Then it gains one imaginary row per
column, with the pooled variances and no correlation.
"""

import numpy as np
from numpy.typing import NDArray

MAX_COLUMNS = 10_000  # one matrix takes 0.8 GB there


class Moments:
    """Of each class's rows in `groups`."""

    def __init__(self, groups: list[NDArray]) -> None:
        if (d := groups[0].shape[1]) > MAX_COLUMNS:
            raise ValueError(
                f"A full covariance matrix takes at most {MAX_COLUMNS:,} columns; got {d:,}. "
                "Reduce them with PCA, or use ParzenClassifier."
            )
        sizes = np.array([len(group) for group in groups])
        self.means = np.array([np.einsum("ij->j", group) for group in groups]) / sizes[:, None]
        self.scatters = np.array(
            [(R := X - mean).T @ R for X, mean in zip(groups, self.means, strict=True)]
        )
        self.dofs = sizes - 1
        # Sorted, so that the order of the classes cannot even change the rounding.
        within = np.sort(np.einsum("gjj->gj", self.scatters), axis=0).sum(axis=0) / sizes.sum()
        between = sizes @ np.square(self.means - sizes @ self.means / sizes.sum()) / sizes.sum()
        #: Each column's variance within classes; always positive.
        self.variances = np.where(within + between > 0, np.maximum(within, 1e-9 * between), 1.0)

    def pooled_covariance(self) -> NDArray:
        pooled = self.scatters.sum(axis=0, keepdims=True), self.dofs.sum(keepdims=True)
        return self._covariances(*pooled, shrink=self._singular(*pooled))[0]

    def class_covariances(self, *, shrink: bool = False) -> NDArray:
        """All are shrunk if one is, or the others would keep an unfair sharpness."""
        return self._covariances(self.scatters, self.dofs, shrink=shrink or self.any_singular())

    def any_singular(self) -> bool:
        return self._singular(self.scatters, self.dofs)

    def _covariances(self, scatters: NDArray, dofs: NDArray, *, shrink: bool) -> NDArray:
        extra = shrink * len(self.variances)
        return (scatters + np.diag(extra * self.variances)) / (dofs + extra)[:, None, None]

    def _singular(self, scatters: NDArray, dofs: NDArray) -> bool:
        if dofs.min() < len(self.variances):
            return True
        units = np.sqrt(self.variances)
        spectra = np.linalg.eigvalsh(scatters / np.outer(units, units)) / dofs[:, None]
        return bool((spectra[:, 0] < 1e-10 * np.maximum(spectra[:, -1], 1)).any())
