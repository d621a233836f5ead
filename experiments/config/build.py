"""Resolved configs to the jobs that they describe, checked and with their data read."""

import inspect
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import hydra

from plc.conf import options
from plc.experiments.checks import about, check_choice, check_count, record
from plc.experiments.config.data import Library
from plc.experiments.output import Output
from plc.experiments.pipeline import Job
from plc.experiments.progress import Display
from plc.experiments.splits import Protocol
from plc.experiments.study import Execution, Method, Study
from plc.reports import ReportSettings

logging.getLogger("hydra.utils").addHandler(logging.NullHandler())  # it logs what it also raises


def build_jobs(configs: Sequence[dict[str, Any]], display: Display) -> list[Job]:
    library = Library(display)
    return [_job(config, library) for config in configs]


def build_methods(config: dict[str, Any]) -> dict[str, Method]:
    nodes = dict(config["methods"])
    for name, changes in config["variants"].items():
        check_choice(f"base of the variant {name}", changes.get("of"), nodes)
        nodes[name] = nodes[changes["of"]] | {key: changes[key] for key in changes if key != "of"}
    methods = {}
    for name, node in nodes.items():
        if not isinstance(node, dict) or "_target_" not in node:
            raise ValueError(f"method {name} needs a class: +methods.{name}._target_=module.Class")
        with about(f"method {name}"):
            methods[str(name)] = _method(dict(node))
    return methods


def _job(config: dict[str, Any], library: Library) -> Job:
    node = dict(config["report"])
    markdown, scores = _path(node.pop("markdown")), _path(config["scores"])
    report = record(ReportSettings, "report", node)
    local = {
        "n_jobs": config["n_jobs"],
        "timeout": config["timeout"],
        "store": _path(config["store"]),
    }
    execution = record(Execution, "parallel", local | config["parallel"])
    folder = Path(str(config["output"])).expanduser()
    if scores is not None:
        settings = {key: config[key] for key in ("scores", "report")}
        return Job(scores, report, execution, Output(folder, settings, markdown, scores))
    study = _study(config, report, library)
    folder.mkdir(parents=True, exist_ok=True)  # fail now rather than after the fits
    return Job(study, study.report, execution, Output(folder, config, markdown))


def _study(config: dict[str, Any], report: ReportSettings, library: Library) -> Study:
    check_count("seed", config["seed"], 0)
    protocol = record(Protocol, "protocol", config["protocol"])
    methods = build_methods(config)
    own = [str(name) for name in config["methods"] if name not in options("methods")]
    if own and report.reference is None and report.kind == "comparison":
        report = replace(report, reference=own[0])
    datasets, missing = library.datasets(config)
    return Study(
        name=config["name"],
        datasets=datasets,
        methods=methods,
        protocol=protocol,
        seed=config["seed"],
        report=report,
        diagnostics=config["diagnostics"],
        draw=[name for name in config["draw"] if name in datasets],
        missing=missing,
    )


def _method(params: dict[str, Any]) -> Method:
    ours = {key: params.pop(key) for key in ("grid", "scaling", "cite") if key in params}
    try:
        accepted = inspect.signature(hydra.utils.get_object(str(params["_target_"]))).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
            for key in params.keys() - {"_target_", "_args_"}:
                check_choice("parameter", key, accepted)
        estimator = hydra.utils.instantiate(params, _convert_="all")
    except (ImportError, TypeError, hydra.errors.HydraException) as error:
        raise ValueError(
            f"cannot make {params['_target_']}: {error.__cause__ or error!r}"
        ) from error
    return Method(estimator, **ours)


def _path(value: str | None) -> Path | None:
    return None if value is None else Path(value).expanduser()
