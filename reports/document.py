"""The one model of a report. All its text is plain: only the renderers know any markup."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from plc.reports.bibliography import Reference
from plc.reports.wording import wrap

STUB_WIDTH = 26  # characters, beyond which a row's name wraps
COLUMN_GAP = 2  # characters


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False
    mark: str = ""  # hangs to the right, so that digits stay aligned


@dataclass(frozen=True)
class Column:
    label: str
    group: str  # a heading that spans neighbouring columns, or ""
    cells: list[Cell]
    role: str  # "stub" names the row, "prose" wraps, and "figure" is right-aligned

    @cached_property
    def marked(self) -> bool:
        return any(cell.mark for cell in self.cells)

    @cached_property
    def width(self) -> int:
        """Roughly, in characters, once the label and any long names are wrapped."""
        widest = max(len(cell.text) for cell in self.cells)
        if self.marked:
            widest += 1
        if self.role == "stub":
            widest = min(widest, STUB_WIDTH)
        label = wrap(self.label, max(widest, 10, math.ceil(len(self.label) / 3)))
        return max(widest, *map(len, label))


@dataclass(frozen=True)
class Table:
    """A table as it is shown, and the unrounded data behind it, which becomes its CSV.

    The index of `shown` gives the stub, and two levels of columns give spanning headings. Its
    values are text, a `Cell`, or missing.
    """

    name: str
    caption: str
    shown: pd.DataFrame
    data: pd.DataFrame
    note: str = ""
    prose: Collection[str] = ()
    numbered: bool = True

    @cached_property
    def columns(self) -> list[Column]:
        index = self.shown.index
        columns = []
        for level, label in enumerate(index.names):
            names = index.get_level_values(level).astype(str).to_series()
            if level < index.nlevels - 1:
                names = names.mask(names == names.shift(), "")
            role = "prose" if label in self.prose else "stub"
            columns.append(Column(label or "", "", [Cell(name) for name in names], role))
        for heading, values in self.shown.items():
            group, label = heading if isinstance(heading, tuple) else ("", heading)
            cells = [v if isinstance(v, Cell) else Cell("" if pd.isna(v) else v) for v in values]
            columns.append(
                Column(label, group, cells, "prose" if label in self.prose else "figure")
            )
        return columns

    def panels(self, width: float = math.inf) -> list["Panel"]:
        """The table in the fewest even parts of about that many characters, each with the stub."""
        depth = self.shown.index.nlevels
        stub = self.columns[:depth]
        body = self.columns[depth:]
        room = width - sum(column.width + COLUMN_GAP for column in stub)
        for count in range(1, len(body) + 1):
            parts = np.array_split(np.arange(len(body)), count)
            if self.prose or all(
                sum(body[i].width + COLUMN_GAP for i in part) <= room for part in parts
            ):
                break
        return [Panel(stub, [body[i] for i in part]) for part in parts]


@dataclass(frozen=True)
class Panel:
    stub: list[Column]
    body: list[Column]

    @property
    def columns(self) -> list[Column]:
        return self.stub + self.body

    def spans(self) -> list[tuple[str, int]]:
        """The spanning headings, with the number of columns under each. Empty if it has none."""
        spans = [(name, len(list(run))) for name, run in groupby(c.group for c in self.columns)]
        return spans if len(spans) > 1 else []

    def groups(self) -> Iterator[list[list[Cell]]]:
        """The rows, in runs that share their first name. A deep stub's empty rows are left out."""
        group: list[list[Cell]] = []
        for row in zip(*(column.cells for column in self.columns), strict=True):
            if group and row[0].text:
                yield group
                group = []
            if len(self.stub) == 1 or any(cell.text for cell in row[len(self.stub) :]):
                group.append(list(row))
        if group:
            yield group


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    draw: partial[Any]  # returns a Matplotlib figure


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Items:
    items: Sequence[str]


@dataclass(frozen=True)
class CitedParagraph:
    """Text with citations between its parts, followed by its references and their BibTeX."""

    parts: Sequence[str | Sequence[Reference]]

    @property
    def references(self) -> list[Reference]:
        cited = {ref for part in self.parts if not isinstance(part, str) for ref in part}
        return sorted(cited, key=lambda reference: reference.text)

    @property
    def text(self) -> str:
        return "".join(
            part if isinstance(part, str) else f" ({'; '.join(ref.short for ref in part)})"
            for part in self.parts
        )

    @property
    def bibtex(self) -> str:
        return "\n\n".join(reference.bibtex for reference in self.references) + "\n"


Block = Table | Figure | Heading | Paragraph | Items | CitedParagraph


@dataclass(frozen=True)
class Document:
    title: str
    answer: list[str]  # sentences
    blocks: list[Block]
