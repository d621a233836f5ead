"""Denoeux's evidential K-NN, with Zouhal and Denoeux's optimisation of γ."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plc._core import parameters as check
from plc._core.folds import group_codes
from plc._core.neighbors import EuclideanSearch, Neighbors
from plc._core.threads import map_blocks
from plc.baselines._evidence import Evidence
from plc.baselines._tuned_knn import NeighborClassifier

_NEIGHBORS_AT_ONCE = 1 << 22  # bounds the memory where a group is large
_DIFFERENCES_AT_ONCE = 1 << 16  # they stay in the cache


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
        evidence = self._measure(rows, neighbors)
        if self.gamma is None:
            squared = evidence.squared_distances
            typical = np.median(squared[squared > 0]) if squared.any() else 1.0
            gamma = np.full(len(self.classes_), typical**-0.5)
        else:
            gamma = check.positives("gamma", self.gamma, size=len(self.classes_))
        if check.flag("optimize", self.optimize):
            gamma = evidence.best_gamma(codes, gamma)
        self.gamma_ = gamma
        self.loss_, _ = evidence.loss(codes, gamma)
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
        return np.column_stack(evidence.masses(self.gamma_))

    def _posteriors(self, X: NDArray) -> NDArray:
        return self._evidence(X).probabilities(self.gamma_)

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

    def _evidence(self, X: NDArray) -> Evidence:
        return self._measure(X, self._search.query(X, self.n_neighbors_, self.n_jobs))

    def _measure(self, X: NDArray, neighbors: Neighbors) -> Evidence:
        """With the squared distances in full precision."""
        graph = neighbors.indices

        def squared(block: slice) -> NDArray:
            differences = self._X[graph[block]] - X[block, None]
            return np.einsum("ijk,ijk->ij", differences, differences)

        size = _DIFFERENCES_AT_ONCE // (graph.shape[1] * X.shape[1])
        squared_distances = np.vstack(map_blocks(squared, len(X), size, n_jobs=1))
        return Evidence(self._y[graph], squared_distances, self._alpha)
