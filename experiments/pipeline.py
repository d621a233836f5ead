"""The whole flow: plan, run what is not stored, collect, report."""

import hashlib
import io
import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import parallel_config

from plc._wording import listing
from plc.datasets import read_table
from plc.experiments.design.plan import Plan, plan, plan_forecast
from plc.experiments.design.study import Execution, Study
from plc.experiments.execution.pool import Pool, PoolBackend
from plc.experiments.execution.runner import Printed, run
from plc.experiments.progress import Display
from plc.experiments.results.collect import collect
from plc.experiments.results.output import LOG, Contents, Output, write
from plc.experiments.results.predictions import forecast_frame, write_predictions
from plc.experiments.results.store import Store, open_store
from plc.reports import Report, ReportSettings, Results, best_method, build_report, read_scores


@dataclass(frozen=True)
class ScoreFiles:
    paths: Sequence[Path]
    headings: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Job:
    subject: Study | ScoreFiles
    report: ReportSettings
    execution: Execution
    output: Output | None = None
    keep_predictions: bool = False


@dataclass
class Finished:
    results: Results
    settings: ReportSettings
    n_failed: int = 0
    summary: str = ""  # of the report, if the job has a folder to write it to
    parquet: bytes = b""  # the predictions, if the job keeps them
    forecaster: str | None = None  # the method that predicted the new rows

    @cached_property
    def report(self) -> Report:
        return build_report(self.results, self.settings)


@dataclass(frozen=True)
class _Shared:
    """What jobs that run together share."""

    execution: Execution
    pool: Pool
    store: Store
    display: Display


def run_jobs(jobs: Sequence[Job], display: Display) -> Iterator[Finished]:
    """Run the jobs together, so that they share the workers and any common cells."""
    for job in jobs:
        if job.output is not None:
            job.output.check(forecast=getattr(job.subject, "forecast", None) is not None)
    for execution, group in itertools.groupby(jobs, lambda job: job.execution):
        together = list(group)
        plans = {id(job): plan(job.subject) for job in together if isinstance(job.subject, Study)}
        with ExitStack() as stack:
            pool = stack.enter_context(closing(Pool()))
            store = stack.enter_context(open_store(execution.store if plans else None))
            shared = _Shared(execution, pool, store, display)
            series = [one for plan in plans.values() for one in (*plan.scored, *plan.drawn)]
            printed = run(series, store, execution, pool, display) if series else {}
            for job in together:
                if isinstance(job.subject, ScoreFiles):
                    yield _report_on_files(job, job.subject, shared)
                else:
                    yield _finish_study(job, plans[id(job)], printed, shared)


def _finish_study(job: Job, plan: Plan, printed: Printed, shared: _Shared) -> Finished:
    study = plan.study
    results = collect(plan, shared.store)
    done = Finished(results, job.report, int((results.scores["status"] != "ok").sum()))
    printed = {(d, m): text for (d, m), text in printed.items() if d in study.datasets}
    printed = {(d, m): text for (d, m), text in printed.items() if m in study.methods}
    contents = Contents(
        results,
        job.report,
        report=lambda: done.report,
        predictions=partial(write_predictions, plan, shared.store),
        rows_digest=_rows_digest(study),
        forecast=_forecast(study, done, shared),
        log="".join(f"==== {m} on {d} ====\n{text}\n" for (d, m), text in printed.items()),
    )
    if job.keep_predictions:
        file = io.BytesIO()
        write_predictions(plan, shared.store, file)
        done.parquet = file.getvalue()
        contents = replace(contents, predictions=lambda file: file.write(done.parquet))
    if printed:
        methods = listing(dict.fromkeys(method for _, method in printed))
        where = "a folder given as output=" if job.output is None else job.output.folder / LOG
        shared.display.say(f"what {methods} printed goes to {where}")
    _write(job, contents, done, shared)
    return done


def _report_on_files(job: Job, files: ScoreFiles, shared: _Shared) -> Finished:
    tables = {}
    for path in files.paths:
        tables[str(path)], notes = read_table(path, files.sheet, files.encoding)
        for note in notes:
            shared.display.complain(f"{path}: {note}")
    done = Finished(*read_scores(tables, job.report, files.headings))
    for note in done.results.notes:
        shared.display.complain(note)
    _write(job, Contents(done.results, done.settings, lambda: done.report), done, shared)
    return done


def _write(job: Job, contents: Contents, done: Finished, shared: _Shared) -> None:
    if job.output is not None:
        # Warm workers speed up the figures; cold ones would slow them down.
        n_jobs = max(shared.pool.n_idle, 1)
        with parallel_config(PoolBackend(shared.pool)):
            done.summary = write(contents, job.output, shared.display.complain, n_jobs)


def _forecast(study: Study, done: Finished, shared: _Shared) -> pd.DataFrame | None:
    """Fit the chosen method on all rows, as one more cell, and predict the new ones."""
    if study.forecast is None:
        return None
    [(name, dataset)] = study.datasets.items()
    method = study.forecast.method or best_method(done.results, done.settings)
    if method is None:
        shared.display.complain("no method finished, so the new rows were not predicted")
        return None
    series = plan_forecast(study, name, method, study.forecast.rows.X)
    shared.display.say(f"fitting {method} on all {len(dataset.y):,} rows, for the new ones")
    run([series], shared.store, shared.execution, shared.pool, shared.display)
    outcome = shared.store[series.key(series.splits[0])]
    if outcome.status != "ok":
        done.n_failed += 1
        return None
    done.forecaster = method
    return forecast_frame(study.forecast.rows, dataset.classes, outcome)


def _rows_digest(study: Study) -> str:
    rows = np.concatenate([np.asarray(dataset.rows) for dataset in study.datasets.values()])
    return hashlib.sha256(rows.tobytes()).hexdigest()
