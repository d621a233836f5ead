"""Selectors of a Gaussian kernel's covariance H, for rows X whose covariance is S.

The plug-in selector is Duong and Hazelton's (2003), in two stages with a scalar pilot.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from plc.baselines._pilots import fourth_functionals, pair_differences

# The factor by which a width may fall below the normal scale's.
_PLUG_IN_REACH = 1e3  # as good as unbounded
_LSCV_REACH = 4  # tied values reward a vanishing bandwidth
_PRECISE = {"ftol": 1e-13, "gtol": 1e-8}  # the criteria are flat near their minima

#: Maps H to a criterion's value and its gradient.
Criterion = Callable[[NDArray], tuple[float, NDArray]]


def normal_scale(X: NDArray, S: NDArray) -> NDArray:
    """Optimal if the rows are normal."""
    return _normal_factor(*X.shape) * S


def plug_in(X: NDArray, S: NDArray) -> NDArray:
    root = _square_root(S)
    sphered = X @ np.linalg.inv(root)
    return root @ _least_amise(sphered, np.eye(len(S)), diagonal=False) @ root


def plug_in_diagonal(X: NDArray, S: NDArray) -> NDArray:
    units = np.sqrt(S.diagonal())
    squares = np.outer(units, units)
    return squares * _least_amise(X / units, S / squares, diagonal=True)


def cross_validated(X: NDArray, S: NDArray) -> NDArray:
    """Least-squares cross-validation, in which duplicates count once."""
    root = _square_root(S)
    sphered = np.unique(X, axis=0) @ np.linalg.inv(root)
    H = _minimise(partial(lscv, sphered), *sphered.shape, diagonal=False, reach=_LSCV_REACH)
    return root @ H @ root


def lscv(X: NDArray, H: NDArray) -> tuple[float, NDArray]:
    """The integrated squared error, estimated by leaving one row out, and its gradient in H.

    That is ∫ f², a mean of φ_2H over all pairs, less twice the mean of φ_H over distinct ones.
    """
    n, d = X.shape
    precision = np.linalg.inv(H)
    value = 2 ** (-d / 2) / n  # each row with itself; all terms are in units of φ_H(0)
    moments = np.zeros((d, d))
    for u in pair_differences(X):
        wide = np.exp(-0.25 * (u * (precision @ u)).sum(axis=0))
        square = 2 ** (1 - d / 2) / n**2 * wide
        left_out = 4 / (n * (n - 1)) * wide**2
        value += (square - left_out).sum()
        moments += (u * (square / 4 - left_out / 2)) @ u.T
    height = ((2 * np.pi) ** d * np.linalg.det(H)) ** -0.5
    gradient = precision @ moments @ precision - value / 2 * precision
    return height * value, height * gradient


def _least_amise(Z: NDArray, correlation: NDArray, *, diagonal: bool) -> NDArray:
    """The H of least asymptotic mean integrated squared error: a variance plus a squared bias."""
    n, d = Z.shape
    psi = fourth_functionals(Z, correlation)

    def amise(H: NDArray) -> tuple[float, NDArray]:
        variance = (4 * np.pi) ** (-d / 2) / (n * np.sqrt(np.linalg.det(H)))
        curvature = np.tensordot(psi, H)
        squared_bias = (H * curvature).sum() / 4
        return variance + squared_bias, (curvature - variance * np.linalg.inv(H)) / 2

    return _minimise(amise, n, d, diagonal=diagonal, reach=_PLUG_IN_REACH)


def _minimise(criterion: Criterion, n: int, d: int, *, diagonal: bool, reach: float) -> NDArray:
    """Search H = h² (L L' + I / reach²), with L triangular and h the sphered rows' normal scale.

    θ holds the free entries of L, with logarithms on the diagonal.
    """
    entries = np.diag_indices(d) if diagonal else np.tril_indices(d)
    on_diagonal = entries[0] == entries[1]
    h2 = _normal_factor(n, d)
    floor = np.eye(d) / reach**2
    unit = abs(criterion(h2 * np.eye(d))[0])

    def factor(theta: NDArray) -> NDArray:
        L = np.zeros((d, d))
        L[entries] = np.exp(theta, out=theta.copy(), where=on_diagonal)
        return L

    def objective(theta: NDArray) -> tuple[float, NDArray]:
        L = factor(theta)
        value, by_H = criterion(h2 * (L @ L.T + floor))
        by_L = 2 * h2 * by_H @ L
        by_theta = by_L[entries] * np.where(on_diagonal, L[entries], 1)
        return value / unit, by_theta / unit

    limits = np.where(on_diagonal, 2 * np.log(reach), reach)
    bounds = np.column_stack([-limits, limits])
    result = minimize(objective, np.zeros(len(limits)), jac=True, bounds=bounds, options=_PRECISE)
    L = factor(result.x)
    return h2 * (L @ L.T + floor)


def _normal_factor(n: int, d: int) -> float:
    return (4 / (n * (d + 2))) ** (2 / (d + 4))


def _square_root(S: NDArray) -> NDArray:
    # Through the Cholesky factor, which stays accurate when the columns' units differ widely.
    vectors, values, _ = np.linalg.svd(np.linalg.cholesky(S))
    return (vectors * values) @ vectors.T
