"""Two-dimensional datasets, and what each method predicts around them."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING, Any

import pandas as pd

from plc.reports.figures.canvas import COLOURS, LINE, MARKERS, WIDTH, Margins, most_lines, panels
from plc.reports.wording import label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def dataset(points: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, 1, (2.6, 2.6), Margins(0.4, 0.1, 0.1, 0.25))
    _scatter(axes, points, 14)
    axes.set_aspect("equal", "datalim")
    return figure


def decision_regions(points: pd.DataFrame, regions: pd.DataFrame) -> Figure:
    """A panel for each method. Neighbouring classes are shaded dark and light."""
    methods = regions.groupby("method", sort=False)
    columns = _columns(len(methods))
    side = min(1.8, WIDTH / columns - 0.1)
    titles = [label(name, int(14 * side)) for name, _ in methods]
    top = 0.12 + LINE * most_lines(titles)
    figure, grid = panels(
        len(methods), columns, (side, side), Margins(0.05, 0.05, top, 0.05), (0.1, top)
    )
    for axes, title, (_, rows) in zip(grid, titles, methods, strict=True):
        predicted = rows.pivot(index="x2", columns="x1", values="label")
        for i, name in enumerate(sorted(points["label"].unique())):
            inside = predicted.columns, predicted.index, (predicted == name).to_numpy(float)
            colour = COLOURS[i % len(COLOURS)]
            strength = 0.07 if i % 2 else 0.28
            axes.contourf(*inside, levels=[0.5, 2], colors=[colour], alpha=strength)
        _scatter(axes, points, 6)
        axes.set(title=title, xticks=[], yticks=[])
        axes.spines[:].set_visible(True)
    return figure


def _columns(n_panels: int) -> int:
    if n_panels in (3, 5, 6, 9):  # these leave fewer gaps in rows of three
        return 3
    return 4 if n_panels <= 16 else 6


def _scatter(axes: Axes, points: pd.DataFrame, size: float) -> None:
    looks = zip(cycle(COLOURS), cycle(MARKERS), cycle([True, False]))
    for (_, rows), (colour, marker, filled) in zip(points.groupby("label"), looks, strict=False):
        face = colour if filled else "white"
        look: dict[str, Any] = {"color": colour, "markerfacecolor": face, "markeredgewidth": 0.5}
        axes.plot(rows["x1"], rows["x2"], marker, markersize=size**0.5, **look)
