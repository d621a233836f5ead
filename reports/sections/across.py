"""Tables and figures that compare the methods across datasets."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, islice

import pandas as pd

from plc._wording import count, listing
from plc.reports.comparison import OUTCOMES, Comparison
from plc.reports.document import Block, Cell, Figure, Items, Paragraph, Table
from plc.reports.figures.differences import score_against_time
from plc.reports.figures.ranks import critical_difference, interleaves, pairwise_matrix
from plc.reports.metrics import METRICS
from plc.reports.sections.answer import pivotal_datasets
from plc.reports.sections.per_dataset import ZERO_ERROR, equivalence
from plc.reports.statistics import ROUNDING, maximal_cliques
from plc.reports.wording import capital, number, p_equals, p_value, record, signed, significant

MAX_BARS = 50
MAX_DRAWN_METHODS = 40
DECISIONS = {1: "significantly better", -1: "significantly worse", 0: "not significantly different"}


def ranking_table(c: Comparison) -> Table:
    """Mean rank, every metric and time, over the datasets that all methods have."""
    data = c.ranking[["rank"]].rename(columns={"rank": "mean_rank"})
    several = len(c.complete) > 1
    shown = {"Mean rank": data["mean_rank"].map(number)} if several else {}
    metrics = {c.metric.name: c.metric} | {k: m for k, m in METRICS.items() if k != c.metric.name}
    if "accuracy" in c.grid.scores and c.metric.name != "error_rate":
        del metrics["error_rate"]
    for metric in metrics.values():
        means = c.grid.mean_of(metric.name).loc[c.complete, data.index]
        if len(means := means.dropna(axis=1, how="all").mean(skipna=False).dropna()):
            data[metric.name] = means
            scaled = data[metric.name] * metric.scale
            shown[capital(metric.heading)] = scaled.map(partial(number, digits=metric.digits))
    notes: list[str] = []
    if any(metrics[name].about_positive for name in data if name in metrics):
        notes += _positive_classes(c)
    if (seconds := _seconds(c)) is not None:
        data["cpu_seconds"] = seconds
        shown[_time_unit(c)] = seconds.map(significant)
        notes.append("Times are for fitting and predicting one split, with any tuning.")
        if "machine" in c.grid.scores and (n_machines := c.grid.scores["machine"].nunique()) > 1:
            notes.append(f"They come from {n_machines} machines, which scores.csv names.")
    if c.friedman is not None:
        notes.append(f"Friedman's test of the ranks: {p_equals(c.friedman)}.")
    if several:
        caption = f"Means over {c.scope()}, in order of rank by {c.metric.label}."
    else:
        caption = f"Every metric on {c.complete[0]}, in order of {c.metric.label}."
    frame = pd.DataFrame(shown).rename_axis("Method")
    return Table("ranking", caption, frame, data.reset_index(), " ".join(notes))


def time_figure(c: Comparison) -> Iterator[Figure]:
    seconds = _seconds(c)
    if seconds is not None and 1 < len(seconds) <= MAX_DRAWN_METHODS:
        scores = c.ranking["mean"] * c.metric.scale
        scope = f": means over {c.scope()}" if len(c.complete) > 1 else ""
        yield Figure(
            "time",
            f"{capital(c.metric.label)} against time{scope}.",
            partial(score_against_time, scores, seconds, f"Mean {c.metric.heading}", _time_unit(c)),
        )


def _time_unit(c: Comparison) -> str:
    """Another tool's file may hold the time on the clock."""
    is_ours = c.results.methods is not None or "machine" in c.grid.scores
    return "CPU seconds" if is_ours else "Seconds"


def _seconds(c: Comparison) -> pd.Series | None:
    seconds = c.grid.mean_of("seconds").loc[c.complete, c.ranking.index].mean()
    return seconds if (seconds > 0).all() else None


def _positive_classes(c: Comparison) -> Iterator[str]:
    subject = "F1, average precision, sensitivity, specificity and calibration error are"
    about = c.results.about(c.complete[0])
    if not about:
        return
    if len(c.complete) > 1:
        yield (
            f"{subject} for the positive class in the table of datasets or, where there is none, "
            "means over the classes."
        )
    elif pd.isna(about["positive"]):
        yield f"{subject} means over the classes."
    else:
        yield f"{subject} for the class {about['positive']}."


def against_reference(c: Comparison) -> Iterator[Block]:
    table = c.versus
    metric = c.metric
    rows = {
        pair.Index: {
            ("", "Datasets"): str(pair.datasets),
            ("", "Ahead by"): signed(pair.gain * metric.scale, metric.digits),
            ("", "Win-tie-loss"): record(pair),
            ("Wilcoxon", "p"): p_value(pair.wilcoxon_p),
            ("Wilcoxon", "Holm p"): Cell(p_value(pair.holm_p), bold=bool(pair.decision)),
            **{("Probability", name): number(getattr(pair, name)) for name in OUTCOMES},
        }
        for pair in table.itertuples()
    }
    family = count(len(c.family), "pair")
    if not c.planned and len(c.rivals) > 1:
        family = f"all {family}, because the reference was picked by its rank"
    yield Table(
        "reference",
        f"{c.reference} against each method over {_pair_scope(c)}, in {metric.label}"
        f"{metric.points}.",
        pd.DataFrame.from_dict(rows, "index").rename_axis("Against"),
        table.reset_index(),
        f"Holm's correction spans {family}; bold is significant at α = {c.alpha:g}. The "
        "probabilities, from the Bayesian signed-rank test, are that each outcome is the likeliest "
        f"on a new dataset. {equivalence(c)}",
    )
    if (pivotal := pivotal_datasets(c)) is None or c.without_each is None:
        yield Paragraph("This study is too large to repeat these tests without each dataset.")
    elif any(pivotal.values()):
        yield Paragraph("These conclusions depend on a single dataset:")
        yield Items(
            [
                f"Against {rival}, {c.reference} is {DECISIONS[table['decision'][rival]]}, but "
                f"{DECISIONS[c.without_each[rival][names[0]]]} without {listing(names, 'or', 6)}."
                for rival, names in pivotal.items()
                if names
            ]
        )
    else:
        yield Paragraph("None of these conclusions changes when any one dataset is left out.")


def leader_without_each(c: Comparison) -> Iterator[Block]:
    """Whether the best mean rests on one dataset."""
    merit = c.metric.sign * c.means.dropna()
    leader = merit.sum().idxmax()
    without = merit.sum() - merit
    overtaken = without[without.max(axis=1) > without[leader] + ROUNDING].idxmax(axis=1)
    if len(merit) > 1 and len(overtaken):
        changes = [
            f"to {method} without {listing(rows.index, 'or', 4)}"
            for method, rows in overtaken.groupby(overtaken, sort=False)
        ]
        yield Paragraph(
            f"The best mean {c.metric.label} passes from {leader} {'; '.join(changes)}."
        )


def cliques(c: Comparison) -> list[list[str]]:
    """The diagram's bars, best first. Stops once there are more than can be drawn."""
    order = list(c.ranking.index)
    alike = c.pairs["holm_p"].unstack().loc[order, order] >= c.alpha
    bars = islice((group for group in maximal_cliques(alike) if len(group) > 1), MAX_BARS + 1)
    return sorted(bars, key=lambda group: [order.index(name) for name in group])


def diagrams(c: Comparison) -> Iterator[Block]:
    if len(c.methods) > MAX_DRAWN_METHODS or len(bars := cliques(c)) > MAX_BARS:
        yield Paragraph("There are too many methods or groups of them for legible diagrams.")
        return
    metric = c.metric
    n_pairs = len(c.methods) * (len(c.methods) - 1) // 2
    test = f"Wilcoxon's test, Holm's correction over {count(n_pairs, 'pair')}, α = {c.alpha:g}"
    caption = (
        f"Critical-difference diagram of the mean ranks over {c.scope()}. The methods dotted on "
        f"one bar do not differ significantly from one another ({test})."
    )
    if dashed := [listing(bar) for bar in bars if interleaves(bar, c.ranking["rank"])]:
        members = f", and join only {'; '.join(dashed)}" if len(dashed) <= 3 else ""
        caption += f" Dashed bars pass over other methods{members}."
    overruled = (c.versus["decision"] != 0) & (c.pairs["holm_p"].loc[c.reference] >= c.alpha)
    if overruled.any():
        caption += f" That is stricter than the table's correction for {c.reference}'s pairs alone."
    yield Figure(
        "critical_difference", caption, partial(critical_difference, c.ranking["rank"], bars)
    )
    digits = 1 if metric.percent else metric.digits
    pairs = c.pairs.assign(gain=c.pairs["gain"] * metric.scale)
    quantity = f"Row's advantage in {metric.difference_heading}"
    yield Figure(
        "pairwise_matrix",
        f"How far each row's method is ahead of each column's over {_pair_scope(c)}, with its "
        f"win-tie-loss record where that fits. Framed pairs differ significantly ({test}).",
        partial(pairwise_matrix, pairs, list(c.ranking.index), c.alpha, digits, quantity),
    )


def _pair_scope(c: Comparison) -> str:
    even = (c.pairs["datasets"] == len(c.complete)).all()
    return c.scope() if even else "all the datasets that both have"


def pairs_data(c: Comparison) -> pd.DataFrame:
    """Each pair once, in the study's order, with the two methods' means."""
    data = c.pairs.loc[list(combinations(c.methods, 2))]
    means = {
        f"{side}_mean": data.index.get_level_values(side).map(c.ranking["mean"])
        for side in data.index.names
    }
    return data.assign(**means)


def pairs_table(c: Comparison, name: str = "pairs", lead: str = "", holm: bool = True) -> Table:
    """The paper's Table 3, for any study."""
    data = pairs_data(c)
    metric = c.metric
    means = (c.ranking["mean"] * metric.scale).map(partial(number, digits=metric.digits))
    rows: dict[tuple[str, str], dict[str, str | Cell]] = {("Mean", ""): dict(means)}
    for pair in data.itertuples():
        method, rival = pair.Index
        measures = {
            "r": Cell(number(pair.error_ratio, 3), mark="†" if pair.zero_error else ""),
            "s": Cell(record(pair)),
            "p": Cell(p_value(pair.sign_p), bold=pair.sign_p < c.alpha),
        }
        if holm:
            measures["w"] = Cell(p_value(pair.holm_p), bold=pair.holm_p < c.alpha)
        for measure, cell in measures.items():
            rows.setdefault((method, measure), {})[rival] = cell
    shown = pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(rows), c.methods)
    notes = [
        "r: geometric mean over datasets of the row's error over the column's. s: the row's "
        "win-tie-loss record. p: exact two-sided sign test, ties dropped."
    ]
    if holm:
        notes.append("w: Wilcoxon's test, with Holm's correction over all pairs.")
    notes.append(f"Bold: significant at α = {c.alpha:g}.")
    if data["zero_error"].any():
        notes.append(ZERO_ERROR)
    return Table(
        name,
        f"{lead}Mean {metric.heading} over {c.scope()}, and each row's method against each "
        f"column's over {_pair_scope(c).replace(c.scope(), 'the same')}.",
        shown,
        data.reset_index(),
        " ".join(notes),
    )
