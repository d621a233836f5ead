"""Turning a column of cells, as people type them, into numbers or categories."""

import contextlib
import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from plc.datasets.record import listing

MISSING = ("", "?", "na", "n/a", "#n/a", "nan", "null", "<na>")

_PADDING = ' \t\n"\0\xa0\u200b\ufeff'
# Among numbers these too mean "no value"; among words they may be a category.
_NOT_A_NUMBER = r"(?i)[-–—.]+|none|missing|unknown|n\.a\.|#[a-z/0]+[!?]"
_NUMBER = {
    mark: rf"[-+]?(([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)"
    r"([eE][-+]?\d+)?"
    for mark, group in (".,", ",.")
}


def as_text(column: pd.Series) -> pd.Series:
    """Trim the cells and mark the missing ones."""
    text = column.astype("string[pyarrow]").str.strip(_PADDING)
    return text.mask(text.str.lower().isin(MISSING))


def plain_numbers(column: pd.Series) -> np.ndarray | None:
    """The column as floats if it is typed so, or if every cell is written as programs write."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    for prepare in (lambda cells: cells, as_text):
        with contextlib.suppress(pa.ArrowException):
            cells = pa.array(prepare(column))
            pc.cast(cells[:20], pa.float64())  # words fail slowly, so fail early
            return pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)
    return None


def decimal_mark(frame: pd.DataFrame) -> str | None:
    """The decimal mark that the table's first rows leave no doubt about, if any."""
    head = frame.head(max(20, 20_000 // frame.shape[1])).select_dtypes(
        exclude=["number", "category"]
    )
    if head.empty:
        return None
    cells = _bare(as_text(pd.Series(head.to_numpy().ravel())).dropna())
    point, comma = (cells.str.fullmatch(pattern) for pattern in _NUMBER.values())
    marks = [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
    return marks[0] if len(marks) == 1 else None


def as_numbers(column: pd.Series, mark: str | None) -> np.ndarray | None:
    """The column as floats, or None if it holds words. Refuse what could be either."""
    worded = pd.api.types.is_string_dtype(column)
    doubtful = worded and mark != "." and column.str.contains(".", regex=False).any()
    if not doubtful and (numbers := plain_numbers(column)) is not None:
        return numbers
    text = as_text(column)
    codes, distinct = text.mask(text.str.fullmatch(_NOT_A_NUMBER).fillna(False)).factorize()
    cells = _bare(_without_unit(pd.Series(distinct)))
    fits = {key: cells.str.fullmatch(_NUMBER[key]).to_numpy(bool) for key in _NUMBER}
    best = max(fits, key=lambda key: (fits[key].sum(), key == mark))

    def refuse(among: np.ndarray, problem: str) -> ValueError:
        row = np.flatnonzero(np.isin(codes, np.flatnonzero(among)))[0]
        where = f"column {column.name!r} has {text.iloc[row]!r} in data row {column.index[row]}"
        return ValueError(f"{where}, {problem}")

    words = ~fits[best]
    if words.any() or not len(words):
        share = words[codes[codes >= 0]].mean() if len(words) else 1
        # A few words among measurements are slips; "2, 3, 4, 5more" are categories.
        if share <= 0.1 or (share < 0.5 and words.sum() <= 12 < (~words).sum()):
            fix = "correct it, or name the column in categorical=[...] or ignore=[...]"
            raise refuse(words, f"but is otherwise numeric: {fix}")
        return None
    commas, points = (cells.str.contains(sign, regex=False).to_numpy(bool) for sign in ",.")
    marked = commas | (points & ~points.all())  # 1,234; or 1.234 beside 987
    if mark is None and fits["."].all() and fits[","].all() and marked.any():
        raise refuse(marked, "which can be read in two ways: set decimal=. or decimal=,")
    cells = cells.str.replace("," if best == "." else ".", "", regex=False).str.replace(",", ".")
    return np.append(pc.cast(pa.array(cells), pa.float64()), np.nan)[codes]


def as_categories(column: pd.Series, notes: list[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return each cell's position (NaN if missing) among the sorted levels, and the levels."""
    if (numbers := plain_numbers(column)) is not None:
        codes, values = pd.factorize(numbers, sort=True)
        return np.where(codes < 0, np.nan, codes), tuple(f"{value:.15g}" for value in values)
    codes, distinct = as_text(column).factorize()
    words = [unicodedata.normalize("NFKC", " ".join(word.split())) for word in distinct.tolist()]
    # "Yes." is "yes", but in codes such as "Aa" and "AA" the case is the value.
    codelike = all(len(word) <= 2 for word in words)
    keys = words if codelike else [word.casefold().removesuffix(".") for word in words]
    spelling = dict(zip(reversed(keys), reversed(words), strict=True))
    pairs = zip(keys, words, strict=True)
    if merged := [f"{word!r} as {spelling[key]!r}" for key, word in pairs if word != spelling[key]]:
        notes.append(f"in column {column.name!r}, read {listing(merged, 3)}")
    position = {key: i for i, key in enumerate(sorted(spelling))}
    positions = np.array([*(position[key] for key in keys), np.nan])
    return positions[codes], tuple(spelling[key] for key in position)


def _without_unit(cells: pd.Series) -> pd.Series:
    """Drop a unit, as in "12 kg", that all the cells share."""
    unit = re.fullmatch(r"[-+]?[\d.,]+( ?[^\d.,]+)", cells.iloc[0]) if len(cells) > 1 else None
    shared = unit is not None and cells.str.endswith(unit[1]).all()
    return cells.str.removesuffix(unit[1]) if unit and shared else cells


def _bare(cells: pd.Series) -> pd.Series:
    """Drop what decorates a number: currency and percent signs, spaces between thousands."""
    cells = pd.Series(pc.utf8_normalize(pa.array(cells), "NFKC"), dtype="string[pyarrow]")
    cells = cells.str.replace(r" ?[$€£¥%] ?|^'", "", regex=True).str.replace("−", "-")
    cells = cells.str.replace(r"^\(([\d., ]+)\)$|^([\d., ]+)-$", r"-\1\2", regex=True)  # accounting
    return cells.str.replace(r"[ '’](\d{3})\b", r"\1", regex=True)
