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
from scipy import sparse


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
    """The weight of one class's rows and of all others, by cell, step and resample.

    The steps go from the highest score for that class down, and tied scores share a step.
    """

    positives: NDArray
    negatives: NDArray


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
    _steps: dict[int, sparse.csr_array] = field(default_factory=dict, init=False, repr=False)

    def weighted(self, weights: NDArray) -> Self:
        """The same predictions under other weights. They need no sorting again."""
        other = replace(self, weights=weights)
        vars(other).update(_steps=self._steps, membership=self.membership)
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
            if label not in self._steps:
                assert self.scores is not None
                self._steps[label] = _steps(self.scores[..., label], self.truth == label)
            sums = self._steps[label] @ self.row_weights
            self._rankings[label] = Ranking(*sums.reshape(2, len(self.truth), -1, sums.shape[1]))
        return self._rankings[label]


def ratio(top: NDArray, bottom: NDArray, undefined: float = np.nan) -> NDArray:
    result = np.full(np.broadcast_shapes(top.shape, bottom.shape), undefined)
    return np.divide(top, bottom, out=result, where=bottom > 0)


def _steps(scores: NDArray, is_positive: NDArray) -> sparse.csr_array:
    """The matrix that sums rows into their steps: first the positives, then the negatives.

    Negatives with no positive between them make one step, so a rare class has few.
    """
    n_cells, n_rows = scores.shape
    cells = np.arange(n_cells)[:, None]
    order = np.argsort(-scores, axis=1)
    scores = scores[cells, order]
    is_positive = is_positive[cells, order]

    starts_tie = np.ones(scores.shape, bool)
    starts_tie[:, 1:] = scores[:, 1:] != scores[:, :-1]
    tie = starts_tie.cumsum().reshape(scores.shape) - 1
    has_positive = (np.bincount(tie.ravel(), is_positive.ravel()) > 0)[tie]
    step = np.zeros(scores.shape, int)
    step[:, 1:] = (starts_tie[:, 1:] & (has_positive[:, 1:] | has_positive[:, :-1])).cumsum(axis=1)

    shape = (2, n_cells, step.max() + 1)
    places = np.ravel_multi_index((np.where(is_positive, 0, 1), cells, step), shape)
    entries = np.ones(scores.size), (places.ravel(), order.ravel())
    return sparse.csr_array(entries, shape=(np.prod(shape), n_rows))
