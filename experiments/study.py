"""What to run, and where: the command line and `compare` both end in these records."""

import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from joblib import effective_n_jobs

from plc.datasets import Dataset
from plc.experiments.checks import check_between, check_choice, check_count
from plc.experiments.evaluate import DIAGNOSTICS
from plc.experiments.preprocess import SCALINGS
from plc.experiments.splits import Protocol
from plc.reports import ReportSettings


@dataclass(frozen=True)
class Method:
    """A classifier, and how the harness treats it.

    Parameters
    ----------
    estimator
        Anything with `fit(X, y)` and `predict(X)`.
    grid
        Parameter names and the values to try, by 5-fold accuracy inside each training part.
    scaling
        "minmax", "standard" or "none", in place of the protocol's. With "raw" the estimator
        gets a data frame with its names, text and missing values, and does all the rest.
    cite
        BibTeX keys for the report.
    """

    estimator: Any
    grid: Mapping[str, Sequence] | None = None
    scaling: str | None = None
    cite: Sequence[str] = ()

    def __post_init__(self) -> None:
        if isinstance(self.estimator, type):
            raise ValueError(f"expected an instance, such as {self.estimator.__name__}()")
        if not (hasattr(self.estimator, "fit") and hasattr(self.estimator, "predict")):
            raise ValueError(f"{type(self.estimator).__name__} needs the methods fit and predict")
        if self.scaling is not None:
            check_choice("scaling", self.scaling, SCALINGS)
        if not isinstance(self.grid or {}, Mapping):
            raise ValueError(f"grid must map parameter names to lists, not be {self.grid!r}")
        for name, values in (self.grid or {}).items():
            if not hasattr(self.estimator, "get_params"):
                raise ValueError("a grid needs get_params and set_params; inherit BaseEstimator")
            check_choice("grid parameter", name, self.estimator.get_params())
            if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
                raise ValueError(f"grid.{name} must be a list of values, not {values!r}")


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
            check_count("n_jobs (-1 for every core)", self.n_jobs, 1)
        if self.timeout is not None:
            check_between("timeout, in seconds,", self.timeout, 0, 10**8)
            if not hasattr(signal, "setitimer"):
                raise ValueError("timeout needs Linux or macOS")

    @property
    def cores(self) -> int:
        return effective_n_jobs(self.n_jobs)


@dataclass(frozen=True)
class Study:
    name: str
    datasets: Mapping[str, Dataset]
    methods: Mapping[str, Method]
    protocol: Protocol = field(default_factory=Protocol)
    seed: int = 0
    report: ReportSettings = field(default_factory=ReportSettings)
    diagnostics: Sequence[str] = ()
    draw: Sequence[str] = ()
    missing: Mapping[str, str] = field(default_factory=dict)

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

    def scaling(self, method: str) -> str:
        return self.methods[method].scaling or self.protocol.scaling
