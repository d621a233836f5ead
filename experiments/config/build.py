"""Resolved configs to the jobs that they describe, checked and with their data read."""

import inspect
import logging
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import hydra

from plc._core import parameters as check
from plc.conf import options
from plc.datasets import Dataset, read_new_rows
from plc.experiments.cell.libraries import GENERATORS
from plc.experiments.checks import about, check_choice, record
from plc.experiments.config.data import Library
from plc.experiments.design import traits
from plc.experiments.design.method import Method
from plc.experiments.design.protocol import Protocol
from plc.experiments.design.study import Execution, Forecast, Study
from plc.experiments.design.tuning import study_tuning
from plc.experiments.pipeline import Job, ScoreFiles
from plc.experiments.progress import Display
from plc.experiments.results.output import Output
from plc.reports import ReportSettings
from plc.reports.metrics import METRICS

logging.getLogger("hydra.utils").addHandler(logging.NullHandler())  # it logs what it also raises

Config = dict[str, Any]

_ALWAYS_OURS = ("grid", "scaling", "cite")
_OURS_UNLESS_THE_CLASSES = ("search", "encoding", "impute")  # a class may have such a parameter
_BOOSTING_EXTRA = ("catboost", "lightgbm", "xgboost")


def build_jobs(configs: Sequence[Config], display: Display) -> list[Job]:
    library = Library(display)
    return [_job(config, library, display) for config in configs]


def build_methods(config: Config, seed: int | None = None) -> dict[str, Method]:
    """With a seed, a constructor that draws random numbers draws the same ones in every run."""
    nodes = dict(config["methods"])
    for name, changes in config["variants"].items():
        check_choice(f"base of the variant {name}", changes.get("of"), nodes)
        nodes[name] = _variant(nodes[changes["of"]], changes)
    methods = {}
    for name, node in nodes.items():
        if not isinstance(node, dict) or "_target_" not in node:
            raise ValueError(f"method {name} needs a class: +methods.{name}._target_=module.Class")
        with about(f"method {name}"):
            methods[str(name)] = _method(dict(node), seed)
    return methods


def _job(config: Config, library: Library, display: Display) -> Job:
    node = dict(config["report"])
    markdown = _path(node.pop("markdown"))
    report = record(ReportSettings, "report", node)
    local = {
        "n_jobs": config["n_jobs"],
        "timeout": config["timeout"],
        "store": _path(config["store"]),
    }
    execution = record(Execution, "parallel", local | config["parallel"])
    folder = Path(str(config["output"])).expanduser()
    if config["scores"] is not None:
        names = config["scores"] if isinstance(config["scores"], list) else [config["scores"]]
        paths = [Path(str(name)).expanduser() for name in names]
        files = ScoreFiles(paths, config["headings"], config["sheet"], config["encoding"])
        settings = {key: config[key] for key in ("scores", "headings", "report")}
        return Job(files, report, execution, Output(folder, settings, markdown, paths, False))
    check_choice("predictions", config["predictions"], [True, False])
    study = _study(config, report, library, display)
    output = Output(folder, config, markdown, predictions=config["predictions"])
    return Job(study, study.report, execution, output)


def _study(config: Config, report: ReportSettings, library: Library, display: Display) -> Study:
    check.count("seed", config["seed"], least=0)
    check_choice("report.metric", report.metric, METRICS)
    protocol = _protocol(config)
    node = config["tuning"]
    tuning = study_tuning(node["trials"], node["folds"], node["metric"] or report.metric)
    methods = build_methods(config, config["seed"] % 2**31)
    datasets, missing = library.datasets(config)
    forecast = _forecast(config, datasets, report.reference, display)
    own = [str(name) for name in config["methods"] if name not in options("methods")]
    if own and report.reference is None and report.kind == "comparison":
        report = replace(report, reference=own[0])
    return Study(
        name=config["name"],
        datasets=datasets,
        methods=methods,
        protocol=protocol,
        seed=config["seed"],
        report=report,
        tuning=tuning,
        positive=None if config["positive"] is None else str(config["positive"]),
        diagnostics=config["diagnostics"],
        draw=[name for name in config["draw"] if name in datasets],
        missing=missing,
        forecast=forecast,
    )


def _protocol(config: Config) -> Protocol:
    node = dict(config["protocol"])
    if isinstance(node.get("splitter"), dict):
        with about("protocol.splitter"):
            node["splitter"] = _instance(node["splitter"]) if node["splitter"] else None
    if config["test_data"] is not None and (node["name"] != "given" or node["column"]):
        raise ValueError("test_data= gives the split, so it goes with no other protocol or column")
    return record(Protocol, "protocol", node)


def _forecast(
    config: Config, datasets: dict[str, Dataset], method: str | None, display: Display
) -> Forecast | None:
    if config["predict"] is None:
        return None
    schemas = [dataset.schema for dataset in datasets.values()]
    if len(schemas) != 1 or schemas[0] is None:
        raise ValueError("predict= needs one table to learn from, as in data=table.csv")
    path = Path(config["predict"]).expanduser()
    rows = read_new_rows(path, schemas[0], encoding=config["encoding"])
    for note in rows.notes:
        display.complain(f"  {path.name}: {note}")
    return Forecast(rows, method)


def _variant(base: Config, changes: Config) -> Config:
    """A parameter that the variant fixes is no longer tuned, or it would not differ."""
    node = dict(base)
    for key in "grid", "search":
        if isinstance(base.get(key), dict):
            node[key] = {name: item for name, item in base[key].items() if name not in changes}
    return node | {key: value for key, value in changes.items() if key != "of"}


def _method(node: Config, seed: int | None) -> Method:
    accepted = traits.arguments(_target(node))
    keys = [*_ALWAYS_OURS, *(key for key in _OURS_UNLESS_THE_CLASSES if key not in accepted)]
    ours = {key: node.pop(key) for key in keys if key in node}
    for key in "grid", "search":
        if isinstance(ours.get(key), dict):  # null takes a parameter out of a preset's space
            space = {name: item for name, item in ours[key].items() if item is not None}
            ours[key] = _instantiated(space, f"its {key}")
    return Method(_instance(node) if seed is None else _seeded_instance(node, seed), **ours)


def _seeded_instance(node: Config, seed: int) -> Any:
    GENERATORS.seed(seed)
    estimator = _instance(node)
    if GENERATORS.seed_newcomers():  # its constructor loaded a library, and found that unseeded
        return _seeded_instance(node, seed)
    return estimator


def _target(node: Config) -> Any:
    name = str(node.get("_target_"))
    package = name.partition(".")[0]
    if package in _BOOSTING_EXTRA and find_spec(package) is None:
        raise ValueError(
            f"{package} is not installed: pip install {package}, or all three boosting libraries "
            "with pip install '.[boosting]' in a clone"
        )
    try:
        target = hydra.utils.get_object(name)
    except (ImportError, ValueError) as error:
        raise ValueError(f"cannot make {name}: {error.__cause__ or error!r}") from error
    if not callable(target):
        raise ValueError(f"cannot make {name}, which is no class or function")
    return target


def _instance(node: Config) -> Any:
    accepted = inspect.signature(_target(node)).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        for key in node.keys() - {"_target_", "_args_"}:
            check_choice("parameter", key, accepted)
    return _instantiated(node, node["_target_"])


def _instantiated(node: Config, what: str) -> Any:
    try:
        return hydra.utils.instantiate(node, _convert_="all")
    except (ImportError, TypeError, hydra.errors.HydraException) as error:
        raise ValueError(f"cannot make {what}: {error.__cause__ or error!r}") from error


def _path(value: str | None) -> Path | None:
    return None if value is None else Path(value).expanduser()
