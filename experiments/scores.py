"""From stored predictions to the tidy frame of scores."""

from collections import defaultdict

import numpy as np
import pandas as pd

from plc.experiments import metrics
from plc.experiments.plan import Plan, Series
from plc.experiments.store import Store

_COUNTS = "repeat", "n_train", "n_test"
_MEASURES = "n_errors", "accuracy", "fit_seconds", "predict_seconds"
_METRICS = "balanced_accuracy", "auc", "log_loss", "brier"
_BLOCK_VALUES = 100_000  # predictions held in memory at once


def score(plan: Plan, store: Store) -> pd.DataFrame:
    """One row per cell."""
    n_cells = sum(len(series.splits) for series in plan.scored)
    columns = {
        **{name: np.full(n_cells, None) for name in ("dataset", "method")},
        **{name: np.zeros(n_cells, int) for name in _COUNTS},
        **{name: np.full(n_cells, np.nan) for name in (*_MEASURES, *_METRICS)},
        **{name: np.full(n_cells, None) for name in ("status", "error")},
        **{name: np.full(n_cells, np.nan) for name in plan.study.diagnostics},
    }
    rest, splits, truths = columns, None, []
    for series in plan.scored:
        if series.splits is not splits:  # a dataset's methods follow each other
            splits, truths = series.splits, _truths(series)
        block = max(1, _BLOCK_VALUES // (len(truths[0]) * len(series.dataset.classes)))
        for start in range(0, len(truths), block):
            _fill(rest, series, range(len(truths))[start : start + block], truths, store)
        rest = {name: values[len(truths) :] for name, values in rest.items()}
    frame = pd.DataFrame(columns, copy=False)
    return frame if frame["n_errors"].hasnans else frame.astype({"n_errors": int})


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
    alike = defaultdict(list)  # cells whose arrays stack
    for repeat in repeats:
        outcome, truth = store[series.key(series.splits[repeat])], truths[repeat]
        row = {
            "dataset": series.dataset_name,
            "method": series.method_name,
            "repeat": repeat,
            "n_train": len(series.dataset.y) - len(truth),
            "n_test": len(truth),
            "fit_seconds": outcome.fit_seconds,
            "predict_seconds": outcome.predict_seconds,
            "status": outcome.status,
            "error": outcome.message or None,
            **{name: value for name, value in outcome.diagnostics.items() if name in columns},
        }
        for name, value in row.items():
            columns[name][repeat] = value
        if outcome.labels is not None:
            arrays = truth, outcome.labels, outcome.probabilities, outcome.decisions
            alike[tuple(getattr(array, "shape", None) for array in arrays)].append(
                (repeat, *arrays)
            )
    for cells in alike.values():
        rows, truth, labels, probabilities, decisions = map(np.array, zip(*cells, strict=True))
        scores = metrics.label_scores(truth, labels, len(series.dataset.classes))
        if probabilities.ndim == 3:
            scores |= metrics.probability_scores(truth, probabilities)
        elif decisions.ndim == 3:
            scores["auc"] = metrics.auc(truth, decisions)
        for name, values in scores.items():
            columns[name][rows] = values
