"""Conjunctions of thresholds, grown as trees: one series for each shape and fold."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from plc._adaptive.bins import Bins, Views
from plc._adaptive.growth import WINDOW, Nodes, Problem, Shape, add_trees, grow
from plc._adaptive.patience import Patience
from plc._adaptive.training import TrainingSet, as_scores, log_losses
from plc._adaptive.tree_features import LANES, Effects, TreeFeatures, for_queries
from plc._core.threads import map_blocks

_TREES_PER_ROUND = 10
_RATE_TIMES_DEPTH = 0.3  # a shallow tree can take a longer step
_MAX_RATE = 0.3
# Where few trees can be afforded, the rate rises as they grow, so that its sum still reaches this.
_TRAVEL = 30.0
_CELLS_PER_TREE = 4 * LANES  # a small table is learned in few trees
_FEWEST_TREES = 100
_MOST_TREES = 2000
# The work allowed for one shape. A unit is a row passing a node of LANES features.
_WORK_PER_ROW = 60_000
_MAX_WORK = 6e9
_CLASSES_PER_UNIT = 1.5
_MAX_STEPS = 1 << 14  # leaves times classes in a tree, which bounds the model's size
# Large data gains more from longer series than from more of them: only two folds get any.
_MANY_ROWS = 200_000
_FEW_FOLDS = 2
_UNCACHED_COST = 1.5  # so many rows do not stay in the processor's cache


class TreeSeries(NamedTuple):
    """One fold's trees of one shape."""

    nodes: Nodes
    counts: NDArray  # of each tree's nodes


@dataclass
class Conjunctions:
    """Gives a score for each shape; new rows get the mean over the folds."""

    shapes: tuple[Shape, ...]
    max_crossings: int

    @property
    def names(self) -> list[str]:
        return [shape.name for shape in self.shapes]

    def fit(
        self, data: TrainingSet, bins: Bins, views: Views, rng: np.random.Generator, n_threads: int
    ) -> Self:
        self.features = TreeFeatures().fit(data, bins, views, self.max_crossings)
        self._prior = as_scores(data.shares).astype(np.float32)
        levels = self.features.levels(views)
        unlabelled = self.features.unlabelled(views, levels, training=True)
        self.n_folds = min(_FEW_FOLDS, data.n_folds) if len(data.y) > _MANY_ROWS else data.n_folds

        self.effects: list[Effects] = []
        folds = []
        for fold in range(self.n_folds):
            held = np.flatnonzero(data.folds == fold)
            seen = np.flatnonzero(data.folds != fold)
            turns = rng.permutation(data.units.max() + 1)
            seen = seen[np.argsort(turns[data.units[seen]], kind="stable")]
            X, effects = self.features.for_training(data, unlabelled, levels, seen, held, rng)
            self.effects.append(effects)
            folds.append((X, seen, held))

        self.series: list[list[TreeSeries]] = []
        self.held_out = np.zeros((len(self.shapes), len(data.y), len(self._prior)), np.float32)
        for shape, held_out in zip(self.shapes, self.held_out, strict=True):
            self.series.append(self._grow(data, folds, shape, held_out, rng, n_threads))
        self.held_out = self.held_out[:, : data.n_validated].copy()
        return self

    def _grow(
        self,
        data: TrainingSet,
        folds: list[tuple[NDArray, NDArray, NDArray]],
        shape: Shape,
        held_out: NDArray,
        rng: np.random.Generator,
        n_threads: int,
    ) -> list[TreeSeries]:
        """Grow every fold's trees in step, and keep those up to the least held-out loss."""
        problems = [
            Problem(
                X=X,
                tops=X[: len(seen)].max(axis=0),
                y=data.y[seen].astype(np.int32),
                weights=data.weights[seen],
                scores=np.tile(self._prior, (len(X), 1)),
                random_state=rng.integers(2**63, size=1, dtype=np.uint64),
            )
            for X, seen, _ in folds
        ]
        deepest = max(int(np.log2(_MAX_STEPS / len(self._prior))), 1)
        shape = shape._replace(depth=min(shape.depth, deepest))
        rates = self._rates(problems, shape.depth)
        rounds: list[list[tuple[Nodes, NDArray]]] = [[] for _ in folds]
        total_weight = sum(data.weights[held].sum() for _, _, held in folds)

        def advance(block: slice) -> float:
            fold = block.start
            _, seen, held = folds[fold]
            rate = rates[len(rounds[fold])]
            rounds[fold].append(grow(problems[fold], _TREES_PER_ROUND, shape, rate))
            losses = log_losses(problems[fold].scores[len(seen) :], data.y[held])
            return float(data.weights[held] @ losses)

        patience = Patience(spare_rounds=3, max_rounds=len(rates))
        while patience.lasts:
            if patience.improves(sum(map_blocks(advance, len(folds), 1, n_threads)) / total_weight):
                for problem, (_, seen, held) in zip(problems, folds, strict=True):
                    held_out[held] = problem.scores[len(seen) :]
        return [_join(own[: patience.best_round]) for own in rounds]

    def _rates(self, problems: list[Problem], depth: int) -> NDArray:
        """Of each round that can be afforded, by a count of operations so that a fit repeats."""
        n_rows, width = problems[0].X.shape
        per_row = 1 + depth + len(self._prior) / _CLASSES_PER_UNIT
        wide_per_row = per_row + depth * (min(width, WINDOW) / LANES - 1) / 2
        if n_rows > _MANY_ROWS:
            wide_per_row *= _UNCACHED_COST
        n_trees = min(
            np.clip(n_rows * min(width, WINDOW) / _CELLS_PER_TREE, _FEWEST_TREES, _MOST_TREES),
            _WORK_PER_ROW / (len(problems) * per_row),
            _MAX_WORK / (len(problems) * n_rows * wide_per_row),
        )
        first = _RATE_TIMES_DEPTH / depth
        last = max(2 * _TRAVEL / n_trees - first, first)
        n_rounds = max(round(n_trees / _TREES_PER_ROUND), 2)
        return np.linspace(first, last, n_rounds).clip(max=_MAX_RATE)

    def matrices(self, views: Views) -> Iterator[NDArray]:
        """The rows' features, for each fold."""
        levels = self.features.levels(views)
        unlabelled = self.features.unlabelled(views, levels, training=False)
        return (for_queries(unlabelled, levels, effects) for effects in self.effects)

    def scores(self, views: Views, weights: NDArray) -> NDArray:
        """What the trees add to the class shares' score, with a weight for each shape."""
        total = np.zeros((len(views.bins), len(self._prior)))
        for fold, X in enumerate(self.matrices(views)):
            for shape, series, weight in zip(self.shapes, self.series, weights, strict=True):
                if weight > 0:
                    steps = np.zeros(total.shape, np.float32)
                    add_trees(X, series[fold].nodes, 0, series[fold].counts, shape.depth, steps)
                    total += weight / self.n_folds * steps
        return total

    def feature_gains(self, which: int) -> NDArray:
        """At one shape. Cuts of few rows gain by chance, and count little."""
        by_feature = np.zeros(len(self.features.owners))
        for (nodes, _), effects in zip(self.series[which], self.effects, strict=True):
            gains = nodes.gains * nodes.sizes
            by_feature += np.bincount(effects.layout[nodes.features], gains, len(by_feature))
        return by_feature

    def relevance(self, which: int) -> NDArray:
        """The gains by column. Those of a crossing are shared equally."""
        sizes = np.array([len(columns) for columns in self.features.owners])
        shares = np.repeat(self.feature_gains(which) / sizes, sizes)
        return np.bincount(np.concatenate(self.features.owners), shares)


def _join(rounds: list[tuple[Nodes, NDArray]]) -> TreeSeries:
    nodes, counts = zip(*rounds, strict=True)
    return TreeSeries(Nodes(*map(np.concatenate, zip(*nodes, strict=True))), np.concatenate(counts))
