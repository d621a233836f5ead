"""Running one study for `compare`, or one for each point of a sweep."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import clone

from plc.experiments.api.portable import Origin, config_of
from plc.experiments.api.result import Result
from plc.experiments.checks import check_choice
from plc.experiments.design import traits
from plc.experiments.design.plain import plain
from plc.experiments.design.study import Execution, Study
from plc.experiments.design.tuning import choices
from plc.experiments.pipeline import Job, run_jobs
from plc.experiments.progress import Display
from plc.experiments.rerun import Earlier, agreement
from plc.experiments.results.output import Output
from plc.experiments.results.points import point_folder, write_sweep


def run_studies(
    studies: list[Study],
    execution: Execution,
    folders: Sequence[Path | None],
    origin: Origin,
    display: Display,
    earlier: Earlier | None = None,
) -> list[Result]:
    jobs = []
    for study, folder in zip(studies, folders, strict=True):
        output = None if folder is None else Output(folder, config_of(study, origin))
        jobs.append(Job(study, study.report, execution, output, keep_predictions=True))
    results = []
    for study, done in zip(studies, run_jobs(jobs, display), strict=True):
        result = Result(done.results.scores, done.report)
        result.study = study
        result.finished = done
        if earlier is not None:
            result.agreement = agreement(earlier, done.results, study.metric.name)
            display.say(result.agreement.text)
        results.append(result)
    return results


def run_sweep(
    study: Study,
    sweep: Mapping[str, Sequence],
    execution: Execution,
    folder: Path | None,
    origin: Origin,
    display: Display,
) -> Result:
    axes = [choices(f"sweep[{key!r}]", values) for key, values in sweep.items()]
    points = [dict(zip(sweep, values, strict=True)) for values in itertools.product(*axes)]
    labels = [{key: str(plain(value)) for key, value in point.items()} for point in points]
    folders = [folder and folder / point_folder(label) for label in labels]
    studies = [_at_point(study, point) for point in points]
    results = run_studies(studies, execution, folders, origin, display)
    labelled = list(zip(labels, results, strict=True))
    report = write_sweep(
        [(label, r.finished.results) for label, r in labelled], study.report, folder
    )
    scores = [r.scores.assign(**label) for label, r in labelled]
    whole = Result(pd.concat(scores, ignore_index=True), report)
    whole.points = {tuple(label.values()): result for label, result in labelled}
    return whole


def _at_point(study: Study, point: Mapping[str, Any]) -> Study:
    methods = dict(study.methods)
    for key, value in point.items():
        name, _, parameter = key.rpartition(".")
        check_choice(f"method in the sweep's {key!r}:", name, methods)
        method = methods[name]
        check_choice("sweep parameter", parameter, traits.parameter_names(method.estimator))
        estimator = clone(method.estimator).set_params(**{parameter: value})
        methods[name] = replace(method, estimator=estimator).without(parameter)
    return replace(study, methods=methods)
