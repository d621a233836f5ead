"""The whole flow: plan, run what is not stored, collect, report."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from joblib import parallel_config

from plc.datasets import read_table
from plc.experiments.collect import collect
from plc.experiments.fingerprint import Fingerprints
from plc.experiments.output import Output, write
from plc.experiments.plan import plan
from plc.experiments.pool import Pool, PoolBackend
from plc.experiments.progress import Display
from plc.experiments.runner import run
from plc.experiments.store import open_store
from plc.experiments.study import Execution, Study
from plc.reports import ReportSettings, Results, tidy_scores


@dataclass(frozen=True)
class Job:
    subject: Study | Path  # what to run, or a file of scores to report on
    report: ReportSettings
    execution: Execution
    output: Output | None = None


@dataclass(frozen=True)
class Finished:
    results: Results
    summary: str  # of the report, if the job has a folder to write it to
    n_failed: int


def run_jobs(jobs: Sequence[Job], display: Display) -> Iterator[Finished]:
    """Run the jobs together, so that they share the workers and any common cells."""
    for execution, group in itertools.groupby(jobs, lambda job: job.execution):
        together = list(group)
        with closing(Pool()) as pool:
            studies = [job.subject for job in together if isinstance(job.subject, Study)]
            ran = iter(_run_studies(studies, execution, pool, display) if studies else [])
            for job in together:
                subject, summary = job.subject, ""
                results = (
                    next(ran) if isinstance(subject, Study) else _read_results(subject, display)
                )
                if job.output is not None:
                    # Warm workers speed up the figures; cold ones would slow them down.
                    with parallel_config(PoolBackend(pool)):
                        summary = write(results, job.report, job.output, max(pool.n_idle, 1))
                failed = isinstance(subject, Study) and (results.scores["status"] != "ok").sum()
                yield Finished(results, summary, int(failed))


def _run_studies(
    studies: Sequence[Study], execution: Execution, pool: Pool, display: Display
) -> list[Results]:
    fingerprints = Fingerprints()
    plans = [plan(study, fingerprints) for study in studies]
    series = [series for plan in plans for series in (*plan.scored, *plan.drawn)]
    with open_store(execution.store) as store:
        run(series, store, execution, pool, display)
        return [collect(plan, store) for plan in plans]


def _read_results(path: Path, display: Display) -> Results:
    frame, notes = read_table(path)
    for note in notes:
        display.complain(f"{path}: {note}")
    cells = frame.astype(object).map(
        lambda cell: cell.strip() or None if isinstance(cell, str) else cell
    )
    return Results(tidy_scores(cells))
