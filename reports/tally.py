"""The counts and rankings of predictions that every metric is a formula of.

One tally serves a stack of cells at once, and each under many resamples of its rows. Every count
is indexed by cell, then resample, then class. scikit-learn's metrics take a millisecond a call,
which is more than many fits do.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Classes:
    """A dataset's classes. Truths and predictions are positions among them."""

    values: NDArray  # as the user knows them
    positive: int | None  # the class that F1 and its kin are about; None averages over all

    def __len__(self) -> int:
        return len(self.values)

    @property
    def of_interest(self) -> list[int]:
        return list(range(len(self))) if self.positive is None else [self.positive]


class Ranking(NamedTuple):
    """The rows from the highest score for one class down, by cell, row and resample."""

    positives: NDArray  # the row's own weight if it is of the class, and else 0
    positives_so_far: NDArray  # those that score at least as high
    negatives_so_far: NDArray
    negatives_above: NDArray  # those that score strictly higher


@dataclass(frozen=True)
class Tally:
    """Predictions by cell and row, and how often each row counts in each resample."""

    classes: Classes
    truth: NDArray
    labels: NDArray
    probabilities: NDArray | None = None  # by cell, row and class
    decisions: NDArray | None = None  # likewise
    weights: NDArray | None = None  # by row and resample; None counts each row once
    _rankings: dict[int, Ranking] = field(default_factory=dict, init=False, repr=False)
    _orders: dict[int, tuple[NDArray, ...]] = field(default_factory=dict, init=False, repr=False)

    def weighted(self, weights: NDArray) -> Self:
        """The same predictions under other weights. They need no sorting again."""
        other = replace(self, weights=weights)
        vars(other).update(_orders=self._orders, membership=self.membership)
        return other

    @property
    def scores(self) -> NDArray | None:
        """What ranks the rows: probabilities, or else decision values."""
        return self.decisions if self.probabilities is None else self.probabilities

    @cached_property
    def row_weights(self) -> NDArray:
        return np.ones((self.truth.shape[1], 1)) if self.weights is None else self.weights

    @cached_property
    def membership(self) -> NDArray:
        """Whether each row is of each class."""
        return self.truth[..., None] == np.arange(len(self.classes))

    @cached_property
    def size(self) -> NDArray:
        return self.actual.sum(axis=-1, keepdims=True)

    @cached_property
    def actual(self) -> NDArray:
        return self.total(self.membership)

    @cached_property
    def predicted(self) -> NDArray:
        return self.total(self.labels[..., None] == np.arange(len(self.classes)))

    @cached_property
    def hits(self) -> NDArray:
        return self.total(self.membership & (self.truth == self.labels)[..., None])

    def total(self, values: NDArray) -> NDArray:
        """The weighted sum over rows of values by cell, row and anything else."""
        return self.row_weights.T @ values.astype(float, copy=False)

    def mean(self, values: NDArray) -> NDArray:
        """The weighted mean of one value for each cell and row."""
        return ratio(self.total(values[..., None]), self.size)

    def ranking(self, label: int) -> Ranking:
        if label not in self._rankings:
            self._rankings[label] = self._rank(label)
        return self._rankings[label]

    def _rank(self, label: int) -> Ranking:
        assert self.scores is not None
        cells = np.arange(len(self.truth))[:, None]
        if label not in self._orders:
            order = np.argsort(-self.scores[..., label], axis=1)
            self._orders[label] = order, *_tied_runs(self.scores[cells, order, label])
        order, first, last = self._orders[label]
        weights = self.row_weights[order]
        positives = weights * (self.truth[cells, order] == label)[..., None]
        negatives = weights - positives
        running_negatives = negatives.cumsum(axis=1)
        return Ranking(
            positives=positives,
            positives_so_far=positives.cumsum(axis=1)[cells, last],
            negatives_so_far=running_negatives[cells, last],
            negatives_above=(running_negatives - negatives)[cells, first],
        )


def ratio(top: NDArray, bottom: NDArray, undefined: float = np.nan) -> NDArray:
    result = np.full(np.broadcast_shapes(top.shape, bottom.shape), undefined)
    return np.divide(top, bottom, out=result, where=bottom > 0)


def _tied_runs(ordered: NDArray) -> tuple[NDArray, NDArray]:
    """For each value in sorted rows, the first and the last position with the same value."""
    n = ordered.shape[1]
    changes = ordered[:, 1:] != ordered[:, :-1]
    first = np.zeros(ordered.shape, int)
    first[:, 1:] = np.where(changes, np.arange(1, n), 0)
    last = np.full(ordered.shape, n - 1)
    last[:, :-1] = np.where(changes, np.arange(n - 1), n - 1)
    first = np.maximum.accumulate(first, axis=1)
    last = np.minimum.accumulate(last[:, ::-1], axis=1)[:, ::-1]
    return first, last
