"""The trend: log odds that add up a line and a smooth curve in each column, and levels' effects.

Each class is fitted against the rest by ridge-penalized likelihood. The penalties, one for each
column's line, curve and marks, maximise the evidence by MacKay's updates.
"""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.linalg import lapack
from scipy.special import expit, log_expit

from plc._adaptive.bins import Bins, Views
from plc._adaptive.expansion import LINE, N_KINDS, Expansion, member_rows, screen_terms
from plc._adaptive.training import TrainingSet

_HARMONICS = 4  # of a curve; sharper bends are left to the conjunctions
_MAX_TERMS = 500  # a Newton step costs their cube
_STEP_WORK = 1.5e9  # rows × terms² × classes in a Newton step, beyond which terms are screened
_MIN_TERMS = 60  # that screening keeps, whatever the work
_MANY_CLASSES = 30  # beyond this, one normal model serves all classes
_POOLING = 5.0  # a variance is drawn to that of its kind as by this many observations
_ONE_VARIANCE = 1e9  # so much pooling that all terms of a kind share their variance
_FIRST_VARIANCE = 0.1  # of a weight, before any update
_MAX_VARIANCE = 1e10  # separable classes would raise it for ever
_SETTLED = 0.05  # the updates stop when no variance changes by this share
_LINE_STEPS = 60  # a sharp boundary takes many updates, which are cheap for the lines alone
_ALL_STEPS = 6
_INTERCEPT_PENALTY = 0.01  # next to none, but finite for a class that a fold lacks
_TEMPER = 4.0  # the log odds from which the link bends
_LEAST_RISE = 1e-9  # a chord needs two points
_SHORTEST_STEP = 1e-6  # of a full Newton step


class Trend:
    """One additive model per fold; new rows get their mean."""

    def fit(self, data: TrainingSet, bins: Bins, views: Views) -> Self:
        self.expansion = Expansion(_HARMONICS).fit(bins, views)
        self._normal = data.n_classes > _MANY_CLASSES
        terms = self.expansion.terms(views.take(slice(self.expansion.n_rows)))
        self._shares = data.shares
        members = [self._fit_member(data, terms, fold) for fold in range(data.n_folds)]
        self._weights = np.mean(members, axis=0)

        terms = terms[: data.n_validated]
        self.held_out = np.empty((len(terms), self._weights.shape[1]))
        for fold, weights in enumerate(members):
            held = data.folds[: len(terms)] == fold
            self.held_out[held] = self._link(weights[0] + terms[held] @ weights[1:])
        sizes = np.square(self._weights[1:]).sum(axis=1) * terms.var(axis=0)
        self.relevance = np.sqrt(np.bincount(self.expansion.owners, sizes))
        return self

    def scores(self, views: Views) -> NDArray:
        return self._link(self._weights[0] + self.expansion.terms(views) @ self._weights[1:])

    def contributions(self, views: Views, n_columns: int) -> tuple[NDArray, NDArray]:
        """The score of an average row, and by row, column and class what is added to that."""
        by_column = np.zeros((len(views.bins), n_columns, self._weights.shape[1]))
        terms = self.expansion.terms(views)
        for term, owner in enumerate(self.expansion.owners):
            by_column[:, owner] += terms[:, term, None] * self._weights[1 + term]
        # The link bends the sum, so each column's part is scaled by the slope of the chord.
        intercept = self._weights[0]
        rise = by_column.sum(axis=1)
        rise[np.abs(rise) < _LEAST_RISE] = _LEAST_RISE
        slope = (self._link(intercept + rise) - self._link(intercept)) / rise
        return self._link(intercept), by_column * slope[:, None]

    def _link(self, sums: NDArray) -> NDArray:
        if self._normal:
            return sums
        # Separable classes and outlying rows give odds so extreme that nothing could correct them.
        log_odds = _TEMPER * np.arcsinh(sums / _TEMPER)
        return log_odds if sums.shape[-1] == 1 else log_expit(log_odds)

    def _fit_member(self, data: TrainingSet, terms: NDArray, fold: int) -> NDArray:
        """The intercept and each term's weight, by class, from the rows outside `fold`."""
        rows = member_rows(data, fold, len(terms))
        Y = data.targets(rows)
        affordable = (_STEP_WORK / max(Y.size, 1)) ** 0.5
        limit = _MAX_TERMS if self._normal else int(np.clip(affordable, _MIN_TERMS, _MAX_TERMS))
        kept = screen_terms(terms, data, rows, limit)
        seen = terms[np.ix_(rows, kept)]
        row_weights = data.weights[rows].astype(np.float64)
        if self._normal:
            fitted = fit_normal(seen, Y, row_weights, self._shares)
        else:
            fitted = fit_logistic(
                seen, Y, row_weights, self.expansion.kinds[kept], self.expansion.owners[kept]
            )
        weights = np.zeros((1 + terms.shape[1], Y.shape[1]))
        weights[np.append(0, 1 + kept)] = fitted
        return weights


def fit_normal(terms: NDArray, Y: NDArray, row_weights: NDArray, shares: NDArray) -> NDArray:
    """Normal classes with one covariance. Each mean and the covariance get one row's prior."""
    membership = sparse.csr_array(Y * row_weights[:, None])
    means = membership.T @ terms / (membership.sum(axis=0)[:, None] + 1)
    within = (terms - Y @ means) * np.sqrt(row_weights)[:, None]
    n_terms = terms.shape[1]
    covariance = (within.T @ within + n_terms * np.eye(n_terms)) / (len(terms) + n_terms)
    slopes = linalg.solve(covariance, means.T, assume_a="pos")
    return np.vstack([np.log(shares) - (means.T * slopes).sum(axis=0) / 2, slopes])


def fit_logistic(
    terms: NDArray, Y: NDArray, row_weights: NDArray, kinds: NDArray, owners: NDArray
) -> NDArray:
    """The intercept and each term's weight, for each column of Y."""
    design = np.column_stack([np.ones(len(terms)), terms])
    Y = np.ascontiguousarray(Y.T, dtype=np.float64)
    weights = np.zeros((len(Y), design.shape[1]))
    positives = Y @ row_weights
    weights[:, 0] = np.log((positives + 0.5) / (row_weights.sum() - positives + 0.5))
    variances = np.full(len(kinds), _FIRST_VARIANCE)
    families = np.unique(N_KINDS * owners + kinds, return_inverse=True)[1]

    # Lines first: curves would soak up a sharp linear boundary before its penalty had fallen.
    stages = [
        (kinds == LINE, _ONE_VARIANCE, _LINE_STEPS),
        (np.ones(len(kinds), bool), _POOLING, _ALL_STEPS),
    ]
    for chosen, pooling, steps in stages:
        columns = np.append(True, chosen)
        part = np.ascontiguousarray(design[:, columns])
        fitted = weights[:, columns]
        for step in range(steps):
            penalties = np.append(_INTERCEPT_PENALTY, 1 / variances[chosen])
            # How far the data determines each weight: γ = 1 - penalty × posterior variance.
            determined = np.zeros(len(penalties))
            for y, w in zip(Y, fitted, strict=True):
                determined += 1 - penalties * newton_step(part, y, row_weights, w, penalties)
            if step == 0:
                continue
            squares = np.square(fitted[:, 1:]).sum(axis=0)
            new = _mackay(squares, determined[1:], kinds[chosen], families[chosen], pooling)
            settled = (np.abs(new - variances[chosen]) < _SETTLED * new).all()
            variances[chosen] = new
            if settled:
                break
        weights[:, columns] = fitted
    return weights.T


def _mackay(
    squares: NDArray, determined: NDArray, kinds: NDArray, families: NDArray, pooling: float
) -> NDArray:
    """A family's variance is its squared weights over the number that the data determines."""

    def total(values: NDArray, labels: NDArray) -> NDArray:
        return np.bincount(labels, values)[labels]

    determined = np.maximum(determined, 0)
    # The small additions stand in where a kind has no evidence at all.
    pooled = (total(squares, kinds) + 1e-3) / (total(determined, kinds) + 0.1)
    own = (total(squares, families) + pooling * pooled) / (total(determined, families) + pooling)
    return np.minimum(own, _MAX_VARIANCE)


def newton_step(
    design: NDArray, y: NDArray, row_weights: NDArray, w: NDArray, penalties: NDArray
) -> NDArray:
    """Improve w in place, and return its posterior variances."""
    log_odds = design @ w
    p = expit(log_odds)
    # H = X' diag(p (1 - p)) X + penalties, a little more so that rounding cannot make it singular.
    weighted = design * np.sqrt(row_weights * p * (1 - p))[:, None]
    hessian = weighted.T @ weighted
    hessian.flat[:: len(w) + 1] += penalties + 1e-12 * hessian.diagonal()
    # H⁻¹ = root' root, and the step is H⁻¹ (X'(y - p) - penalties × w).
    root = lapack.dtrtri(lapack.dpotrf(hessian.T, lower=True)[0], lower=True)[0]
    step = root.T @ (root @ (design.T @ (row_weights * (y - p)) - penalties * w))
    move = design @ step

    def objective(size: float) -> float:
        likelihood = row_weights @ log_expit((2 * y - 1) * (log_odds + size * move))
        return likelihood - penalties @ np.square(w + size * step) / 2

    size = 1.0
    if np.abs(move).max(initial=0) > 1:  # shorter steps cannot overshoot
        before = objective(0)
        while size > _SHORTEST_STEP and objective(size) < before:
            size /= 2
    w += size * step
    return np.einsum("ij,ij->j", root, root)
