"""Sharing out the trees' score among columns and pairs of columns.

A cut moves a row from its node's mean step to its child's. A column is credited with the move that
each of its cuts would make on average, were the row's other columns unknown. What knowing another
column changes about that, at each cut above, is credited to the pair. Over a tree this telescopes
to the leaf's step less the root's mean.
"""

from collections import defaultdict
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plc._adaptive.bins import Views
from plc._adaptive.conjunctions import Conjunctions
from plc._adaptive.cuts import LEAF_CUT
from plc._adaptive.growth import Nodes
from plc._core.compiled import compiled

_PAIRED_OWNERS = 64  # pairs are told apart among so many columns and crossings, the most used


class TreeShares(NamedTuple):
    """Each has a value per row."""

    baseline: NDArray
    by_columns: dict[tuple[int, ...], NDArray]  # for one column or for two
    other_pairs: NDArray


def share_out(
    trees: Conjunctions, weights: NDArray, views: Views, directions: NDArray
) -> TreeShares:
    """`directions` has, for each row, how much each class's score counts."""
    owners = sorted({tuple(sorted(columns)) for columns in trees.features.owners})
    numbers = {columns: number for number, columns in enumerate(owners)}
    owner_of_feature = np.array([numbers[tuple(sorted(c))] for c in trees.features.owners])
    gains = sum(weight * trees.feature_gains(which) for which, weight in enumerate(weights))
    paired = np.argsort(-np.bincount(owner_of_feature, gains), kind="stable")[:_PAIRED_OWNERS]
    slots = np.full(len(owners), len(paired))  # the last slot is for all the others
    slots[paired] = np.arange(len(paired))

    baseline = np.zeros(len(directions))
    singles = np.zeros((len(directions), len(owners)))
    pairs = np.zeros((len(directions), len(paired) + 1, len(paired) + 1))
    for fold, X in enumerate(trees.matrices(views)):
        layout = owner_of_feature[trees.effects[fold].layout]
        for series, weight in zip(trees.series, weights, strict=True):
            if weight > 0:
                scaled = np.ascontiguousarray(directions * weight / trees.n_folds)
                _add_shares(X, *series[fold], layout, slots, scaled, baseline, singles, pairs)

    by_columns: dict[tuple[int, ...], NDArray] = defaultdict(lambda: np.zeros(len(directions)))

    def credit(columns: set[int], amounts: NDArray) -> None:
        """Three or more columns come from crossings, and their pairs share equally."""
        keys = list(combinations(sorted(columns), min(len(columns), 2)))
        for key in keys:
            by_columns[key] += amounts / len(keys)

    for number in np.flatnonzero(singles.any(axis=0)):
        credit(set(owners[number]), singles[:, number])
    for a, b in np.argwhere(pairs[:, :-1, :-1].any(axis=0)):
        credit({*owners[paired[a]], *owners[paired[b]]}, pairs[:, a, b])
    other_pairs = pairs[:, -1].sum(axis=1) + pairs[:, :-1, -1].sum(axis=1)
    return TreeShares(baseline, by_columns, other_pairs)


@compiled
def _add_shares(
    X: NDArray,
    nodes: Nodes,
    counts: NDArray,
    owners: NDArray,
    slots: NDArray,
    directions: NDArray,
    baseline: NDArray,
    singles: NDArray,
    pairs: NDArray,
) -> None:
    root = 0
    for count in counts:
        features = nodes.features[root : root + count]
        cuts = nodes.cuts[root : root + count]
        lefts = nodes.lefts[root : root + count]
        sizes = nodes.sizes[root : root + count]
        means, parents = _means_and_parents(nodes.steps[root : root + count], cuts, lefts, sizes)
        root += count
        turns = np.zeros(count, np.int64)  # the child that the row would go to
        reached = np.zeros(count, np.bool_)
        reached[0] = True
        for i in range(len(X)):
            for g in range(means.shape[1]):
                baseline[i] += directions[i, g] * means[0, g]
            for node in range(count):  # parents come before their children
                if cuts[node] == LEAF_CUT:
                    continue
                left = np.int64(lefts[node])
                turns[node] = left + 1 if X[i, features[node]] > cuts[node] else left
                for child in range(left, left + 2):
                    reached[child] = reached[node] and turns[node] == child
                move = 0.0
                for g in range(means.shape[1]):
                    move += directions[i, g] * (means[turns[node], g] - means[node, g])

                owner = owners[features[node]]
                child = node
                while child and move:
                    above = parents[child]
                    other = owners[features[above]]
                    known = move if turns[above] == child else 0.0
                    if other == owner:
                        move = known
                    else:
                        move *= np.float64(sizes[child]) / sizes[above]
                        if reached[above]:
                            pairs[i, slots[owner], slots[other]] += known - move
                    child = above
                singles[i, owner] += move


@compiled
def _means_and_parents(
    steps: NDArray, cuts: NDArray, lefts: NDArray, sizes: NDArray
) -> tuple[NDArray, NDArray]:
    """The mean step of each node's training rows, and each node's parent."""
    means = np.zeros(steps.shape)
    parents = np.zeros(len(steps), np.int64)
    for node in range(len(steps) - 1, -1, -1):
        if cuts[node] == LEAF_CUT:
            for g in range(steps.shape[1]):
                means[node, g] = steps[node, g]
            continue
        for child in range(lefts[node], lefts[node] + 2):
            parents[child] = node
            for g in range(steps.shape[1]):
                means[node, g] += means[child, g] * sizes[child] / sizes[node]
    return means, parents
