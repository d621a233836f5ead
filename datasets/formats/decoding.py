"""Bytes to text."""

import chardet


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
    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=max(len(data), 1),
        prefer_superset=False,  # it has seen every byte, and ASCII is the quickest to decode
    )
    if found["encoding"] is None:
        raise ValueError("it is not a text file; if it is one, name its encoding=")
    return found["encoding"]
