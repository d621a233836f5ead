"""What separates and quotes the fields of delimited text."""

import itertools
import re
from dataclasses import dataclass

from plc.datasets.formats.heading import HEAD_ROWS, Expected

_SEPARATORS = "\t;|,"
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])"(?:[^"\\]|""|\\.)*+"')
_NO_SEPARATOR = "\x1f"  # for a single column: a character that text does not hold
# CleverCSV takes a millisecond for every few hundred characters, and more on long lines.
_SAMPLE_CHARACTERS = 10_000
_MIN_SAMPLE_LINES = 6


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of spaces and tabs
    quote: str = '"'
    escape: str | None = None


def head_lines(text: str) -> list[str]:
    """The first lines that say anything."""
    lines = (match[0] for match in re.finditer(r".+", text))
    return list(itertools.islice(filter(re.compile(r"\w").search, lines), HEAD_ROWS))


def find_dialect(text: str, expected: Expected | None) -> Dialect:
    lines = head_lines(text)
    if not lines:
        raise ValueError("the table has no rows")
    if expected is not None and _is_single_column(lines, expected):
        return Dialect(_NO_SEPARATOR)
    # A quoted cell may hold any mark, and run over several lines.
    bare = _QUOTED_CELL.sub("cell", "\n".join(lines)).split("\n")
    candidates = [mark for mark in _SEPARATORS if _is_on_most(mark, bare)]
    if _are_spaces_likelier(bare, candidates):
        candidates = [" "]
    if not candidates:
        raise ValueError("found no columns separated by commas, semicolons, tabs, bars or spaces")
    if len(candidates) == 1 and not any("'" in line or '\\"' in line for line in lines):
        return Dialect(candidates[0])
    return _sniffed(lines, candidates)


def _is_single_column(lines: list[str], expected: Expected) -> bool:
    headings = {heading.casefold() for heading in expected.headings}
    is_named = lines[0].strip(' "').casefold() in headings
    is_unbroken = not any(_is_on_most(mark, lines) for mark in _SEPARATORS + " ")
    return is_unbroken or (is_named and not any(map(expected.is_header, map(_words, lines[1:]))))


def _words(line: str) -> list[str]:
    return re.split(f"[{_SEPARATORS}]", line.replace('"', ""))


def _later(lines: list[str]) -> list[str]:
    """The lines that are surely of the table, since a long title may fill the first ones."""
    return lines[len(lines) // 3 :]


def _is_on_most(mark: str, lines: list[str]) -> bool:
    later = _later(lines)
    return sum(mark in line.strip(" ") for line in later) >= len(later) / 2


def _are_spaces_likelier(lines: list[str], rivals: list[str]) -> bool:
    """Spaces stand in most text, so they separate only if they do so better than other marks."""
    if not rivals:
        return _is_on_most(" ", lines)
    widths = {len(line.split()) for line in _later(lines)}
    if len(widths) > 1 or widths == {1}:
        return False
    if rivals == ["\t"]:  # columns that were lined up with as many tabs as it took
        return len({line.strip().count("\t") for line in _later(lines)}) > 1
    has_decimal_commas = "," not in lines[0] and not re.search(r"\D,\d|\d,\D", "\n".join(lines))
    return rivals == [","] and has_decimal_commas


def _sniffed(lines: list[str], candidates: list[str]) -> Dialect:
    import clevercsv

    n_lines = max(_MIN_SAMPLE_LINES, _SAMPLE_CHARACTERS // max(map(len, lines)))
    sample = "\n".join(line[:_SAMPLE_CHARACTERS] for line in lines[:n_lines])
    found = clevercsv.Sniffer().sniff(sample, delimiters=candidates)
    if found is None or not found.delimiter:
        return Dialect(candidates[0])
    escape = "\\" if found.escapechar == "\\" else None
    return Dialect(found.delimiter, "'" if found.quotechar == "'" else '"', escape)
