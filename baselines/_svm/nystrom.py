"""An approximate machine for many rows: its weights sit on a few of them, the landmarks.

Projected on the landmarks (Williams and Seeger, 2001), every row becomes a vector of features and
the machine a linear one. With the hinge's corner rounded off, Newton's method finds that in a few
steps (Chapelle, 2007).
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, eigh
from scipy.optimize import brentq

from plc.baselines._svm.rbf import RadialKernel

_LEAST_EIGENVALUE = 1e-4  # fainter directions drown in float32's rounding
_ROUNDING = 0.5  # the loss is a parabola for margins within this of 1
_INTERCEPT_FEATURE = 10.0  # large, so that the penalty hardly holds the intercept back
_BLOCK = 2048  # rows copied at once
_HESSIAN_ROWS = 16_000  # a sample of this size gives nearly the same steps as all rows
_TOL = 1e-4  # the share of the objective that a step must promise
_MAX_STEPS = 40  # about ten are usual
_LONGEST_STEP = 4.0  # in units of Newton's
_RIDGE = 1e-6  # of the Hessian's diagonal: more than float32's rounding could take from it


def fit_on_landmarks(
    X: NDArray, y: NDArray, landmarks: NDArray, gamma: float, C: float
) -> tuple[NDArray, float]:
    """The weights of the rows `landmarks`, and the intercept, for labels y = ±1."""
    kernel = np.vstack([values for _, values in RadialKernel(landmarks, landmarks).blocks(gamma)])
    eigenvalues, vectors = eigh(kernel, driver="evd", overwrite_a=True)
    kept = eigenvalues > _LEAST_EIGENVALUE
    whitening = (vectors[:, kept] / np.sqrt(eigenvalues[kept])).astype(np.float32)
    del kernel, vectors

    features = np.empty((len(X), whitening.shape[1] + 1), np.float32)
    features[:, -1] = _INTERCEPT_FEATURE
    for start in range(0, len(X), _BLOCK):
        block = slice(start, start + _BLOCK)
        features[block, :-1] = RadialKernel(X[block], landmarks).matrix(gamma) @ whitening
    w = _linear_machine(features, y, C)
    return whitening @ w[:-1], float(_INTERCEPT_FEATURE * w[-1])


def _linear_machine(features: NDArray, y: NDArray, C: float) -> NDArray:
    """Minimise |w|² / 2 + C Σ loss(y w·x)."""
    w = np.zeros(features.shape[1])
    margins = np.zeros(len(y))
    curved = np.arange(len(y))  # no margin is on the parabola yet, so the first step takes all
    for _ in range(_MAX_STEPS):
        pulls = _pulls(margins)
        gradient = w - C * ((pulls * y).astype(np.float32) @ features)
        step = -cho_solve(cho_factor(_hessian(features, curved, C), overwrite_a=True), gradient)
        changes = y * (features @ step.astype(np.float32))
        length = _best_length(w, step, margins, changes, C)
        w += length * step
        margins += length * changes
        objective = w @ w / 2 + C * np.maximum(1 - margins, 0).sum()
        if -gradient @ step < _TOL * objective:
            break
        curved = np.flatnonzero(np.abs(1 - margins) < _ROUNDING)
    return w


def _pulls(margins: NDArray) -> NDArray:
    """Minus the derivative of the rounded hinge."""
    return np.clip((1 + _ROUNDING - margins) / (2 * _ROUNDING), 0, 1)


def _hessian(features: NDArray, curved: NDArray, C: float) -> NDArray:
    stride = len(curved) // _HESSIAN_ROWS + 1
    sample = curved[::stride]
    hessian = np.zeros((features.shape[1], features.shape[1]))
    for start in range(0, len(sample), _BLOCK):
        rows = features[sample[start : start + _BLOCK]]
        hessian += rows.T @ rows
    hessian *= stride * C / (2 * _ROUNDING)
    np.fill_diagonal(hessian, (1 + _RIDGE) * hessian.diagonal() + 1)
    return hessian


def _best_length(w: NDArray, step: NDArray, margins: NDArray, changes: NDArray, C: float) -> float:
    def slope(length: float) -> float:
        return (w + length * step) @ step - C * _pulls(margins + length * changes) @ changes

    if slope(0.0) >= 0:
        return 0.0
    if slope(_LONGEST_STEP) <= 0:
        return _LONGEST_STEP
    return brentq(slope, 0.0, _LONGEST_STEP)
