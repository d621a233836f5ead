"""The graph: residuals from the trend that vary smoothly among near rows, by standard scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import logit, softmax

from plc._adaptive.bins import Bins, Views
from plc._adaptive.edges import edge_weights
from plc._adaptive.expansion import Expansion
from plc._adaptive.residuals import solve_residuals
from plc._adaptive.training import TrainingSet, as_logits, scored
from plc._core.neighbors import EuclideanSearch

#: Rows times classes, beyond which the graph is left out: it solves a problem per class and fold.
MAX_LABELS = 600_000
SMOOTHINGS = (0.1, 0.02, 1.0)  # λ; the width is chosen at the first
_WIDTHS = (1.0, 0.2)  # of the edges' similarity, in typical distances to the last neighbour
_MAX_DIMENSIONS = 128  # more terms are projected at random, which keeps their distances roughly
_LEAST_CHANCE = 1e-5  # keeps the trend's log odds finite
_SPARE_NEIGHBORS = 4  # times K: the most rows of a row's own unit that are passed over
_LEAST_REACH = 1e-3  # squared, as a share of the rows' variance


class _Candidate(NamedTuple):
    loss: float
    width: float
    smoothing: float
    W: csr_array
    residuals: NDArray
    held_out: NDArray


@dataclass
class Graph:
    """No label shapes the edges, so one graph serves every fold."""

    n_neighbors: int
    smoothings: tuple[float, ...]
    weighted: bool

    def fit(
        self,
        data: TrainingSet,
        bins: Bins,
        views: Views,
        trend: NDArray,
        judge: Callable[[NDArray], float],
        rng: np.random.Generator,
        n_threads: int,
    ) -> Self:
        """`trend` holds held-out scores, and `judge` gives the loss of held-out residuals."""
        n_rows = data.n_validated
        self.expansion = Expansion(harmonics=0, soften=True).fit(bins, views)
        self._projection = None
        if len(self.expansion.kinds) > _MAX_DIMENSIONS:
            self._projection = rng.normal(size=(len(self.expansion.kinds), _MAX_DIMENSIONS))
        self._points = self._embed(views.take(slice(n_rows)))
        self._search = EuclideanSearch(self._points)
        self._k = min(self.n_neighbors, n_rows - 1)
        neighbors, reach = self._neighbors(data.units[:n_rows], n_threads)

        # One problem per fold and class, and a last one per class that sees every label.
        Y = data.targets(slice(n_rows))
        folds = data.folds[:n_rows]
        n_problems = data.n_folds + 1
        seen = np.where(folds[:, None] != np.arange(n_problems), data.weights[:n_rows, None], 0)
        seen = np.repeat(seen, Y.shape[1], axis=1)
        # Half the trend, so that the residuals can still overrule it where it is confident.
        chances = scored(softmax(as_logits(trend), axis=1)).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
        offsets = np.tile((logit(chances) + logit(scored(data.shares))) / 2, n_problems)
        targets = np.tile(Y, n_problems)

        def candidate(width: float, smoothing: float, W: csr_array) -> _Candidate:
            R = solve_residuals(W, offsets, targets, seen, smoothing)
            held_out = (W @ R).reshape(n_rows, n_problems, -1)[np.arange(n_rows), folds]
            residuals = R[:, -Y.shape[1] :].copy()
            return _Candidate(judge(held_out), width, smoothing, W, residuals, held_out)

        candidates = []
        for width in reach * np.array(_WIDTHS if self.weighted else _WIDTHS[:1]):
            W = self._edges(self._points, neighbors, width, n_threads)
            candidates.append(candidate(width, self.smoothings[0], W))
        best = min(candidates, key=lambda c: c.loss)
        candidates += [candidate(best.width, other, best.W) for other in self.smoothings[1:]]
        best = min(candidates, key=lambda c: c.loss)
        self._width = best.width
        self._residuals = best.residuals
        self.smoothing = best.smoothing
        self.held_out = best.held_out
        return self

    def scores(self, views: Views) -> NDArray:
        return self._edges_from(views) @ self._residuals

    def contributions(self, view: Views) -> tuple[NDArray, NDArray]:
        """One row's neighbours, and by class what each adds to its score."""
        W = self._edges_from(view)
        return W.indices, W.data[:, None] * self._residuals[W.indices]

    def _neighbors(self, units: NDArray, n_threads: int) -> tuple[NDArray, float]:
        """Each row's nearest rows, and the typical distance to the last.

        A new row has none of its own unit beside it, so those of a training row come last.
        """
        spare = min(int(np.bincount(units).max()) - 1, _SPARE_NEIGHBORS * self._k)
        found = self._search.among_rows(
            self._points, min(self._k + spare, len(units) - 1), n_threads
        )
        own = units[found.indices] == units[:, None]
        chosen = np.argsort(own, axis=1, kind="stable")[:, : self._k]
        last = np.take_along_axis(found.squared_distances, chosen[:, -1:], axis=1)
        spread = self._points.var(axis=0).sum() or 1.0  # in case most rows coincide
        reach = np.sqrt(np.median(last) + _LEAST_REACH * spread)
        return np.take_along_axis(found.indices, chosen, axis=1), reach

    def _embed(self, views: Views) -> NDArray:
        terms = self.expansion.terms(views)
        return terms if self._projection is None else terms @ self._projection

    def _edges_from(self, views: Views) -> csr_array:
        queries = self._embed(views)
        return self._edges(queries, self._search.query(queries, self._k, 1).indices, self._width, 1)

    def _edges(self, queries: NDArray, near: NDArray, width: float, n_threads: int) -> csr_array:
        if self.weighted:
            weights = edge_weights(self._points, queries, near, width, n_threads)
        else:
            weights = np.full(near.shape, 1 / self._k)
        entries = weights.ravel(), near.ravel(), np.arange(0, near.size + 1, self._k)
        return csr_array(entries, shape=(len(near), len(self._points)))
