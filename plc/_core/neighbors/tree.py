"""A k-d tree with large leaves."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plc._core.compiled import compiled
from plc._core.neighbors.keys import MAX_ROWS, ROW_BITS, Manhattan, pack
from plc._core.neighbors.loops import search_loop
from plc._core.neighbors.screen import side_by_side, to_single
from plc._core.neighbors.vectors import BOX_STEP, WIDTH
from plc._core.order import typical_row

LEAF = 128  # rows in a leaf
ROOT = 1
_BOX_COLUMNS = 32  # boxes span the widest columns only; more rarely prune anything
_SPREAD_ROWS = 64  # enough to judge the columns' spread in the whole table,
_NODE_SPREAD_ROWS = 32  # and in a node
_VALUE_BITS = 2**63 - MAX_ROWS  # of a key: neither its sign nor its row


class Tree(NamedTuple):
    """Node i has the children 2i and 2i + 1."""

    points: NDArray  # the rows, leaf by leaf
    rows: NDArray  # their numbers
    leaves: NDArray  # a node's first leaf, and one past its last
    split: NDArray  # the position in `columns` by which a node is divided
    low: NDArray  # the corners of a node's box
    high: NDArray
    first_row: NDArray  # a node's lowest row number, which prunes among duplicates
    columns: NDArray  # those that the boxes span
    center: NDArray
    scale: float  # brings the centred rows into float32's range
    panels: NDArray  # the points, as `screen` reads them
    manhattan: Manhattan

    def single(self, X: NDArray, rows: NDArray) -> NDArray:
        return to_single(X, rows, self.center, self.scale, self.manhattan)


def plant(X: NDArray, manhattan: Manhattan) -> Tree:
    center = typical_row(X)
    spread = np.abs(X[:: len(X) // _SPREAD_ROWS + 1] - center).mean(axis=0)
    columns = np.sort(np.argsort(-spread)[:_BOX_COLUMNS])
    scale = 1 / (spread.max() or 1.0)

    n_leaves = math.ceil(len(X) / LEAF)
    n_nodes = 2 << (n_leaves - 1).bit_length()
    rows = np.arange(len(X))
    leaves = np.zeros((n_nodes, 2), np.int64)
    leaves[ROOT, 1] = n_leaves
    split = np.zeros(n_nodes, np.int64)
    _divide(X, center, columns, rows, leaves, split)
    points = X.take(rows, axis=0)

    low = np.zeros((n_nodes, math.ceil(len(columns) / BOX_STEP) * BOX_STEP))
    high = np.zeros_like(low)
    low[:, : len(columns)] = np.inf
    high[:, : len(columns)] = -np.inf
    first_row = np.full(n_nodes, ROW_BITS)
    _fit_boxes(points, rows, columns, leaves, low, high, first_row)

    panels = side_by_side(to_single(X, rows, center, scale, manhattan), WIDTH)
    return Tree(
        points, rows, leaves, split, low, high, first_row, columns, center, scale, panels, manhattan
    )


@compiled(inline="always")
def nearer_child(tree: Tree, node: int, X: NDArray, row: int) -> int:
    j = tree.split[node]
    left = 2 * node
    return left + 1 if X[row, tree.columns[j]] > tree.high[left, j] else left


@search_loop
def home_leaves(tree: Tree, X: NDArray) -> NDArray:
    homes = np.empty(len(X), np.int64)
    for row in range(len(X)):
        node = ROOT
        while tree.leaves[node, 1] - tree.leaves[node, 0] > 1:
            node = nearer_child(tree, node, X, row)
        homes[row] = tree.leaves[node, 0]
    return homes


@search_loop
def _divide(
    X: NDArray, center: NDArray, columns: NDArray, rows: NDArray, leaves: NDArray, split: NDArray
) -> None:
    """Halve each node at the median of its widest column, filling the last three arrays."""
    keys = np.empty(len(X), np.int64)
    for node in range(ROOT, len(leaves)):
        first = leaves[node, 0]
        last = leaves[node, 1]
        if last - first < 2:
            continue
        middle = (first + last) // 2
        leaves[2 * node, 0] = first
        leaves[2 * node, 1] = middle
        leaves[2 * node + 1, 0] = middle
        leaves[2 * node + 1, 1] = last

        start = first * LEAF
        stop = min(last * LEAF, len(X))
        split[node] = _widest(X, columns, rows, start, stop)
        column = columns[split[node]]
        for i in range(start, stop):
            key = pack(X[rows[i], column] - center[column], rows[i])
            keys[i] = key if key >= 0 else key ^ _VALUE_BITS  # negatives sort backwards
        _partition(keys, start, stop, middle * LEAF)
        for i in range(start, stop):
            rows[i] = keys[i] & ROW_BITS


@compiled(inline="always")
def _widest(X: NDArray, columns: NDArray, rows: NDArray, start: int, stop: int) -> int:
    step = (stop - start) // _NODE_SPREAD_ROWS
    widest = 0
    largest_spread = -1.0
    for j in range(len(columns)):
        spread = 0.0
        for i in range(start + step, stop, step):
            spread += abs(X[rows[i], columns[j]] - X[rows[i - step], columns[j]])
        if spread > largest_spread:
            widest = j
            largest_spread = spread
    return widest


@compiled(inline="always")
def _partition(keys: NDArray, start: int, stop: int, at: int) -> None:
    """Quickselect among distinct keys: afterwards those before `at` are the smallest."""
    draw = 1
    while start < at < stop:
        draw = draw * 48271 % (2**31 - 1)  # Park and Miller's generator
        chosen = start + draw % (stop - start)
        pivot = keys[chosen]
        keys[chosen] = keys[stop - 1]
        edge = start
        for i in range(start, stop - 1):
            # Swapping every key spares a branch that could not be predicted.
            key = keys[i]
            keys[i] = keys[edge]
            keys[edge] = key
            edge += 1 if key < pivot else 0
        keys[stop - 1] = keys[edge]
        keys[edge] = pivot
        if edge < at:
            start = edge + 1
        else:
            stop = edge


@search_loop
def _fit_boxes(
    points: NDArray,
    rows: NDArray,
    columns: NDArray,
    leaves: NDArray,
    low: NDArray,
    high: NDArray,
    first_row: NDArray,
) -> None:
    """Fill the last three arrays, from the leaves up."""
    for node in range(len(leaves) - 1, 0, -1):
        if leaves[node, 1] - leaves[node, 0] == 1:
            for i in range(leaves[node, 0] * LEAF, min(leaves[node, 1] * LEAF, len(rows))):
                first_row[node] = min(first_row[node], rows[i])
                for j in range(len(columns)):
                    low[node, j] = min(low[node, j], points[i, columns[j]])
                    high[node, j] = max(high[node, j], points[i, columns[j]])
        parent = node // 2
        first_row[parent] = min(first_row[parent], first_row[node])
        for j in range(len(columns)):
            low[parent, j] = min(low[parent, j], low[node, j])
            high[parent, j] = max(high[parent, j], high[node, j])
