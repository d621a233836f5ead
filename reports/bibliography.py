"""The entries of references.bib, which keeps one field on each line."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from plc._wording import listing

VENUES = ("journal", "booktitle", "volume", "pages", "publisher", "school", "howpublished", "year")


@dataclass(frozen=True)
class Reference:
    key: str
    short: str  # as cited in a sentence
    text: str  # as listed
    bibtex: str


def references(keys: Iterable[str]) -> list[Reference]:
    """The entries for those keys that have one, each once."""
    return [_library()[key] for key in dict.fromkeys(keys) if key in _library()]


@cache
def _library() -> dict[str, Reference]:
    source = files("plc.reports").joinpath("references.bib").read_text(encoding="utf-8")
    entries = re.finditer(r"^@\w+\{(\w+),$.*?^\}$", source, re.MULTILINE | re.DOTALL)
    return {entry[1]: _reference(entry[1], entry[0]) for entry in entries}


def _reference(key: str, bibtex: str) -> Reference:
    fields = dict(re.findall(r"^ +(\w+) = (.*?),?$", re.sub("[{}]", "", bibtex), re.MULTILINE))
    authors = fields["author"].split(" and ")
    surnames = [author.split(",")[0] for author in authors]
    cited = f"{surnames[0]} et al." if len(surnames) > 2 else listing(surnames)
    venue = ", ".join(fields[name].replace("--", "–") for name in VENUES if name in fields)
    parts = "; ".join(authors).replace("; others", " et al").rstrip("."), fields["title"], venue
    text = " ".join(part if part.endswith("?") else f"{part}." for part in parts if part)
    return Reference(key, f"{cited}, {fields.get('year', 'n.d.')}", text, bibtex)
