"""Plots of adaptive PLC's reasons, after scikit-learn's displays. matplotlib loads on first use."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from plc._adaptive.classifier import AdaptivePLCClassifier
from plc._adaptive.explanation import Explanation
from plc._adaptive.intake import as_table, take_rows
from plc._core import parameters as check

# Blue and orange stay apart for colour-blind readers.
_FOR = "#0072b2"
_AGAINST = "#d55e00"
_CURVE_POINTS = 40
_MAX_LEVELS = 25
_LONGEST_VALUE = 24  # characters


class CurveDisplay:
    """What one column adds to the score, against its value. Use `from_estimator` to make one.

    Parameters
    ----------
    values : Series
        The column, with its name.
    contributions : ndarray
        What it adds in each row.
    label : object
        The class that a positive contribution speaks for.

    Attributes
    ----------
    figure_, ax_ : matplotlib Figure and Axes
        Set by `plot`.
    line_ : matplotlib Line2D
        The mean contribution at each value, or in each level.
    """

    def __init__(self, values: pd.Series, contributions: NDArray, label: Any) -> None:
        self.values = values
        self.contributions = contributions
        self.label = label

    @classmethod
    def from_estimator(
        cls,
        estimator: AdaptivePLCClassifier,
        X: Any,
        column: str | int,
        *,
        label: Any = None,
        max_rows: int = 300,
        ax: Any = None,
        **style: Any,
    ) -> Self:
        """Plot a column, given by name or place, on up to `max_rows` rows spread over X.

        `label` is the class; of two, the second is the default. `style` goes to the line.
        """
        check_is_fitted(estimator)
        if label is None:
            if len(estimator.classes_) > 2:
                raise ValueError(f"Choose a label among {estimator.classes_.tolist()}.")
            label = estimator.classes_[1]
        table = as_table(X)
        n_rows = min(table.shape[0], check.count("max_rows", max_rows))
        table = take_rows(table, np.linspace(0, table.shape[0] - 1, n_rows).astype(int))
        columns = estimator.explain(table, label=label, n_neighbors=0).columns
        names = list(getattr(estimator, "feature_names_in_", range(table.shape[1])))
        if column in names:
            place = names.index(column)
        elif column in range(len(names)):
            place = int(column)
        else:
            raise ValueError(f"X has no column {column!r}.")
        contributions = columns.get(names[place], np.zeros(n_rows))
        values = _column(table, place).rename(names[place])
        return cls(values, np.asarray(contributions), label).plot(ax, **style)

    def plot(self, ax: Any = None, **style: Any) -> Self:
        """Draw on `ax`, or on a new figure."""
        self.ax_ = _axes(ax, height=4)
        self.figure_ = self.ax_.figure
        name = str(self.values.name)
        effect = f"Contribution to the score of {self.label}"
        style = {"color": _FOR, **style}
        if pd.api.types.is_any_real_numeric_dtype(self.values) or self.values.dtype.kind == "M":
            self._plot_numbers(style)
            labels = name, effect
        else:
            self._plot_levels(style)
            labels = effect, name
        self.ax_.set_xlabel(labels[0], parse_math=False)
        self.ax_.set_ylabel(labels[1], parse_math=False)
        return self

    def _plot_numbers(self, style: dict[str, Any]) -> None:
        present = self.values.notna().to_numpy()
        points = pd.DataFrame({"x": self.values[present], "y": self.contributions[present]})
        stretches = points.x.rank(method="dense")
        if stretches.max() > _CURVE_POINTS:
            stretches = np.ceil(points.x.rank(pct=True) * _CURVE_POINTS)
        means = points.groupby(stretches).mean()
        self.ax_.axhline(0, color="0.8", linewidth=0.8)
        self.ax_.scatter(points.x, points.y, s=8, color=style["color"], alpha=0.25, linewidths=0)
        [self.line_] = self.ax_.plot(means.x, means.y, **style)
        if not present.all():
            gap = self.contributions[~present].mean()
            self.ax_.axhline(gap, color=_AGAINST, linestyle="--", label="missing")
            self.ax_.legend(frameon=False)

    def _plot_levels(self, style: dict[str, Any]) -> None:
        levels = np.array([_describe(value) for value in self.values])
        summary = pd.Series(self.contributions).groupby(levels).agg(["mean", "size"])
        means = summary.nlargest(_MAX_LEVELS, "size")["mean"].sort_values()
        places = np.arange(len(means))
        self.ax_.axvline(0, color="0.8", linewidth=0.8)
        [self.line_] = self.ax_.plot(means, places, **{"marker": "o", "linestyle": "", **style})
        self.ax_.set_yticks(places, [_shorten(level) for level in means.index], parse_math=False)


class ExplanationDisplay:
    """The largest reasons for one prediction. Use `from_estimator` to make one.

    Parameters
    ----------
    explanation : Explanation
        As `AdaptivePLCClassifier.explain` returns it.
    row : int, default=0
        Which of its rows.
    values : Series, default=None
        That row's cells by column name, to print beside the names.

    Attributes
    ----------
    figure_, ax_ : matplotlib Figure and Axes
        Set by `plot`.
    bars_ : matplotlib BarContainer
        From the baseline at the top, their widths add up to the score.
    """

    def __init__(
        self, explanation: Explanation, row: int = 0, values: pd.Series | None = None
    ) -> None:
        self.explanation = explanation
        self.row = row
        self.values = values

    @classmethod
    def from_estimator(
        cls,
        estimator: AdaptivePLCClassifier,
        X: Any,
        row: int = 0,
        *,
        label: Any = None,
        max_reasons: int = 10,
        ax: Any = None,
    ) -> Self:
        """Plot the row of X at place `row`. `label` is the class; by default, the predicted one."""
        table = as_table(X)
        if row not in range(table.shape[0]):
            raise ValueError(f"row must be from 0 to {table.shape[0] - 1}; got {row!r}.")
        one = take_rows(table, np.array([row]))
        explanation = estimator.explain(one, label=label)
        cells = pd.DataFrame(one.toarray() if sparse.issparse(one) else one).astype(object).iloc[0]
        cells.index = getattr(estimator, "feature_names_in_", range(len(cells)))
        return cls(explanation, values=cells).plot(ax, max_reasons=max_reasons)

    def plot(self, ax: Any = None, *, max_reasons: int = 10) -> Self:
        """Draw on `ax`, or on a new figure. Smaller reasons share one bar."""
        why = self.explanation
        reasons = self._reasons()
        largest = np.argsort(-reasons.abs().to_numpy(), kind="stable")
        shown = reasons.iloc[largest[: check.count("max_reasons", max_reasons)]]
        baseline = why.baseline.iloc[self.row]
        score = why.score.iloc[self.row]
        names = ["baseline", *shown.index, "all other reasons"]
        widths = np.array([baseline, *shown, score - baseline - shown.sum()])

        self.ax_ = _axes(ax, height=1.2 + 0.3 * len(names))
        self.figure_ = self.ax_.figure
        places = -np.arange(len(names))
        colors = ["0.6"] + [_FOR if width > 0 else _AGAINST for width in widths[1:]]
        self.bars_ = self.ax_.barh(places, widths, left=widths.cumsum() - widths, color=colors)
        self.ax_.bar_label(self.bars_, [f"{width:+.2f}" for width in widths], padding=3)
        self.ax_.set_yticks(places, names, parse_math=False)
        self.ax_.use_sticky_edges = False
        self.ax_.margins(x=0.2, y=0.02)
        label = why.label.iloc[self.row]
        title = f"{label}: score {score:+.2f}, probability {why.probability.iloc[self.row]:.1%}"
        self.ax_.set_title(title, parse_math=False)
        self.ax_.set_xlabel(f"Score of {label}", parse_math=False)
        return self

    def _reasons(self) -> pd.Series:
        why = self.explanation
        names = []
        for name in why.columns:
            value = "" if self.values is None else f" = {_shorten(_describe(self.values[name]))}"
            names.append(_heading(name) + value)
        names += [f"{_heading(first)} × {_heading(second)}" for first, second in why.pairs]
        near = why.neighbors[why.neighbors.row == self.row]
        similar = near.contribution.sum() + why.remainder["other rows"].iloc[self.row]
        amounts = [*why.columns.iloc[self.row], *why.pairs.to_numpy()[self.row], similar]
        return pd.Series(amounts, [*names, "similar training rows"])


def _axes(ax: Any, height: float) -> Any:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    ax = pyplot.subplots(figsize=(6.4, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _column(table: Any, place: int) -> pd.Series:
    if sparse.issparse(table):
        return pd.Series(table[:, [place]].toarray().ravel())
    return pd.DataFrame(table).iloc[:, place].reset_index(drop=True).infer_objects()


def _heading(name: Any) -> str:
    return name if isinstance(name, str) else f"column {name}"


def _describe(value: Any) -> str:
    if pd.isna(value) is True:
        return "missing"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _shorten(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"
