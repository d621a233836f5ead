"""Equations 5 and 10 to 16 of Al-Ani and Atiya (2010), compiled.

`graph[m]` lists row m's neighbours, nearest first. `P[m, g]` is its posterior for class g,
`K[m]` its number of neighbours, and `sizes` holds the candidates for K in ascending order.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plc._core.compiled import compiled

_TIED = 1e-12  # errors this close are equal but for rounding, and the smaller K wins


class Solution(NamedTuple):
    P: NDArray
    K: NDArray
    errors: NDArray  # E_mj of Eq. 14, at the final posteriors
    objective: float  # J of Eq. 5
    sweeps: int
    converged: bool


@compiled(error_model="numpy")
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
    n, n_classes = len(y), len(classes)
    P, K = np.full((n, n_classes), 1 / n_classes), np.full(n, first_k)
    errors, step = np.empty((n, len(sizes))), np.empty(n_classes)
    totals, shares = np.empty(sizes[-1]), 1 / sizes
    # S(x_m) is never listed: each row adds its changes to its neighbours' running sums.
    S, reverse_sum = np.zeros(n, np.int64), np.zeros((n, n_classes))

    def link(m: int, start: int, stop: int, sign: int) -> None:
        for i in range(start, stop):
            other = graph[m, i]
            S[other] += sign
            for g in range(n_classes):
                reverse_sum[other, g] += sign * P[m, g]

    def update_errors(m: int) -> None:  # Eq. 14
        total, h = 0.0, y[m]
        for i in range(len(totals)):
            totals[i] = total = total + P[graph[m, i], h]
        for j in range(len(sizes)):
            errors[m, j] = 1 - totals[sizes[j] - 1] * shares[j]

    for m in range(n):
        link(m, 0, first_k, 1)
    sweeps, change = 0, np.inf
    while change > tol and sweeps < max_sweeps:
        change = 0.0
        for m in range(n):
            h, k, around = y[m], K[m], K[m] + S[m]
            total = reverse_sum[m, h]
            for i in range(k):
                total += P[graph[m, i], h]
            mean = total / around  # Eq. 11
            p = 0.5 * mean + 0.5 * np.sqrt(mean**2 + 2 * k / (smoothing * around))  # Eq. 10
            p = min(p, 1.0)  # Eq. 12
            if p < 1 or P[m, h] < 1:
                for g in range(n_classes):
                    step[g] = 1 - p  # Eq. 13
                if n_classes > 2 and p < 1:  # the others share it as they do among the neighbours
                    for g in range(n_classes):
                        step[g] = max(reverse_sum[m, g], 0.0)
                    for i in range(k):
                        other = graph[m, i]
                        for g in range(n_classes):
                            step[g] += P[other, g]
                    for g in range(n_classes):
                        step[g] *= (1 - p) / (around - total)
                step[h] = p
                for g in range(n_classes):
                    step[g], P[m, g] = step[g] - P[m, g], step[g]
                    change = max(change, abs(step[g]))
                for i in range(k):
                    other = graph[m, i]
                    for g in range(n_classes):
                        reverse_sum[other, g] += step[g]
            if sweeps < adapt_sweeps and len(sizes) > 1:
                update_errors(m)
                K[m] = sizes[_smallest(errors, m)]
                link(m, min(k, K[m]), max(k, K[m]), 1 if K[m] > k else -1)
        sweeps += 1

    objective = 0.0
    for m in range(n):
        update_errors(m)
        roughness = 0.0
        for i in range(K[m]):
            roughness += (P[m, y[m]] - P[graph[m, i], y[m]]) ** 2
        objective += np.log(P[m, y[m]]) - smoothing * roughness / K[m]  # Eq. 5
    return Solution(P, K, errors, objective, sweeps, change <= tol)


@compiled(error_model="numpy")
def classify(
    graph: NDArray, P: NDArray, errors: NDArray, mean_errors: NDArray, sizes: NDArray, n_local: int
) -> NDArray:
    """The posteriors of new rows, whose neighbours among the training rows are in `graph`."""
    proba = np.zeros((len(graph), P.shape[1]))
    both = np.empty((2, len(sizes)))  # mean errors: over the neighbourhood Q, and over all rows
    threshold = 0.0
    for j in range(len(sizes)):
        both[1, j] = mean_errors[j]
        threshold += mean_errors[j] / len(sizes)
    best_overall = _smallest(both, 1)
    for m in range(len(graph)):
        for j in range(len(sizes)):
            total = 0.0
            for i in range(n_local):
                total += errors[graph[m, i], j]
            both[0, j] = total / n_local
        best = _smallest(both, 0)
        k = sizes[best if both[0, best] < threshold else best_overall]  # Eq. 15
        for g in range(P.shape[1]):
            total = 0.0
            for i in range(k):
                total += P[graph[m, i], g]
            proba[m, g] = total / k  # Eq. 16
    return proba


@compiled(inline="always")
def _smallest(errors: NDArray, m: int) -> int:
    best, least = 0, errors[m, 0]
    for j in range(1, errors.shape[1]):
        if errors[m, j] < least - _TIED:
            best, least = j, errors[m, j]
    return best
