"""Neighbours among the training rows when the tree cannot prune: each pair is screened once."""

import numpy as np
from numpy.typing import NDArray

from plc._core.neighbors.keys import NO_KEY, insert, pack, squared_distance
from plc._core.neighbors.loops import search_loop
from plc._core.neighbors.screen import reach, to_panels, to_single
from plc._core.neighbors.tree import Tree
from plc._core.neighbors.vectors import HEIGHT, WIDTH, lowest_bit, screen
from plc._core.threads import map_blocks

_GROUP = 16 * HEIGHT  # queries that stay in the cache while the panels pass


def all_pairs(tree: Tree, X: NDArray, k: int, n_threads: int) -> NDArray:
    n = len(X)
    n_parts = 1 << (2 * n_threads - 1).bit_length() if n_threads > 1 else 1
    # In many dimensions central rows are near all others: meeting them first tightens the bounds.
    rows = tree.rows[np.argsort(tree.panels[:, -1].ravel()[:n])]
    rows = np.concatenate([rows[part::n_parts] for part in range(n_parts)])
    edges = np.append(np.arange(n_parts) * n // n_parts // WIDTH * WIDTH, n)
    single = to_single(X, rows, tree.center, tree.scale)
    panels, best = to_panels(single), np.full((n, -(-k // 8) * 8), NO_KEY)
    reaches = np.where(np.arange(len(panels) * WIDTH) < n, np.inf, -np.inf).astype(np.float32)
    # In one round no part is in two pairs, so threads never write to the same row.
    for round_ in range(n_parts):
        pairs = [(a, a ^ round_) for a in range(n_parts) if a <= a ^ round_]

        def compare(block: slice, pairs: list[tuple[int, int]] = pairs) -> None:
            a, b = pairs[block.start]
            ranges = edges[a], edges[a + 1], edges[b], edges[b + 1]
            _compare(X, rows, single, panels, tree.scale, *ranges, k, best, reaches)

        map_blocks(compare, len(pairs), 1, n_threads)
    return best[np.argsort(rows), :k]


@search_loop
def _compare(
    X: NDArray, rows: NDArray, single: NDArray, panels: NDArray, scale: float,
    a_start: int, a_stop: int, b_start: int, b_stop: int, k: int, best: NDArray, reaches: NDArray,
) -> None:  # fmt: skip
    """Offer each pair of positions a < b in the two ranges to both its rows."""
    active, masks = np.empty(_GROUP, np.uint32), np.empty(HEIGHT, np.int64)
    for start in range(a_start, a_stop, _GROUP):
        size = min(_GROUP, a_stop - start)
        for r in range(_GROUP):
            active[r] = start + min(r, size - 1)
        for panel in range(max(start, b_start) // WIDTH, (b_stop + WIDTH - 1) // WIDTH):
            for at in range(0, size, HEIGHT):
                if not screen(single, active, at, panels, panel, reaches, reaches, masks):
                    continue
                for r in range(min(HEIGHT, size - at)):
                    mask, a = masks[r], start + at + r
                    while mask:
                        b = panel * WIDTH + lowest_bit(mask)
                        mask &= mask - 1
                        if not a < b < b_stop:
                            continue
                        squared = squared_distance(X, rows[a], X, rows[b])
                        for one, other in (a, b), (b, a):
                            key = pack(squared, rows[other])
                            if key < best[one, k - 1]:
                                insert(best, one, key)
                                reaches[one] = reach(best[one, k - 1], scale)
