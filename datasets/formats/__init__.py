"""From a file to a table of cells, with a module for each format."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from plc.datasets.formats import compressed, limits
from plc.datasets.formats.arff import is_arff, read_arff
from plc.datasets.formats.columnar import read_feather, read_parquet
from plc.datasets.formats.delimited import read_delimited
from plc.datasets.formats.heading import Expected
from plc.datasets.formats.libsvm import is_libsvm, read_libsvm
from plc.datasets.formats.raw import RawTable
from plc.datasets.formats.stata import read_stata
from plc.datasets.formats.workbook import read_workbook

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TYPED = {
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".feather": read_feather,
    ".arrow": read_feather,
    ".dta": read_stata,
}
_TEXT = (".csv", ".tsv", ".tab", ".data", ".dat", ".arff", ".libsvm", ".svm")
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')  # its commas would pass for separators
SUFFIXES = (*_TEXT, *_TYPED, *_WORKBOOKS)


def read_table(
    path: Path, sheet: str | None = None, encoding: str | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Return a file's cells under their headings, and notes on what was skipped.

    Delimited text gives text, and other formats their own types. An empty cell is missing, and a
    column without a heading has the heading "".
    """
    table = read_file(Path(path), sheet, encoding)
    return table.frame.reset_index(drop=True), list(table.notes)


def read_file(
    path: Path,
    sheet: str | None = None,
    encoding: str | None = None,
    expected: Expected | None = None,
) -> RawTable:
    """Read a file in the format that its suffix names. Any other suffix means text."""
    try:
        return _read(path.expanduser(), sheet, encoding, expected)
    except MemoryError:
        raise ValueError(f"cannot read {path}: it does not fit in memory") from None
    except Exception as error:  # each library has its own ways to reject a file
        cause = getattr(error, "strerror", None) or str(error) or "it is damaged"
        raise ValueError(f"cannot read {path}: {' '.join(cause.split())}") from error


def _read(
    path: Path, sheet: str | None, encoding: str | None, expected: Expected | None
) -> RawTable:
    from plc.datasets.formats.decoding import decode

    with compressed.expanded(path) as (stream, suffix):
        is_text = suffix not in (*_WORKBOOKS, *_TYPED)
        # A cell takes at least a byte, so that a smaller plain file is within both limits.
        if path.suffix.lower() in compressed.COMPRESSED or path.stat().st_size > limits.MAX_CELLS:
            compressed.check_size(stream, is_text)
        if suffix in _WORKBOOKS:
            return read_workbook(stream.read(), sheet, expected)
        if suffix in _TYPED:
            return _TYPED[suffix](stream.read())
        text, notes = decode(stream.read(), encoding)
    table = _read_text(text, expected)
    return replace(table, notes=(*notes, *table.notes))


def _read_text(text: str, expected: Expected | None) -> RawTable:
    """Text formats share suffixes, such as .txt and .dat, so the content tells them apart."""
    if not re.search(r"\S", text):
        raise ValueError("the file is empty")
    if _JSON.match(text):
        raise ValueError("it is JSON; save the table as CSV or Parquet")
    if is_arff(text):
        return read_arff(text)
    if is_libsvm(text):
        return read_libsvm(text, expected)
    return read_delimited(text, expected)
