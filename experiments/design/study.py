"""What to run, and where: the command line and `compare` both end in these records."""

import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import clone

from plc._core import parameters as check
from plc.datasets import Dataset, NewRows
from plc.experiments.checks import check_choice, unknown
from plc.experiments.design import traits
from plc.experiments.design.method import Method
from plc.experiments.design.protocol import Protocol
from plc.experiments.design.tuning import Tuning
from plc.reports import ReportSettings
from plc.reports.metrics import Metric, find_metric
from plc.reports.tally import Classes

DIAGNOSTICS = ("n_iter", "converged", "objective")  # a fitted estimator's, with a trailing "_"
_LARGEST_SINGLE = float(np.finfo(np.float32).max)  # trees hold their input in single precision


@dataclass(frozen=True)
class Execution:
    """Where cells run and are kept. None of this changes a prediction."""

    n_jobs: int = -1
    timeout: float | None = None
    store: Path | None = None
    backend: str = "local"
    address: str | None = None

    def __post_init__(self) -> None:
        check_choice("parallel backend", self.backend, ["local", "dask"])
        if self.n_jobs != -1:
            check.count("n_jobs (-1 for every core)", self.n_jobs)
        if self.timeout is not None:
            check.positive("timeout, in seconds,", self.timeout, below=10**8)
            if not hasattr(signal, "setitimer"):
                raise ValueError("timeout needs Linux or macOS")

    @property
    def cores(self) -> int:
        return effective_n_jobs(self.n_jobs)


@dataclass(frozen=True)
class Forecast:
    """New rows to predict after the comparison."""

    rows: NewRows
    method: str | None = None  # by default the best


@dataclass(frozen=True)
class Study:
    name: str
    datasets: Mapping[str, Dataset]
    methods: Mapping[str, Method]
    protocol: Protocol = field(default_factory=Protocol)
    seed: int = 0
    report: ReportSettings = field(default_factory=ReportSettings)
    tuning: Tuning = field(default_factory=Tuning)
    positive: str | None = None
    diagnostics: Sequence[str] = ()
    draw: Sequence[str] = ()
    missing: Mapping[str, str] = field(default_factory=dict)
    forecast: Forecast | None = None

    def __post_init__(self) -> None:
        if not self.datasets or not self.methods:
            raise ValueError("a study needs at least one dataset and one method")
        if self.report.reference is not None:
            check_choice("reference method", self.report.reference, self.methods)
        for name in self.diagnostics:
            check_choice("diagnostic", name, DIAGNOSTICS)
        for name in self.draw:
            if len(self.datasets[name].columns) != 2 or self.datasets[name].levels:
                raise ValueError(f"cannot draw {name}, which is not two numeric columns")
        self._check_positive()
        self._check_needs()
        self._check_magnitudes()

    @property
    def metric(self) -> Metric:
        return find_metric(self.report.metric)

    def scaling(self, method: str) -> str:
        return self.methods[method].scaling or self.protocol.scaling

    def tuning_of(self, name: str) -> Tuning | None:
        """None for a method that neither the harness nor the method itself tunes."""
        method = self.methods[name]
        space = method.space()
        if space:
            trials = self.tuning.trials if method.search else None
            return replace(self.tuning, space=space, trials=trials)
        if traits.own_space(method.estimator):
            return Tuning(metric=self.tuning.metric)
        return None

    def classes(self, name: str) -> Classes:
        """The positive class is the one named or, of two classes, the rarer."""
        dataset = self.datasets[name]
        positive = self._named_class(dataset)
        if positive is None and len(dataset.classes) == 2:
            first, second = np.bincount(dataset.y)
            positive = 0 if first < second else 1
        values = dataset.schema.class_values if dataset.schema else np.array(dataset.classes)
        return Classes(values, positive)

    def _named_class(self, dataset: Dataset) -> int | None:
        if self.positive is None:
            return None
        if self.positive in dataset.classes:
            return dataset.classes.index(self.positive)
        folded = [name.casefold() for name in dataset.classes]
        wanted = self.positive.casefold()
        return folded.index(wanted) if folded.count(wanted) == 1 else None

    def _check_positive(self) -> None:
        datasets = self.datasets.values()
        if self.positive is not None and all(self._named_class(d) is None for d in datasets):
            names = dict.fromkeys(name for dataset in datasets for name in dataset.classes)
            raise unknown("positive class", self.positive, names)

    def _check_needs(self) -> None:
        for name, method in self.methods.items():
            estimator = method.estimator
            tuning = self.tuning_of(name)
            if tuning and tuning.space:  # a tuned parameter, such as the loss, may decide it
                estimator = clone(estimator, safe=False)
                estimator.set_params(**tuning.candidates(self.seed)[0])
            for metric in [self.metric, tuning.metric] if tuning else [self.metric]:
                if not traits.gives(estimator, metric.needs):
                    either = " or decision_function" if metric.needs == "scores" else ""
                    raise ValueError(
                        f"{metric.name} needs predict_proba{either}, which the method {name} "
                        "lacks; leave that method out, or choose another metric"
                    )

    def _check_magnitudes(self) -> None:
        unscaled = [name for name in self.methods if self.scaling(name) in ("none", "raw")]
        for name, dataset in self.datasets.items() if unscaled else ():
            huge = np.argwhere(np.abs(dataset.X) > _LARGEST_SINGLE)
            if len(huge):
                row, column = huge[0]
                raise ValueError(
                    f"dataset {name}: column {dataset.columns[column]!r} holds "
                    f"{dataset.X[row, column]:.3g}, but methods that get unscaled columns, such as "
                    f"trees, take at most {_LARGEST_SINGLE:.3g}; if it marks a missing value, "
                    "empty the cell, and else rescale the column or name it in ignore=[...]"
                )
