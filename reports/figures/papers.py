"""Our results beside the published ones, and the ablation curves."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from plc.reports.figures.canvas import (
    BLUE,
    COLOURS,
    GREY,
    MARKERS,
    ORANGE,
    WIDTH,
    Margins,
    panels,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def published_against_reproduced(cells: pd.DataFrame) -> Figure:
    """A point for each cell of Table 2, and beside it the differences method by method."""
    figure, (scatter, strips) = panels(2, 2, (2.6, 2.6), Margins(0.5, 0.1, 0.1, 0.42), (0.7, 0))
    methods = cells.groupby("method", sort=False)
    for i, ((name, rows), colour, marker) in enumerate(
        zip(methods, COLOURS, MARKERS, strict=False)
    ):
        look: dict[str, Any] = {
            "color": colour,
            "markersize": 3.6,
            "markerfacecolor": "none",
            "mew": 0.8,
        }
        errors = rows["standard_error"], rows["published_error"]
        scatter.errorbar(
            rows["published"], rows["ours"], *errors, "none", c="0.75", lw=0.5, zorder=1
        )
        scatter.plot(rows["published"], rows["ours"], marker, label=name, **look)
        jitter = np.linspace(-0.25, 0.25, len(rows) + 2)[1:-1]
        strips.plot(rows["difference"], i + jitter, marker, **look)
    limits = cells[["published", "ours"]].min(axis=None) - 4, 101
    scatter.plot(limits, limits, color=GREY, linewidth=0.6, zorder=0)
    scatter.set(xlim=limits, ylim=limits, xlabel="Published accuracy (%)")
    scatter.set_ylabel("Reproduced accuracy (%)")
    scatter.legend(loc="lower right", handletextpad=0.1, labelspacing=0.3)
    strips.axvline(0, color=GREY, linewidth=0.6, zorder=0)
    strips.set_yticks(range(len(methods)), cells["method"].unique())
    strips.set(ylim=(len(methods) - 0.5, -0.5), xlabel="Reproduced minus published (points)")
    return figure


def draws(errors: pd.DataFrame, published: pd.DataFrame) -> Figure:
    """For each dataset and method, the errors over all draws and the paper's one draw."""
    n_columns = published.shape[1]
    size = (1.85, 0.85)
    figure, grid = panels(
        published.size, n_columns, size, Margins(0.45, 0.1, 0.22, 0.42), (0.2, 0.48)
    )
    for axes, ((dataset, method), value) in zip(grid, published.stack().items(), strict=True):
        values = errors.loc[dataset]
        low = min(values.min(axis=None), value)
        high = max(values.max(axis=None), value)
        edges = np.arange(low // 2 * 2 - 2.5, high + 4, 2)
        axes.stairs(
            np.histogram(values[method].dropna(), edges)[0], edges, fill=True, color="#9CC3DE"
        )
        axes.axvline(value, color=ORANGE, linewidth=1.4)
        axes.set(title=f"{method} on {dataset}", xlim=edges[[0, -1]])
        axes.locator_params(nbins=4, integer=True)
    figure.supxlabel("Test error (%)", y=0.05 / figure.get_figheight())
    figure.supylabel("Draws", x=0.05 / figure.get_figwidth())
    return figure


def ablation_curves(variants: pd.DataFrame, quantity: str) -> Figure:
    """A panel for each choice: the mean change from the base setting, with its interval."""
    choices = variants.groupby("choice", sort=False)
    columns = min(3, len(choices))
    size = (min(2.4, (WIDTH - 0.6) / columns - 0.35), 1.35)
    figure, grid = panels(len(choices), columns, size, Margins(0.6, 0.1, 0.1, 0.42), (0.42, 0.55))
    for axes, (choice, rows) in zip(grid, choices, strict=True):
        room = rows["setting"].str.len().clip(lower=2).to_numpy() + 1
        x = room.cumsum() - room / 2
        numeric = pd.to_numeric(rows["setting"], errors="coerce").notna().to_numpy()
        axes.axhline(0, color=GREY, linewidth=0.6)
        axes.plot(x[numeric], rows["change"][numeric], color=BLUE)
        axes.errorbar(x, rows["change"], rows["margin"], fmt="o", c=BLUE, ms=4, mfc="white", lw=0.8)
        axes.plot(x[rows["base"]], 0, "s", color="black", markersize=5, zorder=3)
        axes.set_xticks(x, rows["setting"])
        axes.set(xlabel=choice, xlim=(0, room.sum()))
        axes.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    figure.supylabel(quantity, x=0.05 / figure.get_figwidth())
    return figure


def convergence(shares: pd.DataFrame) -> Figure:
    """For each variant, the share of fits that have stopped after so many sweeps."""
    figure, (axes,) = panels(1, 1, (3.6, 1.8), Margins(0.55, 1.3, 0.1, 0.42))
    for (name, share), colour, dashes in zip(shares.items(), COLOURS, cycle(["-", "--"])):
        axes.step(share.index, share, dashes, where="post", color=colour, label=name, linewidth=1.3)
    axes.set(xscale="log", xlabel="Sweeps", ylabel="Fits converged (%)", ylim=(0, 103))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
