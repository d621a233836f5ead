"""Exact neighbours from the tree.

Boxes rule out whole leaves, the screen rules out nearly all rows of the others, and what is left
is measured directly in float64. Only that last step decides anything.
"""

import numpy as np
from numpy.typing import NDArray

from plc._core.neighbors.keys import NO_KEY, insert, pack, squared_distance
from plc._core.neighbors.loops import search_loop
from plc._core.neighbors.screen import reach
from plc._core.neighbors.tree import LEAF, ROOT, Tree, nearer_child
from plc._core.neighbors.vectors import HEIGHT, WIDTH, box_distance, lowest_bit, screen

_DEPTH = 32  # more than any tree's
_PANELS_PER_LEAF = LEAF // WIDTH
_BELOW_ROUNDING = 1 - 1e-13  # a box's distance is summed in another order than a row's


@search_loop
def walk(
    tree: Tree,
    queries: NDArray,
    order: NDArray,
    single: NDArray,
    homes: NDArray,
    own: bool,
    best: NDArray,
    k: int,
) -> int:
    """Fill `best` with the keys of the queries `order`, and return the number of visits to leaves.

    They go down the tree together, so that a leaf is fetched once for them all. `single` holds
    them for the screen, and `homes` their leaves, ascending. With `own`, they are the tree's rows
    and none is its own neighbour.
    """
    # One function, since numba counts the references to every array that it passes on.
    points = tree.points
    rows = tree.rows
    panels = tree.panels
    low = tree.low
    high = tree.high
    manhattan = tree.manhattan
    n = len(order)
    worst = np.empty(n, np.int64)  # each query's k-th key so far,
    reaches = np.empty(n, np.float32)  # and the same for the screen
    boxed = np.empty((n, low.shape[1]))  # the queries, in the boxes' columns
    masks = np.empty(HEIGHT, np.int64)
    # Each node on the stack has its parent's list of queries: active[start:stop].
    active = np.empty(_DEPTH * n + HEIGHT, np.uint32)
    stack = [(ROOT, 0, n)]
    for q in range(n):
        worst[q] = NO_KEY
        reaches[q] = np.inf
        active[q] = q
        for j in range(low.shape[1]):
            boxed[q, j] = queries[order[q], tree.columns[j]] if j < len(tree.columns) else 0.0

    n_visits = 0
    n_been_home = 0
    while stack:
        # Choose a leaf and the queries that need it: first each one's own, for a tight start.
        if n_been_home < n:
            leaf = homes[n_been_home]
            start = stop = n
            while n_been_home < n and homes[n_been_home] == leaf:
                active[stop] = n_been_home
                stop += 1
                n_been_home += 1
        else:
            node, parent_start, start = stack.pop()
            stop = start
            leaf = tree.leaves[node, 0]
            is_leaf = tree.leaves[node, 1] == leaf + 1
            done_if_home = leaf if is_leaf else -1
            first_row = tree.first_row[node]
            for i in range(parent_start, start):
                query = active[i]
                gap = _BELOW_ROUNDING * box_distance(boxed, query, low, high, node, manhattan)
                needed = (pack(gap, first_row) < worst[query]) & (homes[query] != done_if_home)
                active[stop] = query
                stop += 1 if needed else 0
            if stop == start:
                continue
            if not is_leaf:
                near = nearer_child(tree, node, queries, order[active[(start + stop) // 2]])
                stack.append((near ^ 1, start, stop))
                stack.append((near, start, stop))
                continue

        # Screen the leaf's rows, and measure those that pass.
        n_visits += stop - start
        for r in range(HEIGHT):
            active[stop + r] = active[start]  # fills the last tile
        for panel in range(
            leaf * _PANELS_PER_LEAF, min((leaf + 1) * _PANELS_PER_LEAF, len(panels))
        ):
            for at in range(start, stop, HEIGHT):
                if not screen(single, active, at, panels, panel, reaches, None, manhattan, masks):
                    continue
                for r in range(min(HEIGHT, stop - at)):
                    mask = masks[r]
                    if not mask:
                        continue
                    query = active[at + r]
                    row = order[query]
                    while mask:
                        place = panel * WIDTH + lowest_bit(mask)
                        mask &= mask - 1
                        if place < len(rows) and not (own and rows[place] == row):
                            squared = squared_distance(queries, row, points, place, manhattan)
                            insert(best, query, pack(squared, rows[place]))
                    worst[query] = best[query, k - 1]
                    reaches[query] = reach(worst[query], tree.scale, manhattan)
    return n_visits
