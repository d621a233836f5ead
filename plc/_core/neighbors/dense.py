"""The search among dense rows, which takes the cheapest of three exact ways."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from plc._core.neighbors.all_pairs import all_pairs
from plc._core.neighbors.keys import (
    Manhattan,
    Neighbors,
    check_row_count,
    finite_neighbors,
    no_keys,
)
from plc._core.neighbors.scan import GROUP, MOST_NEIGHBORS, scan
from plc._core.neighbors.screen import aligned_zeros, side_by_side
from plc._core.neighbors.tree import LEAF, home_leaves, plant
from plc._core.neighbors.vectors import STRIP
from plc._core.neighbors.walk import walk
from plc._core.threads import map_blocks, thread_count

_TRIAL_QUERIES = 16  # walk the tree to show how well it prunes
_WORTH_A_TRIAL = 1_500_000  # queries times rows; any way is quick below that
_LEAST_QUERIES = 256  # fewer would not repay a new layout of the rows
_CACHED_VALUES = 1 << 16  # of the queries that walk together
_BLOCK_RANGE = (128, 1024)  # of queries

# What a query costs, in the screen's multiplications. These were fitted to timings on real tables.
_SCREEN_PER_ROW = 8  # beside its columns
_SCAN_PER_ROW = 9  # beside the query's entries
_SCAN_PER_ENTRY = 1.2
_WALK_EXTRA = 50_000  # to measure and insert the candidates
_PAIRS_EXTRA = 150_000
_SCAN_EXTRA = 40_000


class EuclideanSearch:
    """Among C-contiguous float64 rows."""

    _manhattan: Manhattan = None

    def __init__(self, X: NDArray) -> None:
        check_row_count(len(X))
        self.tree = plant(X, self._manhattan)

    def __reduce__(self) -> tuple[type, tuple[NDArray]]:
        # The tree's layout depends on the processor, so a pickle holds only the rows.
        return type(self), (self._rows_as_given(),)

    def query(self, X: Any, k: int, n_jobs: int | None = None) -> Neighbors:
        X = X.toarray() if sparse.issparse(X) else X
        homes = home_leaves(self.tree, X)
        order = np.argsort(homes)
        return self._find(X, order, homes[order], k, n_jobs, own=False)

    def among_rows(self, X: Any, k: int, n_jobs: int | None = None) -> Neighbors:
        X = X.toarray() if sparse.issparse(X) else X
        return self._find(X, self.tree.rows, np.arange(len(X)) // LEAF, k, n_jobs, own=True)

    def _find(
        self, X: NDArray, order: NDArray, homes: NDArray, k: int, n_jobs: int | None, *, own: bool
    ) -> Neighbors:
        """`order` lists the queries by their leaves, `homes`."""
        way = self._cheapest_way(X, order, homes, k, own)
        if way == "all_pairs":
            return finite_neighbors(all_pairs(self.tree, X, k, thread_count(n_jobs)))
        keys = np.empty((len(X), k), np.int64)

        def find_some(block: slice) -> None:
            rows = order[block]
            best = no_keys(len(rows), k)
            single = self.tree.single(X, rows)
            if way == "walk":
                walk(self.tree, X, rows, single, homes[block], own, best, k)
            else:
                points, strips = self._scanned
                bounds = aligned_zeros((GROUP, len(strips) * STRIP))
                scan(points, strips, self.tree.scale, X, rows, single, own, bounds, best, k)
            keys[rows] = best[:, :k]

        least, most = _BLOCK_RANGE
        map_blocks(find_some, len(X), min(max(_CACHED_VALUES // X.shape[1], least), most), n_jobs)
        return finite_neighbors(keys)

    def _cheapest_way(self, X: NDArray, order: NDArray, homes: NDArray, k: int, own: bool) -> str:
        n, d = self.tree.points.shape
        if len(X) < _LEAST_QUERIES or len(X) * n < _WORTH_A_TRIAL:
            return "walk"
        trial = np.arange(0, len(X), len(X) // _TRIAL_QUERIES)
        single = self.tree.single(X, order[trial])
        best = no_keys(len(trial), k)
        n_visits = walk(self.tree, X, order[trial], single, homes[trial], own, best, k)
        n_screened = min(n_visits * LEAF / len(trial), n)
        costs = {"walk": n_screened * (d + _SCREEN_PER_ROW) + _WALK_EXTRA}
        if own:
            costs["all_pairs"] = n * (d + _SCREEN_PER_ROW) / 2 + _PAIRS_EXTRA
        if not self._manhattan and k <= MOST_NEIGHBORS:
            n_entries = np.count_nonzero(single) / len(trial)
            costs["scan"] = n * (n_entries * _SCAN_PER_ENTRY + _SCAN_PER_ROW) + _SCAN_EXTRA
        return min(costs, key=costs.__getitem__)

    @cached_property
    def _scanned(self) -> tuple[NDArray, NDArray]:
        """The rows, as `scan` measures them and as it screens them."""
        points = self._rows_as_given()
        return points, side_by_side(self.tree.single(points, np.arange(len(points))), STRIP)

    def _rows_as_given(self) -> NDArray:
        return self.tree.points[np.argsort(self.tree.rows)]


class ManhattanSearch(EuclideanSearch):
    _manhattan = True
