"""Bytes to text."""

import io
import itertools
import re

import chardet

_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][^\s,;]*")
_EVIDENCE_LINES = 2_000


def decode(data: bytes, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    """Return the text, with Unix line ends, and a note if its encoding was a guess."""
    name = encoding or _detect(data)
    try:
        text = data.decode(name)
    except LookupError:
        raise ValueError(f"encoding={name} is unknown; try utf-8 or cp1252") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not valid {name}; name another encoding=") from None
    is_certain = encoding or text.isascii() or name.lower().startswith("utf")
    notes = () if is_certain else (f"read the text as {name} (see encoding=)",)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removeprefix("\ufeff"), notes


def _detect(data: bytes) -> str:
    evidence = _evidence(data)
    found = chardet.detect(
        evidence,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=max(len(evidence), 1),
        prefer_superset=True,
    )
    if found["encoding"] is None:
        raise ValueError("it is not a text file; if it is one, name its encoding=")
    return found["encoding"]


def _evidence(data: bytes) -> bytes:
    """The words that are not ASCII. Among a table's numbers the detector would overlook them."""
    if b"\0" in data:  # UTF-16 or no text, and so not made of such words
        return data
    if data.isascii():
        return b""
    lines = itertools.filterfalse(bytes.isascii, io.BytesIO(data))
    words = _WORD.findall(b"".join(itertools.islice(lines, _EVIDENCE_LINES)))
    return b" ".join(dict.fromkeys(words))
