"""The whole flow: plan, run what is not stored, collect, report."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from plc.datasets import read_table
from plc.experiments.collect import collect
from plc.experiments.fingerprint import Fingerprints
from plc.experiments.output import Output, write
from plc.experiments.plan import plan
from plc.experiments.progress import Display
from plc.experiments.runner import run
from plc.experiments.store import open_store
from plc.experiments.study import Execution, Study
from plc.reports import ReportSettings, Results, tidy_scores


@dataclass(frozen=True)
class Job:
    study: Study | None  # None for a report on a file of scores
    report: ReportSettings
    execution: Execution
    output: Output


def run_studies(studies: Sequence[Study], execution: Execution, display: Display) -> list[Results]:
    """Run the studies together, so that they share the workers and any common cells."""
    fingerprints = Fingerprints()
    plans = [plan(study, fingerprints) for study in studies]
    with open_store(execution.store) as store:
        run([s for plan in plans for s in (*plan.scored, *plan.drawn)], store, execution, display)
        return [collect(plan, store) for plan in plans]


def run_jobs(jobs: Sequence[Job], display: Display) -> Iterator[tuple[Job, str, int]]:
    """Fill each job's folder, and yield the job, its summary and its number of failed cells."""
    for execution, group in itertools.groupby(jobs, lambda job: job.execution):
        together = list(group)
        studies = [job.study for job in together if job.study is not None]
        finished = iter(run_studies(studies, execution, display) if studies else [])
        for job in together:
            if job.output.source is not None:
                results, n_failed = _read_results(job.output.source, display), 0
            else:
                results = next(finished)
                n_failed = int((results.scores["status"] != "ok").sum())
            yield job, write(results, job.report, job.output, execution.cores), n_failed


def _read_results(path: Path, display: Display) -> Results:
    frame, notes = read_table(path)
    for note in notes:
        display.complain(f"{path}: {note}")
    cells = frame.astype(object).map(
        lambda cell: cell.strip() or None if isinstance(cell, str) else cell
    )
    return Results(tidy_scores(cells))
