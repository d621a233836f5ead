"""How a classifier trades one error for the other, and whether its probabilities hold."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plc.reports.figures.canvas import (
    BLUE,
    GREY,
    LINE,
    Margins,
    legend_below,
    line_styles,
    panels,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SIDE = 2.5  # inches
_CHANCE: dict[str, Any] = {"color": GREY, "linewidth": 0.5}
_MARGIN = 0.02


class Tradeoff(NamedTuple):
    """Rates as the threshold falls."""

    false_positive_rate: NDArray
    sensitivity: NDArray
    precision: NDArray


def roc_and_precision(tradeoffs: Mapping[str, Tradeoff], prevalence: float | None) -> Figure:
    legend_height = LINE * 1.4 * np.ceil(len(tradeoffs) / 3) + 0.1
    margins = Margins(0.5, 0.15, 0.25, 0.42 + legend_height)
    figure, (roc, precision) = panels(2, 2, (_SIDE, _SIDE), margins, gap=(0.65, 0))
    styles = dict(zip(tradeoffs, line_styles(markers=False), strict=False))
    for name, rates in tradeoffs.items():
        roc.plot(np.r_[0, rates.false_positive_rate], np.r_[0, rates.sensitivity], **styles[name])
        recall = np.r_[0, rates.sensitivity]
        precision.step(recall, np.r_[rates.precision[0], rates.precision], **styles[name])
    roc.plot([0, 1], [0, 1], **_CHANCE)
    if prevalence is not None:
        precision.axhline(prevalence, **_CHANCE)
    limits = {"xlim": (-_MARGIN, 1 + _MARGIN), "ylim": (-_MARGIN, 1 + _MARGIN)}
    roc.set(title="ROC", xlabel="1 − specificity", ylabel="Sensitivity", **limits)
    precision.set(title="Precision and recall", xlabel="Sensitivity", ylabel="Precision", **limits)
    legend_below(figure, styles)
    return figure


def calibration(bins: pd.DataFrame, x_label: str, y_label: str) -> Figure:
    """`bins` has the columns predicted, observed, low and high."""
    figure, (axes,) = panels(1, 1, (_SIDE, _SIDE), Margins(0.55, 0.25, 0.12, 0.45))
    reach = min(1.15 * bins[["predicted", "observed", "high"]].max(axis=None), 1)
    axes.plot([0, 1], [0, 1], **_CHANCE)
    axes.vlines(bins["predicted"], bins["low"], bins["high"], color=BLUE, linewidth=0.8)
    axes.plot(bins["predicted"], bins["observed"], "o-", color=BLUE, markersize=3.5)
    limits = (-_MARGIN * reach, (1 + _MARGIN) * reach)
    axes.set(xlim=limits, ylim=limits, xlabel=x_label, ylabel=y_label)
    return figure
