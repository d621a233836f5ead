"""The penalized likelihood on the graph.

A row's log odds are its trend t plus a residual r. With the edge weights W, the residuals maximise

    Σ log P(y | t + r) - λ/2 (|r - W r|² + SHRINK |r|²).

This is Eq. 5 of the paper in log odds, with learned edges, and on what the trend leaves over.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

SHRINK = 0.02


def solve_residuals(
    W: sparse.csr_array, trend: NDArray, Y: NDArray, seen: NDArray, smoothing: float, steps: int = 3
) -> NDArray:
    """Solve one problem per column, in which each label has the weight given in `seen`.

    Each Newton step takes six of preconditioned conjugate gradients.
    """
    W, trend, Y, seen = (a.astype(np.float32) for a in (W, trend, Y, seen))
    transposed = W.T
    diagonal = 1 + SHRINK + np.bincount(W.indices, W.data**2, len(Y)).astype(np.float32)[:, None]

    def penalty_gradient(R: NDArray) -> NDArray:
        rough = R - W @ R
        return smoothing * (rough - transposed @ rough + SHRINK * R)

    def dot(A: NDArray, B: NDArray) -> NDArray:
        return np.einsum("ij,ij->j", A, B) + 1e-30

    R, pull = np.zeros_like(Y), np.zeros_like(Y)
    for _ in range(steps):
        P = expit(trend + R)
        # A confidently wrong row has next to no curvature, and would overshoot.
        curvature = seen * np.maximum(P * (1 - P), np.square(Y - P) / 4)
        gradient, inverse = seen * (Y - P) - pull, 1 / (curvature + smoothing * diagonal)
        direction = inverse * gradient
        norm = dot(gradient, direction)
        for _ in range(6):
            bend = penalty_gradient(direction)
            response = bend + curvature * direction
            length = norm / dot(direction, response)
            R += length * direction
            pull += length * bend
            gradient -= length * response
            norm, previous = dot(gradient, scaled := inverse * gradient), norm
            direction = scaled + norm / previous * direction
    return R
