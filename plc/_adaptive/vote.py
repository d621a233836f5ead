"""The vote: class shares among the training rows, each weighing exp(-its learned distance)."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from plc._adaptive.bins import Bins, Views
from plc._adaptive.expansion import Expansion, member_rows, screen_terms
from plc._adaptive.metric import Examples, LearnedMetric, to_distances, to_odds
from plc._adaptive.patience import Patience
from plc._adaptive.training import TrainingSet, as_scores, log_losses, scored
from plc._core.threads import map_blocks

_HARMONICS = 6  # more than the trend's, since here a term is cheap
_MAX_TERMS = 500  # each step multiplies the pool by a matrix with so many rows
_MAX_VOTERS = 80_000  # in all folds together: each costs every prediction a distance
_STEPS_PER_ROUND = (8, 16)  # for few rows, and for more than _TRIAL_VOTERS
_MAX_ROUNDS = 30  # bounds the time where the held-out loss keeps falling
# The metric is judged by the votes of so many rows on so many held-out ones.
_TRIAL_VOTERS = 3000
_TRIAL_ROWS = 600
_DOUBT = 0.003  # the overall class shares have this part in every vote
_BLOCK = 1 << 17  # distances that stay in the cache
_LEAST_ODDS = 1e-35  # so that a vote never sums to zero in float32
_LEAST_RISE = 1e-12  # a chord needs two points


class Voters(NamedTuple):
    """Training rows in a metric, sorted by class."""

    rows: NDArray
    points: NDArray
    y: NDArray
    weights: NDArray

    def odds(self, queries: NDArray) -> Iterator[NDArray]:
        """Each voter's weight for each query, in blocks of queries."""
        points = self.points.astype(queries.dtype, copy=False)
        norms = np.einsum("ij,ij->i", points, points)
        size = max(_BLOCK // len(points), 32)
        for start in range(0, len(queries), size):
            block = queries[start : start + size]
            distances = np.empty((len(block), len(points)), np.float32)
            to_distances(block @ points.T, np.einsum("ij,ij->i", block, block), norms, distances)
            odds = np.empty_like(distances)
            to_odds(distances, distances.min(axis=1), self.weights, odds)
            yield odds

    def probabilities(self, queries: NDArray, shares: NDArray) -> NDArray:
        votes = np.zeros((len(queries), len(shares)))
        if len(queries):
            present, starts = np.unique(self.y, return_index=True)
            sums = [np.add.reduceat(odds, starts, axis=1) for odds in self.odds(queries)]
            votes[:, present] = np.vstack(sums) + _LEAST_ODDS
        return (1 - _DOUBT) * votes / votes.sum(axis=1, keepdims=True) + _DOUBT * shares


class Vote:
    """One metric per fold; new rows get the mean of their scores."""

    def fit(
        self, data: TrainingSet, bins: Bins, views: Views, rng: np.random.Generator, n_threads: int
    ) -> Self:
        self.expansion = Expansion(_HARMONICS, soften=True, quantile_share=0.5, dtype=np.float32)
        self.expansion.fit(bins, views)
        self._shares = data.shares
        terms = self.expansion.terms(views.take(slice(self.expansion.n_rows)))
        seen = [member_rows(data, fold, len(terms)) for fold in range(data.n_folds)]
        held = [np.flatnonzero(data.folds[: data.n_validated] == f) for f in range(data.n_folds)]
        self._maps = self._learn_maps(data, terms, seen, held, rng, n_threads)

        self.held_out = np.empty((data.n_validated, scored(self._shares).size))
        self._voters = []
        n_voters = _MAX_VOTERS // data.n_folds
        for fold, matrix in enumerate(self._maps):
            points = terms @ matrix
            others = _voters(data, seen[fold][:n_voters], points[seen[fold][:n_voters]])
            votes = others.probabilities(points[held[fold]], self._shares)
            self.held_out[held[fold]] = as_scores(votes)
            # New rows hear the held-out rows too.
            everyone = np.roll(np.arange(len(terms)), -fold * n_voters)[:n_voters]
            self._voters.append(_voters(data, everyone, points[everyone]))
        sizes = np.square(self._maps).sum(axis=(0, 2)) * terms[: data.n_validated].var(axis=0)
        self.relevance = np.bincount(self.expansion.owners, sizes)
        return self

    def _learn_maps(
        self,
        data: TrainingSet,
        terms: NDArray,
        seen: list[NDArray],
        held: list[NDArray],
        rng: np.random.Generator,
        n_threads: int,
    ) -> NDArray:
        """By fold, term and dimension."""
        everything = Examples(terms, data.y.astype(np.int32), data.weights, data.units)
        kept = [screen_terms(terms, data, rows, _MAX_TERMS) for rows in seen]
        metrics = []
        trials = []
        for rows, trial, columns, own_rng in zip(
            seen, held, kept, rng.spawn(len(seen)), strict=True
        ):
            examples = everything.take(rows)
            examples = examples._replace(terms=examples.terms.take(columns, axis=1))
            kinds = self.expansion.kinds[columns]
            metrics.append(LearnedMetric(examples, kinds, self.expansion.owners[columns], own_rng))
            trial_terms = terms[trial[:_TRIAL_ROWS]].take(columns, axis=1)
            trials.append((examples.terms[:_TRIAL_VOTERS], trial_terms))

        n_steps = _STEPS_PER_ROUND[1] if len(terms) > _TRIAL_VOTERS else _STEPS_PER_ROUND[0]

        def advance(block: slice) -> float:
            fold = block.start
            metric = metrics[fold]
            metric.improve(n_steps)
            voter_terms, trial_terms = trials[fold]
            voters = _voters(data, seen[fold][:_TRIAL_VOTERS], voter_terms @ metric.map)
            votes = voters.probabilities(trial_terms @ metric.map, self._shares)
            rows = held[fold][:_TRIAL_ROWS]
            return float(data.weights[rows] @ log_losses(as_scores(votes), data.y[rows]))

        n_trials = sum(len(trial_terms) for _, trial_terms in trials)
        maps = np.zeros((len(metrics), terms.shape[1], metrics[0].map.shape[1]), np.float32)
        # Few rows are learned in few steps, and then only by heart.
        patience = Patience(spare_rounds=1, max_rounds=min(3 + len(terms) // 250, _MAX_ROUNDS))
        while patience.lasts:
            if patience.improves(sum(map_blocks(advance, len(metrics), 1, n_threads)) / n_trials):
                for matrix, columns, metric in zip(maps, kept, metrics, strict=True):
                    matrix[columns] = metric.map
        return maps

    def scores(self, views: Views) -> NDArray:
        votes = [
            voters.probabilities(queries, self._shares) for voters, queries in self._members(views)
        ]
        return as_scores(np.array(votes)).mean(axis=0)

    def contributions(self, view: Views) -> tuple[NDArray, NDArray]:
        """Training rows, and by class what each adds to the overall shares' score for one row.

        A voter moves the probability by its weight times (its label - the class's share). The
        score is not linear in that, so each move is scaled by the slope of the chord.
        """
        shares = scored(self._shares)
        rows = []
        amounts = []
        for voters, query in self._members(view):
            odds = next(voters.odds(query))[0].astype(np.float64)
            labels = scored(voters.y[:, None] == np.arange(len(self._shares)))
            moves = (1 - _DOUBT) * (odds / odds.sum())[:, None] * (labels - shares)
            rise = moves.sum(axis=0)
            rise[np.abs(rise) < _LEAST_RISE] = _LEAST_RISE
            slope = np.log1p(rise / shares) / rise
            if len(shares) == 1:
                slope -= np.log1p(-rise / (1 - shares)) / rise
            rows.append(voters.rows)
            amounts.append(moves * slope / len(self._voters))
        return np.concatenate(rows), np.vstack(amounts)

    def _members(self, views: Views) -> Iterator[tuple[Voters, NDArray]]:
        # In float32, BLAS's rounding would make a row's score depend on the rows beside it.
        terms = self.expansion.terms(views).astype(np.float64)
        for voters, matrix in zip(self._voters, self._maps, strict=True):
            yield voters, terms @ matrix


def _voters(data: TrainingSet, rows: NDArray, points: NDArray) -> Voters:
    order = np.argsort(data.y[rows], kind="stable")
    rows = rows[order]
    return Voters(rows, points[order], data.y[rows], data.weights[rows])
