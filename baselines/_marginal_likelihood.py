"""EP's marginal likelihood under a squared-exponential kernel, and its maximisation.

θ holds the log length-scales, one or one per column, and last the log signal deviation.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas
from scipy.spatial.distance import pdist, squareform

from plc.baselines._expectation_propagation import Posterior, mix, propagate

_FLOOR = -60  # of the kernel's exponent: less changes nothing, but makes slow denormals
_MAX_STEPS = 200
_EVIDENCE = 3.0  # odds of 20 to 1 against labels that are pure chance
_ROUGH = 0.05  # EP's tolerance far from the optimum
_MAX_SIGNAL = 1e6  # beyond this, rounding in K nears the probit's unit noise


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
    exponent.clip(min=_FLOOR, out=exponent)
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
        by_signal = 2 * W.sum()
        # These entries do not move with the lengths, but an outlier's distance would magnify them.
        np.putmask(W, signal**2 * np.exp(_FLOOR + 1) > K, 0)
        np.fill_diagonal(W, 0)
        if len(lengths) == 1:
            by_length = np.einsum("ij,ij", W, self.squared) / lengths**2
        else:
            by_length = (
                Z * (Z * (W.sum(axis=0) + W.sum(axis=1))[:, None] - 2 * blas.dgemm(1.0, W.T, Z))
            ).sum(axis=0)
        return Point(theta, posterior, converged, np.append(by_length, by_signal))

    def maximise(self, theta: NDArray, tol: float) -> Point:
        """Climb from θ, and from the data's own scales until some signal is found."""
        share = (self.y > 0).mean()
        no_signal = len(self.y) * (share * np.log(share) + (1 - share) * np.log1p(-share))
        # Broad structure, fine structure, and a nearly linear boundary in a faint direction.
        scales = (self.spread, 1.0), (self.spacing, 1.0), (self.spread, _MAX_SIGNAL / 100)
        starts = [np.repeat(np.log(start), [len(theta) - 1, 1]) for start in scales]
        # The likelihood is flat where K is nearly diagonal or constant, and for extreme signals.
        if self.spacing / 4 < np.exp(theta[:-1].max()) < 10 * self.spread:
            starts.insert(0, np.append(theta[:-1], np.clip(theta[-1], -2, 2)))
        bar = no_signal + _EVIDENCE
        best = self.climb(starts[0], tol, bar)
        for start in starts[1:]:
            if best.value < bar and not np.allclose(start, starts[0]):
                best = max(best, self.climb(start, tol, bar), key=lambda point: point.value)
        return best if best.value >= bar else self.climb(best.theta, tol)

    def climb(self, theta: NDArray, tol: float, bar: float = -np.inf) -> Point:
        """BFGS within a step limit, until a step promises to gain less than `tol`.

        Below the value `bar` it gives up sooner. Unlike SciPy's, it tells EP how precise to be:
        a sweep or two does while steps are long.
        """
        n = len(self.y)
        here = self.at(theta, None, _ROUGH)
        visited = [(theta, here.posterior.proposal)]
        hessian, radius, boost = np.eye(len(theta)) * 10, 1.0, 1.0
        for _ in range(_MAX_STEPS):
            headroom = np.log(_MAX_SIGNAL) - here.theta[-1]
            free = np.append(np.ones(len(theta) - 1, bool), headroom > 0.1 or here.gradient[-1] < 0)
            step = np.zeros(len(theta))
            step[free] = boost * np.linalg.solve(hessian[np.ix_(free, free)], here.gradient[free])
            step /= max(1, np.abs(step).max() / radius, step[-1] / max(headroom, 1e-3))
            gain = step @ here.gradient
            if gain < (tol if here.value >= bar else max(tol, 0.1)):
                break
            theta = here.theta + step
            try:
                new = self.at(
                    theta, _extrapolate(visited, theta), min(0.1 * (gain / n) ** 0.5, _ROUGH)
                )
            except np.linalg.LinAlgError:
                radius = np.abs(step).max() / 2
                continue
            visited = [*visited[-3:], (theta, new.posterior.proposal)]
            hessian = _updated(hessian, step, here.gradient - new.gradient)
            # Along a ridge or a plateau the slope hardly falls, and BFGS alone would creep.
            boost = 2.0 if new.gradient @ step > 0.3 * gain else 1.0
            if new.value > here.value - 0.05 * gain:
                here, radius = new, min(2 * radius, 2.0) if new.gradient @ step > 0 else radius
            else:
                radius = np.abs(step).max() / 2
        return here


def _updated(hessian: NDArray, step: NDArray, change: NDArray) -> NDArray:
    """The BFGS update, with Powell's damping to keep it positive definite."""
    bent = hessian @ step
    expected, found = step @ bent, step @ change
    if found < 0.2 * expected:
        change = bent + (change - bent) * 0.8 * expected / (expected - found)
    hessian = hessian + np.outer(change, change) / (change @ step) - np.outer(bent, bent) / expected
    return hessian + 1e-10 * hessian.trace() * np.eye(len(step))  # plateaus drive it to singular


def _extrapolate(visited: list[tuple[NDArray, NDArray]], theta: NDArray) -> NDArray:
    """Guess the sites at θ. log τ and ν / √τ are nearly linear in it, also for large signals."""
    offsets = np.array([old - theta for old, _ in visited])
    linear = [(np.log(tau), nu / np.sqrt(tau)) for _, (tau, nu) in visited]
    log_tau, ratio = mix(linear, offsets @ offsets.T, ridge=0.02)
    tau = np.exp(log_tau).clip(1e-9 * np.exp(-2 * theta[-1]), 1)
    return np.array([tau, ratio * np.sqrt(tau)])
