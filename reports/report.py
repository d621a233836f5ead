"""A study's report, built once and written in every form."""

from dataclasses import dataclass
from pathlib import Path

from plc.reports.results import ReportSettings, Results


@dataclass(frozen=True)
class Report:
    summary: str

    def write(self, folder: Path, n_jobs: int = 1) -> None:
        self.write_markdown(folder / "report.md")

    def write_markdown(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.summary, encoding="utf-8")


def build_report(results: Results, settings: ReportSettings) -> Report:
    means = results.scores.groupby("method", sort=False)[settings.metric].mean()
    return Report(means.to_string())
