"""What the tuned methods chose, and whether their ranges were wide enough."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from plc._wording import listing
from plc.reports.document import Block, Cell, Heading, Table
from plc.reports.results import Results
from plc.reports.wording import ABSENT

_MOSTLY = 0.5  # of a dataset's splits


def tuning_table(results: Results) -> Iterator[Block]:
    if results.methods is None or "space" not in results.methods or "chosen" not in results.scores:
        return
    spaces = dict(zip(results.methods["method"], results.methods["space"], strict=True))
    data = pd.DataFrame(_each_choice(results.scores, spaces))
    if data.empty:
        return
    several = results.scores["dataset"].nunique() > 1
    rows = {}
    for (method, parameter), chosen in data.groupby(["method", "parameter"], sort=False):
        space = spaces[method][parameter]
        rows[method, parameter] = {
            "Candidates": space["text"],
            "Chosen": _summary(chosen["value"].tolist()),
            "At an edge": _edges(chosen, several) if space["edges"] else ABSENT,
        }
    shown = pd.DataFrame.from_dict(rows, "index").rename_axis(["Method", "Parameter"])
    order = [method for method in spaces if method in shown.index]
    yield Heading("Tuning")
    yield Table(
        "tuning",
        "What tuning chose, over all splits: the median and the extremes, or the commonest.",
        shown.loc[order],
        data,
        "An edge is the first or last of three or more values, or the outer tenth of a range. "
        "Bold: most of a dataset's splits chose the same edge, so a wider range may do better.",
        prose=list(shown),
    )


def _each_choice(scores: pd.DataFrame, spaces: dict[str, dict]) -> Iterator[dict[str, Any]]:
    for cell in scores.dropna(subset="chosen").itertuples():
        for parameter, value in json.loads(cell.chosen).items():
            if space := spaces[cell.method].get(parameter):
                yield {
                    "dataset": cell.dataset,
                    "method": cell.method,
                    "repeat": cell.repeat,
                    "parameter": parameter,
                    "value": value if _is_number(value) else str(value),
                    "edge": _edge(value, space["edges"]),
                }


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _edge(value: Any, edges: list[float] | None) -> str:
    if edges is None or not _is_number(value):
        return ""
    return "lower" if value <= edges[0] else "upper" if value >= edges[1] else ""


def _summary(values: list[Any]) -> str:
    if not all(map(_is_number, values)):
        shares = pd.Series(map(str, values)).value_counts(normalize=True)
        return f"{shares.index[0]} ({shares.iloc[0]:.0%})"
    low, median, high = np.quantile(values, [0, 0.5, 1], method="lower")
    return _short(median) if low == high else f"{_short(median)} ({_short(low)} to {_short(high)})"


def _short(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.2g}"


def _edges(chosen: pd.DataFrame, several: bool) -> Cell:
    parts = []
    mostly = False
    for edge in "lower", "upper":
        at_edge = chosen["edge"] == edge
        shares = at_edge.groupby(chosen["dataset"], sort=False).mean()
        datasets = shares.index[shares > _MOSTLY]
        mostly |= len(datasets) > 0
        where = f", mostly so on {listing(datasets, most=3)}" if several and len(datasets) else ""
        if at_edge.any():
            parts.append(f"{edge} in {at_edge.sum()} of {len(chosen)}{where}")
    return Cell("; ".join(parts) or "never", bold=mostly)
