"""`compare`: the command's work as one Python call."""

import io
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from plc.datasets import Dataset, Roles
from plc.experiments.arguments import named_sources, read_source
from plc.experiments.checks import about, check_choice, check_count
from plc.experiments.design import traits
from plc.experiments.design.method import Method
from plc.experiments.design.plain import plain
from plc.experiments.design.protocol import Protocol
from plc.experiments.design.study import Execution, Study
from plc.experiments.design.tuning import choices, study_tuning
from plc.experiments.pipeline import Finished, Job, run_jobs
from plc.experiments.portable import Origin, config_of
from plc.experiments.progress import Display
from plc.experiments.rerun import Agreement, agreement, read_folder
from plc.experiments.results.fitted import fit_pipeline
from plc.experiments.results.output import Output
from plc.experiments.results.points import point_folder, write_sweep
from plc.reports import Report, ReportSettings, best_method
from plc.reports.metrics import METRICS, Metric, own_metric, with_direction

__all__ = ["Method", "Result", "compare"]


class _Pair(NamedTuple):
    scores: pd.DataFrame
    report: Report


class Result(_Pair):
    """What `compare` returns. It also unpacks, as in `scores, report = compare(...)`.

    Attributes
    ----------
    scores : DataFrame
        A row per dataset, method and split.
    report : Report
        Has `summary`, `tables` and `write`.
    predictions : DataFrame
        Every test prediction, as in predictions.parquet.
    agreement : Agreement or None
        With `rerun=`: true if all results agree, and prints as what differs.
    points : dict
        With `sweep=`: the result of each point, by its swept values.
    """

    agreement: Agreement | None = None
    points: Mapping[tuple, "Result"] = {}
    _study: Study
    _done: Finished

    @cached_property
    def predictions(self) -> pd.DataFrame:
        self._check_no_sweep()
        return pd.read_parquet(io.BytesIO(self._done.parquet))

    def fit(self, method: str | None = None, dataset: str | None = None) -> Pipeline:
        """Tune and fit a method on all rows of a dataset.

        Parameters
        ----------
        method
            By default the best.
        dataset
            Needed if there are several.

        Returns
        -------
        Pipeline
            Takes a raw frame like the dataset's, and predicts the classes' names.
        """
        self._check_no_sweep()
        names = list(self._study.datasets)
        if dataset is None and len(names) > 1:
            raise ValueError(f"name the dataset, as in fit({method!r}, {names[0]!r})")
        dataset = names[0] if dataset is None else dataset
        check_choice("dataset", dataset, names)
        if method is None:
            method = best_method(self._done.results.only([dataset]), self._done.settings)
        check_choice("method", method, self._study.methods)
        return fit_pipeline(self._study, str(method), dataset)

    def _check_no_sweep(self) -> None:
        if self.points:
            raise ValueError(
                f"choose a point of the sweep, as in points[{next(iter(self.points))}]"
            )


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
    check_count("seed", seed, 0)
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
    }
    if test_data is not None and len(sources) > 1:
        raise ValueError("test_data= goes with a single dataset")
    datasets = {}
    for name, source in sources.items():
        with about(f"dataset {name}"):
            whole = read_source(source, Roles(**reading), test_data, sheet, encoding)
            datasets[name] = whole.sample(max_rows, seed)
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
    origin = Origin(sources, {**reading, "sheet": sheet, "encoding": encoding}, test_data, max_rows)
    folder = None if output is None else Path(output)
    if sweep:
        return _sweep(study, sweep, execution, folder, origin, display)
    [result] = _run([study], execution, [folder], origin, display)
    if earlier is not None:
        result.agreement = agreement(earlier, result._done.results, study.metric.name)
        display.say(result.agreement.text)
    return result


def _run(
    studies: list[Study],
    execution: Execution,
    folders: Sequence[Path | None],
    origin: Origin,
    display: Display,
) -> list[Result]:
    jobs = []
    for study, folder in zip(studies, folders, strict=True):
        output = None if folder is None else Output(folder, config_of(study, origin))
        jobs.append(Job(study, study.report, execution, output, keep_predictions=True))
    results = []
    for study, done in zip(studies, run_jobs(jobs, display), strict=True):
        results.append(Result(done.results.scores, done.report))
        results[-1]._study = study
        results[-1]._done = done
    return results


def _sweep(
    study: Study,
    sweep: Mapping[str, Sequence],
    execution: Execution,
    folder: Path | None,
    origin: Origin,
    display: Display,
) -> Result:
    axes = [choices(f"sweep[{key!r}]", values) for key, values in sweep.items()]
    points = [dict(zip(sweep, values, strict=True)) for values in itertools.product(*axes)]
    labels = [{key: str(plain(value)) for key, value in point.items()} for point in points]
    folders = [folder and folder / point_folder(label) for label in labels]
    studies = [_at_point(study, point) for point in points]
    results = _run(studies, execution, folders, origin, display)
    labelled = list(zip(labels, results, strict=True))
    report = write_sweep([(label, r._done.results) for label, r in labelled], study.report, folder)
    scores = [r.scores.assign(**label) for label, r in labelled]
    whole = Result(pd.concat(scores, ignore_index=True), report)
    whole.points = {tuple(label.values()): result for label, result in labelled}
    return whole


def _at_point(study: Study, point: Mapping[str, Any]) -> Study:
    methods = dict(study.methods)
    for key, value in point.items():
        name, _, parameter = key.rpartition(".")
        check_choice(f"method in the sweep's {key!r}:", name, methods)
        method = methods[name]
        check_choice("sweep parameter", parameter, traits.parameter_names(method.estimator))
        estimator = clone(method.estimator).set_params(**{parameter: value})
        methods[name] = replace(method, estimator=estimator).without(parameter)
    return replace(study, methods=methods)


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
