"""Tables with a row for each dataset and a column for each method."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from plc.reports.comparison import OUTCOMES, Comparison
from plc.reports.document import Block, Cell, Figure, Table
from plc.reports.figures.scores import differences
from plc.reports.sections.answer import TEST_NAMES
from plc.reports.statistics import denoise
from plc.reports.wording import ABSENT, capital, count, number, p_value, signed, with_error

MARKS = {1: "•", -1: "◦"}
ZERO_ERROR = "† A zero error was replaced by half an error, or half the smallest if uncounted."


def by_dataset(cells: pd.Series, c: Comparison) -> pd.DataFrame:
    """Cells indexed by dataset and method, laid out in the study's order."""
    wide = cells.unstack()
    rows = pd.Index([name for name in c.grid.datasets if name in wide.index], name="Dataset")
    return wide.reindex(rows, columns=[m for m in c.grid.methods if m in wide]).fillna(ABSENT)


def scores_table(c: Comparison, test: str, name: str = "scores", lead: str = "") -> Table:
    """The paper's Table 2, for any study."""
    grid, metric = c.grid, c.metric
    means = grid.means.stack(future_stack=True)
    tests = c.per_dataset(test) if c.rivals else pd.DataFrame()
    merit = denoise(metric.sign * grid.means)
    failures = grid.scores[grid.scores["status"] != "ok"].groupby(["dataset", "method"])["status"]
    data = pd.DataFrame({metric.name: means}).assign(
        standard_error=grid.standard_errors.stack(future_stack=True),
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
    caption = f"{lead}{capital(metric.heading)} on {c.scope(grid.datasets)}"
    if data["standard_error"].notna().any():
        splits = set(grid.n_splits) - {0}
        over = (
            f" over {count(min(splits), 'split')}" if len(splits) == 1 and 1 not in splits else ""
        )
        caption += f": mean ± standard error{over}"
    caption += "." if metric.sign > 0 else ". Lower is better."
    notes = ["The best in each row is bold."] if c.rivals else []
    if len(tests):
        notes.append(
            f"• {c.reference} is significantly better, ◦ significantly worse ({TEST_NAMES[test]}, "
            f"α = {c.alpha:g}, not adjusted for the number of tests)."
        )
    if (means.isna() & data["failure"].isna()).any():
        notes.append(f"{ABSENT} No result.")
    return Table(name, caption, by_dataset(cells, c), data.reset_index(), " ".join(notes))


def difference_figures(c: Comparison, test: str) -> Iterator[Figure]:
    tests, metric = c.per_dataset(test), c.metric
    if tests.empty:
        return
    tests = tests[["difference", "margin", "decision"]] * [metric.scale, metric.scale, 1]
    rivals = [rival for rival in c.rivals if rival in tests.index.unique("rival")]
    short = max(map(len, rivals)) <= 10 and max(map(len, c.grid.datasets)) <= 16
    parts = np.array_split(rivals, math.ceil(len(rivals) / (7 if short else 5)))
    quantity = f"Advantage of the reference in {metric.label}" + " (points)" * metric.percent
    for i, part in enumerate(parts):
        caption = (
            f"How far {c.reference} is ahead of each method on each dataset, with "
            f"{100 * (1 - c.alpha):g}% intervals from the {TEST_NAMES[test]}. Filled points are "
            "significant, arrowheads are off the scale, and the grey band is practical equivalence."
        )
        draw = partial(differences, tests, part.tolist(), c.settings.rope * metric.scale, quantity)
        yield Figure(f"differences_{i + 1}" if i else "differences", caption, draw)


def details(c: Comparison, test: str) -> Iterator[Block]:
    """The reference against each rival on each dataset: test, posterior and error ratio."""
    tests, metric = c.per_dataset(test), c.metric
    if len(tests):
        on = f"each method on {c.scope(tests.index.unique('dataset'))}"
        cells = [
            Cell(f"{signed(gain * metric.scale, metric.digits)} ({p_value(p)})", bold=p < c.alpha)
            for gain, p in zip(tests["difference"], tests["p"], strict=True)
        ]
        yield Table(
            "t_tests",
            f"How far {c.reference} is ahead of {on}, in {metric.label}"
            f"{' points' * metric.percent}, with the p-value of the {TEST_NAMES[test]}.",
            by_dataset(pd.Series(cells, tests.index), c),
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
            by_dataset(pd.Series(chances, tests.index), c),
            tests[OUTCOMES].reset_index(),
            f"Bayesian form of the {TEST_NAMES[test]}. {equivalence(c)} "
            f"Bold: one outcome has at least {100 * (1 - c.alpha):g}%.",
        )
    ratios = c.split_ratios()
    cells = [Cell(number(ratio, 3), mark="†" * zero) for ratio, zero in ratios.to_numpy()]
    yield Table(
        "error_ratios",
        f"The error of {c.reference} divided by each method's, in geometric mean over the splits, "
        f"on {c.scope(ratios.index.unique('dataset'))}. Below 1, {c.reference} is better.",
        by_dataset(pd.Series(cells, ratios.index), c),
        ratios.reset_index(),
        ZERO_ERROR * bool(ratios["zero_error"].any()),
    )


def equivalence(c: Comparison) -> str:
    width = c.settings.rope * c.metric.scale
    return f"Equivalent means within {width:g}{c.metric.points.removesuffix('s' * (width == 1))}."
