"""Statistics, tables and figures from a tidy frame of scores. Matplotlib loads only to draw."""

from plc.reports.comparison import best_method
from plc.reports.metrics import own_metric
from plc.reports.report import Report, build_report
from plc.reports.results import ReportSettings, Results
from plc.reports.score_files import read_scores, tidy_scores
from plc.reports.spreadsheet import spreadsheet_safe

__all__ = [
    "Report",
    "ReportSettings",
    "Results",
    "best_method",
    "build_report",
    "own_metric",
    "read_scores",
    "spreadsheet_safe",
    "tidy_scores",
]
