"""Selectors of a Gaussian kernel's covariance H, for rows X whose covariance is S.

The plug-in selector is Duong and Hazelton's (2003): two stages with a scalar pilot, which
minimises the summed asymptotic error (SAMSE) in two dimensions and is Chacón and Duong's in others.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import eval_hermitenorm as hermite

_BLOCK = 1 << 14  # pairs held at once

#: Maps H to a criterion's value and its gradient.
Criterion = Callable[[NDArray], tuple[float, NDArray]]


def normal_scale(X: NDArray, S: NDArray) -> NDArray:
    """Optimal if the rows are normal."""
    return _normal_factor(*X.shape) * S


def plug_in(X: NDArray, S: NDArray) -> NDArray:
    root = _square_root(S)
    return root @ _plug_in(X @ np.linalg.inv(root), np.eye(len(S)), diagonal=False) @ root


def plug_in_diagonal(X: NDArray, S: NDArray) -> NDArray:
    units = np.sqrt(S.diagonal())
    squares = np.outer(units, units)
    return squares * _plug_in(X / units, S / squares, diagonal=True)


def cross_validated(X: NDArray, S: NDArray) -> NDArray:
    """Least-squares cross-validation, down to a quarter of the normal-scale width.

    Tied values reward a vanishing bandwidth; hence the bound, and duplicates count once.
    """
    root = _square_root(S)
    Z = np.unique(X, axis=0) @ np.linalg.inv(root)
    return root @ _minimise(lambda H: lscv(Z, H), *Z.shape, diagonal=False, reach=4) @ root


def lscv(X: NDArray, H: NDArray) -> tuple[float, NDArray]:
    """The integrated squared error, estimated by leaving one row out, and its gradient in H."""
    (n, d), precision = X.shape, np.linalg.inv(H)
    value, moments = 2 ** (-d / 2) / n, np.zeros((d, d))
    for u in _differences(X):
        wide = np.exp(-0.25 * (u * (precision @ u)).sum(axis=0))
        square, left_out = 2 ** (1 - d / 2) / n**2 * wide, 4 / (n * (n - 1)) * wide**2
        value += (square - left_out).sum()
        moments += (u * (square / 4 - left_out / 2)) @ u.T
    height = ((2 * np.pi) ** d * np.linalg.det(H)) ** -0.5
    return height * value, height * (precision @ moments @ precision - value / 2 * precision)


def _plug_in(Z: NDArray, correlation: NDArray, *, diagonal: bool) -> NDArray:
    n, d = Z.shape
    psi = fourth_functionals(
        Z, samse_pilot(Z, correlation) if d == 2 else scalar_pilot(Z, correlation)
    )

    def amise(H: NDArray) -> tuple[float, NDArray]:
        variance = (4 * np.pi) ** (-d / 2) / (n * np.sqrt(np.linalg.det(H)))
        curvature = np.tensordot(psi, H)
        return variance + (H * curvature).sum() / 4, (curvature - variance * np.linalg.inv(H)) / 2

    return _minimise(amise, n, d, diagonal=diagonal, reach=1e3)


def samse_pilot(Z: NDArray, correlation: NDArray) -> float:
    """The pilot width for fourth derivatives in two dimensions."""
    n = len(Z)

    def width(order: int, psi: NDArray) -> float:
        """`psi` holds the functionals of the next even order, with even indices only."""
        r = np.arange(0, order + 1, 2)
        kappa, bias = hermite(order - r, 0) * hermite(r, 0) / (2 * np.pi), psi[:-1] + psi[1:]
        root = _root((2 * order + 4) * kappa @ kappa, order * kappa @ bias, bias @ bias)
        return float((n * root) ** (-1 / (order + 4)))

    # For normal rows, the functionals are moments of a normal, which quadrature gives exactly.
    nodes, weights = hermegauss(5)
    v = np.linalg.cholesky(np.linalg.inv(2 * correlation)) @ np.reshape(
        np.meshgrid(nodes, nodes), (2, -1)
    )
    r = np.arange(0, 9, 2)[:, None]
    moments = (v[0] ** (8 - r) * v[1] ** r) @ np.outer(weights, weights).ravel() / (2 * np.pi)
    g = width(6, moments / (4 * np.pi * np.sqrt(np.linalg.det(correlation))))

    def sixth(v: NDArray, kernel: NDArray) -> NDArray:
        t = v * v
        he2, he4, he6 = t - 1, (t - 6) * t + 3, ((t - 15) * t + 45) * t - 15
        terms = he6[0], he4[0] * he2[1], he2[0] * he4[1], he6[1]
        return np.array([term @ kernel for term in terms])

    return width(4, _pair_mean(Z, g, sixth) / g**6)


def scalar_pilot(Z: NDArray, correlation: NDArray) -> float:
    """The pilot width for fourth derivatives in any dimension."""
    n, d = Z.shape
    m, c = d * (d + 2) * (d + 4), (2 * np.pi) ** -d
    # For normal rows the eighth-order functionals are moments of v ~ N(0, diag(a)).
    a = 0.5 / np.linalg.eigvalsh(correlation)
    k1, k2, k3, k4 = (factor * (a**p).sum() for p, factor in enumerate((1, 2, 8, 48), 1))
    eta = k4 + 4 * k3 * k1 + 3 * k2**2 + 6 * k2 * k1**2 + k1**4  # E |v|⁸, from its cumulants
    i, j, k = np.ix_(*[range(d)] * 3)
    pairings = 1 + 2 * ((i == j) * 1 + (j == k) + (i == k)) + 8 * ((i == j) & (j == k))
    traces = a[i] * a[j] * a[k] * (a.sum() + 2 * (a[i] + a[j] + a[k]))
    bias = a.prod() * (pairings * traces**2).sum()  # the squared norm of E |v|² v⊗6, over 15
    root = _root(2 * (d + 6) * m, -64 * (d + 4) * a.prod() ** 0.5 * eta, bias)
    g = (n * root) ** (-1 / (d + 8))

    def third_laplacian(v: NDArray, kernel: NDArray) -> NDArray:
        t = np.square(v).sum(axis=0)
        return (((t - 3 * (d + 4)) * t + 3 * (d + 2) * (d + 4)) * t - m) @ kernel

    eta = _pair_mean(Z, g, third_laplacian) / g**6
    return float((n * _root(6 * m * c, 3 * (d + 2) * c**0.5 * eta, eta**2)) ** (-1 / (d + 6)))


def fourth_functionals(Z: NDArray, g: float) -> NDArray:
    """ψ_abce, the mean fourth derivative of the density, at pilot width g."""
    d = Z.shape[1]
    a, b = np.triu_indices(d)

    def moments(v: NDArray, kernel: NDArray) -> NDArray:
        products = np.vstack([v[a] * v[b], np.ones_like(kernel)])
        return (products * kernel) @ products.T

    M, place, eye = _pair_mean(Z, g, moments), np.empty((d, d), int), np.eye(d)
    place[a, b] = place[b, a] = np.arange(len(a))
    # The Hermite tensor, v⊗4 - 6 δ v⊗2 + 3 δδ, has its lower terms in three pairings of indices.
    half = np.multiply.outer(eye, M[-1, -1] / 2 * eye - M[place, -1])
    lower = half + half.transpose(2, 3, 0, 1)
    lower = lower + lower.transpose(0, 2, 1, 3) + lower.transpose(0, 2, 3, 1)
    return (M[place[:, :, None, None], place] + lower) / g**4


def _pair_mean(Z: NDArray, g: float, total: Callable[[NDArray, NDArray], NDArray]) -> NDArray:
    """The mean of φ_g(u) f(u / g) over all n² differences u, for an even function f.

    `total(v, kernel)` sums `kernel * f(v)` over a block.
    """
    n, d = Z.shape
    result = n * total(np.zeros((d, 1)), np.ones(1))
    for v in _differences(Z / g):
        result += 2 * total(v, np.exp(-0.5 * np.square(v).sum(axis=0)))
    return result / (n**2 * (2 * np.pi * g**2) ** (d / 2))


def _differences(X: NDArray) -> Iterator[NDArray]:
    """Each unordered pair of distinct rows once, in blocks of shape (d, pairs)."""
    n, d = X.shape
    # Row i meets the rows that follow it on a circle, half way round.
    ahead = np.lib.stride_tricks.sliding_window_view(np.tile(X.T, 2), n, axis=1)
    step, stop = max(_BLOCK // n, 1), (n + 1) // 2
    for shift in range(1, stop, step):
        yield (ahead[:, shift : min(shift + step, stop)] - ahead[:, :1]).reshape(d, -1)
    if n % 2 == 0:
        yield (X[: n // 2] - X[n // 2 :]).T


def _minimise(criterion: Criterion, n: int, d: int, *, diagonal: bool, reach: float) -> NDArray:
    """Search H = h² (L L' + I / reach²), with L triangular and h the sphered rows' normal scale."""
    rows, columns = np.diag_indices(d) if diagonal else np.tril_indices(d)
    on_diagonal, h2 = rows == columns, _normal_factor(n, d)
    unit, floor = abs(criterion(h2 * np.eye(d))[0]), np.eye(d) / reach**2

    def factor(theta: NDArray) -> NDArray:
        L = np.zeros((d, d))
        L[rows, columns] = np.where(on_diagonal, np.exp(theta * on_diagonal), theta)
        return L

    def objective(theta: NDArray) -> tuple[float, NDArray]:
        L = factor(theta)
        value, gradient = criterion(h2 * (L @ L.T + floor))
        slope = (2 * h2 * gradient @ L)[rows, columns] * np.where(on_diagonal, L[rows, columns], 1)
        return value / unit, slope / unit

    bounds = np.outer(np.where(on_diagonal, 2 * np.log(reach), reach), [-1, 1])
    options = {"ftol": 1e-13, "gtol": 1e-8}
    L = factor(minimize(objective, np.zeros(len(rows)), jac=True, bounds=bounds, options=options).x)
    return h2 * (L @ L.T + floor)


def _normal_factor(n: int, d: int) -> float:
    return (4 / (n * (d + 2))) ** (2 / (d + 4))


def _root(a: float, b: float, c: float) -> float:
    """The positive root of a x² + b x = c."""
    return (np.sqrt(b * b + 4 * a * c) - b) / (2 * a)


def _square_root(S: NDArray) -> NDArray:
    # Through the Cholesky factor, which stays accurate when the columns' units differ widely.
    vectors, values, _ = np.linalg.svd(np.linalg.cholesky(S))
    return (vectors * values) @ vectors.T
