"""What a study was made of, in the frames that its report takes."""

import inspect
from typing import Any

import numpy as np

from plc.datasets import Dataset
from plc.experiments.design import traits
from plc.experiments.design.plain import plain
from plc.experiments.design.plan import Series
from plc.experiments.design.protocol import Protocol
from plc.experiments.design.split import Split
from plc.experiments.design.study import Study
from plc.experiments.design.tuning import outline

_MOST_SETTINGS = 12  # beyond, only those are listed that differ from their defaults


def dataset_row(series: Series, protocol: Protocol) -> dict[str, Any]:
    """`series` is any of the dataset's."""
    dataset = series.dataset
    positive = series.classes.positive
    sizes = np.bincount(dataset.y).tolist()
    untested, sometimes = _absent_classes(dataset, series.splits)
    return {
        "dataset": series.dataset_name,
        "n_rows": len(dataset.y),
        "n_features": len(dataset.columns),
        "class_counts": dataset.class_counts,
        "credit": dataset.credit,
        "cite": dataset.cite,
        "source": dataset.source,
        "target": dataset.target,
        "classes": dict(zip(dataset.classes, sizes, strict=True)),
        "positive": None if positive is None else dataset.classes[positive],
        "n_text": len(dataset.levels),
        "n_missing": int(np.isnan(dataset.X).sum()),
        "sampled_from": dataset.sampled_from or 0,
        "groups": None if dataset.groups is None else dataset.groups_name,
        "n_groups": 0 if dataset.groups is None else len(np.unique(dataset.groups)),
        "groups_divided": _groups_divided(dataset, series.splits),
        "redrawn": protocol.redraw and dataset.draw is not None,
        "untested": untested,
        "sometimes_untested": sometimes,
        "notes": dataset.notes,
    }


def method_row(name: str, study: Study) -> dict[str, Any]:
    method = study.methods[name]
    kind = type(method.estimator)
    public = [part for part in kind.__module__.split(".") if not part.startswith("_")]
    searched = method.space()
    space = {**traits.own_space(method.estimator), **searched}
    settings = {k: v for k, v in traits.parameters(method.estimator).items() if k[0] != "_"}
    if len(settings) > _MOST_SETTINGS and not kind.__module__.startswith("plc."):
        settings = _changed(settings, kind)
    tuning = study.tuning_of(name)
    # A search of the user's own that names its scorer keeps it.
    steps = traits.steps(method.estimator).values()
    own_scorer = next((s.scoring for s in steps if traits.own_space(s) and s.scoring), None)
    return {
        "method": name,
        "estimator": ".".join([*public, kind.__name__]),
        "params": {key: plain(value) for key, value in settings.items() if key not in searched},
        "scaling": study.scaling(name),
        "cite": tuple(method.cite),
        "encoding": method.encoding,
        "impute": method.impute,
        "space": {key: outline(values) for key, values in space.items()},
        "search": "random" if method.search else "grid" if searched else "own" if space else "",
        "trials": tuning.n_candidates if tuning and searched else 0,
        "tuned_for": (plain(own_scorer) or tuning.metric.label) if tuning else "",
    }


def _changed(settings: dict[str, Any], kind: type) -> dict[str, Any]:
    defaults: dict[str, Any] = {}
    for base in reversed(kind.__mro__):  # XGBoost's classes pass most of theirs on
        if inspect.isfunction(constructor := vars(base).get("__init__")):
            signature = inspect.signature(constructor).parameters
            defaults |= {name: parameter.default for name, parameter in signature.items()}
    return {
        name: value
        for name, value in settings.items()
        if repr(plain(value)) != repr(plain(defaults.get(name)))
    }


def _absent_classes(dataset: Dataset, splits: list[Split]) -> tuple[list[str], list[str]]:
    """The classes that no split tests, and those that only some do."""
    if splits[0].draw:
        return [], []
    n_classes = len(dataset.classes)
    tested = (
        np.array([np.bincount(dataset.y[s.test_rows], minlength=n_classes) for s in splits]) > 0
    )
    never = ~tested.any(axis=0)
    sometimes = ~tested.all(axis=0) & ~never
    names = np.array(dataset.classes)
    return names[never].tolist(), names[sometimes].tolist()


def _groups_divided(dataset: Dataset, splits: list[Split]) -> bool:
    """Whether any group is on both sides of a split, as it may be where the splits were given."""
    groups = dataset.groups
    if groups is None:
        return False
    return any(np.isin(groups[s.test_rows], groups[s.train_rows]).any() for s in splits)
