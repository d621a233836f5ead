"""Two unit-free views of each numeric column: its standard score, and its bin among quantiles."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from plc._adaptive.intake import Rows

MAX_BINS = 254  # with bin 0 for a gap they fit in a byte, below the cut that marks a leaf
_SAMPLE_ROWS = 200_000  # plenty to place the edges, and quick to sort
_FARTHEST = 1e6  # standard scores stop here, so that their squares fit in float32
# Just short of halfway, where whole numbers lie and rounding would pick the bin.
_EDGE_POSITION = 0.49991


class Views(NamedTuple):
    """Rows as the parts see them."""

    scores: NDArray  # zero for a gap
    bins: NDArray  # uint8, and zero for a gap
    codes: NDArray  # of the categories

    def take(self, rows: NDArray | slice) -> "Views":
        return Views(self.scores[rows], self.bins[rows], self.codes[rows])


def bin_edges(ordered: NDArray, n_bins: int = MAX_BINS) -> NDArray:
    """Edges between the distinct values of a sorted column, or between its quantiles."""
    values = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    if len(values) > n_bins:
        values = np.unique(ordered[np.linspace(0, len(ordered) - 1, n_bins).astype(int)])
    return values[:-1] + _EDGE_POSITION * np.diff(values)


class Bins:
    """For rows in random order."""

    def fit(self, numbers: NDArray) -> Self:
        ordered = np.sort(numbers[:_SAMPLE_ROWS].T, axis=1)  # gaps come last
        n_columns, n_rows = ordered.shape
        n_present = n_rows - np.isnan(ordered).sum(axis=1)
        self.n_gaps = n_rows - n_present
        # A value of the column itself removes an offset exactly.
        self.origin = np.nan_to_num(ordered[np.arange(n_columns), n_present // 2])
        ordered -= self.origin[:, None]

        self.edges = []
        #: The share of a column that lies below the middle of each bin.
        self.quantiles = np.full((n_columns, min(n_rows, MAX_BINS) + 1), 0.5, np.float32)
        for j, column in enumerate(ordered):
            present = column[: n_present[j]]
            edges = bin_edges(present)
            self.edges.append(edges)
            below = np.concatenate([[0], present.searchsorted(edges, "right"), [len(present)]])
            self.quantiles[j, 1 : len(below)] = (below[:-1] + below[1:]) / max(2 * len(present), 1)
        self.n_bins = np.array([len(edges) + 1 for edges in self.edges], int)
        self._fit_moments(np.nan_to_num(ordered, copy=False), np.maximum(n_present, 1))
        return self

    def _fit_moments(self, filled: NDArray, n_present: NDArray) -> None:
        reach = np.where(self.n_bins > 1, np.abs(filled).max(axis=1), 1)
        filled /= reach[:, None]  # or the squares could overflow
        mean = filled.sum(axis=1) / n_present
        variance = np.square(filled).sum(axis=1) / n_present - mean**2
        self.mean = mean * reach
        # By its deviation, a rare yes/no column would outweigh all the others.
        self.unit = np.where(self.n_bins == 2, 0.5, np.sqrt(variance)) * reach
        self.unit[self.n_bins == 1] = np.inf

    def views(self, rows: Rows) -> Views:
        values = rows.numbers - self.origin
        gaps = np.isnan(values)
        bins = np.empty(values.shape, np.uint8)
        for j, edges in enumerate(self.edges):
            bins[:, j] = edges.searchsorted(values[:, j]) + 1
        values -= self.mean
        values /= self.unit
        scores = values.clip(-_FARTHEST, _FARTHEST, out=values)
        bins[gaps] = 0
        scores[gaps] = 0
        return Views(scores, bins, rows.codes)
