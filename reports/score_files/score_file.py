"""One table of results while it is being read, and the refusals that name a place in it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd

from plc.reports.metrics import Metric
from plc.reports.results import ReportSettings
from plc.reports.score_files import vocabulary
from plc.reports.score_files.vocabulary import NAMES, SPLITS, MetricHeading


@dataclass
class ScoreFile:
    """A table, what its reader asked for, and what has been learnt about it so far.

    Attributes
    ----------
    name, label
        The file's name for messages, and a shorter one for the report.
    headings
        The file's own heading for any of our columns, as the reader gave them.
    metrics
        The columns that hold scores.
    in_percent, negated
        The columns whose headings say so.
    errors_in_cells
        The columns whose headings say that a ± in their cells is a standard error.
    signs
        For a column, which way the file shows to be better: by an arrow, ranks or bold type.
    assumed
        Of `dataset` and `method`, those that the table does not name.
    """

    name: str
    label: str
    table: pd.DataFrame
    settings: ReportSettings
    headings: Mapping[str, str]
    notes: list[str] = field(default_factory=list)
    metrics: list[str] = field(default_factory=list)
    in_percent: set[str] = field(default_factory=set)
    negated: set[str] = field(default_factory=set)
    errors_in_cells: set[str] = field(default_factory=set)
    signs: dict[str, int] = field(default_factory=dict)
    assumed: set[str] = field(default_factory=set)

    @property
    def wanted(self) -> str:
        """`report.metric`, as it was typed."""
        metric = self.settings.metric
        return metric.name if isinstance(metric, Metric) else str(metric)

    @property
    def asked_for(self) -> str | None:
        """The column that `report.metric` names, if there is one."""
        spellings = [
            self.wanted,
            vocabulary.snake(self.wanted),
            vocabulary.metric_name(self.wanted),
        ]
        columns = [name for name in self.table if name not in (*NAMES, *SPLITS)]
        return next((name for name in spellings if name in columns), None)

    @property
    def has_ids(self) -> bool:
        """Whether this is a `scores.csv` of ours that identifies its data and its splits."""
        return {"split_id", "data_id", "repeat"} <= set(self.table)

    @property
    def is_ours(self) -> bool:
        """Whether this is a `scores.csv` of any release."""
        return self.has_ids or {"repeat", "n_test", "n_errors", "status"} <= set(self.table)

    def present(self, *columns: str) -> list[str]:
        return [name for name in columns if name in self.table]

    def learn(self, column: str, heading: MetricHeading) -> None:
        """Remember what a heading says about the numbers under it."""
        if heading.percent:
            self.in_percent.add(column)
        if heading.negated:
            self.negated.add(column)
        if heading.standard_error:
            self.errors_in_cells.add(column)
        if heading.sign:
            self.signs[column] = heading.sign

    def drop_rows(self, rows: pd.Series, note: str) -> None:
        if rows.any():
            self.table = self.table[~rows]
            self.notes.append(note)

    def refuse(self, rows: pd.Series, column: str, fault: str) -> None:
        """Raise if there are any such rows, naming the first and its value."""
        if rows.any():
            first = self.table[rows].iloc[0]
            value = "" if pd.isna(first[column]) else f": {first[column]}"
            raise ValueError(f"The {column} for {place(first)} {fault}{value}.")

    @contextmanager
    def named_in_errors(self, needed: bool) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            if not needed:
                raise
            raise ValueError(f"{self.name}: {error}") from error


def place(row: pd.Series) -> str:
    """Such as "dataset iris, method svm, fold 3"."""
    keys = [key for key in (*NAMES, *SPLITS) if key in row and pd.notna(row[key])]
    return ", ".join(f"{key} {row[key]}" for key in keys)
