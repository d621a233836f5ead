"""The nearest-neighbour vote, with K chosen by cross-validation."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plc import _parameters as check
from plc._neighbors import EuclideanSearch, class_sums
from plc.baselines._validation import TunedClassifier, first_best, fold_neighbors


class TunedKNNClassifier(TunedClassifier):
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
        sizes = check.neighbor_counts(self.n_neighbors, len(rows))
        accuracy = np.zeros(len(sizes))
        for train, test in self._folds(rows, self._y) if len(sizes) > 1 else ():
            labels = self._y[train][
                fold_neighbors(rows, train, test, sizes[-1], self.n_jobs).indices
            ]
            for j, k in enumerate(sizes):
                winners = self._winners(_vote(labels, k, len(self.classes_)))
                accuracy[j] += np.count_nonzero(winners == self._y[test]) / len(test)
        self.n_neighbors_ = int(sizes[first_best(accuracy)])
        self._search = EuclideanSearch(rows)
        return self

    def _posteriors(self, X: NDArray) -> NDArray:
        neighbors = self._search.query(X, self.n_neighbors_, self.n_jobs)
        return _vote(self._y[neighbors.indices], self.n_neighbors_, len(self.classes_))


def _vote(labels: NDArray, k: int, n_classes: int) -> NDArray:
    """Each class's share of the first k labels in a row."""
    return class_sums(labels[:, :k], None, n_classes) / min(k, labels.shape[1])
