"""Folds for the classifiers that tune themselves."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import check_cv

from plc._core import parameters as check
from plc._core.base import Classifier


class TunedClassifier(Classifier):
    """Rows and class codes are in canonical order throughout."""

    cv: Any
    random_state: Any

    def _folds(self, X: NDArray, y: NDArray) -> list[tuple[NDArray, NDArray]]:
        """The training and the test rows of each fold."""
        if not isinstance(self.cv, Real):
            position = np.argsort(self._order)  # a user's splitter counts rows as they were given
            splits = check_cv(self.cv, y, classifier=True).split(X[position], y[position])
            folds = [(np.sort(position[train]), np.sort(position[test])) for train, test in splits]
            if not folds:
                raise ValueError(f"cv gives no folds: {self.cv!r}.")
            return folds
        n_folds = min(check.count("cv", self.cv, least=2), len(y))
        # Deal the rows out class by class. Unlike StratifiedKFold, this accepts tiny classes.
        rows = check.generator(self.random_state).permutation(len(y))
        rows = rows[np.argsort(self._class_ranks[y[rows]], kind="stable")]
        fold = np.argsort(rows) % n_folds
        return [(np.flatnonzero(fold != i), np.flatnonzero(fold == i)) for i in range(n_folds)]


def first_best(scores: NDArray) -> int:
    """The first of the highest scores, where rounding alone makes no winner."""
    return int(np.argmax(scores.ravel() >= scores.max() - 1e-12))
