"""The nearest-neighbour vote, with K chosen by cross-validation."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plc._core import parameters as check
from plc._core.neighbors import EuclideanSearch, class_sums
from plc.baselines._validation import TunedClassifier, first_best


class NeighborClassifier(TunedClassifier):
    """Chooses K among `n_neighbors`."""

    n_neighbors: int | Sequence[int]
    n_jobs: int | None

    def _validated_k(self, X: NDArray, y: NDArray, available: int) -> int:
        """The K whose plain vote is most accurate."""
        sizes = check.neighbor_counts(self.n_neighbors, available)
        accuracy = np.zeros(len(sizes))
        for train, test in self._folds(X, y) if len(sizes) > 1 else ():
            neighbors = EuclideanSearch(X[train]).query(
                X[test], min(sizes[-1], len(train)), self.n_jobs
            )
            labels = y[train][neighbors.indices]
            for j, k in enumerate(sizes):
                winners = self._winners(_vote(labels[:, :k], len(self.classes_)))
                accuracy[j] += np.count_nonzero(winners == y[test]) / len(test)
        return int(sizes[first_best(accuracy)])


class TunedKNNClassifier(NeighborClassifier):
    """K nearest neighbours in Euclidean distance, with the K of best validated accuracy.

    It chooses as `GridSearchCV` would, but one search per fold serves every K.

    Parameters
    ----------
    n_neighbors : int or sequence of int, default=(3, 5, ..., 25)
        The candidates, clamped to the number of rows. The smallest wins a tie.
    cv : int or cross-validation generator, default=5
        The number of stratified folds, or a splitter.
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
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose K and index the rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training rows.
        y : array-like of shape (n_samples,)
            Labels.

        Returns
        -------
        self
        """
        rows, self._y = self._training_set(X, y)
        self.n_neighbors_ = self._validated_k(rows, self._y, len(rows))
        self._search = EuclideanSearch(rows)
        return self

    def _posteriors(self, X: NDArray) -> NDArray:
        neighbors = self._search.query(X, self.n_neighbors_, self.n_jobs)
        return _vote(self._y[neighbors.indices], len(self.classes_))


def _vote(labels: NDArray, n_classes: int) -> NDArray:
    return class_sums(labels, None, n_classes) / labels.shape[1]
