"""Asking a fitted estimator for its predictions, checking them, and scoring them for tuning."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plc.experiments.cell.libraries import predict_arguments
from plc.reports.metrics import Metric
from plc.reports.tally import Classes, Tally

_SUM_TOLERANCE = 1e-3  # of a row of probabilities; half precision passes
_RANGE_TOLERANCE = 1e-6  # of one probability; single precision passes


class Fitted(NamedTuple):
    """An estimator that was fitted on labels without gaps, as XGBoost demands.

    Every call gets its own copy of the rows, since an estimator may change them in place.
    """

    estimator: Any
    seen: NDArray  # the dataset's class for each of the estimator's labels
    n_classes: int  # the dataset's

    def labels(self, X: Any) -> NDArray:
        labels = np.ravel(self._ask("predict", X))
        if len(labels) != len(X) or not np.isin(labels, np.arange(len(self.seen))).all():
            raise ValueError("predict must return one of the training labels for each row")
        return self.seen[labels.astype(int)]

    def scores(self, X: Any) -> tuple[NDArray | None, NDArray | None]:
        """Probabilities or else decision values, with a column per class of the dataset."""
        if hasattr(self.estimator, "predict_proba"):
            return self.probabilities(X), None
        if hasattr(self.estimator, "decision_function"):
            return None, self.decisions(X)
        return None, None

    def probabilities(self, X: Any) -> NDArray:
        values = np.asarray(self._ask("predict_proba", X), float)
        shaped = values.shape == (len(X), len(self._columns))
        if not (shaped and np.abs(values.sum(axis=1) - 1).max() < _SUM_TOLERANCE):
            raise ValueError("predict_proba must return a column per class, and rows that sum to 1")
        if values.min() < -_RANGE_TOLERANCE:
            raise ValueError(f"predict_proba must return values from 0 to 1, not {values.min():g}")
        probabilities = np.zeros((len(X), self.n_classes))
        probabilities[:, self._columns] = values.clip(0, 1)
        return probabilities

    def decisions(self, X: Any) -> NDArray | None:
        values = np.asarray(self._ask("decision_function", X), float).reshape(len(X), -1)
        if np.isnan(values).any():
            raise ValueError("decision_function must not return NaN")
        if values.shape[1] == 1:
            values = np.hstack([-values, values])
        per_pair = getattr(self.estimator, "decision_function_shape", "") == "ovo"
        if values.shape[1] != len(self._columns) or (per_pair and len(self._columns) > 2):
            return None
        decisions = np.full((len(X), self.n_classes), -np.inf)
        decisions[:, self._columns] = values
        return decisions

    @property
    def _columns(self) -> NDArray:
        labels = getattr(self.estimator, "classes_", None)
        return self.seen if labels is None else self.seen[np.asarray(labels, int)]

    def _ask(self, method: str, X: Any) -> Any:
        arguments = predict_arguments(self.estimator, method)
        return getattr(self.estimator, method)(X.copy(), **arguments)


@dataclass(frozen=True)
class Scorer:
    """A study's metric as a scikit-learn scorer, for which higher is always better."""

    metric: Metric
    classes: Classes
    seen: NDArray  # the dataset's class for each of the estimator's labels

    def __call__(self, estimator: Any, X: Any, y: NDArray) -> float:
        return self.merit(Fitted(estimator, self.seen, len(self.classes)), X, self.seen[y])

    def merit(self, fitted: Fitted, X: Any, truth: NDArray) -> float:
        if self.metric.needs == "labels":
            tally = Tally(self.classes, truth[None], fitted.labels(X)[None])
        else:
            scores = [None if values is None else values[None] for values in fitted.scores(X)]
            tally = Tally(self.classes, truth[None], truth[None], *scores)
        value = self.metric.of(tally).item()
        # A fold on which the metric is undefined, for want of a class, favours no candidate.
        return 0.0 if np.isnan(value) else self.metric.sign * value
