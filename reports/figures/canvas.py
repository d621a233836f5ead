"""The figures' common style, their layout in inches, and their files."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import joblib

from plc.reports import document
from plc.reports.wording import label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WIDTH = 6.5
FONT = 7.5
LINE = 1.25 * FONT / 72
# Okabe and Ito's colours. Shape, fill or a number always says the same, for print in grey.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#767676"
COLOURS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "o^sDvPX"
DASHES = ("-", "--", "-.", (0, (1, 1)), (0, (5, 1, 1, 1, 1, 1)))
STYLE = {
    "font.size": FONT,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.titlesize": FONT,
    "axes.titlepad": 4,
    "axes.titley": 1,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.labelsize": FONT,
    "legend.frameon": False,
    "lines.linewidth": 1,
    "text.parse_math": False,  # names stay text
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "plc",
}


def text_width(texts: Iterable[str], size: float = FONT) -> float:
    """The width of the widest line, in inches."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=size)
    lines = {line for text in texts for line in text.split("\n")}
    widths = (text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines)
    return max(widths, default=0) / 72


def panels(
    count: int,
    columns: int,
    size: tuple[float, float],
    margins: tuple[float, float, float, float],
    gap: tuple[float, float] = (0, 0),
) -> tuple[Figure, list[Axes]]:
    """A grid of axes of one size, with margins to the left, right, top and bottom."""
    from matplotlib.figure import Figure

    left, right, top, bottom = margins
    step_x, step_y = size[0] + gap[0], size[1] + gap[1]
    width = left + min(columns, count) * step_x - gap[0] + right
    height = top + math.ceil(count / columns) * step_y - gap[1] + bottom
    figure = Figure((width, height))
    axes = []
    for row, column in (divmod(i, columns) for i in range(count)):
        x, y = left + column * step_x, height - top - size[1] - row * step_y
        axes.append(figure.add_axes((x / width, y / height, size[0] / width, size[1] / height)))
    return figure, axes


def line_styles(markers: bool = True) -> list[dict[str, Any]]:
    """Lines that differ in more than their colour."""
    return [
        {
            "color": COLOURS[i % len(COLOURS)],
            "linestyle": DASHES[i % len(DASHES)],
            "marker": MARKERS[i % len(MARKERS)] if markers else None,
        }
        for i in range(len(COLOURS) * len(DASHES))
    ]


def legend_below(figure: Figure, styles: Mapping[str, dict[str, Any]]) -> None:
    from matplotlib.lines import Line2D

    handles = [Line2D([], [], markersize=3.5, **style) for style in styles.values()]
    names = [label(name, 26, lines=1) for name in styles]
    figure.legend(handles, names, loc="lower center", ncols=3, borderaxespad=0, handlelength=3)


def save(
    figures: Iterable[document.Figure], folder: Path, formats: Sequence[str], n_jobs: int = 1
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    joblib.Parallel(n_jobs)(joblib.delayed(_draw)(figure, folder, formats) for figure in figures)


def _draw(figure: document.Figure, folder: Path, formats: Sequence[str]) -> None:
    from matplotlib import style

    with style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has more fonts
        drawing = figure.draw()
        for suffix in formats:  # undated, so that the same results give the same bytes
            metadata = {"CreationDate" if suffix == "pdf" else "Date": None}
            drawing.savefig(folder / f"{figure.name}.{suffix}", metadata=metadata)
