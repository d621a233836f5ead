"""Numbers as they are written in the cells of papers, spreadsheets and other tools' files."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

_ABSENT = re.compile(r"[-–—−?/.*×x ]*|n\.?/?a\.?|nan|none|null|<na>|#n/a|#div/0!", re.IGNORECASE)
_FAILURES = {
    **dict.fromkeys(["failed", "fail", "failure", "error", "crashed", "oom", "dnf"], "failed"),
    **dict.fromkeys(["timeout", "timed out", "time out", "oot"], "timeout"),
}
STATUSES = {
    **dict.fromkeys(["ok", "success", "finished", "completed", "complete", "done"], "ok"),
    **_FAILURES,
}

_BOLD = re.compile(r"\\(textbf|mathbf|bf|bm|boldsymbol)|^\*\*.*\d.*\*\*|<b>")
_PLUS_MINUS = re.compile(r"\\pm|\+/?-(?=\s*[\d.])")
_MARKUP = re.compile(r"\^\{[^}]*\}|\^\w|\\[a-zA-Z]+|\\[,;!]|</?[a-z]+>|[\\${}_^~]")
_NUMBER = r"(?:\d+(?:[.,'’\u202f\xa0]\d+)*\.?|[.,]\d+)(?:[eE][-+]?\d+)?"
_SYMBOLS = r"\s*∗⋆★†‡§•●◦∘○°↑↓▲▼△▽⊕⊖✓≈"
# Weka writes v for a win, and letters group the methods that do not differ.
_MARKS = rf"(?:[{_SYMBOLS}+=ᵃᵇᶜᵈva-d-]|\([-+=≈*]\))*+"
_CELL = re.compile(
    rf"[{_SYMBOLS}]*+(?P<value>[-+]?{_NUMBER})\s*+(?P<percent>%)?{_MARKS}"
    rf"(?:[(\[]?±\s*+(?P<spread>{_NUMBER})\s*+%?[)\]]?{_MARKS})?"
    rf"(?:[(\[]\s*+(?:(?P<bracket>{_NUMBER})\s*+%?|(?P<interval>[-+\d][^()\[\]]*))[)\]]{_MARKS})?"
)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")
_ASCII = str.maketrans("−–－．，％（）", "---.,%()")
_LONGEST_CELL = 200  # characters; a longer text is no number


class Reading(NamedTuple):
    """One cell, such as "**70.25** ± 0.73 (1)"."""

    value: float = math.nan
    spread: float = math.nan  # after ±
    bracket: float = math.nan  # a rank or a deviation
    extra: bool = False  # whether there is either of those, or an interval
    percent: bool = False
    bold: bool = False
    status: str = "ok"
    unreadable: bool = False


def read_cell(text: str, thousands: bool = False) -> Reading:
    """`thousands` says that the comma of "1,234" groups digits.

    >>> read_cell("93,3(0,5) •")[:3]
    (93.3, nan, 0.5)
    """
    if _ABSENT.fullmatch(text):
        return Reading()
    if text.lower() in _FAILURES:
        return Reading(status=_FAILURES[text.lower()])
    plain = _MARKUP.sub("", _PLUS_MINUS.sub("±", text[:_LONGEST_CELL]))
    match = _CELL.fullmatch(plain.translate(_ASCII))
    if match is None or len(text) > _LONGEST_CELL:
        return Reading(unreadable=True)
    try:
        return Reading(
            value=_number(match["value"], thousands),
            spread=_number(match["spread"], thousands),
            bracket=_number(match["bracket"], thousands),
            extra=any(match.group("spread", "bracket", "interval")),
            percent=bool(match["percent"]),
            bold=bool(_BOLD.search(text)),
        )
    except ValueError:  # such as the version 1.2.3
        return Reading(unreadable=True)


def _number(text: str | None, thousands: bool) -> float:
    if text is None:
        return math.nan
    text = re.sub(r"['’\s]", "", text)
    if "." in text and "," in text:  # the first of the two groups digits
        text = text.replace(min(".,", key=text.index), "")
    elif thousands and _THOUSANDS.fullmatch(text):
        text = text.replace(",", "")
    return float(text.replace(",", "."))


def plain_numbers(column: pd.Series) -> pd.Series | None:
    """The column as floats, if it holds nothing but bare numbers and gaps."""
    try:
        return pd.Series(column.to_numpy(dtype=float, na_value=np.nan), column.index)
    except (TypeError, ValueError):
        return None


def read_column(column: pd.Series, counts: bool = False) -> pd.DataFrame:
    """A `Reading` for each cell."""
    numbers = plain_numbers(column)
    if numbers is not None:
        return pd.DataFrame({**Reading()._asdict(), "value": numbers})
    codes, texts = pd.factorize(column)
    thousands = counts or any("." in text and not _ABSENT.fullmatch(text) for text in texts)
    readings = [read_cell(text, thousands) for text in texts]
    readings.append(Reading())  # for the code of an empty cell, which is -1
    return pd.DataFrame(readings).iloc[codes].set_axis(column.index)


def read_cells(cells: pd.DataFrame, part: str = "value") -> pd.DataFrame:
    """One part of each cell's `Reading`."""
    return pd.DataFrame({name: read_column(cells[name])[part] for name in cells})


def holds_numbers(column: pd.Series) -> bool:
    """Whether the column has numbers, and at least as many as other texts."""
    if pd.api.types.is_bool_dtype(column):
        return False
    cells = read_column(column)
    return bool(cells["value"].count() >= max(cells["unreadable"].sum(), 1))


def where(column: pd.Series, test: Callable[[str], object]) -> pd.Series:
    """The rows whose text passes the test, which is run once on each distinct text."""
    return column.isin([cell for cell in column.dropna().unique() if test(str(cell))])


def without_markup(name: str) -> str:
    """A name without the bold type of Markdown or LaTeX."""
    match = re.fullmatch(r"\*\*(.+)\*\*|\\textbf\{(.+)\}", name)
    return (match[1] or match[2]) if match else name
