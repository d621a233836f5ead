"""The header of an ARFF file, by Weka's grammar, with KEEL's additions."""

import re
from dataclasses import dataclass

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# Commas count as white space, braces stand alone, and % opens a comment.
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%'"][^\s,{{}}%]*|['"]""")
# The same, for writers that leave a value with spaces in it unquoted.
_PHRASE = re.compile(rf"""{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%](?:[^,{{}}%]*[^\s,{{}}%])?""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_KIND = re.compile(r"(numeric|real|integer|string|date|relational)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # "numeric", "nominal", "string" or "date"
    values: tuple[str, ...] = ()  # of a nominal attribute
    date_format: str | None = None  # in Java's notation


@dataclass(frozen=True)
class ArffHeader:
    attributes: list[Attribute]
    inputs: list[str]  # KEEL's features
    outputs: list[str]  # KEEL's label
    end: int  # where the rows start in the text


def tokens(line: str, phrases: bool = False) -> list[str]:
    """Split a line, up to its comment. Quoted tokens keep their marks."""
    found = (_PHRASE if phrases else _TOKEN).findall(line)
    return found[:-1] if found and found[-1].startswith("%") else found


def unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def read_header(text: str) -> ArffHeader:
    attributes = []
    inputs = []
    outputs = []
    for line in re.finditer(r".+", text):
        words = tokens(line[0])
        keyword = words[0].lower() if words else "@relation"
        if keyword == "@attribute":
            attributes.append(_attribute(line[0], words[1:]))
        elif keyword in ("@input", "@inputs"):
            inputs = [unquoted(word) for word in words[1:]]
        elif keyword in ("@output", "@outputs"):
            outputs = [unquoted(word) for word in words[1:]]
        elif keyword == "@data" and attributes:
            return ArffHeader(attributes, inputs, outputs, line.end())
        elif keyword != "@relation":
            raise ValueError(f"expected @attribute or @data, found {line[0][:60]!r}")
    raise ValueError("its ARFF header has no @data line")


def _attribute(line: str, words: list[str]) -> Attribute:
    if len(words) < 2:
        raise ValueError(f"an attribute needs a name and a type: {line[:60]!r}")
    name = unquoted(words[0])
    if words[1] == "{":
        if "}" not in words:
            raise ValueError(f"the values of attribute {name!r} do not end with }}")
        phrases = tokens(line[line.index("{", line.index(words[0]) + len(words[0])) :], True)
        values = [*words[2 : words.index("}")], *phrases[1:-1]]
        return Attribute(name, "nominal", tuple(dict.fromkeys(map(unquoted, values))))
    # What follows a numeric type, such as a range, is ignored, as Weka does.
    found = _KIND.match(words[1])
    kind = found[0].lower() if found else None
    if kind is None:
        raise ValueError(f"attribute {name!r} has the unknown type {words[1]!r}")
    if kind == "relational":
        raise ValueError(f"attribute {name!r} is relational, so the file is no flat table")
    if kind == "date":
        return Attribute(name, kind, date_format=unquoted(words[2]) if words[2:] else None)
    return Attribute(name, "string" if kind == "string" else "numeric")
