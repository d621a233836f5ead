"""The kernel exp(-γ d²) between two sets of rows."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

_BLOCK = 1 << 16  # values worked on at once: they stay in the cache
_LEAST_BLOCK_ROWS = 128  # BLAS is slow on fewer
_KEPT = 1 << 24  # squared distances that are kept for the next γ: 128 MB
_LOWEST_EXPONENT = -60.0  # less changes no sum, but makes slow denormals in float32
_LARGE = 1 << 20  # values; below, float32 would save next to no time
_SINGLE_REACH = 1e3  # of γ|x|², up to which float32 gets four digits of even the remotest row


class RadialKernel:
    """Between each of `rows` and each of `others`. Both should lie around the origin.

    `reused` says that several γ will be asked for. `rough` lets a large kernel be computed in
    float32, which is over twice as fast and typically right to six digits.
    """

    def __init__(
        self, rows: NDArray, others: NDArray, *, reused: bool = False, rough: bool = False
    ) -> None:
        self.shape = (len(rows), len(others))
        row_norms = _squared_norms(rows)
        other_norms = _squared_norms(others)
        self._largest_norm = max(row_norms.max(), other_norms.max())
        # |a - b|² = -2 a·b + |a|² + |b|², as one matrix product.
        self._left = np.column_stack([rows, row_norms, np.ones(len(rows))])
        self._right = np.column_stack([-2 * others, np.ones(len(others)), other_norms]).T
        n_values = len(rows) * len(others)
        self._rough = rough and n_values >= _LARGE
        self._squared = None
        if reused and not self._rough and n_values <= _KEPT:
            self._squared = self._left @ self._right

    def blocks(self, gamma: float) -> Iterator[tuple[slice, NDArray]]:
        """Some of `rows` at a time, with their kernel values."""
        for block, exponents in self._exponents(gamma):
            exponents.clip(_LOWEST_EXPONENT, 0.0, out=exponents)
            yield block, np.exp(exponents, out=exponents)

    def matrix(self, gamma: float) -> NDArray:
        """All the values, in float32, as libsvm holds them."""
        matrix = np.empty(self.shape, np.float32)
        for block, values in self.blocks(gamma):
            matrix[block] = values
        return matrix

    def _exponents(self, gamma: float) -> Iterator[tuple[slice, NDArray]]:
        n_rows, n_others = self.shape
        size = max(_BLOCK // n_others, _LEAST_BLOCK_ROWS)
        blocks = [slice(start, start + size) for start in range(0, n_rows, size)]
        if self._squared is not None:
            for block in blocks:
                yield block, -gamma * self._squared[block]
            return
        single = self._rough and gamma * self._largest_norm < _SINGLE_REACH
        dtype = np.float32 if single else np.float64
        # Measured in the kernel's width, rows of any unit are within float32's range.
        n_columns = len(self._right) - 2
        root = np.full(n_columns, np.sqrt(gamma))
        left_units = np.append(root, [gamma, 1.0])
        right_units = np.append(root, [1.0, gamma])
        right = (self._right * -right_units[:, None]).astype(dtype, copy=False)
        for block in blocks:
            yield block, (self._left[block] * left_units).astype(dtype, copy=False) @ right


def _squared_norms(X: NDArray) -> NDArray:
    norms = np.einsum("ij,ij->i", X, X)
    if not np.isfinite(norms).all():
        raise ValueError("X has values so large that their squared distances overflow.")
    return norms
