"""Scores along a number: learning curves, and sweeps over a parameter."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from plc.reports.figures.canvas import (
    LINE,
    WIDTH,
    Margins,
    legend_below,
    line_styles,
    panels,
)
from plc.reports.wording import label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLUMNS = 3
_LOG_SPAN = 8  # values that differ by this factor get a logarithmic axis
_MOST_TICKS = 7


def curves(points: pd.DataFrame, x_label: str, y_label: str) -> Figure:
    """`points` has the columns panel, line, x, mean and error. An x may be a number or a word."""
    by_panel = points.groupby("panel", sort=False)
    styles = dict(zip(points["line"].unique(), cycle(line_styles())))
    columns = min(_COLUMNS, len(by_panel))
    size = (4.6, 2.4) if columns == 1 else ((WIDTH - 0.25) / columns - 0.45, 1.45)
    legend_height = LINE * 1.4 * np.ceil(len(styles) / 3) + 0.1
    margins = Margins(0.65, 0.15, 0.25, 0.45 + legend_height)
    figure, grid = panels(len(by_panel), columns, size, margins, gap=(0.45, 0.5))
    for axes, (title, panel) in zip(grid, by_panel, strict=True):
        places = _place(axes, panel["x"])
        for name, line in panel.assign(place=places).groupby("line", sort=False):
            line = line.sort_values("place")
            style = styles[name]
            axes.plot(line["place"], line["mean"], markersize=3.5, **style)
            low = line["mean"] - line["error"]
            high = line["mean"] + line["error"]
            axes.vlines(line["place"], low, high, color=style["color"], linewidth=0.6, alpha=0.7)
        axes.set_title(label(str(title), int(16 * size[0]), lines=1))
        axes.locator_params("y", nbins=5)
    figure.supxlabel(x_label, y=(legend_height + 0.03) / figure.get_figheight())
    figure.supylabel(y_label, x=0.05 / figure.get_figwidth())
    legend_below(figure, styles)
    return figure


def _place(axes: Axes, values: pd.Series) -> pd.Series:
    """Set up the horizontal axis, and return where each value goes."""
    numbers = pd.to_numeric(values, errors="coerce")
    if numbers.isna().any():
        codes, names = pd.factorize(values)
        axes.set_xticks(range(len(names)), [label(str(name), 10, lines=2) for name in names])
        return pd.Series(codes, values.index)
    if numbers.min() > 0 and numbers.max() >= _LOG_SPAN * numbers.min():
        axes.set_xscale("log")
        axes.minorticks_off()
    ticks = np.unique(numbers)
    ticks = ticks[:: -(-len(ticks) // _MOST_TICKS)]
    axes.set_xticks(ticks, [f"{tick:,g}" for tick in ticks])
    return numbers
