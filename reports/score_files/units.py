"""Cells as checked numbers: rates as fractions, losses as positive, failures as a status."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from plc.reports.metrics import HIGHER, Metric
from plc.reports.score_files import cleaning, notation
from plc.reports.score_files.column_names import IN_CELLS
from plc.reports.score_files.score_file import ScoreFile
from plc.reports.score_files.vocabulary import (
    COUNTS,
    ERROR_OF,
    KNOWN_METRICS,
    NAMES,
    OUR_TEXT,
    SPLITS,
    TIMES,
)

_MEASURES = (*COUNTS, *TIMES, "train_size")
_ONE = 1 + 1e-9  # a sum of fractions may be rounded up past 1


def read_numbers(file: ScoreFile) -> None:
    file.table = file.table.copy()
    if "status" in file.table:
        _read_status(file)
    first = next(name for name in file.table if name in file.metrics)
    file.table = file.table.rename(columns={"standard_error": ERROR_OF + first})

    for name in list(file.table):
        with _left_out_if_faulty(file, name):
            if name in file.metrics:
                _read_scores(file, name)
            elif name in _MEASURES or name.startswith(ERROR_OF):
                _read_measures(file, name)
            elif name in OUR_TEXT:
                file.table[name] = cleaning.as_names(file.table[name])
            elif name not in (*NAMES, *SPLITS, "status"):
                file.table[name] = _typed(file.table[name])


@contextmanager
def _left_out_if_faulty(file: ScoreFile, name: str) -> Iterator[None]:
    """A fault in the times, or in a metric that was not asked for, need not stop the report."""
    try:
        yield
    except ValueError as error:
        is_other_metric = name in file.metrics and file.asked_for not in (None, name)
        if not (is_other_metric or name in TIMES):
            raise
        file.notes.append(f"Left out the column {name}. {error}")
        file.table = file.table.drop(columns=name)
        file.metrics = [other for other in file.metrics if other != name]


def _read_measures(file: ScoreFile, name: str) -> None:
    values = _readings(file, name)["value"]
    file.refuse((values < 0) | np.isinf(values), name, "is negative or infinite")
    file.table[name] = values


def _read_status(file: ScoreFile) -> None:
    texts = file.table["status"].astype("string").str.lower().fillna("ok")
    file.refuse(~texts.isin(notation.STATUSES), "status", "is not one of ok, failed, timeout")
    file.table["status"] = texts.map(notation.STATUSES)


def _readings(file: ScoreFile, name: str) -> pd.DataFrame:
    cells = notation.read_column(file.table[name], counts=name in COUNTS)
    file.refuse(cells["unreadable"], name, "is not a number")
    return cells


def _read_scores(file: ScoreFile, name: str) -> None:
    table = file.table
    cells = _readings(file, name)
    values = cells["value"]
    file.refuse(np.isinf(values), name, "is infinite")
    if cells["percent"].any():
        bare = ~cells["percent"] & (values > 0) & (values <= 1)
        if name not in file.in_percent:
            file.refuse(bare, name, "looks like a fraction among percentages")
        file.in_percent.add(name)
    elif name in file.in_percent and _is_skill(name) and values.max() <= 1:
        file.in_percent.remove(name)  # a spreadsheet shows 0.875 as 87.5%
    table[name] = -values if name in file.negated and values.max() <= 0 else values

    failed = cells["status"] != "ok"
    if failed.any() and name == (file.asked_for or file.metrics[0]):
        table["status"] = cells["status"].where(failed, table.get("status", "ok"))

    if name in file.errors_in_cells or file.headings.get("standard_error") == IN_CELLS:
        if cells["extra"].any():
            table[ERROR_OF + name] = cells["spread"].fillna(cells["bracket"])
    elif cells["extra"].any():
        file.notes.append(
            "What follows a score, after ± or in brackets, was left out: it may be a rank or a "
            "standard deviation. If it is a standard error, add "
            f"+headings.standard_error={IN_CELLS}."
        )


def _is_skill(name: str) -> bool:
    metric = KNOWN_METRICS.get(name)
    return metric is not None and metric.bounded and metric.sign == HIGHER


def _typed(column: pd.Series) -> pd.Series:
    """A column that is only passed on, with its numbers and truth values as such."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    if (numbers := notation.plain_numbers(column)) is not None:
        return numbers
    truths = column.str.lower().map({"true": True, "false": False})
    return truths if truths.count() == column.count() else column


def check_ranges(file: ScoreFile) -> None:
    """Bring percentages to fractions, and refuse what no score of its metric can be."""
    file.table = file.table.copy()
    for name in file.present(*KNOWN_METRICS):
        with _left_out_if_faulty(file, name):
            _check_range(file, KNOWN_METRICS[name])


def _check_range(file: ScoreFile, metric: Metric) -> None:
    name = metric.name
    if metric.lowest == 0:
        file.refuse(file.table[name] < 0, name, "is negative")
    if metric.bounded and (name in file.in_percent or _looks_like_percent(file, metric)):
        file.refuse(file.table[name] > 100 * _ONE, name, "is above 100%")
        for column in file.present(name, ERROR_OF + name):
            file.table[column] /= 100
    file.refuse(file.table[name] < metric.lowest * _ONE, name, f"is below {metric.lowest:g}")


def _looks_like_percent(file: ScoreFile, metric: Metric) -> bool:
    """Whether the values pass 1. Small errors are usual; an accuracy below 1% is a mixed unit."""
    values = file.table[metric.name]
    if not values.abs().max() > _ONE:
        return False
    if metric.sign == HIGHER:
        small = (values != 0) & (values.abs() <= 1)
        if small.sum() > values.count() / 2:
            file.refuse(values > 1, metric.name, "is above 1, while most are fractions")
            file.refuse(values < -1, metric.name, "is below -1, while most are fractions")
        if metric.lowest == 0:  # no skill gives an MCC near 0, in any unit
            fault = "looks like a fraction among percentages (if it is none, put % in the heading)"
            file.refuse(small, metric.name, fault)
    return True


def keep_standard_error(file: ScoreFile, metric: str) -> None:
    """Keep the standard errors of the report's metric, so that no other's are shown beside it."""
    alike = [metric, "accuracy", "error_rate"] if metric in ("accuracy", "error_rate") else [metric]
    own = file.present(*(ERROR_OF + name for name in alike))[:1]
    others = [name for name in file.table if name.startswith(ERROR_OF) and name not in own]
    if others and not own:
        file.notes.append("The standard errors were left out, since they are another metric's.")
    table = file.table.drop(columns=others)
    file.table = table.rename(columns=dict.fromkeys(own, "standard_error"))
