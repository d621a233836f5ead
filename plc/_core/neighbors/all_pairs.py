"""Neighbours among the training rows when the tree cannot prune: each pair is screened once."""

from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from plc._core.neighbors.keys import insert, no_keys, pack, squared_distance
from plc._core.neighbors.loops import search_loop
from plc._core.neighbors.screen import reach, side_by_side
from plc._core.neighbors.tree import Tree
from plc._core.neighbors.vectors import HEIGHT, WIDTH, lowest_bit, screen
from plc._core.threads import map_blocks

_GROUP = 16 * HEIGHT  # queries that stay in the cache while the panels pass

Span = tuple[int, int]


def all_pairs(tree: Tree, X: NDArray, k: int, n_threads: int) -> NDArray:
    n = len(X)
    # A power of two, with a pair of parts for every thread.
    n_parts = 1 << (2 * n_threads - 1).bit_length() if n_threads > 1 else 1
    # In many dimensions central rows are near all others: meeting them first tightens the bounds.
    rows = tree.rows[np.argsort(np.abs(tree.panels[:, -1].ravel()[:n]))]
    rows = np.concatenate([rows[part::n_parts] for part in range(n_parts)])
    edges = [part * n // n_parts // WIDTH * WIDTH for part in range(n_parts)]
    spans = list(pairwise([*edges, n]))

    single = tree.single(X, rows)
    panels = side_by_side(single, WIDTH)
    best = no_keys(n, k)
    reaches = np.full(len(panels) * WIDTH, np.inf, np.float32)
    reaches[n:] = -np.inf

    def compare(pairs: list[tuple[Span, Span]], block: slice) -> None:
        first, second = pairs[block.start]
        _compare(tree, X, rows, single, panels, first, second, k, best, reaches)

    # In one round no part is in two pairs, so threads never write to the same row.
    for round_ in range(n_parts):
        pairs = [(spans[a], spans[a ^ round_]) for a in range(n_parts) if a <= a ^ round_]
        map_blocks(partial(compare, pairs), len(pairs), 1, n_threads)
    return best[np.argsort(rows), :k]


@search_loop
def _compare(
    tree: Tree,
    X: NDArray,
    rows: NDArray,
    single: NDArray,
    panels: NDArray,
    first: Span,
    second: Span,
    k: int,
    best: NDArray,
    reaches: NDArray,
) -> None:
    """Offer each pair of positions a < b in the two spans to both its rows."""
    a_start, a_stop = first
    b_start, b_stop = second
    manhattan = tree.manhattan
    active = np.empty(_GROUP, np.uint32)
    masks = np.empty(HEIGHT, np.int64)
    for start in range(a_start, a_stop, _GROUP):
        size = min(_GROUP, a_stop - start)
        for r in range(_GROUP):
            active[r] = start + min(r, size - 1)
        for p in range(max(start, b_start) // WIDTH, (b_stop + WIDTH - 1) // WIDTH):
            for at in range(0, size, HEIGHT):
                if not screen(single, active, at, panels, p, reaches, reaches, manhattan, masks):
                    continue
                for r in range(min(HEIGHT, size - at)):
                    a = start + at + r
                    mask = masks[r]
                    while mask:
                        b = p * WIDTH + lowest_bit(mask)
                        mask &= mask - 1
                        if not a < b < b_stop:
                            continue
                        squared = squared_distance(X, rows[a], X, rows[b], manhattan)
                        for one, other in (a, b), (b, a):
                            key = pack(squared, rows[other])
                            if key < best[one, k - 1]:
                                insert(best, one, key)
                                reaches[one] = reach(best[one, k - 1], tree.scale, manhattan)
