"""Reading text as numbers, in the styles in which people write them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from plc.datasets.schema import cells

_OTHER_MARK = {".": ",", ",": "."}
# For each decimal mark, a number whose thousands may be set apart by the other one.
_NUMBER = {
    mark: rf"^[-+]?(([1-9]\d{{0,2}}([{other}]\d{{3}})+|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}}"
    rf"|\d+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"
    for mark, other in _OTHER_MARK.items()
}
# Among numbers these too mean "no value"; among words they may be a category.
_NO_NUMBER = r"(?i)^([-–—.]+|none|missing|unknown|n\.a\.?|#[a-z/0]+[!?])$"
_CURRENCY = r"(US|R|A|C)?\$|[€£¥₹₩₽]|USD|EUR|GBP|CHF"
_DECORATIONS = [
    (rf" ?({_CURRENCY}|%) ?|^'", ""),
    ("[−–]", "-"),
    (r"^\(([\d., ]+)\)$|^([\d., ]+)-$", r"-\1\2"),  # as accountants write a negative number
    (r"[ '’](\d{3})\b", r"\1"),  # between thousands
]
_MAY_BE_NUMBER = re.compile(rf"(\W|{_CURRENCY})*\d|(?i:[-+]?inf)")
_WITH_UNIT = re.compile(r"[-+]?[\d.,]+ ?([^-\d.,\\][^\d.,\\]*[23]?)")
_BOUND = r"^[<>≤≥]=? ?-?[\d.,]+$"  # a measurement beyond the instrument's range

_SLIP_SHARE = 0.1  # no more words than this among numbers are slips
_FEW_VALUES = 12  # "2, 3, 4, 5more" are categories; many more numbers than this are measurements
_SCALE_STEPS = 30
_HEAD_CELLS = 20_000  # that are searched for a decimal mark


@dataclass(frozen=True)
class NumberReading:
    """How a numeric column is written."""

    mark: str = "."
    unit: str = ""  # that ends each cell, as in "12 kg"
    has_thousands: bool = False  # set apart by the other mark

    def read(self, column: pd.Series, mark: str | None = None) -> np.ndarray:
        """Read another table's column, whose decimal mark is `mark` if that table shows one."""
        if cells.is_numeric(column):
            return _finite(column, _typed(column))
        typed, text = _split(column)
        plain = _plain(text, mark or self.mark)
        if plain is not None:
            return _finite(column, _merged(typed, plain))
        written = _Written.of(text, self.unit, truth_values=True)
        best = written.best_mark(mark or self.mark)
        if not written.fits[best].all():
            problem = cells.where(column, written.rows(~written.fits[best]))
            raise ValueError(f"{problem}, where the training table has numbers")
        is_doubtful = written.has(_OTHER_MARK[best]) & written.fits_both()
        if mark is None and not self.has_thousands and is_doubtful.any():
            problem = cells.where(column, written.rows(is_doubtful))
            raise ValueError(
                f"{problem}, which can be read in two ways: write it as the training table does"
            )
        return _finite(column, _merged(typed, written.numbers(best)))


def infer_numbers(column: pd.Series, mark: str | None) -> tuple[NumberReading, np.ndarray] | None:
    """Return how a column is written and its numbers, or None if it holds words.

    What could be either is refused. `mark` is the table's decimal mark, if it is known.
    """
    if cells.is_numeric(column):
        return NumberReading(mark or "."), _finite(column, _typed(column))
    typed, text = _split(column)
    plain = _plain(text, mark)
    if plain is not None:
        return NumberReading(mark or "."), _finite(column, _merged(typed, plain))
    if not any(map(_MAY_BE_NUMBER.match, cells.sample_words(column))):
        return None

    has_bare_numbers = typed is not None and not np.isnan(typed).all()
    written = _Written.of(text, unit="" if has_bare_numbers else None)
    best = written.best_mark(mark or ".")
    if not written.fits[best].all():
        _check_words_are_categories(column, written, best, typed)
        return None
    points = written.has(".")
    # "1,234" is in doubt, and so is "1.234" beside "987". Points alone are as programs write.
    is_doubtful = written.has(",") | (points & ~points.all())
    if mark is None and written.fits_both() and is_doubtful.any():
        problem = cells.where(column, written.rows(is_doubtful))
        raise ValueError(f"{problem}, which can be read in two ways: set decimal=. or decimal=,")
    reading = NumberReading(best, written.unit, bool(written.has(_OTHER_MARK[best]).any()))
    return reading, _finite(column, _merged(typed, written.numbers(best)))


def decimal_mark(frame: pd.DataFrame) -> str | None:
    """The decimal mark that the text in a table's first rows leaves no doubt about, if any."""
    n_rows = max(20, _HEAD_CELLS // max(frame.shape[1], 1))
    words: list[str | None] = []
    for _, column in frame.items():
        if not cells.is_numeric(column) and not cells.is_declared(column):
            words += _split(column)[1][:n_rows].to_pylist()
        if len(words) > 2 * _HEAD_CELLS:
            break
    written = _Written.of(pa.array(words, pa.string()))
    shown = [
        mark
        for mark, other in _OTHER_MARK.items()
        if (written.fits[mark] & ~written.fits[other]).any()
    ]
    return shown[0] if len(shown) == 1 else None


@dataclass(frozen=True)
class _Written:
    """The distinct texts of a column, without what decorates a number."""

    codes: np.ndarray  # each cell's position in `bare`, or -1 for a gap
    bare: pa.Array
    unit: str
    fits: dict[str, np.ndarray]  # for each decimal mark, which of them are numbers

    @classmethod
    def of(cls, text: pa.Array, unit: str | None = None, truth_values: bool = False) -> "_Written":
        """Without a `unit`, any that all the texts share is dropped."""
        text = cells.trimmed(text)
        bare = pc.unique(text).drop_null()
        bare = bare.filter(pc.invert(pc.match_substring_regex(bare, _NO_NUMBER)))
        codes = np.asarray(pc.index_in(text, bare).fill_null(-1))
        bare = pc.utf8_normalize(bare, "NFKC")
        if unit is None:
            unit = _shared_unit(bare)
        replacements = _DECORATIONS
        if unit:
            replacements = [(rf"(?i) ?\Q{unit}\E$", ""), *replacements]
        if truth_values:
            replacements = [("(?i)^true$", "1"), ("(?i)^false$", "0"), *replacements]
        for pattern, replacement in replacements:
            bare = pc.replace_substring_regex(bare, pattern, replacement)
        fits = {mark: _matches(bare, pattern) for mark, pattern in _NUMBER.items()}
        return cls(codes, bare, unit, fits)

    def best_mark(self, preferred: str) -> str:
        other = _OTHER_MARK[preferred]
        return other if self.fits[other].sum() > self.fits[preferred].sum() else preferred

    def fits_both(self) -> bool:
        return bool(self.fits["."].all() and self.fits[","].all())

    def has(self, sign: str) -> np.ndarray:
        return np.asarray(pc.match_substring(self.bare, sign))

    def rows(self, among: np.ndarray) -> np.ndarray:
        """Which cells hold one of some distinct texts."""
        return np.append(among, False)[self.codes]

    def numbers(self, mark: str) -> np.ndarray:
        text = pc.replace_substring(self.bare, _OTHER_MARK[mark], "")
        text = pc.utf8_ltrim(pc.replace_substring(text, ",", "."), "+")
        return np.append(text.cast(pa.float64()), np.nan)[self.codes]


def _check_words_are_categories(
    column: pd.Series, written: _Written, mark: str, typed: np.ndarray | None
) -> None:
    """Refuse a column of measurements with words in it, such as "about 7" or "<5.1"."""
    is_word = ~written.fits[mark]
    is_bound = _matches(written.bare, _BOUND)
    typed = np.empty(0) if typed is None else typed[~np.isnan(typed)]
    n_cells = np.count_nonzero(written.codes >= 0) + len(typed)
    n_numbers = np.count_nonzero(~is_word) + len(np.unique(typed))
    has_fractions = (written.has(mark) & ~is_word).any() or (typed % 1 != 0).any()

    if not has_fractions and not len(typed) and _is_open_scale(written, is_word, is_bound):
        return
    are_slips = written.rows(is_word).sum() <= _SLIP_SHARE * n_cells
    are_measured = n_numbers > _FEW_VALUES or (is_bound.any() and has_fractions)
    if are_slips or (are_measured and np.count_nonzero(is_word & ~is_bound) <= _FEW_VALUES):
        raise ValueError(
            f"{cells.where(column, written.rows(is_word))}, but is otherwise numeric: correct it, "
            "or name the column in categorical=[...] or ignore=[...]"
        )


def _is_open_scale(written: _Written, is_word: np.ndarray, is_bound: np.ndarray) -> bool:
    """Whether these are the answers on a form, such as "<1", 1, 2, ... 20, ">20"."""
    steps = written.bare.filter(~is_word).to_pylist()
    if (is_word & ~is_bound).any() or len(steps) > _SCALE_STEPS:
        return False
    return any(
        set(steps) == {str(step) for step in range(first, first + len(steps))} for first in (0, 1)
    )


def _typed(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy()  # in its own width: see `assemble`
    return column.to_numpy(float, na_value=np.nan)


def _split(column: pd.Series) -> tuple[np.ndarray | None, pa.Array]:
    """Return the typed numbers of a mixed column, if it is one, and the text of the other cells."""
    if cells.is_text(column):
        return None, cells.as_strings(column)
    column = column.astype(object)
    is_typed = np.array([isinstance(cell, int | float) for cell in column], dtype=bool)
    typed = column.where(is_typed, np.nan).to_numpy(float)
    return typed, cells.as_strings(column.mask(is_typed))


def _merged(typed: np.ndarray | None, read: np.ndarray) -> np.ndarray:
    return read if typed is None else np.where(np.isnan(typed), read, typed)


def _plain(text: pa.Array, mark: str | None) -> np.ndarray | None:
    """The fast path: the numbers, if they are all written as programs write them."""
    if mark != "." and pc.any(pc.match_substring(text, ".")).as_py():
        return None
    if mark == ",":
        text = pc.replace_substring(text, ",", ".")
    for prepare in (lambda same: same, cells.trimmed):
        try:
            prepare(text[:20]).cast(pa.float64())  # words fail slowly, so fail early
            return np.asarray(prepare(text).cast(pa.float64()))
        except pa.ArrowInvalid:
            continue
    return None


def _finite(column: pd.Series, numbers: np.ndarray) -> np.ndarray:
    if numbers.dtype.kind == "f" and np.isinf(numbers).any():
        row = column.index[np.isinf(numbers).argmax()] + 1
        raise ValueError(f"column {column.name!r} is infinite in data row {row}")
    return numbers


def _shared_unit(words: pa.Array) -> str:
    first = _WITH_UNIT.fullmatch(words[0].as_py()) if len(words) > 1 else None
    if first is None or not pc.all(pc.ends_with(words, first[1])).as_py():
        return ""
    return first[1]


def _matches(words: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(words, pattern), dtype=bool)
