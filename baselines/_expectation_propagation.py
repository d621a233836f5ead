"""Parallel expectation propagation for a Gaussian process with the probit likelihood.

The notation is that of Rasmussen and Williams (2006), section 3.6. Each label y = ±1 is replaced
by a Gaussian site with precision τ and natural mean ν, and B = I + √τ K √τ. K covers the distinct
rows only: label i belongs to row `rows[i]`, and a row's sites add up.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import blas, lapack
from scipy.special import log_ndtr

_MAX_SWEEPS = 200


class Posterior:
    """The approximate posterior for the sites (τ, ν), and the sites that it proposes next."""

    def __init__(self, K: NDArray, rows: NDArray, y: NDArray, sites: NDArray) -> None:
        self.sites = sites
        tau, nu = sites
        row_tau, row_nu = np.bincount(rows, tau), np.bincount(rows, nu)
        self.root = np.sqrt(row_tau)
        B = K * self.root
        B *= self.root[:, None]
        B.flat[:: len(B) + 1] += 1
        L, failed = lapack.dpotrf(B.T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError(f"signal_std={K[0, 0] ** 0.5:g} is too large for float64.")
        log_determinant = np.log(L.diagonal()).sum()
        self.inverse = _invert(L)
        half = blas.dtrmv(self.inverse, row_nu / self.root, lower=True)
        self.alpha = self.root * blas.dtrmv(self.inverse, half, lower=True, trans=True)
        self.mean = mean = blas.dsymv(1.0, K.T, self.alpha)[rows]
        b = np.einsum("ij,ij->j", self.inverse, self.inverse)[rows]  # diag B⁻¹ is 1 - τσ²
        self.variance = np.maximum(1 - b, 0) / row_tau[rows]

        share = tau / row_tau[rows]
        v = self.variance / (1 - share + share * b)  # the cavity's variance and mean
        m = mean - v * (nu - tau * mean)
        log_z, self.proposal = match_moments(y, m, v, K[0, 0])
        tilt = np.log1p(tau * v) + (tau * m**2 - 2 * m * nu - nu**2 * v) / (1 + tau * v)
        self.log_marginal = float((log_z + (nu * mean + tilt) / 2).sum() - log_determinant)

    def effect(self, change: NDArray) -> NDArray:
        """How far a change of sites moves the marginal variances and means, in their own units."""
        d_tau, d_nu = change
        return np.concatenate(
            [d_tau * self.variance, (d_nu - d_tau * self.mean) * self.variance**0.5]
        )

    def kernel_weights(self, K: NDArray) -> NDArray:
        """W, such that the derivative of log Z is the sum of W times the derivative of log K."""
        # Only one triangle is filled, which stands for the factor 1/2 of their Eq. 5.27.
        W = lapack.dlauum(self.inverse, lower=True)[0]
        scaled = self.alpha / self.root
        W = blas.dsyr(-1.0, scaled, a=W, lower=True, overwrite_a=True).T
        W.flat[:: len(W) + 1] /= 2
        W *= K
        W *= self.root
        W *= -self.root[:, None]
        return W

    def latent(self, cross: NDArray, prior_variance: float) -> tuple[NDArray, NDArray]:
        """The latent mean and variance of new rows, from their kernel values with the old."""
        V = blas.dtrmm(1.0, self.inverse, (cross * self.root).T, lower=True, overwrite_b=True)
        explained = np.einsum("ij,ij->j", V, V)
        return np.einsum("ij,j", cross, self.alpha), np.maximum(prior_variance - explained, 0)


def _invert(L: NDArray) -> NDArray:
    """Invert a lower triangle in place, by halves: LAPACK's own routine leaves speed unused."""
    if (half := len(L) // 2) < 32:
        L[:] = lapack.dtrtri(L, lower=True)[0]
    else:
        corner = blas.dtrmm(-1.0, _invert(L[half:, half:]), L[half:, :half], lower=True)
        L[half:, :half] = blas.dtrmm(
            1.0, _invert(L[:half, :half]), corner, side=1, lower=True, overwrite_b=True
        )
    return L


def match_moments(
    y: NDArray, m: NDArray, v: NDArray, prior_variance: float
) -> tuple[NDArray, NDArray]:
    """The log normalisers and the sites, for cavities N(m, v): their Eq. 3.58 and 3.59."""
    z = y * m / np.sqrt(1 + v)
    log_z = log_ndtr(z)
    ratio = np.exp(-(z**2) / 2 - log_z) / np.sqrt(2 * np.pi)
    slope, curvature = y * ratio / np.sqrt(1 + v), (ratio * (z + ratio)).clip(0, 1) / (1 + v)
    tau = np.maximum(curvature / (1 - curvature * v), 1e-9 / prior_variance)  # τ is divided by
    return log_z, np.array([tau, slope + tau * (m + v * slope)])


def mix(guesses: ArrayLike, gram: NDArray, *, ridge: float) -> NDArray:
    """The weighted mean of `guesses` whose errors, with the inner products `gram`, cancel best."""
    weights = np.linalg.solve(gram + ridge * np.diag(gram.diagonal()), np.ones(len(gram)))
    return np.einsum("i,ijk", weights / weights.sum(), np.asarray(guesses))


def propagate(
    K: NDArray, rows: NDArray, y: NDArray, sites: NDArray | None, tol: float
) -> tuple[Posterior, bool]:
    """Update all sites at once until the marginals move by less than `tol`, in root mean square.

    Plain parallel updates can oscillate for ever. Anderson mixing of the last few removes that,
    and steps are damped if the residual grows all the same.
    """
    if sites is None:
        sites = match_moments(y, np.zeros(len(y)), np.full(len(y), K[0, 0]), K[0, 0])[1]
    history: list[tuple[NDArray, NDArray]] = []
    damping, previous = 1.0, np.inf
    for _ in range(_MAX_SWEEPS):
        posterior = Posterior(K, rows, y, sites)
        history = [*history[-3:], (sites, posterior.proposal - sites)]
        effects = np.array([posterior.effect(change) for _, change in history])
        residual = np.sqrt(np.square(effects[-1]).mean())
        if residual < tol:
            break
        if residual > 1.25 * previous:
            history, effects, damping = history[-1:], effects[-1:], max(0.7 * damping, 0.2)
        steps = [start + damping * change for start, change in history]
        mixed = mix(steps, np.einsum("ik,jk", effects, effects), ridge=1e-10)
        sites, previous = np.where(mixed[0] > 0.2 * steps[-1][0], mixed, steps[-1]), residual
    return posterior, bool(residual < tol)
