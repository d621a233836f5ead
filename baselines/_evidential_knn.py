"""Denoeux's evidential K-NN, with Zouhal and Denoeux's optimisation of γ."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize

from plc._core import parameters as check
from plc._core.folds import group_codes
from plc._core.neighbors import EuclideanSearch, Neighbors, class_sums
from plc._core.threads import map_blocks
from plc.baselines._tuned_knn import NeighborClassifier

_NEIGHBORS_AT_ONCE = 1 << 22  # bounds the memory where a group is large


class EvidentialKNNClassifier(NeighborClassifier):
    """Nearest neighbours as pieces of evidence, combined by Dempster's rule.

    A neighbour of class q at distance d puts the mass α exp(-γ_q² d²) on q, and the rest on
    "don't know" [1]_. `predict_proba` shares that last mass evenly among the classes.

    Parameters
    ----------
    n_neighbors : int or sequence of int, default=(3, 5, ..., 25)
        K, or candidates for it, among which it chooses as `TunedKNNClassifier` does.
    alpha : float, default=0.95
        The mass from a neighbour at distance zero; below 1.
    gamma : float or array-like of shape (n_classes,), default=None
        γ, an inverse distance as in R's `evclass`. None takes it from the neighbours' distances.
    optimize : bool, default=True
        Whether to go on from `gamma` to the least leave-one-out squared error [2]_.
    cv : int or cross-validation generator, default=5
        The number of stratified folds, or a splitter.
    scoring : str or callable, default=None
        What the choice maximises: a scorer as in `GridSearchCV`. None is accuracy.
    preprocessor : transformer, default=None
        Applied to `X` first. Unlike an earlier step of a pipeline, it is fitted anew inside each
        fold, so that no validation row shapes it.
    random_state : int, RandomState or None, default=0
        Seeds the folds.
    n_jobs : int, default=None
        Threads for the neighbour search. None uses as many as BLAS may; -1 uses every core.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    n_neighbors_ : int
        The K chosen.
    best_params_ : dict
        What was chosen, under the parameters' names.
    gamma_ : ndarray of shape (n_classes,)
        The γ used.
    loss_ : float
        Half the mean leave-one-out squared error of the probabilities.

    References
    ----------
    .. [1] T. Denoeux, "A k-nearest neighbor classification rule based on Dempster-Shafer theory",
       IEEE Transactions on Systems, Man, and Cybernetics, 1995.
    .. [2] L. M. Zouhal and T. Denoeux, "An evidence-theoretic k-NN rule with parameter
       optimization", IEEE Transactions on Systems, Man, and Cybernetics C, 1998.

    Examples
    --------
    >>> from plc.baselines import EvidentialKNNClassifier
    >>> model = EvidentialKNNClassifier(n_neighbors=2, gamma=1.0, optimize=False)
    >>> model = model.fit([[0], [1], [4], [5]], ["a", "a", "b", "b"])
    >>> model.predict_mass([[0], [50]]).round(2).tolist()
    [[0.97, 0.0, 0.03], [0.0, 0.0, 1.0]]
    """

    def __init__(
        self,
        n_neighbors: int | Sequence[int] = check.ODD_3_TO_25,
        *,
        alpha: float = 0.95,
        gamma: ArrayLike | None = None,
        optimize: bool = True,
        cv: Any = 5,
        scoring: str | Callable | None = None,
        preprocessor: Any = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.alpha = alpha
        self.gamma = gamma
        self.optimize = optimize
        self.cv = cv
        self.scoring = scoring
        self.preprocessor = preprocessor
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose K and γ.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training rows.
        y : array-like of shape (n_samples,)
            Labels.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same value, such as one patient's, stay in the same fold.

        Returns
        -------
        self
        """
        rows, codes = self._training_set(self._fit_preprocessor(X, y), y)
        self._alpha = check.positive("alpha", self.alpha, below=1)
        self._choose_k(X, rows, codes, groups, available=len(rows) - 1)
        self._X = rows
        self._y = codes
        self._search = EuclideanSearch(rows)
        neighbors = self._neighbors_of_others(rows, group_codes(groups, self._order))
        labels, squared = self._measure(rows, neighbors)
        if self.gamma is None:
            typical = np.median(squared[squared > 0]) if squared.any() else 1.0
            gamma = np.full(len(self.classes_), typical**-0.5)
        else:
            gamma = check.positives("gamma", self.gamma, size=len(self.classes_))
        if check.flag("optimize", self.optimize):
            gamma = _best_gamma(labels, squared, codes, self._alpha, gamma)
        self.gamma_, self.loss_ = gamma, loss(labels, squared, codes, self._alpha, gamma)[0]
        return self

    def predict_mass(self, X: ArrayLike) -> NDArray:
        """Combine the neighbours' evidence.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            New rows.

        Returns
        -------
        ndarray of shape (n_samples, n_classes + 1)
            The mass on each of `classes_` and, last, on "don't know". Rows sum to one.
        """
        evidence = self._evidence(self._queries(X))
        return np.column_stack(_masses(*evidence)[:2])

    def _posteriors(self, X: NDArray) -> NDArray:
        return _decisive(*self._evidence(X))

    def _neighbors_of_others(self, rows: NDArray, groups: NDArray | None) -> Neighbors:
        """Each training row's neighbours, without itself or, as for a new row, its whole group."""
        k = self.n_neighbors_
        if groups is None or not groups.any():
            return self._search.among_rows(rows, k, self.n_jobs)
        largest = np.bincount(groups).max()
        k = min(k, len(rows) - largest)

        def others(block: slice) -> NDArray:
            found = self._search.query(rows[block], k + largest, self.n_jobs)
            foreign = groups[found.indices] != groups[block, None]
            return found.keys[foreign & (foreign.cumsum(axis=1) <= k)].reshape(-1, k)

        size = _NEIGHBORS_AT_ONCE // (k + largest)
        return Neighbors(np.vstack(map_blocks(others, len(rows), size, n_jobs=1)))

    def _evidence(self, X: NDArray) -> tuple[NDArray, NDArray, float, NDArray]:
        neighbors = self._search.query(X, self.n_neighbors_, self.n_jobs)
        return *self._measure(X, neighbors), self._alpha, self.gamma_

    def _measure(self, X: NDArray, neighbors: Neighbors) -> tuple[NDArray, NDArray]:
        """The neighbours' labels, and their squared distances in full precision."""
        graph = neighbors.indices

        def squared(block: slice) -> NDArray:
            differences = self._X[graph[block]] - X[block, None]
            return np.einsum("ijk,ijk->ij", differences, differences)

        size = (1 << 16) // (graph.shape[1] * X.shape[1])
        return self._y[graph], np.vstack(map_blocks(squared, len(X), size, n_jobs=1))


def _masses(labels: NDArray, squared: NDArray, alpha: float, gamma: NDArray) -> tuple[NDArray, ...]:
    """The masses on the classes and on "don't know", and each neighbour's own support."""
    support = alpha * np.exp(np.maximum(-np.square(gamma)[labels] * squared, -700))
    # By Dempster's rule, m(q) is to m(don't know) as 1 / Π(1 - support) - 1 is to 1.
    weights = class_sums(labels, -np.log1p(-support), len(gamma))
    top = weights.max(axis=1, keepdims=True)
    known, unknown = -np.expm1(-weights) * np.exp(weights - top), np.exp(-top)
    total = known.sum(axis=1, keepdims=True) + unknown
    return known / total, unknown / total, support


def _decisive(labels: NDArray, squared: NDArray, alpha: float, gamma: NDArray) -> NDArray:
    """Pignistic probabilities, which favour the class of largest mass even if that underflows."""
    known, unknown, _ = _masses(labels, squared, alpha, gamma)
    proba = known + unknown / len(gamma)
    far = np.flatnonzero(unknown > 1 - 1e-9)
    if len(far):
        logs = -np.square(gamma)[labels[far]] * squared[far]
        shares = class_sums(labels[far], np.exp(logs - logs.max(axis=1, keepdims=True)), len(gamma))
        proba[far] = (1 - 1e-9) / len(gamma) + 1e-9 * shares / shares.sum(axis=1, keepdims=True)
    return proba


def loss(
    labels: NDArray, squared: NDArray, y: NDArray, alpha: float, gamma: NDArray
) -> tuple[float, NDArray]:
    """Half the mean squared error of the pignistic probabilities, and its gradient in log γ."""
    n, n_classes = len(y), len(gamma)
    known, unknown, support = _masses(labels, squared, alpha, gamma)
    proba = known + unknown / n_classes
    residual = proba.copy()
    residual[np.arange(n), y] -= 1
    by_weight = (known + unknown) * (residual - (residual * proba).sum(axis=1, keepdims=True))
    slopes = class_sums(labels, squared * support / (1 - support), n_classes)
    return float(np.square(residual).sum() / (2 * n)), -2 * gamma**2 * (by_weight * slopes).mean(
        axis=0
    )


def _best_gamma(
    labels: NDArray, squared: NDArray, y: NDArray, alpha: float, start: NDArray
) -> NDArray:
    def objective(step: NDArray) -> tuple[float, NDArray]:
        return loss(labels, squared, y, alpha, start * np.exp(step))

    # The loss has plateaus and several valleys: descend from a small γ and the best common one.
    steps = np.outer([0, 0.6, 1.2, 2.4, 4.8], np.ones(len(start)))
    common = min(steps, key=lambda step: objective(step)[0])
    descend = partial(
        minimize, objective, jac=True, bounds=[(-10, 10)] * len(start), options={"ftol": 1e-8}
    )
    best = min(descend(np.full(len(start), -1.0)), descend(common), key=lambda result: result.fun)
    # Worse than knowing nothing, as with conflicting duplicates, the optimum just picks a class.
    return start * np.exp(best.x if best.fun <= (1 - 1 / len(start)) / 2 else common)
