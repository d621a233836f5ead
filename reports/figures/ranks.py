"""Methods across datasets: the critical-difference diagram and the pairwise matrix."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from plc.reports.figures.canvas import (
    BLUE,
    FONT,
    GREY,
    LINE,
    POINTS_PER_INCH,
    WIDTH,
    Margins,
    most_lines,
    panels,
    text_width,
)
from plc.reports.wording import label, record, signed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_TICKS = 16
# In inches.
_BAR_GAP = 0.1
_WIDEST_CELL = 0.62
_TALLEST_CELL = 0.45
_ROOM_FOR_GAIN = 0.28
_ROOM_FOR_RECORD = 0.44
# The corners of a frame just inside a cell.
_FRAME_X = np.array([0, 1, 1, 0, 0]) * 0.92 + 0.04
_FRAME_Y = np.array([0, 0, 1, 1, 0]) * 0.92 + 0.04


def interleaves(clique: list[str], ranks: pd.Series) -> bool:
    """Whether a bar passes a method that is not its member."""
    return bool(ranks.between(ranks[clique].min(), ranks[clique].max()).sum() > len(clique))


def critical_difference(ranks: pd.Series, cliques: list[list[str]]) -> Figure:
    """Mean ranks, best first, with a bar for each clique and a dot on it for each member.

    The better half is named on the left. Every y is in inches below the axis.
    """
    n = len(ranks)
    half = math.ceil(n / 2)
    labels = [label(f"{name} ({rank:.2f})", 26) for name, rank in ranks.items()]
    row_height = LINE * (0.4 + most_lines(labels))
    first_row = 0.2 + _BAR_GAP * len(cliques)
    height = first_row + (half - 0.4) * row_height
    left = text_width(labels[:half]) + 0.25
    right = text_width(labels[half:]) + 0.25
    width = min(WIDTH - left - right, 1 + 0.5 * n)
    figure, (axes,) = panels(1, 1, (width, height), Margins(left, right, top=0.42, bottom=0.05))
    ticks = range(1, n + 1, math.ceil(n / _MOST_TICKS))
    axes.set(xlim=(1, n), ylim=(height, 0), xticks=ticks, yticks=[])
    axes.spines[:].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.set_xlabel("Mean rank (1 is best)")

    overhang = 0.1 * (n - 1) / width  # a tenth of an inch, in ranks
    for i, (rank, text) in enumerate(zip(ranks, labels, strict=True)):
        if i < half:
            y = first_row + i * row_height
            end = 1 - overhang
            axes.text(end - overhang / 2, y, text, va="center", ha="right")
        else:
            y = first_row + (n - 1 - i) * row_height
            end = n + overhang
            axes.text(end + overhang / 2, y, text, va="center", ha="left")
        axes.plot([rank, rank, end], [0, y, y], color=GREY, linewidth=0.7, clip_on=False)
    for i, clique in enumerate(cliques):
        (bar,) = axes.plot(ranks[clique], [0.12 + _BAR_GAP * i] * len(clique), "o-", color=BLUE)
        bar.set(linewidth=2, markersize=4.5, markerfacecolor="white", clip_on=False)
        if interleaves(clique, ranks):
            bar.set(linestyle=(0, (2, 1)), linewidth=1.3)
    return figure


def pairwise_matrix(
    pairs: pd.DataFrame, order: list[str], alpha: float, digits: int, quantity: str
) -> Figure:
    """Each method's gain over each other, with the record. A frame marks significance."""
    n = len(order)
    labels = [label(name, 22) for name in order]
    left = text_width(labels) + 0.12
    cell = min(_WIDEST_CELL, (WIDTH - left - 0.05) / n)
    upright = text_width(labels) > cell - 0.04  # the names do not fit across their columns
    top = left if upright else 0.12 + LINE * most_lines(labels)
    width = n * cell
    height = n * min(cell, _TALLEST_CELL)
    right = max(0.05, text_width([quantity]) + 0.1 - left - width)
    figure, (axes,) = panels(1, 1, (width, height), Margins(left, right, top, bottom=0.25))
    gains = pairs["gain"].unstack().loc[order, order].to_numpy()
    limit = 1.7 * np.abs(gains).max() or 1  # keeps to the pale colours, under black text
    axes.pcolormesh(gains, cmap="RdBu", vmin=-limit, vmax=limit, edgecolor="white", linewidth=0.5)
    axes.set(xlim=(0, n), ylim=(n, 0))
    axes.set_axis_off()
    figure.supxlabel(quantity, y=0.06 / figure.get_figheight())

    font = min(FONT, POINTS_PER_INCH * height / n / (1.15 * most_lines(labels)))
    turn: dict[str, Any] = {"rotation": 0, "multialignment": "center"}
    if upright:
        turn = {"rotation": 90, "multialignment": "left"}
    for i, text in enumerate(labels):
        axes.text(-0.05 / cell, i + 0.5, text, ha="right", va="center", size=font)
        axes.text(i + 0.5, -0.05 / cell, text, ha="center", va="bottom", size=font, **turn)
    for pair in pairs.itertuples():
        row, column = map(order.index, pair.Index)
        if pair.holm_p < alpha:
            axes.plot(column + _FRAME_X, row + _FRAME_Y, color="black", linewidth=0.8)
        if row != column and cell > _ROOM_FOR_GAIN:
            text = signed(pair.gain, digits)
            if cell > _ROOM_FOR_RECORD:
                text += f"\n{record(pair)}"
            size = min(7, 18 * cell)
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=size)
    return figure
