"""All that a report is built from: the scores, and what the study was."""

import importlib.metadata
import platform
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from plc.experiments.cell.basis import Basis
from plc.experiments.design.plan import Plan, Series
from plc.experiments.design.study import Study
from plc.experiments.results import description
from plc.experiments.results.predictions import held_out
from plc.experiments.results.scores import data_id, score
from plc.experiments.results.store import Store
from plc.reports import Results

# Always named in a report, besides the libraries that the methods themselves import.
_FOUNDATIONS = ("numpy", "scipy", "sklearn")
_PLUMBING = {"cloudpickle", "joblib", "llvmlite", "threadpoolctl"}  # which decides no result


def collect(plan: Plan, store: Store) -> Results:
    study = plan.study
    scores, bases = score(plan, store)
    by_dataset: dict[str, list[Series]] = {name: [] for name in study.datasets}
    for series in plan.scored:
        by_dataset[series.dataset_name].append(series)
    datasets = [description.dataset_row(first, study.protocol) for first, *_ in by_dataset.values()]
    n_splits = {name: series[0].splits[-1].repeat + 1 for name, series in by_dataset.items()}
    # A report goes down to single rows if they are all that it has: one dataset, or one split.
    detailed = [
        name
        for name, (first, *_) in by_dataset.items()
        if (len(by_dataset) == 1 or n_splits[name] == 1) and not first.splits[0].draw
    ]
    points = [_points(name, study) for name in study.draw]
    regions = [frame for series in plan.drawn if (frame := _region(series, store)) is not None]
    return Results(
        scores=scores,
        datasets=pd.DataFrame(datasets),
        methods=pd.DataFrame([description.method_row(name, study) for name in study.methods]),
        missing=study.missing,
        points=pd.concat(points, ignore_index=True) if points else None,
        regions=pd.concat(regions, ignore_index=True) if regions else None,
        held_out={name: held_out(by_dataset[name], store) for name in detailed},
        provenance={
            "study": study.name,
            "seed": study.seed,
            "protocol": study.protocol.settings(),
            "protocol_text": study.protocol.describe(list(n_splits.values())),
            "inner_folds": study.tuning.folds,
            "data": {name: data_id(dataset.digest) for name, dataset in study.datasets.items()},
            "hardware": _hardware(scores["machine"].dropna().unique()),
            **_software(bases),
        },
    )


def _hardware(machines: Iterable[str]) -> str:
    """Of the machines that fitted the cells, without their names."""
    return "; ".join(dict.fromkeys(machine.partition(": ")[2] for machine in machines))


def _software(bases: list[Basis]) -> dict[str, Any]:
    libraries: dict[str, str] = {}
    code: dict[str, str] = {}
    shown = set(_FOUNDATIONS)
    for basis in bases:
        libraries |= basis.libraries
        code |= {**basis.modules, **basis.files}
        shown |= set(basis.direct) - _PLUMBING
    versions = {
        "python": platform.python_version(),
        "plc-bench": importlib.metadata.version("plc-bench"),
    }
    for package in sorted(shown & libraries.keys()):
        words = libraries[package].split()
        if len(words) > 1:
            versions[words[0]] = words[1].rstrip(";")
    return {
        "versions": versions,
        "libraries": dict(sorted(libraries.items())),
        "code": dict(sorted(code.items())),
    }


def _points(name: str, study: Study) -> pd.DataFrame:
    dataset = study.datasets[name]
    return _located({"dataset": name}, dataset.X, np.take(dataset.classes, dataset.y))


def _region(series: Series, store: Store) -> pd.DataFrame | None:
    [split] = series.splits
    labels = store[series.key(split)].labels
    if labels is None:
        return None
    names = {"dataset": series.dataset_name, "method": series.method_name}
    dataset = series.dataset
    return _located(names, dataset.X[split.test_rows], np.take(dataset.classes, labels))


def _located(names: dict[str, str], X: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({**names, "x1": X[:, 0], "x2": X[:, 1], "label": labels})
