"""Tables with a row for each dataset and a column for each method."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from plc._wording import count
from plc.reports.comparison import OUTCOMES, Comparison
from plc.reports.document import Block, Cell, Figure, Table
from plc.reports.figures.differences import differences
from plc.reports.statistics import denoise
from plc.reports.wording import ABSENT, capital, number, p_value, signed, with_error

MARKS = {1: "•", -1: "◦"}
ZERO_ERROR = "† A zero error was replaced by half an error, or half the smallest if uncounted."


def by_dataset(cells: pd.Series, c: Comparison) -> pd.DataFrame:
    """Cells indexed by dataset and method, laid out in the study's order."""
    wide = cells.unstack()
    rows = pd.Index([name for name in c.grid.datasets if name in wide.index], name="Dataset")
    return wide.reindex(rows, columns=[m for m in c.grid.methods if m in wide]).fillna(ABSENT)


def _laid_out(cells: pd.Series, c: Comparison) -> pd.DataFrame:
    """A single dataset's row reads better as a column."""
    wide = by_dataset(cells, c)
    return wide if len(c.grid.datasets) > 1 else wide.T.rename_axis("Method")


def scores_table(c: Comparison, test: str, as_published: bool = False) -> Table:
    """The PLC paper's Table 2, for any study. Only the paper's own has plain standard errors."""
    grid = c.grid
    metric = c.metric
    errors = grid.plain_errors if as_published else c.standard_errors
    means = grid.means.stack(future_stack=True)
    tests = c.per_dataset(test) if c.rivals else pd.DataFrame()
    merit = denoise(metric.sign * grid.means)
    failures = grid.scores[grid.scores["status"] != "ok"].groupby(["dataset", "method"])["status"]
    data = pd.DataFrame({metric.name: means}).assign(
        standard_error=errors.stack(future_stack=True),
        best=(merit == np.fmax.reduce(merit, axis=1, keepdims=True)).ravel(),
        p=tests.get("p", np.nan),
        reference_is=tests["decision"].map({1: "better", -1: "worse"}) if len(tests) else None,
        failure=failures.first().replace("timeout", "timed out"),
    )

    def cell(mean: float, error: float, best: bool, _: float, verdict: str, failure: str) -> Cell:
        if np.isnan(mean):
            return Cell(ABSENT if pd.isna(failure) else failure)
        text = with_error(
            number(mean * metric.scale, metric.digits), error * metric.scale, metric.digits
        )
        return Cell(text, best and bool(c.rivals), {"better": "•", "worse": "◦"}.get(verdict, ""))

    cells = pd.Series([cell(*row) for row in data.itertuples(index=False)], data.index)
    lead = "As in the paper's Table 2. " if as_published else ""
    caption = f"{lead}{capital(metric.heading)} on {c.scope(grid.datasets)}"
    if data["standard_error"].notna().any():
        splits = set(grid.n_splits) - {0}
        over = (
            f" over {count(min(splits), 'split')}" if len(splits) == 1 and 1 not in splits else ""
        )
        caption += f": mean ± standard error{over}"
    caption += "." if metric.sign > 0 else ". Lower is better."
    notes = ["The best on each dataset is bold."] if c.rivals else []
    if as_published:
        notes.append("As in the paper, the standard errors ignore the overlap of the splits.")
    elif c.errors_note:
        notes.append(c.errors_note)
    if len(tests):
        notes.append(
            f"• {c.reference} is significantly better, ◦ significantly worse ({c.test_name(test)}, "
            f"α = {c.alpha:g}, not adjusted for the number of tests)."
        )
    if (means.isna() & data["failure"].isna()).any():
        notes.append(f"{ABSENT} No result.")
    name = "table2" if as_published else "scores"
    return Table(name, caption, _laid_out(cells, c), data.reset_index(), " ".join(notes))


def difference_figures(c: Comparison, test: str) -> Iterator[Figure]:
    tests = c.per_dataset(test)
    metric = c.metric
    if tests.empty:
        return
    tests = tests[["difference", "margin", "decision"]] * [metric.scale, metric.scale, 1]
    if len(c.grid.datasets) == 1:  # one panel, with a row for each rival
        tests = tests.swaplevel().rename_axis(tests.index.names)
    rivals = list(tests.index.unique("rival"))
    rivals = [name for name in c.rivals if name in rivals] or rivals
    short = max(map(len, rivals)) <= 10 and max(map(len, c.grid.datasets)) <= 16
    parts = np.array_split(rivals, math.ceil(len(rivals) / (7 if short else 5)))
    quantity = f"Advantage of the reference in {metric.difference_heading}"
    where = " on each dataset" if len(c.grid.datasets) > 1 else ""
    for i, part in enumerate(parts):
        caption = (
            f"How far {c.reference} is ahead of each method{where}, with "
            f"{100 * (1 - c.alpha):g}% intervals from the {c.test_name(test)}. Filled points are "
            "significant, arrowheads are off the scale, and the grey band is practical equivalence."
        )
        draw = partial(differences, tests, part.tolist(), c.settings.rope * metric.scale, quantity)
        yield Figure(f"differences_{i + 1}" if i else "differences", caption, draw)


def test_tables(c: Comparison, test: str) -> Iterator[Block]:
    """The reference against each rival on each dataset: the test and its posterior."""
    tests = c.per_dataset(test)
    metric = c.metric
    if len(tests):
        on = f"each method on {c.scope(tests.index.unique('dataset'))}"
        cells = [
            Cell(f"{signed(gain * metric.scale, metric.digits)} ({p_value(p)})", bold=p < c.alpha)
            for gain, p in zip(tests["difference"], tests["p"], strict=True)
        ]
        yield Table(
            "t_tests",
            f"How far {c.reference} is ahead of {on}, in {metric.label}"
            f"{metric.points}, with the p-value of the {c.test_name(test)}.",
            _laid_out(pd.Series(cells, tests.index), c),
            tests.drop(columns=OUTCOMES).reset_index(),
            f"Bold: significant at α = {c.alpha:g}, not adjusted for the number of tests.",
        )
        chances = [
            Cell("/".join(f"{100 * p:.0f}" for p in row), bold=row.max() >= 1 - c.alpha)
            for row in tests[OUTCOMES].to_numpy()
        ]
        yield Table(
            "bayesian",
            f"The probabilities (%) that {c.reference} is better than / equivalent to / worse "
            f"than {on}.",
            _laid_out(pd.Series(chances, tests.index), c),
            tests[OUTCOMES].reset_index(),
            f"Bayesian form of the {c.test_name(test)}. {equivalence(c)} "
            f"Bold: one outcome has at least {100 * (1 - c.alpha):g}%.",
        )


def ratios_table(c: Comparison) -> Table:
    ratios = c.split_ratios()
    cells = [Cell(number(ratio, 3), mark="†" if zero else "") for ratio, zero in ratios.to_numpy()]
    return Table(
        "error_ratios",
        f"The error of {c.reference} divided by each method's, in geometric mean over the splits, "
        f"on {c.scope(ratios.index.unique('dataset'))}. Below 1, {c.reference} is better.",
        _laid_out(pd.Series(cells, ratios.index), c),
        ratios.reset_index(),
        ZERO_ERROR if ratios["zero_error"].any() else "",
    )


def equivalence(c: Comparison) -> str:
    width = c.settings.rope * c.metric.scale
    unit = c.metric.points.removesuffix("s") if width == 1 else c.metric.points
    return f"Equivalent means within {width:g}{unit}."
