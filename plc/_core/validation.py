"""Inner validation, for the classifiers that tune themselves."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing  # public, despite its name
from sklearn.utils.validation import check_array, check_is_fitted

from plc._core import parameters as check
from plc._core.base import Classifier, is_plain
from plc._core.folds import Fold, as_folds, deal, group_codes

_ROUNDING = 1e-12  # merits this close are equal


class InnerFold(NamedTuple):
    """Positions in canonical order, and those rows as prepared without the test rows."""

    train: NDArray
    test: NDArray
    X_train: Any
    X_test: Any


class TunedClassifier(Classifier):
    """A classifier that chooses some of its parameters by cross-validation.

    A subclass passes X through `_fit_preprocessor` before `_training_set`. Rows and class codes
    are in canonical order throughout.
    """

    scoring: Any
    preprocessor: Any

    def search_space(self) -> dict[str, list]:
        """List what `fit` will choose among.

        Returns
        -------
        dict
            The candidates of each tuned parameter; empty if there is nothing to choose.
        """
        candidates = self._candidates()
        return {name: values for name, values in candidates.items() if len(values) > 1}

    def _candidates(self) -> dict[str, list]:
        raise NotImplementedError

    def _fit_preprocessor(self, X: Any, y: ArrayLike) -> Any:
        self._scorer = _scorer(self.scoring)
        self.preprocessor_: Any = None
        if self.preprocessor is None:
            return X
        if not hasattr(self.preprocessor, "fit_transform"):
            raise ValueError(f"preprocessor must be a transformer; got {self.preprocessor!r}.")
        self.preprocessor_ = clone(self.preprocessor)
        return self.preprocessor_.fit_transform(X, y)

    def _queries(self, X: Any, **checks: Any) -> Any:
        if self.preprocessor is not None:
            check_is_fitted(self)
            X = self.preprocessor_.transform(X)
        return super()._queries(X, **checks)

    def _folds(self, X: Any, y: NDArray, groups: Any, cv: Any, random_state: Any) -> list[Fold]:
        """`X` and `groups` are as the user gave them, and so is the order that a splitter sees."""
        if isinstance(cv, Real):
            n_folds = check.count("cv", cv, least=2)
            codes = group_codes(groups, self._order)
            rng = check.generator(random_state)
            return as_folds(deal(self._class_ranks[y], codes, n_folds, rng))
        position = np.argsort(self._order)
        splits = check_cv(cv, y, classifier=True).split(X, y[position], groups)
        folds = [(np.sort(position[train]), np.sort(position[test])) for train, test in splits]
        if not folds:
            raise ValueError(f"cv gives no folds: {cv!r}.")
        return folds

    def _prepared_folds(
        self, X: Any, rows: Any, y: NDArray, folds: list[Fold], **checks: Any
    ) -> Iterator[InnerFold]:
        """`X` is as the user gave it, and `rows` is what the whole preprocessor made of it."""
        for train, test in folds:
            if self.preprocessor is None:
                yield InnerFold(train, test, rows[train], rows[test])
                continue
            fresh = clone(self.preprocessor)
            seen = fresh.fit_transform(_take(X, self._order[train]), self.classes_[y[train]])
            unseen = fresh.transform(_take(X, self._order[test]))
            yield InnerFold(train, test, _as_rows(seen, **checks), _as_rows(unseen, **checks))

    def _merit(self, probabilities: NDArray, truth: NDArray) -> float:
        """How good one candidate is on one fold: its accuracy, unless `scoring` says otherwise."""
        winners = self._winners(probabilities)
        if self._scorer is None:
            return np.count_nonzero(winners == truth) / len(truth)
        answers = _Answers(self.classes_, self.classes_[winners], probabilities)
        merit = self._scorer(answers, np.empty((len(truth), 0)), self.classes_[truth])
        # A fold on which the metric is undefined, for want of a class, favours no candidate.
        return 0.0 if np.isnan(merit) else merit


def first_best(merits: NDArray) -> int:
    """The first of the highest merits, where rounding alone makes no winner."""
    return int(np.argmax(merits.ravel() >= merits.max() - _ROUNDING))


class _Answers(ClassifierMixin, BaseEstimator):
    """Predictions that are already made, in the form that scikit-learn's scorers ask for."""

    def __init__(self, classes_: NDArray, labels: NDArray, probabilities: NDArray) -> None:
        self.classes_ = classes_
        self.labels = labels
        self.probabilities = probabilities

    def predict(self, X: NDArray) -> NDArray:
        return self.labels

    def predict_proba(self, X: NDArray) -> NDArray:
        return self.probabilities


def _scorer(scoring: Any) -> Any:
    """None stands for accuracy, which is counted a hundred times faster than a scorer runs."""
    if scoring is None or (isinstance(scoring, str) and scoring == "accuracy"):
        return None
    if not callable(scoring):
        check.option("scoring", scoring, get_scorer_names())
    return get_scorer(scoring)


def _take(X: Any, rows: NDArray) -> Any:
    return X[rows] if isinstance(X, np.ndarray) else _safe_indexing(X, rows)


def _as_rows(X: Any, **checks: Any) -> Any:
    # scikit-learn's checks would cost more than the whole search of a small fold.
    if is_plain(X):
        return np.ascontiguousarray(X)
    return check_array(X, dtype=np.float64, order="C", **checks)
