"""Reading a table from a CSV, TSV, ARFF, Parquet or Excel file."""

import csv
import io
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from plc.datasets.record import listing

MAX_BYTES = 2 * 10**9

_SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_SUFFIXES = (".csv", ".tsv", ".data", ".arff", *_PARQUET, *_SHEETS)


def find_files(path: Path, say: Callable[[str], None]) -> dict[str, Path]:
    """Return the tables at `path`, a file or a folder, by name, and say what else is there."""
    if not (path := path.expanduser()).exists():
        raise ValueError(f"{path}: no such file or folder")
    if not path.is_dir():
        return {path.stem: path}
    # "~$" marks the lock file of an open workbook.
    entries = [entry for entry in sorted(path.iterdir()) if not entry.name.startswith((".", "~$"))]
    files = [entry for entry in entries if entry.suffix.lower() in _SUFFIXES]
    if not files:
        raise ValueError(f"{path}: the folder has no file ending in {', '.join(_SUFFIXES)}")
    if others := [entry.name for entry in entries if entry not in files]:
        say(f"not read as tables: {listing(others)}")
    stems = [file.stem for file in files]
    return {file.stem if stems.count(file.stem) == 1 else file.name: file for file in files}


def read_table(path: Path, sheet: str | None = None) -> tuple[pd.DataFrame, list[str]]:
    """Return a file's table, and notes on what was skipped. Cells of untyped formats are text."""
    notes: list[str] = []
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise ValueError(f"{size / 1e9:.1f} GB is above the limit of {MAX_BYTES / 1e9:.0f} GB")
        if path.suffix.lower() in _PARQUET:
            frame = pd.read_parquet(path)
        elif path.suffix.lower() in _SHEETS:
            frame = _read_sheet(path, sheet, notes)
        elif path.suffix.lower() == ".arff":
            frame = _read_arff(_decode(path))
        else:
            frame = _read_delimited(_decode(path), notes)
    except Exception as error:  # each library has its own ways to reject a file
        cause = getattr(error, "strerror", None) or error
        raise ValueError(f"cannot read {path}: {cause}") from error
    return frame, notes


def _decode(path: Path) -> str:
    import charset_normalizer

    match = charset_normalizer.from_path(path).best()
    if match is None:
        raise ValueError("it is not a text file")
    if not (text := str(match)) or text.isspace():
        raise ValueError("the file is empty")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\0", "")


def _read_delimited(text: str, notes: list[str]) -> pd.DataFrame:
    from plc.datasets import delimited

    return delimited.parse(text, *delimited.sniff(text), notes)


def _read_sheet(path: Path, sheet: str | None, notes: list[str]) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook

    from plc.datasets import delimited

    with CalamineWorkbook.from_path(path) as book:
        sheets = (
            book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        )
        grids = {sheet.name: sheet.to_python() for sheet in sheets}
    filled = [name for name in grids if grids[name]]
    if sheet is None and len(filled) > 1:
        sheet = max(filled, key=lambda name: len(grids[name]))
        notes.append(f"read the longest sheet, {sheet!r}, of {', '.join(filled)} (see sheet=)")
    elif sheet is None:
        sheet = (filled or list(grids))[0]
    elif sheet not in grids:
        raise ValueError(f"it has no sheet {sheet!r}; choose from {', '.join(grids)}")
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in grids[sheet]
    )
    return delimited.parse(text.getvalue(), ",", '"', notes)


def _read_arff(text: str) -> pd.DataFrame:
    import arff

    content = arff.loads(text)
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    types = {"STRING": "string", "NUMERIC": float, "REAL": float, "INTEGER": float}
    return frame.astype(
        {
            name: "category" if isinstance(kind, list) else types[kind]
            for name, kind in content["attributes"]
        }
    )
