"""One cell: fit a method on a split's training rows and predict its test rows."""

import warnings
from collections.abc import Callable
from numbers import Real

import numpy as np

from plc.datasets import Dataset
from plc.experiments.cell.outcome import Outcome
from plc.experiments.cell.trainer import Trainer
from plc.experiments.design.plan import Learner
from plc.experiments.design.split import Split
from plc.experiments.design.study import DIAGNOSTICS
from plc.reports.tally import Classes

_MESSAGE_LENGTH = 300


def evaluate(
    dataset: Dataset, classes: Classes, learner: Learner, split: Split, clock: Callable[[], float]
) -> Outcome:
    """Run a cell. Whatever the estimator raises is returned as a failure."""
    with warnings.catch_warnings(record=True) as caught:
        try:
            outcome = _evaluate(dataset, classes, learner, split, clock)
        except (Exception, SystemExit) as error:
            return Outcome(status="failed", error=_one_line(error))
    outcome.warning = _one_line(caught[0].message) if caught else ""
    return outcome


def _evaluate(
    dataset: Dataset, classes: Classes, learner: Learner, split: Split, clock: Callable[[], float]
) -> Outcome:
    dataset, train, test = split.apply(dataset)
    model = Trainer(learner, dataset, classes, split.seed, clock).fit(train)
    X_test = model.prepared(dataset.X[test])
    start = clock()
    labels = model.fitted.labels(X_test)
    predict_seconds = clock() - start
    probabilities, decisions = model.fitted.scores(X_test)
    found = {name: getattr(model.fitted.estimator, f"{name}_", None) for name in DIAGNOSTICS}
    diagnostics = {
        name: np.asarray(value).item()
        for name, value in found.items()
        if isinstance(value, Real | np.bool_)
    }
    if approximation := getattr(model.fitted.estimator, "approximation_", None):
        diagnostics["approximation"] = str(approximation)
    return Outcome(
        labels=labels.astype(np.int32),
        probabilities=probabilities,
        decisions=decisions,
        fit_seconds=model.seconds,
        predict_seconds=predict_seconds,
        diagnostics=diagnostics,
        chosen=model.chosen,
    )


def _one_line(error: BaseException | str) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:_MESSAGE_LENGTH]
