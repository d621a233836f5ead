"""A k-d tree with large leaves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plc._core.compiled import compiled
from plc._core.neighbors.keys import MAX_ROWS, ROW_BITS, pack
from plc._core.neighbors.loops import search_loop
from plc._core.neighbors.screen import to_panels, to_single
from plc._core.neighbors.vectors import BOX_STEP
from plc._core.order import typical_row

LEAF = 128  # rows in a leaf
_BOX_COLUMNS = 32  # boxes span the widest columns only; more rarely prune anything


class Tree(NamedTuple):
    """Node i has the children 2i and 2i + 1; the root is node 1."""

    points: NDArray  # the rows, leaf by leaf
    rows: NDArray  # their numbers
    leaves: NDArray  # a node's first leaf, and one past its last
    split: NDArray  # the position in `columns` by which a node is divided
    low: NDArray
    high: NDArray
    first_row: NDArray  # a node's lowest row number, which prunes among duplicates
    columns: NDArray  # those that the boxes span
    center: NDArray
    scale: float  # brings the centred rows into float32's range
    panels: NDArray  # the points, as `screen` reads them


def plant(X: NDArray) -> Tree:
    center = typical_row(X)
    spread = np.abs(X[:: len(X) // 64 + 1] - center).mean(axis=0)
    columns, scale = np.sort(np.argsort(-spread)[:_BOX_COLUMNS]), 1 / (spread.max() or 1.0)
    rows, leaves, split, low, high, first_row = _divide(X, center, columns)
    points, panels = X.take(rows, axis=0), to_panels(to_single(X, rows, center, scale))
    return Tree(points, rows, leaves, split, low, high, first_row, columns, center, scale, panels)


@compiled(inline="always")
def nearer_child(tree: Tree, node: int, X: NDArray, row: int) -> int:
    j = tree.split[node]
    return 2 * node + (X[row, tree.columns[j]] > tree.high[2 * node, j])


@search_loop
def home_leaves(tree: Tree, X: NDArray) -> NDArray:
    homes = np.empty(len(X), np.int64)
    for row in range(len(X)):
        node = 1
        while tree.leaves[node, 1] - tree.leaves[node, 0] > 1:
            node = nearer_child(tree, node, X, row)
        homes[row] = tree.leaves[node, 0]
    return homes


@search_loop
def _divide(X: NDArray, center: NDArray, columns: NDArray) -> tuple[NDArray, ...]:
    """Halve each node at the median of its widest column, then fit boxes from the leaves up."""
    n, b = len(X), len(columns)
    n_leaves, n_nodes = (n + LEAF - 1) // LEAF, 2
    while n_nodes < 2 * n_leaves:
        n_nodes *= 2
    rows, keys = np.arange(n), np.empty(n, np.int64)
    leaves, split = np.zeros((n_nodes, 2), np.int64), np.zeros(n_nodes, np.int64)
    leaves[1, 1] = n_leaves
    for node in range(1, n_nodes):
        first, last = leaves[node, 0], leaves[node, 1]
        if last - first < 2:
            continue
        start, stop, middle = first * LEAF, min(last * LEAF, n), (first + last) // 2
        widest, step = -1.0, (stop - start) // 32
        for j in range(b):
            spread = 0.0
            for i in range(start + step, stop, step):
                spread += abs(X[rows[i], columns[j]] - X[rows[i - step], columns[j]])
            if spread > widest:
                widest, split[node] = spread, j
        column = columns[split[node]]
        for i in range(start, stop):
            key = pack(X[rows[i], column] - center[column], rows[i])
            keys[i] = key if key >= 0 else key ^ (2**63 - MAX_ROWS)  # negatives sort backwards
        _partition(keys, start, stop, middle * LEAF)
        for i in range(start, stop):
            rows[i] = keys[i] & ROW_BITS
        leaves[2 * node, 0], leaves[2 * node, 1] = first, middle
        leaves[2 * node + 1, 0], leaves[2 * node + 1, 1] = middle, last

    shape = n_nodes, (b + BOX_STEP - 1) // BOX_STEP * BOX_STEP
    low, high = np.zeros(shape), np.zeros(shape)
    low[:, :b], high[:, :b] = np.inf, -np.inf
    first_row = np.full(n_nodes, ROW_BITS)
    for node in range(n_nodes - 1, 0, -1):
        if leaves[node, 1] - leaves[node, 0] == 1:
            for i in range(leaves[node, 0] * LEAF, min(leaves[node, 1] * LEAF, n)):
                first_row[node] = min(first_row[node], rows[i])
                for j in range(b):
                    low[node, j] = min(low[node, j], X[rows[i], columns[j]])
                    high[node, j] = max(high[node, j], X[rows[i], columns[j]])
        parent = node // 2
        first_row[parent] = min(first_row[parent], first_row[node])
        for j in range(b):
            low[parent, j] = min(low[parent, j], low[node, j])
            high[parent, j] = max(high[parent, j], high[node, j])
    return rows, leaves, split, low, high, first_row


@compiled(inline="always")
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
