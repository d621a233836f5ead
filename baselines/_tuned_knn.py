"""The nearest-neighbour vote, with K chosen by cross-validation."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plc._core import parameters as check
from plc._core.neighbors import EuclideanSearch, class_sums
from plc._core.validation import TunedClassifier, first_best


class NeighborClassifier(TunedClassifier):
    """Chooses K among `n_neighbors`."""

    n_neighbors: int | Sequence[int]
    cv: Any
    random_state: Any
    n_jobs: int | None

    def _candidates(self) -> dict[str, list]:
        return {"n_neighbors": np.ravel(self.n_neighbors).tolist()}

    def _choose_k(self, X: Any, rows: NDArray, y: NDArray, groups: Any, available: int) -> None:
        """Set `n_neighbors_` to the K whose plain vote validates best."""
        sizes = check.neighbor_counts(self.n_neighbors, available)
        folds = self._folds(X, y, groups, self.cv, self.random_state) if len(sizes) > 1 else []
        merits = np.zeros(len(sizes))
        for train, test, X_train, X_test in self._prepared_folds(X, rows, y, folds):
            depth = min(sizes[-1], len(train))
            neighbors = EuclideanSearch(X_train).query(X_test, depth, self.n_jobs)
            labels = y[train][neighbors.indices]
            for j, k in enumerate(sizes):
                merits[j] += self._merit(_vote(labels[:, :k], len(self.classes_)), y[test])
        self.n_neighbors_ = int(sizes[first_best(merits)])
        self.best_params_ = {"n_neighbors": self.n_neighbors_}


class TunedKNNClassifier(NeighborClassifier):
    """K nearest neighbours in Euclidean distance, with the K that validates best.

    It chooses as `GridSearchCV` would, but one search per fold serves every K.

    Parameters
    ----------
    n_neighbors : int or sequence of int, default=(3, 5, ..., 25)
        The candidates, clamped to the number of rows. The smallest wins a tie.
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

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from plc.baselines import TunedKNNClassifier
    >>> model = TunedKNNClassifier().fit(*make_moons(100, random_state=0))
    >>> model.n_neighbors_, model.predict([[0, 1], [1, -0.5]]).tolist()
    (3, [0, 1])
    """

    def __init__(
        self,
        n_neighbors: int | Sequence[int] = check.ODD_3_TO_25,
        *,
        cv: Any = 5,
        scoring: str | Callable | None = None,
        preprocessor: Any = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.cv = cv
        self.scoring = scoring
        self.preprocessor = preprocessor
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose K and index the rows.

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
        rows, self._y = self._training_set(self._fit_preprocessor(X, y), y)
        self._choose_k(X, rows, self._y, groups, available=len(rows))
        self._search = EuclideanSearch(rows)
        return self

    def _posteriors(self, X: NDArray) -> NDArray:
        neighbors = self._search.query(X, self.n_neighbors_, self.n_jobs)
        return _vote(self._y[neighbors.indices], len(self.classes_))


def _vote(labels: NDArray, n_classes: int) -> NDArray:
    return class_sums(labels, None, n_classes) / labels.shape[1]
