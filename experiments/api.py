"""`compare`: the command's work as one Python call."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from plc.datasets import Dataset, Recipe, Roles, find_files, from_arrays, from_frame, load
from plc.experiments.checks import about, check_count
from plc.experiments.output import Output
from plc.experiments.pipeline import Job, run_jobs
from plc.experiments.progress import Display
from plc.experiments.splits import Protocol
from plc.experiments.study import Execution, Method, Study
from plc.reports import Report, ReportSettings, build_report

__all__ = ["Comparison", "Method", "compare"]


class Comparison(NamedTuple):
    """`scores` has a row per dataset, method and split; `report` has `summary` and `write`."""

    scores: pd.DataFrame
    report: Report


def compare(
    methods: Mapping[str, Any],
    data: Mapping[str, Any] | str | PathLike,
    *,
    baselines: bool | Sequence[str] = False,
    target: str | None = None,
    groups: str | None = None,
    max_rows: int | None = None,
    repeats: int = 20,
    test_fraction: float = 0.2,
    folds: int | None = None,
    scaling: str = "minmax",
    seed: int = 0,
    metric: str = "accuracy",
    reference: str | None = None,
    alpha: float = 0.05,
    n_jobs: int = -1,
    timeout: float | None = None,
    address: str | None = None,
    store: str | PathLike | None = "results/store.sqlite",
    output: str | PathLike | None = None,
    verbose: bool = True,
) -> Comparison:
    """Compare classifiers on the same splits of each dataset.

    Parameters
    ----------
    methods
        Names and scikit-learn-style classifiers. Wrap one in `Method` to give it a grid or a
        scaling of its own.
    data
        A file, a folder, or names and datasets. Each dataset is `(X, y)`, `(X, y, groups)`, a
        data frame that includes the label, or a file.
    baselines
        Built-in methods to add, by name; True adds those of `study=compare`.
    target, groups
        In files and whole data frames, the label's column (by default the last), and a column
        whose rows stay on one side of every split.
    max_rows
        Larger datasets are cut to a stratified sample of this size.
    repeats, test_fraction, folds
        Repeated stratified holdout or, given `folds`, repeated stratified k-fold.
    scaling
        "minmax", "standard" or "none", fitted on each training part.
    seed
        Fixes the splits and the estimators' seeds.
    metric, reference, alpha
        What the report ranks by, the method that it compares the others with (by default the
        first), and its significance level.
    n_jobs, timeout, address
        Worker processes, a limit in seconds on each cell, and a Dask scheduler to run on.
    store
        The file that keeps finished cells for later calls. None keeps nothing.
    output
        A folder for the scores and the report in all its forms.
    verbose
        Whether to describe the data and show progress. Failures are always shown.

    Returns
    -------
    Comparison
        The scores and the report. A cell that failed has its `status` and `error` there.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> methods = {"bayes": GaussianNB(), "guess": DummyClassifier()}
    >>> data = {"iris": load_iris(return_X_y=True)}
    >>> scores, report = compare(methods, data, repeats=5, n_jobs=1, store=None)
    >>> scores.groupby("method")["accuracy"].mean().round(2).to_dict()
    {'bayes': 0.97, 'guess': 0.33}
    """
    check_count("seed", seed, 0)
    if not isinstance(methods, Mapping):
        raise ValueError("methods must map names to classifiers, as in {'mine': MyClassifier()}")
    chosen = {}
    for name, method in methods.items():
        with about(f"method {name}"):
            chosen[str(name)] = method if isinstance(method, Method) else Method(method)
    settings = ReportSettings(
        metric=metric, reference=reference or next(iter(chosen), None), alpha=alpha
    )
    chosen |= {name: method for name, method in _baselines(baselines).items() if name not in chosen}
    kind = "holdout" if folds is None else "kfold"
    protocol = Protocol(kind, repeats, test_fraction, folds or 5, groups=groups, scaling=scaling)
    backend = "local" if address is None else "dask"
    execution = Execution(n_jobs, timeout, None if store is None else Path(store), backend, address)

    display, datasets = Display(quiet=not verbose), {}
    for name, item in _named(data, display).items():
        with about(f"dataset {name}"):
            datasets[name] = _dataset(item, target, groups).sample(max_rows, seed)
        display.introduce(name, datasets[name])

    study = Study("compare", datasets, chosen, protocol, seed, settings)
    config = {
        "seed": seed,
        "datasets": {name: dataset.describe() for name, dataset in datasets.items()},
        "methods": {name: repr(method) for name, method in chosen.items()},
        "protocol": protocol.settings(),
        "report": asdict(settings),
    }
    folder = None if output is None else Output(Path(output), config)
    [done] = run_jobs([Job(study, settings, execution, folder)], display)
    return Comparison(done.results.scores, build_report(done.results, settings))


def _baselines(names: bool | Sequence[str]) -> dict[str, Method]:
    if not names:
        return {}
    from plc.experiments.config import build_methods, compose

    selection = (
        []
        if names is True
        else [f"methods=[{','.join([names] if isinstance(names, str) else names)}]"]
    )
    [config] = compose(["study=compare", *selection])
    return build_methods(config)


def _named(data: Any, display: Display) -> Mapping[str, Any]:
    if isinstance(data, Mapping):
        return {str(name): item for name, item in data.items()}
    if not isinstance(data, str | PathLike):
        raise ValueError("data must be a file, a folder, or a mapping such as {'mine': (X, y)}")
    return find_files(Path(data), display.say)


def _dataset(item: Any, target: str | None, groups: str | None) -> Dataset:
    if isinstance(item, str | PathLike):
        return load(Recipe(path=str(item), target=target, groups=groups))
    if isinstance(item, pd.DataFrame):
        return from_frame(item, Roles(target=target, groups=groups))
    if not isinstance(item, tuple | list) or len(item) not in (2, 3):
        raise ValueError("expected (X, y), (X, y, groups), a data frame or a file")
    if groups is not None and len(item) == 2:
        raise ValueError(f"groups={groups!r} names a column of a whole table; give (X, y, groups)")
    return from_arrays(*item)
