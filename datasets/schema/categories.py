"""Reading a column as categories, and deciding which spellings are one category."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Self

import numpy as np
import pandas as pd

from plc._wording import some_of
from plc.datasets.formats.raw import GAPS, spell, unpadded
from plc.datasets.schema import cells

_NUMBER = re.compile(r"[-+]?(\d{1,30}\.?\d{0,30}|\.\d{1,30})([eE][-+]?\d\d?)?", re.ASCII)
# Short words and initials, whose letter case is only a matter of typing.
_SHORT_WORDS = {"no", "ok", "si", "sí", "ja", "da", "on", "up"}
_INITIALS = [set(letters) for letters in ("ynu", "jn", "sn", "tf", "mfu", "mw")]


@dataclass(frozen=True)
class CategoryReading:
    """A column's levels, and how a cell is matched to one."""

    levels: tuple[str, ...]
    literal: bool  # or else letter case and spacing do not count

    def read(self, column: pd.Series, mark: str | None = None) -> np.ndarray:
        """Each cell's position in `levels`: NaN for a gap, and `len(levels)` if it is not there."""
        codes, values = cells.distinct(column)
        return np.array([*self._positions(values), np.nan])[codes]

    def extended(self, column: pd.Series, guessed: bool) -> Self:
        """The same reading, with the levels that only this column has added at the end."""
        unseen = column[self.read(column) == len(self.levels)]
        added, _ = infer_categories(unseen, guessed, self.literal)
        return replace(self, levels=(*self.levels, *added.levels))

    def _positions(self, values: list) -> list[float]:
        exact = {level: position for position, level in enumerate(self.levels)}
        if all(spell(value) in exact for value in values):
            return [exact[spell(value)] for value in values]
        by_key = _unambiguous(map(key_of, self.levels))
        by_number = _unambiguous(map(number_of, self.levels))
        positions: list[float] = []
        for value in values:
            word = unpadded(spell(value))
            number = number_of(word)
            # A program that parsed the file has respelled its numbers and truth values.
            is_loose = not self.literal or not isinstance(value, str)
            if spell(value) in exact or word in exact:
                positions.append(exact.get(spell(value), exact.get(word, 0)))
            elif word.lower() in GAPS:
                positions.append(np.nan)
            elif is_loose and key_of(word) in by_key and not _is_coded_by_case(word):
                positions.append(by_key[key_of(word)])
            elif number in by_number and (is_loose or _whole(word) is not None):
                positions.append(by_number[number])
            else:
                positions.append(len(self.levels))
        return positions


@dataclass(frozen=True)
class RankReading:
    """Categories that stand for numbers, as in a paper's recipe. Any other value is a gap."""

    categories: CategoryReading
    ranks: tuple[float, ...]  # of each level

    def read(self, column: pd.Series, mark: str | None = None) -> np.ndarray:
        return self.of_codes(self.categories.read(column))

    def of_codes(self, codes: np.ndarray) -> np.ndarray:
        positions = np.nan_to_num(codes, nan=len(self.ranks)).astype(int)
        return np.append(self.ranks, np.nan)[positions]


def infer_categories(
    column: pd.Series, guessed: bool, literal: bool, notes: list[str] | None = None
) -> tuple[CategoryReading, np.ndarray]:
    """Return a column's reading, and each cell's position in its levels, or NaN for a gap.

    Text is trimmed if it is `guessed`. Unless it is `literal`, words such as "NA" are gaps, and
    the spellings of one word are merged.
    """
    codes, values = cells.distinct(column)
    counts = np.bincount(codes + 1, minlength=len(values) + 1)[1:]
    words = [unpadded(spell(value)) if guessed else spell(value) for value in values]
    frequency: Counter[str] = Counter()
    for word, count in zip(words, counts.tolist(), strict=True):
        is_gap = not word.strip() if literal else word.lower() in GAPS
        if not is_gap:
            frequency[word] += count

    level_of = {word: word for word in frequency} if literal else _merged_spellings(frequency)
    respelled = [
        f"{word!r} as {level!r}"
        for word, level in sorted(level_of.items())
        if word != level and _whole(word) is None
    ]
    if respelled and notes is not None:
        notes.append(f"in column {column.name!r}, read {some_of(respelled, 3)}")

    levels = in_order(set(level_of.values()))
    position = {level: i for i, level in enumerate(levels)}
    positions = [position[level_of[word]] if word in level_of else np.nan for word in words]
    is_literal = literal and not cells.is_numeric(column)
    return CategoryReading(levels, is_literal), np.array([*positions, np.nan])[codes]


def in_order(levels: Iterable[str]) -> tuple[str, ...]:
    """Numbers by size, and words by the alphabet. Letter case counts only where it is meant."""
    levels = sorted(levels)
    if len({level.casefold() for level in levels}) == len(levels):
        levels.sort(key=str.casefold)
    if all(_NUMBER.fullmatch(level) for level in levels):
        levels.sort(key=Decimal)
    return tuple(levels)


def key_of(word: str) -> str:
    """What the spellings of one value share: "Yes." is "yes", and "1.0" is "1"."""
    folded = unicodedata.normalize("NFKC", " ".join(word.split())).casefold()
    return _whole(word) or folded.removesuffix(".")


def number_of(word: str) -> Decimal | None:
    return Decimal(word) if _NUMBER.fullmatch(word) else None


def is_short_code(key: str, keys: set[str]) -> bool:
    """Whether a value is so short that its letter case may be its meaning, as in "Aa" and "AA"."""
    is_initial = any(keys <= initials for initials in _INITIALS)
    return len(key) <= 2 and key not in _SHORT_WORDS and not is_initial


def _whole(word: str) -> str | None:
    """A whole number in its shortest spelling. Leading zeros mark a code, which is left alone."""
    number = number_of(re.sub(r",00?$", "", word))
    if number is None or number != number.to_integral_value() or re.match(r"0\d", word):
        return None
    return str(int(number))


def _is_coded_by_case(word: str) -> bool:
    """Nobody types "bAt" for "bat". "yES" is a slip of the caps lock."""
    return word[:1].islower() and word[1:] not in (word[1:].lower(), word[1:].upper())


def _merged_spellings(frequency: Counter[str]) -> dict[str, str]:
    """Map each spelling to its level, which is spelled as most of its cells are."""
    spellings: dict[str, list[str]] = {}
    for word in sorted(frequency, key=lambda word: (-frequency[word], word)):
        spellings.setdefault(key_of(word), []).append(word)
    keys = set(spellings)
    level_of = {}
    for key, words in spellings.items():
        is_coded = len(words) > 1 and _case_is_meant(key, words, keys)
        for word in words:
            level = word if is_coded else words[0]
            level_of[word] = _whole(level) or unicodedata.normalize("NFC", " ".join(level.split()))
    return level_of


def _case_is_meant(key: str, words: list[str], keys: set[str]) -> bool:
    if any(map(_is_coded_by_case, words)):
        return True
    # "NY" and "ny" are one state, but beside "Aa", "AA" and "aa" are two genotypes.
    has_both_cases = any(word not in (word.lower(), word.upper()) for word in words)
    return is_short_code(key, keys) and (len(key) == 1 or has_both_cases)


def _unambiguous(keys: Iterable[object]) -> dict[object, int]:
    """The position of each key that occurs just once."""
    keys = list(keys)
    counts = Counter(keys)
    return {key: i for i, key in enumerate(keys) if key is not None and counts[key] == 1}
