"""Anyone's tables of results as one checked, tidy frame. `steps` shows the whole way."""

from plc.reports.score_files.steps import read_scores, tidy_scores

__all__ = ["read_scores", "tidy_scores"]
