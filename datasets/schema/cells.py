"""Small questions about a column's cells, which the other modules share."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from plc.datasets.formats.raw import GAPS, PADDING, spell, unpadded

_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")
_LONG_COLUMN = 100_000  # Arrow's `take` copies a column, which from here on costs more than a loop
_LONGEST_NUMBER = 20  # digits: any 64-bit identifier


def is_numeric(column: pd.Series) -> bool:
    """Whether the source types it as numbers or truth values."""
    return column.dtype.kind in "biuf"


def is_declared(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype) or column.dtype.kind == "U"


def as_strings(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    """Every cell as Arrow's text, spelled out if it is typed."""
    if is_text(column):
        return pa.array(column)
    if column.dtype.kind in "iu":
        return pa.array(column).cast(pa.string())
    codes, values = distinct(column)
    words = pa.array([spell(value) for value in values], pa.string())
    return words.take(pa.array(codes, mask=codes < 0))


def trimmed(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Text without its padding, and with each way to write a gap made one."""
    cells = pc.utf8_trim(cells, PADDING + '"')
    is_gap = pc.is_in(pc.ascii_lower(cells), pa.array(GAPS, cells.type))
    return pc.if_else(is_gap, None, cells)


def distinct(column: pd.Series) -> tuple[np.ndarray, list]:
    """Each cell's position among the column's values, or -1 if it is missing, and the values."""
    codes, values = pd.factorize(column)
    if column.dtype == np.float32:  # 0.1 is to stay 0.1
        return codes, [float(str(value)) for value in values.to_numpy()]
    return codes, values.tolist()


def identity_codes(column: pd.Series, guessed: bool = True, sort: bool = False) -> np.ndarray:
    """Codes that are equal where identifiers are, with -1 for a gap.

    They are compared as text, because long numbers do not fit a float.
    """
    cells = as_strings(column)
    if guessed:
        cells = pc.replace_substring_regex(pc.utf8_upper(trimmed(cells)), r"^(\d+)\.0$", r"\1")
    else:
        cells = pc.if_else(pc.equal(cells, ""), None, cells)
    if sort:  # 2 before 10, so that a splitter finds the groups in the order that their user would
        cells = pc.if_else(pc.ascii_is_decimal(cells), pc.ascii_lpad(cells, _LONGEST_NUMBER), cells)
    return pd.factorize(pd.arrays.ArrowExtensionArray(cells), sort=sort)[0]


def sample_words(column: pd.Series, size: int = 100) -> list[str]:
    """Some of the values, as text, from all parts of the column."""
    filled = np.flatnonzero(column.notna().to_numpy())
    if len(filled) > size:
        filled = filled[np.linspace(0, len(filled) - 1, size).astype(int)]
    values = column.array
    if isinstance(column.dtype, pd.ArrowDtype) and len(column) > _LONG_COLUMN:
        sample = [values[row] for row in filled]
    else:
        sample = values.take(filled).tolist()
    words = (unpadded(spell(cell)) for cell in sample)
    return [word for word in words if word.lower() not in GAPS]


def has_digits(column: pd.Series) -> bool:
    return any(character.isdigit() for character in "".join(sample_words(column)))


def has_fractions(column: pd.Series) -> bool:
    """Whether most cells are numbers with a fraction, as measurements are and identifiers not."""
    words = sample_words(column)
    return sum(_FRACTION.fullmatch(word) is not None for word in words) > len(words) / 2


def where(column: pd.Series, among: np.ndarray) -> str:
    """Point to the first of some cells, as in "column 'age' has 'old' in data row 7"."""
    position = int(np.argmax(among))
    cell = unpadded(spell(column.iloc[position]))[:60]
    return f"column {column.name!r} has {cell!r} in data row {column.index[position] + 1}"


def check_no_gaps(column: pd.Series, is_gap: np.ndarray, role: str) -> None:
    if is_gap.any():
        row = column.index[np.argmax(is_gap)] + 1
        raise ValueError(f"the {role} column {column.name!r} is empty in data row {row}")
