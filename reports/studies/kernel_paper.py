"""The report on Ferreira and Amaral's paper."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from plc._wording import count, listing
from plc.reports import published
from plc.reports.comparison import Comparison
from plc.reports.document import Block, Document, Figure, Heading, Items, Paragraph, Table
from plc.reports.figures.papers import draws
from plc.reports.results import ReportSettings, Results
from plc.reports.sections import across, materials, per_dataset
from plc.reports.sections.answer import coverage
from plc.reports.statistics import denoise
from plc.reports.studies import general
from plc.reports.studies.claims import Claim, beats, beats_rule, claims_table, verdict_sentences
from plc.reports.wording import number, p_equals, signed, with_error

# The paper's name for the data of each of ours: both readings of its mixture face one figure.
PRINTED = {"salmon": "salmon", "mixture": "mixture", "mixture_symmetric": "mixture"}


def document(results: Results, settings: ReportSettings) -> Document:
    results, settings = published.in_papers_words(results, settings)
    if "KD" not in set(results.scores["method"]):
        return general.document(results, settings)
    c = Comparison(results, replace(settings, metric="error_rate", reference="KD"))
    datasets = [name for name in c.complete if name in PRINTED]
    if not (c.planned and c.rivals and datasets):
        return general.document(results, settings)
    metric = "error_rate" if settings.metric == "accuracy" else settings.metric
    chosen = replace(settings, metric=metric, reference=settings.reference or "KD")
    free = Comparison(results, chosen)

    paper = published.table("kernel_table1").set_index(["dataset", "method"]).iloc[:, 0].unstack()
    paper = paper.loc[[PRINTED[name] for name in datasets], ["LD", "QD", "KD"]].set_axis(datasets)
    errors = (100 * c.grid.splits).apply(denoise)
    claims = [_claim(c, errors, paper, name, rival) for rival in ("LD", "QD") for name in datasets]
    paper = paper.loc[:, paper.columns.isin(c.methods)]
    table = _table1(c, errors, paper)
    blocks: list[Block] = [
        Heading("Claims"),
        claims_table(claims, c.scope(datasets)),
        Paragraph(
            f"{beats_rule(f'{c.test_name(settings.test)}, α = {c.alpha:g}', c.alpha)} "
            f"{per_dataset.equivalence(c)}"
        ),
        *materials.gaps(results),
        Heading("Published against reproduced"),
        table,
        Figure(
            "published",
            "The test error over our draws, with the paper's one draw as a vertical line.",
            partial(draws, errors, paper),
        ),
        Heading("Choices that the paper leaves open"),
        Items(list(_choices(results, c, datasets))),
        Heading("All methods"),
        *_all_methods(free),
        *materials.regions(results),
        *materials.data_and_methods(results, free, [settings.test], across=False),
    ]
    title = "Does it hold? Kernel and classical methods in supervised learning"
    return Document(
        title, [*_answer(c, table.data), *verdict_sentences(claims), *coverage(c)], blocks
    )


def _choices(results: Results, c: Comparison, datasets: list[str]) -> Iterator[str]:
    bandwidth = results.settings_of("KD").get("bandwidth", "auto")
    selector = f"This run has bandwidth={bandwidth}."
    if bandwidth in ("auto", "plugin"):
        selector = (
            "Ours is the two-stage plug-in selector of a full matrix for each class, from the "
            "thesis that the paper cites."
        )
    yield f"The paper names no bandwidth selector. {selector}"
    readings = {"mixture": "is as printed", "mixture_symmetric": "is corrected"}
    if used := [f"{name} {text}" for name, text in readings.items() if name in datasets]:
        yield (
            "The second class's printed mean, (3/2, 1/2), breaks the mixture's symmetry and is "
            f"probably a misprint for (3/2, 3/2). {'; '.join(used)}."
        )
    fresh = [name for name in datasets if name in c.grid.independent]
    reused = [name for name in datasets if name not in fresh]
    kinds = []
    if fresh:
        kinds.append(f"a fresh sample of {listing(fresh, 'or')}, so that tests need no correction")
    if reused:
        kinds.append(f"a new split of the same rows of {listing(reused, 'or')}")
    yield f"The paper reports one draw. Each of ours is {'; or '.join(kinds)}."


def _claim(
    c: Comparison, errors: pd.DataFrame, paper: pd.DataFrame, name: str, rival: str
) -> Claim:
    printed = f"{paper['KD'][name]}% against {paper[rival][name]}%, in one draw."
    claim = Claim(f"KD beats {rival} on {name}", printed)
    tests = c.per_dataset(c.settings.test)
    if (name, rival) not in tests.index:
        return claim
    test = tests.loc[name, rival]
    rows = errors.loc[name]
    ours = (
        f"{rows['KD'].mean():.1f}% against {rows[rival].mean():.1f}%; lower in "
        f"{(rows['KD'] < rows[rival]).sum()} and higher in {(rows['KD'] > rows[rival]).sum()} of "
        f"{count(len(rows), 'draw')}; {p_equals(test.p)}; P(better) {test.better:.2f}."
    )
    return replace(claim, ours=ours, verdict=beats(test, c.alpha))


def _table1(c: Comparison, errors: pd.DataFrame, paper: pd.DataFrame) -> Table:
    rows = {}
    for (name, method), value in paper.stack().items():
        ours = errors.loc[name, method]
        rows[name, method] = {
            "error_percent": ours.mean(),
            "deviation": ours.std(),
            "low": ours.quantile(c.alpha / 2),
            "high": ours.quantile(1 - c.alpha / 2),
            "published": value,
            "difference": ours.mean() - value,
            "share_as_low": (ours <= value).mean(),
        }
    data = pd.DataFrame.from_dict(rows, "index").rename_axis(["dataset", "method"])
    shown = [
        {
            "Ours": with_error(number(row.error_percent, 1), row.deviation, 1),
            f"Middle {100 * (1 - c.alpha):g}%": f"{row.low:.0f} to {row.high:.0f}",
            "Paper": number(row.published, 0),
            "Diff.": signed(row.difference, 1),
            "Draws as low (%)": number(100 * row.share_as_low, 1),
        }
        for row in data.itertuples()
    ]
    return Table(
        "table1",
        f"Test error (%) on {c.scope(paper.index)}, beside the paper's Table 1: mean ± standard "
        f"deviation over {count(c.grid.n_splits.max(), 'draw')}.",
        pd.DataFrame(shown, data.index).rename_axis(["Dataset", "Method"]),
        data.reset_index(),
        "The last column is the share of our draws with an error at or below the paper's.",
    )


def _answer(c: Comparison, data: pd.DataFrame) -> Iterator[str]:
    usual = data["published"].between(data["low"], data["high"])
    counts = usual.groupby(data["dataset"], sort=False).agg(["sum", "size"])
    places = listing(f"{inside} of {n} on {name}" for name, inside, n in counts.itertuples())
    yield (
        f"The paper reports one draw, and we made {c.grid.n_splits.max()}. Of its error rates, "
        f"{places} lie within the middle {100 * (1 - c.alpha):g}% of ours."
    )


def _all_methods(c: Comparison) -> Iterator[Block]:
    yield per_dataset.scores_table(c, c.settings.test)
    if c.rivals:
        yield across.ranking_table(c)
        yield from across.time_figure(c)
        yield from per_dataset.difference_figures(c, c.settings.test)
        yield from per_dataset.test_tables(c, c.settings.test)
        yield per_dataset.ratios_table(c)
