"""Equations 5 and 10 to 16 of Al-Ani and Atiya (2010), compiled.

`graph[m]` lists row m's neighbours, nearest first. `P[m, g]` is its posterior for class g,
`K[m]` its number of neighbours, and `sizes` holds the candidates for K in ascending order.

S(x_m) is the set of rows that count m among their neighbours. It is never listed: each row adds
its changes to its neighbours' `reverse_sums`, and is counted in their `reverse_counts`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plc._core.compiled import compiled

_TIED = 1e-12  # errors this close are equal but for rounding, and the smaller K wins

_loop = compiled(error_model="numpy")


class Solution(NamedTuple):
    P: NDArray
    K: NDArray
    errors: NDArray  # E_mj of Eq. 14, at the final posteriors
    objective: float  # J of Eq. 5
    sweeps: int
    converged: bool


@_loop
def solve(
    graph: NDArray,
    y: NDArray,
    classes: tuple[int, ...] | NDArray,
    sizes: NDArray,
    smoothing: float,
    first_k: int,
    adapt_sweeps: int,
    tol: float,
    max_sweeps: int,
) -> Solution:
    """Sweep the rows in order until no posterior moves by more than `tol`.

    Only the length of `classes` matters. That of a tuple is compiled in, which unrolls the loops.
    """
    n = len(y)
    n_classes = len(classes)
    P = np.full((n, n_classes), 1 / n_classes)
    K = np.full(n, first_k)
    errors = np.empty((n, len(sizes)))
    reverse_counts = np.zeros(n, np.int64)
    reverse_sums = np.zeros((n, n_classes))
    new = np.empty(n_classes)  # a row's next posteriors, and then their change
    running_sums = np.empty(sizes[-1])
    shares = 1 / sizes

    # The steps are closures, since numba counts the references to every array that it passes on.
    def link(m: int, start: int, stop: int, sign: int) -> None:
        """Enter row m in S(x) of some of its neighbours or, with sign -1, remove it."""
        for i in range(start, stop):
            other = graph[m, i]
            reverse_counts[other] += sign
            for g in range(n_classes):
                reverse_sums[other, g] += sign * P[m, g]

    def share_out(m: int, rest: float, others_total: float) -> None:
        """Eq. 13. Several other classes share the rest as they do among the neighbours."""
        if n_classes == 2 or rest == 0:
            for g in range(n_classes):
                new[g] = rest
        else:
            for g in range(n_classes):
                new[g] = max(reverse_sums[m, g], 0.0)
            for i in range(K[m]):
                other = graph[m, i]
                for g in range(n_classes):
                    new[g] += P[other, g]
            for g in range(n_classes):
                new[g] *= rest / others_total

    def adopt(m: int) -> float:
        """Give row m the posteriors `new`, and return their largest change."""
        largest = 0.0
        for g in range(n_classes):
            change = new[g] - P[m, g]
            P[m, g] = new[g]
            new[g] = change
            largest = max(largest, abs(change))
        for i in range(K[m]):
            other = graph[m, i]
            for g in range(n_classes):
                reverse_sums[other, g] += new[g]
        return largest

    def update_errors(m: int) -> None:
        """Eq. 14: how badly each K of its neighbours predicts row m's class."""
        own_class = y[m]
        total = 0.0
        for i in range(len(running_sums)):
            total += P[graph[m, i], own_class]
            running_sums[i] = total
        for j in range(len(sizes)):
            errors[m, j] = 1 - running_sums[sizes[j] - 1] * shares[j]

    for m in range(n):
        link(m, 0, first_k, 1)
    sweeps = 0
    largest_change = np.inf
    while largest_change > tol and sweeps < max_sweeps:
        largest_change = 0.0
        for m in range(n):
            h = y[m]
            k = K[m]
            n_around = k + reverse_counts[m]
            total = reverse_sums[m, h]
            for i in range(k):
                total += P[graph[m, i], h]
            mean = total / n_around  # Eq. 11
            p = min(_equation_10(mean, k, n_around, smoothing), 1.0)  # Eq. 12
            if p < 1 or P[m, h] < 1:
                share_out(m, 1 - p, n_around - total)
                new[h] = p
                largest_change = max(largest_change, adopt(m))
            if sweeps < adapt_sweeps and len(sizes) > 1:
                update_errors(m)
                K[m] = sizes[_smallest(errors, m)]
                link(m, min(k, K[m]), max(k, K[m]), 1 if K[m] > k else -1)
        sweeps += 1

    for m in range(n):
        update_errors(m)
    objective = _equation_5(graph, y, P, K, smoothing)
    return Solution(P, K, errors, objective, sweeps, largest_change <= tol)


@_loop
def _equation_10(mean: float, k: int, n_around: int, smoothing: float) -> float:
    """A row's best posterior for its own class, given that class's mean posterior around it."""
    return 0.5 * mean + 0.5 * np.sqrt(mean**2 + 2 * k / (smoothing * n_around))


@_loop
def _equation_5(graph: NDArray, y: NDArray, P: NDArray, K: NDArray, smoothing: float) -> float:
    """The log likelihood, less the penalty on roughness."""
    objective = 0.0
    for m in range(len(y)):
        own = P[m, y[m]]
        roughness = 0.0
        for i in range(K[m]):
            roughness += (own - P[graph[m, i], y[m]]) ** 2
        objective += np.log(own) - smoothing * roughness / K[m]
    return objective


@_loop
def classify(
    graph: NDArray, P: NDArray, errors: NDArray, mean_errors: NDArray, sizes: NDArray, n_local: int
) -> NDArray:
    """The posteriors of new rows, whose neighbours among the training rows are in `graph`."""
    proba = np.zeros((len(graph), P.shape[1]))
    local_errors = np.empty((1, len(sizes)))  # their mean over the neighbourhood Q
    best_overall = _smallest(mean_errors[None], 0)
    threshold = 0.0
    for j in range(len(sizes)):
        threshold += mean_errors[j] / len(sizes)

    for m in range(len(graph)):
        # Eq. 15: the K that is best nearby, if it is good enough there.
        for j in range(len(sizes)):
            total = 0.0
            for i in range(n_local):
                total += errors[graph[m, i], j]
            local_errors[0, j] = total / n_local
        best = _smallest(local_errors, 0)
        k = sizes[best if local_errors[0, best] < threshold else best_overall]
        # Eq. 16: the mean posterior of that many neighbours.
        for g in range(P.shape[1]):
            total = 0.0
            for i in range(k):
                total += P[graph[m, i], g]
            proba[m, g] = total / k
    return proba


@compiled(inline="always")
def _smallest(errors: NDArray, m: int) -> int:
    """The place of the least of `errors[m]`."""
    best = 0
    least = errors[m, 0]
    for j in range(1, errors.shape[1]):
        if errors[m, j] < least - _TIED:
            best = j
            least = errors[m, j]
    return best
