"""One cell: fit a method on a split's training rows and predict its test rows."""

import pickle
import random
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from plc.datasets import Dataset
from plc.experiments.preprocess import prepare
from plc.experiments.splits import Split

DIAGNOSTICS = ("n_iter", "converged", "objective")  # a fitted estimator's, with a trailing "_"
SEEDS = ("random_state", "random_seed", "seed")


@dataclass(frozen=True)
class Learner:
    """A method as a worker gets it."""

    pickled: bytes  # the estimator and its grid; unpickled per cell, so every fit starts afresh
    scaling: str
    source: str = ""  # a digest of the file that defines the estimator, when it was planned


@dataclass
class Outcome:
    """A cell's predictions and times, or why there are none."""

    labels: np.ndarray | None = None
    probabilities: np.ndarray | None = None  # these two have a column per class of the dataset
    decisions: np.ndarray | None = None
    fit_seconds: float = np.nan
    predict_seconds: float = np.nan
    diagnostics: dict[str, Any] = field(default_factory=dict)
    status: str = "ok"
    message: str = ""  # the error, or else the first warning


def evaluate(
    dataset: Dataset, learner: Learner, split: Split, clock: Callable[[], float]
) -> Outcome:
    """Run a cell. Whatever the estimator raises is returned as a failure."""
    with warnings.catch_warnings(record=True) as caught:
        try:
            outcome = _evaluate(dataset, learner, split, clock)
        except (Exception, SystemExit) as error:
            return Outcome(status="failed", message=_one_line(error))
    outcome.message = _one_line(caught[0].message) if caught else ""
    return outcome


def _evaluate(
    dataset: Dataset, learner: Learner, split: Split, clock: Callable[[], float]
) -> Outcome:
    dataset, test = split.apply(dataset)
    X_train, X_test = prepare(dataset, test, learner.scaling)
    y_train = dataset.y[~test]
    estimator, grid = pickle.loads(learner.pickled)
    _seed(estimator, split.seed)
    if grid:
        groups = None if dataset.groups is None else dataset.groups[~test]
        estimator = _tuned(estimator, grid, y_train, groups, split.seed)

    start = clock()
    estimator.fit(X_train, y_train)
    fitted = clock()
    labels = np.ravel(estimator.predict(X_test))
    outcome = Outcome(fit_seconds=fitted - start, predict_seconds=clock() - fitted)

    seen = np.unique(y_train)
    if len(labels) != len(X_test) or not np.isin(labels, seen).all():
        raise ValueError("predict must return one of the training labels for each row")
    outcome.labels = labels.astype(np.int32)
    classes = np.asarray(getattr(estimator, "classes_", seen), dtype=int)
    shape = len(labels), len(dataset.classes)
    if hasattr(estimator, "predict_proba"):
        outcome.probabilities = np.zeros(shape)
        outcome.probabilities[:, classes] = _probabilities(estimator, X_test, len(classes))
    elif hasattr(estimator, "decision_function"):
        values = np.asarray(estimator.decision_function(X_test), float).reshape(len(labels), -1)
        values = np.hstack([-values, values]) if values.shape[1] == 1 else values
        if values.shape[1] == len(classes):  # not one value per pair of classes
            outcome.decisions = np.full(shape, -np.inf)
            outcome.decisions[:, classes] = values
    for name in DIAGNOSTICS:
        if isinstance(value := getattr(estimator, f"{name}_", None), Real | np.bool_):
            outcome.diagnostics[name] = np.asarray(value).item()
    return outcome


def _probabilities(estimator: Any, X: Any, n_classes: int) -> np.ndarray:
    values = np.asarray(estimator.predict_proba(X), float)
    if values.shape != (len(X), n_classes) or not np.abs(values.sum(axis=1) - 1).max() < 1e-3:
        raise ValueError("predict_proba must return a column per class, and rows that sum to 1")
    return values


def _seed(estimator: Any, seed: int) -> None:
    """Give every seed, also a nested estimator's, the cell's value plus its own."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002  (for estimators that use the global generator)
    standard = hasattr(estimator, "get_params")
    seeds = {
        name: (seed + (value or 0)) % 2**31
        for name, value in (estimator.get_params() if standard else vars(estimator)).items()
        if name.rpartition("__")[2] in SEEDS and (value is None or isinstance(value, int))
    }
    if seeds and standard:
        estimator.set_params(**seeds)
    else:
        vars(estimator).update(seeds)


def _tuned(estimator: Any, grid: dict, y: np.ndarray, groups: np.ndarray | None, seed: int) -> Any:
    from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold

    if groups is None:
        folds = StratifiedKFold(5, shuffle=True, random_state=seed).split(y, y)
    else:
        n_folds = min(5, len(np.unique(groups)))
        folds = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed).split(y, y, groups)
    return GridSearchCV(estimator, grid, scoring="accuracy", cv=list(folds), error_score="raise")


def _one_line(error: BaseException | str) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]
