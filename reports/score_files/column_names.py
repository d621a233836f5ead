"""Which of a table's columns is which of ours."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import pandas as pd

from plc._wording import listing
from plc.reports.score_files import notation, vocabulary
from plc.reports.score_files.score_file import ScoreFile
from plc.reports.score_files.vocabulary import (
    KNOWN_METRICS,
    MEANS,
    NAMES,
    OUR_NUMBERS,
    OUR_TEXT,
    ROLES,
    SPLITS,
    TESTING,
    VALIDATION,
    VALUE,
    MetricHeading,
    snake,
    squash,
)

IN_CELLS = "cells"  # headings.standard_error=cells: what follows each score is its standard error
OURS = (*ROLES, *OUR_TEXT, *OUR_NUMBERS)

_COPY = re.compile(r"\.\d$")  # what marks a repeated heading
# Papers print these beside the methods: what a dataset is like, its number, and times.
_DESCRIPTION = re.compile(
    r"((n|no|nr|num|number|number_of|no_of)_?)?"
    r"(|id|index|size|rows|instances|inst|samples|examples|cases|features|feat|attributes|attr"
    r"|attrs|dim|dims|dimensions|classes|params|parameters|ir|imbalance_ratio|year|iters)"
    r"|(.*_)?(time|runtime|duration|seconds)(_(in|s|sec|seconds|ms|min|h|fit|test|mean|std))*"
)


def check_headings(headings: Mapping[str, str], files: Sequence[ScoreFile]) -> None:
    """Each of the reader's `headings` must mean something, and be found in some file."""
    found = list(dict.fromkeys(heading for file in files for heading in file.table))
    for ours, theirs in headings.items():
        allowed = (*OURS, *KNOWN_METRICS, VALUE, vocabulary.metric_name(files[0].wanted))
        if vocabulary.metric_name(ours) not in allowed:
            raise ValueError(
                f"headings.{ours} is none of our columns. Ours comes first, as in "
                f"+headings.method=learner: a metric, {listing([VALUE, *ROLES], 'or')}."
            )
        in_cells = (ours, theirs) == ("standard_error", IN_CELLS)
        if not in_cells and _find(theirs, found) is None:
            raise ValueError(
                f"headings.{ours} is {theirs!r}, but the scores have no such column; found "
                f"{listing(found, most=20)}."
            )


def _find(heading: object, among: Sequence[str]) -> str | None:
    if str(heading) in among:
        return str(heading)
    return next((name for name in among if squash(name) == squash(heading) != ""), None)


def rename(file: ScoreFile) -> None:
    """Give our names to the columns that we know. The others may be methods, and keep theirs."""
    given = _given_names(file)
    _apply(file, given)
    if not file.has_ids:  # there, a metric of the user's own may be called f1_score, beside our f1
        _apply(file, _role_names(file, taken=set(given.values())))
        _apply(file, _metric_names(file, taken=set(given.values())))


def _apply(file: ScoreFile, names: dict[str, str]) -> None:
    displaced = [name for name in names.values() if name in file.table and name not in names]
    file.table = file.table.rename(columns=names | {name: f"other {name}" for name in displaced})
    if file.table.columns.has_duplicates:
        twice = file.table.columns[file.table.columns.duplicated()][0]
        raise ValueError(f"The scores have two columns that mean {twice}.")


def _given_names(file: ScoreFile) -> dict[str, str]:
    names = {}
    for ours, theirs in file.headings.items():
        if heading := _find(theirs, list(file.table)):
            names[heading] = vocabulary.metric_name(ours)
            file.learn(names[heading], vocabulary.read_heading(heading))
    return names


def _role_names(file: ScoreFile, taken: set[str]) -> dict[str, str]:
    """For each of our columns, the surest of its spellings that the table has."""
    by_spelling = defaultdict(list)
    for heading in file.table:
        if heading not in taken:
            by_spelling[squash(_COPY.sub("", heading))].append(heading)
    names = {}
    for ours in (name for name in ROLES if name not in taken):
        found = [by_spelling[squash(spelling)] for spelling in (ours, *ROLES[ours].split())]
        found = [twins for twins in found if twins and _can_be(file.table[twins[0]], ours)]
        if ours in NAMES and not by_spelling[ours]:  # beside "framework", "models" is a count
            found.sort(key=lambda twins: notation.plain_numbers(file.table[twins[0]]) is not None)
        if found:
            _refuse_twins(found[0], ours)
            names[found[0][0]] = ours
    return names


def _can_be(column: pd.Series, ours: str) -> bool:
    """Fractions label nothing: a column of them headed "Model" holds that model's scores."""
    numbers = notation.plain_numbers(column) if ours in (*NAMES, *SPLITS, "metric") else None
    if numbers is None or ours == "split":  # which may be the share of rows that is tested
        return True
    return not (numbers % 1 > 0).any()


def _metric_names(file: ScoreFile, taken: set[str]) -> dict[str, str]:
    """Of several columns for one metric, take the test's, then the plain one, then validation's."""
    meanings = {name: vocabulary.read_heading(_COPY.sub("", name)) for name in file.table}
    rivals = defaultdict(list)
    for heading, meaning in meanings.items():
        free = not {heading, meaning.name} & taken and heading not in ROLES
        if free and meaning.name and _holds_scores(file, heading, meaning):
            rivals[meaning.name].append(heading)
    if len(rivals) > 1 and "metric" not in file.table:
        rivals.pop(VALUE, None)

    def order(heading: str) -> int:
        if snake(heading) == snake(file.wanted) != meanings[heading].name:
            return 0
        if meanings[heading].rest & TESTING:
            return 1
        return 3 if meanings[heading].rest & VALIDATION else 2

    names = {heading: "error" for heading in file.table.columns[1:] if snake(heading) == "error"}
    for name, headings in rivals.items():
        best = min(headings, key=order)
        if name in (VALUE, vocabulary.metric_name(file.wanted)):
            _refuse_twins([other for other in headings if order(other) == order(best)], name)
        if len(headings) > 1:
            file.notes.append(f"The {name} was read from the column {best}.")
        names[best] = name
        file.learn(name, meanings[best])
    return names


def _holds_scores(file: ScoreFile, heading: str, meaning: MetricHeading) -> bool:
    """Whether a column whose heading has a metric's name in it holds that metric's test scores."""
    column = file.table[heading]
    if not meaning.is_plain(with_deviations=True):
        return False
    if not meaning.is_plain():  # deviations, unless as "Accuracy (SD)" is above "93.3 (0.5)"
        return bool(notation.read_column(column)["extra"].any())
    beside = {vocabulary.metric_name(name) for name in file.table}
    if snake(heading) == "error":  # may be a failure's message
        return "accuracy" not in beside and notation.holds_numbers(column)
    if snake(heading) == "loss" and beside & {"win", "wins"}:
        return False
    if meaning.name == VALUE:
        return _is_the_value(file, heading)
    is_corner = heading == file.table.columns[0]
    return not is_corner or notation.holds_numbers(column)


def _is_the_value(file: ScoreFile, heading: str) -> bool:
    """A "score" is what a long table is about. A "mean" may be the margin of a wide one."""
    if snake(heading) == snake(file.wanted) != VALUE:
        return False  # a metric of the user's own
    if not notation.holds_numbers(file.table[heading]):
        return False
    if not set(vocabulary.words(heading)) & MEANS:
        return True
    others = set(candidates(file)) - {heading}
    has_folds = any(vocabulary.NUMBERED_SPLIT.fullmatch(snake(name)) for name in others)
    return not others or (len(file.present(*NAMES)) == 2 and not has_folds)


def _refuse_twins(headings: list[str], ours: str) -> None:
    if len(headings) < 2:
        return
    advice = f"choose one with +headings.{ours}=NAME"
    if ours in KNOWN_METRICS and _COPY.search(headings[1]):
        advice = f"if each is a method's, add that to its heading, as in svm {headings[0]}"
    raise ValueError(
        f"The scores have two columns that mean {ours}, {headings[0]} and {headings[1]}; {advice}."
    )


def candidates(file: ScoreFile, rows: pd.Series | None = None) -> list[str]:
    """The columns of numbers that we do not know: methods, or metrics of the user's own."""
    table = file.table if rows is None else file.table[rows]
    return [
        heading
        for heading in table
        if heading not in (*OURS, *KNOWN_METRICS, VALUE)
        and not is_aside(heading)
        and not vocabulary.is_summary(heading)
        and notation.holds_numbers(table[heading])
    ]


def is_aside(heading: str) -> bool:
    """Whether a column of numbers under this heading holds no test scores."""
    return (
        vocabulary.is_unnamed(heading)
        or heading.startswith("#")
        or bool(_DESCRIPTION.fullmatch(snake(heading)))
        or vocabulary.names_training(heading)
    )


def find_metrics(file: ScoreFile) -> None:
    """In a long table, list the columns of scores, and spell the unknown headings plainly."""
    names: dict[str, str] = {}
    for heading in file.table:
        if snake(heading) and snake(heading) not in (*file.table, *names.values(), *OURS):
            names[heading] = snake(heading)
            file.learn(snake(heading), vocabulary.read_heading(heading))
    file.table = file.table.rename(columns=names)

    metrics = [name for name in file.table if name in KNOWN_METRICS or name in file.metrics]
    if file.asked_for and file.asked_for not in metrics:
        metrics.append(file.asked_for)
    file.metrics = metrics or file.present(VALUE) or candidates(file)
    if not file.metrics:
        raise ValueError(
            f"The scores have no column of results among {listing(file.table, most=20)}; name "
            "it, as in +headings.accuracy=NAME."
        )


def note_unused(file: ScoreFile) -> None:
    unused = [
        name
        for name in file.table
        if name not in (*OURS, *KNOWN_METRICS, *file.metrics) and file.table[name].notna().any()
    ]
    if unused and not file.is_ours:
        file.notes.append(f"Columns not used: {listing(unused, most=8)}.")
