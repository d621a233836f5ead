"""The report on Al-Ani and Atiya's paper."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from plc.reports import published
from plc.reports.comparison import Comparison
from plc.reports.document import Block, Document, Figure, Heading, Items, Paragraph
from plc.reports.figures.papers import published_against_reproduced
from plc.reports.figures.regions import dataset
from plc.reports.results import ReportSettings, Results
from plc.reports.scores import tidy_scores
from plc.reports.sections import across, materials, per_dataset
from plc.reports.sections.answer import coverage
from plc.reports.studies import general, plc_claims, plc_tables
from plc.reports.studies.claims import claims_table, tally
from plc.reports.wording import listing, signed

INFERRED = {
    None: [
        "Each feature is scaled to [0, 1] on the training part. The paper asks only for a suitable "
        "range; this one brings Parzen, which has no free parameter, closest to Table 2.",
        "The splits are stratified, because Table 2's means imply test parts of 20% of each class.",
        "The neighbourhood Q of Eq. 15 is the 3 nearest training rows. The paper gives no size.",
    ],
    "bands": ["The columns and rows kept of bands fit Table 1, as other selections would."],
    "mammographic": [
        "The paper's rule for missing values leaves 830 rows of mammographic, not 814."
    ],
    "hill_valley": [
        "Of the four files of hill_valley, ours is closest in balance and KNN accuracy."
    ],
    "tic_tac_toe": [
        "tic_tac_toe is coded o = 1, x = 2, b = 3, the order that matches KNN's accuracy."
    ],
}


def document(results: Results, settings: ReportSettings) -> Document:
    table2 = tidy_scores(published.table("plc_table2"))
    named, settings = published.in_papers_words(results, settings)
    study = replace(named, scores=named.scores[named.scores["method"] != plc_claims.FIXED_K])
    as_published = replace(settings, metric="accuracy", reference="PLC")

    # The claims and the published figures concern only the paper's methods and datasets.
    known = _among(study.scores, table2["dataset"], table2["method"])
    if "PLC" not in set(known["method"]):
        return general.document(named, settings)
    ours = Comparison(replace(study, scores=known), as_published)
    if not (ours.planned and ours.rivals):
        return general.document(named, settings)
    paper = Comparison(Results(_among(table2, ours.complete, table2["method"])), as_published)
    like = Comparison(
        replace(study, scores=_among(known, ours.complete, ours.methods), missing=_left_out(ours)),
        as_published,
    )
    whole = ours if len(known) == len(study.scores) else Comparison(study, as_published)
    chosen = replace(settings, reference=settings.reference or "PLC")
    free = whole if chosen == as_published else Comparison(study, chosen)

    claims = list(
        plc_claims.claims(
            like,
            paper,
            replace(named, scores=_among(named.scores, ours.complete, ["PLC", plc_claims.FIXED_K])),
        )
    )
    cells = plc_tables.cells(like, paper)
    blocks = [
        Heading("Claims"),
        claims_table(claims, like.scope()),
        Paragraph(
            "Each line of evidence gives PLC's lead in mean accuracy, its win-tie-loss record, "
            "Wilcoxon's p after Holm's correction, and the Bayesian probabilities that it is better "
            f"or worse. {per_dataset.equivalence(like)} The published side is computed in the same "
            "way from the paper's tables, on the same datasets. The rules:"
        ),
        Items(plc_claims.rules(settings.alpha)),
        *materials.gaps(named),
        Heading("The paper's tables"),
        *_tables(named, whole),
        Heading("Published against reproduced"),
        *_agreement(cells, like),
        *plc_tables.marks(like),
        *plc_tables.pairs_tables(like, paper),
        *_inferred(like.complete),
        Heading("Ranks and costs"),
        *general.statistics(free, pairs=False),
        *materials.regions(named),
        *materials.data_and_methods(named, free, ["paired", "corrected"]),
    ]
    distances = cells["difference"].abs().groupby("method").median()
    agreement = (
        f"On {like.scope()}, each method's median distance from the paper's Table 2 is "
        f"{distances.min():.1f} to {distances.max():.1f} points of accuracy."
    )
    title = "Does it hold? Pattern classification using a penalized likelihood method"
    return Document(title, [agreement, *tally(claims), *coverage(whole)], blocks)


def _among(scores: pd.DataFrame, datasets: object, methods: object) -> pd.DataFrame:
    return scores[scores["dataset"].isin(datasets) & scores["method"].isin(methods)]


def _left_out(c: Comparison) -> dict[str, str]:
    return {name: "" for name in published.table("plc_table1")["dataset"] if name not in c.complete}


def _tables(results: Results, c: Comparison) -> Iterator[Block]:
    if results.datasets is not None:
        yield plc_tables.datasets_table(results.datasets, c)
    if results.points is not None and len(
        spirals := results.points.query("dataset == 'two_spirals'")
    ):
        yield Figure("figure1", "The paper's Figure 1: the two spirals.", partial(dataset, spirals))
    yield per_dataset.scores_table(c, "paired", "table2", "The paper's Table 2, reproduced. ")
    yield across.pairs_table(c, "table3", "The paper's Table 3, reproduced. ", holm=False)
    yield from plc_tables.times_table(c)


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


def _inferred(datasets: list[str]) -> Iterator[Block]:
    yield Heading("Choices inferred from the paper's figures")
    yield Paragraph(
        "The paper leaves these open. The study's defaults were picked with its figures in view, so "
        "agreement with Table 2 is not a fully independent check."
    )
    yield Items([text for name in (None, *datasets) for text in INFERRED.get(name, [])])
    yield Paragraph(
        "The paper also gives no λ and no first K; the defaults are 1 and 5. It re-chooses K in "
        "every sweep, which need not converge, so by default K is held after five sweeps. The study "
        "plc_ablation measures these choices, and the iteration exactly as printed."
    )
