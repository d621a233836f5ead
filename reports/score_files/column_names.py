"""Which of a table's columns is which of ours."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import pandas as pd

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
    snake,
    squash,
)
from plc.reports.wording import listing

IN_CELLS = "cells"  # headings.standard_error=cells: what follows each score is its standard error
OURS = (*ROLES, *OUR_TEXT, *OUR_NUMBERS)

# Papers print these beside the methods: what a dataset is like, its number, and times.
_DESCRIPTION = re.compile(
    r"((n|no|nr|num|number|number_of|no_of)_?)?"
    r"(|id|index|size|rows|instances|inst|samples|examples|cases|features|feat|attributes|attr"
    r"|attrs|dim|dims|dimensions|classes|params|parameters|ir|imbalance_ratio|year|iters)"
    r"|(.*_)?(time|runtime|duration|seconds)(_.*)?"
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
    names: dict[str, str] = {}
    for ours, theirs in file.headings.items():
        if heading := _find(theirs, list(file.table)):
            names[heading] = vocabulary.metric_name(ours)
            file.learn(names[heading], vocabulary.read_heading(heading))

    if file.has_ids:  # a metric of the user's own may be called f1_score, beside our f1
        spellings = {name: [name] for name in OURS}
    else:
        spellings = {name: [name, *ROLES.get(name, "").split()] for name in OURS}
        del spellings["error"], spellings["split_id"]
        _name_metrics(file, names)
    by_spelling = defaultdict(list)
    for heading in file.table:
        by_spelling[squash(re.sub(r"\.\d$", "", heading))].append(heading)
    for ours, options in spellings.items():
        for option in options:
            free = [heading for heading in by_spelling[squash(option)] if heading not in names]
            if free and ours not in names.values() and _can_be(file.table[free[0]], ours):
                _refuse_twins(free, ours)
                names[free[0]] = ours

    displaced = [name for name in names.values() if name in file.table and name not in names]
    names |= {name: f"other {name}" for name in displaced}
    file.table = file.table.rename(columns=names)
    if file.table.columns.has_duplicates:
        twice = file.table.columns[file.table.columns.duplicated()][0]
        raise ValueError(f"The scores have two columns that mean {twice}.")


def _can_be(column: pd.Series, ours: str) -> bool:
    """Fractions label nothing: a column of them headed "Model" holds that model's scores."""
    numbers = notation.plain_numbers(column) if ours in (*NAMES, *SPLITS, "metric") else None
    if numbers is None or ours == "split":  # which may be the share of rows that is tested
        return True
    return not (numbers % 1 > 0).any()


def _name_metrics(file: ScoreFile, names: dict[str, str]) -> None:
    """Of several columns for one metric, take the test's, then the plain one, then validation's."""
    claims = defaultdict(list)
    for position, (heading, column) in enumerate(file.table.items()):
        meaning = vocabulary.read_heading(re.sub(r"\.\d$", "", heading))
        if heading in names or meaning.name is None or meaning.name in names.values():
            continue
        if not meaning.is_plain(with_deviations=True) or snake(heading) == "standard_error":
            continue
        if not meaning.is_plain() and not notation.read_column(column)["extra"].any():
            continue  # the deviations themselves, not "Accuracy (SD)" above "93.3 (0.5)"
        if position == 0 and not notation.holds_numbers(column):
            continue  # the corner of a wide table
        if snake(heading) == "error" and _holds_messages(file, column):
            names[heading] = "error"
            continue
        if meaning.name == VALUE and not _is_the_value(file, heading):
            continue
        order = 0 if meaning.rest & TESTING else 2 if meaning.rest & VALIDATION else 1
        claims[meaning.name].append((order, heading, meaning))

    if set(claims) - {VALUE} and not _find("metric", list(file.table)):
        claims.pop(VALUE, None)
    for name, rivals in claims.items():
        asked = [rival for rival in rivals if snake(rival[1]) == snake(file.wanted) != name]
        order, heading, meaning = min(asked or rivals, key=lambda rival: rival[0])
        if not asked:
            _refuse_twins([rival[1] for rival in rivals if rival[0] == order], name)
        if len(rivals) > 1:
            file.notes.append(f"The {name} was read from the column {heading}.")
        names[heading] = name
        file.learn(name, meaning)


def _holds_messages(file: ScoreFile, column: pd.Series) -> bool:
    """Whether a column called "error" is something other than an error rate."""
    others = {vocabulary.metric_name(heading) for heading in file.table}
    return "accuracy" in others or not notation.holds_numbers(column)


def _is_the_value(file: ScoreFile, heading: str) -> bool:
    """A "score" is what a long table is about. A "mean" may be the margin of a wide one."""
    if snake(heading) == snake(file.wanted) != VALUE:
        return False  # a metric of the user's own
    if not notation.holds_numbers(file.table[heading]):
        return False
    if snake(heading) not in MEANS:
        return True
    known = {squash(name) for ours in OURS for name in (ours, *ROLES.get(ours, "").split())}
    return all(squash(name) in known for name in candidates(file))


def _refuse_twins(headings: list[str], ours: str) -> None:
    if len(headings) > 1:
        raise ValueError(
            f"The scores have two columns that mean {ours}, {headings[0]} and {headings[1]}; "
            f"choose one with +headings.{ours}=NAME."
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
    names = {}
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
