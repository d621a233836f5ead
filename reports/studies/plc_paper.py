"""The report on Al-Ani and Atiya's paper."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from plc._wording import listing
from plc.reports import published
from plc.reports.comparison import Comparison
from plc.reports.document import Block, Document, Figure, Heading, Items, Paragraph
from plc.reports.figures.papers import published_against_reproduced
from plc.reports.figures.regions import dataset
from plc.reports.results import ReportSettings, Results
from plc.reports.score_files import tidy_scores
from plc.reports.sections import across, materials, per_dataset
from plc.reports.sections.answer import coverage, power
from plc.reports.studies import general, plc_choices, plc_claims, plc_tables
from plc.reports.studies.claims import claims_table, verdict_sentences
from plc.reports.wording import signed


def document(results: Results, settings: ReportSettings) -> Document:
    results, settings = published.in_papers_words(results, settings)
    table2 = Results(tidy_scores(published.table("plc_table2")))
    if (ours := _like_for_like(results, table2, settings)) is None:
        return general.document(results, settings)
    paper = Comparison(table2.only(ours.complete), ours.settings)
    hidden = {plc_claims.FIXED_K} - {settings.reference}  # run only for the sake of its claims
    study = results.only(methods=set(results.scores["method"]) - hidden)
    c = Comparison(study, replace(settings, reference=settings.reference or "PLC"))

    claims = list(plc_claims.claims(ours, paper, results.only(ours.complete)))
    cells = plc_tables.cells(ours, paper)
    blocks = [
        Heading("Claims"),
        claims_table(claims, ours.scope()),
        Paragraph(
            "The evidence gives PLC's lead in mean accuracy, its win-tie-loss record, Wilcoxon's p "
            "after Holm's correction, and the Bayesian probabilities that it is better or worse. "
            f"{per_dataset.equivalence(ours)} The published side is computed in the same way from "
            "the paper's tables, on the same datasets. The rules:"
        ),
        Items(plc_claims.rules(settings.alpha)),
        *materials.gaps(results),
        Heading("The paper's tables"),
        *_tables(results, c),
        *plc_tables.times_table(ours),
        Heading("Published against reproduced"),
        *_agreement(cells, ours),
        *plc_tables.marks(ours),
        *plc_tables.pairs_tables(ours, paper),
        *plc_choices.choices(results, ours.complete),
        Heading("Ranks and costs"),
        *general.statistics(c, "corrected"),
        *([per_dataset.ratios_table(c)] if c.rivals else []),
        *materials.regions(results),
        *materials.data_and_methods(results, c, ["paired", "corrected"]),
    ]
    distances = cells["difference"].abs().groupby("method").median()
    agreement = (
        f"On {ours.scope()}, PLC's mean accuracy is {ours.metric.show(ours.ranking['mean']['PLC'])}"
        f" against the paper's {ours.metric.show(paper.ranking['mean']['PLC'])}, and the methods' "
        f"median distances from its Table 2 are {distances.min():.1f} to {distances.max():.1f} "
        "points."
    )
    title = "Does it hold? Pattern classification using a penalized likelihood method"
    return Document(
        title, [agreement, *verdict_sentences(claims), *power(ours), *coverage(c)], blocks
    )


def _like_for_like(
    results: Results, table2: Results, settings: ReportSettings
) -> Comparison | None:
    """PLC against the paper's other methods, on those of its datasets that they all completed."""
    datasets, methods = (table2.scores[key].unique() for key in ("dataset", "method"))
    known = results.only(datasets, methods)
    if "PLC" not in set(known.scores["method"]):
        return None
    settings = replace(settings, metric="accuracy", reference="PLC")
    c = Comparison(known, settings)
    if not (c.planned and c.rivals):
        return None
    left_out = {name: "" for name in datasets if name not in c.complete}
    return Comparison(replace(known.only(c.complete, c.methods), missing=left_out), settings)


def _tables(results: Results, c: Comparison) -> Iterator[Block]:
    if results.datasets is not None:
        yield plc_tables.datasets_table(results.datasets, c)
    if results.points is not None and len(
        spirals := results.points.query("dataset == 'two_spirals'")
    ):
        yield Figure(
            "figure1", "The two spirals, as in the paper's Figure 1.", partial(dataset, spirals)
        )
    yield per_dataset.scores_table(c, c.settings.test, as_published=True)
    if c.rivals:
        yield across.pairs_table(c, "table3", "As in the paper's Table 3. ", holm=False)


def _agreement(cells: pd.DataFrame, c: Comparison) -> Iterator[Block]:
    largest = cells["difference"][cells["difference"].abs().nlargest(5).index]
    named = listing(
        f"{method} on {name} ({signed(gap, 1)})" for (name, method), gap in largest.items()
    )
    yield Paragraph(
        f"Of {len(cells)} cells, {cells['differs'].sum()} differ from the published value by more "
        f"than the choice of splits explains. The largest differences, in points, are {named}."
    )
    caption = (
        f"Each cell of Table 2 on {c.scope()}, published and reproduced, with standard errors."
    )
    yield Figure("published", caption, partial(published_against_reproduced, cells.reset_index()))
    yield plc_tables.cells_table(cells, c)
