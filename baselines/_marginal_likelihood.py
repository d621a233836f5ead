"""EP's marginal likelihood under a squared-exponential kernel, and its maximisation.

θ holds the log length-scales, one or one per column, and last the log signal deviation. Equations
are numbered as in Rasmussen and Williams (2006).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas
from scipy.spatial.distance import pdist, squareform

from plc.baselines._expectation_propagation import LEAST_PRECISION, Posterior, mix, propagate

_FLOOR = -60  # of the kernel's exponent: less changes nothing, but makes slow denormals
_SAMPLE_ROWS = 100  # enough for the typical distances
_MAX_SIGNAL = 1e6  # beyond this, rounding in K nears the probit's unit noise

# Where to start. The likelihood is flat where K is nearly diagonal or constant, and for extreme
# signals.
_EVIDENCE = 3.0  # odds of 20 to 1 against labels that are pure chance
_SHORTEST_START = 0.25  # of the spacing of the rows
_LONGEST_START = 10.0  # of their spread
_START_LOG_SIGNALS = (-2, 2)
_LINEAR_SIGNAL = 1e4  # with a broad kernel, it finds a nearly linear boundary in a faint direction

# How to climb. Lengths of steps are in θ, and gains in log likelihood.
_MAX_STEPS = 200
_FIRST_CURVATURE = 10.0
_FIRST_RADIUS = 1.0
_MAX_RADIUS = 2.0
_AT_MAX_SIGNAL = 0.1  # this near its bound, the signal is held unless it wants to fall
_LEAST_HEADROOM = 1e-3  # is divided by
_HOPELESS_TOL = 0.1  # the gain worth a step where no signal has been found
_ROUGH = 0.05  # EP's tolerance far from the optimum
_EP_ERROR_SHARE = 0.1  # EP's error moves the value by about n tol², which must stay below the gain
_TOLERATED_LOSS = 0.05  # of the promised gain, since EP's values are rough
_STILL_STEEP = 0.3  # of the slope before a step; on such a ridge or plateau BFGS alone would creep
_BOOST = 2.0
_POWELL_SHARE = 0.2  # of the expected curvature, the least that an update accepts
_HESSIAN_RIDGE = 1e-10  # plateaus drive it to singular
_REMEMBERED = 4  # points from which the next sites are guessed
_EXTRAPOLATION_RIDGE = 0.02  # keeps the guess near those points


class Point(NamedTuple):
    theta: NDArray
    posterior: Posterior
    converged: bool
    gradient: NDArray

    @property
    def value(self) -> float:
        return self.posterior.log_marginal


def kernel(squared: NDArray, length: float, signal: float) -> NDArray:
    """Eq. 5.1, without noise, from squared distances."""
    exponent = squared * (-0.5 / length**2)
    exponent.clip(min=_FLOOR, out=exponent)
    exponent += 2 * np.log(signal)
    return np.exp(exponent, out=exponent)


class MarginalLikelihood:
    """For the distinct rows X, and labels y = ±1 that belong to the rows `rows`."""

    def __init__(self, X: NDArray, rows: NDArray, y: NDArray) -> None:
        self.X = X
        self.rows = rows
        self.y = y
        self.squared = _squared_distances(X)
        self.spacing, self.spread = _typical_distances(self.squared)

    def at(
        self, theta: NDArray, sites: NDArray | None, tol: float, *, gradient: bool = True
    ) -> Point:
        """Run EP from `sites`, or from the prior."""
        lengths = np.exp(theta[:-1])
        signal = np.exp(theta[-1])
        if len(lengths) == 1:
            K = kernel(self.squared, lengths[0], signal)
        else:
            K = kernel(_squared_distances(self.X / lengths), 1.0, signal)
        posterior, converged = propagate(K, self.rows, self.y, sites, tol)
        slopes = self._gradient(posterior, K, lengths, signal) if gradient else np.empty(0)
        return Point(theta, posterior, converged, slopes)

    def maximise(self, theta: NDArray, tol: float) -> Point:
        """Climb from θ, and from the data's own scales until some signal is found."""
        share = (self.y > 0).mean()
        no_signal = len(self.y) * (share * np.log(share) + (1 - share) * np.log1p(-share))
        bar = no_signal + _EVIDENCE
        first, *others = self._starts(theta)
        best = self.climb(first, tol, bar)
        for start in others:
            if best.value < bar and not np.allclose(start, first):
                best = max(best, self.climb(start, tol, bar), key=lambda point: point.value)
        return best if best.value >= bar else self.climb(best.theta, tol)

    def climb(self, theta: NDArray, tol: float, bar: float = -np.inf) -> Point:
        """BFGS within a step limit, until a step promises to gain less than `tol`.

        Below the value `bar` it gives up sooner. Unlike SciPy's, it tells EP how precise to be:
        a sweep or two does while steps are long.
        """
        here = self.at(theta, None, _ROUGH)
        visited = [(theta, here.posterior.proposal)]
        hessian = _FIRST_CURVATURE * np.eye(len(theta))
        radius = _FIRST_RADIUS
        boost = 1.0
        for _ in range(_MAX_STEPS):
            step = _limited_step(here, hessian, boost, radius)
            gain = step @ here.gradient
            if gain < (tol if here.value >= bar else max(tol, _HOPELESS_TOL)):
                break

            theta = here.theta + step
            ep_tol = min(_EP_ERROR_SHARE * (gain / len(self.y)) ** 0.5, _ROUGH)
            try:
                new = self.at(theta, _extrapolate(visited, theta), ep_tol)
            except np.linalg.LinAlgError:
                radius = np.abs(step).max() / 2
                continue
            visited = [*visited, (theta, new.posterior.proposal)][-_REMEMBERED:]
            hessian = _updated(hessian, step, here.gradient - new.gradient)

            gain_ahead = new.gradient @ step
            boost = _BOOST if gain_ahead > _STILL_STEEP * gain else 1.0
            if new.value > here.value - _TOLERATED_LOSS * gain:
                here = new
                if gain_ahead > 0:
                    radius = min(2 * radius, _MAX_RADIUS)
            else:
                radius = np.abs(step).max() / 2
        return here

    def _gradient(
        self, posterior: Posterior, K: NDArray, lengths: NDArray, signal: float
    ) -> NDArray:
        """Eq. 5.27. In θ, log K has the derivatives (distance / length)² and 2."""
        W = posterior.kernel_weights(K)
        by_signal = 2 * W.sum()
        # These entries do not move with the lengths, but an outlier's distance would magnify them.
        np.putmask(W, signal**2 * np.exp(_FLOOR + 1) > K, 0)
        np.fill_diagonal(W, 0)
        if len(lengths) == 1:
            return np.append(np.einsum("ij,ij", W, self.squared) / lengths**2, by_signal)
        # For each column z, Σ W_ij (z_i - z_j)² without an array of all the differences.
        Z = self.X / lengths
        totals = W.sum(axis=0) + W.sum(axis=1)
        by_length = (Z * (Z * totals[:, None] - 2 * blas.dgemm(1.0, W.T, Z))).sum(axis=0)
        return np.append(by_length, by_signal)

    def _starts(self, theta: NDArray) -> list[NDArray]:
        """θ, unless the likelihood is flat there; then a broad, a fine and a linear kernel."""
        starts = []
        longest = np.exp(theta[:-1].max())
        if _SHORTEST_START * self.spacing < longest < _LONGEST_START * self.spread:
            starts.append(np.append(theta[:-1], np.clip(theta[-1], *_START_LOG_SIGNALS)))
        for length, signal in (self.spread, 1), (self.spacing, 1), (self.spread, _LINEAR_SIGNAL):
            starts.append(np.log(np.append(np.full(len(theta) - 1, length), signal)))
        return starts


def _squared_distances(X: NDArray) -> NDArray:
    return squareform(pdist(X, "sqeuclidean"))


def _typical_distances(squared: NDArray) -> NDArray:
    """From a row to the next, and between any two."""
    n = len(squared)
    if n == 1:
        return np.ones(2)
    sample = np.sort(squared[:: n // _SAMPLE_ROWS + 1], axis=1)
    return np.sqrt(np.median(sample[:, [1, n // 2]], axis=0))


def _limited_step(here: Point, hessian: NDArray, boost: float, radius: float) -> NDArray:
    """The quasi-Newton step, shortened to the radius and to the signal's bound."""
    headroom = np.log(_MAX_SIGNAL) - here.theta[-1]
    free = np.ones(len(here.theta), bool)
    free[-1] = headroom > _AT_MAX_SIGNAL or here.gradient[-1] < 0
    step = np.zeros(len(here.theta))
    step[free] = boost * np.linalg.solve(hessian[np.ix_(free, free)], here.gradient[free])
    excess = max(np.abs(step).max() / radius, step[-1] / max(headroom, _LEAST_HEADROOM))
    return step / max(excess, 1)


def _updated(hessian: NDArray, step: NDArray, change: NDArray) -> NDArray:
    """The BFGS update, with Powell's damping to keep it positive definite."""
    bent = hessian @ step
    expected = step @ bent
    found = step @ change
    if found < _POWELL_SHARE * expected:
        change = bent + (change - bent) * (1 - _POWELL_SHARE) * expected / (expected - found)
    hessian = hessian + np.outer(change, change) / (change @ step) - np.outer(bent, bent) / expected
    return hessian + _HESSIAN_RIDGE * hessian.trace() * np.eye(len(step))


def _extrapolate(visited: list[tuple[NDArray, NDArray]], theta: NDArray) -> NDArray:
    """Guess the sites at θ. log τ and ν / √τ are nearly linear in it, also for large signals."""
    offsets = np.array([old - theta for old, _ in visited])
    linear = [(np.log(tau), nu / np.sqrt(tau)) for _, (tau, nu) in visited]
    log_tau, ratio = mix(linear, offsets @ offsets.T, ridge=_EXTRAPOLATION_RIDGE)
    prior_precision = np.exp(-2 * theta[-1])
    tau = np.exp(log_tau).clip(LEAST_PRECISION * prior_precision, 1)  # a probit's is below 1
    return np.array([tau, ratio * np.sqrt(tau)])
