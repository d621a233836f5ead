"""From `compare`'s arguments to a study."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from plc._core import parameters as check
from plc.datasets import Dataset
from plc.experiments.api.arguments import named_sources, read_source
from plc.experiments.api.portable import Origin
from plc.experiments.api.result import Result
from plc.experiments.api.running import run_studies, run_sweep
from plc.experiments.checks import about, check_choice
from plc.experiments.design.method import Method
from plc.experiments.design.protocol import Protocol
from plc.experiments.design.study import Execution, Study
from plc.experiments.design.tuning import study_tuning
from plc.experiments.progress import Display
from plc.experiments.rerun import read_folder
from plc.reports import ReportSettings
from plc.reports.metrics import METRICS, Metric, own_metric, with_direction


def compare(
    methods: Mapping[str, Any],
    data: Mapping[str, Any] | str | PathLike | pd.DataFrame,
    *,
    baselines: bool | Sequence[str] = False,
    target: str | None = None,
    groups: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    max_rows: int | None = None,
    repeats: int = 20,
    test_fraction: float = 0.2,
    folds: int | None = None,
    cv: Any = None,
    fold_column: str | None = None,
    time_column: str | None = None,
    test_data: Any = None,
    train_sizes: Sequence[float] = (),
    scaling: str = "minmax",
    trials: int = 30,
    inner_folds: int = 5,
    sweep: Mapping[str, Sequence] | None = None,
    seed: int = 0,
    metric: str | Callable | Metric = "accuracy",
    positive: Any = None,
    reference: str | None = None,
    alpha: float = 0.05,
    n_jobs: int = -1,
    timeout: float | None = None,
    address: str | None = None,
    store: str | PathLike | None = "results/store.sqlite",
    output: str | PathLike | None = None,
    rerun: str | PathLike | None = None,
    verbose: bool = True,
) -> Result:
    """Compare classifiers on the same splits of each dataset.

    Parameters
    ----------
    methods
        Names and scikit-learn-style classifiers. Wrap one in `Method` to tune it, or to give it a
        scaling of its own.
    data
        A file, a folder, a data frame that includes the label, or names and datasets. Each
        dataset is one of those, `(X, y)`, `(X, y, groups)`, or a `plc.datasets.Recipe`, such as
        `Recipe(task=31)` for an OpenML task with its own splits.
    baselines
        Built-in methods to add, by name; True adds those of `study=compare`.
    target, groups
        In files and whole data frames, the label's column (by default the last), and a column
        whose rows stay on one side of every split. Groups are looked for unless it is "none".
    ignore, keep, categorical
        Columns to leave out, to use although they look like identifiers or dates, and to take as
        categories.
    decimal, sheet, encoding
        How to read a file, where that is in doubt.
    max_rows
        Larger datasets are cut to a stratified sample of this size.
    repeats, test_fraction, folds
        Repeated stratified holdout or, given `folds`, repeated stratified k-fold.
    cv
        Any scikit-learn splitter instead. It sees the rows in the order in which they were given.
    fold_column, time_column
        Instead, a column whose values are the test folds (or "train" and "test"), or one of times,
        for `folds` splits that go forward in time.
    test_data
        Instead, the rows to test on, in the same form as the only dataset.
    train_sizes
        Shares or numbers of the training rows, for learning curves.
    scaling
        "minmax", "standard" or "none", fitted on each training part.
    trials, inner_folds
        The candidates for every method that has a `search`, and the folds that score them.
    sweep
        Values to try in every combination, under names such as "mine.C". The result's report then
        sets them side by side.
    seed
        Fixes the splits and the estimators' seeds.
    metric
        What the report ranks by and methods are tuned for: a name, a function such as those of
        `sklearn.metrics`, or the result of `plc.reports.own_metric`.
    positive
        The class that F1 and its kin are about. Of two, it is by default the rarer.
    reference, alpha
        The method that the others are compared with (by default the first), and the level of the
        tests.
    n_jobs, timeout, address
        Worker processes, a limit in seconds on each cell, and a Dask scheduler to run on.
    store
        The file that keeps finished cells for later calls. None keeps nothing.
    output
        A folder for the scores, the predictions and the report in all its forms.
    rerun
        An earlier call's `output`. Everything is fitted afresh and set against it.
    verbose
        Whether to describe the data and show progress. Failures are always shown.

    Returns
    -------
    Result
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
    check.count("seed", seed, least=0)
    if rerun is not None and (sweep or output is not None):
        raise ValueError("rerun= checks one study's folder, so it goes without sweep= and output=")
    earlier = None if rerun is None else read_folder(Path(rerun))
    chosen = _methods(methods)
    reference = reference or next(iter(chosen), None)
    built_in = _baselines(baselines, inner_folds)
    chosen |= {name: method for name, method in built_in.items() if name not in chosen}

    display = Display(quiet=not verbose)
    sources = named_sources(data, display)
    reading: dict[str, Any] = {
        "target": target,
        "groups": groups,
        "fold": fold_column,
        "time": time_column,
        "ignore": ignore,
        "keep": keep,
        "categorical": categorical,
        "decimal": decimal,
        "sheet": sheet,
        "encoding": encoding,
    }
    if test_data is not None and len(sources) > 1:
        raise ValueError("test_data= goes with a single dataset")
    datasets = {}
    for name, source in sources.items():
        with about(f"dataset {name}"):
            datasets[name] = read_source(source, reading, test_data, max_rows, seed)
        display.introduce(name, datasets[name])

    protocol = Protocol(
        _protocol_name(datasets, folds, cv, fold_column, time_column, test_data),
        repeats,
        test_fraction,
        5 if folds is None else folds,
        groups=groups,
        scaling=scaling,
        column=fold_column or time_column,
        splitter=list(cv) if isinstance(cv, Iterator) else cv,
        train_sizes=train_sizes,
    )
    named_class = None if positive is None else str(positive)
    study = Study("compare", datasets, chosen, protocol, seed, positive=named_class)
    metric = _metric(metric, study)
    study = replace(
        study,
        report=ReportSettings(metric=metric, reference=reference, alpha=alpha),
        tuning=study_tuning(trials, inner_folds, metric),
    )

    kept = None if store is None or earlier else Path(store)
    execution = Execution(n_jobs, timeout, kept, "local" if address is None else "dask", address)
    origin = Origin(sources, reading, test_data, max_rows)
    folder = None if output is None else Path(output)
    if sweep:
        return run_sweep(study, sweep, execution, folder, origin, display)
    [result] = run_studies([study], execution, [folder], origin, display, earlier)
    return result


def _methods(methods: Any) -> dict[str, Method]:
    if not isinstance(methods, Mapping):
        raise ValueError("methods must map names to classifiers, as in {'mine': MyClassifier()}")
    chosen = {}
    for name, method in methods.items():
        with about(f"method {name}"):
            chosen[str(name)] = method if isinstance(method, Method) else Method(method)
    return chosen


def _baselines(names: bool | Sequence[str], inner_folds: int) -> dict[str, Method]:
    if not names:
        return {}
    from plc.experiments.config import build_methods, compose

    overrides = ["study=compare", f"tuning.folds={inner_folds}"]
    if names is not True:
        overrides.append(f"methods=[{','.join([names] if isinstance(names, str) else names)}]")
    [config] = compose(overrides)
    return build_methods(config)


def _protocol_name(
    datasets: Mapping[str, Dataset], folds: Any, cv: Any, fold: Any, time: Any, test_data: Any
) -> str:
    ways = {"cv": cv, "fold_column": fold, "time_column": time, "test_data": test_data}
    given = [name for name, value in ways.items() if value is not None]
    if folds is not None and time is None:
        given.append("folds")
    if len(given) > 1:
        raise ValueError(f"{given[0]}= and {given[1]}= each give the splits; choose one")
    if given:
        return {"cv": "splitter", "time_column": "time", "folds": "kfold"}.get(given[0], "given")
    return "task" if all(d.task_splits is not None for d in datasets.values()) else "holdout"


def _metric(metric: Any, study: Study) -> str | Metric:
    if callable(metric):
        metric = own_metric(metric)
    if isinstance(metric, Metric):
        return with_direction(metric, study.classes(next(iter(study.datasets))))
    check_choice("metric", metric, METRICS)
    return metric
