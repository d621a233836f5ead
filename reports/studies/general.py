"""The report of any comparison."""

from collections.abc import Iterator

from plc.reports.comparison import Comparison
from plc.reports.document import Block, Document, Heading
from plc.reports.results import ReportSettings, Results
from plc.reports.sections import across, materials, per_dataset
from plc.reports.sections.answer import answer, coverage


def document(results: Results, settings: ReportSettings) -> Document:
    c = Comparison(results, settings)
    blocks = [
        *materials.gaps(results),
        Heading("Scores"),
        per_dataset.scores_table(c, settings.test),
        *statistics(c, settings.test),
        *materials.regions(results),
        *materials.data_and_methods(results, c, [settings.test]),
    ]
    return Document("Comparison of classifiers", [*answer(c), *coverage(c)], blocks)


def statistics(c: Comparison, test: str, pairs: bool = True) -> Iterator[Block]:
    """All that the scores allow, after the table of the scores themselves."""
    if not c.rivals:
        return
    yield from across.ranking(c)
    if c.several_datasets:
        yield Heading("Across datasets")
        yield from across.against_reference(c)
        yield from across.leader_without_each(c)
        yield from across.diagrams(c)
        if pairs:
            yield across.pairs_table(c)
    yield Heading("Dataset by dataset")
    yield from per_dataset.difference_figures(c, test)
    yield from per_dataset.details(c, test)
