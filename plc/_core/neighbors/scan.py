"""Euclidean neighbours from a query's bounds to all rows, where the tree would prune little.

Indicators, counts and other columns that mostly hold one value are mostly zero once centred, and
a query pays only for its other columns. With all its bounds at hand, it can also tell beforehand
which few rows are worth measuring.
"""

import numpy as np
from numpy.typing import NDArray

from plc._core.compiled import compiled
from plc._core.neighbors.keys import insert, pack, squared_distance
from plc._core.neighbors.loops import search_loop
from plc._core.neighbors.screen import reach
from plc._core.neighbors.vectors import (
    MASK,
    at_most,
    count_bits,
    fill_bounds,
    fill_minima,
    lowest_bit,
)

#: Queries that share a strip while it is in the cache.
GROUP = 32
#: The limit of a first selection comes from MASK minima, and is loose for a k near that.
MOST_NEIGHBORS = MASK - 2


@search_loop
def scan(
    points: NDArray,
    strips: NDArray,
    scale: float,
    queries: NDArray,
    order: NDArray,
    single: NDArray,
    own: bool,
    bounds: NDArray,
    best: NDArray,
    k: int,
) -> None:
    """Fill `best` with the keys of the queries `order`, which `single` holds for the screen.

    `strips` holds `points` likewise. `bounds` is room for GROUP queries' bounds. With `own`, the
    queries are the points, and none is its own neighbour.
    """
    d = points.shape[1]
    columns = np.empty((GROUP, d + 1), np.uint32)
    values = np.empty((GROUP, d + 1), np.float32)
    counts = np.empty(GROUP, np.int64)
    minima = np.empty(MASK, np.float32)
    chosen = np.empty(bounds.shape[1], np.uint32)
    for first in range(0, len(order), GROUP):
        size = min(GROUP, len(order) - first)
        for g in range(size):
            counts[g] = _list_entries(single[first + g], columns[g], values[g])
        for s in range(len(strips)):
            for g in range(size):
                fill_bounds(columns, values, g, counts[g], strips, s, bounds)

        for g in range(size):
            q = first + g
            row = order[q]
            lower = bounds[g]
            # The rows of the lowest bounds are measured first. A second pass takes any others
            # that might beat the k-th of them.
            measured_up_to = np.float32(np.nan)
            limit = _limit_for(k + 1 if own else k, lower, minima)
            while np.isnan(measured_up_to) or limit > measured_up_to:
                for i in range(_choose(lower, measured_up_to, limit, chosen)):
                    other = chosen[i]
                    if other >= len(points) or (own and other == row):
                        continue
                    if pack(0.0, other) > best[q, k - 1]:
                        break  # k duplicates come before all the rest
                    squared = squared_distance(queries, row, points, other, None)
                    insert(best, q, pack(squared, other))
                measured_up_to = limit
                limit = np.float32(reach(best[q, k - 1], scale, None))


@compiled(inline="always")
def _list_entries(query: NDArray, columns: NDArray, values: NDArray) -> int:
    """Write a query as `fill_bounds` reads it, and return the number of its entries."""
    count = 0
    for j in range(len(query) - 1):
        columns[count] = j
        values[count] = query[j]
        count += 1 if query[j] != 0 else 0
    values[count] = query[-1]
    return count


@compiled(inline="always")
def _limit_for(count: int, bounds: NDArray, minima: NDArray) -> np.float32:
    """A value that `count` bounds or a few more are within: the count-th of the lanes' minima."""
    fill_minima(bounds, minima)
    limit = np.float32(np.inf)
    for lane in range(MASK):
        enough = count_bits(at_most(minima, 0, minima[lane])) >= count
        limit = min(limit, minima[lane] if enough else limit)
    return limit


@compiled(inline="always")
def _choose(bounds: NDArray, above: float, limit: float, chosen: NDArray) -> int:
    """List the rows whose bound is within the limit and, unless that is NaN, exceeds `above`."""
    count = 0
    for part in range(len(bounds) // MASK):
        mask = at_most(bounds, part, limit)
        if mask and not np.isnan(above):
            mask &= ~at_most(bounds, part, above)
        while mask:
            chosen[count] = part * MASK + lowest_bit(mask)
            count += 1
            mask &= mask - 1
    return count
