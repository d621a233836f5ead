"""Where the table starts in the first rows of a text file or a sheet, and what its columns are."""

import re
from dataclasses import dataclass, replace
from statistics import mode

import pandas as pd

from plc.datasets.formats.raw import GAPS, RawTable, numbered_headings, tidy_heading

Row = list[str]

HEAD_ROWS = 60  # enough to see past a long title
_NUMBER = re.compile(r"\W*\d[\d.,' ]*(e[-+]?\d+)?\W*(±.*|\(.*\)\W*)?", re.IGNORECASE)
_ORANGE_TYPE = re.compile(r"|[cdst]|continuous|discrete|string|text|time|\S+( \S+)+")
_ORANGE_ROLES = {"class", "c", "meta", "m", "ignore", "i", "weight", "w"}
_MAX_UNIT_ROWS = 3
_END_COLUMNS = 200


@dataclass(frozen=True)
class Expected:
    """The headings of an earlier file. They show where a second one starts, however short."""

    headings: tuple[str, ...]
    has_header: bool

    def is_header(self, row: Row) -> bool:
        known = {heading.casefold() for heading in self.headings}
        cells = [tidy_heading(cell).casefold() for cell in row if cell]
        n_known = sum(cell in known for cell in cells)
        return n_known > min(len(cells), len(known)) / 2


@dataclass(frozen=True)
class TableHead:
    """All that stands above a table's data."""

    names: Row
    n_rows: int  # that it takes, with titles and units
    notes: tuple[str, ...] = ()
    has_header: bool = True
    # Orange's second and third rows, if the file has them.
    types: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()

    def above(self, cells: pd.DataFrame, notes: list[str]) -> RawTable:
        """Put the heading on the rows below it."""
        for place, kind in enumerate(self.types):
            if kind in ("d", "discrete") or " " in kind:
                column = cells.iloc[:, place]
                cells.isetitem(place, column.mask(column.isin(["?", "~"])).astype("category"))
        roles = dict(zip(self.names, map(_orange_role, self.roles), strict=False))
        labels = [name for name, role in roles.items() if role == "c"]
        return RawTable(
            cells.set_axis(self.names, axis="columns"),
            notes=(*self.notes, *notes),
            guessed=True,
            has_header=self.has_header,
            target=labels[0] if labels else None,
            ignored=(*labels[1:], *(name for name, role in roles.items() if role not in "c")),
        )


def find_heading(
    rows: list[Row], expected: Expected | None, comment: Row | None = None
) -> TableHead:
    """Judge a table's first rows, none of them empty. A comment above them may name the columns."""
    if not rows:
        raise ValueError("the table has no rows")
    width = mode(len(row) for row in reversed(rows))
    known = [i for i, row in enumerate(rows) if expected is not None and expected.is_header(row)]
    start = known[0] if known else _first_of_table(rows, width)
    notes = tuple(f"skipped above the table: {excerpt(row)}" for row in rows[:start])
    below = rows[start + 1 :]
    names = _fitted(rows[start], below, width)

    if expected is not None and (known or not expected.has_header):
        has_header = bool(known)
    else:
        has_header = _is_header(names, below)
    if has_header:
        if not below:
            raise ValueError("the table has no rows")
        if len(names) != width:
            raise _misfit(rows[start], width)
        return _with_second_rows(TableHead(names, start + 1, notes), below)
    if comment is not None and len(comment) == width and start == 0:
        return TableHead(comment, 0)
    if start > 0 and sum(map(bool, rows[start - 1])) > max(width / 2, 2):
        raise _misfit(rows[start - 1], width)
    note = "found no header, so the first row is data"
    return TableHead(numbered_headings(width), start, (*notes, note), has_header=False)


def excerpt(row: Row) -> str:
    return repr(" ".join(filter(None, row))[:60])


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number, in any style."""
    return _NUMBER.fullmatch(cell) is not None


def _misfit(header: Row, width: int) -> ValueError:
    return ValueError(
        f"the header has {len(header)} fields where the rows have {width}: {excerpt(header)}"
    )


def _first_of_table(rows: list[Row], width: int) -> int:
    """The first row that is no title."""
    n_filled = [sum(map(bool, row)) for row in rows]
    usual = mode(reversed(n_filled))
    for i, row in enumerate(rows):
        fits = len(row) >= width - 1 and not any(row[width:])
        is_full = n_filled[i] > usual / 2 or (len(row) == width and all(row[1:]))
        if not (fits and is_full):
            continue
        # A title with commas in it can be nearly as wide as the header below it.
        is_outdone = (
            i + 2 < len(rows)
            and n_filled[i] < n_filled[i + 1]
            and bool(row[0])
            and _is_words_above_numbers(rows[i + 1], rows[i + 2 :], every=True)
        )
        if not is_outdone:
            return i
    return 0


def _fitted(header: Row, below: list[Row], width: int) -> Row:
    """Give a header the width of its rows, where the difference has a usual cause."""
    if len(header) == width - 1:
        # Either a separator ends each row, or the rows' names have no heading, as R writes them.
        is_last_empty = not any(row[-1] for row in below if len(row) == width)
        return [*header, ""] if is_last_empty else ["", *header]
    return header if any(header[width:]) else header[:width]


def _columns(first: Row, below: list[Row]) -> list[tuple[str, Row]]:
    """Each cell of a row, with the values below it. Of a wide table, the two ends are enough."""
    rows = [row for row in below if len(row) >= len(first)]
    places = list(range(len(first)))
    del places[_END_COLUMNS:-_END_COLUMNS]
    return [
        (first[place], [row[place] for row in rows if row[place].lower() not in GAPS])
        for place in places
    ]


def _is_numeric(values: Row) -> bool:
    return sum(map(is_number, values)) > len(values) / 2


def _is_words_above_numbers(first: Row, below: list[Row], every: bool = False) -> bool:
    """Whether any numeric column, or every one, has a word in this row."""
    are_words = (
        not is_number(cell)
        for cell, values in _columns(first, below)
        if cell.lower() not in GAPS and _is_numeric(values)
    )
    return set(are_words) == {True} if every else any(are_words)


def _is_header(first: Row, below: list[Row]) -> bool:
    """Whether the first row is unlike the others: words above numbers, or above other words."""
    counting = [str(place) for place in range(len(first))]  # as pandas names unnamed columns
    if first in (counting, ["", *counting[:-1]]) or _is_words_above_numbers(first, below):
        return True
    words_recur = []
    numbers_recur = []
    for cell, values in _columns(first, below):
        # A column whose values repeat is likely to repeat its first value, but not its name.
        if cell.lower() in GAPS or len(set(values)) == len(values):
            continue
        if is_number(cell):
            numbers_recur.append(cell in values)
        else:
            words_recur.append(cell in values)
    if words_recur:
        return sum(words_recur) <= len(words_recur) / 2
    return not any(numbers_recur) and not all(map(is_number, filter(None, first)))


def _with_second_rows(heading: TableHead, below: list[Row]) -> TableHead:
    """Add the rows between the header and the data: Orange's declarations, or units."""
    if len(below) > 2 and _is_orange(below[0], below[1]):
        types = tuple(below[0][: len(heading.names)])
        return replace(heading, n_rows=heading.n_rows + 2, types=types, roles=tuple(below[1]))
    for i, row in enumerate(below[:_MAX_UNIT_ROWS]):
        if not _is_units(row, below[i + 1 :]):
            break
        note = f"skipped a second row of headings: {excerpt(row)}"
        heading = replace(heading, n_rows=heading.n_rows + 1, notes=(*heading.notes, note))
    return heading


def _is_orange(types: Row, roles: Row) -> bool:
    words = {word for cell in roles for word in cell.split() if "=" not in word}
    # Single letters might be data, but then few cells of their row would be empty.
    is_declared = bool(words) and (max(map(len, words)) > 1 or roles.count("") > len(roles) / 2)
    return is_declared and words <= _ORANGE_ROLES and all(map(_ORANGE_TYPE.fullmatch, types))


def _orange_role(cell: str) -> str:
    """The role's first letter, or "" for a feature."""
    return next((word[0] for word in cell.split() if word in _ORANGE_ROLES), "")


def _is_units(row: Row, below: list[Row]) -> bool:
    if all(re.fullmatch(r":?[-=]{3,}:?|", cell) for cell in row):  # a rule under the header
        return True
    columns = [(cell, values) for cell, values in _columns(row, below) if cell.lower() not in GAPS]
    above_numbers = [cell for cell, values in columns if _is_numeric(values)]
    if not above_numbers or any(map(is_number, above_numbers)):
        return False
    if any(cell in values for cell, values in columns):
        return False
    # One word above numbers may be a slip in a row of data, unless the row holds little else.
    return len(above_numbers) > 1 or len(columns) == 1 or above_numbers[0][0] in "(["
