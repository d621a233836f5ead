"""Exact Euclidean neighbours from a k-d tree with large leaves.

Boxes rule out whole leaves, a float32 lower bound rules out nearly all rows of the others, and
what is left is measured directly in float64. Only that last step decides anything.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from plc._neighbors.keys import HALF, MAX_ROWS, NO_KEY, ROW_BITS
from plc._neighbors.simd import HEIGHT, WIDTH, lowest_bit, screen

LEAF = 128  # rows in a leaf
GROUP = 64  # queries that walk the tree together
BOX_COLUMNS = 32  # boxes span the widest columns only; more rarely prune anything


class Tree(NamedTuple):
    """Node i has the children 2i and 2i + 1; the root is node 1."""

    X: NDArray
    rows: NDArray  # row numbers, leaf by leaf, padded with -1
    panels: NDArray  # the same rows, as `screen` reads them
    center: NDArray
    scale: float  # brings the centred rows into float32's range
    columns: NDArray  # those that the boxes span
    low: NDArray
    high: NDArray
    first_row: NDArray  # a node's lowest row number, which prunes among duplicates
    leaves: NDArray  # a node's first leaf, and one past its last
    split: NDArray  # the position in `columns` by which a node is divided


def plant(X: NDArray) -> Tree:
    sample = np.sort(X[:: len(X) // 64 + 1], axis=0)
    center = sample[len(sample) // 2]
    spread = np.abs(sample - center).sum(axis=0)
    columns = np.sort(np.argsort(-spread)[:BOX_COLUMNS])
    return _build(X, center, len(sample) / (spread.max() or 1.0), columns)


@njit(inline="always")
def _key(squared: float, row: int) -> np.int64:
    return ((np.float64(squared).view(np.int64) + HALF) & ~ROW_BITS) | row


@njit(inline="always")
def _half_norm(squared_norm: float, d: int) -> float:
    """Half a squared norm, less all that float32 can get wrong in a dot product with the row."""
    return 0.5 * squared_norm * (1 - (d + 8) * 2.0**-22) - 1e-30 if squared_norm < 1e36 else -np.inf


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _build(X: NDArray, center: NDArray, scale: float, columns: NDArray) -> Tree:
    (n, d), b = X.shape, len(columns)
    n_leaves, n_nodes = (n + LEAF - 1) // LEAF, 2
    while n_nodes < 2 * n_leaves:
        n_nodes *= 2
    rows, keys = np.arange(n_leaves * LEAF), np.empty(n, np.int64)
    leaves, split = np.zeros((n_nodes, 2), np.int64), np.zeros(n_nodes, np.int64)
    low, high = np.full((n_nodes, b), np.inf), np.full((n_nodes, b), -np.inf)
    first_row = np.full(n_nodes, ROW_BITS)
    leaves[1, 1] = n_leaves
    for node in range(1, n_nodes):
        first, last = leaves[node, 0], leaves[node, 1]
        if last - first < 2:
            continue
        start, stop, middle = first * LEAF, min(last * LEAF, n), (first + last) // 2
        widest = -1.0
        step = (stop - start) // 32
        for j in range(b):
            spread = 0.0
            for i in range(start + step, stop, step):
                spread += abs(X[rows[i], columns[j]] - X[rows[i - step], columns[j]])
            if spread > widest:
                widest, split[node] = spread, j
        column = columns[split[node]]
        for i in range(start, stop):
            key = _key(X[rows[i], column] - center[column], rows[i])
            keys[i] = (
                key if key >= 0 else key ^ (2**63 - MAX_ROWS)
            )  # negative floats sort backwards
        _partition(keys, start, stop, middle * LEAF)
        for i in range(start, stop):
            rows[i] = keys[i] & ROW_BITS
        leaves[2 * node, 0], leaves[2 * node, 1] = first, middle
        leaves[2 * node + 1, 0], leaves[2 * node + 1, 1] = middle, last

    panels = np.zeros((len(rows) // WIDTH, d + 1, WIDTH), np.float32)
    for node in range(n_nodes - 1, 0, -1):
        if leaves[node, 1] - leaves[node, 0] == 1:
            for i in range(leaves[node, 0] * LEAF, leaves[node, 1] * LEAF):
                if i >= n:
                    rows[i], panels[i // WIDTH, d, i % WIDTH] = -1, np.inf
                    continue
                row, norm = rows[i], 0.0
                for j in range(d):
                    value = (X[row, j] - center[j]) * scale
                    panels[i // WIDTH, j, i % WIDTH] = -value
                    norm += value * value
                panels[i // WIDTH, d, i % WIDTH] = _half_norm(norm, d)
                first_row[node] = min(first_row[node], row)
                for j in range(b):
                    low[node, j] = min(low[node, j], X[row, columns[j]])
                    high[node, j] = max(high[node, j], X[row, columns[j]])
        parent = node // 2
        first_row[parent] = min(first_row[parent], first_row[node])
        for j in range(b):
            low[parent, j] = min(low[parent, j], low[node, j])
            high[parent, j] = max(high[parent, j], high[node, j])
    return Tree(X, rows, panels, center, scale, columns, low, high, first_row, leaves, split)


@njit(inline="always")
def _partition(keys: NDArray, start: int, stop: int, at: int) -> None:
    """Quickselect among distinct keys: afterwards those before `at` are the smallest."""
    while start < at < stop:
        chosen = start + (keys[start] & ROW_BITS) * 40503 % (stop - start)
        pivot, keys[chosen] = keys[chosen], keys[stop - 1]
        edge = start
        for i in range(start, stop - 1):
            key = keys[i]
            keys[i], keys[edge] = keys[edge], key
            edge += key < pivot
        keys[stop - 1], keys[edge] = keys[edge], pivot
        start, stop = (edge + 1, stop) if edge < at else (start, edge)


@njit(inline="always")
def _nearer_child(tree: Tree, node: int, X: NDArray, row: int) -> int:
    j = tree.split[node]
    return 2 * node + (X[row, tree.columns[j]] > tree.high[2 * node, j])


@njit(cache=True, nogil=True)
def home_leaves(tree: Tree, X: NDArray) -> NDArray:
    homes = np.empty(len(X), np.int64)
    for row in range(len(X)):
        node = 1
        while tree.leaves[node, 1] - tree.leaves[node, 0] > 1:
            node = _nearer_child(tree, node, X, row)
        homes[row] = tree.leaves[node, 0]
    return homes


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def search(
    tree: Tree, queries: NDArray, order: NDArray, homes: NDArray, own: bool, out: NDArray
) -> None:
    X, rows, panels, low, high = tree.X, tree.rows, tree.panels, tree.low, tree.high
    d, b, k = X.shape[1], len(tree.columns), out.shape[1]
    half_scale = 0.5 * tree.scale**2
    best = np.empty((GROUP, (k + 7) // 8 * 8), np.int64)  # sorted keys, in whole vectors
    worst, gaps, norms = np.empty(GROUP, np.int64), np.empty(GROUP), np.empty(GROUP)
    single, limits = np.empty((GROUP, d), np.float32), np.empty(GROUP, np.float32)
    by_column = np.zeros((b, GROUP))
    active, masks = np.empty(GROUP + HEIGHT, np.int64), np.empty(HEIGHT, np.int64)
    stack = np.empty(64, np.int64)

    for start in range(0, len(order), GROUP):
        size = min(GROUP, len(order) - start)
        for q in range(size):
            norm = 0.0
            for j in range(d):
                value = (queries[order[start + q], j] - tree.center[j]) * tree.scale
                single[q, j] = value
                norm += value * value
            norms[q], limits[q], worst[q] = _half_norm(norm, d), np.inf, NO_KEY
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
                    near = _key(gaps[q] * (1 - 1e-13), first_row) < worst[q]
                    n_active += near & ((not is_leaf) | (homes[start + q] != leaf))
                if n_active and not is_leaf:
                    child = _nearer_child(tree, node, queries, order[start + active[n_active // 2]])
                    stack[depth], stack[depth + 1] = child ^ 1, child
                    depth += 2
                    continue

            for r in range(HEIGHT):
                active[n_active + r] = 0
            for panel in range(leaf * (LEAF // WIDTH), (leaf + 1) * (LEAF // WIDTH)):
                for at in range(0, n_active, HEIGHT):
                    if not screen(single, active, at, panels, panel, limits, masks):  # type: ignore[call-arg]
                        continue
                    for r in range(min(HEIGHT, n_active - at)):
                        mask, q = masks[r], active[at + r]
                        if not mask:
                            continue
                        query = order[start + q]
                        while mask:
                            row = rows[panel * WIDTH + lowest_bit(mask)]
                            mask &= mask - 1
                            if row < 0 or (own and row == query):
                                continue
                            squared = 0.0
                            for j in range(d):
                                squared += (queries[query, j] - X[row, j]) ** 2
                            key, before = _key(squared, row), 0
                            for j in range(best.shape[1]):  # an insertion without branches
                                here = best[q, j]
                                best[q, j] = min(here, max(before, key))
                                before = here
                        worst[q] = best[q, k - 1]
                        if worst[q] != NO_KEY:
                            reach = np.int64(worst[q] + MAX_ROWS).view(np.float64)
                            limits[q] = reach * half_scale * (1 + 1e-6) - norms[q]

        for q in range(size):
            for j in range(k):
                out[order[start + q], j] = best[q, j]
