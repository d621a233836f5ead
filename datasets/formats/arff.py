"""Weka's ARFF, dense or sparse, and KEEL's .dat. Declared values are taken as they are."""

import itertools
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from plc.datasets.formats.arff_header import Attribute, read_header, tokens, unquoted
from plc.datasets.formats.limits import check_cells
from plc.datasets.formats.raw import RawTable

_OPENING = re.compile(r"(?:\s++|%.*+)*+@(?:relation|attribute)\b", re.IGNORECASE)
_ROW = re.compile(r"^[ \t]*+([^%\s].*)", re.MULTILINE)
_GAPS = ("?", "<null>")  # the second is KEEL's
# Rows without these are plain CSV.
_NEEDS_TOKENS = ('"', "\\", "{", "%", "\t", ", ", " ,", " \n", ",,")
_BLOCK_CELLS = 4_000_000  # only so many are held as text at a time
_JAVA_DATE_FIELDS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "M": "%m",
    "d": "%d",
    "EEEE": "%A",
    "E": "%a",
    "H": "%H",
    "h": "%I",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "a": "%p",
    "Z": "%z",
    "X": "%z",
    "z": "%z",
}


def is_arff(text: str) -> bool:
    return _OPENING.match(text) is not None


def read_arff(text: str) -> RawTable:
    header = read_header(text)
    attributes = header.attributes
    check_cells(text.count("\n", header.end) * len(attributes))

    lines = (match[1] for match in _ROW.finditer(text, header.end))
    weights: set[str] = set()
    blocks = []
    n_rows = 0
    while block := list(itertools.islice(lines, 1 + _BLOCK_CELLS // len(attributes))):
        cells = _plain_cells(block, len(attributes)) or _cells(block, attributes, n_rows, weights)
        blocks.append([_typed(*pair, n_rows) for pair in zip(cells, attributes, strict=True)])
        n_rows += len(block)
    if not blocks:
        raise ValueError("the table has no rows")

    columns = map(_joined, zip(*blocks, strict=True), attributes)
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    names = [attribute.name for attribute in attributes]
    frame.columns = names
    target = header.outputs[0] if header.outputs and header.outputs[0] in names else None
    # KEEL's list counts only if it is spelled as the attributes are.
    has_inputs = bool(header.inputs) and set(header.inputs) <= set(names)
    used = {*header.inputs, target or names[-1]} if has_inputs else set(names)
    return RawTable(
        frame,
        notes=("the rows' weights are not used",) if weights - {"1", "1.0"} else (),
        target=target,
        ignored=tuple(name for name in names if name not in used),
    )


def _plain_cells(lines: list[str], width: int) -> list[pa.Array] | None:
    """The columns as `_cells` gives them, but ten times faster, if the rows are plain CSV."""
    text = "\n".join(lines) + "\n"
    if any(mark in text for mark in _NEEDS_TOKENS):
        return None
    data = text.encode()
    names = [str(place) for place in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(data), use_threads=False),
            pyarrow.csv.ParseOptions(quote_char="'"),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=_GAPS,
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return [column.combine_chunks() for column in table.columns]


def _cells(
    lines: list[str], attributes: list[Attribute], n_before: int, weights: set[str]
) -> list[pa.Array]:
    """The columns as text, with None for a gap. Adds the rows' weights to `weights`."""
    # A sparse row leaves out zeros, and the first value of a nominal attribute counts as zero.
    zeros: list[str | None] = [(*attribute.values, "0")[0] for attribute in attributes]
    rows = []
    for number, line in enumerate(lines, n_before + 1):
        words = _without_weight(tokens(line), weights)
        if words[:1] == ["{"]:
            row = _sparse_row(words, zeros, number)
        else:
            if len(words) > len(attributes):
                words = _without_weight(tokens(line, phrases=True), weights)
            row = [_value(word) for word in words]
        if len(row) != len(attributes):
            raise ValueError(
                f"data row {number} has {len(row)} values where {len(attributes)} attributes are "
                f"declared: {line[:60]!r}"
            )
        rows.append(row)
    return [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]


def _without_weight(words: list[str], weights: set[str]) -> list[str]:
    if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
        weights.add(words[-2])
        return words[:-3]
    return words


def _sparse_row(words: list[str], zeros: list[str | None], number: int) -> list[str | None]:
    row = zeros.copy()
    places = words[1:-1:2]
    values = words[2:-1:2]
    are_places = all(place.isdecimal() and int(place) < len(row) for place in places)
    if words[-1] != "}" or len(places) != len(values) or not are_places:
        raise ValueError(f"data row {number} is no list of attributes' numbers and values")
    for place, value in zip(places, values, strict=True):
        row[int(place)] = _value(value)
    return row


def _value(word: str) -> str | None:
    return None if word in _GAPS else unquoted(word)


def _typed(cells: pa.Array, attribute: Attribute, n_before: int) -> np.ndarray | pa.Array:
    if attribute.kind == "numeric":
        return _narrowest(_numbers(cells, attribute, n_before))
    if attribute.kind == "nominal":
        is_known = pc.is_in(cells, pa.array([*attribute.values, None], pa.string()))
        if is_known.false_count:
            row = pc.index(is_known, False).as_py()
            raise _bad_value(cells[row].as_py(), attribute, n_before + row, "is not declared")
    return cells.dictionary_encode()


def _numbers(cells: pa.Array, attribute: Attribute, n_before: int) -> np.ndarray:
    try:
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:  # which does not say where
        numbers = np.empty(len(cells))
    for row, cell in enumerate(cells.to_pylist()):
        try:
            numbers[row] = np.nan if cell is None else float(cell)
        except ValueError:
            raise _bad_value(cell, attribute, n_before + row, "is no number") from None
    return numbers


def _bad_value(cell: str, attribute: Attribute, row: int, problem: str) -> ValueError:
    return ValueError(
        f"attribute {attribute.name!r} has {cell[:60]!r} in data row {row + 1}, which {problem}"
    )


def _narrowest(numbers: np.ndarray) -> np.ndarray:
    """The largest tables hold pixels, which take an eighth of the memory as bytes."""
    with np.errstate(invalid="ignore"):
        narrow = numbers.astype(np.uint8)
    return narrow if np.array_equal(narrow, numbers) else numbers


def _joined(parts: tuple[np.ndarray | pa.Array, ...], attribute: Attribute) -> pd.Series:
    if attribute.kind == "numeric":
        return pd.Series(np.concatenate(parts))
    column = pa.chunked_array(parts).to_pandas()
    return _dates(column, attribute) if attribute.kind == "date" else column


def _dates(column: pd.Series, attribute: Attribute) -> pd.Series:
    def translate(match: re.Match[str]) -> str:
        if match[0].startswith("'"):
            return match[0].strip("'")
        return _JAVA_DATE_FIELDS.get(match[0]) or _JAVA_DATE_FIELDS.get(match[0][0], match[0])

    pattern = "ISO8601"
    if attribute.date_format is not None:
        pattern = re.sub(r"'[^']*'|([A-Za-z])\1*", translate, attribute.date_format)
    # Java reads a zone's name wherever it expects an offset.
    text = column.astype("string").str.replace(r"(UTC|GMT)$", "+0000", regex=True)
    dates = pd.to_datetime(text, format=pattern, errors="coerce", utc=True)
    is_unread = dates.isna() & column.notna()
    if is_unread.any():
        row = int(is_unread.argmax())
        raise _bad_value(column[row], attribute, row, "is no date of the declared format")
    return dates
