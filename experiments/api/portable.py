"""`compare`'s objects as nodes of the command's config, so that its folder can be run again."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from plc.datasets import Recipe
from plc.experiments.design import traits
from plc.experiments.design.method import Method
from plc.experiments.design.plain import plain
from plc.experiments.design.study import Study
from plc.experiments.design.tuning import Range
from plc.reports.metrics import METRICS


class NotPortable(Exception):
    """An object that a config cannot name, such as a class of the running script."""


class Origin(NamedTuple):
    """Where a study's datasets came from, and how they were read."""

    sources: Mapping[str, Any]
    reading: Mapping[str, Any]
    test_data: Any
    max_rows: int | None


def config_of(study: Study, origin: Origin) -> dict[str, Any]:
    """What cannot be named is only described, and `not_portable` then says why."""
    reasons = []

    def named(make: Callable[[Any], Any], value: Any, described: Any) -> Any:
        try:
            return make(value)
        except NotPortable as error:
            reasons.append(str(error))
            return described

    protocol = study.protocol.settings()
    if study.protocol.name == "splitter":
        protocol["splitter"] = named(node_of, study.protocol.splitter, protocol["splitter"])
    if study.metric.name not in METRICS:
        reasons.append("its metric is a function")
    config = {
        "name": study.name,
        "seed": plain(study.seed),
        "max_rows": plain(origin.max_rows),
        "datasets": {
            name: named(partial(_dataset_node, origin), source, study.datasets[name].describe())
            for name, source in origin.sources.items()
        },
        "methods": {
            name: named(_method_node, method, plain(method.estimator))
            for name, method in study.methods.items()
        },
        "protocol": protocol,
        "tuning": {"trials": plain(study.tuning.trials), "folds": plain(study.tuning.folds)},
        "positive": study.positive,
        "report": plain(asdict(replace(study.report, metric=study.metric.name))),
    }
    return config | {"not_portable": reasons[0]} if reasons else config


def _dataset_node(origin: Origin, source: Any) -> dict[str, Any]:
    if isinstance(source, Recipe):
        node = asdict(source)
    elif isinstance(source, str | PathLike):
        test_path = origin.test_data and str(origin.test_data)
        node = {"path": str(source), "test_path": test_path, **origin.reading}
    else:
        raise NotPortable("its data was in memory")
    return {key: value for key, value in plain(node).items() if value not in (None, "", [], {})}


def _method_node(method: Method) -> dict[str, Any]:
    node = node_of(method.estimator)
    node |= {"scaling": method.scaling, "cite": list(method.cite)}
    if method.grid:
        node["grid"] = node_of({name: list(values) for name, values in method.grid.items()})
    if method.search:
        node["search"] = node_of({name: method.space()[name] for name in method.search})
    if method.encoding != "onehot":
        node["encoding"] = method.encoding
    if not method.impute:
        node["impute"] = False
    return node


def node_of(value: Any) -> Any:
    if value is None or isinstance(value, bool | int | float | str | np.generic):
        return plain(value)
    if isinstance(value, list | range) or (isinstance(value, np.ndarray) and value.ndim == 1):
        return [node_of(item) for item in value]
    if isinstance(value, tuple):
        return {"_target_": "builtins.tuple", "_args_": [node_of(list(value))]}
    if isinstance(value, Mapping):
        return {plain(key): node_of(item) for key, item in value.items()}
    if isinstance(value, Range):
        return {value.kind: [value.low, value.high]}
    if hasattr(value, "dist") and hasattr(value, "args"):  # one of SciPy's distributions
        name = f"scipy.stats.{value.dist.name}"
        return {"_target_": name, "_args_": node_of(list(value.args)), **node_of(value.kwds)}
    if hasattr(value, "__qualname__"):
        return {"_target_": "hydra.utils.get_object", "path": _import_path(value)}
    return {"_target_": _import_path(type(value)), **node_of(_constructor_arguments(value))}


def _import_path(named: Any) -> str:
    module = named.__module__
    name = named.__qualname__
    if module == "__main__" or getattr(sys.modules.get(module), name, None) is not named:
        raise NotPortable(f"{name} cannot be imported")
    return f"{module}.{name}"


def _constructor_arguments(value: Any) -> dict[str, Any]:
    if hasattr(value, "get_params"):
        return value.get_params(deep=False)
    # scikit-learn's repeated splitters keep some of theirs under "cvargs".
    state = {**getattr(value, "cvargs", {}), **traits.parameters(value)}
    names = traits.arguments(type(value))
    if not all(name in state for name in names):
        raise NotPortable(f"{type(value).__name__} does not tell its settings")
    return {name: state[name] for name in names}
