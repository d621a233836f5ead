"""How a method is tuned inside each training part: its space, trials, metric and folds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from plc._core import parameters as check
from plc.experiments.checks import check_choice
from plc.experiments.design.plain import plain
from plc.reports.metrics import METRICS, Metric

_KINDS = {
    "uniform": "{} to {}",
    "log": "{} to {}, logarithmic",
    "int": "whole numbers from {} to {}",
    "logint": "whole numbers from {} to {}, logarithmic",
}
_EDGE = 0.1  # of a range's probability, at either end


@dataclass(frozen=True)
class Range:
    """A range from a config, such as `{log: [0.01, 100]}`. Both ends are included."""

    kind: str
    low: float
    high: float

    def __str__(self) -> str:
        return _KINDS[self.kind].format(f"{self.low:g}", f"{self.high:g}")

    def rvs(self, random_state: Any = None) -> float:
        return self._rounded(self._distribution.rvs(random_state=random_state))

    def ppf(self, share: float) -> float:
        return self._rounded(self._distribution.ppf(share))

    def __reduce__(self) -> tuple:
        return Range, (self.kind, self.low, self.high)

    @cached_property
    def _distribution(self) -> Any:
        from scipy import stats

        # A whole number stands for all that rounds down to it.
        high = self.high + 1 if self.kind.endswith("int") else self.high
        if self.kind.startswith("log"):
            return stats.loguniform(self.low, high)
        return stats.uniform(self.low, high - self.low)

    def _rounded(self, value: float) -> float:
        return int(min(np.floor(value), self.high)) if self.kind.endswith("int") else float(value)


@dataclass(frozen=True)
class Tuning:
    """A study's `tuning:` node or, with a space, one method's."""

    trials: int | None = 30  # None tries every combination
    folds: int = 5
    metric: Metric = METRICS["accuracy"]
    space: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check.count("tuning.folds", self.folds, least=2)

    @property
    def n_candidates(self) -> int:
        from sklearn.model_selection import ParameterGrid

        if any(hasattr(values, "rvs") for values in self.space.values()):
            assert self.trials is not None
            return self.trials
        n_combinations = len(ParameterGrid(dict(self.space)))
        return min(n_combinations, self.trials or n_combinations)

    def candidates(self, seed: int) -> list[dict[str, Any]]:
        from sklearn.model_selection import ParameterGrid, ParameterSampler

        if self.trials is None:
            return list(ParameterGrid(dict(self.space)))
        return list(ParameterSampler(dict(self.space), self.n_candidates, random_state=seed))


def study_tuning(trials: int, folds: int, metric: str | Metric) -> Tuning:
    check.count("tuning.trials", trials)
    if not isinstance(metric, Metric):
        check_choice("tuning.metric", metric, METRICS)
        # Both make the same choices, so they should share their stored cells.
        metric = METRICS["accuracy" if metric == "error_rate" else metric]
    return Tuning(trials, folds, metric)


def choices(where: str, values: Any) -> list:
    if isinstance(values, str | Mapping) or not hasattr(values, "__len__") or not len(values):
        raise ValueError(f"{where} must be a list of values, not {values!r}")
    return list(values)


def dimension(where: str, values: Any) -> Any:
    """One parameter's part of a search: a list, a distribution, or a range from a config."""
    if hasattr(values, "rvs"):
        return values
    if not isinstance(values, Mapping):
        return choices(where, values)
    if len(values) != 1:
        raise ValueError(f"{where} must be a list, or one range such as {{log:[0.01,100]}}")
    [(kind, ends)] = values.items()
    check_choice(f"kind of range in {where}", kind, _KINDS)
    numbers = np.shape(ends) == (2,) and all(isinstance(end, Real) for end in ends)
    if not (numbers and np.isfinite(ends).all() and ends[0] < ends[1]):
        raise ValueError(f"{where} needs a lower and a higher number, not {ends!r}")
    if kind.startswith("log") and ends[0] <= 0:
        raise ValueError(f"{where} is logarithmic, so it must start above 0")
    if kind.endswith("int") and any(end != int(end) for end in ends):
        raise ValueError(f"{where} needs whole numbers, not {ends!r}")
    return Range(kind, *ends)


def outline(values: Any) -> dict[str, Any]:
    """A dimension for the report: its text, and the values at or beyond which its edges lie."""
    if hasattr(values, "rvs"):
        text = str(values) if isinstance(values, Range) else plain(values)
        edges = [values.ppf(_EDGE), values.ppf(1 - _EDGE)] if hasattr(values, "ppf") else None
        return {"text": text, "edges": plain(edges)}
    items = plain(values)
    numbers = all(type(item) in (int, float) for item in items)
    # Of two values, both are at an edge, which tells nothing.
    edges = [min(items), max(items)] if numbers and len(items) > 2 else None
    words = (f"{item:g}" if isinstance(item, float) else str(item) for item in items)
    return {"text": ", ".join(words), "edges": edges}
