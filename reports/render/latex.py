"""LaTeX that compiles with pdflatex alone. A table needs only booktabs and graphicx."""

import math
from collections.abc import Iterator

from plc.reports.document import (
    COLUMN_GAP,
    Cell,
    CitedParagraph,
    Column,
    Document,
    Figure,
    Heading,
    Items,
    Panel,
    Paragraph,
    Table,
)
from plc.reports.render.latex_text import escape, running, standalone
from plc.reports.wording import wrap

PAGE_WIDTH = 122  # characters of a table's font across the page
PAGE_LINES = 54
_SPARE = 5  # characters beyond a cell's own, since capitals and signs are wider than the average
_NARROWEST_PROSE = 12
_CHARACTER = 0.49  # em, on average
_ROW_SPACE = 0.4  # lines between entries, where many of them take several lines
SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"

PREAMBLE = r"""\documentclass[10pt,a4paper]{article}
\usepackage[T1]{fontenc}
\usepackage[margin=22mm]{geometry}
\usepackage{lmodern,booktabs,graphicx,float}
\usepackage[font=small,labelfont=bf,labelsep=period]{caption}
\captionsetup[table]{position=top}
\floatplacement{table}{H}
\floatplacement{figure}{H}
\raggedbottom
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\setlength{\emergencystretch}{4em}
"""


def _stack(lines: list[str], anchor: str, align: str) -> str:
    text = r"\\".join(map(escape, lines))
    if len(lines) == 1:
        return text
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{align}@{{}}}}{text}\end{{tabular}}"


def _widths(columns: list[Column]) -> list[int]:
    """Each column's width in characters. Prose shares what the others leave, narrowest first."""
    widths = [column.width for column in columns]
    # By the square root, so that one long column does not squeeze the others to nothing.
    claims = {i: math.sqrt(widths[i]) for i, c in enumerate(columns) if c.role == "prose"}
    fixed = sum(width for i, width in enumerate(widths) if i not in claims)
    room = PAGE_WIDTH - fixed - COLUMN_GAP * len(columns)
    for i in sorted(claims, key=claims.__getitem__):
        share = room * claims[i] / sum(claims.values())
        widths[i] = min(widths[i] + _SPARE, max(int(share), _NARROWEST_PROSE))
        room -= widths[i]
        del claims[i]
    return widths


def _cell(cell: Cell, column: Column, width: int) -> str:
    if column.role == "stub":
        text = _stack(wrap(cell.text, width), "t", "l")
    else:
        text = running(cell.text) if column.role == "prose" else escape(cell.text)
        text = text.replace(f" {escape('±')} ", rf"\,{escape('±')}\,")
    if cell.bold:  # the unextended bold, whose digits line up with the others
        text = rf"{{\fontseries{{b}}\selectfont {text}}}"
    if column.role == "prose":
        return rf"\parbox[t]{{{_CHARACTER * width:.1f}em}}{{\raggedright\strut {text}\strut}}"
    return text + (rf"\rlap{{\,{escape(cell.mark)}}}" if cell.mark else "")


def _header(panel: Panel, widths: list[int]) -> list[str]:
    lines = []
    spans = []
    rules = ""
    start = 1
    for name, span in panel.spans():
        spans.append(rf"\multicolumn{{{span}}}{{c}}{{{escape(name)}}}")
        rules += rf"\cmidrule(lr){{{start}-{start + span - 1}}}" if name else ""
        start += span
    if spans:
        lines += [" & ".join(spans) + r" \\", rules]
    labels = [
        _stack(wrap(column.label, width), "b", _align(column))
        for column, width in zip(panel.columns, widths, strict=True)
    ]
    return [*lines, " & ".join(labels) + r" \\"]


def _align(column: Column) -> str:
    return "r" if column.role == "figure" else "l"


def _tabulars(panel: Panel) -> Iterator[tuple[str, float]]:
    """The panel in pieces that each fit on a page, with their heights in lines."""
    columns = panel.columns
    widths = _widths(columns)
    n_rules = 3 if panel.spans() else 2
    head_height = n_rules + max(len(wrap(column.label, column.width)) for column in columns)
    groups = list(panel.groups())
    sources = ["\n".join(_row(row, columns, widths) for row in group) for group in groups]
    heights: list[float] = [sum(_height(row, columns, widths) for row in group) for group in groups]
    between_groups = "\n"
    if sum(heights) > 1.2 * len(heights):
        between_groups = f"\n\\addlinespace[{_ROW_SPACE}em]\n"
        heights = [height + _ROW_SPACE for height in heights]
    room_for_marks = r"@{\hspace{1.6em}}"
    layout = "".join(_align(c) + room_for_marks if c.marked else _align(c) for c in columns)
    for piece in _even_pieces(heights, PAGE_LINES - head_height):
        lines = [
            SHRINK_TO_FIT + "{%",
            rf"\begin{{tabular}}{{{layout}}}",
            r"\toprule",
            *_header(panel, widths),
            r"\midrule",
            between_groups.join(sources[i] for i in piece),
            r"\bottomrule",
            r"\end{tabular}}\par\medskip",
        ]
        yield "\n".join(lines), head_height + sum(heights[i] for i in piece)


def _row(cells: list[Cell], columns: list[Column], widths: list[int]) -> str:
    return " & ".join(map(_cell, cells, columns, widths)) + r" \\"


def _height(cells: list[Cell], columns: list[Column], widths: list[int]) -> int:
    entries = zip(cells, columns, widths, strict=True)
    return max(len(wrap(cell.text, width)) for cell, c, width in entries if c.role != "figure")


def _even_pieces(heights: list[float], room: float) -> list[list[int]]:
    """The entries' positions, on the fewest pages. Each goes to the page that its middle is on."""
    total = sum(heights)
    n_pages = math.ceil(total / room)
    pieces: list[list[int]] = [[] for _ in range(n_pages)]
    above = 0.0
    for i, height in enumerate(heights):
        pieces[int((above + height / 2) * n_pages / total)].append(i)
        above += height
    return [piece for piece in pieces if piece]


def table(table: Table) -> str:
    """One float, or as many as a wide or long table needs, under one number."""
    floats: list[list[str]] = []
    room = 0.0
    for panel in table.panels(PAGE_WIDTH):
        for source, height in _tabulars(panel):
            if height > room:
                floats.append([])
                room = PAGE_LINES
            floats[-1].append(source)
            room -= height
    if table.note:
        floats[-1].append(rf"\parbox{{\linewidth}}{{{running(table.note)}}}")
    first = rf"\caption{{{running(table.caption)}}}\label{{tab:{table.name}}}"
    later = r"\addtocounter{table}{-1}\caption[]{Continued.}"
    if not table.numbered:
        first = rf"{{\centering\small {running(table.caption)}\par\medskip}}"
        later = "%"
    style = r"\centering\footnotesize\setlength{\tabcolsep}{5pt}"
    return standalone(
        "\n".join(
            "\n".join([r"\begin{table}", later if i else first, style, *parts, r"\end{table}"])
            for i, parts in enumerate(floats)
        )
    )


def cited_paragraph(paragraph: CitedParagraph) -> str:
    parts = [
        running(part) if isinstance(part, str) else rf"~\cite{{{','.join(r.key for r in part)}}}"
        for part in paragraph.parts
    ]
    return standalone("".join(parts))


def document(document: Document) -> str:
    """The whole report, which reads tables/, figures/ and methods.tex."""
    parts = [
        rf"{{\LARGE\bfseries\raggedright {running(document.title)}\par}}\medskip",
        running(" ".join(document.answer)),
    ]
    for block in document.blocks:
        match block:
            case Heading(text):
                parts.append(rf"\section{{{escape(text)}}}")
            case Paragraph(text):
                parts.append(running(text))
            case Items(items):
                lines = "".join(f"\\item {running(item)}\n" for item in items)
                parts.append(f"\\begin{{itemize}}\\itemsep=0pt\n{lines}\\end{{itemize}}")
            case Table(name):
                parts.append(rf"\input{{tables/{name}}}")
            case Figure(name, caption):
                parts.append(
                    f"\\begin{{figure}}\\centering\n"
                    f"{SHRINK_TO_FIT}{{\\includegraphics{{figures/{name}.pdf}}}}\n"
                    f"\\caption{{{running(caption)}}}\\label{{fig:{name}}}\n\\end{{figure}}"
                )
            case CitedParagraph():
                lines = "".join(
                    f"\\bibitem{{{r.key}}} {running(r.text)}\n" for r in block.references
                )
                parts.append(r"\input{methods}")
                parts.append(
                    f"\\begin{{thebibliography}}{{99}}\\small\n{lines}\\end{{thebibliography}}"
                )
    return PREAMBLE + standalone("\n\n".join([r"\begin{document}", *parts, r"\end{document}"]))
