"""Finding the table in delimited text: where it starts, and whether it has a header."""

import csv
import itertools
import re
from statistics import mode

import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from plc.datasets.values import MISSING

_HEAD_LINES = 60
_NUMBER = re.compile(r"\W*\d[\d.,' ]*(e[-+]?\d+)?\W*", re.IGNORECASE)


def sniff(text: str) -> tuple[str, str]:
    """Return the separator and the quotation mark."""
    lines = (match[0] for match in re.finditer(r"(?m)^.*\w.*", text))
    head = list(itertools.islice(lines, _HEAD_LINES))
    sample = "\n".join(head[: max(6, 10_000 // max(map(len, head), default=1))])  # it is slow
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=[",", ";", "\t", "|", " "])
    if dialect is None or not dialect.delimiter:
        raise ValueError("found no columns separated by commas, semicolons, tabs, bars or spaces")
    return dialect.delimiter, dialect.quotechar or '"'


def parse(text: str, separator: str, quote: str, notes: list[str]) -> pd.DataFrame:
    """Return the table's cells as text."""
    if separator == " ":  # aligned columns
        text = re.sub(r"(?m)^ +| +$| +(?= )", "", text)
    lines = (match[0] for match in re.finditer(r"[^\n]*\n|[^\n]+", text))
    reader = csv.reader(lines, delimiter=separator, quotechar=quote)
    stripped = ([cell.strip(' \t"\ufeff') for cell in row] for row in reader)
    head = [(row, reader.line_num) for row in itertools.islice(filter(any, stripped), _HEAD_LINES)]
    if len(head) < 2:
        raise ValueError("the table has no rows")
    rows = [row for row, _ in head]
    width = mode(map(len, reversed(rows)))
    filled = mode(sum(map(bool, row)) for row in reversed(rows))
    # A title has too few cells. R's header lacks just one, and is refused further on.
    in_table = [len(row) >= width - 1 and sum(map(bool, row)) > filled / 2 for row in rows]
    start = in_table.index(max(in_table))
    notes += [f"skipped above the table: {' '.join(row).strip()[:60]!r}" for row in rows[:start]]
    if _is_header(rows[start], rows[start + 1 :]):
        names, start = rows[start], start + 1
    else:
        names = [f"column_{j + 1}" for j in range(width)]
        notes.append("found no header, so the first row is data")
    body = text.split("\n", head[start - 1][1] if start else 0)[-1]
    frame = _read_cells(body, names, separator, quote)
    if quote in body:
        _check_quotes(frame, separator)
    return frame


def _is_header(first: list[str], below: list[list[str]]) -> bool:
    """Whether the first row is unlike the others: words above numbers, or above other words."""
    if first == [str(j) for j in range(len(first))]:  # as pandas names unnamed columns
        return True
    recurs: dict[bool, list[bool]] = {True: [], False: []}  # for words, and for numbers
    for name, *cells in zip(first, *below, strict=False):
        if name.lower() in MISSING:
            continue
        cells = [cell for cell in cells if cell.lower() not in MISSING]
        is_word = not _NUMBER.fullmatch(name)
        if is_word and 2 * sum(map(bool, map(_NUMBER.fullmatch, cells))) > len(cells):
            return True
        if len(set(cells)) < len(cells):
            recurs[is_word].append(name in cells)
    if votes := recurs[True]:
        return 2 * sum(votes) <= len(votes)
    return not any(recurs[False]) and not all(map(_NUMBER.fullmatch, filter(None, first)))


def _read_cells(body: str, names: list[str], separator: str, quote: str) -> pd.DataFrame:
    ragged = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(separator + " \t\x1a") not in ("", "```"):
            ragged.append(row)
        return "error" if ragged else "skip"

    positions = [str(j) for j in range(len(names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body.encode()),
            pyarrow.csv.ReadOptions(column_names=positions, block_size=1 << 22, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char=quote,
                newlines_in_values=True,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(positions, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise
        raise ValueError(
            f"data row {ragged[0].number} has {ragged[0].actual_columns} fields separated by "
            f"{separator!r} where the table has {len(names)}: {ragged[0].text[:60]!r}"
        ) from error
    return table.to_pandas(types_mapper=pd.ArrowDtype).set_axis(names, axis="columns")


def _check_quotes(frame: pd.DataFrame, separator: str) -> None:
    """A stray quotation mark would swallow the rows after it."""
    for _, column in frame.items():
        for row, cell in column[column.str.contains("\n", regex=False)].items():
            if 1 < frame.shape[1] - 1 == cell.count(separator) / (cell.strip().count("\n") or 1):
                raise ValueError(f"a quotation mark in data row {row + 1} is not closed there")
