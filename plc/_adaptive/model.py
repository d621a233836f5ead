"""The parts, fitted in turn and blended. Classes are numbered as in the training set."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from plc._adaptive.bins import Bins, Views
from plc._adaptive.blend import Blend
from plc._adaptive.conjunctions import Conjunctions
from plc._adaptive.expansion import Expansion
from plc._adaptive.graph import MAX_LABELS, Graph
from plc._adaptive.intake import Rows
from plc._adaptive.training import Origins, TrainingSet, as_scores
from plc._adaptive.trend import Trend
from plc._adaptive.twins import Twins
from plc._adaptive.vote import Vote

# Before any evidence the other parts share a weight of one. The graph's residuals come on top.
_GRAPH_WEIGHT = 0.05
_TREND_TRUST = 0.6  # against one for each of the others, which can learn most of what it does


@dataclass
class AdaptiveModel:
    """Takes unfitted parts, or None for those that are left out."""

    trend: Trend | None
    conjunctions: Conjunctions | None
    vote: Vote | None
    graph: Graph | None
    twins: Twins | None

    def fit(
        self, data: TrainingSet, origins: Origins, rng: np.random.Generator, n_threads: int
    ) -> Self:
        self.bins = Bins().fit(data.rows.numbers)
        views = self.bins.views(data.rows)
        self.n_columns = data.rows.numbers.shape[1] + data.rows.codes.shape[1]
        self.prior = as_scores(data.shares)
        if not len(
            Expansion(harmonics=0).fit(self.bins, views).kinds
        ):  # no column tells rows apart
            self.trend = self.conjunctions = self.vote = self.graph = None
        if data.n_validated * data.n_classes > MAX_LABELS:
            self.graph = None

        judged = self._fit_parts(data, views, rng, n_threads)
        # The parts saw every class with a mean weight of one. Bayes' rule restores the weights.
        class_means = np.bincount(data.y, origins.totals) / np.bincount(data.y)
        shift = as_scores(class_means / class_means.max())
        self.intercepts = self._blend.intercepts + shift
        if self.twins:
            self.twins.fit(data, origins, self._blend.held_out + shift, judged)
        del self._blend
        return self

    def _fit_parts(
        self, data: TrainingSet, views: Views, rng: np.random.Generator, n_threads: int
    ) -> NDArray:
        """Fit the parts and their blend, and return the rows that the blend was fitted to."""
        # A part draws the same numbers whichever others there are.
        tree_rng, vote_rng, graph_rng = rng.spawn(3)
        held_out = {}
        relevance = {}
        judged = np.arange(data.n_validated)
        if self.trend:
            self.trend.fit(data, self.bins, views)
            held_out["trend"] = self.trend.held_out - self.prior
            relevance["trend"] = self.trend.relevance
        if self.conjunctions:
            self.conjunctions.fit(data, self.bins, views, tree_rng, n_threads)
            judged = judged[data.folds[judged] < self.conjunctions.n_folds]
            for which, name in enumerate(self.conjunctions.names):
                held_out[name] = self.conjunctions.held_out[which] - self.prior
                relevance[name] = self.conjunctions.relevance(which)
        if self.vote:
            self.vote.fit(data, self.bins, views, vote_rng, n_threads)
            held_out["vote"] = self.vote.held_out - self.prior
            relevance["vote"] = self.vote.relevance
        trust = [_TREND_TRUST if name == "trend" else 1 for name in held_out]
        expected = [own / sum(trust) for own in trust]

        def blend(*more: NDArray) -> Blend:
            parts = np.array([*held_out.values(), *more], np.float64)
            parts = parts.reshape(len(parts), data.n_validated, len(self.prior))
            return Blend().fit(parts[:, judged], np.array(expected), data, judged)

        if self.graph:
            expected.append(_GRAPH_WEIGHT)
            flat = np.zeros((data.n_validated, len(self.prior)))
            trend = self.prior + held_out.get("trend", flat)
            self.graph.fit(
                data, self.bins, views, trend, lambda r: blend(r).loss, graph_rng, n_threads
            )
            held_out["graph"] = self.graph.held_out
        self._blend = blend()
        self.weights = dict(zip(held_out, self._blend.weights.tolist(), strict=True))
        self.relevance = self._pool_relevance(relevance, held_out)
        return judged

    def _pool_relevance(
        self, relevance: dict[str, NDArray], held_out: dict[str, NDArray]
    ) -> NDArray:
        """Each part shares out among the columns as much as it moves the blended score."""
        total = np.zeros(self.n_columns)
        for name, by_column in relevance.items():
            influence = (self.weights[name] + 1e-9) * held_out[name].std(axis=0).mean()
            total[: len(by_column)] += influence * by_column / (by_column.sum() + 1e-300)
        if not total.any():
            total[:] = 1
        return total / total.sum()

    @property
    def shape_weights(self) -> NDArray:
        names = self.conjunctions.names if self.conjunctions else []
        return np.array([self.weights[name] for name in names])

    def scores(self, rows: Rows) -> NDArray:
        scores = self.blended(self.bins.views(rows))
        if self.twins:
            queries, _, amounts = self.twins.contributions(rows, scores)
            np.add.at(scores, queries, amounts)
        return scores

    def blended(self, views: Views) -> NDArray:
        """The scores before twins have their say."""
        scores = np.tile(self.intercepts, (len(views.bins), 1))
        if self.trend:
            scores += self.weights["trend"] * (self.trend.scores(views) - self.prior)
        if self.conjunctions:
            scores += self.conjunctions.scores(views, self.shape_weights)
        if self.vote and self.weights["vote"] > 0:
            scores += self.weights["vote"] * (self.vote.scores(views) - self.prior)
        if self.graph and self.weights["graph"] > 0:
            scores += self.weights["graph"] * self.graph.scores(views)
        return scores
