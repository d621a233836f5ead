"""Conjunctions of thresholds, grown as trees: one series for each depth and fold."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from plc._adaptive.bins import Bins, Views
from plc._adaptive.features import LANES, Effects, Features, for_queries
from plc._adaptive.growth import Nodes, Problem, add_trees, grow
from plc._adaptive.patience import Patience
from plc._adaptive.training import TrainingSet, as_scores, log_losses
from plc._core.threads import map_blocks

_TREES_PER_ROUND = 10
_MAX_TREES = 2000
_RATE_TIMES_DEPTH = 0.36  # a shallow tree can take a longer step
_MAX_RATE = 0.3
_TRAVEL = 40.0  # where few trees can be afforded, their rates still add up to this
# The work allowed for one depth. A unit is a row passing a node of LANES features.
_WORK_PER_ROW = 50_000
_MIN_WORK = 4e7
_MAX_WORK = 8e9
_CLASSES_PER_UNIT = 3
# Large data gains more from longer series than from more of them: only two folds get any.
_MANY_ROWS = 200_000
_FEW_FOLDS = 2


class Series(NamedTuple):
    """One fold's trees of one depth."""

    nodes: Nodes
    counts: NDArray  # of each tree's nodes


@dataclass
class Conjunctions:
    """Gives a score for each depth; new rows get the mean over the folds."""

    depths: tuple[int, ...]
    max_crossings: int

    @property
    def names(self) -> list[str]:
        return [f"depth {depth}" for depth in self.depths]

    def fit(
        self, data: TrainingSet, bins: Bins, views: Views, rng: np.random.Generator, n_threads: int
    ) -> Self:
        self.features = Features().fit(data, bins, views, self.max_crossings)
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

        self.series: list[list[Series]] = []
        self.held_out = np.zeros((len(self.depths), len(data.y), len(self._prior)), np.float32)
        for depth, held_out in zip(self.depths, self.held_out, strict=True):
            self.series.append(self._grow(data, folds, depth, held_out, rng, n_threads))
        self.held_out = self.held_out[:, : data.n_validated].copy()
        return self

    def _grow(
        self,
        data: TrainingSet,
        folds: list[tuple[NDArray, NDArray, NDArray]],
        depth: int,
        held_out: NDArray,
        rng: np.random.Generator,
        n_threads: int,
    ) -> list[Series]:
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
        n_trees = self._affordable_trees(problems, depth)
        rate = min(max(_RATE_TIMES_DEPTH / depth, _TRAVEL / n_trees), _MAX_RATE)
        rounds: list[list[tuple[Nodes, NDArray]]] = [[] for _ in folds]
        total_weight = sum(data.weights[held].sum() for _, _, held in folds)

        def advance(block: slice) -> float:
            fold = block.start
            _, seen, held = folds[fold]
            rounds[fold].append(grow(problems[fold], _TREES_PER_ROUND, depth, rate))
            losses = log_losses(problems[fold].scores[len(seen) :], data.y[held])
            return float(data.weights[held] @ losses)

        patience = Patience(spare_rounds=3, max_rounds=n_trees // _TREES_PER_ROUND)
        while patience.lasts:
            if patience.improves(sum(map_blocks(advance, len(folds), 1, n_threads)) / total_weight):
                for problem, (_, seen, held) in zip(problems, folds, strict=True):
                    held_out[held] = problem.scores[len(seen) :]
        return [_join(own[: patience.best_round]) for own in rounds]

    def _affordable_trees(self, problems: list[Problem], depth: int) -> int:
        """By a count of operations, and not by the clock, so that a fit can be repeated."""
        n_rows, width = problems[0].X.shape
        per_row = depth * (1 + min(width / LANES, 8)) / 2 + len(self._prior) / _CLASSES_PER_UNIT + 1
        allowed = np.clip(_WORK_PER_ROW * n_rows, _MIN_WORK, _MAX_WORK)
        n_trees = allowed / (len(problems) * n_rows * per_row)
        return int(np.clip(n_trees, _TREES_PER_ROUND, _MAX_TREES))

    def matrices(self, views: Views) -> Iterator[NDArray]:
        """The rows' features, for each fold."""
        levels = self.features.levels(views)
        unlabelled = self.features.unlabelled(views, levels, training=False)
        return (for_queries(unlabelled, levels, effects) for effects in self.effects)

    def scores(self, views: Views, weights: NDArray) -> NDArray:
        """What the trees add to the class shares' score, with a weight for each depth."""
        total = np.zeros((len(views.bins), len(self._prior)))
        for fold, X in enumerate(self.matrices(views)):
            for depth, series, weight in zip(self.depths, self.series, weights, strict=True):
                if weight > 0:
                    steps = np.zeros(total.shape, np.float32)
                    add_trees(X, series[fold].nodes, 0, series[fold].counts, depth, steps)
                    total += weight / self.n_folds * steps
        return total

    def feature_gains(self, which: int) -> NDArray:
        """At one depth. Cuts of few rows gain by chance, and count little."""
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


def _join(rounds: list[tuple[Nodes, NDArray]]) -> Series:
    nodes, counts = zip(*rounds, strict=True)
    return Series(Nodes(*map(np.concatenate, zip(*nodes, strict=True))), np.concatenate(counts))
