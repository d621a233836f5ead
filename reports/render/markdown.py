"""GitHub's Markdown."""

import re
from itertools import count

from plc.reports.document import (
    Cell,
    CitedParagraph,
    Document,
    Figure,
    Heading,
    Items,
    Paragraph,
    Table,
)

# An underscore within a word, and a bracket or ampersand that can open nothing, stay readable.
MARKUP = re.compile(r"[\\`*\[\]|#~$>]|<(?![\d ])|&(?! )|(?<![^\W_])_|_(?![^\W_])")
LIST_MARKER = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+=])")


def escape(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _line(text: str) -> str:
    return LIST_MARKER.sub(r"\1\\\2", escape(text))


def _cell(cell: Cell, figure: bool) -> str:
    text = f"{escape(cell.text)} {cell.mark}".strip()
    text = text.replace(" ", "\N{NO-BREAK SPACE}") if figure else text
    return f"**{text}**" if cell.bold else text


def table(table: Table, label: str = "") -> str:
    columns = table.columns
    rows = [
        [escape(f"{c.group}: {c.label}" if c.group else c.label) for c in columns],
        ["--:" if c.role == "figure" else ":--" for c in columns],
        *zip(
            *([_cell(cell, c.role == "figure") for cell in c.cells] for c in columns), strict=True
        ),
    ]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join(filter(None, [label + _line(table.caption), grid, _line(table.note)]))


def document(document: Document, images: str, suffix: str) -> str:
    """The whole report, with its figures read from the folder `images`."""
    tables = count(1)
    figures = count(1)
    parts = [f"# {escape(document.title)}", _line(" ".join(document.answer))]
    for block in document.blocks:
        match block:
            case Heading(text):
                parts.append(f"## {escape(text)}")
            case Paragraph(text):
                parts.append(_line(text))
            case Items(items):
                parts.append("\n".join(f"- {_line(item)}" for item in items))
            case Table():
                parts.append(table(block, f"**Table {next(tables)}.** " if block.numbered else ""))
            case Figure(name, caption):
                parts.append(f"![{name.replace('_', ' ')}]({images}/{name}.{suffix})")
                parts.append(f"**Figure {next(figures)}.** {escape(caption)}")
            case CitedParagraph():
                parts.append(_line(block.text))
                parts.append("\n".join(f"- {_line(ref.text)}" for ref in block.references))
                bibtex = f"```bibtex\n{block.bibtex}```"
                parts.append(f"<details><summary>BibTeX</summary>\n\n{bibtex}\n\n</details>")
    return "\n\n".join(parts) + "\n"
