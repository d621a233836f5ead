"""The training set: copies merged into weights, in a seeded order, and dealt to folds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plc._adaptive.intake import Rows
from plc._core.folds import deal, group_codes
from plc._core.order import canonical_order, row_ranks

# More folds give each part more rows, and new rows a steadier mean. They are used from where a fit
# is no longer instant to where the rows suffice anyway.
_FEW_FOLDS = 5
_MANY_FOLDS = 8
_ROWS_FOR_FEW_FOLDS = 1000
_LABELS_FOR_MANY_FOLDS = 100_000  # rows times classes
#: The blend and the graph use the first so many rows: enough to judge the parts by.
VALIDATION_ROWS = 20_000
_CHANCE_TWINS = 0.05  # for each row; real columns depend on each other, and give several times more
_CROWD_SAMPLE = 2000  # rows from which that chance is estimated
_MAX_PIECES = 20_000  # large weights are spelled out as about so many rows, or one for each fold
_FEW_DISTINCT_ROWS = 64  # so few may well occur equally often by design


class TrainingSet(NamedTuple):
    """Rows in random order. Copies are merged into one, unless they are copies by chance."""

    rows: Rows
    y: NDArray  # classes numbered by the data, the largest first
    weights: NDArray  # with a mean of one in each class
    units: NDArray  # rows of one unit never vouch for each other: a group, or a row's copies
    folds: NDArray

    @property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1

    @property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1

    @property
    def n_validated(self) -> int:
        return min(len(self.y), VALIDATION_ROWS)

    @property
    def shares(self) -> NDArray:
        return np.bincount(self.y) / len(self.y)

    def targets(self, rows: NDArray | slice) -> NDArray:
        """A 0/1 column for each score."""
        return scored(self.y[rows, None] == np.arange(self.n_classes)).astype(np.float32)


class Origins(NamedTuple):
    """What the rows of a training set stand for in the user's table."""

    places: NDArray  # of each one's first copy
    totals: NDArray  # the weight of its copies together
    copies: NDArray  # how many independent observations those are
    class_ranks: NDArray  # the number that each of the user's classes has here
    by_chance: bool  # whether copies were kept apart


def scored(by_class: NDArray) -> NDArray:
    """The columns that have a score. Two classes have one: the log odds of the second."""
    return np.ascontiguousarray(by_class[..., 1:]) if by_class.shape[-1] == 2 else by_class


def as_scores(probabilities: NDArray) -> NDArray:
    logs = np.log(probabilities)
    return logs[..., 1:] - logs[..., :1] if logs.shape[-1] == 2 else logs


def as_logits(scores: NDArray) -> NDArray:
    """A column for every class, whose softmax is the probabilities."""
    return np.concatenate([-scores / 2, scores / 2], axis=-1) if scores.shape[-1] == 1 else scores


def log_losses(scores: NDArray, y: NDArray) -> NDArray:
    if scores.shape[1] == 1:
        against = np.where(y, -scores[:, 0], scores[:, 0])
        return np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))
    shifted = scores - scores.max(axis=1, keepdims=True)
    return np.log(np.exp(shifted).sum(axis=1)) - shifted[np.arange(len(y)), y]


def gather(
    rows: Rows, y: NDArray, weights: NDArray, groups: ArrayLike | None, rng: np.random.Generator
) -> tuple[TrainingSet, Origins]:
    """Nothing in the result but `places` depends on the rows' order or the classes' names."""
    ranks = row_ranks(np.hstack([np.nan_to_num(rows.numbers, nan=np.inf), rows.codes]))
    units = _units(ranks, y, groups)
    distinct = np.unique(ranks * (y.max() + 1) + y, return_inverse=True)[1]
    _, firsts, merged = np.unique(
        distinct * (units.max() + 1) + units, return_index=True, return_inverse=True
    )
    totals = np.bincount(merged, weights)
    copies: NDArray = totals if (totals == totals.round()).all() else np.bincount(merged)

    order, classes = canonical_order(ranks[firsts], y[firsts])
    pieces = np.ones(len(firsts), int)
    by_chance = groups is None and _is_crowded(rows.take(firsts[order[:_CROWD_SAMPLE]]), len(order))
    # A table that was pasted under itself holds no more evidence than before.
    if not by_chance or len(order) > _FEW_DISTINCT_ROWS:
        copies = copies / np.gcd.reduce(copies.clip(max=2**53).astype(np.int64))
    if by_chance:
        pieces = np.minimum(copies, max(_MAX_PIECES // len(order), _MANY_FOLDS)).astype(int)
    order = rng.permutation(np.repeat(order, pieces[order]))
    class_ranks = np.argsort(classes)
    places = firsts[order]
    origins = Origins(
        places, (totals / pieces)[order], (copies / pieces)[order], class_ranks, by_chance
    )

    labels = class_ranks[y[places]]
    class_means = np.bincount(labels, origins.totals) / np.bincount(labels)
    even_weights = (origins.totals / class_means[labels]).astype(np.float32)
    units = (
        _by_appearance(units[places]) if units.any() and not by_chance else np.arange(len(places))
    )
    affordable = len(labels) * len(classes) <= _LABELS_FOR_MANY_FOLDS
    n_folds = _MANY_FOLDS if len(labels) > _ROWS_FOR_FEW_FOLDS and affordable else _FEW_FOLDS
    folds = deal(labels, units, n_folds, rng)
    return TrainingSet(rows.take(places), labels, even_weights, units, folds), origins


def _is_crowded(sample: Rows, n_rows: int) -> bool:
    """Whether rows would coincide by chance, if the columns were independent.

    Such copies are separate observations, and new rows will meet them just as held-out rows do.
    """
    expected_twins = float(n_rows)
    for column in (*sample.numbers.T, *sample.codes.T):
        counts = np.unique(column, return_counts=True)[1]
        others = int(counts @ (counts - 1)) / len(column) ** 2
        expected_twins *= others + 1 / n_rows  # a row also agrees with itself
        if expected_twins < _CHANCE_TWINS:
            return False
    return True


def _units(ranks: NDArray, y: NDArray, groups: ArrayLike | None) -> NDArray:
    """The groups, if there are several to hold out in turn, or else the distinct rows."""
    if groups is None:
        return ranks
    order = canonical_order(ranks, y)[0]
    units = np.empty_like(ranks)
    units[order] = group_codes(groups, order)
    return units if units.any() else ranks


def _by_appearance(units: NDArray) -> NDArray:
    _, firsts, codes = np.unique(units, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[codes]
