"""All that a report is built from: the scores, and what the study was."""

import importlib.metadata
import platform
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count

from plc.experiments.fingerprint import library_versions
from plc.experiments.plan import Plan, Series
from plc.experiments.scores import score
from plc.experiments.store import Store
from plc.experiments.study import Study
from plc.reports import Results


def collect(plan: Plan, store: Store) -> Results:
    study, protocol = plan.study, plan.study.protocol
    if protocol.groups is None and any(data.groups is not None for data in study.datasets.values()):
        protocol = replace(protocol, groups="group")
    points = [_points(name, study) for name in study.draw]
    regions = [frame for series in plan.drawn if (frame := _region(series, store)) is not None]
    return Results(
        scores=score(plan, store),
        datasets=pd.DataFrame([_dataset_row(name, study) for name in study.datasets]),
        methods=pd.DataFrame([_method_row(name, study) for name in study.methods]),
        missing=study.missing,
        points=pd.concat(points, ignore_index=True) if points else None,
        regions=pd.concat(regions, ignore_index=True) if regions else None,
        provenance={
            "study": study.name,
            "seed": study.seed,
            "protocol": protocol.settings(),
            "protocol_text": protocol.describe(),
            **environment(),
        },
    )


def environment() -> dict[str, Any]:
    versions = {"plc-bench": importlib.metadata.version("plc-bench"), **library_versions()}
    cores = cpu_count()
    return {
        "versions": {"python": platform.python_version(), **versions},
        "hardware": f"{platform.system()} {platform.machine()}, {cores} core{'s' * (cores > 1)}",
    }


def _dataset_row(name: str, study: Study) -> dict[str, Any]:
    dataset = study.datasets[name]
    return {
        "dataset": name,
        "n_rows": len(dataset.y),
        "n_features": len(dataset.columns),
        "class_counts": dataset.class_counts,
        "credit": dataset.credit,
        "cite": dataset.cite,
        "source": dataset.source,
    }


def _method_row(name: str, study: Study) -> dict[str, Any]:
    method = study.methods[name]
    kind = type(method.estimator)
    public = [part for part in kind.__module__.split(".") if not part.startswith("_")]
    params = method.estimator.get_params(deep=False) if hasattr(kind, "get_params") else {}
    return {
        "method": name,
        "estimator": ".".join([*public, kind.__name__]),
        "params": params | dict(method.grid or {}),
        "scaling": study.scaling(name),
        "cite": tuple(method.cite),
    }


def _points(name: str, study: Study) -> pd.DataFrame:
    dataset = study.datasets[name]
    return _located({"dataset": name}, dataset.X, np.take(dataset.classes, dataset.y))


def _region(series: Series, store: Store) -> pd.DataFrame | None:
    [split] = series.splits
    if (labels := store[series.key(split)].labels) is None:
        return None
    dataset, test = split.apply(series.dataset)
    names = {"dataset": series.dataset_name, "method": series.method_name}
    return _located(names, dataset.X[test], np.take(dataset.classes, labels))


def _located(names: dict[str, str], X: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({**names, "x1": X[:, 0], "x2": X[:, 1], "label": labels})
