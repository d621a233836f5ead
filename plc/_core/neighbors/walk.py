"""Exact Euclidean neighbours from the tree.

Boxes rule out whole leaves, the screen rules out nearly all rows of the others, and what is left
is measured directly in float64. Only that last step decides anything.
"""

import numpy as np
from numpy.typing import NDArray

from plc._core.neighbors.keys import NO_KEY, insert, pack, squared_distance
from plc._core.neighbors.loops import search_loop
from plc._core.neighbors.screen import reach
from plc._core.neighbors.tree import LEAF, Tree, nearer_child
from plc._core.neighbors.vectors import HEIGHT, WIDTH, box_distance, lowest_bit, screen

_DEPTH = 32  # more than any tree's


@search_loop
def walk(
    tree: Tree,
    queries: NDArray,
    order: NDArray,
    single: NDArray,
    homes: NDArray,
    own: bool,
    out: NDArray,
) -> int:
    """Fill `out[order]` with keys, and return the number of visits to leaves.

    The queries `order` go down the tree together, so that a leaf is fetched once for them all.
    `single` holds them for the screen, and `homes` their leaves, ascending. With `own`, they are
    the tree's rows and none is its own neighbour.
    """
    points, rows, panels, low, high = tree.points, tree.rows, tree.panels, tree.low, tree.high
    n, k, visits = len(order), out.shape[1], 0
    best = np.full((n, (k + 7) // 8 * 8), NO_KEY)  # sorted keys, in whole vectors
    worst, reaches = np.full(n, NO_KEY), np.full(n, np.inf, np.float32)
    boxed, masks = np.zeros((n, low.shape[1])), np.empty(HEIGHT, np.int64)
    for q in range(n):
        for j, column in enumerate(tree.columns):
            boxed[q, j] = queries[order[q], column]
    # Each node on the stack has its parent's list of queries: active[start:stop].
    active, stack = np.empty(_DEPTH * n + HEIGHT, np.uint32), np.empty((_DEPTH, 3), np.int64)
    for q in range(n):
        active[q] = q
    stack[0, 0], stack[0, 1], stack[0, 2] = 1, 0, n
    depth, at_home = 1, 0
    while depth:
        # Choose a leaf and the queries that need it: first each one's own, for a tight start.
        if at_home < n:
            leaf, start, stop = homes[at_home], n, n
            while at_home < n and homes[at_home] == leaf:
                active[stop] = at_home
                stop, at_home = stop + 1, at_home + 1
        else:
            depth -= 1
            node, start, stop = stack[depth, 0], stack[depth, 2], stack[depth, 2]
            leaf, first_row = tree.leaves[node, 0], tree.first_row[node]
            is_leaf = tree.leaves[node, 1] == leaf + 1
            for i in range(stack[depth, 1], start):
                active[stop] = query = active[i]
                gap = box_distance(boxed, query, low, high, node) * (1 - 1e-13)
                stop += (pack(gap, first_row) < worst[query]) & (
                    (not is_leaf) | (homes[query] != leaf)
                )
            if stop == start:
                continue
            if not is_leaf:
                near = nearer_child(tree, node, queries, order[active[(start + stop) // 2]])
                for child in near ^ 1, near:
                    stack[depth, 0], stack[depth, 1], stack[depth, 2] = child, start, stop
                    depth += 1
                continue

        visits += stop - start
        for r in range(HEIGHT):
            active[stop + r] = active[start]
        for panel in range(leaf * (LEAF // WIDTH), min((leaf + 1) * (LEAF // WIDTH), len(panels))):
            for at in range(start, stop, HEIGHT):
                if not screen(single, active, at, panels, panel, reaches, None, masks):
                    continue
                for r in range(min(HEIGHT, stop - at)):
                    mask, query = masks[r], active[at + r]
                    if not mask:
                        continue
                    row = order[query]
                    while mask:
                        place = panel * WIDTH + lowest_bit(mask)
                        mask &= mask - 1
                        if place < len(rows) and not (own and rows[place] == row):
                            squared = squared_distance(queries, row, points, place)
                            insert(best, query, pack(squared, rows[place]))
                    worst[query] = best[query, k - 1]
                    reaches[query] = reach(worst[query], tree.scale)

    for q in range(n):
        for j in range(k):
            out[order[q], j] = best[q, j]
    return visits
