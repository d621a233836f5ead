"""From a study to its cells. A cell is one dataset, one method and one split."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from plc.datasets import Dataset
from plc.experiments.checks import about
from plc.experiments.design.fingerprint import fingerprint
from plc.experiments.design.split import Split
from plc.experiments.design.study import Study
from plc.experiments.design.tuning import Tuning
from plc.reports.metrics import METRICS
from plc.reports.tally import Classes

MAX_CELLS = 5_000_000
_GRID_SIDE = 100  # points along each side of a figure of decision regions
_GRID_MARGIN = 0.05


@dataclass(frozen=True)
class Learner:
    """A method as a worker gets it."""

    pickled: bytes  # the estimator and its tuning; unpickled per cell, so every fit starts afresh
    scaling: str = "minmax"
    encoding: str = "onehot"
    impute: bool = True
    module: str = ""  # of the estimator's class


@dataclass(frozen=True)
class Series:
    """The cells of one dataset and one method."""

    dataset_name: str
    method_name: str
    dataset: Dataset
    classes: Classes
    learner: Learner
    fingerprint: bytes
    splits: list[Split]

    def key(self, split: Split) -> bytes:
        return hashlib.sha256(self.fingerprint + split.digest + b"%d" % split.seed).digest()[:16]


@dataclass(frozen=True)
class Plan:
    study: Study
    scored: list[Series]
    drawn: list[Series]  # fitted on all the rows, and tested on a grid


def plan(study: Study) -> Plan:
    _check_size(len(study.datasets) * len(study.methods) * study.protocol.least_splits)
    learners = {name: learner_of(study, name) for name in study.methods}
    scored: list[Series] = []
    for name, dataset in study.datasets.items():
        with about(f"dataset {name}"):
            splits = list(study.protocol.splits(dataset, study.seed))
        scored += [_series(study, name, key, learners[key], dataset, splits) for key in learners]
    _check_size(sum(len(series.splits) for series in scored))
    drawn: list[Series] = []
    for name in study.draw:
        extended, splits = _with_new_rows(study, name, _grid(study.datasets[name].X))
        drawn += [_series(study, name, key, learners[key], extended, splits) for key in learners]
    return Plan(study, scored, drawn)


def plan_forecast(study: Study, dataset: str, method: str, X: NDArray) -> Series:
    """One cell, which is fitted on all of a dataset and predicts new rows."""
    extended, splits = _with_new_rows(study, dataset, X)
    return _series(study, dataset, method, learner_of(study, method), extended, splits)


def learner_of(study: Study, name: str) -> tuple[Learner, bytes]:
    """The method for a worker, and the digest of its settings."""
    method = study.methods[name]
    treatment = study.scaling(name), method.encoding, method.impute
    try:
        content = clone(method.estimator, safe=False), study.tuning_of(name)
        learner = Learner(cloudpickle.dumps(content), *treatment, type(method.estimator).__module__)
        return learner, fingerprint(content, treatment)
    except Exception as error:
        raise ValueError(f"method {name} cannot be cloned and pickled: {error}") from error


def whole_split(dataset: Dataset, seed: int, n_new: int = 0) -> Split:
    """Trains on all but the last `n_new` rows."""
    new = np.arange(len(dataset.y)) >= len(dataset.y) - n_new
    return Split.of(dataset, ~new, new, seed % 2**31)


def _series(
    study: Study,
    name: str,
    method: str,
    described: tuple[Learner, bytes],
    dataset: Dataset,
    splits: list[Split],
) -> Series:
    learner, digest = described
    classes = study.classes(name)
    visible = _visible(learner, study.tuning_of(method), dataset, classes)
    return Series(name, method, dataset, classes, learner, digest + repr(visible).encode(), splits)


def _visible(learner: Learner, tuning: Tuning | None, dataset: Dataset, classes: Classes) -> Any:
    """What a cell can see of a dataset besides its values, which the split's digest covers."""
    visible: list[Any] = []
    if learner.scaling == "raw":
        visible += [dataset.columns, dataset.levels]
    if tuning and tuning.metric.about_positive:
        visible += [classes.positive]
    if tuning and tuning.metric.name not in METRICS:
        visible += [classes.values.tolist()]
    return visible


def _check_size(n_cells: int) -> None:
    if n_cells > MAX_CELLS:
        raise ValueError(f"the study has {n_cells:,} cells; the limit is {MAX_CELLS:,}")


def _grid(X: NDArray) -> NDArray:
    low = np.nanmin(X, axis=0)
    high = np.nanmax(X, axis=0)
    margin = _GRID_MARGIN * (high - low)
    axes = np.linspace(low - margin, high + margin, _GRID_SIDE).T
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)


def _with_new_rows(study: Study, name: str, X: NDArray) -> tuple[Dataset, list[Split]]:
    """The dataset followed by unlabelled rows, which borrow all else from its first row."""
    dataset = study.datasets[name]
    rows = np.pad(np.arange(len(dataset.y)), (0, len(X)))
    extended = replace(dataset.take(rows), X=np.vstack([dataset.X, X]), draw=None)
    return extended, [whole_split(extended, study.seed, len(X))]
