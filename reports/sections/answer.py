"""The sentences that open a comparison, and those that say what any report covers."""

from collections.abc import Iterator

from plc.reports import statistics
from plc.reports.comparison import Comparison
from plc.reports.wording import count, listing, ordinal, p_equals

TEST_NAMES = {"paired": "paired t-test", "corrected": "corrected resampled t-test"}


def answer(c: Comparison) -> Iterator[str]:
    if not c.methods:
        yield f"No method has a complete {c.metric.label} result on any dataset."
        return
    yield _leader(c)
    if not c.rivals:
        return
    if c.several_datasets:
        yield from _across_datasets(c)
    else:
        yield "One dataset says nothing about others, so no test across datasets was made."
    yield _on_each_dataset(c)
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


def _leader(c: Comparison) -> str:
    ranking, metric = c.ranking, c.metric
    first, several = ranking.index[0], len(c.complete) > 1
    where = count(len(c.complete), "dataset") if several else c.complete[0]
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
    if c.friedman is not None:
        finding = "finds" if c.friedman < c.alpha else "does not show"
        yield f"Friedman's test {finding} that the methods differ ({p_equals(c.friedman)})."


def _on_each_dataset(c: Comparison) -> str:
    tests = c.per_dataset(c.settings.test)
    if not tests.empty:
        decisions = tests["decision"]
        return (
            f"On single datasets, {c.reference} is significantly better in {(decisions > 0).sum()} "
            f"and worse in {(decisions < 0).sum()} of {count(len(tests), 'comparison')} "
            f"({TEST_NAMES[c.settings.test]})."
        )
    if c.grid.n_splits.max() < 2:
        return "Tests on single datasets need the scores of two or more splits."
    return (
        "The corrected test on single datasets needs the columns n_train and n_test: add them, or "
        "set report.test=paired if the splits do not overlap."
    )


def coverage(c: Comparison) -> Iterator[str]:
    """What is missing from the comparison, if anything."""
    grid = c.grid
    if c.missing:
        names = listing(c.missing, most=5)
        yield f"Not available, and left out of every table: {names}."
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
