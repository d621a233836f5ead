"""Scores against time, and differences with their intervals."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from plc.reports.figures.canvas import BLUE, GREY, LINE, WIDTH, panels, text_width
from plc.reports.wording import label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_NAMED_ROWS = 80


def differences(tests: pd.DataFrame, rivals: list[str], rope: float, quantity: str) -> Figure:
    """A panel for each rival and a row for each dataset. Significant differences are filled."""
    datasets = tests.index.unique("dataset")
    named = len(datasets) <= MAX_NAMED_ROWS
    step = min(0.16, 7.6 / len(datasets))
    font = min(7.5, 64 * step)
    names = [label(name, 38, lines=1) for name in datasets] if named else []
    left = text_width(names, font) + 0.15
    width = min(3.0, (WIDTH - left) / len(rivals) - 0.16)
    titles = [label(name, int(15 * width), lines=4) for name in rivals]
    top = 0.12 + LINE * max(title.count("\n") + 1 for title in titles)
    size = (width, step * (len(datasets) + 0.4))
    figure, grid = panels(len(rivals), len(rivals), size, (left, 0.16, top, 0.42), (0.16, 0))
    extents = tests["difference"].abs() + tests["margin"]
    reach = 1.05 * max(min(extents.max(), 1.5 * extents.quantile(0.9)), rope)
    unit = 10 ** np.floor(np.log10(0.8 * reach))
    tick = unit * max(digit for digit in (1, 1.5, 2, 3, 4, 6, 8) if digit * unit <= 0.8 * reach)
    for axes, rival, title in zip(grid, rivals, titles, strict=True):
        rows = tests.xs(rival, level="rival")
        y, x, margin = datasets.get_indexer(rows.index), rows["difference"], rows["margin"]
        axes.axvspan(-rope, rope, color="0.88", linewidth=0)
        axes.hlines(range(len(names)), -reach, reach, color="0.93", linewidth=0.4, zorder=0)
        axes.axvline(0, color="black", linewidth=0.5)
        axes.hlines(y, x - margin, x + margin, color=GREY, linewidth=0.9)
        fill = np.where(rows["decision"] != 0, BLUE, "white")
        for side, marker in (-1, "<"), (0, "o"), (1, ">"):
            if (shown := (np.sign(x) * (abs(x) > reach) == side).to_numpy()).any():
                place = x[shown].clip(-reach, reach), y[shown]
                dots = axes.scatter(*place, min(14, 130 * step), fill[shown], marker=marker)
                dots.set(edgecolor=BLUE, linewidth=0.7, zorder=3, clip_on=False)
        axes.set(xlim=(-reach, reach), ylim=(len(datasets) - 0.3, -0.7), yticks=[], title=title)
        axes.set_xticks([-tick, 0, tick], [f"−{tick:g}", "0" * (width > 1), f"{tick:g}"], size=6.5)
        axes.spines["left"].set_visible(False)
    for y, name in enumerate(names):
        grid[0].text(-reach * (1 + 0.16 / width), y, name, ha="right", va="center", size=font)
    figure.supxlabel(quantity, y=0.05 / figure.get_figheight())
    return figure


def score_against_time(scores: pd.Series, seconds: pd.Series, quantity: str, unit: str) -> Figure:
    """The names stand in a column, in order of score, so that close points stay legible."""
    scores = scores.sort_values()
    seconds = seconds[scores.index]
    names = [label(name, 40, lines=1) for name in scores.index]
    right = text_width(names) + 0.45
    size = (min(4.2, WIDTH - 0.65 - right), max(2.3, 1.2 * LINE * len(names)))
    figure, (axes,) = panels(1, 1, size, (0.65, right, 0.1, 0.42))
    axes.scatter(seconds, scores, 22, BLUE, edgecolors="white", linewidths=0.5, zorder=3)
    axes.set(xscale="log", xlabel=f"{unit} to fit and predict one split", ylabel=quantity)
    axes.set_xlim(
        10 ** np.floor(np.log10(seconds.min() / 1.2)), 10 ** np.ceil(np.log10(seconds.max() * 1.2))
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    (start, end), (low, high) = np.log(axes.get_xlim()), axes.get_ylim()
    xs, ys = (np.log(seconds) - start) / (end - start), (scores - low) / (high - low)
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
