"""The metric: a linear map of the terms under which a row's near neighbours predict its label.

A row picks a neighbour with odds exp(-distance). The map is exp(scale + gain of the term's column)
times a matrix, and raises the penalized log probability that the pick is of the row's class.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plc._adaptive.arithmetic import exp_of_negative, vectorised
from plc._adaptive.expansion import CURVE

_DIMENSIONS = 32  # of the points: whole vectors, and few enough for quick distances
_FIRST_SPREAD = 6.0  # of the rows around their mean
_BATCH = 256  # rows predicted in a step
_SMALL_BATCH = 128  # where the pool holds most of the rows anyway
_POOL = 768  # rows that they may pick from
_LABEL_NOISE = 0.01  # keeps one hopeless row from steering the metric
_SMOOTHING = 1e-3  # added to squared distances, whose root has no slope at zero
_FAR = 1e9  # the distance to a row that may not be picked
_MAX_EXPONENT = 8  # separable classes would raise the gains for ever
# The gains move much faster than the matrix, so that idle columns fade before they are fitted.
_MATRIX_RATE = 0.007
_GAIN_RATE = 0.1
# On leaving the start, against the log likelihood of all rows: so they matter on small tables.
_MATRIX_PENALTY = 10.0
_GAIN_PENALTY = 3.0
_AVERAGING = 8  # the result averages about the last eighth of the steps
# What Adam keeps of its running means in each step. Its usual memory is longer than these fits.
_MOMENTUM_DECAY = 0.8
_SQUARES_DECAY = 0.98
_EPSILON = 1e-7  # for a gradient of zero


class Examples(NamedTuple):
    terms: NDArray
    y: NDArray
    weights: NDArray
    units: NDArray

    def take(self, rows: NDArray | slice) -> "Examples":
        return Examples(self.terms[rows], self.y[rows], self.weights[rows], self.units[rows])


class _Adam:
    """Steps of about `rate`, with one scale for each row of a matrix."""

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self.momentum: NDArray | float = 0.0
        self.squares: NDArray | float = 0.0
        self.n_steps = 0

    def step(self, gradient: NDArray) -> NDArray:
        self.n_steps += 1
        squares = np.square(gradient)
        if gradient.ndim == 2:
            squares = squares.mean(axis=1, keepdims=True)
        self.momentum = _MOMENTUM_DECAY * self.momentum + (1 - _MOMENTUM_DECAY) * gradient
        self.squares = _SQUARES_DECAY * self.squares + (1 - _SQUARES_DECAY) * squares
        typical = np.sqrt(self.squares / (1 - _SQUARES_DECAY**self.n_steps))
        return self.rate * self.momentum / (typical + _EPSILON)


class LearnedMetric:
    """Starts as a random rotation of the lines and marks; `improve` takes steps from there."""

    def __init__(
        self, examples: Examples, kinds: NDArray, owners: NDArray, rng: np.random.Generator
    ) -> None:
        self._examples = examples
        self._owners = np.unique(owners, return_inverse=True)[1]
        self._rng = rng
        straight = kinds != CURVE
        n_straight = int(straight.sum())
        rotation = np.linalg.qr(rng.normal(size=(max(n_straight, _DIMENSIONS), _DIMENSIONS)))[0]
        self._start = np.zeros((len(kinds), _DIMENSIONS), np.float32)
        self._start[straight] = rotation[:n_straight] * max(n_straight / _DIMENSIONS, 1) ** 0.5
        self._matrix = self._start.copy()
        spread = np.square(examples.terms[:_POOL, straight]).sum() / len(examples.y[:_POOL])
        self._gains = np.zeros(self._owners.max() + 2)  # the last is the scale
        self._gains[-1] = np.log(_FIRST_SPREAD / (spread + 1e-3) ** 0.5)
        self._matrix_steps = _Adam(_MATRIX_RATE)
        self._gain_steps = _Adam(_GAIN_RATE)
        self._shares = (np.bincount(examples.y) / len(examples.y)).astype(np.float32)
        self.map = self._factors() * self._matrix

    def improve(self, n_steps: int) -> None:
        n_rows = len(self._examples.y)
        batch_size = _SMALL_BATCH if n_rows < 2 * _POOL else _BATCH
        for _ in range(n_steps):
            pool = self._examples.take(self._rng.choice(n_rows, min(_POOL, n_rows), replace=False))
            factors = self._factors()
            current = factors * self._matrix
            by_map = likelihood_gradient(current, pool, batch_size, self._shares)

            # The chain rule, through map = exp(scale + gain) × matrix, and then the penalties.
            by_gain: NDArray = np.bincount(self._owners, (by_map * current).sum(axis=1))
            by_scale = by_gain.sum()
            by_gain -= _GAIN_PENALTY / n_rows * self._gains[:-1]
            by_matrix = by_map * factors - _MATRIX_PENALTY / n_rows * (self._matrix - self._start)
            self._gains += self._gain_steps.step(np.append(by_gain, by_scale))
            self._matrix += self._matrix_steps.step(by_matrix)

            newest = _AVERAGING / (self._gain_steps.n_steps + _AVERAGING - 1)
            self.map = self.map + newest * (self._factors() * self._matrix - self.map)

    def _factors(self) -> NDArray:
        exponents = np.minimum(self._gains[self._owners] + self._gains[-1], _MAX_EXPONENT)
        return np.exp(exponents, dtype=np.float32)[:, None]


def likelihood_gradient(
    matrix: NDArray, pool: Examples, batch_size: int, shares: NDArray
) -> NDArray:
    """Of the first rows' mean log likelihood, when they pick from the pool's other units."""
    points = pool.terms @ matrix
    norms = np.einsum("ij,ij->i", points, points)
    batch = points[:batch_size]
    products = batch @ points.T
    distances = np.empty_like(products)
    to_distances(products, norms, norms, distances)
    _keep_apart(distances, pool.units)
    pull = products  # its memory is free again
    to_odds(distances, distances.min(axis=1), pool.weights, pull)
    _to_pull(pull, distances, pool.y, pool.weights, _LABEL_NOISE * shares[pool.y])

    # Each pair's pull draws its two points together: ∂/∂p_j = Σ_i pull_ij (p_i - p_j).
    ones = np.ones(len(points), np.float32)  # BLAS sums faster than NumPy
    by_point = pull.T @ batch - (ones[:batch_size] @ pull)[:, None] * points
    by_point[:batch_size] += pull @ points - (pull @ ones)[:, None] * batch
    return pool.terms.T @ by_point / len(batch)


@vectorised
def to_distances(
    products: NDArray, row_norms: NDArray, column_norms: NDArray, out: NDArray
) -> None:
    for i in range(len(products)):
        norm = row_norms[i]
        for j in range(products.shape[1]):
            squared = np.float32(norm + column_norms[j] - products[i, j] - products[i, j])
            out[i, j] = np.sqrt(max(squared, np.float32(0)) + np.float32(_SMOOTHING))


@vectorised
def to_odds(distances: NDArray, nearest: NDArray, weights: NDArray, out: NDArray) -> None:
    for i in range(len(distances)):
        least = nearest[i]
        for j in range(distances.shape[1]):
            out[i, j] = weights[j] * exp_of_negative(least - distances[i, j])


@vectorised
def _keep_apart(distances: NDArray, units: NDArray) -> None:
    for i in range(len(distances)):
        for j in range(distances.shape[1]):
            distances[i, j] = np.float32(_FAR) if units[i] == units[j] else distances[i, j]


@vectorised
def _to_pull(
    odds: NDArray, distances: NDArray, y: NDArray, weights: NDArray, floors: NDArray
) -> None:
    """Replace the odds by the log likelihood's derivative in -distance, over the distance."""
    zero = np.float32(0)
    for i in range(len(odds)):
        label = y[i]
        total = np.float32(1e-30)
        right = zero
        for j in range(odds.shape[1]):
            total += odds[i, j]
            right += odds[i, j] if y[j] == label else zero
        right /= total
        factor = weights[i] / (total * (right + floors[i]))
        for j in range(odds.shape[1]):
            surprise = np.float32(1) - right if y[j] == label else -right
            odds[i, j] *= factor * surprise / distances[i, j]
