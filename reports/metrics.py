"""The metrics that a report can rank by. Each knows its direction and its unit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    sign: int  # +1 where higher is better, -1 where lower is
    bounded: bool  # a fraction from 0 to 1, which a file may give in percent
    percent: bool  # shown in percent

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
    def points(self) -> str:
        """The unit of a difference, to follow a number."""
        return " points" if self.percent else ""

    def show(self, value: float) -> str:
        """A score as it is written in a sentence."""
        return f"{value * self.scale:.{self.digits}f}{'%' if self.percent else ''}"


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", +1, bounded=True, percent=True),
        Metric("error_rate", "error rate", -1, bounded=True, percent=True),
        Metric("balanced_accuracy", "balanced accuracy", +1, bounded=True, percent=True),
        Metric("auc", "AUC", +1, bounded=True, percent=False),
        Metric("log_loss", "log loss", -1, bounded=False, percent=False),
        Metric("brier", "Brier score", -1, bounded=False, percent=False),
    )
}
