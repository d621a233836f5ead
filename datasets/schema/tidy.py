"""Giving each column a name of its own, and dropping the rows and columns that hold no data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from plc._wording import count
from plc.datasets.formats.raw import PADDING, RawTable, tidy_heading
from plc.datasets.schema.cells import as_strings, is_text

_STRAY_SHARE = 0.1  # a column without a heading that is filled less than this holds remarks


def named(table: RawTable) -> RawTable:
    names: dict[str, None] = {}
    for position, heading in enumerate(table.frame.columns, 1):
        name = tidy_heading(heading) or f"unnamed_{position}"
        while name in names:
            name = f"{name}_{position}"
        names[name] = None
    return replace(table, frame=table.frame.set_axis(list(names), axis="columns"))


def tidied(table: RawTable) -> RawTable:
    return without_empty_rows(_without_stray_columns(named(table)))


def without_empty_rows(table: RawTable) -> RawTable:
    """Drop the rows that are empty, or only repeat the header."""
    frame = table.frame
    notes = table.notes
    is_dropped = _is_empty_row(frame)
    if table.guessed and table.has_header:
        is_header = _is_header_again(frame)
        if is_header.any():
            notes = (*notes, f"left out {count(is_header.sum(), 'row')} with the header again")
            is_dropped |= is_header
    if is_dropped.all():
        raise ValueError("the table has no rows")
    return replace(table, frame=frame[~is_dropped] if is_dropped.any() else frame, notes=notes)


def _without_stray_columns(table: RawTable) -> RawTable:
    """Drop the columns without a heading that are empty, or nearly so."""
    frame = table.frame
    notes = list(table.notes)
    strays = []
    for name in frame:
        lacks_heading = name.startswith(("unnamed_", "Unnamed: "))
        if not lacks_heading and (table.has_header or not table.guessed):
            continue
        n_filled = _is_filled(frame[name]).sum()
        if n_filled == 0:
            strays.append(name)
        elif lacks_heading and n_filled < _STRAY_SHARE * len(frame):
            notes.append(f"left out {name!r}: it has no heading, and {count(n_filled, 'cell')}")
            strays.append(name)
    return replace(table, frame=frame.drop(columns=strays) if strays else frame, notes=tuple(notes))


def _is_filled(column: pd.Series) -> np.ndarray:
    if not is_text(column):
        return column.notna().to_numpy()
    has_content = pc.not_equal(pc.utf8_trim(as_strings(column), PADDING), "")
    return np.asarray(has_content.fill_null(False))


def _is_empty_row(frame: pd.DataFrame) -> np.ndarray:
    is_empty = np.ones(len(frame), dtype=bool)
    for name in reversed(frame.columns):  # the last column, as the label, settles most rows
        is_empty &= ~_is_filled(frame[name])
        if not is_empty.any():
            break
    return is_empty


def _is_header_again(frame: pd.DataFrame) -> np.ndarray:
    """Files that were joined end to end repeat their header."""
    is_header = np.full(len(frame), frame.shape[1] > 1)
    for name in reversed(frame.columns):
        if not name.startswith("unnamed_"):
            is_name = pc.equal(pc.utf8_trim(as_strings(frame[name]), PADDING), name)
            is_header &= np.asarray(is_name.fill_null(False))
        if not is_header.any():
            break
    return is_header
