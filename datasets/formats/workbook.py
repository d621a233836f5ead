"""Spreadsheets. Numbers and dates keep their types, and text is as people typed it."""

import io
import zipfile
from typing import Any

import pandas as pd

from plc._wording import some_of
from plc.datasets.formats.frames import typed_column
from plc.datasets.formats.heading import HEAD_ROWS, Expected, excerpt, find_heading
from plc.datasets.formats.limits import check_bytes, check_cells
from plc.datasets.formats.raw import RawTable, spell, unpadded

Grid = dict[int, list[Any]]  # the rows that are not empty, by their place in the sheet

# So many empty rows end a table, if no more than a few rows follow them.
_LONG_GAP = 100
_MAX_STRAY_ROWS = 5


def read_workbook(data: bytes, sheet: str | None, expected: Expected | None) -> RawTable:
    notes: list[str] = []
    grid = _without_strays(_chosen_grid(data, sheet, notes), notes)
    places = list(grid)
    rows = _without_empty_columns(list(grid.values()))
    heading = find_heading([_spelled(row) for row in rows[:HEAD_ROWS]], expected)

    columns = zip(*rows[heading.n_rows :], strict=True)
    cells = pd.DataFrame({i: _typed(column) for i, column in enumerate(columns)})
    first = places[heading.n_rows - 1] + 1 if heading.has_header else places[heading.n_rows]
    cells.index = pd.Index(places[heading.n_rows :]) - first
    return heading.above(cells, notes)


def _chosen_grid(data: bytes, sheet: str | None, notes: list[str]) -> Grid:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()))
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        if sheet is not None:
            return _grid(book, _sheet_named(str(sheet), book.sheet_names))
        grids = {
            about.name: _grid(book, about.name)
            for about in book.sheets_metadata
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
        }
    filled = [name for name, grid in grids.items() if grid]
    if not filled:
        raise ValueError("its visible sheets are empty")
    longest = max(filled, key=lambda name: len(grids[name]))
    if len(filled) > 1:
        notes.append(f"read the longest sheet, {longest!r}, of {some_of(filled)} (see sheet=)")
    return grids[longest]


def _sheet_named(wanted: str, names: list[str]) -> str:
    for name in names:  # spreadsheets do not tell sheets apart by letter case
        if name.casefold() == wanted.casefold():
            return name
    raise ValueError(f"it has no sheet {wanted!r}; choose from {some_of(names, 40)}")


def _grid(book: Any, name: str) -> Grid:
    from python_calamine import CalamineError

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        if "limit" not in str(error):
            raise
        raise ValueError(
            f"sheet {name!r} spans too many cells; delete any stray cell far from the table, "
            "which Ctrl+End finds"
        ) from error
    if sheet.start is None:
        return {}
    check_cells(sheet.height * sheet.width)
    return {i: row for i, row in enumerate(sheet.iter_rows()) if row.count("") < len(row)}


def _without_empty_columns(rows: list[list[Any]]) -> list[list[Any]]:
    columns = [column for column in zip(*rows, strict=True) if column.count("") < len(column)]
    return [list(row) for row in zip(*columns, strict=True)]


def _without_strays(grid: Grid, notes: list[str]) -> Grid:
    places = list(grid)
    for i in range(max(len(places) - _MAX_STRAY_ROWS, 2), len(places)):
        if places[i] - places[i - 1] > _LONG_GAP:
            notes.append(f"skipped far below the table: {excerpt(_spelled(grid[places[i]]))}")
            return {place: grid[place] for place in places[:i]}
    return grid


def _spelled(row: list[Any]) -> list[str]:
    return [unpadded(spell(cell)) for cell in row]


def _typed(cells: tuple[Any, ...]) -> pd.Series:
    return typed_column(pd.Series([None if cell == "" else cell for cell in cells], dtype=object))
