"""What a report is built from: a study's results and the reader's settings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from pandas import DataFrame

from plc.reports.held_out import HeldOut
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
        `dataset`, `n_rows`, `n_features`, `class_counts`, `credit`, `cite` and `source`; from a
        run, also what `experiments/results/description.py` adds.
    methods
        `method`, `estimator`, `params`, `scaling` and `cite`; from a run, also its tuning.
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
    held_out
        The test predictions on a study's only dataset, or on those with only one split.
    """

    scores: DataFrame
    datasets: DataFrame | None = None
    methods: DataFrame | None = None
    missing: Mapping[str, str] = field(default_factory=dict)
    points: DataFrame | None = None
    regions: DataFrame | None = None
    provenance: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()
    held_out: Mapping[str, HeldOut] = field(default_factory=dict)

    @property
    def train_sizes(self) -> list[float]:
        """The points of the learning curves, if there are any."""
        return (
            sorted(self.scores["train_size"].dropna().unique())
            if "train_size" in self.scores
            else []
        )

    def at_size(self, size: float) -> "Results":
        scores = self.scores[self.scores["train_size"].fillna(self.train_sizes[-1]) == size]
        held_out = self.held_out if size == self.train_sizes[-1] else {}
        return replace(self, scores=scores.drop(columns="train_size"), held_out=held_out)

    def at_full_size(self) -> "Results":
        return self.at_size(self.train_sizes[-1]) if self.train_sizes else self

    def settings_of(self, method: str) -> dict[str, Any]:
        """A method's parameters and its scaling. Empty if it was not run here."""
        if self.methods is None or method not in set(self.methods["method"]):
            return {}
        row = self.methods.set_index("method").loc[method]
        return {**row["params"], "scaling": row["scaling"]}

    def about(self, dataset: str) -> dict[str, Any]:
        """A dataset's row, if the study was run here and not read from a file of scores."""
        if self.datasets is None or "target" not in self.datasets:
            return {}
        return self.datasets.set_index("dataset").loc[dataset].to_dict()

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
