"""The report on the choices that the PLC paper leaves open."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from plc._wording import count, listing
from plc.reports import published, statistics
from plc.reports.comparison import Comparison
from plc.reports.document import Block, Cell, Document, Figure, Heading, Paragraph, Table
from plc.reports.figures.papers import ablation_curves, convergence
from plc.reports.results import ReportSettings, Results
from plc.reports.sections import across, materials, per_dataset
from plc.reports.sections.answer import coverage, power
from plc.reports.studies import general
from plc.reports.studies.claims import claims_table
from plc.reports.studies.plc_claims import SWEEPS_RULE, converges
from plc.reports.wording import number, p_value, record, signed, with_error

BASE = "plc"
AS_PRINTED = "as printed"
CHOICES = {
    "smoothing": "Smoothing λ",
    "n_neighbors": "Neighbours K",
    "n_local": "Neighbourhood Q",
    "scaling": "Scaling",
    "adapt_sweeps": "Sweeps that re-choose K",
}


def document(results: Results, settings: ReportSettings) -> Document:
    if results.methods is None or BASE not in set(results.scores["method"]):
        return general.document(results, settings)
    c = Comparison(results, replace(settings, reference=BASE))
    if not c.planned or (variants := _variants(results.methods, c)).empty:
        return general.document(results, settings)
    printed = list(variants["method"][(variants["setting"] == AS_PRINTED) & ~variants["base"]])
    metric = c.metric
    quantity = f"Change in {metric.difference_heading}"
    caption = (
        f"The mean change from the base setting (square) over {c.scope()}, with "
        f"{100 * (1 - c.alpha):g}% intervals across datasets. The vertical scales differ."
    )
    blocks = [
        *materials.gaps(results),
        Heading("One choice at a time"),
        _variants_table(variants, c),
        Figure("ablation", caption, partial(ablation_curves, variants, quantity)),
        *(_as_printed(c, printed[0]) if printed else ()),
        Heading("Each variant in detail"),
        *(across.against_reference(c) if c.several_datasets else ()),
        across.ranking_table(c),
        *across.time_figure(c),
        per_dataset.scores_table(c, settings.test),
        *materials.data_and_methods(results, c, [settings.test]),
    ]
    title = "The choices that the penalized likelihood paper leaves open"
    return Document(title, [*_answer(variants, c, printed), *coverage(c)], blocks)


def _setting(key: str, value: Any) -> str:
    if key == "n_neighbors" and not np.isscalar(value):
        return "variable"
    if value is None:
        return AS_PRINTED if key == "adapt_sweeps" else "default"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _variants(methods: pd.DataFrame, c: Comparison) -> pd.DataFrame:
    """A row for each method that differs from the base in one choice, and the base beside it."""
    settings = {
        row.method: {
            key: _setting(key, {**row.params, "scaling": row.scaling}.get(key)) for key in CHOICES
        }
        for row in methods.itertuples()
        if row.method in c.methods
    }
    base = settings[BASE]
    rows = []
    for key, choice in CHOICES.items():
        varied = [
            m for m, s in settings.items() if s[key] != base[key] and {**s, key: base[key]} == base
        ]
        values = pd.Series({method: settings[method][key] for method in [BASE, *varied]})
        order = pd.to_numeric(values, errors="coerce").sort_values(kind="stable").index
        rows += [_variant(c, method, choice, values[method]) for method in order if varied]
    return pd.DataFrame(rows)


def _variant(c: Comparison, method: str, choice: str, setting: str) -> dict[str, Any]:
    means = c.means.loc[c.complete] * c.metric.scale
    changes = means[method] - means[BASE]
    margin = statistics.t_test(changes, 0, c.alpha, 0)["margin"] if len(changes) > 1 else np.nan
    paper = published.table("plc_table2").query("method == 'PLC'").set_index("dataset")["accuracy"]
    return {
        "choice": choice,
        "setting": setting,
        "method": method,
        "base": method == BASE,
        "mean": means[method].mean(),
        "change": changes.mean(),
        "margin": float(margin),
        **c.pairs.loc[(method, BASE), ["wins", "ties", "losses"]],
        "holm_p": c.versus["holm_p"].get(method, np.nan),
        "distance": (100 * c.grid.mean_of("accuracy")[method] - paper).dropna().abs().mean(),
        "median_sweeps": c.grid.paired("n_iter")[method].dropna().median(),
        "converged": c.grid.paired("converged")[method].mean(),
    }


def _variants_table(variants: pd.DataFrame, c: Comparison) -> Table:
    digits = c.metric.digits
    shown = [
        {
            f"Mean {c.metric.heading}": number(row.mean, digits),
            "Change": "base"
            if row.base
            else with_error(signed(row.change, digits), row.margin, digits),
            "Win-tie-loss": "" if row.base else record(row),
            "Holm p": "" if row.base else Cell(p_value(row.holm_p), row.holm_p < c.alpha),
            "Distance": number(row.distance),
            "Sweeps": number(row.median_sweeps, 0),
            "Converged (%)": number(100 * row.converged, 1),
        }
        for row in variants.itertuples()
    ]
    index = pd.MultiIndex.from_frame(variants[["choice", "setting"]], names=["Choice", "Setting"])
    return Table(
        "ablation",
        f"PLC with one choice changed at a time, on {c.scope()}.",
        pd.DataFrame(shown, index),
        variants,
        f"Change from the base: mean ± {100 * (1 - c.alpha):g}% interval across datasets. Holm p: "
        f"Wilcoxon's test, corrected over {count(len(c.rivals), 'variant')}; bold is significant. "
        "Distance: mean absolute difference from PLC's accuracy in the paper's Table 2, in points. "
        "Sweeps: the median.",
    )


def _as_printed(c: Comparison, printed: str) -> Iterator[Block]:
    names = {BASE: "K held", printed: "As printed"}
    sweeps, converged = (
        c.grid.paired(key)[list(names)].dropna() for key in ("n_iter", "converged")
    )
    if sweeps.empty or converged.empty:
        return
    yield Heading("The iteration as printed")
    yield Paragraph(
        "The paper re-chooses each row's K in every sweep. A new K moves the posteriors, which can "
        "move K back, so the iteration can cycle. The base setting holds K after the first sweeps. "
        "A fit counts as cycling if it has not met the threshold at the limit on sweeps."
    )
    fits = c.grid.scores.groupby("method")
    claims = [
        converges(fits.get_group(printed), "As printed, PLC converges in a few sweeps"),
        converges(fits.get_group(BASE), "With K held, PLC converges in a few sweeps"),
    ]
    yield claims_table(claims, c.scope(sweeps.index.unique("dataset")))
    yield Paragraph(SWEEPS_RULE)
    steps = np.unique([1, *sweeps.to_numpy().ravel()])
    stopped = sweeps.where(converged == 1, np.inf).rename(columns=names)
    shares = pd.DataFrame([100 * (stopped <= step).mean() for step in steps], steps)
    caption = "The share of fits that have met the threshold, sweep by sweep."
    yield Figure("convergence", caption, partial(convergence, shares))
    measures = {
        "Cycling (%)": 100 * (1 - converged.groupby("dataset").mean()),
        "Median sweeps": sweeps.groupby("dataset").median(),
    }
    data = pd.concat(measures, axis=1).rename(columns=names, level=1)
    data = data.loc[[name for name in c.grid.datasets if name in data.index]]
    yield Table(
        "cycling",
        f"How often the iteration cycles, on {c.scope(data.index)}.",
        data.map(lambda value: number(value, 0)).rename_axis("Dataset"),
        data.set_axis(data.columns.map(", ".join), axis=1).reset_index(),
    )


def _answer(variants: pd.DataFrame, c: Comparison, printed: list[str]) -> Iterator[str]:
    metric = c.metric
    changed = variants[~variants["base"]]
    yield (
        f"On {c.scope()}, PLC's base setting has a mean {metric.label} of "
        f"{metric.show(c.ranking['mean'][BASE])}. Changing one choice at a time moves it by "
        f"{signed(changed['change'].min(), metric.digits)} to "
        f"{signed(changed['change'].max(), metric.digits)}{metric.points}."
    )
    yield from power(c)
    decisions = changed["method"].map(c.versus["decision"])
    for decision, word in () if c.powerless else ((-1, "better"), (1, "worse")):
        names = listing(changed["method"][decisions == decision]) or "no variant"
        yield f"Significantly {word} than the base across datasets: {names}."
    for row in changed[changed["method"].isin(printed)].dropna(subset="converged").itertuples():
        held = variants["converged"][variants["base"]].iloc[0]
        yield (
            f"Exactly as printed, the iteration cycles in {1 - row.converged:.0%} of fits; with K "
            f"held, in {1 - held:.0%}."
        )
