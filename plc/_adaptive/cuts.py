"""Choosing a cut: one random cut is tried in every feature, and the largest gain wins.

That needs no histograms: a row's features lie side by side, and one vector instruction tests many
of them. Indices are unsigned in the inner loops, or numba would check each for being negative.
"""

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

from plc._adaptive.arithmetic import vectorised

#: No feature exceeds this cut. A leaf has it, and is its own left child, so rows stay there.
LEAF_CUT = 255
PENALTY = 1.0  # on the square of a leaf's step
MIN_ROWS = 4  # of a node that is cut
_MIN_CURVATURE = 0.03  # of either child
_CLASS_DRAWS = 4  # rows drawn at a node; the class of the worst predicted one judges its cuts


@vectorised
def choose_cut(
    X: NDArray,
    tops: NDArray,
    y: NDArray,
    slopes: NDArray,
    curvatures: NDArray,
    rows: NDArray,
    starts: NDArray,
    sizes: NDArray,
    state: NDArray,
    cuts: NDArray,
    sums: NDArray,
) -> tuple[int, int, float]:
    """The feature, cut and mean gain that best serve the nodes with these `starts` in `rows`.

    `cuts` and `sums` are memory to work in.
    """
    first = _draw(state, X.shape[1] - len(cuts) + 1)
    _draw_cuts(X, tops, rows[starts[0] : starts[-1] + int(sizes[-1])], first, state, cuts)
    gains = sums[2]
    for j in range(len(cuts)):
        gains[j] = 0
    for node in range(len(starts)):
        members = rows[starts[node] : starts[node] + int(sizes[node])]
        if len(members) >= MIN_ROWS:
            target = _draw_class(members, y, slopes, state)
            add_gains(X, members, first, cuts, slopes, curvatures, target, sums)
    best = 0
    most = np.float32(0)
    for j in range(len(cuts)):
        if gains[j] > most:
            best = j
            most = gains[j]
    cut = np.int64(cuts[best]) if most > 0 else LEAF_CUT
    return first + best, cut, most / len(starts)  # type: ignore


@vectorised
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
def add_gains(
    X: NDArray,
    members: NDArray,
    first: int,
    cuts: NDArray,
    slopes: NDArray,
    curvatures: NDArray,
    target: int,
    sums: NDArray,
) -> None:
    """Add twice the gain of each cut, in the features from `first` on, to sums[2]."""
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
    gains = sums[2]
    for j in range(len(cuts)):
        right_slope = slope - left_slopes[j]
        right_curvature = curvature - left_curvatures[j]
        split = left_slopes[j] * left_slopes[j] / (left_curvatures[j] + penalty)
        split += right_slope * right_slope / (right_curvature + penalty)
        allowed = min(left_curvatures[j], right_curvature) > np.float32(_MIN_CURVATURE)
        gains[j] += split - unsplit if allowed else zero


@njit(inline="always")
def _sum_where(chosen: tuple, values: tuple) -> np.float32:
    zero = np.float32(0)
    front = (values[0] if chosen[0] else zero) + (values[1] if chosen[1] else zero)
    back = (values[2] if chosen[2] else zero) + (values[3] if chosen[3] else zero)
    return front + back
