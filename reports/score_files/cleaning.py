"""A table's cells without their padding, and a name in every row."""

import re

import pandas as pd

from plc._wording import count, listing
from plc.reports.score_files import notation, vocabulary
from plc.reports.score_files.score_file import ScoreFile
from plc.reports.score_files.vocabulary import DEVIATIONS, MEANS, NAMES, RANKS, SPLITS
from plc.reports.spreadsheet import FORMULA

MAX_CELLS = 50_000_000  # such as 100 methods on 500 datasets and 30 splits, in 30 columns
MAX_COLUMNS = 5_000  # a transposed table has one for each dataset

_RULE = re.compile(r":?-{3,}:?|\\(hline|toprule|midrule|bottomrule)")
_QUOTED_FORMULA = re.compile(rf"^'(?={FORMULA.pattern})")


def clean(file: ScoreFile) -> None:
    """Strip the cells, leave out what is empty, and give each column a heading of its own."""
    table = file.table
    if table.size > MAX_CELLS or table.shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"The scores have {len(table):,} rows and {table.shape[1]:,} columns; the limits are "
            f"{MAX_CELLS:,} cells and {MAX_COLUMNS:,} columns."
        )
    if _index_holds_names(table):
        unnamed = [name or "" for name in table.index.names]
        table = table.rename_axis(unnamed).reset_index(allow_duplicates=True)
    headings = [_heading(name) for name in table.columns]
    columns = {j: _stripped(table.iloc[:, j]) for j in range(table.shape[1])}
    table = pd.DataFrame(columns).dropna(how="all")
    if table.empty:
        raise ValueError("The scores have no rows.")

    if _is_second_heading(table.iloc[0], headings):
        headings = _join_headings(headings, table.iloc[0])
        table = table.iloc[1:]
    table = table[~_is_no_row(table, headings)]
    if table.empty:
        raise ValueError("The scores have no rows.")
    kept = [j for j in table if headings[j] or table[j].notna().any()]
    file.table = table[kept].set_axis(_distinct([headings[j] for j in kept]), axis="columns")


def _index_holds_names(table: pd.DataFrame) -> bool:
    """As after `pivot` or `groupby`, and unlike the row numbers that a filter leaves."""
    if any(name in table.columns for name in table.index.names if name is not None):
        return False
    return any(table.index.names) or not pd.api.types.is_numeric_dtype(table.index)


def _heading(name: object) -> str:
    parts = name if isinstance(name, tuple) else [name]
    texts = [re.sub(r"\s*\n\s*", " ", str(part).strip()) for part in parts if part is not None]
    heading = " ".join(text for text in texts if not vocabulary.is_unnamed(text)).strip()
    return notation.without_markup(_QUOTED_FORMULA.sub("", heading))


def _stripped(column: pd.Series) -> pd.Series:
    column = column.reset_index(drop=True)
    if pd.api.types.is_numeric_dtype(column):
        return column
    text = column.astype("string").str.strip()
    return text.mask(text.isin([""]))


def _is_second_heading(row: pd.Series, headings: list[str]) -> bool:
    """Whether the first row says what each method's columns hold, such as "Acc" and "F1"."""
    cells = row.iloc[1:].dropna()
    statistics = MEANS | DEVIATIONS | RANKS
    if len(cells) < 2 or list(cells) == [headings[j] for j in cells.index]:
        return False
    return all(
        vocabulary.read_heading(cell).is_plain() or vocabulary.snake(cell) in statistics
        for cell in cells
    )


def _join_headings(upper: list[str], lower: pd.Series) -> list[str]:
    joined = []
    above = ""
    for heading, below in zip(upper, lower, strict=True):
        if pd.isna(below):
            joined.append(heading)
            continue
        above = heading or above  # a merged cell spans the columns to its right
        joined.append(f"{above} {below}".strip())
    return joined


def _is_no_row(table: pd.DataFrame, headings: list[str]) -> pd.Series:
    """The rules of Markdown and LaTeX, and the headings again, as where two files were joined."""
    rule = pd.Series(True, table.index)
    again = pd.Series(True, table.index)
    for j, column in table.items():
        if rule.any():
            rule &= column.isna() | notation.where(column[rule], _RULE.fullmatch)
        if headings[j] and again.any():
            again &= column.isin([headings[j]])
    return rule | again if any(headings) else rule


def _distinct(headings: list[str]) -> list[str]:
    """Number the empty headings by their place, and a repeated one as pandas does."""
    distinct: dict[str, None] = {}
    for position, heading in enumerate(headings, 1):
        name = heading or f"column_{position}"
        copies = 0
        while name in distinct:
            copies += 1
            name = f"{heading}.{copies}"
        distinct[name] = None
    return list(distinct)


def fill_merged_cells(file: ScoreFile) -> None:
    """A name that is written once, above a block of rows, holds for the whole block."""
    table = file.table
    keys = file.present(*NAMES, "metric", *SPLITS)
    for column in file.present(*NAMES):
        others = [key for key in keys if key != column]
        gaps = table[column].isna() & table[others].notna().any(axis=1)
        # A name that stands in two rows running shows that this table merges no cells.
        repeated = table[column].eq(table[column].shift()).any()
        if gaps.any() and not repeated:
            filled = table[column].ffill()
            if not table.assign(**{column: filled}).duplicated(keys)[gaps].all():
                table = table.assign(**{column: table[column].mask(gaps, filled)})
                file.table = table
                file.notes.append(f"An empty {column} was taken from the row above.")


def check_names(file: ScoreFile) -> None:
    """Give each row a dataset and a method, as text. The file's name stands in for either."""
    if not file.present(*NAMES):
        raise ValueError(
            f"The scores have no column of methods or datasets among {_headings(file)}; name it, "
            "as in +headings.method=NAME."
        )
    table = file.table
    remarks = (table.notna().sum(axis=1) == 1) & table.iloc[:, 0].notna()
    if not remarks.all():
        texts = listing(map(repr, table.loc[remarks].iloc[:, 0].astype(str)), most=3)
        file.drop_rows(remarks, f"Left out {count(remarks.sum(), 'row')} of text alone: {texts}.")

    for column in NAMES:
        if column not in file.table:
            file.table = file.table.assign(**{column: file.label})
            file.assumed.add(column)
        names = file.table[column]
        if names.isna().any():
            raise ValueError(f"Row {names.isna().idxmax() + 1} of the scores has no {column}.")
        file.table = file.table.assign(**{column: as_names(names)})


def as_names(column: pd.Series) -> pd.Series:
    """Cells as text, with the quoting of `spreadsheet_safe` undone."""
    texts = column.convert_dtypes().astype("string")  # an id of 31 is not "31.0"
    names = {text: _QUOTED_FORMULA.sub("", text) for text in texts.dropna().unique()}
    return texts.map(names)


def _headings(file: ScoreFile) -> str:
    return listing(file.table.columns, most=12)
