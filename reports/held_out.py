"""One dataset's test predictions, and what resampling their rows or groups tells."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from plc.reports.metrics import METRICS, Metric
from plc.reports.tally import Classes, Tally

# Small data gets the most resamples. Large data has narrow intervals, whose ends need fewer.
MOST_RESAMPLES = 2_000
FEWEST_RESAMPLES = 200
_BUDGET = 10_000_000  # predictions times resamples
_BLOCK = 250_000  # of the same at once, which stay in the processor's cache
_SMALLEST_BLOCK = 16  # resamples: with fewer, going through the predictions would dominate


class Resampled(NamedTuple):
    """One method's score on all its predictions, and on each resample."""

    whole: float
    draws: NDArray


@dataclass(frozen=True)
class HeldOut:
    """The predictions of all splits, one after another. A row may be among them several times.

    Attributes
    ----------
    rows
        For each prediction, the row's place in its source.
    units
        For each prediction, what is resampled as a whole: its row, or its row's group.
    tallies
        By method. Each holds one cell, and all have the same truth.
    """

    class_names: tuple[str, ...]
    rows: NDArray
    units: NDArray
    unit_name: str
    tallies: Mapping[str, Tally]
    _scores: dict = field(default_factory=dict, init=False, repr=False)

    @property
    def truth(self) -> NDArray:
        return next(iter(self.tallies.values())).truth[0]

    @property
    def classes(self) -> Classes:
        return next(iter(self.tallies.values())).classes

    @property
    def n_units(self) -> int:
        return len(self._counts)

    @property
    def n_resamples(self) -> int:
        return self._counts.shape[1]

    def scores(self, metric: Metric, method: str, left_out: bool = False) -> Resampled:
        """With `left_out`, each draw is on the units that its resample happened to miss."""
        key = metric.name, method, left_out
        if key not in self._scores:
            self._scores[key] = self.resample(metric, self.tallies[method], left_out)
        return self._scores[key]

    def resample(self, metric: Metric, tally: Tally, left_out: bool = False) -> Resampled:
        size = max(_BLOCK // (len(self.rows) * len(self.classes.of_interest)), _SMALLEST_BLOCK)
        parts = []
        # A user's own function takes a call for each resample.
        n_resamples = self.n_resamples if metric.name in METRICS else FEWEST_RESAMPLES
        for start in range(0, n_resamples, size):
            counts = self._counts[:, start : min(start + size, n_resamples)]
            weights = (counts == 0 if left_out else counts).astype(float)[self._unit_of]
            parts.append(metric.parts(tally.weighted(weights))[0])
        return Resampled(metric.of(tally).item(), metric.combine(np.concatenate(parts)))

    def totals(self, values: NDArray) -> tuple[NDArray, NDArray]:
        """The sum of each column of values over the predictions, and the same by resample."""
        n = len(self.rows)
        members = sparse.csr_array((np.ones(n), (self._unit_of, np.arange(n))))
        by_unit = members @ values.astype(float)
        return by_unit.sum(axis=0), np.array([counts @ by_unit for counts in self._counts.T])

    def blind_spot(self, n_predictions: ArrayLike, alpha: float) -> NDArray:
        """The rate of errors that so many predictions could well fail to show.

        Resampling cannot invent an error, so a flawless record would get an interval of no width.
        This is the exact binomial bound for such a record, on the units behind the predictions.
        """
        n_units = np.maximum(np.multiply(n_predictions, self.n_units / len(self.rows)), 1)
        return 1 - (alpha / 2) ** (1 / n_units)

    def guesses(self) -> dict[str, Tally]:
        """For each class, the predictions of always naming it, with the classes' shares as odds."""
        truth = self.truth[None]
        shares = np.bincount(self.truth, minlength=len(self.classes)) / truth.size
        probabilities = np.broadcast_to(shares, (*truth.shape, len(shares)))
        any_guess = Tally(self.classes, truth, truth, probabilities)
        labels = dict.fromkeys([int(shares.argmax()), self.classes.positive])
        return {
            self.class_names[label]: replace(any_guess, labels=np.full(truth.shape, label))
            for label in labels
            if label is not None
        }

    @cached_property
    def _unit_of(self) -> NDArray:
        return np.unique(self.units, return_inverse=True)[1]

    @cached_property
    def _counts(self) -> NDArray:
        """How often each unit is in each resample. All methods and metrics share them."""
        n_units = self._unit_of.max() + 1
        n_resamples = np.clip(_BUDGET // len(self.rows), FEWEST_RESAMPLES, MOST_RESAMPLES)
        rng = np.random.default_rng(0)
        counts = np.empty((n_units, n_resamples), np.uint8, order="F")
        for column in counts.T:
            column[:] = np.bincount(rng.integers(n_units, size=n_units), minlength=n_units)
        return counts


def interval(draws: NDArray, alpha: float) -> NDArray:
    """The percentile interval of each column, over the resamples on which it is defined."""
    columns = draws.reshape(len(draws), -1).T
    ends = np.full((2, len(columns)), np.nan)
    for j, column in enumerate(columns):
        if not np.isnan(column).all():
            ends[:, j] = np.nanquantile(column, [alpha / 2, 1 - alpha / 2])
    return ends.reshape(2, *draws.shape[1:])
