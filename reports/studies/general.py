"""The report of any comparison."""

from collections.abc import Iterator

from plc.reports.comparison import Comparison
from plc.reports.document import Block, Document, Heading
from plc.reports.results import ReportSettings, Results
from plc.reports.sections import across, chosen, curves, materials, per_dataset
from plc.reports.sections.answer import answer, coverage
from plc.reports.studies.one_table import OneTable


def document(results: Results, settings: ReportSettings) -> Document:
    full = results.at_full_size()
    c = Comparison(full, settings)
    test = settings.test
    if len(c.grid.datasets) == 1 and c.methods:
        table = OneTable(full, c)
        opening = list(table.answer())
        main = list(table.blocks())
        behind = [
            Heading("Further tables"),
            per_dataset.scores_table(c, test),
            *_one_by_one(c, test),
        ]
        behind += across.time_figure(c)
        corrected = table.winner is not None
    else:
        opening = list(answer(c, full))
        main = [Heading("Scores"), per_dataset.scores_table(c, test), *statistics(c, test)]
        behind = []
        corrected = False
    blocks = [
        *materials.gaps(results),
        *main,
        *curves.learning_curves(results, settings),
        *chosen.tuning_table(full),
        *materials.regions(results),
        *behind,
        *_error_ratios(c),
        *materials.data_and_methods(full, c, [test], corrected=corrected),
    ]
    return Document("Comparison of classifiers", [*opening, *coverage(c)], blocks)


def statistics(c: Comparison, test: str) -> Iterator[Block]:
    """All that the scores allow, after the table of the scores themselves."""
    if not c.rivals:
        return
    yield across.ranking_table(c)
    yield from across.time_figure(c)
    if c.several_datasets:
        yield Heading("Across datasets")
        yield from across.against_reference(c)
        yield from across.leader_without_each(c)
        yield from across.diagrams(c)
    if not c.per_dataset(test).empty:
        yield Heading("Dataset by dataset")
        yield from _one_by_one(c, test)


def _one_by_one(c: Comparison, test: str) -> Iterator[Block]:
    if c.rivals:
        yield from per_dataset.difference_figures(c, test)
        yield from per_dataset.test_tables(c, test)


def _error_ratios(c: Comparison) -> Iterator[Block]:
    """The PLC paper's measures. An error is a distance from perfect, which a metric may lack."""
    if c.rivals and c.metric.perfect is not None:
        yield Heading("Error ratios")
        if c.several_datasets:
            yield across.pairs_table(c)
        yield per_dataset.ratios_table(c)
