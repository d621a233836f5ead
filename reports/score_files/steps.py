"""The way from cells to scores: each file is read alone, and then their splits are paired."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from plc._wording import listing
from plc.reports.results import ReportSettings, Results
from plc.reports.score_files import (
    cleaning,
    column_names,
    extra_rows,
    merging,
    metric_choice,
    metric_rows,
    other_tools,
    split_labels,
    units,
    unnamed_metric,
    wide,
)
from plc.reports.score_files.score_file import ScoreFile


def read_scores(
    tables: Mapping[str, pd.DataFrame],
    settings: ReportSettings,
    headings: Mapping[str, str] | None = None,
) -> tuple[Results, ReportSettings]:
    """Read tables of results in any layout, and settle the metric to report on.

    Parameters
    ----------
    tables
        The cells of each file, as text or typed, by the file's name.
    settings
        Its `metric` and `direction` choose among the files' metrics, or name an unnamed one.
    headings
        The files' own heading for any of our columns, as in `{"method": "learner"}`.

    Returns
    -------
    The results, whose notes tell of all that was left out or assumed, and the settings to report
    them with. Anything ambiguous raises a `ValueError` that names the cause.

    Examples
    --------
    >>> table = pd.DataFrame({"Error (%)": ["iris", "wine"], "svm": [4.0, 2.5], "knn": [5.0, 3.0]})
    >>> results, settings = read_scores({"table.csv": table}, ReportSettings())
    >>> settings.metric, len(results.scores)
    ('error_rate', 4)
    """
    files = _read_files(tables, settings, headings or {})
    notes: list[str] = []
    metric = metric_choice.choose(files, settings, notes)
    for file in files:
        metric_choice.keep_scored_datasets(file, metric)
        units.keep_standard_error(file, metric.name)
        column_names.note_unused(file)
    scores = merging.merge(files, notes)

    results = Results(scores, notes=[*_notes_of(files), *notes])
    return results, replace(settings, metric=metric_choice.as_setting(metric))


def tidy_scores(
    frame: pd.DataFrame,
    *,
    settings: ReportSettings | None = None,
    headings: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Check one table of results and bring it to the form of `Results.scores`.

    It reads what `read_scores` reads, and gives the notes as warnings.

    >>> tidy_scores(pd.DataFrame({"Dataset": ["a"], "Method": ["m"], "Accuracy (%)": [87.5]}))
      dataset method  accuracy
    0       a      m     0.875
    """
    [file] = _read_files({"scores": frame}, settings or ReportSettings(), headings or {})
    units.keep_standard_error(file, file.asked_for or file.metrics[0])
    scores = merging.merge([file], file.notes)
    for note in _notes_of([file]):
        warnings.warn(note, stacklevel=2)
    return scores


def _notes_of(files: list[ScoreFile]) -> list[str]:
    """Each note once, and with the files that it is about unless that is all of them."""
    notes = []
    for note in dict.fromkeys(note for file in files for note in file.notes):
        names = [file.name for file in files if note in file.notes]
        notes.append(note if len(names) == len(files) else f"{listing(names, most=3)}: {note}")
    return notes


def _read_files(
    tables: Mapping[str, pd.DataFrame], settings: ReportSettings, headings: Mapping[str, str]
) -> list[ScoreFile]:
    if not tables:
        raise ValueError("scores= names no file.")
    stems = [PurePath(name).stem for name in tables]
    labels = stems if len(set(stems)) == len(stems) else list(tables)
    files = [
        ScoreFile(name, label, tables[name], settings, headings)
        for name, label in zip(tables, labels, strict=True)
    ]
    for file in files:
        with file.named_in_errors(len(files) > 1):
            cleaning.clean(file)
    column_names.check_headings(headings, files)
    for file in files:
        with file.named_in_errors(len(files) > 1):
            _read_file(file)
    return files


def _read_file(file: ScoreFile) -> None:
    """Each step rewrites `file.table`, and adds to `file.notes`."""
    # The layout: a row per result, under our headings.
    column_names.rename(file)
    other_tools.translate(file)
    cleaning.fill_merged_cells(file)
    wide.to_long(file)
    extra_rows.drop_labelled(file)
    cleaning.check_names(file)
    metric_rows.spread(file)

    # The values: a column of checked numbers per metric.
    column_names.find_metrics(file)
    unnamed_metric.name_it(file)
    units.read_numbers(file)
    extra_rows.drop_computed(file)
    units.check_ranges(file)

    # The key: one row for each dataset, method and split.
    split_labels.settle(file)
