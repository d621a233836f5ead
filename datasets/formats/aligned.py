"""Columns that are set apart by spaces, as programs print them and as they paste from a paper."""

import re

from plc.datasets.formats.dialect import head_lines
from plc.datasets.formats.heading import is_number

_FIELD = re.compile(r'"[^"\n]*"|\S+')
# "70.2 ± 0.7" and "0.763 (4)" are each one cell.
_SPREAD = re.compile(r"(?<=[\d%])[ \t]*(±|\+/?-)[ \t]*(?=[\d.])")
_BRACKET = re.compile(r"(?<=[\d%]) (?=\([\d.]+\))")
_WIDE_GAP = re.compile(r"[ \t]{2,}|\t")


def single_spaced(text: str) -> str:
    """Put one space between cells, and quotation marks around the cells that hold a space."""
    head = "\n".join(head_lines(text))
    if _SPREAD.search(head) or _BRACKET.search(head):
        text = _BRACKET.sub("", _SPREAD.sub("±", text))
    lines = head_lines(text)
    rows = lines[1:]  # the header may lack a heading for the rows' names
    if not _is_regular([_FIELD.findall(line) for line in rows]) and '"' not in head:
        if _is_regular([_WIDE_GAP.split(line.strip()) for line in rows]):
            return _quoted([_WIDE_GAP.split(line.strip()) for line in text.split("\n")])
        n_numbers = min(_n_closing_numbers(line.split()) for line in rows)
        if n_numbers > 1 and all(not is_number(line.split()[0]) for line in rows):
            return _quoted([_named_row(line.split(), n_numbers) for line in text.split("\n")])
    if "  " in text or "\t" in text:
        text = re.sub(r'("[^"\n]*")|[ \t]+', lambda match: match[1] or " ", text)
    return text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")


def _is_regular(rows: list[list[str]]) -> bool:
    widths = {len(row) for row in rows}
    return len(widths) <= 1 and 1 not in widths


def _n_closing_numbers(words: list[str]) -> int:
    for count, word in enumerate(reversed(words)):
        if not is_number(word) and word not in ("-", "–", "—"):
            return count
    return len(words)


def _named_row(words: list[str], n_numbers: int) -> list[str]:
    """The cells of a row that is a name of any number of words, followed by numbers."""
    if len(words) <= n_numbers:
        return words
    return [" ".join(words[:-n_numbers]), *words[-n_numbers:]]


def _quoted(rows: list[list[str]]) -> str:
    lines = (" ".join(f'"{cell}"' if " " in cell else cell for cell in row) for row in rows)
    return "\n".join(lines)
