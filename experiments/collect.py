"""From the store to the tidy frames that a report is built from."""

import importlib.metadata
import platform
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count

from plc.experiments import metrics
from plc.experiments.fingerprint import library_versions
from plc.experiments.plan import Plan, Series
from plc.experiments.store import Store
from plc.experiments.study import Study
from plc.reports import Results

_NUMBERS = (
    *("repeat", "n_train", "n_test", "n_errors", "accuracy", "fit_seconds", "predict_seconds"),
    *("balanced_accuracy", "auc", "log_loss", "brier"),
)
_BLOCK_VALUES = 100_000  # predictions held in memory at once


def collect(plan: Plan, store: Store) -> Results:
    study = plan.study
    points = [_points(name, study) for name in study.draw]
    regions = [frame for series in plan.drawn if (frame := _region(series, store)) is not None]
    return Results(
        scores=_scores(plan, store),
        datasets=pd.DataFrame([_dataset_row(name, study) for name in study.datasets]),
        methods=pd.DataFrame([_method_row(name, study) for name in study.methods]),
        missing=study.missing,
        points=pd.concat(points, ignore_index=True) if points else None,
        regions=pd.concat(regions, ignore_index=True) if regions else None,
        provenance={
            "study": study.name,
            "seed": study.seed,
            "protocol": study.protocol.settings(),
            "protocol_text": study.protocol.describe(),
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


def _scores(plan: Plan, store: Store) -> pd.DataFrame:
    sizes = [len(series.splits) for series in plan.scored]
    extra = plan.study.diagnostics
    columns = {name: np.full(sum(sizes), np.nan) for name in (*_NUMBERS, *extra)}
    columns |= {"status": np.full(sum(sizes), None), "error": np.full(sum(sizes), None)}
    truths, dataset = [], None
    for series, offset in zip(plan.scored, np.cumsum([0, *sizes]), strict=False):
        if series.splits is not dataset:  # a dataset's methods follow each other
            dataset, truths = series.splits, _truths(series)
        block = max(1, _BLOCK_VALUES // (len(series.dataset.y) * len(series.dataset.classes)))
        for start in range(0, len(truths), block):
            repeats = range(start, min(start + block, len(truths)))
            _fill(
                {name: values[offset:] for name, values in columns.items()},
                series,
                repeats,
                truths,
                store,
            )
    names = {
        "dataset": np.repeat(np.array([s.dataset_name for s in plan.scored], object), sizes),
        "method": np.repeat(np.array([s.method_name for s in plan.scored], object), sizes),
    }
    frame = pd.DataFrame(
        names | {name: columns[name] for name in (*_NUMBERS, "status", "error", *extra)}
    )
    whole = ["repeat", "n_train", "n_test", *["n_errors"] * bool((frame["status"] == "ok").all())]
    return frame.astype(dict.fromkeys(whole, int))


def _truths(series: Series) -> list[np.ndarray]:
    compact = np.min_scalar_type(len(series.dataset.classes))
    parts = (split.apply(series.dataset) for split in series.splits)
    return [dataset.y[test].astype(compact) for dataset, test in parts]


def _fill(
    columns: dict[str, np.ndarray],
    series: Series,
    repeats: range,
    truths: list[np.ndarray],
    store: Store,
) -> None:
    alike = defaultdict(list)
    for repeat in repeats:
        outcome, n_test = store[series.key(series.splits[repeat])], len(truths[repeat])
        row = {
            "repeat": repeat,
            "n_train": len(series.dataset.y) - n_test,
            "n_test": n_test,
            "fit_seconds": outcome.fit_seconds,
            "predict_seconds": outcome.predict_seconds,
            "status": outcome.status,
            "error": outcome.message or None,
        } | {name: value for name, value in outcome.diagnostics.items() if name in columns}
        for name, value in row.items():
            columns[name][repeat] = value
        if outcome.labels is not None:
            arrays = truths[repeat], outcome.labels, outcome.probabilities, outcome.decisions
            alike[tuple(map(np.shape, arrays))].append((repeat, *arrays))
    for cells in alike.values():
        rows, truth, labels, probabilities, decisions = map(np.array, zip(*cells, strict=True))
        scores = metrics.label_scores(truth, labels, len(series.dataset.classes))
        if probabilities.ndim == 3:
            scores |= metrics.probability_scores(truth, probabilities)
        elif decisions.ndim == 3:
            scores["auc"] = metrics.auc(truth, decisions)
        for name, values in scores.items():
            columns[name][rows] = values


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
