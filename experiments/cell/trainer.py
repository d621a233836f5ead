"""Fitting a method to training rows: preparation, tuning, and the final fit."""

import pickle
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from plc._core.folds import as_folds, deal
from plc.datasets import Dataset
from plc.experiments.cell import libraries
from plc.experiments.cell.answers import Fitted, Scorer
from plc.experiments.cell.preparation import MAX_INDICATORS, AsFrame, Preparation
from plc.experiments.design import traits
from plc.experiments.design.plain import plain
from plc.experiments.design.plan import Learner
from plc.experiments.design.split import Stream
from plc.reports.tally import Classes

_ROUNDING = 1e-12  # merits this close are equal, and the first candidate wins


class Model(NamedTuple):
    preparation: Any  # fitted; None if the estimator holds it, to refit it in its own folds
    fitted: Fitted
    chosen: dict[str, Any]
    seconds: float

    def prepared(self, X: NDArray) -> Any:
        return X if self.preparation is None else self.preparation.transform(X)


class Trainer:
    """One method on one dataset, under one split's seed."""

    def __init__(
        self,
        learner: Learner,
        dataset: Dataset,
        classes: Classes,
        seed: int,
        clock: Callable[[], float],
        one_thread: bool = True,
    ) -> None:
        self._estimator, self._tuning = pickle.loads(learner.pickled)
        self._dataset = dataset
        self._classes = classes
        self._seed = seed
        self._clock = clock
        self._one_thread = one_thread
        self._preparation = _preparation(learner, dataset, self._estimator)
        self._prepares_itself = (
            self._tuning is not None
            and bool(traits.own_space(self._estimator))
            and traits.parameters(self._estimator).get("preprocessor", "none such") is None
        )

    def fit(self, rows: NDArray) -> Model:
        start = self._clock()
        chosen = self._search(rows) if self._tuning and self._tuning.space else {}
        searching = self._clock() - start
        preparation, X = self._prepare(rows)
        fitted, seconds = self._fit(chosen, X, rows)
        if self._tuning:
            for step in traits.steps(fitted.estimator).values():
                chosen = chosen | getattr(step, "best_params_", {})
        return Model(preparation, fitted, plain(chosen), searching + seconds)

    def _search(self, rows: NDArray) -> dict[str, Any]:
        """The candidate with the best mean over the inner folds, each prepared on its own."""
        candidates = self._tuning.candidates(self._seed)
        scorer = Scorer(self._tuning.metric, self._classes, np.arange(len(self._classes)))
        merits = np.zeros(len(candidates))
        failures = []
        for train, test in self._inner_folds(rows) if len(candidates) > 1 else ():
            preparation, X_train = self._prepare(train)
            X_test = self._dataset.X[test]
            X_test = X_test if preparation is None else preparation.transform(X_test)
            for i in np.flatnonzero(merits > -np.inf):
                try:
                    fitted, _ = self._fit(candidates[i], X_train.copy(), train)
                    merits[i] += scorer.merit(fitted, X_test, self._dataset.y[test])
                except Exception as error:  # such as more neighbours than rows
                    merits[i] = -np.inf
                    failures.append(error)
        if len(failures) == len(candidates):
            raise failures[0]
        if failures:
            share = f"{len(failures)} of {len(candidates)}"
            warnings.warn(f"{share} candidates failed, first with {failures[0]!r}", stacklevel=1)
        return candidates[np.argmax(merits >= merits.max() - _ROUNDING)]

    def _inner_folds(self, rows: NDArray) -> list[tuple[NDArray, NDArray]]:
        y = self._dataset.y[rows]
        rng = np.random.default_rng([self._seed, Stream.TUNING])
        folds = as_folds(deal(y, self._groups(rows), self._tuning.folds, rng))
        return [(rows[train], rows[test]) for train, test in folds if np.ptp(y[train]) > 0]

    def _prepare(self, rows: NDArray) -> tuple[Any, Any]:
        X = self._dataset.X[rows]
        if self._prepares_itself:
            return None, X
        preparation = clone(self._preparation).fit(X)
        return preparation, preparation.transform(X)

    def _fit(self, settings: dict[str, Any], X: Any, rows: NDArray) -> tuple[Fitted, float]:
        seen, y = np.unique(self._dataset.y[rows], return_inverse=True)
        estimator = self._fresh_estimator(settings, seen)
        arguments = libraries.category_arguments(estimator, X)
        arguments |= libraries.pass_groups(estimator, y, self._groups(rows), self._seed)
        start = self._clock()
        estimator.fit(X, y, **arguments)
        return Fitted(estimator, seen, len(self._classes)), self._clock() - start

    def _fresh_estimator(self, settings: dict[str, Any], seen: NDArray) -> Any:
        libraries.GENERATORS.seed(self._seed)  # first: a constructor may draw a network's weights
        estimator = clone(self._estimator, safe=False)
        if settings:
            estimator.set_params(**clone(settings, safe=False))
        libraries.set_seeds(estimator, self._seed)
        if self._one_thread:
            libraries.set_one_thread(estimator)
        if self._prepares_itself:
            estimator.set_params(preprocessor=self._preparation)
        for step in traits.steps(estimator).values() if self._tuning else ():
            if traits.own_space(step) and getattr(step, "scoring", "none such") is None:
                step.set_params(scoring=self._scoring(seen))
        return estimator

    def _scoring(self, seen: NDArray) -> Scorer | str:
        metric = self._tuning.metric
        if metric.name == "accuracy":
            return "accuracy"  # for which our classifiers have a fast path
        return Scorer(metric, self._classes, seen)

    def _groups(self, rows: NDArray) -> NDArray | None:
        return None if self._dataset.groups is None else self._dataset.groups[rows]


def _preparation(learner: Learner, dataset: Dataset, estimator: Any) -> Preparation | AsFrame:
    if learner.scaling == "raw":
        return AsFrame(dataset.columns, dataset.levels)
    native = learner.encoding == "native"
    return Preparation(
        text_columns=tuple(dataset.levels),
        scaling=learner.scaling,
        encoding=learner.encoding,
        impute=learner.impute and not native,
        max_levels=libraries.max_native_levels(estimator) if native else MAX_INDICATORS,
    )
