"""What every classifier here shares: input checks, canonical order and the rule for even votes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from plc._core.order import canonical_order, row_ranks
from plc._core.threads import thread_count

_TIE_BREAK = 1e-13  # more than the rounding in a probability, and less than any real difference
_DISCRETE_KINDS = "biuU"  # of numpy's types: labels of these cannot be continuous


class Classifier(ClassifierMixin, BaseEstimator):
    """A subclass starts `fit` with `_training_set`, and implements `_posteriors`."""

    def predict_proba(self, X: ArrayLike) -> NDArray:
        """Estimate the probability of each class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows in the form given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Columns follow `classes_`.
        """
        proba = self._posteriors(self._queries(X))
        # The winner of an even vote gains one ulp, so that argmax always agrees with `predict`.
        winners = self._winners(proba)
        first = proba.argmax(axis=1)
        even = np.flatnonzero(winners != first)
        proba[even, winners[even]] = np.nextafter(proba[even, first[even]], 1)
        return proba

    def predict(self, X: ArrayLike) -> NDArray:
        """Predict the most probable class; an even vote goes to the larger class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows in the form given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from `classes_`.
        """
        winners = self._winners(self._posteriors(self._queries(X)))
        return self.classes_[winners]

    def _posteriors(self, X: NDArray) -> NDArray:
        raise NotImplementedError

    def _winners(self, scores: NDArray) -> NDArray:
        """Argmax over the last axis, with ties decided by the data and not by the labels."""
        return (scores - _TIE_BREAK * self._class_ranks).argmax(axis=-1)

    def _training_set(self, X: ArrayLike, y: ArrayLike) -> tuple[NDArray, NDArray]:
        """The checked rows and their class codes, both in canonical order."""
        rows, labels = self._checked(X, y)
        codes = self._encode(labels, row_ranks(rows))
        return rows.take(self._order, axis=0), codes

    def _checked(self, X: Any, y: Any, **checks: Any) -> tuple[Any, NDArray]:
        # scikit-learn's checks cost as much as a small fit.
        plain_labels = type(y) is np.ndarray and y.dtype.kind in _DISCRETE_KINDS
        if plain_labels and is_plain(X) and y.shape == X.shape[:1] and not self._knows_names:
            self.n_features_in_ = X.shape[1]
            return np.ascontiguousarray(X), y
        return validate_data(self, X, y, dtype=np.float64, order="C", **checks)

    @property
    def _knows_names(self) -> bool:
        return hasattr(self, "feature_names_in_")

    def _encode(self, y: NDArray, ranks: NDArray) -> NDArray:
        """Set `classes_` and the canonical orders, and return the class codes in that order."""
        try:
            if y.dtype.kind not in _DISCRETE_KINDS:
                check_classification_targets(y)
            self.classes_ = np.unique(y)
            codes = np.searchsorted(self.classes_, y)
        except TypeError as error:
            raise ValueError(f"y has missing labels, or labels of several types: {error}") from None
        if len(self.classes_) < 2:
            raise ValueError(f"y has only one class, {y[0]}; a classifier needs at least two.")
        thread_count(getattr(self, "n_jobs", 1))  # a bad value should fail in fit, not in predict
        self._order, classes = canonical_order(ranks, codes)
        self._class_ranks = np.argsort(classes)  # numbers the classes by the data, not by name
        return codes[self._order]

    def _queries(self, X: Any, **checks: Any) -> Any:
        # scikit-learn's checks cost several times the prediction of one row.
        width = getattr(self, "n_features_in_", None)
        if is_plain(X) and X.shape[1] == width and not self._knows_names:
            return np.ascontiguousarray(X)
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=np.float64, order="C", **checks)


def is_plain(X: Any) -> bool:
    """Whether X is a table of finite float64 values, which needs no further check."""
    if type(X) is not np.ndarray or X.dtype != np.float64 or X.ndim != 2 or not X.size:
        return False
    return bool(np.isfinite(X).all())
