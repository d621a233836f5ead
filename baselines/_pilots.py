"""The plug-in selector's estimate of the density's curvature, and the pilot widths behind it.

A functional ψ is the mean of a derivative of the density. Those of order 4 are estimated with a
kernel of pilot width g. The best g depends on those of order 6, which are estimated likewise, with
a pilot from those of order 8 for normal rows. In two dimensions the pilots minimise the summed
asymptotic error (SAMSE; Duong and Hazelton, 2003), and in others they are Chacón and Duong's.
The rows Z have unit variances, and the given `correlation`.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from numpy.typing import NDArray
from scipy.special import eval_hermitenorm as hermite

_BLOCK = 1 << 14  # pairs held at once
_QUADRATURE_NODES = 5  # exact up to degree 9


def fourth_functionals(Z: NDArray, correlation: NDArray) -> NDArray:
    """ψ_abce, for all four indices."""
    d = Z.shape[1]
    g = _samse_pilot(Z, correlation) if d == 2 else _scalar_pilot(Z, correlation)
    a, b = np.triu_indices(d)

    def moments(v: NDArray, kernel: NDArray) -> NDArray:
        products = np.vstack([v[a] * v[b], np.ones_like(kernel)])
        return (products * kernel) @ products.T

    M = _pair_mean(Z, g, moments)
    place = np.empty((d, d), int)  # of v_a v_b among the products
    place[a, b] = np.arange(len(a))
    place[b, a] = np.arange(len(a))
    zeroth = M[-1, -1]
    second = M[place, -1]
    fourth = M[place[:, :, None, None], place]
    # The Hermite tensor, v⊗4 - 6 δ v⊗2 + 3 δδ, has its lower terms in three pairings of indices.
    delta = np.eye(d)
    half = np.multiply.outer(delta, zeroth / 2 * delta - second)
    pairing = half + half.transpose(2, 3, 0, 1)
    lower = pairing + pairing.transpose(0, 2, 1, 3) + pairing.transpose(0, 2, 3, 1)
    return (fourth + lower) / g**4


def pair_differences(X: NDArray) -> Iterator[NDArray]:
    """Each unordered pair of distinct rows once, in blocks of shape (d, pairs)."""
    n, d = X.shape
    # Row i meets the rows that follow it on a circle, half way round.
    ahead = np.lib.stride_tricks.sliding_window_view(np.tile(X.T, 2), n, axis=1)
    step = max(_BLOCK // n, 1)
    half_way = (n + 1) // 2
    for shift in range(1, half_way, step):
        yield (ahead[:, shift : min(shift + step, half_way)] - ahead[:, :1]).reshape(d, -1)
    if n % 2 == 0:
        yield (X[: n // 2] - X[n // 2 :]).T


def _samse_pilot(Z: NDArray, correlation: NDArray) -> float:
    """In two dimensions. Only the functionals with even indices matter: ψ_60, ψ_42 and so on."""

    def sixth_derivatives(v: NDArray, kernel: NDArray) -> NDArray:
        t = v * v
        hermite_2 = t - 1
        hermite_4 = (t - 6) * t + 3
        hermite_6 = ((t - 15) * t + 45) * t - 15
        terms = hermite_6[0], hermite_4[0] * hermite_2[1], hermite_2[0] * hermite_4[1], hermite_6[1]
        return np.array([term @ kernel for term in terms])

    g = _samse_width(len(Z), 6, _normal_eighth_functionals(correlation))
    return _samse_width(len(Z), 4, _pair_mean(Z, g, sixth_derivatives) / g**6)


def _samse_width(n: int, order: int, next_functionals: NDArray) -> float:
    """The pilot for the functionals of one order, given those of the next even order."""
    r = np.arange(0, order + 1, 2)
    at_zero = hermite(order - r, 0) * hermite(r, 0) / (2 * np.pi)  # the kernel's derivatives
    bias = next_functionals[:-1] + next_functionals[1:]
    root = _root((2 * order + 4) * at_zero @ at_zero, order * at_zero @ bias, bias @ bias)
    return float((n * root) ** (-1 / (order + 4)))


def _normal_eighth_functionals(correlation: NDArray) -> NDArray:
    """In two dimensions. They are moments of a normal, which quadrature gives exactly."""
    nodes, weights = hermegauss(_QUADRATURE_NODES)
    grid = np.reshape(np.meshgrid(nodes, nodes), (2, -1))
    v = np.linalg.cholesky(np.linalg.inv(2 * correlation)) @ grid
    r = np.arange(0, 9, 2)[:, None]
    moments = (v[0] ** (8 - r) * v[1] ** r) @ np.outer(weights, weights).ravel() / (2 * np.pi)
    return moments / (4 * np.pi * np.sqrt(np.linalg.det(correlation)))


def _scalar_pilot(Z: NDArray, correlation: NDArray) -> float:
    """In any dimension."""
    n, d = Z.shape
    sixth_moment = d * (d + 2) * (d + 4)  # E |v|⁶ of a standard normal
    squared_height = (2 * np.pi) ** -d

    # Stage 1. For normal rows the eighth-order functionals are moments of v ~ N(0, diag(a)).
    a = 0.5 / np.linalg.eigvalsh(correlation)
    cross_term = -64 * (d + 4) * a.prod() ** 0.5 * _eighth_moment(a)
    root = _root(2 * (d + 6) * sixth_moment, cross_term, _squared_bias(a))
    g = (n * root) ** (-1 / (d + 8))

    # Stage 2, from the mean third Laplacian of the density.
    def third_laplacian(v: NDArray, kernel: NDArray) -> NDArray:
        t = np.square(v).sum(axis=0)
        return (((t - 3 * (d + 4)) * t + 3 * (d + 2) * (d + 4)) * t - sixth_moment) @ kernel

    eta = _pair_mean(Z, g, third_laplacian) / g**6
    cross_term = 3 * (d + 2) * squared_height**0.5 * eta
    root = _root(6 * sixth_moment * squared_height, cross_term, eta**2)
    return float((n * root) ** (-1 / (d + 6)))


def _eighth_moment(a: NDArray) -> float:
    """E |v|⁸ for v ~ N(0, diag(a)), from the cumulants of |v|²."""
    k1 = a.sum()
    k2 = 2 * (a**2).sum()
    k3 = 8 * (a**3).sum()
    k4 = 48 * (a**4).sum()
    return k4 + 4 * k3 * k1 + 3 * k2**2 + 6 * k2 * k1**2 + k1**4


def _squared_bias(a: NDArray) -> float:
    """The squared norm of E |v|² v⊗6 over 15, times det diag(a), for the same v."""
    i, j, k = np.ix_(*[range(len(a))] * 3)
    # E v_i² v_j² v_k² of a standard normal: the ways to pair its six factors.
    all_equal = (i == j) & (j == k)
    two_equal = (i == j) | (j == k) | (i == k)
    pairings = np.select([all_equal, two_equal], [15, 3], default=1)
    traces = a[i] * a[j] * a[k] * (a.sum() + 2 * (a[i] + a[j] + a[k]))
    return a.prod() * (pairings * traces**2).sum()


def _pair_mean(Z: NDArray, g: float, total: Callable[[NDArray, NDArray], NDArray]) -> NDArray:
    """The mean of φ_g(u) f(u / g) over all n² differences u, for an even function f.

    `total(v, kernel)` sums `kernel * f(v)` over a block.
    """
    n, d = Z.shape
    result = n * total(np.zeros((d, 1)), np.ones(1))
    for v in pair_differences(Z / g):
        result += 2 * total(v, np.exp(-0.5 * np.square(v).sum(axis=0)))
    return result / (n**2 * (2 * np.pi * g**2) ** (d / 2))


def _root(a: float, b: float, c: float) -> float:
    """The positive root of a x² + b x = c."""
    return (np.sqrt(b * b + 4 * a * c) - b) / (2 * a)
