"""Delimited text: CSV, TSV, aligned columns, and what R, NumPy and Orange write."""

import csv
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from plc.datasets.formats.aligned import single_spaced
from plc.datasets.formats.dialect import Dialect, find_dialect
from plc.datasets.formats.heading import HEAD_ROWS, Expected, Row, excerpt, find_heading, is_number
from plc.datasets.formats.raw import RawTable, unpadded

_COMMENTS = re.compile(r"(?:[ \t]*+(?:#.*)?\n)*+")
_MAX_NOTES_BELOW = 20
_BLOCK_BYTES = 1 << 22
_BLOCK_BYTES_PER_COLUMN = 10_000  # about a thousand rows
_MAX_BLOCK_BYTES = 1 << 30  # Arrow takes the size as a 32-bit integer


def read_delimited(text: str, expected: Expected | None) -> RawTable:
    """Return the table's cells as text."""
    comments, text = _split_comments(text)
    dialect = find_dialect(text, expected)
    if dialect.separator == " ":
        text = single_spaced(text)
    rows, ends = _head(text, dialect)
    heading = find_heading(rows, expected, _as_header(comments, dialect, rows))
    width = len(heading.names)

    notes = []
    if heading.has_header and heading.n_rows == 0:
        comments.pop()  # it was the header
    if comments:
        notes.append(f"skipped the comments above the table, from {excerpt(comments[:1])}")
    above = text[: ends[heading.n_rows - 1]] if heading.n_rows else ""
    body = pa.py_buffer(text.encode()).slice(len(above.encode()))
    cells = _read_cells(body, width, dialect, notes)
    if dialect.quote in text:
        _check_quotes(cells, dialect.separator)
    return heading.above(cells, notes)


def _split_comments(text: str) -> tuple[list[str], str]:
    """Return the lines with a # that open the text, and the rest."""
    opening = _COMMENTS.match(text)
    end = opening.end() if opening else 0
    if "\n" not in text[end : end + _BLOCK_BYTES].strip():  # so the rows themselves begin with #
        return [], text
    return [line.strip() for line in text[:end].split("\n") if line.strip()], text[end:]


def _as_header(comments: list[str], dialect: Dialect, rows: list[Row]) -> Row | None:
    """The last comment's fields. `numpy.savetxt` writes its header as a comment."""
    if not comments or not rows:
        return None
    is_name = re.match(rf"#( of |{re.escape(dialect.separator)}(?<! ))", comments[-1])
    line = comments[-1] if is_name else comments[-1].lstrip("# ")
    if dialect.separator == " ":
        return line.replace(",", " ").split()
    return [unpadded(cell) for cell in next(_reader(iter([line]), dialect), [])]


def _reader(lines: Iterator[str], dialect: Dialect) -> Iterator[Row]:
    return csv.reader(
        lines, delimiter=dialect.separator, quotechar=dialect.quote, escapechar=dialect.escape
    )


def _head(text: str, dialect: Dialect) -> tuple[list[Row], list[int]]:
    """The first rows that are not empty, and where each ends in the text."""
    end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        for match in re.finditer(r".+\n?|\n", text):
            end = match.end()
            yield match[0]

    rows = []
    ends = []
    for fields in _reader(lines(), dialect):
        row = [unpadded(field) for field in fields]
        if any(row):
            rows.append(row)
            ends.append(end)
        if len(rows) == HEAD_ROWS:
            break
    return rows, ends


class _OddLines:
    """Collects the lines whose number of fields is not the table's, as Arrow meets them."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self.places: list[int] = []
        self.no_rows: list[int] = []  # the places of those that `pandas.read_csv` does not count
        self.n_comments = 0
        self.with_content: list[pyarrow.csv.InvalidRow] = []

    def __call__(self, line: pyarrow.csv.InvalidRow) -> str:
        place = line.number - 1
        self.places.append(place)
        text = line.text.strip(" \t\0\x1a")
        if text.startswith("#") and "\n" not in text:
            self.n_comments += 1
            self.no_rows.append(place)
        elif text in ("", "```"):
            self.no_rows.append(place)
        elif text.strip(self._separator + " "):
            self.with_content.append(line)
        return "error" if len(self.with_content) > _MAX_NOTES_BELOW else "skip"

    def error(self) -> ValueError:
        line = self.with_content[0]
        row = line.number - np.searchsorted(self.no_rows, line.number)
        if "\n" in line.text.strip():
            return _unclosed(int(row))
        return ValueError(
            f"data row {row} has {line.actual_columns} fields separated by {self._separator!r} "
            f"where the table has {line.expected_columns}: {line.text[:60]!r}"
        )


def _read_cells(body: pa.Buffer, width: int, dialect: Dialect, notes: list[str]) -> pd.DataFrame:
    odd = _OddLines(dialect.separator)
    try:
        table = _parse(body, width, dialect, odd)
    except pa.ArrowInvalid as error:
        if odd.with_content:
            raise odd.error() from error
        raise
    places = np.delete(np.arange(len(table) + len(odd.places)), odd.places)
    if not len(places):
        raise odd.error() if odd.with_content else ValueError("the table has no rows")
    for line in odd.with_content:
        if line.number <= places[-1] or not _is_footnote(line, dialect):
            raise odd.error()
        notes.append(f"skipped below the table: {line.text[:60]!r}")

    # A comment can have as many fields as a row.
    is_comment = pc.starts_with(table[0], "# ").fill_null(False).to_numpy()
    if 0 < is_comment.sum() < len(table) / 2:
        odd.n_comments += is_comment.sum()
        odd.no_rows = sorted([*odd.no_rows, *places[is_comment]])
        table = table.filter(~is_comment)
        places = places[~is_comment]
    if odd.n_comments:
        notes.append(f"skipped the lines among the rows that begin with # ({odd.n_comments:,})")
    if odd.no_rows:
        places -= np.searchsorted(odd.no_rows, places)
    return table.to_pandas(types_mapper=pd.ArrowDtype).set_axis(places)


def _parse(body: pa.Buffer, width: int, dialect: Dialect, odd: _OddLines) -> pa.Table:
    names = [str(place) for place in range(width)]
    # Arrow makes an array for each column of each block, so a wide table needs larger blocks.
    block_size = min(max(_BLOCK_BYTES, width * _BLOCK_BYTES_PER_COLUMN), _MAX_BLOCK_BYTES)
    return pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(column_names=names, block_size=block_size, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote,
            escape_char=dialect.escape or False,
            newlines_in_values=True,
            invalid_row_handler=odd,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,  # we encoded it
        ),
    )


def _is_footnote(line: pyarrow.csv.InvalidRow, dialect: Dialect) -> bool:
    """Whether a line below the table is a remark, rather than a row that was cut short."""
    fields = line.text.split(dialect.separator)
    is_prose = " " in line.text.strip() or ":" in line.text
    is_narrow = len(fields) <= line.expected_columns / 2 or dialect.separator == " "
    has_few_numbers = sum(map(is_number, fields)) < len(fields) / 2
    return is_prose and is_narrow and has_few_numbers and "\n" not in line.text.strip()


def _check_quotes(cells: pd.DataFrame, separator: str) -> None:
    """A stray quotation mark would swallow the rows after it."""
    n_separators = cells.shape[1] - 1
    if n_separators < 2:  # ordinary prose has a comma on each line
        return
    for _, column in cells.items():
        has_break = column.str.contains("\n", regex=False).to_numpy(bool, na_value=False)
        if not has_break.any():
            continue
        for row, cell in column[has_break].items():
            n_breaks = cell.strip().count("\n")
            if n_breaks and cell.count(separator) == n_separators * n_breaks:
                raise _unclosed(row + 1)


def _unclosed(row: int) -> ValueError:
    return ValueError(f"a quotation mark in data row {row} is not closed there")
