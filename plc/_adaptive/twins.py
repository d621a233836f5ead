"""Twins: training rows that equal the new row in every column.

The parts are validated on rows without a twin. Where rows repeat, a row's own class probabilities
are taken to be Dirichlet around the model's, and its twins' labels update them.
"""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import gammaln, softmax

from plc._adaptive.intake import Rows
from plc._adaptive.training import Origins, TrainingSet, as_logits, as_scores

#: How many twins the model's own probabilities may be worth.
_STRENGTHS = 2.0 ** np.arange(0, 11)
_MIN_EVIDENCE = 2.0  # in log likelihood, over labels that are independent of their twins'


class Twins:
    """`strength` is infinite if twins say nothing that the model does not."""

    def fit(self, data: TrainingSet, origins: Origins, held_out: NDArray, rows: NDArray) -> Self:
        """`held_out` has the model's scores for the training `rows`."""
        self.strength = np.inf
        if origins.by_chance:  # then the parts have met twins in validation
            return self
        # The copies say how much evidence a row is, and the weights how it is shared out.
        scale = np.bincount(data.units, origins.copies) / np.bincount(data.units, origins.totals)
        amounts = origins.totals * scale[data.units]
        counts = sparse.csr_array((amounts, (data.units, data.y)))
        units, firsts = np.unique(data.units[rows], return_index=True)
        repeated = counts.sum(axis=1)[units] > 1.5  # two or more, but for rounding
        chances = softmax(as_logits(held_out[firsts[repeated]]), axis=1).clip(min=1e-9)
        observed = counts[units[repeated]].toarray()
        evidence = [_evidence(observed, chances, strength) for strength in _STRENGTHS]
        if max(evidence) > (observed * np.log(chances)).sum() + _MIN_EVIDENCE:
            self.strength = _STRENGTHS[np.argmax(evidence)]
            keys = _row_keys(data.rows)
            self._rows = np.argsort(keys, kind="stable")
            self._keys = keys[self._rows]
            self._amounts = amounts[self._rows]
            self._y = data.y[self._rows]
        return self

    def find(self, rows: Rows) -> tuple[NDArray, NDArray]:
        """Each pair of a row and a twin, as the row's number and the twin's slot in the keys."""
        if self.strength == np.inf:
            return np.zeros(0, int), np.zeros(0, int)
        keys = _row_keys(rows)
        starts = self._keys.searchsorted(keys)
        sizes = self._keys.searchsorted(keys, "right") - starts
        queries = np.repeat(np.arange(len(keys)), sizes)
        return queries, starts[queries] + np.arange(len(queries)) - (sizes.cumsum() - sizes)[
            queries
        ]

    def contributions(self, rows: Rows, scores: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """For each pair of a row and a twin: the row, the twin, and what it adds to the scores.

        Copies were merged, so a row has at most one twin of each class.
        """
        queries, slots = self.find(rows)
        if not len(queries):
            return queries, slots, np.zeros((0, scores.shape[1]))
        pairs = np.arange(len(queries))
        y = self._y[slots]
        chances = softmax(as_logits(scores[queries]), axis=1).clip(min=1e-300)
        factors = np.ones(chances.shape)
        factors[pairs, y] += self._amounts[slots] / (self.strength * chances[pairs, y])
        return queries, self._rows[slots], as_scores(factors)


def _evidence(counts: NDArray, chances: NDArray, strength: float) -> float:
    """The Dirichlet-multinomial log likelihood."""
    prior = strength * chances
    by_class = gammaln(counts + prior) - gammaln(prior)
    by_row = gammaln(counts.sum(axis=1) + strength) - gammaln(strength)
    return by_class.sum() - by_row.sum()


def _row_keys(rows: Rows) -> NDArray:
    """A 64-bit hash of each row."""
    # Adding zero turns -0.0 into 0.0, and gaps come in many bit patterns too.
    cells = np.hstack([np.nan_to_num(rows.numbers, nan=np.inf) + 0.0, rows.codes])
    bits = cells.view(np.uint64)
    multipliers = np.random.default_rng(0).integers(2**63, size=bits.shape[1], dtype=np.uint64)
    for _ in range(2):
        bits ^= bits >> 32
        bits *= 2 * multipliers + 1
    return bits.sum(axis=1)
