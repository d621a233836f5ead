"""What a report is built from: a study's results and the reader's settings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from pandas import DataFrame

from plc.reports.metrics import DIRECTIONS, Metric


@dataclass(frozen=True)
class Results:
    """Everything known about a study. Only `scores` is required.

    Attributes
    ----------
    scores
        One row per cell, with `dataset`, `method` and at least one metric. Optional: `repeat`,
        `n_train`, `n_test`, `n_errors`, `fit_seconds`, `predict_seconds`, `status`, `error`,
        `n_iter`, `converged` and `objective`. Names are shown in order of first appearance.
    datasets
        `dataset`, `n_rows`, `n_features`, `class_counts`, `credit`, `cite` and `source`.
    methods
        `method`, `estimator`, `params`, `scaling` and `cite`.
    missing
        The datasets that the study could not get, with the reasons.
    points
        `dataset`, `x1`, `x2` and `label`: the rows of the two-dimensional datasets to draw.
    regions
        `dataset`, `method`, `x1`, `x2` and `label`: predictions on a regular grid.
    provenance
        `study`, `seed`, `protocol`, `protocol_text`, `versions` and `hardware`.
    notes
        Whatever was left out or interpreted in reading the scores.
    """

    scores: DataFrame
    datasets: DataFrame | None = None
    methods: DataFrame | None = None
    missing: Mapping[str, str] = field(default_factory=dict)
    points: DataFrame | None = None
    regions: DataFrame | None = None
    provenance: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()

    def only(
        self, datasets: Collection[str] | None = None, methods: Collection[str] | None = None
    ) -> "Results":
        """The same results, with the scores of just those datasets and methods."""
        scores = self.scores
        for key, names in ("dataset", datasets), ("method", methods):
            scores = scores if names is None else scores[scores[key].isin(names)]
        return replace(self, scores=scores)


@dataclass(frozen=True)
class ReportSettings:
    """The config's `report` node.

    Attributes
    ----------
    kind
        `comparison`, `plc_paper`, `kernel_paper` or `plc_ablation`.
    title
        Replaces the kind's own title.
    metric
        What the methods are ranked by.
    reference
        The method that the others are compared with. By default, the best by mean rank.
    alpha
        The significance level.
    test
        The t-test on each dataset: `corrected` for overlapping splits, or plainly `paired`.
    rope
        The largest difference that counts as practically none, in the metric's own unit.
    direction
        `higher` or `lower`, whichever is better, for a metric that is not a listed one.
    """

    kind: str = "comparison"
    title: str | None = None
    metric: str | Metric = "accuracy"
    reference: str | None = None
    alpha: float = 0.05
    test: str = "corrected"
    rope: float = 0.01
    direction: str | None = None

    def __post_init__(self) -> None:
        for key, choices in (
            ("kind", ["comparison", "plc_paper", "kernel_paper", "plc_ablation"]),
            ("direction", [None, *DIRECTIONS]),
            ("test", ["corrected", "paired"]),
        ):
            if (value := getattr(self, key)) not in choices:
                names = ", ".join(filter(None, choices))
                raise ValueError(f"report.{key} is {value!r}; choose from {names}.")
        for key, example in ("alpha", "0.05"), ("rope", "0.01, for one point of accuracy"):
            value = getattr(self, key)
            if not (isinstance(value, Real) and 0 < float(value) < 1):
                raise ValueError(
                    f"report.{key} is {value!r}; give a number between 0 and 1, such as {example}."
                )
