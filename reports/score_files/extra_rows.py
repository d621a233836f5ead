"""Rows that are no test results: scores on the training rows, means, deviations and ranks."""

import numpy as np
import pandas as pd

from plc._wording import count, listing
from plc.reports.score_files import notation, vocabulary
from plc.reports.score_files.score_file import ScoreFile
from plc.reports.score_files.vocabulary import (
    AGGREGATES,
    DEVIATIONS,
    KNOWN_METRICS,
    MEANS,
    NAMES,
    OUR_TEXT,
    SPLITS,
    TESTING,
    TRAINING,
    VALIDATION,
    VALUE,
    snake,
)

_MOST_LABELS = 1_000  # a column with more distinct texts is not about parts or statistics
_AGGREGATE_OF = {
    **dict.fromkeys(MEANS, ("mean",)),
    **dict.fromkeys(["max", "maximum", "min", "minimum", "best", "worst"], ("max", "min")),
    "median": ("median",),
    "sum": ("sum",),
}
# A row is taken for the mean of the others by its numbers alone only if chance cannot explain
# it: there are enough of them, and they vary far more than they are rounded.
_FEWEST_ROWS = 4
_MOST_DECIMALS = 9  # values with more count as unrounded
_FLOAT_ERROR = 1e-11  # well below that last decimal
_SPREAD_OVER_ROUNDING = 50


def drop_labelled(file: ScoreFile) -> None:
    """Leave out the rows whose labels say that they are no test results."""
    datasets = [] if file.is_ours else file.present("dataset")  # which may be "train" and "test"
    for column in [*_label_columns(file), *datasets]:
        _keep_test_rows(file, column)
    for column in _label_columns(file):
        _keep_single_splits(file, column)
    for column in file.present("dataset", "method", "metric"):
        _drop_summaries(file, column)
    if file.table.empty:
        raise ValueError("The scores have no rows but summaries.")


def _label_columns(file: ScoreFile) -> list[str]:
    return [
        name
        for name, column in file.table.items()
        if name not in (*NAMES, *KNOWN_METRICS, *OUR_TEXT, VALUE, "metric", "status")
        and not pd.api.types.is_numeric_dtype(column)
        and column.nunique() <= _MOST_LABELS
    ]


def _keep_test_rows(file: ScoreFile, name: str) -> None:
    column = file.table[name]

    def rows_of(part: frozenset[str]) -> pd.Series:
        def names_it(text: str) -> bool:
            words = {word for word in vocabulary.words(text) if not word.isdigit()}
            return bool(words & part) and words <= part | {"set", "data", "fold", "split", "score"}

        return notation.where(column, names_it)

    training = rows_of(TRAINING)
    validation = rows_of(VALIDATION)
    testing = rows_of(TESTING)
    if name not in SPLITS and not (training | validation | testing).all():
        return
    if training.all():
        raise ValueError(f"The scores are all on training rows, as the column {name} says.")
    unwanted = training | validation if testing.any() else training
    _drop(file, unwanted, name, "only test scores count")
    if unwanted.any() and file.table[name].nunique() == 1:
        file.table = file.table.drop(columns=name)


def _keep_single_splits(file: ScoreFile, name: str) -> None:
    """Leave out "Mean" and "Std" among the folds or, if there is nothing else, keep the means."""
    column = file.table[name]
    summaries = notation.where(column, lambda text: vocabulary.is_summary(text) or _is_all(text))
    means = notation.where(column, lambda text: snake(text) in MEANS)
    if summaries.all():
        if means.any() and notation.where(column, lambda text: snake(text) in DEVIATIONS).any():
            _drop(file, ~means, name, "only the means count")
            file.table = file.table.drop(columns=name)
    elif name in SPLITS:
        _drop(file, summaries, name, "a summary is no result")


def _is_all(text: str) -> bool:
    return snake(text) in ("all", "all_folds", "pooled")


def _drop_summaries(file: ScoreFile, name: str) -> None:
    column = file.table[name]
    if name == "dataset":
        rows = notation.where(column, vocabulary.is_summary)
    else:
        # A method "Mean" may be an ensemble, and the metric "mean error" is a metric.
        rows = notation.where(column, _is_rank_or_deviation)
    if file.is_ours:  # a dataset of ours may have any name, and a row added by hand has no status
        rows &= file.table.get("status", column).isna()
    if not rows.all():
        _drop(file, rows, name, "a summary is no result")


def _is_rank_or_deviation(text: str) -> bool:
    words = set(vocabulary.words(text))
    return vocabulary.is_summary(text) and bool(words & (vocabulary.RANKS | {"std", "wins"}))


def _drop(file: ScoreFile, rows: pd.Series, column: str, reason: str) -> None:
    labels = listing(file.table.loc[rows, column].astype(str).unique(), "or", most=5)
    scores = count(rows.sum(), "score")
    file.drop_rows(rows, f"Left out {scores} whose {column} is {labels}: {reason}.")


def drop_computed(file: ScoreFile) -> None:
    """Leave out a method or dataset whose scores show it to be computed from the others."""
    if file.is_ours:
        return
    metric = file.asked_for or file.metrics[0]
    _drop_computed_methods(file, metric)
    if not file.present(*SPLITS):
        _drop_last_row_of_means(file, metric)


def _drop_computed_methods(file: ScoreFile, metric: str) -> None:
    methods = file.table["method"]
    suspects = [name for name in methods.unique() if snake(name) in AGGREGATES]
    if suspects:
        means = _means(file.table, metric)
        others = means.drop(columns=suspects)
        computed = [name for name in suspects if _aggregates(means[name], others, snake(name))]
        _drop(file, methods.isin(computed), "method", "that sums up the other methods")


def _drop_last_row_of_means(file: ScoreFile, metric: str) -> None:
    """It may say "mean" in any language."""
    means = _means(file.table, metric)
    last = file.table["dataset"].iloc[-1]
    others = means.drop(index=last).T
    if len(others) < 2 or others.shape[1] < _FEWEST_ROWS:
        return
    varied = others.std(axis=1) > _SPREAD_OVER_ROUNDING * _rounding(means.loc[last])
    if varied.all() and _aggregates(means.loc[last], others, "mean"):
        rows = file.table["dataset"] == last
        _drop(file, rows, "dataset", "that is the mean of the other datasets")


def _means(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    return table.groupby(["dataset", "method"])[metric].mean().unstack()


def _aggregates(values: pd.Series, others: pd.DataFrame, name: str) -> bool:
    values = values.dropna()
    if values.empty or others.shape[1] < 2:
        return False
    # Both the aggregate and what it is computed from may be rounded, by half a unit each.
    tolerance = 1.01 * max(_rounding(values), _rounding(others.stack()))
    return any(
        np.allclose(values, others.loc[values.index].agg(how, axis=1), rtol=0, atol=tolerance)
        for how in _AGGREGATE_OF[name]
    )


def _rounding(values: pd.Series) -> float:
    """The unit of the last decimal that the values use."""
    values = values.dropna()
    for digits in range(_MOST_DECIMALS):
        if np.allclose(values, values.round(digits), rtol=0, atol=_FLOAT_ERROR):
            return 10.0**-digits
    return 10.0**-_MOST_DECIMALS
