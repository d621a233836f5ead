"""Exact Euclidean neighbours from the tree.

Boxes rule out whole leaves, the screen rules out nearly all rows of the others, and what is left
is measured directly in float64. Only that last step decides anything.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from plc._neighbors.keys import NO_KEY, insert, pack, squared_distance
from plc._neighbors.screen import HEIGHT, WIDTH, lowest_bit, reach, screen
from plc._neighbors.tree import LEAF, Tree, nearer_child

GROUP = 64  # queries that walk the tree together


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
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

    `single` holds the queries `order` for the screen, and `homes` their leaves, ascending.
    With `own`, the queries are the tree's rows and none is its own neighbour.
    """
    X, rows, panels, low, high = tree.X, tree.rows, tree.panels, tree.low, tree.high
    b, k, visits = len(tree.columns), out.shape[1], 0
    best = np.empty((GROUP, (k + 7) // 8 * 8), np.int64)  # sorted keys, in whole vectors
    worst, gaps = np.empty(GROUP, np.int64), np.empty(GROUP)
    reaches, by_column = np.empty(GROUP, np.float32), np.empty((b, GROUP))
    active, masks = np.empty(GROUP + HEIGHT, np.int64), np.empty(HEIGHT, np.int64)
    stack = np.empty(64, np.int64)

    for start in range(0, len(order), GROUP):
        size, group = min(GROUP, len(order) - start), single[start : start + GROUP]
        for q in range(size):
            reaches[q], worst[q] = np.inf, NO_KEY
            for j in range(b):
                by_column[j, q] = queries[order[start + q], tree.columns[j]]
            for j in range(best.shape[1]):
                best[q, j] = NO_KEY

        stack[0], depth, at_home = 1, 1, 0
        while depth:
            # Choose a leaf and the queries that need it: first each one's own, for a tight start.
            n_active = 0
            if at_home < size:
                leaf = homes[start + at_home]
                while at_home < size and homes[start + at_home] == leaf:
                    active[n_active] = at_home
                    n_active, at_home = n_active + 1, at_home + 1
            else:
                depth -= 1
                node = stack[depth]
                leaf = tree.leaves[node, 0]
                is_leaf = tree.leaves[node, 1] == leaf + 1
                for q in range(size):
                    gaps[q] = 0.0
                for j in range(b):
                    lo, hi = low[node, j], high[node, j]
                    for q in range(size):
                        gap = max(lo - by_column[j, q], by_column[j, q] - hi, 0.0)
                        gaps[q] += gap * gap
                first_row = tree.first_row[node]
                for q in range(size):
                    active[n_active] = q
                    near = pack(gaps[q] * (1 - 1e-13), first_row) < worst[q]
                    n_active += near & ((not is_leaf) | (homes[start + q] != leaf))
                if n_active and not is_leaf:
                    child = nearer_child(tree, node, queries, order[start + active[n_active // 2]])
                    stack[depth], stack[depth + 1] = child ^ 1, child
                    depth += 2
                    continue

            visits += n_active
            for r in range(HEIGHT):
                active[n_active + r] = 0
            for panel in range(
                leaf * (LEAF // WIDTH), min((leaf + 1) * (LEAF // WIDTH), len(panels))
            ):
                for at in range(0, n_active, HEIGHT):
                    if not screen(group, active, at, panels, panel, reaches, None, masks):  # type: ignore[call-arg]
                        continue
                    for r in range(min(HEIGHT, n_active - at)):
                        mask, q = masks[r], active[at + r]
                        if not mask:
                            continue
                        query = order[start + q]
                        while mask:
                            place = panel * WIDTH + lowest_bit(mask)
                            mask &= mask - 1
                            if place < len(rows) and not (own and rows[place] == query):
                                squared = squared_distance(queries, query, X, rows[place])
                                insert(best, q, pack(squared, rows[place]))
                        worst[q] = best[q, k - 1]
                        reaches[q] = reach(worst[q], tree.scale)

        for q in range(size):
            for j in range(k):
                out[order[start + q], j] = best[q, j]
    return visits
