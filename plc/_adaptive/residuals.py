"""The penalized likelihood on the graph.

A row's log odds are its trend t plus a residual r. With the edge weights W, the residuals maximise

    Σ log P(y | t + r) - λ/2 (|r - W r|² + SHRINK |r|²).

This is Eq. 5 of the paper in log odds, with learned edges, and on what the trend leaves over.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

SHRINK = 0.02  # draws the residuals to zero where no label is near
_CONJUGATE_STEPS = 6  # in each Newton step; the next one makes up for what they leave
_TINY = 1e-30  # a problem that is already solved would divide zero by zero


def solve_residuals(
    W: sparse.csr_array, trend: NDArray, Y: NDArray, seen: NDArray, smoothing: float, steps: int = 3
) -> NDArray:
    """Solve one problem per column, in which each label has the weight given in `seen`.

    Each of the Newton `steps` is found by conjugate gradients, with the Hessian's diagonal as the
    preconditioner.
    """
    W, trend, Y, seen = (a.astype(np.float32) for a in (W, trend, Y, seen))
    transposed = W.T
    # The penalty is λ/2 r'Qr, with Q = (I - W)'(I - W) + SHRINK I. This is Q's diagonal.
    column_squares = np.bincount(W.indices, W.data**2, len(Y)).astype(np.float32)
    diagonal = 1 + SHRINK + column_squares[:, None]

    def penalty_gradient(R: NDArray) -> NDArray:
        rough = R - W @ R
        return smoothing * (rough - transposed @ rough + SHRINK * R)

    def dot(A: NDArray, B: NDArray) -> NDArray:
        return np.einsum("ij,ij->j", A, B) + _TINY

    R = np.zeros_like(Y)
    pull = np.zeros_like(Y)  # λQR, kept up as R moves
    for _ in range(steps):
        P = expit(trend + R)
        # A confidently wrong row has next to no curvature, and would overshoot.
        curvature = seen * np.maximum(P * (1 - P), np.square(Y - P) / 4)
        gradient = seen * (Y - P) - pull
        preconditioner = 1 / (curvature + smoothing * diagonal)
        direction = preconditioner * gradient
        norm = dot(gradient, direction)
        for _ in range(_CONJUGATE_STEPS):
            bend = penalty_gradient(direction)
            response = bend + curvature * direction  # the Hessian times the direction
            length = norm / dot(direction, response)
            R += length * direction
            pull += length * bend
            gradient -= length * response
            scaled = preconditioner * gradient
            previous = norm
            norm = dot(gradient, scaled)
            direction = scaled + norm / previous * direction
    return R
