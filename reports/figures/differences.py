"""Scores against time, and differences with their intervals."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from plc.reports.figures.canvas import (
    BLUE,
    FONT,
    GREY,
    LINE,
    WIDTH,
    Margins,
    most_lines,
    panels,
    text_width,
)
from plc.reports.wording import label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_NAMED_ROWS = 80
_ROUND_DIGITS = (1, 1.5, 2, 3, 4, 6, 8)
# In inches.
_ROW_HEIGHT = 0.16
_PAGE_HEIGHT = 7.6
_GAP = 0.16


def differences(tests: pd.DataFrame, rivals: list[str], rope: float, quantity: str) -> Figure:
    """A panel for each rival and a row for each dataset. Significant differences are filled."""
    datasets = tests.index.unique("dataset")
    row_height = min(_ROW_HEIGHT, _PAGE_HEIGHT / len(datasets))
    font = min(FONT, 64 * row_height)
    names = [label(name, 38, lines=1) for name in datasets if len(datasets) <= MAX_NAMED_ROWS]
    left = text_width(names, font) + 0.15
    width = min(3.0, (WIDTH - left) / len(rivals) - _GAP)
    titles = [label(name, int(15 * width), lines=4) for name in rivals]
    size = (width, row_height * (len(datasets) + 0.4))
    margins = Margins(left, _GAP, top=0.12 + LINE * most_lines(titles), bottom=0.42)
    figure, grid = panels(len(rivals), len(rivals), size, margins, (_GAP, 0))
    reach, tick = _scale(tests, rope)
    for axes, rival, title in zip(grid, rivals, titles, strict=True):
        rows = tests.xs(rival, level="rival")
        y = datasets.get_indexer(rows.index)
        x = rows["difference"].to_numpy()
        axes.axvspan(-rope, rope, color="0.88", linewidth=0)
        axes.hlines(range(len(names)), -reach, reach, color="0.93", linewidth=0.4, zorder=0)
        axes.axvline(0, color="black", linewidth=0.5)
        axes.hlines(y, x - rows["margin"], x + rows["margin"], color=GREY, linewidth=0.9)
        fill = np.where(rows["decision"] != 0, BLUE, "white")
        area = min(14, 130 * row_height)
        for marker, shown in ("<", x < -reach), ("o", abs(x) <= reach), (">", x > reach):
            if shown.any():
                place = x[shown].clip(-reach, reach)
                dots = axes.scatter(place, y[shown], area, fill[shown], marker=marker)
                dots.set(edgecolor=BLUE, linewidth=0.7, zorder=3, clip_on=False)
        axes.set(xlim=(-reach, reach), ylim=(len(datasets) - 0.3, -0.7), yticks=[], title=title)
        zero = "0" if width > 1 else ""  # a narrow panel has no room for it
        axes.set_xticks([-tick, 0, tick], [f"−{tick:g}", zero, f"{tick:g}"], size=6.5)
        axes.spines["left"].set_visible(False)
    for y, name in enumerate(names):
        grid[0].text(-reach * (1 + _GAP / width), y, name, ha="right", va="center", size=font)
    figure.supxlabel(quantity, y=0.05 / figure.get_figheight())
    return figure


def _scale(tests: pd.DataFrame, rope: float) -> tuple[float, float]:
    """How far the axis reaches, which a few outliers do not decide, and a round tick within it."""
    extents = tests["difference"].abs() + tests["margin"]
    reach = 1.05 * max(min(extents.max(), 1.5 * extents.quantile(0.9)), rope)
    furthest = 0.8 * reach  # leaves room for the tick's label
    unit = 10 ** np.floor(np.log10(furthest))
    return reach, unit * max(digit for digit in _ROUND_DIGITS if digit * unit <= furthest)


def score_against_time(scores: pd.Series, seconds: pd.Series, quantity: str, unit: str) -> Figure:
    """The names stand in a column, in order of score, so that close points stay legible."""
    scores = scores.sort_values()
    seconds = seconds[scores.index]
    names = [label(name, 40, lines=1) for name in scores.index]
    right = text_width(names) + 0.45
    size = (min(4.2, WIDTH - 0.65 - right), max(2.3, 1.2 * LINE * len(names)))
    figure, (axes,) = panels(1, 1, size, Margins(0.65, right, 0.1, 0.42))
    axes.scatter(seconds, scores, 22, BLUE, edgecolors="white", linewidths=0.5, zorder=3)
    axes.set(xscale="log", xlabel=f"{unit} to fit and predict one split", ylabel=quantity)
    axes.set_xlim(
        10 ** np.floor(np.log10(seconds.min() / 1.2)), 10 ** np.ceil(np.log10(seconds.max() * 1.2))
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    (start, end) = np.log(axes.get_xlim())
    (low, high) = axes.get_ylim()
    xs = (np.log(seconds) - start) / (end - start)
    ys = (scores - low) / (high - low)
    slots = spread(ys.to_numpy(), 1.1 * LINE / size[1])
    edge = 1 + 0.3 / size[0]
    for name, x, y, slot in zip(names, xs, ys, slots, strict=True):
        place: dict[str, Any] = {"transform": axes.transAxes, "clip_on": False}
        axes.plot([x, 1, edge], [y, y, slot], ":", color=GREY, linewidth=0.6, **place)
        axes.text(edge + 0.01, slot, name, va="center", **place)
    return figure


def spread(positions: np.ndarray, gap: float) -> np.ndarray:
    """The nearest places to the sorted positions that are a gap apart and between 0 and 1."""
    from scipy.optimize import isotonic_regression

    offsets = gap * np.arange(len(positions))
    return isotonic_regression(positions - offsets).x.clip(0, 1 - offsets[-1]) + offsets
