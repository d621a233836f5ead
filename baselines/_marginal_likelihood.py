"""EP's marginal likelihood under a squared-exponential kernel, and its maximisation.

θ holds the log length-scales, one or one per column, and last the log signal deviation.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas
from scipy.spatial.distance import pdist, squareform

from plc.baselines._expectation_propagation import Posterior, propagate

_MAX_STEPS = 200
_MAX_SIGNAL = 1e5  # beyond this, float64 no longer sees the probit's unit noise


class Point(NamedTuple):
    theta: NDArray
    posterior: Posterior
    converged: bool
    gradient: NDArray

    @property
    def value(self) -> float:
        return self.posterior.log_marginal


def kernel(squared: NDArray, length: float, signal: float) -> NDArray:
    exponent = squared * (-0.5 / length**2)
    # Smaller entries change nothing, and their products would be slow denormals.
    exponent.clip(min=-60, out=exponent)
    exponent += 2 * np.log(signal)
    return np.exp(exponent, out=exponent)


class MarginalLikelihood:
    """For the distinct rows X, and labels y = ±1 that belong to the rows `rows`."""

    def __init__(self, X: NDArray, rows: NDArray, y: NDArray) -> None:
        self.X, self.rows, self.y = X, rows, y
        self.squared = squareform(pdist(X, "sqeuclidean"))
        #: The typical distance between rows, and from a row to the next.
        self.spread = self.spacing = 1.0
        if len(X) > 1:
            sample = np.sort(self.squared[:: len(X) // 100 + 1], axis=1)
            self.spacing, self.spread = np.sqrt(np.median(sample[:, [1, len(X) // 2]], axis=0))

    def at(
        self, theta: NDArray, sites: NDArray | None, tol: float, *, gradient: bool = True
    ) -> Point:
        lengths, signal = np.exp(theta[:-1]), np.exp(theta[-1])
        if len(lengths) == 1:
            K = kernel(self.squared, lengths[0], signal)
        else:
            K = kernel(squareform(pdist(Z := self.X / lengths, "sqeuclidean")), 1.0, signal)
        posterior, converged = propagate(K, self.rows, self.y, sites, tol)
        if not gradient:
            return Point(theta, posterior, converged, np.empty(0))
        W = posterior.kernel_weights(K)
        if len(lengths) == 1:
            by_length = np.einsum("ij,ij", W, self.squared) / lengths**2
        else:
            by_length = (
                Z * (Z * (W.sum(axis=0) + W.sum(axis=1))[:, None] - 2 * blas.dgemm(1.0, W.T, Z))
            ).sum(axis=0)
        return Point(theta, posterior, converged, np.append(by_length, 2 * W.sum()))

    def maximise(self, theta: NDArray, tol: float) -> tuple[NDArray, NDArray]:
        """Climb from θ, and from the data's own scales if that finds no signal."""
        share = (self.y > 0).mean()
        no_signal = len(self.y) * (share * np.log(share) + (1 - share) * np.log1p(-share))
        starts = [np.log([self.spread, 1.0]), np.log([self.spacing, 1.0])]
        starts = [np.repeat(start, [len(theta) - 1, 1]) for start in starts]
        # The likelihood is flat where K is nearly diagonal or constant, and for extreme signals.
        if self.spacing / 4 < np.exp(theta[:-1].max()) < 10 * self.spread:
            starts.insert(0, np.append(theta[:-1], np.clip(theta[-1], -2, 2)))
        best = self.climb(starts[0], tol)
        for start in starts[1:]:
            if best.value < no_signal + 1 and not np.allclose(start, starts[0]):
                best = max(best, self.climb(start, tol), key=lambda point: point.value)
        return best.theta, best.posterior.proposal

    def climb(self, theta: NDArray, tol: float) -> Point:
        """BFGS within a step limit, until a step promises to gain less than `tol`.

        Unlike SciPy's, it tells EP how precise to be: a sweep or two does while steps are long.
        """
        n = len(self.y)
        here = self.at(theta, None, 0.05)
        visited = [(theta, here.posterior.proposal)]
        hessian, radius, boost = np.eye(len(theta)) * 10, 1.0, 1.0
        for _ in range(_MAX_STEPS):
            free = np.ones(len(theta), bool)
            free[-1] = here.theta[-1] < np.log(_MAX_SIGNAL) or here.gradient[-1] < 0
            step = np.zeros(len(theta))
            step[free] = boost * np.linalg.solve(hessian[np.ix_(free, free)], here.gradient[free])
            step *= min(1, radius / max(np.abs(step).max(), 1e-300))
            gain = step @ here.gradient
            if gain < tol:
                break
            theta = here.theta + step
            new = self.at(theta, _extrapolate(visited, theta), min(np.sqrt(0.01 * gain / n), 0.05))
            visited = [*visited[-3:], (theta, new.posterior.proposal)]
            change, bent = here.gradient - new.gradient, hessian @ step
            curvature = step @ bent
            mix = (
                1.0
                if change @ step >= 0.2 * curvature
                else 0.8 * curvature / (curvature - change @ step)
            )
            change = mix * change + (1 - mix) * bent  # Powell's damping keeps the Hessian positive
            hessian += np.outer(change, change) / (change @ step) - np.outer(bent, bent) / curvature
            boost = 2.0 if new.gradient @ step > 0.3 * gain else 1.0
            if new.value > here.value - 0.05 * gain:
                here, radius = new, min(2 * radius, 2.0) if new.gradient @ step > 0 else radius
            else:
                radius = np.abs(step).max() / 2
        return here


def _extrapolate(visited: list[tuple[NDArray, NDArray]], theta: NDArray) -> NDArray:
    """Guess the sites at θ. log τ and ν / √τ are nearly linear in it, also for large signals."""
    offsets = np.array([old - theta for old, _ in visited])
    gram = offsets @ offsets.T
    weights = np.linalg.solve(gram + 0.02 * np.diag(gram.diagonal()), np.ones(len(gram)))
    linear = [(np.log(tau), nu / np.sqrt(tau)) for _, (tau, nu) in visited]
    log_tau, ratio = np.einsum("i,ijk", weights / weights.sum(), linear)
    tau = np.exp(log_tau).clip(1e-9 * np.exp(-2 * theta[-1]), 1)
    return np.array([tau, ratio * np.sqrt(tau)])
