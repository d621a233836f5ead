"""What every format gives: cells under headings, with nothing yet decided about them."""

from dataclasses import dataclass

import pandas as pd

# How people and programs write "no value" in text, in lower case.
GAPS = ("", "?", "na", "n/a", "#n/a", "nan", "null", "<na>", "<null>", "\\n")
PADDING = " \t\n\0\xa0\u200b\ufeff"


@dataclass(frozen=True)
class RawTable:
    """A source's cells, and what the source itself says about them.

    The frame's index is each row's place among the source's data rows, from 0. A column holds
    numbers, truth values, dates, text, declared categories or, as objects, a mixture.
    """

    frame: pd.DataFrame
    notes: tuple[str, ...] = ()
    guessed: bool = False  # its text is as people type it, so "NA" is a gap and "YES" is "yes"
    has_header: bool = True
    target: str | None = None  # the label, if the source declares one
    ignored: tuple[str, ...] = ()  # the columns that it declares to be no features
    set_apart: tuple[str, ...] = ()  # columns that it treats unlike the rest, such as an index


def numbered_headings(width: int) -> list[str]:
    """The names of columns that have none."""
    return [f"column_{position}" for position in range(1, width + 1)]


def tidy_heading(heading: object) -> str:
    return " ".join(str(heading).split())


def unpadded(cell: str) -> str:
    """Trim a cell. Quotation marks are still around it if a space stood before them."""
    cell = cell.strip(PADDING)
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"' and cell.count('"') == 2
    return cell[1:-1].strip(PADDING) if is_quoted else cell


def spell(cell: object) -> str:
    """A typed cell as text. A whole number is spelled alike whether it is stored as 1 or 1.0."""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63:
        return str(int(cell))
    return str(cell)
