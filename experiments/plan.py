"""From a study to its cells. A cell is one dataset, one method and one split."""

import hashlib
from dataclasses import dataclass, replace

import cloudpickle
import numpy as np
from sklearn.base import clone

from plc.datasets import Dataset
from plc.experiments.checks import about
from plc.experiments.evaluate import Learner
from plc.experiments.fingerprint import Fingerprints, source_digest
from plc.experiments.splits import Split
from plc.experiments.study import Study

MAX_CELLS = 5_000_000
_GRID_SIDE = 100


@dataclass(frozen=True)
class Series:
    """The cells of one dataset and one method."""

    dataset_name: str
    method_name: str
    dataset: Dataset
    learner: Learner
    fingerprint: bytes
    splits: list[Split]

    def key(self, split: Split) -> bytes:
        return hashlib.sha256(self.fingerprint + split.digest).digest()[:16]


@dataclass(frozen=True)
class Plan:
    study: Study
    scored: list[Series]
    drawn: list[Series]  # fitted on all the rows, and tested on a grid


def plan(study: Study, fingerprints: Fingerprints) -> Plan:
    folds = study.protocol.settings().get("folds", 1)
    if (n := len(study.datasets) * len(study.methods) * study.protocol.repeats * folds) > MAX_CELLS:
        raise ValueError(f"the study has {n:,} cells; the limit is {MAX_CELLS:,}")
    learners = {name: _learner(study, name, fingerprints) for name in study.methods}

    def series(name: str, dataset: Dataset, splits: list[Split]) -> list[Series]:
        # Only an estimator that gets the raw table can tell what things are called.
        names = repr((dataset.columns, dataset.levels)).encode()
        return [
            Series(
                name, method, dataset, learner, code + names * (learner.scaling == "raw"), splits
            )
            for method, (learner, code) in learners.items()
        ]

    scored, drawn = [], []
    for name, dataset in study.datasets.items():
        with about(f"dataset {name}"):
            scored += series(name, dataset, list(study.protocol.splits(dataset, study.seed)))
    for name in study.draw:
        drawn += series(name, *_with_grid(study.datasets[name], study.seed))
    return Plan(study, scored, drawn)


def _learner(study: Study, name: str, fingerprints: Fingerprints) -> tuple[Learner, bytes]:
    method, scaling = study.methods[name], study.scaling(name)
    try:
        content = clone(method.estimator, safe=False), dict(method.grid or {})
        source = source_digest(type(method.estimator).__module__)
        return Learner(cloudpickle.dumps(content), scaling, source), fingerprints(content, scaling)
    except Exception as error:
        raise ValueError(f"method {name} cannot be cloned and pickled: {error}") from error


def _with_grid(dataset: Dataset, seed: int) -> tuple[Dataset, list[Split]]:
    low, high = np.nanmin(dataset.X, axis=0), np.nanmax(dataset.X, axis=0)
    margin = 0.05 * (high - low)
    axes = np.linspace(low - margin, high + margin, _GRID_SIDE).T
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    X, y = np.vstack([dataset.X, grid]), np.pad(dataset.y, (0, len(grid)))
    extended = replace(dataset, X=X, y=y, rows=None, groups=None, draw=None)
    return extended, [Split.of(extended, np.arange(len(X)) >= len(dataset.X), seed % 2**31)]
