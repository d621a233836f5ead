"""What the scores are, in a table that does not say.

Error rates that are read as accuracies reverse every verdict. So the scores are taken for
accuracies only if they look like them and nothing in the table says otherwise.
"""

import math

import pandas as pd

from plc.reports.metrics import DIRECTIONS, HIGHER, LOWER
from plc.reports.score_files import notation, vocabulary
from plc.reports.score_files.score_file import ScoreFile
from plc.reports.score_files.vocabulary import KNOWN_METRICS, VALUE

DEFAULT = "accuracy"
ANY_SCORE = "score"
_HALF = 0.5  # in a published table, most accuracies are above this and most error rates below


def name_it(file: ScoreFile) -> None:
    if file.metrics != [VALUE]:
        return
    cells = notation.read_column(file.table[VALUE])
    file.refuse(cells["unreadable"], VALUE, "is not a number")
    file.refuse(cells["value"].abs() == math.inf, VALUE, "is infinite")
    values = cells["value"].dropna()
    if values.empty:
        raise ValueError("The scores have no numbers.")
    if cells["percent"].any():
        file.in_percent.add(VALUE)

    wanted = vocabulary.metric_name(file.wanted)
    if wanted == DEFAULT:
        name = _guess(file, values)
    else:
        name = wanted
        _check_wanted(file, name, values)
    if not name or (name in file.table and name != VALUE):
        raise ValueError(f"The scores cannot be called {name!r}; set report.metric to a new name.")

    file.table = file.table.rename(columns={VALUE: name})
    file.metrics = [name]
    for columns in file.in_percent, file.negated, file.errors_in_cells:
        if VALUE in columns:
            columns.add(name)
    if VALUE in file.signs:
        file.signs[name] = file.signs[VALUE]


def _check_wanted(file: ScoreFile, name: str, values: pd.Series) -> None:
    metric = KNOWN_METRICS.get(name)
    if metric is None:
        return
    if metric.sign == LOWER and values.max() <= 0 and values.min() < 0:
        file.negated.add(name)  # as scikit-learn's scorers give a loss
        return
    better = "higher" if metric.sign == HIGHER else "lower"
    told = DIRECTIONS.get(file.settings.direction or "")
    if told and told != metric.sign:
        raise ValueError(
            f"report.direction is {file.settings.direction}, but a {better} {metric.label} is "
            "better; leave it out, or give the metric another name."
        )
    if not told and file.signs.get(VALUE, metric.sign) != metric.sign:
        raise ValueError(
            f"A {better} {metric.label} is better, but the table ranks or marks its scores the "
            f"other way. Check report.metric, or confirm it with report.direction={better}."
        )


def _guess(file: ScoreFile, values: pd.Series) -> str:
    told = DIRECTIONS.get(file.settings.direction or "")
    sign = told or file.signs.get(VALUE)
    rates = _as_rates(values, VALUE in file.in_percent)
    like_accuracies = rates is not None and rates.median() >= _HALF

    in_name = KNOWN_METRICS.get(vocabulary.read_heading(file.label).name or "")
    if in_name and sign in (None, in_name.sign):
        # "error_analysis.csv" may well hold accuracies.
        if sign or in_name.sign == HIGHER or not like_accuracies:
            return _assume(file, in_name.name, f"{in_name.label}, as the file's name has it")
    elif sign == HIGHER and rates is not None and (told or like_accuracies):
        return _assume(file, DEFAULT, "accuracies, so that higher is better")
    elif sign:
        better = "higher" if sign == HIGHER else "lower"
        source = "" if told else ", as the table itself shows"
        return _assume(file, ANY_SCORE, f"better when {better}{source}")
    elif like_accuracies:
        return _assume(file, DEFAULT, "accuracies, so that higher is better")
    raise ValueError(
        f"The table names no metric, and its scores, from {values.min():g} to {values.max():g}, "
        "may not be accuracies. Name the metric, as in report.metric=error_rate, or say which way "
        "is better: report.direction=higher or lower."
    )


def _as_rates(values: pd.Series, in_percent: bool) -> pd.Series | None:
    """The values as fractions, if they are all fractions or all percentages."""
    if values.between(0, 1).all():
        return values
    if values.between(0, 100).all() and (in_percent or not values.between(0, 1, "right").any()):
        return values / 100
    return None


def _assume(file: ScoreFile, name: str, meaning: str) -> str:
    file.notes.append(
        f"The table names no metric. Its scores were read as {meaning}. "
        "If they are something else, name it with report.metric."
    )
    return name
