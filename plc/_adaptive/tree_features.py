"""The bytes that conjunctions cut: bins, marks, and the counts and effects of categories.

A crossing of two or three categories is a category too, whose levels are their combinations.
"""

from itertools import combinations
from math import ceil
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plc._adaptive.bins import Bins, Views, bin_edges
from plc._adaptive.expansion import frequent_levels
from plc._adaptive.training import TrainingSet, scored
from plc._core.compiled import compiled

#: The features are repeated to fill a multiple of this, which costs no time in vectors.
LANES = 32
_MARKS = 8  # a category with more levels gets effects and counts too
_CROSSED_LEVELS = 10  # smaller categories are crossed well enough by the trees themselves
_CROSSED_COLUMNS = 10  # the largest; their triples already number 120
_MAX_EFFECTS = 8  # per category: those of the largest classes
_EFFECT_PENALTY = 2.0  # in rows
_EFFECT_BINS = 64
_COUNT_BINS = 8  # for each unit of a count's logarithm, so that any count fits a byte
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # odd and irregular, so that combinations differ


class Effects(NamedTuple):
    """What one fold knows of the categories: for each, a byte per level and class."""

    tables: list[NDArray]
    layout: NDArray  # the feature in each column of the fold's matrix


class TreeFeatures:
    """`owners` lists, for each feature, the columns that it is made from."""

    def fit(self, data: TrainingSet, bins: Bins, views: Views, max_crossings: int) -> Self:
        n_numbers = len(bins.n_bins)
        self._binned = np.flatnonzero(bins.n_bins > 1)
        self._gapped = np.flatnonzero(bins.n_gaps)
        self._marked, self._levels = frequent_levels(views.codes, _MARKS)
        self._n_effects = min(scored(data.shares).size, _MAX_EFFECTS)

        sizes = np.array([np.count_nonzero(np.bincount(column)) for column in views.codes.T], int)
        large = [(int(j),) for j in np.flatnonzero(sizes > _MARKS)]
        self._categories = [*large, *_crossings(sizes)[: max_crossings // self._n_effects]]
        self._keys = [pd.Index(pd.unique(_keys(views, columns))) for columns in self._categories]
        self._counts = []
        for levels in self.levels(views):
            self._counts.append(np.append(np.bincount(levels), 0))  # the last is for unseen levels

        singles = np.concatenate([self._binned, self._gapped, n_numbers + self._marked])
        shared = [tuple(n_numbers + j for j in columns) for columns in self._categories]
        self.owners = [(int(j),) for j in singles] + shared
        self.owners += [columns for columns in shared for _ in range(self._n_effects)]
        return self

    def levels(self, views: Views) -> list[NDArray]:
        """Each row's level in each large category and crossing, or -1 if it is new."""
        return [
            known.get_indexer(_keys(views, columns)).astype(np.int32)
            for known, columns in zip(self._keys, self._categories, strict=True)
        ]

    def unlabelled(self, views: Views, levels: list[NDArray], *, training: bool) -> NDArray:
        """The features that no label shapes, and that all folds therefore share."""
        columns = [
            views.bins[:, self._binned],
            views.bins[:, self._gapped] == 0,
            views.codes[:, self._marked] == self._levels,
        ]
        for counts, level in zip(self._counts, levels, strict=True):
            others = counts[level] - 1 if training else counts[level]
            columns.append((_COUNT_BINS * np.log1p(others)).astype(np.uint8))
        return np.column_stack(columns)

    def for_training(
        self,
        data: TrainingSet,
        unlabelled: NDArray,
        levels: list[NDArray],
        seen: NDArray,
        held: NDArray,
        rng: np.random.Generator,
    ) -> tuple[NDArray, Effects]:
        """A fold's matrix for the rows `seen` and then `held`, and what new rows will need.

        `seen` has each unit's rows together. Their effects come from earlier units alone.
        """
        residuals = (data.targets(seen) - scored(data.shares))[:, : self._n_effects].copy()
        weights = data.weights[seen]
        units = data.units[seen]
        columns = [unlabelled[np.concatenate([seen, held])]]
        tables = []
        for counts, level in zip(self._counts, levels, strict=True):
            running, final = running_effects(level[seen], len(counts), residuals, weights, units)
            own = np.empty(running.shape, np.uint8)
            table = np.empty(final.shape, np.uint8)
            for g in range(self._n_effects):
                edges = bin_edges(np.sort(running[:, g]), _EFFECT_BINS)
                own[:, g] = edges.searchsorted(running[:, g])
                table[:, g] = edges.searchsorted(final[:, g])
            tables.append(table)
            columns.append(np.vstack([own, table[level[held]]]))
        width = ceil(len(self.owners) / LANES) * LANES
        layout = np.resize(rng.permutation(len(self.owners)), width)
        return np.hstack(columns).take(layout, axis=1), Effects(tables, layout)


def for_queries(unlabelled: NDArray, levels: list[NDArray], effects: Effects) -> NDArray:
    columns = [table[level] for table, level in zip(effects.tables, levels, strict=True)]
    return np.hstack([unlabelled, *columns]).take(effects.layout, axis=1)


def _crossings(sizes: NDArray) -> list[tuple[int, ...]]:
    """Pairs of the largest categories, and then triples. No label has a say."""
    largest = np.argsort(-sizes, kind="stable")[:_CROSSED_COLUMNS]
    crossed = largest[sizes[largest] > _CROSSED_LEVELS].tolist()

    def by_size(order: int) -> list[tuple[int, ...]]:
        return sorted(combinations(crossed, order), key=lambda c: -np.log(sizes[list(c)]).sum())

    return by_size(2) + by_size(3)


def _keys(views: Views, columns: tuple[int, ...]) -> NDArray:
    keys = np.zeros(len(views.codes), np.uint64)
    for j in columns:
        keys = keys * _MULTIPLIER + views.codes[:, j].astype(np.uint64)
    return keys


@compiled
def running_effects(
    levels: NDArray, n_levels: int, residuals: NDArray, weights: NDArray, units: NDArray
) -> tuple[NDArray, NDArray]:
    """A level's penalized mean residual: for each row from the units before it, and from all."""
    n_rows, n_effects = residuals.shape
    effects = np.zeros((n_levels, n_effects))
    totals = np.zeros(n_levels)
    running = np.zeros((n_rows, n_effects))
    n_learned = 0
    for i in range(n_rows):
        for g in range(n_effects):
            running[i, g] = effects[levels[i], g]
        if i + 1 < n_rows and units[i + 1] == units[i]:
            continue
        for m in range(n_learned, i + 1):
            level = levels[m]
            totals[level] += weights[m]
            share = weights[m] / (totals[level] + _EFFECT_PENALTY)
            for g in range(n_effects):
                effects[level, g] += share * (residuals[m, g] - effects[level, g])
        n_learned = i + 1
    return running, effects
