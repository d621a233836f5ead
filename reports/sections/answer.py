"""The sentences that open a comparison, and those that say what any report covers."""

from collections.abc import Iterator

import pandas as pd

from plc._wording import count, listing
from plc.reports import statistics
from plc.reports.comparison import Comparison
from plc.reports.results import Results
from plc.reports.wording import ordinal

_MOST_NAMES = 7  # in one sentence
_MOST_LABELS = 3  # beyond, the table of datasets names them


def answer(c: Comparison, results: Results) -> Iterator[str]:
    if not c.methods:
        yield f"No method has a complete {c.metric.label} result on any dataset."
        return
    yield _leader(c, _labels(results, c))
    if not c.rivals:
        return
    yield from _leads(c)
    if c.several_datasets:
        yield from _across_datasets(c)
    yield from _on_each_dataset(c)
    if c.versus["decision"].any() and (pivotal := pivotal_datasets(c)) is not None:
        changed = [rival for rival in c.rivals if pivotal[rival]]
        yield (
            f"Leaving out one dataset can change the conclusion about {listing(changed, most=4)}."
            if changed
            else "No conclusion across datasets depends on any one of them."
        )


def pivotal_datasets(c: Comparison) -> dict[str, list[str]] | None:
    """For each rival, the datasets without which the decision is another."""
    if c.without_each is None:
        return None
    changed = c.without_each != c.versus["decision"]
    return {rival: list(changed.index[changed[rival]]) for rival in c.rivals}


def _labels(results: Results, c: Comparison) -> str:
    """What was predicted, if that can be said briefly."""
    about = [results.about(name) for name in c.complete]
    labels = list(dict.fromkeys(row["target"] for row in about if row))
    return f" (predicting {listing(labels)})" if 0 < len(labels) <= _MOST_LABELS else ""


def _leader(c: Comparison, labels: str) -> str:
    ranking = c.ranking
    metric = c.metric
    first = ranking.index[0]
    several = len(c.complete) > 1
    where = (count(len(c.complete), "dataset") if several else c.complete[0]) + labels
    score = f"a mean {metric.label} of {metric.show(ranking['mean'][first])}"
    if not c.rivals:
        return f"On {where}, {first} has {score}. There is no other method to compare it with."
    leaders = list(ranking.index[ranking["rank"] == ranking["rank"][first]])
    rank = f" (mean rank {ranking['rank'][first]:.2f})" if several else ""
    text = f"Of {len(ranking)} methods on {where}, " + (
        f"{first} ranks first{rank}, with {score}."
        if len(leaders) == 1
        else f"{listing(leaders, most=4)} share the first rank{rank}; {first} has {score}."
    )
    merit = statistics.denoise(metric.sign * ranking["mean"])
    if (best := ranking.index[merit.argmax()]) != first:
        text += f" The best mean, {metric.show(ranking['mean'][best])}, belongs to {best}."
    if c.reference not in leaders:
        row = ranking.loc[c.reference]
        place = 1 + (ranking["rank"] < row["rank"]).sum()
        text += f" The reference, {c.reference}, ranks {ordinal(place)}, "
        text += f"with {metric.show(row['mean'])}."
    return text


def _leads(c: Comparison) -> Iterator[str]:
    gains = c.versus["gain"]

    def sizes(gaps: pd.Series) -> str:
        shown = [f"{name} by {c.metric.show_difference(gap)}" for name, gap in gaps.items()]
        shown[1:] = [text.removesuffix(c.metric.points) for text in shown[1:]]
        return listing(shown, most=_MOST_NAMES)

    ahead = gains[gains > 0].sort_values()
    behind = (-gains[gains < 0]).sort_values(ascending=False)
    if len(ahead):
        yield f"On average, {c.reference} leads {sizes(ahead)}."
    if len(behind):
        yield f"{'It' if len(ahead) else f'On average, {c.reference}'} trails {sizes(behind)}."


def power(c: Comparison) -> Iterator[str]:
    if c.powerless:
        yield (
            f"With {count(c.versus['datasets'].max(), 'dataset')} and "
            f"{count(len(c.family), 'comparison')}, no result could have reached α = {c.alpha:g} "
            f"across datasets, not even a win on every one: that takes {c.datasets_needed} "
            "datasets. This is no evidence that the methods are alike."
        )


def _across_datasets(c: Comparison) -> Iterator[str]:
    yield from power(c)
    if not c.powerless:
        phrases = {
            1: "significantly better than",
            -1: "significantly worse than",
            0: "not significantly different from",
        }
        found = [
            f"{phrase} {listing(rivals, most=7)}"
            for decision, phrase in phrases.items()
            if (rivals := list(c.versus.index[c.versus["decision"] == decision]))
        ]
        yield (
            f"Across datasets, {c.reference} is {'; '.join(found)} "
            f"(Wilcoxon's test with Holm's correction, α = {c.alpha:g})."
        )


def _on_each_dataset(c: Comparison) -> Iterator[str]:
    tests = c.per_dataset(c.settings.test)
    if tests.empty:
        yield c.why_untested
        return
    if c.several_datasets and not c.powerless:  # the tests across datasets say more
        return
    clauses = []
    for decision, side in (1, "ahead of"), (-1, "behind"):
        found = tests[tests["decision"] == decision].reset_index()
        by_datasets: dict[str, list[str]] = {}
        for rival, rows in found.groupby("rival", sort=False):
            everywhere = len(rows) == len(c.grid.datasets) > 1
            where = "every dataset" if everywhere else listing(rows["dataset"], most=3)
            by_datasets.setdefault(where, []).append(str(rival))
        clauses += [
            f"{side} {listing(rivals, most=4)} on {where}" for where, rivals in by_datasets.items()
        ]
    test = c.test_name(c.settings.test)
    if clauses:
        yield f"On single datasets, {c.reference} is significantly {'; '.join(clauses)} ({test})."
    else:
        yield f"On no single dataset does {c.reference} differ significantly from another ({test})."


def coverage(c: Comparison) -> Iterator[str]:
    """What is missing from the comparison, if anything."""
    grid = c.grid
    if c.missing:
        names = listing(c.missing, most=5)
        yield f"Not available, and left out of every table: {names}."
    yield from _about_the_data(c)
    if failed := int((grid.scores["status"] != "ok").sum()):
        yield f"{failed:,} of {count(len(grid.scores), 'fit')} failed or timed out."
    if absent := [method for method in grid.methods if method not in c.methods]:
        yield f"Not compared, for want of {c.metric.label} results: {listing(absent, most=5)}."
    if c.methods and (partial := [name for name in grid.datasets if name not in c.complete]):
        yield (
            f"Means and ranks leave out {listing(partial, most=5)}, where a method has no result; "
            "each pair of methods is compared on all the datasets that both have."
        )
    if grid.unshared.any():
        yield (
            f"Left out because not every method has them: {count(grid.unshared.sum(), 'split')} of "
            f"{listing(grid.unshared.index[grid.unshared > 0], most=5)}."
        )


def _about_the_data(c: Comparison) -> Iterator[str]:
    about = {name: row for name in c.grid.datasets if (row := c.results.about(name))}
    if cut := [name for name, row in about.items() if row["sampled_from"]]:
        yield f"Cut to a sample of {about[cut[0]]['n_rows']:,} rows: {listing(cut, most=5)}."
    if divided := [name for name, row in about.items() if row["groups_divided"]]:
        yield (
            f"The given splits of {listing(divided, most=5)} put rows with the same "
            f"{about[divided[0]]['groups']} on both sides, which can flatter every method."
        )
    untested = [
        label if len(about) == 1 else f"{label} of {name}"
        for name, row in about.items()
        for label in row["untested"]
    ]
    if untested:
        yield (
            f"No split tests the class {listing(untested, 'or', most=4)}; in means over classes, "
            "such a class counts as never recognised."
        )
