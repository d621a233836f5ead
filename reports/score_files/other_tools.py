"""What is peculiar to the files of scikit-learn, Weka, the AutoML Benchmark and TabArena.

Their headings, and those of mlr3, are in `vocabulary`.
"""

import re

import pandas as pd

from plc.reports.metrics import HIGHER, LOWER
from plc.reports.score_files import cleaning, notation, vocabulary
from plc.reports.score_files.score_file import ScoreFile
from plc.reports.score_files.vocabulary import KNOWN_METRICS, VALUE

_SPLIT_SCORE = re.compile(r"split(\d+)_test_(.+)")
_WEKA_PACKAGE = r"^weka\.classifiers\.(\w+\.)*"
# TabArena repeats 3-fold cross-validation 3 or 10 times, and numbers all the splits as folds.
_TABARENA_FOLDS = 3
_TABARENA_SPLITS = (9, 30)


def translate(file: ScoreFile) -> None:
    if any(_SPLIT_SCORE.fullmatch(heading) for heading in file.table):
        _search_results(file)
    if "method" in file.table and notation.where(file.table["method"], _is_weka_class).any():
        _weka(file)
    if "info" in file.table and "error" not in file.table and "fold" in file.table:
        _automl_benchmark(file)
    if "metric_error" in file.table:
        _tabarena(file)


def _search_results(file: ScoreFile) -> None:
    """scikit-learn's `cv_results_`: a row per candidate, and a column per split and scorer."""
    table = file.table
    if "method" not in table:
        table = table.assign(method=_candidate_names(table))
    kept = ["dataset", "method", "params", "fit_seconds", "predict_seconds"]
    shared = table[[name for name in kept if name in table]]
    parts = []
    for heading in table:
        if match := _SPLIT_SCORE.fullmatch(heading):
            scores = table[heading].astype("string")
            parts.append(shared.assign(iteration=int(match[1]), metric=match[2], value=scores))
    table = pd.concat(parts).sort_index(kind="stable")
    if set(table["metric"]) == {"score"}:
        table = table.drop(columns="metric")
    # Every scorer is made so that higher is better.
    for scorer in table["metric"].unique() if "metric" in table else [VALUE]:
        file.signs[vocabulary.metric_name(scorer)] = HIGHER
    file.table = table.reset_index(drop=True)


def _candidate_names(table: pd.DataFrame) -> pd.Series:
    """Such as "C=1, kernel=rbf"."""
    parameters = table[[heading for heading in table if heading.startswith("param_")]]
    if "params" in table and parameters.empty:
        return table["params"]
    if parameters.empty:
        raise ValueError("The scores have no column params; name it with +headings.method=NAME.")
    values = parameters.apply(cleaning.as_names).rename(columns=lambda name: name[len("param_") :])
    names = [
        ", ".join(f"{name}={value}" for name, value in row.dropna().items()) or "None"
        for _, row in values.iterrows()
    ]
    return pd.Series(names, table.index, dtype="string")


def _is_weka_class(name: str) -> bool:
    return name.startswith("weka.classifiers.")


def _weka(file: ScoreFile) -> None:
    """Leave out the Java package, unless it is all that tells two schemes apart."""
    names = file.table["method"]
    short = names.str.replace(_WEKA_PACKAGE, "", regex=True)
    if short.nunique() == names.nunique():
        file.table = file.table.assign(method=short)


def _automl_benchmark(file: ScoreFile) -> None:
    """A job that failed has no result, and its reason under `info`."""
    table = file.table
    scores = table[file.present(*KNOWN_METRICS, VALUE)]
    empty = pd.Series(True, table.index)
    for name in scores:
        empty &= notation.read_column(scores[name])["value"].isna()
    failed = empty & table["info"].notna()
    if failed.any() and not failed.all() and "status" not in table:
        status = failed.map({True: "failed", False: "ok"}).astype("string")
        table = table.assign(status=status, error=table["info"].where(failed))
        file.table = table.drop(columns="info")


def _tabarena(file: ScoreFile) -> None:
    """`metric_error` is the distance from a perfect score: 1 − AUC, or the log loss itself."""
    table = file.table
    file.signs["metric_error"] = LOWER
    if "fold" in table and "dataset" in table and "repeat" not in table:
        folds = notation.plain_numbers(table["fold"])
        sizes = table.groupby("dataset")["fold"].nunique()
        if folds is not None and sizes.isin(_TABARENA_SPLITS).all():
            table = table.assign(repeat=folds // _TABARENA_FOLDS, fold=folds % _TABARENA_FOLDS)
            file.notes.append("The folds were read as TabArena's repeats of 3 folds each.")
    if "metric" not in table:
        file.table = table
        return

    metrics = table["metric"].map(vocabulary.metric_name, na_action="ignore")
    if vocabulary.snake(file.wanted) == "metric_error":
        if metrics.nunique() > 1:
            raise ValueError(
                "The metric_error is of another metric on some datasets than on others; set "
                f"report.metric to one of {', '.join(metrics.dropna().unique())}."
            )
        file.table = table.drop(columns="metric")
        return

    cells = notation.read_column(table["metric_error"])
    file.refuse(cells["unreadable"], "metric_error", "is not a number")
    values = cells["value"]
    for name in metrics.dropna().unique():
        metric = KNOWN_METRICS.get(name)
        if metric is None:
            file.signs[name] = LOWER
        elif metric.sign == HIGHER:
            values = values.mask(metrics.isin([name]), 1 - values)
            if vocabulary.metric_name(file.wanted) in (name, "accuracy"):
                file.notes.append(f"The {metric.label} was read as 1 − metric_error.")
    table = table.drop(columns=["metric_error", VALUE], errors="ignore")
    file.table = table.assign(metric=metrics, value=values)
