"""Growing one tree after another, each a Newton step on the penalized likelihood.

In a free tree each node has its own cut. In a grid all nodes of a level share one, so that the
leaves are the cells of a table.
"""

from typing import NamedTuple

import numpy as np
from numba import uint32, uint64
from numpy.typing import NDArray

from plc._adaptive.arithmetic import exp_of_negative, vectorised
from plc._adaptive.cuts import LEAF_CUT, MIN_ROWS, PENALTY, choose_cut

_MAX_STEP = 4.0  # in log odds: where the curvature is tiny, Newton's step overshoots
WINDOW = 256  # the features that a node tries, in wider data
_WALK_BLOCK = 256  # rows that descend a tree together, while both are in the cache


class Shape(NamedTuple):
    depth: int
    grid: bool

    @property
    def name(self) -> str:
        return f"{'grids' if self.grid else 'trees'} of depth {self.depth}"


class Nodes(NamedTuple):
    """Trees, one after another. A right child follows the left one."""

    features: NDArray
    cuts: NDArray  # a row goes right if its feature is above the cut
    lefts: NDArray  # counted from the tree's root
    steps: NDArray  # of the leaves, by class
    sizes: NDArray  # in training rows
    gains: NDArray


class Problem(NamedTuple):
    """One fold's training rows come first in `X` and `scores`, and its held-out rows after."""

    X: NDArray
    tops: NDArray  # each feature's largest value
    y: NDArray
    weights: NDArray
    scores: NDArray
    random_state: NDArray


def empty_nodes(capacity: int, n_scores: int) -> Nodes:
    return Nodes(
        features=np.empty(capacity, np.uint32),
        cuts=np.empty(capacity, np.uint8),
        lefts=np.empty(capacity, np.uint32),
        steps=np.zeros((capacity, n_scores), np.float32),
        sizes=np.empty(capacity, np.float32),
        gains=np.empty(capacity, np.float32),
    )


def grow(problem: Problem, n_trees: int, shape: Shape, rate: float) -> tuple[Nodes, NDArray]:
    """Add trees to `problem.scores`, and return them with the number of nodes in each."""
    n_rows = len(problem.y)
    n_scores = problem.scores.shape[1]
    most_nodes = min(2 ** (shape.depth + 1), shape.depth * n_rows + 1)
    nodes = empty_nodes(n_trees * most_nodes, n_scores)
    counts = np.empty(n_trees, np.int64)
    width = min(problem.X.shape[1], WINDOW)
    work = _Work(
        slopes=np.empty((n_rows, n_scores), np.float32),
        curvatures=np.empty((n_rows, n_scores), np.float32),
        rows=np.empty(n_rows + 1, np.uint32),
        spare=np.empty(n_rows + 1, np.uint32),
        starts=np.empty(most_nodes, np.int64),
        cuts=np.empty(width, np.uint8),
        sums=np.empty((3, max(width, n_scores)), np.float32),
    )
    _grow(problem, work, nodes, counts, shape.depth, shape.grid, rate)
    n_nodes = counts.sum()
    return Nodes(*[array[:n_nodes].copy() for array in nodes]), counts


class _Work(NamedTuple):
    """Memory that every tree uses again."""

    slopes: NDArray  # of each row's log likelihood in its scores
    curvatures: NDArray
    rows: NDArray  # those of a node lie together
    spare: NDArray
    starts: NDArray  # of each node in `rows`
    cuts: NDArray  # that a node tries
    sums: NDArray  # of slopes, of curvatures and of gains


@vectorised
def _grow(
    problem: Problem,
    work: _Work,
    nodes: Nodes,
    counts: NDArray,
    depth: int,
    grid: bool,
    rate: float,
) -> None:
    X, tops, y, weights, scores, state = problem
    slopes, curvatures, rows, spare, starts, cuts, sums = work
    root = np.int64(0)
    for tree in range(len(counts)):
        _derivatives(scores, y, weights, slopes, curvatures)
        for i in range(len(y)):
            rows[i] = i
        sizes = nodes.sizes[root:]
        starts[0] = 0
        sizes[0] = len(y)
        n_nodes = 1
        n_done = 0
        level = np.int64(-1)
        while n_done < n_nodes:
            level += 1
            level_end = n_nodes
            feature = 0
            cut = LEAF_CUT
            gain = 0.0
            for node in range(n_done, level_end):
                members = rows[starts[node] : starts[node] + int(sizes[node])]
                divisible = len(members) >= MIN_ROWS
                # The first node of a grid's level chooses for them all.
                if level < depth and (node == n_done if grid else divisible):
                    served = slice(node, level_end if grid else node + 1)
                    feature, cut, gain = choose_cut(
                        X, tops, y, slopes, curvatures,
                        rows, starts[served], sizes[served], state, cuts, sums,
                    )  # fmt: skip
                is_leaf = cut == LEAF_CUT or not divisible
                nodes.features[root + node] = feature
                nodes.cuts[root + node] = LEAF_CUT if is_leaf else cut
                nodes.gains[root + node] = 0 if is_leaf else gain
                nodes.lefts[root + node] = node if is_leaf else n_nodes
                if is_leaf:
                    _newton_step(members, slopes, curvatures, rate, sums, nodes.steps[root + node])
                    continue
                n_left = _partition(X, members, feature, cut, spare)
                starts[n_nodes] = starts[node]
                starts[n_nodes + 1] = starts[node] + n_left
                sizes[n_nodes] = n_left
                sizes[n_nodes + 1] = len(members) - n_left
                n_nodes += 2
            n_done = level_end
        counts[tree] = n_nodes
        add_trees(X, nodes, root, counts[tree : tree + 1], level, scores)
        root += n_nodes


@vectorised
def add_trees(
    X: NDArray, nodes: Nodes, root: int, counts: NDArray, depth: int, scores: NDArray
) -> None:
    """Add the steps of the trees from `root` on. Many rows descend at once, without branches."""
    places = np.empty(_WALK_BLOCK, np.uint32)
    for count in counts:
        features = nodes.features[root:]
        cuts = nodes.cuts[root:]
        lefts = nodes.lefts[root:]
        steps = nodes.steps[root:]
        for start in range(0, len(X), _WALK_BLOCK):
            block = X[start : start + _WALK_BLOCK]
            totals = scores[start : start + _WALK_BLOCK]
            for i in range(len(block)):
                places[i] = 0
            for _ in range(depth):
                for i in range(len(block)):
                    node = places[i]
                    places[i] = lefts[node] + uint32(block[i, features[node]] > cuts[node])
            if scores.shape[1] == 1:
                for i in range(len(block)):
                    totals[i, 0] += steps[places[i], 0]
            else:
                for i in range(len(block)):
                    leaf = places[i]
                    for g in range(scores.shape[1]):
                        totals[i, g] += steps[leaf, g]
        root += count


@vectorised
def _derivatives(
    scores: NDArray, y: NDArray, weights: NDArray, slopes: NDArray, curvatures: NDArray
) -> None:
    one = np.float32(1)
    n_rows, n_scores = slopes.shape
    flat_scores = scores.reshape(scores.size)
    flat_slopes = slopes.reshape(slopes.size)
    flat_curvatures = curvatures.reshape(slopes.size)
    if n_scores == 1:
        for i in range(n_rows):
            odds = exp_of_negative(-abs(flat_scores[i]))
            likelier = one / (one + odds)
            chance = likelier if flat_scores[i] > 0 else odds * likelier
            flat_slopes[i] = weights[i] * (np.float32(y[i]) - chance)
            flat_curvatures[i] = weights[i] * odds * likelier * likelier
        return
    for i in range(n_rows):
        highest = scores[i, 0]
        for g in range(n_scores):
            highest = max(highest, scores[i, g])
        for g in range(n_scores):
            slopes[i, g] = scores[i, g] - highest
    for i in range(slopes.size):
        flat_slopes[i] = exp_of_negative(flat_slopes[i])
    for i in range(n_rows):
        total = np.float32(0)
        for g in range(n_scores):
            total += slopes[i, g]
        weight = weights[i]
        for g in range(n_scores):
            chance = slopes[i, g] / total
            slopes[i, g] = -weight * chance
            curvatures[i, g] = weight * chance * (one - chance)
        slopes[i, y[i]] += weight


@vectorised
def _partition(X: NDArray, members: NDArray, feature: int, cut: int, spare: NDArray) -> int:
    """Move the rows that go left to the front, and count them. A branch would be mispredicted."""
    n_left = uint64(0)
    n_right = uint64(0)
    for row in members:
        goes_right = uint64(X[row, uint64(feature)] > cut)
        members[n_left] = row
        spare[n_right] = row
        n_left += uint64(1) - goes_right
        n_right += goes_right
    for i in range(n_right):
        members[n_left + i] = spare[i]
    return np.int64(n_left)  # type: ignore


@vectorised
def _newton_step(
    members: NDArray, slopes: NDArray, curvatures: NDArray, rate: float, sums: NDArray, out: NDArray
) -> None:
    if len(out) == 1:  # the sums of one score can stay in registers
        slope = np.float32(0)
        curvature = np.float32(0)
        for row in members:
            slope += slopes[row, 0]
            curvature += curvatures[row, 0]
        sums[0, 0] = slope
        sums[1, 0] = curvature
    else:
        for g in range(len(out)):
            sums[0, g] = 0
            sums[1, g] = 0
        for row in members:
            for g in range(len(out)):
                sums[0, g] += slopes[row, g]
                sums[1, g] += curvatures[row, g]
    for g in range(len(out)):
        out[g] = rate * min(max(sums[0, g] / (sums[1, g] + PENALTY), -_MAX_STEP), _MAX_STEP)
