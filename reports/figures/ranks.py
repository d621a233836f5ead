"""Methods across datasets: the critical-difference diagram and the pairwise matrix."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from plc.reports.figures.canvas import BLUE, FONT, GREY, LINE, WIDTH, panels, text_width
from plc.reports.wording import label, record, signed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def interleaves(clique: list[str], ranks: pd.Series) -> bool:
    """Whether a bar passes a method that is not its member."""
    return bool(ranks.between(ranks[clique].min(), ranks[clique].max()).sum() > len(clique))


def critical_difference(ranks: pd.Series, cliques: list[list[str]]) -> Figure:
    """Mean ranks, best first, with a bar for each clique and a dot on it for each member."""
    n, half = len(ranks), math.ceil(len(ranks) / 2)
    labels = [label(f"{name} ({rank:.2f})", 26) for name, rank in ranks.items()]
    step = LINE * (0.4 + max(text.count("\n") + 1 for text in labels))
    first = 0.2 + 0.1 * len(cliques)  # inches below the axis, like every y here
    height = first + (half - 0.4) * step
    left, right = (text_width(side) + 0.25 for side in (labels[:half], labels[half:]))
    width = min(WIDTH - left - right, 1 + 0.5 * n)
    figure, (axes,) = panels(1, 1, (width, height), (left, right, 0.42, 0.05))
    axes.set(xlim=(1, n), ylim=(height, 0), xticks=range(1, n + 1, math.ceil(n / 16)), yticks=[])
    axes.spines[:].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.set_xlabel("Mean rank (1 is best)")

    reach = 0.1 * (n - 1) / width
    for i, (rank, text) in enumerate(zip(ranks, labels, strict=True)):
        row, end, side = (i, 1 - reach, -1) if i < half else (n - 1 - i, n + reach, 1)
        y = first + row * step
        axes.plot([rank, rank, end], [0, y, y], color=GREY, linewidth=0.7, clip_on=False)
        axes.text(end + side * reach / 2, y, text, va="center", ha="left" if side > 0 else "right")
    for i, clique in enumerate(cliques):
        (bar,) = axes.plot(ranks[clique], [0.12 + 0.1 * i] * len(clique), "o-", color=BLUE)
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
    cell = min(0.62, (WIDTH - left - 0.05) / n)
    upright = text_width(labels) > cell - 0.04
    top = left if upright else 0.12 + LINE * max(text.count("\n") + 1 for text in labels)
    size = (n * cell, n * min(cell, 0.45))
    right = max(0.05, text_width([quantity]) + 0.1 - left - size[0])
    figure, (axes,) = panels(1, 1, size, (left, right, top, 0.25))
    gains = pairs["gain"].unstack().loc[order, order].to_numpy()
    limit = 1.7 * np.abs(gains).max() or 1  # keeps to the pale colours, under black text
    axes.pcolormesh(gains, cmap="RdBu", vmin=-limit, vmax=limit, edgecolor="white", linewidth=0.5)
    axes.set(xlim=(0, n), ylim=(n, 0))
    axes.set_axis_off()
    figure.supxlabel(quantity, y=0.06 / figure.get_figheight())

    size_of_name = min(FONT, 72 * size[1] / n / (1.15 * max(t.count("\n") + 1 for t in labels)))
    for i, text in enumerate(labels):
        axes.text(-0.05 / cell, i + 0.5, text, ha="right", va="center", size=size_of_name)
        turn: dict[str, Any] = {
            "rotation": 90 * upright,
            "multialignment": "left" if upright else "center",
        }
        axes.text(i + 0.5, -0.05 / cell, text, ha="center", va="bottom", size=size_of_name, **turn)
    for pair in pairs.itertuples():
        row, column = map(order.index, pair.Index)
        if pair.holm_p < alpha:
            x, y = np.array([[0, 1, 1, 0, 0], [0, 0, 1, 1, 0]]) * 0.92 + 0.04
            axes.plot(column + x, row + y, color="black", linewidth=0.8)
        if row != column and cell > 0.28:
            text = signed(pair.gain, digits) + (f"\n{record(pair)}" if cell > 0.44 else "")
            axes.text(
                column + 0.5, row + 0.5, text, ha="center", va="center", size=min(7, 18 * cell)
            )
    return figure
