"""Tables with a column per method, per dataset or per fold, brought to a row per result."""

import re

import numpy as np
import pandas as pd

from plc._wording import listing
from plc.reports.score_files import (
    cleaning,
    column_names,
    notation,
    shown_direction,
    vocabulary,
    wide_columns,
)
from plc.reports.score_files.score_file import ScoreFile
from plc.reports.score_files.vocabulary import (
    AGGREGATES,
    COUNTS,
    DEVIATIONS,
    KNOWN_METRICS,
    MEANS,
    NAMES,
    NUMBERED_SPLIT,
    ROLES,
    SPLITS,
    TESTING,
    VALUE,
    snake,
    squash,
)

_SPLIT_COLUMN = {"cv": "fold", "rep": "repeat"}


def to_long(file: ScoreFile) -> None:
    """Leave a long table as it is."""
    if file.is_ours:
        return
    if splits := _columns_of_splits(file):
        _melt_splits(file, splits)
    elif _is_wide(file):
        _melt_names(file)
    elif (first := _column_of_names(file)) and vocabulary.is_unnamed(first):
        # As pandas writes the index of a table of metrics.
        missing = "dataset" if "method" in file.table else "method"
        if missing not in file.table:
            file.table = file.table.rename(columns={first: missing})


def _column_of_names(file: ScoreFile) -> str | None:
    """The first column that may hold the rows' names."""
    for name in file.table:
        if name in (*ROLES, *KNOWN_METRICS) or NUMBERED_SPLIT.fullmatch(snake(name)):
            continue
        if notation.read_column(file.table[name])["unreadable"].mean() > 0.5:
            return name
    return None


def _is_wide(file: ScoreFile) -> bool:
    if len(file.present(*NAMES)) == 2 or VALUE in file.table or "metric_error" in file.table:
        return False
    columns = column_names.candidates(file, _rows_of_results(file))
    metrics = file.present(*KNOWN_METRICS)
    if len(metrics) == 1 and _is_mean_of(file, metrics[0], columns):
        return True
    if metrics or snake(file.wanted) in map(snake, columns):
        return False
    # Beside a column of methods, one column is a metric of the user's own, not one dataset.
    return len(columns) > 1 or (len(columns) == 1 and "method" not in file.table)


def _is_mean_of(file: ScoreFile, margin: str, columns: list[str]) -> bool:
    """Whether a column such as "Mean accuracy" is the margin of a wide table."""
    if len(columns) < 2:
        return False
    means = notation.read_cells(file.table[columns]).mean(axis=1)
    given = notation.read_column(file.table[margin])["value"]
    return bool(np.isclose(means, given, rtol=0.01).mean() > 0.5)


def _rows_of_results(file: ScoreFile) -> pd.Series:
    labels = file.present(*NAMES, *SPLITS) or file.table.columns[:1]
    summaries = [notation.where(file.table[name], vocabulary.is_summary) for name in labels]
    rows = ~pd.concat(summaries, axis=1).any(axis=1)
    return rows if rows.any() else ~rows


def _columns_of_splits(file: ScoreFile) -> dict[str, tuple[str, str]]:
    """For headings such as "Fold 1": our column for that kind of split, and the number."""
    found = {}
    for heading in file.table:
        if match := NUMBERED_SPLIT.fullmatch(snake(heading)):
            found[heading] = (_SPLIT_COLUMN.get(match[1], match[1]), match[2])
    corner = file.table.columns[0]
    numbers = list(file.table.columns[1:])
    numbered = len(numbers) > 1 and all(map(str.isdigit, numbers))
    if corner in SPLITS and numbered and not notation.holds_numbers(file.table[corner]):
        # "Resamples:" names the numbers to its right, and the datasets stand below it.
        file.table = file.table.rename(columns={corner: "dataset"})
        kind = "iteration" if corner == "fold" else corner  # as "folds:" often heads 30 resamples
        return {number: (kind, number) for number in numbers}
    kinds = {kind for kind, _ in found.values()}
    return found if len(found) > 1 and len(kinds) == 1 and not file.present(*kinds) else {}


def _melt_splits(file: ScoreFile, splits: dict[str, tuple[str, str]]) -> None:
    if "method" not in file.table and (first := _column_of_names(file)):
        _name_corner(file, first, "method")
    _melt(file, {heading: {kind: number} for heading, (kind, number) in splits.items()})


def _melt_names(file: ScoreFile) -> None:
    if not file.present(*NAMES):
        _name_rows(file)
    across = "dataset" if "method" in file.table else "method"
    rows = _rows_of_results(file)
    columns = column_names.candidates(file, rows)
    columns = wide_columns.without_counts(file.table.loc[rows, columns])
    if not columns:
        return
    if across == "method":
        shown_direction.learn(file, columns, rows)
        # "Max" or "Average" may be an ensemble. Its scores will tell.
        columns = [
            name
            for name in file.table
            if name in columns
            or (snake(name) in AGGREGATES and notation.holds_numbers(file.table.loc[rows, name]))
        ]
    file.notes.append(f"Each column of scores was read as a {across}.")
    _melt(file, wide_columns.labels(file, columns, across))


def _name_rows(file: ScoreFile) -> None:
    """The rows are datasets, unless the corner or their labels say otherwise."""
    first = _column_of_names(file)
    if first is None:
        if not file.present(*SPLITS, "metric"):
            raise ValueError(
                f"The scores have no column of names among {listing(file.table, most=12)}. Add "
                "one headed dataset or fold, or name it, as in +headings.dataset=NAME."
            )
        return
    labels = file.table.loc[_rows_of_results(file), first].dropna()
    if all(NUMBERED_SPLIT.fullmatch(snake(label)) for label in labels):
        are_folds = all(snake(label).startswith("fold") for label in labels)
        role = "fold" if are_folds else "split"
    elif all(vocabulary.metric_name(label) in KNOWN_METRICS for label in labels):
        role = "metric"
    else:
        # In a corner such as "Method \ Dataset", the first word is about the rows.
        word = squash(re.split(r"[\\/(]", first)[0])
        role = "method" if word in ("method", *ROLES["method"].split()) else "dataset"
        if role == "dataset" and not word.startswith("data"):
            file.notes.append(
                "Each row was read as a dataset. If the rows are methods, head their column Method."
            )
    if role not in file.table:
        _name_corner(file, first, role)


def _name_corner(file: ScoreFile, corner: str, role: str) -> None:
    """The corner of a table may also name its metric, as "Dataset (error, %)" does."""
    table = file.table.rename(columns={corner: role})
    meaning = vocabulary.read_heading(corner)
    if meaning.name in KNOWN_METRICS and "metric" not in table:
        file.learn(meaning.name, meaning)
        table = table.assign(metric=meaning.name)
    else:
        file.learn(VALUE, meaning)
    file.table = table


def _melt(file: ScoreFile, labels: dict[str, dict[str, str]]) -> None:
    """Make a row of each cell in the labelled columns, in the order of reading."""
    margins = file.present(*KNOWN_METRICS)
    if len(margins) == 1 and "metric" not in file.table:  # "Mean AUC" says what the cells hold
        file.table = file.table.assign(metric=margins[0])
    table = file.table
    keys = file.present(*NAMES, *SPLITS, "metric", "train_size", *COUNTS[:2])
    keys += [name for name in table if name not in (*keys, *labels) and _names_parts(table[name])]
    left_out = [name for name in table if name not in (*keys, *labels)]
    if left_out := [name for name in left_out if table[name].notna().any()]:
        _refuse_lost_key(file, keys, left_out)
        file.notes.append(f"Columns left out: {listing(left_out, most=8)}.")

    table = table[table[list(labels)].notna().any(axis=1)]
    shared = table[keys]
    for name in file.present(*NAMES):
        names = cleaning.as_names(shared[name]).map(notation.without_markup, na_action="ignore")
        shared = shared.assign(**{name: names.astype("string")})
    parts = [
        shared.assign(**label, value=table[heading].astype("string"))
        for heading, label in labels.items()
    ]
    long = pd.concat(parts).sort_index(kind="stable")
    for name in file.present(*NAMES):
        unnamed = long[name].isna() & ~_says_summary(long)
        if unnamed.any():
            raise ValueError(f"Row {unnamed.idxmax() + 1} of the scores has no {name}.")
    file.table = long.reset_index(drop=True)


def _says_summary(table: pd.DataFrame) -> pd.Series:
    rows = pd.Series(False, table.index)
    for name in table.columns.intersection(SPLITS):
        rows |= notation.where(table[name], vocabulary.is_summary)
    return rows


def _names_parts(column: pd.Series) -> bool:
    """Whether a column tells training from test rows, or means from deviations."""
    known = vocabulary.TRAINING | vocabulary.VALIDATION | TESTING | MEANS | DEVIATIONS
    return column.notna().all() and bool(notation.where(column, lambda t: snake(t) in known).all())


def _refuse_lost_key(file: ScoreFile, keys: list[str], left_out: list[str]) -> None:
    """Rows that differ only in a column that we would leave out are not a wide table's."""
    table = file.table.dropna(subset=keys)
    if not keys or not table.duplicated(keys).any():
        return
    for name in left_out:
        if not table.duplicated([*keys, name]).any() and not notation.holds_numbers(table[name]):
            raise ValueError(
                f"The scores have several rows for one {keys[0]}, which differ in {name}; say "
                f"what that column is, as in +headings.method={name}."
            )
