"""Parallel expectation propagation for a Gaussian process with the probit likelihood.

The notation and the numbers of equations are those of Rasmussen and Williams (2006). Each label
y = ±1 is replaced by a Gaussian site with precision τ and natural mean ν; `sites` stacks the two.
With S = diag τ, B = I + √S K √S. K covers the distinct rows only: label i belongs to row
`rows[i]`, and a row's sites add up.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import blas, lapack
from scipy.special import log_ndtr

LEAST_PRECISION = 1e-9  # of a site, relative to the prior's: √τ is divided by
_MAX_SWEEPS = 200
_SMALL_TRIANGLE = 64  # rows, below which LAPACK inverts as fast as halving does
_HISTORY = 4  # updates that Anderson mixing combines
_MIXING_RIDGE = 1e-10  # successive updates can be parallel
_SETBACK = 1.25  # a residual that grows by this factor restarts the mixing,
_DAMPING = 0.7  # and shortens the steps by this one,
_LEAST_DAMPING = 0.2  # down to this
_LEAST_MIXED_SHARE = 0.2  # of the plain step's τ; mixing could make a precision negative


class Posterior(NamedTuple):
    """The approximate posterior for some sites, and the sites that it proposes next."""

    sites: NDArray
    root: NDArray  # the diagonal of √S
    inverse: NDArray  # L⁻¹, where L L' = B
    alpha: NDArray  # K⁻¹ μ
    mean: NDArray  # μ, for each label
    variance: NDArray  # σ², for each label
    proposal: NDArray
    log_marginal: float

    def effect(self, change: NDArray) -> NDArray:
        """How far a change of sites moves the marginal variances and means, in their own units."""
        d_tau, d_nu = change
        on_variances = d_tau * self.variance
        on_means = (d_nu - d_tau * self.mean) * self.variance**0.5
        return np.concatenate([on_variances, on_means])

    def kernel_weights(self, K: NDArray) -> NDArray:
        """W, such that the derivative of log Z is the sum of W times the derivative of log K.

        By Eq. 5.27, W is (α α' - √S B⁻¹ √S) K / 2, entry by entry. One triangle stands for the 1/2.
        """
        B_inverse = lapack.dlauum(self.inverse, lower=True)[0]
        W = blas.dsyr(-1.0, self.alpha / self.root, a=B_inverse, lower=True, overwrite_a=True).T
        W.flat[:: len(W) + 1] /= 2
        W *= K
        W *= self.root
        W *= -self.root[:, None]
        return W

    def latent(self, cross: NDArray, prior_variance: float) -> tuple[NDArray, NDArray]:
        """The latent mean and variance of new rows, from their kernel values with the old."""
        mean = np.einsum("ij,j", cross, self.alpha)  # Eq. 3.60
        V = blas.dtrmm(1.0, self.inverse, (cross * self.root).T, lower=True, overwrite_b=True)
        variance = prior_variance - np.einsum("ij,ij->j", V, V)  # Eq. 3.61
        return mean, np.maximum(variance, 0)


def infer(K: NDArray, rows: NDArray, y: NDArray, sites: NDArray) -> Posterior:
    """One sweep of Algorithm 3.5, for all sites at once."""
    tau, nu = sites
    row_tau = np.bincount(rows, tau)
    row_nu = np.bincount(rows, nu)
    root = np.sqrt(row_tau)
    L = _cholesky_of_b(K, root)
    half_log_determinant = np.log(L.diagonal()).sum()
    inverse = _invert(L)

    # Eq. 3.53, the posterior: μ = K α with α = √S B⁻¹ (ν / √τ), and diag B⁻¹ = 1 - τ σ².
    whitened = blas.dtrmv(inverse, row_nu / root, lower=True)
    alpha = root * blas.dtrmv(inverse, whitened, lower=True, trans=True)
    mean = blas.dsymv(1.0, K.T, alpha)[rows]
    b = np.einsum("ij,ij->j", inverse, inverse)[rows]
    variance = np.maximum(1 - b, 0) / row_tau[rows]

    # Eq. 3.56, the cavities N(m, v): each label's marginal without its own site.
    share = tau / row_tau[rows]
    v = variance / (1 - share + share * b)
    m = mean - v * (nu - tau * mean)
    log_z, proposal = match_moments(y, m, v, K[0, 0])

    # Eq. 3.65, the marginal likelihood, in the stable terms of Eq. 3.73 and 3.74.
    tilt = np.log1p(tau * v) + (tau * m**2 - 2 * m * nu - nu**2 * v) / (1 + tau * v)
    log_marginal = (log_z + (nu * mean + tilt) / 2).sum() - half_log_determinant
    return Posterior(sites, root, inverse, alpha, mean, variance, proposal, float(log_marginal))


def match_moments(
    y: NDArray, m: NDArray, v: NDArray, prior_variance: float
) -> tuple[NDArray, NDArray]:
    """The log normalisers and the sites, for cavities N(m, v)."""
    # Eq. 3.58, as the first two derivatives of log Z in m.
    z = y * m / np.sqrt(1 + v)
    log_z = log_ndtr(z)
    ratio = np.exp(-(z**2) / 2 - log_z) / np.sqrt(2 * np.pi)
    slope = y * ratio / np.sqrt(1 + v)
    curvature = (ratio * (z + ratio)).clip(0, 1) / (1 + v)
    # Eq. 3.59, the site that gives the cavity those moments.
    tau = np.maximum(curvature / (1 - curvature * v), LEAST_PRECISION / prior_variance)
    nu = slope + tau * (m + v * slope)
    return log_z, np.array([tau, nu])


def propagate(
    K: NDArray, rows: NDArray, y: NDArray, sites: NDArray | None, tol: float
) -> tuple[Posterior, bool]:
    """Update all sites at once until the marginals move by less than `tol`, in root mean square.

    Plain parallel updates can oscillate for ever. Anderson mixing of the last few removes that,
    and steps are damped if the residual grows all the same.
    """
    if sites is None:
        prior_variance = K[0, 0]
        _, sites = match_moments(
            y, np.zeros(len(y)), np.full(len(y), prior_variance), prior_variance
        )
    history: list[tuple[NDArray, NDArray]] = []  # sites, and the change proposed there
    damping = 1.0
    previous_residual = np.inf
    for _ in range(_MAX_SWEEPS):
        posterior = infer(K, rows, y, sites)
        history = [*history, (sites, posterior.proposal - sites)][-_HISTORY:]
        effects = np.array([posterior.effect(change) for _, change in history])
        residual = np.sqrt(np.square(effects[-1]).mean())
        if residual < tol:
            return posterior, True
        if residual > _SETBACK * previous_residual:
            history = history[-1:]
            effects = effects[-1:]
            damping = max(_DAMPING * damping, _LEAST_DAMPING)
        previous_residual = residual

        steps = [start + damping * change for start, change in history]
        plain = steps[-1]
        mixed = mix(steps, np.einsum("ik,jk", effects, effects), ridge=_MIXING_RIDGE)
        sites = np.where(mixed[0] > _LEAST_MIXED_SHARE * plain[0], mixed, plain)
    return posterior, False


def mix(guesses: ArrayLike, gram: NDArray, *, ridge: float) -> NDArray:
    """The weighted mean of `guesses` whose errors, with the inner products `gram`, cancel best."""
    weights = np.linalg.solve(gram + ridge * np.diag(gram.diagonal()), np.ones(len(gram)))
    return np.einsum("i,ijk", weights / weights.sum(), np.asarray(guesses))


def _cholesky_of_b(K: NDArray, root: NDArray) -> NDArray:
    """Eq. 3.67."""
    B = K * root
    B *= root[:, None]
    B.flat[:: len(B) + 1] += 1
    L, failed = lapack.dpotrf(B.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError(f"signal_std={K[0, 0] ** 0.5:g} is too large for float64.")
    return L


def _invert(L: NDArray) -> NDArray:
    """Invert a lower triangle in place, by halves: LAPACK's own routine leaves speed unused."""
    if len(L) < _SMALL_TRIANGLE:
        L[:] = lapack.dtrtri(L, lower=True)[0]
        return L
    half = len(L) // 2
    top = _invert(L[:half, :half])
    bottom = _invert(L[half:, half:])
    corner = blas.dtrmm(-1.0, bottom, L[half:, :half], lower=True)
    L[half:, :half] = blas.dtrmm(1.0, top, corner, side=1, lower=True, overwrite_b=True)
    return L
