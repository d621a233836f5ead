"""Numbers and names as they are written in tables and sentences."""

import math
import re
from typing import Any

ABSENT = "–"


def number(value: float, digits: int = 2, sign: str = "") -> str:
    """With a true minus sign, and no sign on what rounds to zero."""
    if math.isnan(value):
        return ABSENT
    if round(value, digits) == 0:
        return f"{0:.{digits}f}"
    return f"{value:{sign}.{digits}f}".replace("-", "−")


def signed(value: float, digits: int = 2) -> str:
    return number(value, digits, "+")


def significant(value: float, digits: int = 3) -> str:
    """A positive quantity to so many significant digits, without an exponent."""
    magnitude = int(f"{value:.{digits - 1}e}".partition("e")[2] or 0)
    return number(value, max(digits - 1 - magnitude, 0))


def with_error(text: str, error: float, digits: int = 2) -> str:
    return text if math.isnan(error) else f"{text} ± {number(error, digits)}"


def percent_with_ends(share: float, low: float, high: float) -> str:
    text = number(100 * share, 1)
    if math.isnan(share) or math.isnan(low):
        return text
    return f"{text} ({number(100 * low, 1)} to {number(100 * high, 1)})"


def with_article(noun: str) -> str:
    # An abbreviation is read letter by letter: an F1, an MCC.
    spelled_out = noun[:2].isupper() and noun[0] in "AEFHILMNORSX"
    return f"an {noun}" if spelled_out or noun[0] in "aeiou" else f"a {noun}"


def p_value(p: float) -> str:
    return "<0.0001" if p < 1e-4 else number(p, 4)


def p_equals(p: float) -> str:
    return "p < 0.001" if p < 1e-3 else f"p = {p:.3f}"


def record(pair: Any) -> str:
    return f"{pair.wins:.0f}-{pair.ties:.0f}-{pair.losses:.0f}"


def ordinal(n: int) -> str:
    suffix = "th" if 10 < n % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(n % 10, "th")
    return f"{n}{suffix}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def wrap(name: str, width: int) -> list[str]:
    """A name in lines, broken after punctuation or between camelCase words where it can be."""
    lines = [""]
    for word in re.split(r"(?<=[ _/.,-])(?=\D)|(?<= )|(?<=[a-z])(?=[A-Z])", " ".join(name.split())):
        for start in range(0, len(word), width + 1):
            piece = word[start : start + width + 1]
            if lines[-1] and len((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


def label(name: str, width: int, lines: int = 3) -> str:
    """A name for a figure. If it needs more lines than it may have, its middle is cut out."""
    name = "".join(char for char in " ".join(name.split()) if char.isprintable())
    text = name
    kept = min(len(name), width * lines)
    while len(wrapped := wrap(text, width)) > lines:
        kept -= 1
        text = f"{name[: kept // 2]}…{name[len(name) - kept // 2 :]}"
    return "\n".join(wrapped)
