"""A resolved config to the study that it describes, with its data read."""

import inspect
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

import hydra

from plc.conf import options
from plc.datasets import Dataset, Downloads, Recipe, Unavailable, fetch_suite, find_files, load
from plc.experiments.checks import about, check_choice, check_count, unknown
from plc.experiments.output import Output
from plc.experiments.pipeline import Job
from plc.experiments.progress import Display
from plc.experiments.splits import Protocol
from plc.experiments.study import Execution, Method, Study
from plc.reports import ReportSettings

T = TypeVar("T")
_READING = ("target", "ignore", "keep", "categorical", "decimal", "sheet")


class Builder:
    """Builds jobs, reading or failing to download each dataset only once."""

    def __init__(self, display: Display) -> None:
        self._display = display
        self._loaded: dict[str, Dataset | Unavailable] = {}

    def job(self, config: dict[str, Any]) -> Job:
        check_count("seed", config["seed"], 0)
        node = dict(config["report"])
        markdown, scores = _path(node.pop("markdown")), _path(config["scores"])
        report = _record(ReportSettings, "report", node)
        local = {key: config[key] for key in ("n_jobs", "timeout")} | {
            "store": _path(config["store"])
        }
        execution = _record(Execution, "parallel", local | config["parallel"])
        folder = Path(config["output"]).expanduser()
        if scores is not None:
            settings = {key: config[key] for key in ("scores", "report")}
            return Job(None, report, execution, Output(folder, settings, markdown, scores))
        study = self._study(config, report)
        folder.mkdir(parents=True, exist_ok=True)  # fail now rather than after the fits
        return Job(study, study.report, execution, Output(folder, config, markdown))

    def _study(self, config: dict[str, Any], report: ReportSettings) -> Study:
        protocol = _record(Protocol, "protocol", config["protocol"])
        methods = {name: build_method(name, node) for name, node in _method_nodes(config).items()}
        presets = options("methods")
        own = [name for name in config["methods"] if name not in presets]
        if report.reference is None and own and report.kind == "comparison":
            report = replace(report, reference=own[0])
        elif report.reference in presets and report.reference not in methods:
            self._display.say(f"{report.reference} is not run, so the best method is the reference")
            report = replace(report, reference=None)
        datasets, missing = self._datasets(config)
        draw = [name for name in config["draw"] if name in datasets]
        return Study(
            config["name"],
            datasets,
            methods,
            protocol,
            config["seed"],
            report,
            config["diagnostics"],
            draw,
            missing,
        )

    def _datasets(self, config: dict[str, Any]) -> tuple[dict[str, Dataset], dict[str, str]]:
        downloads = _record(Downloads, "download", config["download"])
        datasets, missing = {}, {}
        for name, node in self._dataset_nodes(config, downloads).items():
            with about(f"dataset {name}"):
                recipe = _record(Recipe, "dataset", {"groups": config["protocol"]["groups"]} | node)
            result = self._load(name, recipe, downloads, config)
            if isinstance(result, Dataset):
                datasets[name] = result
            elif recipe.optional:
                missing[name] = str(result)
            else:
                raise result
        if not datasets:
            raise ValueError(
                "no dataset to run on: give data=FILE, data=FOLDER or 'datasets=[pima]'"
            )
        return datasets, missing

    def _dataset_nodes(self, config: dict[str, Any], downloads: Downloads) -> dict[str, dict]:
        nodes = {}
        for name, node in config["datasets"].items():
            if not isinstance(node, dict):
                raise ValueError(
                    f"datasets.{name} needs a source, as in +datasets.{name}.path=FILE"
                )
            if "suite" in node:
                for number in fetch_suite(node["suite"], downloads):
                    nodes[f"{name}_{number}"] = {"openml": number, "optional": True}
            else:
                nodes[name] = node
        reading = {key: config[key] for key in _READING}
        if config["data"] is not None:
            for name, file in find_files(Path(config["data"]), self._display.say).items():
                nodes[file.name if name in nodes else name] = {"path": str(file), **reading}
        elif unused := [key for key, value in reading.items() if value]:
            key = unused[0]
            raise ValueError(
                f"{key}= goes with data=; for another dataset, write +datasets.NAME.{key}="
            )
        return nodes

    def _load(
        self, name: str, recipe: Recipe, downloads: Downloads, config: dict[str, Any]
    ) -> Dataset | Unavailable:
        data_dir, seed, max_rows = (config[key] for key in ("data_dir", "seed", "max_rows"))
        key = repr((recipe, downloads, data_dir, seed, max_rows))
        if key in self._loaded:
            return self._loaded[key]
        try:
            dataset = load(recipe, downloads, data_dir, seed)
        except Unavailable as error:
            self._loaded[key] = error
            if recipe.optional:
                remedy = f"; to supply it, put {recipe.file} in a folder and set data_dir=FOLDER"
                self._display.complain(
                    f"going on without {name}: {error}{remedy * bool(recipe.file)}"
                )
            return error
        uncut, dataset = dataset, dataset.sample(max_rows, seed)
        if dataset is not uncut or not (recipe.bundled or recipe.generator or recipe.digest):
            self._display.introduce(name, dataset)
        self._loaded[key] = dataset
        return dataset


def build_method(name: str, node: Any) -> Method:
    if not isinstance(node, dict) or "_target_" not in node:
        raise ValueError(f"method {name} needs a class: +methods.{name}._target_=module.Class")
    params = dict(node)
    ours = {key: params.pop(key) for key in ("grid", "scaling", "cite") if key in params}
    with about(f"method {name}"):
        try:
            accepted = inspect.signature(hydra.utils.get_object(params["_target_"])).parameters
            if not any(p.kind is p.VAR_KEYWORD for p in accepted.values()):
                for key in params.keys() - {"_target_", "_args_"}:
                    check_choice("parameter", key, accepted)
            estimator = hydra.utils.instantiate(params, _convert_="all")
        except (ImportError, hydra.errors.HydraException) as error:
            cause = error.__cause__ or error
            raise ValueError(
                f"cannot make {params['_target_']}: {type(cause).__name__}: {cause}"
            ) from error
        return Method(estimator, **ours)


def _method_nodes(config: dict[str, Any]) -> dict[str, Any]:
    nodes = dict(config["methods"])
    for name, changes in config["variants"].items():
        changes = dict(changes)
        check_choice(f"base of the variant {name}", base := changes.pop("of", None), nodes)
        nodes[name] = nodes[base] | changes
    return nodes


def _record(kind: type[T], where: str, node: dict[str, Any]) -> T:
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    for key in node.keys() - names:
        raise unknown(f"{where} key", key, names)
    return kind(**node)


def _path(value: str | None) -> Path | None:
    return None if value is None else Path(value).expanduser()
