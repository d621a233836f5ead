"""Growing one tree after another, each a Newton step on the penalized likelihood.

A node tries one random cut in every feature. That needs no histograms: a row's features lie side
by side, and one vector instruction tests many of them.

Indices are unsigned in the inner loops, or numba would check each for being negative.
"""

from typing import NamedTuple

import numpy as np
from numba import njit, uint32, uint64
from numpy.typing import NDArray

from plc._adaptive.arithmetic import exp_of_negative, vectorised

#: No feature exceeds this cut. A leaf has it, and is its own left child, so rows stay there.
LEAF_CUT = 255
PENALTY = 3.0  # on the square of a leaf's step
_MAX_STEP = 4.0  # in log odds: where the curvature is tiny, Newton's step overshoots
_MIN_CURVATURE = 0.1  # of either child
_MIN_ROWS = 4
_WINDOW = 256  # the features that a node tries, in wider data
_CLASS_DRAWS = 4
_WALK_BLOCK = 256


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
        steps=np.empty((capacity, n_scores), np.float32),
        sizes=np.empty(capacity, np.float32),
        gains=np.empty(capacity, np.float32),
    )


def grow(problem: Problem, n_trees: int, depth: int, rate: float) -> tuple[Nodes, NDArray]:
    """Add trees to `problem.scores`, and return them with the number of nodes in each."""
    n_rows = len(problem.y)
    n_scores = problem.scores.shape[1]
    most_nodes = min(2 ** (depth + 1), 2 * n_rows + 1)
    nodes = empty_nodes(n_trees * most_nodes, n_scores)
    counts = np.empty(n_trees, np.int64)
    width = min(problem.X.shape[1], _WINDOW)
    work = _Work(
        slopes=np.empty((n_rows, n_scores), np.float32),
        curvatures=np.empty((n_rows, n_scores), np.float32),
        rows=np.empty(n_rows + 1, np.uint32),
        spare=np.empty(n_rows + 1, np.uint32),
        starts=np.empty(most_nodes, np.int64),
        depths=np.empty(most_nodes, np.int64),
        cuts=np.empty(width, np.uint8),
        sums=np.empty((2, max(width, n_scores)), np.float32),
    )
    _grow(problem, work, nodes, counts, depth, rate)
    return Nodes(*(array[: counts.sum()].copy() for array in nodes)), counts


class _Work(NamedTuple):
    """Memory that every tree uses again."""

    slopes: NDArray  # of each row's log likelihood in its scores
    curvatures: NDArray
    rows: NDArray  # those of a node lie together
    spare: NDArray
    starts: NDArray  # of each node in `rows`
    depths: NDArray
    cuts: NDArray  # that a node tries
    sums: NDArray  # of slopes and of curvatures


@vectorised
def _grow(
    problem: Problem, work: _Work, nodes: Nodes, counts: NDArray, depth: int, rate: float
) -> None:
    X, tops, y, weights, scores, random_state = problem
    slopes, curvatures, rows, spare, starts, depths, cuts, sums = work
    root = np.int64(0)
    for tree in range(len(counts)):
        _derivatives(scores, y, weights, slopes, curvatures)
        for i in range(len(y)):
            rows[i] = i
        starts[0] = 0
        depths[0] = 0
        sizes = nodes.sizes[root:]
        sizes[0] = len(y)
        n_nodes = 1
        node = 0
        while node < n_nodes:
            members = rows[starts[node] : starts[node] + int(sizes[node])]
            feature, cut, gain = 0, LEAF_CUT, 0.0
            if depths[node] < depth and len(members) >= _MIN_ROWS:
                target = _draw_class(members, y, slopes, random_state)
                first = _draw(random_state, X.shape[1] - len(cuts) + 1)
                _draw_cuts(X, tops, members, first, random_state, cuts)
                best, gain = best_cut(X, members, first, cuts, slopes, curvatures, target, sums)
                if gain > 0:
                    feature, cut = first + best, cuts[best]
            nodes.features[root + node] = feature
            nodes.cuts[root + node] = cut
            nodes.gains[root + node] = gain
            if cut == LEAF_CUT:
                nodes.lefts[root + node] = node
                _newton_step(members, slopes, curvatures, rate, sums, nodes.steps[root + node])
            else:
                nodes.lefts[root + node] = n_nodes
                n_left = _partition(X, members, feature, cut, spare)
                starts[n_nodes] = starts[node]
                starts[n_nodes + 1] = starts[node] + n_left
                sizes[n_nodes] = n_left
                sizes[n_nodes + 1] = len(members) - n_left
                depths[n_nodes] = depths[n_nodes + 1] = depths[node] + 1
                for g in range(slopes.shape[1]):
                    nodes.steps[root + node, g] = 0
                n_nodes += 2
            node += 1
        counts[tree] = n_nodes
        add_trees(X, nodes, root, counts[tree : tree + 1], depths[n_nodes - 1], scores)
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


@njit(cache=True, nogil=True)
def _draw(state: NDArray, limit: int) -> int:
    """A number below `limit`, from Knuth's linear congruential generator."""
    state[0] = state[0] * uint64(6364136223846793005) + uint64(1442695040888963407)
    return np.int64(((state[0] >> uint64(32)) * uint64(limit)) >> uint64(32))  # type: ignore


@vectorised
def _draw_class(members: NDArray, y: NDArray, slopes: NDArray, state: NDArray) -> int:
    """The class that a node's cut should serve: that of the worst fitted of a few of its rows."""
    target = 0
    if slopes.shape[1] > 1:
        worst = -1.0
        for _ in range(_CLASS_DRAWS):
            row = members[_draw(state, len(members))]
            if slopes[row, y[row]] > worst:
                worst = slopes[row, y[row]]
                target = y[row]
    return target


@vectorised
def _draw_cuts(
    X: NDArray, tops: NDArray, members: NDArray, first: int, state: NDArray, cuts: NDArray
) -> None:
    """Cuts between two random rows, or anywhere in a feature in which those agree."""
    one = X[members[_draw(state, len(members))], first:]
    other = X[members[_draw(state, len(members))], first:]
    tops = tops[first:]
    # Multiples of a random number, modulo 2¹⁶, are as good as a draw for each feature.
    phase = _draw(state, np.int64(1 << 16))
    stride = _draw(state, np.int64(1 << 16))
    for j in range(len(cuts)):
        low = min(one[j], other[j])
        high = max(one[j], other[j])
        if low == high:
            low = np.uint8(0)
            high = tops[j]
        fraction = (phase + j * stride) & 0xFFFF
        cuts[j] = low + ((fraction * (np.int64(high) - low)) >> 16)


@vectorised
def best_cut(
    X: NDArray,
    members: NDArray,
    first: int,
    cuts: NDArray,
    slopes: NDArray,
    curvatures: NDArray,
    target: int,
    sums: NDArray,
) -> tuple[int, float]:
    """Which of the cuts, in the features from `first` on, gains most, and twice that gain."""
    zero = np.float32(0)
    left_slopes = sums[0]
    left_curvatures = sums[1]
    for j in range(len(cuts)):
        left_slopes[j] = zero
        left_curvatures[j] = zero
    slope = zero
    curvature = zero
    g = uint64(target)
    # Four rows at a time, so that the sums are loaded and stored a quarter as often.
    n_fours = len(members) // 4
    for i in range(n_fours):
        a, b, c, d = members[4 * i], members[4 * i + 1], members[4 * i + 2], members[4 * i + 3]
        s = slopes[a, g], slopes[b, g], slopes[c, g], slopes[d, g]
        h = curvatures[a, g], curvatures[b, g], curvatures[c, g], curvatures[d, g]
        slope += s[0] + s[1] + s[2] + s[3]
        curvature += h[0] + h[1] + h[2] + h[3]
        for j in range(len(cuts)):
            k = uint64(first + j)
            left = X[a, k] <= cuts[j], X[b, k] <= cuts[j], X[c, k] <= cuts[j], X[d, k] <= cuts[j]
            left_slopes[j] += _sum_where(left, s)
            left_curvatures[j] += _sum_where(left, h)
    for row in members[4 * n_fours :]:
        row_slope = slopes[row, g]
        row_curvature = curvatures[row, g]
        slope += row_slope
        curvature += row_curvature
        for j in range(len(cuts)):
            goes_left = X[row, uint64(first + j)] <= cuts[j]
            left_slopes[j] += row_slope if goes_left else zero
            left_curvatures[j] += row_curvature if goes_left else zero

    penalty = np.float32(PENALTY)
    unsplit = slope * slope / (curvature + penalty)
    gains = left_slopes
    for j in range(len(cuts)):
        right_slope = slope - left_slopes[j]
        right_curvature = curvature - left_curvatures[j]
        split = left_slopes[j] * left_slopes[j] / (left_curvatures[j] + penalty)
        split += right_slope * right_slope / (right_curvature + penalty)
        allowed = min(left_curvatures[j], right_curvature) > np.float32(_MIN_CURVATURE)
        gains[j] = split - unsplit if allowed else zero
    best = 0
    most = zero
    for j in range(len(cuts)):
        if gains[j] > most:
            best = j
            most = gains[j]
    return best, float(most)


@njit(inline="always")
def _sum_where(chosen: tuple, values: tuple) -> np.float32:
    zero = np.float32(0)
    front = (values[0] if chosen[0] else zero) + (values[1] if chosen[1] else zero)
    back = (values[2] if chosen[2] else zero) + (values[3] if chosen[3] else zero)
    return front + back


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
