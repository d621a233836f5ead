"""A study's method, fitted on all rows, as an ordinary scikit-learn pipeline."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from plc.datasets import Schema
from plc.experiments.cell.answers import Fitted
from plc.experiments.cell.libraries import category_arguments
from plc.experiments.cell.trainer import Trainer
from plc.experiments.design.plan import learner_of, whole_split
from plc.experiments.design.study import Study


class ReadColumns(TransformerMixin, BaseEstimator):
    """Reads a raw frame as the training table was read: the same columns, units and spellings."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> NDArray:
        return self.schema.features(X)


class NamedClasses(ClassifierMixin, BaseEstimator):
    """Fits a classifier on the labels 0, 1, ... as a study does, and answers with their names.

    Parameters
    ----------
    estimator : classifier
        With the parameters that tuning chose.
    order : array-like
        The classes, in the order in which they are numbered.

    Attributes
    ----------
    estimator_ : classifier
        The fitted one.
    classes_ : ndarray
        The names, sorted.
    """

    def __init__(self, estimator: Any, order: ArrayLike) -> None:
        self.estimator = estimator
        self.order = order

    def fit(self, X: Any, y: ArrayLike) -> Self:
        classes, codes = np.unique(y, return_inverse=True)
        known = {name: place for place, name in enumerate(np.asarray(self.order).tolist())}
        numbering = np.argsort([known.get(name, len(known)) for name in classes.tolist()])
        estimator = clone(self.estimator, safe=False)
        estimator.fit(X, np.argsort(numbering)[codes], **category_arguments(estimator, X))
        return self.adopt(estimator, classes[numbering])

    def adopt(self, estimator: Any, names: NDArray) -> Self:
        """Take an estimator that is fitted already, and the name of each of its labels."""
        self.estimator_ = estimator
        self.classes_, self._places = np.unique(names, return_inverse=True)
        return self

    def predict(self, X: Any) -> NDArray:
        labels = self._fitted().labels(X)
        return self.classes_[labels]

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> NDArray:
        return self._fitted().probabilities(X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> NDArray:
        values = self._fitted().decisions(X)
        if values is None:
            raise ValueError("the classifier gives a value per pair of classes, not per class")
        return values[:, 1] if len(self.classes_) == 2 else values

    def _fitted(self) -> Fitted:
        check_is_fitted(self)
        return Fitted(self.estimator_, self._places, len(self.classes_))


def fit_pipeline(study: Study, method: str, dataset_name: str) -> Pipeline:
    """Tune and fit in this process, just as `predict=` does in a worker."""
    dataset = study.datasets[dataset_name]
    if dataset.schema is None:
        raise ValueError(f"the dataset {dataset_name} is generated, and has no table to read")
    classes = study.classes(dataset_name)
    learner, _ = learner_of(study, method)
    split = whole_split(dataset, study.seed)
    trainer = Trainer(learner, dataset, classes, split.seed, time.process_time, one_thread=False)
    with _global_generators_kept():
        model = trainer.fit(split.apply(dataset).train)
    estimator = model.fitted.estimator
    classifier = NamedClasses(_unfitted(estimator, study.methods[method].estimator), classes.values)
    return Pipeline(
        [
            ("read", ReadColumns(dataset.schema)),
            ("prepare", "passthrough" if model.preparation is None else model.preparation),
            ("classify", classifier.adopt(estimator, classes.values[model.fitted.seen])),
        ]
    )


def _unfitted(fitted: Any, original: Any) -> Any:
    if not hasattr(fitted, "get_params"):
        return original
    fresh = clone(fitted)
    # Folds that were listed for the training rows' groups would not suit any other rows.
    for name, value in original.get_params().items():
        if name.rpartition("__")[2] == "cv":
            fresh.set_params(**{name: value})
    return fresh


@contextmanager
def _global_generators_kept() -> Iterator[None]:
    pythons = random.getstate()
    numpys = np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)  # noqa: NPY002
