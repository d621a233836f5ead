"""A study's report, built once and written in every form."""

from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from plc.reports.document import CitedParagraph, Document, Figure, Table
from plc.reports.figures import canvas
from plc.reports.folder import Folder
from plc.reports.render import html, latex, markdown
from plc.reports.results import ReportSettings, Results
from plc.reports.spreadsheet import spreadsheet_safe
from plc.reports.studies import general, kernel_paper, plc_ablation, plc_paper

FIXED_FILES = ("report.md", "report.html", "report.tex", "methods.tex", "references.bib")
BUILDERS = {
    "comparison": general.document,
    "plc_paper": plc_paper.document,
    "kernel_paper": kernel_paper.document,
    "plc_ablation": plc_ablation.document,
}


@dataclass(frozen=True, repr=False)
class Report:
    """What `build_report` returns. Nothing is drawn until it is written."""

    document: Document

    def __repr__(self) -> str:
        return f"{self.document.title}\n{self.summary}"

    @property
    def summary(self) -> str:
        """The opening answer, as plain text."""
        return " ".join(self.document.answer)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The unrounded data of each table, by the name of its files."""
        return {
            block.name: block.data for block in self.document.blocks if isinstance(block, Table)
        }

    @property
    def _figures(self) -> list[Figure]:
        return [block for block in self.document.blocks if isinstance(block, Figure)]

    def write(self, folder: Path | str | Folder, n_jobs: int = 1) -> None:
        """Write report.md, .html and .tex, tables/, figures/, methods.tex and references.bib.

        A file of the user's own is never replaced, and an edited one of ours is first renamed.
        """
        target = folder if isinstance(folder, Folder) else Folder(Path(folder))
        with target.draft() as draft:
            self._write_files(draft, n_jobs)

    def _write_files(self, folder: Path, n_jobs: int) -> None:
        (folder / "tables").mkdir()
        canvas.save(self._figures, folder / "figures", ["svg", "pdf"], n_jobs)
        texts = {
            "report.md": markdown.document(self.document, "figures", "svg"),
            "report.html": html.document(self.document, folder / "figures"),
            "report.tex": latex.document(self.document),
        }
        for block in self.document.blocks:
            if isinstance(block, Table):
                csv = spreadsheet_safe(block.data).to_csv(
                    index=False, float_format="%.10g", lineterminator="\n"
                )
                texts[f"tables/{block.name}.csv"] = csv
                texts[f"tables/{block.name}.md"] = markdown.table(block) + "\n"
                texts[f"tables/{block.name}.tex"] = latex.table(block)
            elif isinstance(block, CitedParagraph):
                texts["methods.tex"] = latex.cited_paragraph(block)
                texts["references.bib"] = block.bibtex
        for name, text in texts.items():
            (folder / name).write_text(text, encoding="utf-8")

    def write_markdown(self, path: Path | str) -> None:
        """Write the Markdown alone, with small images in a folder of the same name beside it."""
        path = Path(path)
        canvas.save(self._figures, path.parent / path.stem, ["png"])
        path.write_text(markdown.document(self.document, quote(path.stem), "png"), encoding="utf-8")


def build_report(results: Results, settings: ReportSettings | None = None) -> Report:
    """Analyse the results. Raises `ValueError` if they cannot support the settings.

    Examples
    --------
    >>> scores = pd.DataFrame({"dataset": "iris", "method": ["a", "b"], "accuracy": [0.9, 0.8]})
    >>> build_report(Results(scores)).tables["ranking"]
      method  mean_rank  accuracy
    0      a        1.0       0.9
    1      b        2.0       0.8
    """
    settings = settings or ReportSettings()
    if settings.kind != "comparison":  # only that one has learning curves
        results = results.at_full_size()
    document = BUILDERS[settings.kind](results, settings)
    return Report(replace(document, title=str(settings.title or document.title)))
