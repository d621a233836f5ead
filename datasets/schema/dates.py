"""Recognising dates in any spelling, and putting them in order."""

import re
import warnings

import numpy as np
import pandas as pd

from plc.datasets.schema import cells, names
from plc.datasets.schema.numerals import infer_numbers

_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?|mär|mrz|mai|okt|dez|ene|abr|ago|dic)\.?"
)
_WEEKDAY = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_YEAR = r"(1[89]|20)\d\d"
_DAY = r"[0-3]?\d(st|nd|rd|th)?"
_SPELLINGS = [
    rf"{_YEAR}(?P<a>[-/. ]) ?[0-3]?\d(?P=a) ?[0-3]?\d\.?",  # 2021-03-01
    rf"[0-3]?\d(?P<b>[-/. ]) ?[0-3]?\d(?P=b) ?{_YEAR}",  # 1/3/2021
    r"\d?\d(?P<c>[-/])[0-3]?\d(?P=c)\d\d|[0-3]\d\.[01]\d\.\d\d",  # 1/3/21
    rf"{_DAY}\W*(of )?{_MONTH}\W*\d\d(\d\d)?",  # 1 March 2021, 01MAR21
    rf"{_DAY}\W+(de )?[^\W\d]{{3,9}}\W+(de )?{_YEAR}",  # the same in other languages
    rf"{_MONTH}\W+{_DAY}\W+\d\d(\d\d)?",  # March 1, 2021
    rf"{_YEAR}\W{_MONTH}(\W{_DAY})?",  # 2021-Mar-01
    rf"{_MONTH}\W*{_YEAR}|{_MONTH}-\d\d",  # March 2021, Mar-21
    rf"{_YEAR}[-/](0[1-9]|1[0-2])|(0?[1-9]|1[0-2])[-/]{_YEAR}",  # 2021-03
    rf"{_YEAR}[- ]?(Q[1-4]|W[0-5]\d)",
    rf"{_YEAR}(0[1-9]|1[0-2])[0-3]\d",  # 20210301
    rf"{_YEAR} ?[年년] ?\d\d? ?[月월]( ?\d\d? ?[日일])?",
]
_DATE = re.compile(rf"{_WEEKDAY}({'|'.join(_SPELLINGS)})([ T_,:].*|Z)?", re.IGNORECASE)
_THREE_NUMBERS = re.compile(r"^(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?", re.IGNORECASE)

# Dates that are written as one number, with the number of digits of each format.
_DIGIT_FORMATS = {
    "%Y%m%d": 8,
    "%d%m%Y": 8,
    "%m%d%Y": 8,
    "%Y%m": 6,
    "%Y%m%d%H": 10,
    "%Y%m%d%H%M": 12,
    "%Y%m%d%H%M%S": 14,
}
_YEARS = (1900, 2069)
_SERIAL_DAYS = (32_874, 51_136)  # a spreadsheet's numbers for 1990 and 2040
_NAMED_SERIAL_DAYS = (7_306, 62_094)  # and for 1920 and 2070
_EPOCH_SECONDS = (9.4e8, 2.2e9)  # from 2000 to 2040
_NAMED_EPOCH_SECONDS = (1e8, 3.2e9)
_TICKS_PER_SECOND = (1, 1e3, 1e6, 1e9)  # clocks count seconds, or down to nanoseconds
_DIGIT_RANGE = (1e5, 1e14)  # from the six digits of 202103 to the fourteen of a full time
_GLANCE = 8
_DECADE_DAYS = 3_653
_FEW_VALUES = 10  # so few numbers may fall in a range of dates by chance


def holds_dates(column: pd.Series) -> bool:
    """Whether a column is typed as dates, or most of its text spells dates."""
    if column.dtype.kind == "M":
        return True
    if cells.is_numeric(column):
        return False
    glance = cells.sample_words(column, _GLANCE)  # a wide table has thousands of columns to judge
    if len(glance) == _GLANCE and not any(map(_DATE.fullmatch, glance)):
        return False
    words = cells.sample_words(column)
    return sum(_DATE.fullmatch(word) is not None for word in words) > len(words) / 2


def are_dates(name: str, numbers: np.ndarray) -> bool:
    """Whether numbers without gaps are dates: 20210301, a spreadsheet's days, or epoch seconds."""
    low = float(numbers.min())
    high = float(numbers.max())
    if low == high or (low < _NAMED_SERIAL_DAYS[0] and not names.is_date(name)):
        return False
    values = pd.unique(numbers)
    is_named = names.may_be_date(name)
    if len(values) > _FEW_VALUES and names.is_date(name):
        return True
    if _digit_dates(values[:1000], short=is_named or len(values) > _FEW_VALUES):
        return True
    if not is_named and len(values) <= _FEW_VALUES and (len(values) < 3 or not (values % 10).any()):
        return False  # a few round amounts

    first, last = _NAMED_EPOCH_SECONDS if is_named else _EPOCH_SECONDS
    if any(first * unit <= low and high <= last * unit for unit in _TICKS_PER_SECOND):
        return True
    first, last = _NAMED_SERIAL_DAYS if is_named else _SERIAL_DAYS
    if not first <= low <= high <= last:
        return False
    # Salaries can lie in this range too, but they spread wider and do not follow the rows' order.
    return is_named or high - low <= _DECADE_DAYS or is_monotone(numbers)


def is_monotone(numbers: np.ndarray) -> bool:
    return bool((numbers[1:] >= numbers[:-1]).all() or (numbers[1:] <= numbers[:-1]).all())


def time_ranks(column: pd.Series, mark: str | None) -> np.ndarray:
    """Each row's rank in time, from 0. Rows of the same moment share a rank."""
    if column.dtype.kind == "M":
        cells.check_no_gaps(column, column.isna().to_numpy(), "time")
        return pd.factorize(column, sort=True)[0]
    words = pd.Series(pd.arrays.ArrowExtensionArray(cells.trimmed(cells.as_strings(column))))
    cells.check_no_gaps(column, words.isna().to_numpy(), "time")
    found = None if holds_dates(column) else infer_numbers(column, mark)
    if found is not None:
        cells.check_no_gaps(column, np.isnan(found[1]), "time")
        codes, numbers = pd.factorize(found[1])
        readings = _digit_dates(numbers, short=False) or [numbers]
    elif cells.is_declared(column) and column.cat.ordered and not holds_dates(column):
        return pd.factorize(column, sort=True)[0]
    else:
        codes, values = pd.factorize(words)
        readings = _readings(column, codes, values.tolist())

    rankings = [np.unique(reading, return_inverse=True)[1] for reading in readings]
    for other in rankings[1:]:
        if (other != rankings[0]).any():
            raise ValueError(
                f"{cells.where(column, (other != rankings[0])[codes])}, whose day and month can be "
                "read in two ways; write the dates as 2021-03-01"
            )
    return rankings[0][codes]


def _digit_dates(numbers: np.ndarray, short: bool) -> list[np.ndarray]:
    """The dates, by each format that fits all the numbers. `short` admits a year and a month."""
    least, most = _DIGIT_RANGE
    if (numbers % 1 != 0).any() or numbers.min() < least or numbers.max() > most:
        return []
    digits = pd.Series(numbers.astype(np.int64)).astype(str)
    readings = []
    for pattern, length in _DIGIT_FORMATS.items():
        lengths = (length,) if pattern.startswith("%Y") else (length, length - 1)  # a lost zero
        if (length == 6 and not short) or not digits.str.len().isin(lengths).all():
            continue
        dates = pd.to_datetime(digits.str.zfill(length), format=pattern, errors="coerce")
        if dates.dt.year.between(*_YEARS).all():
            readings.append(dates.to_numpy())
    return readings


def _readings(column: pd.Series, codes: np.ndarray, words: list[str]) -> list[np.ndarray]:
    """The moments that the words can mean, for each order of day, month and year that fits all."""
    is_date = np.array([bool(_DATE.fullmatch(word) or _CLOCK.fullmatch(word)) for word in words])
    marks = {match[2] for match in map(_THREE_NUMBERS.match, words) if match and len(match[4]) == 2}
    orders = ["dmy"]
    if any(match and match[2] != "." for match in map(_THREE_NUMBERS.match, words)):
        orders.append("mdy")  # nobody who puts the month first writes points
    if "-" in marks:
        orders.append("ymd")
    readings = [_parsed([_year_first(word, order) for word in words]) for order in orders]
    are_read = [is_date & ~np.isnat(reading) for reading in readings]
    if not any(is_read.all() for is_read in are_read):
        is_unread = ~max(are_read, key=np.count_nonzero)
        raise ValueError(
            f"{cells.where(column, is_unread[codes])}, which is no date like the others; write "
            "the times as numbers, or as 2021-03-01"
        )
    return [reading for reading, is_read in zip(readings, are_read, strict=True) if is_read.all()]


def _year_first(word: str, order: str) -> str:
    match = _THREE_NUMBERS.match(word)
    if match is None:
        return re.sub(rf"(?i)^({_MONTH})-(?=\d\d$)", r"1-\1-", word)  # "Mar-21" has no day
    part = dict(zip(order, map(int, match.group(1, 3, 4)), strict=True))
    year = part["y"]
    if year < 100:
        year += 2000 if year + 2000 <= _YEARS[1] else 1900
    if part["m"] > 12:
        return ""
    return f"{year}-{part['m']:02}-{part['d']:02}{word[match.end() :]}"


def _parsed(words: list[str]) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):  # about time zones that it does not know
        dates = pd.to_datetime(words, format="mixed", errors="coerce", utc=True)
    return dates.tz_localize(None).to_numpy()
