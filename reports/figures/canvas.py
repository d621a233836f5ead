"""The figures' common style, their layout in inches, and their files."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import joblib

from plc.reports import document
from plc.reports.wording import label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

POINTS_PER_INCH = 72
WIDTH = 6.5  # inches: a page's text
FONT = 7.5  # points: about the smallest that journals accept
LINE = 1.25 * FONT / POINTS_PER_INCH
_IMAGE_DPI = 130  # sharp on a screen at the width of a page
_IMAGE_COLOURS = 64  # enough for flat colours and their edges, at a third of the size
# Okabe and Ito's colours. Shape, fill or a number always says the same, for print in grey.
BLUE = "#0072B2"
ORANGE = "#D55E00"
GREY = "#767676"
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


class Margins(NamedTuple):
    left: float
    right: float
    top: float
    bottom: float


def most_lines(texts: Iterable[str]) -> int:
    return max(text.count("\n") + 1 for text in texts)


def text_width(texts: Iterable[str], size: float = FONT) -> float:
    """The width of the widest line, in inches."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=size)
    lines = {line for text in texts for line in text.split("\n")}
    widths = (text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines)
    return max(widths, default=0) / POINTS_PER_INCH


def panels(
    count: int,
    columns: int,
    size: tuple[float, float],
    margins: Margins,
    gap: tuple[float, float] = (0, 0),
) -> tuple[Figure, list[Axes]]:
    """A grid of axes of one size. All lengths are in inches."""
    from matplotlib.figure import Figure

    left, right, top, bottom = margins
    step_x = size[0] + gap[0]
    step_y = size[1] + gap[1]
    width = left + min(columns, count) * step_x - gap[0] + right
    height = top + math.ceil(count / columns) * step_y - gap[1] + bottom
    figure = Figure((width, height))
    axes = []
    for row, column in (divmod(i, columns) for i in range(count)):
        x = left + column * step_x
        y = height - top - size[1] - row * step_y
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
        for suffix in formats:
            path = folder / f"{figure.name}.{suffix}"
            if suffix == "png":
                _save_small_image(drawing, path)
            else:  # undated, so that the same results give the same bytes
                drawing.savefig(
                    path, metadata={"CreationDate" if suffix == "pdf" else "Date": None}
                )


def _save_small_image(drawing: Figure, path: Path) -> None:
    from PIL import Image  # Matplotlib's own dependency

    drawing.savefig(path, dpi=_IMAGE_DPI)
    with Image.open(path) as image:
        few_colours = image.convert("RGB").quantize(_IMAGE_COLOURS, Image.Quantize.MAXCOVERAGE)
    few_colours.save(path, optimize=True)
