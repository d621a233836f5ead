"""Terms for the trend, the metric and the graph: lines, curves, and marks for gaps and levels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from plc._adaptive.bins import Bins, Views
from plc._adaptive.training import TrainingSet

N_KINDS = 3
LINE, CURVE, MARK = range(N_KINDS)

MIN_MARKED_ROWS = 3  # a mark on fewer rows could only learn their labels
_TERMS_WITH_CURVES = 600  # wide data gets fewer harmonics, to stay below this
_MARKS_PER_COLUMN = 40  # rarer levels are left to the conjunctions
_MARKS = 1000  # shared by the categories, when there are many
_SOFT_LIMIT = 3.0  # in deviations
_MEMBER_ROWS = 20_000  # that each fold's trend or metric is fitted to
_TERM_CELLS = 50_000_000  # rows × terms that are held at once: 400 MB


def frequent_levels(codes: NDArray, limit: int) -> tuple[NDArray, NDArray]:
    """The column and the code of the levels that get a mark. Of two levels, one is enough."""
    columns = []
    levels = []
    for j, column in enumerate(codes.T):
        counts = np.bincount(column)
        n_levels = np.count_nonzero(counts)
        frequent = np.argsort(-counts, kind="stable")[: limit if n_levels > 2 else n_levels - 1]
        frequent = frequent[counts[frequent] >= MIN_MARKED_ROWS]
        columns += [j] * len(frequent)
        levels += frequent.tolist()
    return np.array(columns, int), np.array(levels, int)


@dataclass
class Expansion:
    """Centred terms. `owners` has each term's column, and `kinds` its kind."""

    harmonics: int
    soften: bool = False  # draws outliers in, so that they do not rule the distances
    quantile_share: float = 0.0  # of a line, the rest being the standard score
    dtype: type = np.float64  # nearly collinear columns may differ only in the eighth digit

    def fit(self, bins: Bins, views: Views) -> Self:
        self._bins = bins
        n_numbers = len(bins.n_bins)
        self._lined = np.flatnonzero(bins.n_bins > 1)
        room = _TERMS_WITH_CURVES // max(len(self._lined), 1) - 1
        harmonics = np.arange(1, min(self.harmonics, room) + 1)
        which, self._curved = np.nonzero(bins.n_bins > np.maximum(harmonics, 2)[:, None])
        self._harmonic = harmonics[which].astype(np.float32)
        self._gapped = np.flatnonzero(bins.n_gaps >= MIN_MARKED_ROWS)
        limit = min(_MARKS_PER_COLUMN, _MARKS // max(views.codes.shape[1], 1) + 2)
        self._marked, self._levels = frequent_levels(views.codes, limit)

        # A category of two levels has one mark, which is its line.
        alone = np.bincount(self._marked)[self._marked] == 1
        # Either way, rows of different levels are two apart.
        self._heights = np.where(alone, 2, 2**0.5).astype(np.float32)
        self.owners = np.concatenate(
            [self._lined, self._curved, self._gapped, n_numbers + self._marked]
        )
        sizes = [len(self._lined), len(self._curved), len(self._gapped)]
        self.kinds = np.append(np.repeat([LINE, CURVE, MARK], sizes), np.where(alone, LINE, MARK))
        #: Enough rows for every fold to have its own, if memory allows.
        self.n_rows = min(5 * _MEMBER_ROWS, max(_TERM_CELLS // (len(self.kinds) + 1), _MEMBER_ROWS))
        self._center = self._uncentred(views.take(slice(_MEMBER_ROWS))).mean(axis=0)
        return self

    def terms(self, views: Views) -> NDArray:
        terms = self._uncentred(views)
        terms -= self._center
        return terms

    def _uncentred(self, views: Views) -> NDArray:
        lines = views.scores[:, self._lined]
        if self.soften:
            lines = _SOFT_LIMIT * np.arcsinh(lines / _SOFT_LIMIT)
        if self.quantile_share:
            # A uniform quantile has a mean of 1/2 and a variance of 1/12.
            standardised = (self._quantiles(views, self._lined) - 0.5) * 12**0.5
            graded = self._bins.n_bins[self._lined] > 2
            lines += self.quantile_share * np.where(graded, standardised - lines, 0)
        curves = np.cos(np.pi * self._harmonic * self._quantiles(views, self._curved))
        curves *= 2**0.5 / self._harmonic
        curves[views.bins[:, self._curved] == 0] = 0
        gaps = np.where(views.bins[:, self._gapped] == 0, np.float32(2), np.float32(0))
        marks = np.where(views.codes[:, self._marked] == self._levels, self._heights, 0)
        return np.ascontiguousarray(np.hstack([lines, curves, gaps, marks], dtype=self.dtype))

    def _quantiles(self, views: Views, columns: NDArray) -> NDArray:
        return self._bins.quantiles[columns, views.bins[:, columns]]


def member_rows(data: TrainingSet, fold: int, n_rows: int) -> NDArray:
    """The rows, among the first `n_rows`, that a fold's trend or metric may learn from."""
    rows = np.flatnonzero(data.folds[:n_rows] != fold)
    return np.roll(rows, -fold * len(rows) // data.n_folds)[:_MEMBER_ROWS]


def screen_terms(terms: NDArray, data: TrainingSet, rows: NDArray, limit: int) -> NDArray:
    """The `limit` terms whose class means differ most in `rows`."""
    if terms.shape[1] <= limit:
        return np.arange(terms.shape[1])
    seen = terms[rows]
    seen -= seen.mean(axis=0)
    y = data.y[rows]
    sums = sparse.csr_array((data.weights[rows], (y, np.arange(len(y))))) @ seen
    between = (np.square(sums) / np.maximum(np.bincount(y), 1)[:, None]).sum(axis=0)
    spread = np.einsum("ij,ij->j", seen, seen) + 1e-6
    return np.sort(np.argsort(-between / spread, kind="stable")[:limit])
