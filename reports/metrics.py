"""The one list of metrics: each one's name, direction, what it needs and how it is computed."""

import inspect
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from plc._wording import listing
from plc.reports import formulas
from plc.reports.tally import Classes, Tally, ratio

Needs = Literal["labels", "scores", "probabilities"]

HIGHER = +1
LOWER = -1
DIRECTIONS = {"higher": HIGHER, "lower": LOWER}


@dataclass(frozen=True)
class Metric:
    """A measure of predictions.

    Attributes
    ----------
    name, label
        In settings and files, and in sentences.
    sign
        `HIGHER` or `LOWER`, whichever is better.
    formula
        See `formulas`. None for a metric that is known only from a file of scores.
    needs
        The predicted "labels", "probabilities", or "scores": those or decision values.
    perfect
        The best possible value, if known. The distance from it is the error in error ratios.
    lowest
        The least possible value.
    bounded
        Whether it is at most 1, so that a file may give it in percent.
    percent
        Whether it is shown in percent.
    untested
        What a class counts for, in a mean over classes, if no split tests it: no skill.
    about_positive
        Whether it depends on which class is the positive one.
    """

    name: str
    label: str
    sign: int
    formula: Callable[[Tally], NDArray] | None = None
    needs: Needs = "labels"
    perfect: float | None = None
    lowest: float = -np.inf
    bounded: bool = False
    percent: bool = False
    untested: float = 0.0
    about_positive: bool = False

    @property
    def scale(self) -> int:
        return 100 if self.percent else 1

    @property
    def digits(self) -> int:
        return 2 if self.percent else 3

    @property
    def heading(self) -> str:
        return f"{self.label} (%)" if self.percent else self.label

    @property
    def difference_heading(self) -> str:
        return f"{self.label} (points)" if self.percent else self.label

    @property
    def points(self) -> str:
        """The unit of a difference, to follow a number."""
        return " points" if self.percent else ""

    def show(self, value: float) -> str:
        """A score as it is written in a sentence."""
        number = f"{value * self.scale:.{self.digits}f}".replace("-", "−")
        return f"{number}%" if self.percent else number

    def show_difference(self, value: float) -> str:
        return f"{value * self.scale:.{self.digits}f}{self.points}"

    def behind(self, gaps: Mapping[str, float], most: int = 6) -> str:
        """As in "a (0.50 points behind) and b (1.20)"."""
        (first, gap), *rest = gaps.items()
        others = [f"{name} ({size * self.scale:.{self.digits}f})" for name, size in rest]
        return listing([f"{first} ({self.show_difference(gap)} behind)", *others], most=most)

    def suits(self, tally: Tally) -> bool:
        """Whether the predictions hold what this metric needs."""
        return getattr(tally, self.needs) is not None

    def parts(self, tally: Tally) -> NDArray:
        assert self.formula is not None
        return self.formula(tally)

    def combine(self, parts: NDArray) -> NDArray:
        """One method's scores from their parts, which are given by split or resample.

        A class that one split lacks takes the method's mean for it on the other splits. Leaving it
        out would score that split as an easier problem with fewer classes.
        """
        if parts.shape[-1] == 1:
            return parts[..., 0]
        known = ~np.isnan(parts)
        sums = np.where(known, parts, 0).sum(axis=-2, keepdims=True)
        elsewhere = ratio(sums, known.sum(axis=-2, keepdims=True), undefined=self.untested)
        return np.where(known, parts, elsewhere).mean(axis=-1)

    def of(self, tally: Tally) -> NDArray:
        """The score of each cell under each resample."""
        return self.combine(self.parts(tally))


_rate = partial(Metric, sign=HIGHER, perfect=1.0, lowest=0.0, bounded=True)
_agreement = partial(_rate, lowest=-1.0)
_loss = partial(Metric, sign=LOWER, perfect=0.0, lowest=0.0)

METRICS = {
    metric.name: metric
    for metric in (
        _rate("accuracy", "accuracy", formula=formulas.accuracy, percent=True),
        _loss("error_rate", "error rate", formula=formulas.error_rate, bounded=True, percent=True),
        _rate("balanced_accuracy", "balanced accuracy", formula=formulas.recall, percent=True),
        _rate("auc", "AUC", formula=formulas.auc, needs="scores", untested=0.5),
        _loss("log_loss", "log loss", formula=formulas.log_loss, needs="probabilities"),
        _loss("brier", "Brier score", formula=formulas.brier, needs="probabilities"),
        _rate("f1", "F1", formula=formulas.f1, about_positive=True),
        _agreement("mcc", "MCC", formula=formulas.mcc),
        _agreement("kappa", "Cohen's kappa", formula=formulas.kappa),
        _rate(
            "average_precision",
            "average precision",
            formula=formulas.average_precision,
            needs="scores",
            about_positive=True,
        ),
        _rate(
            "sensitivity",
            "sensitivity",
            formula=formulas.sensitivity,
            percent=True,
            about_positive=True,
        ),
        _rate(
            "specificity",
            "specificity",
            formula=formulas.specificity,
            percent=True,
            about_positive=True,
        ),
        _loss(
            "calibration_error",
            "calibration error",
            formula=formulas.calibration_error,
            needs="probabilities",
            bounded=True,
            about_positive=True,
        ),
    )
}


def find_metric(metric: str | Metric, direction: str | None = None) -> Metric:
    """A listed metric or, given its direction, any other column of a file of scores."""
    if isinstance(metric, Metric):
        return metric
    if metric in METRICS:
        return METRICS[metric]
    if direction is None:
        raise ValueError(
            f"report.metric is {metric!r}; choose from {', '.join(METRICS)}. For another column "
            "of a file of scores, say which way is better: report.direction=higher or lower."
        )
    return Metric(metric, metric.replace("_", " "), DIRECTIONS[direction])


def own_metric(
    function: Callable,
    *,
    name: str | None = None,
    needs: Needs | None = None,
    direction: str | None = None,
) -> Metric:
    """Make a metric of a function such as those of `sklearn.metrics`.

    Parameters
    ----------
    function
        Takes the true labels and the predictions, and returns a number. For two classes, scores
        and probabilities are those of the greater label, as scikit-learn's functions expect.
    name
        For the scores' column and the report. By default the function's own.
    needs
        "labels", "probabilities", or "scores" for those or else decision values. By default it
        follows the name of the function's second argument, such as `y_proba` or `y_score`.
    direction
        "higher" or "lower", whichever is better. By default it is found from how the function
        scores right and wrong predictions.

    Examples
    --------
    >>> from sklearn.metrics import roc_auc_score
    >>> own_metric(roc_auc_score).needs
    'scores'
    """
    if needs not in (None, "labels", "scores", "probabilities"):
        raise ValueError(f"needs is {needs!r}; choose from labels, scores, probabilities.")
    if direction not in (None, *DIRECTIONS):
        raise ValueError(f"direction is {direction!r}; choose from higher, lower.")
    needs = needs or _needs_of(function)
    if name is None:
        name = getattr(getattr(function, "func", function), "__name__", "")  # also of a partial
        name = name if name.isidentifier() else "score"
        name = f"own_{name}" if name in METRICS else name
    elif name in METRICS:
        raise ValueError(f"the name {name!r} belongs to a built-in metric; choose another.")
    sign = 0 if direction is None else DIRECTIONS[direction]
    return Metric(name, name.replace("_", " "), sign, partial(_call, function, needs), needs)


def with_direction(metric: Metric, classes: Classes) -> Metric:
    """Settle an own metric's direction, by whether it prefers right predictions to wrong ones."""
    if metric.sign:
        return metric
    right = np.tile(np.arange(len(classes)), 2)
    labels = np.array([right, (right + 1) % len(classes)])
    probabilities = 0.9 * np.eye(len(classes))[labels] + 0.1 / len(classes)
    trial = Tally(classes, np.array([right, right]), labels, probabilities)
    [[good], [bad]] = metric.of(trial)
    if not (good > bad or good < bad):
        raise ValueError(
            f"the metric {metric.name} scores right and wrong predictions alike; say which way is "
            'better, as in own_metric(function, direction="higher").'
        )
    return replace(metric, sign=HIGHER if good > bad else LOWER)


def _needs_of(function: Callable) -> Needs:
    second = "".join(list(inspect.signature(function).parameters)[1:2])
    if "prob" in second:
        return "probabilities"
    return "scores" if re.search("score|decision", second) else "labels"


def _call(function: Callable, needs: Needs, tally: Tally) -> NDArray:
    """A user's function as a formula: one call for each cell and resample."""
    values = tally.classes.values
    if needs == "labels":
        predictions = values[tally.labels]
    else:
        predictions = getattr(tally, needs)[..., np.argsort(values)]
        predictions = predictions[..., 1] if len(values) == 2 else predictions
    counts = tally.row_weights.astype(int)
    is_resampled = tally.weights is not None
    results = np.full((len(tally.truth), counts.shape[1], 1), np.nan)
    for cell, resample in np.ndindex(results.shape[:2]):
        rows = np.repeat(np.arange(len(counts)), counts[:, resample])
        arguments = values[tally.truth[cell, rows]], predictions[cell, rows]
        try:
            with warnings.catch_warnings(action="ignore" if is_resampled else None):
                results[cell, resample] = float(function(*arguments))
        except Exception as error:
            if not is_resampled:  # a resample may well lack a class
                raise ValueError(f"the metric's function failed: {error!r}") from error
    return results
