"""The exact machine, by sequential minimal optimisation on a kernel matrix with a unit diagonal.

This is libsvm's method (Fan, Chen and Lin, 2005), in loops that run in vectors. With labels
y = ±1, it finds the weights w = yα that maximise y·w - w·Kw / 2, where they sum to zero and each
lies between 0 and yC. The `slopes` are that objective's gradient, y - Kw.
"""

import numpy as np
from numpy.typing import NDArray

from plc._core.compiled import compiled

_TOL = 1e-3  # libsvm's, on the gap between the slopes
_LEAST_CURVATURE = 1e-12  # libsvm's, for duplicate rows
_EXCLUDED = -(2**63)  # a key below that of any number
_MAGNITUDE_BITS = 2**63 - 1
STEPS_PER_ROUND = 300  # between attempts to set rows aside
_COLD_STEPS_PER_ROW = 3  # most cold starts end within these, on the very path of libsvm
_WORTH_SHRINKING = 0.6  # the share of rows below which a smaller kernel repays its copying
_MAX_STEPS = 10_000_000  # libsvm's
# y·w exceeds w·Kw by C times the hinge loss. Where that is small, a larger C changes little.
_WORTH_STRETCHING = 1.5

_loop = compiled(error_model="numpy")


@_loop
def solve_pairs(
    K: NDArray, edges: NDArray, Cs: NDArray, warm: bool, weights: NDArray, intercepts: NDArray
) -> bool:
    """Solve each pair of classes for each of the ascending `Cs`, and say whether all converged.

    Class a has the rows from `edges[a]` to `edges[a + 1]`. `weights` and `intercepts` are filled
    as `Machines` holds them. With `warm`, each C starts from the solution for the one before.
    """
    converged = True
    n_classes = len(edges) - 1
    for a in range(n_classes):
        for b in range(a + 1, n_classes):
            n_first = edges[a + 1] - edges[a]
            n = n_first + edges[b + 1] - edges[b]
            rows = np.empty(n, np.uint32)
            y = np.empty(n)
            for i in range(n):
                rows[i] = edges[a] + i if i < n_first else edges[b] + i - n_first
                y[i] = 1.0 if i < n_first else -1.0
            pair_kernel = K if n_classes == 2 else _submatrix(K, rows)
            w = np.empty(n)
            slopes = np.empty(n)
            for c in range(len(Cs)):
                if warm and c > 0:
                    _stretch(y, w, slopes, Cs[c - 1], Cs[c])
                else:
                    for i in range(n):
                        w[i] = 0.0
                        slopes[i] = y[i]
                first_steps = STEPS_PER_ROUND if warm else _COLD_STEPS_PER_ROW * n
                converged &= improve(pair_kernel, y, Cs[c], w, slopes, first_steps)
                intercepts[a, b, c] = intercept(y, Cs[c], w, slopes)
                for i in range(n):
                    weights[rows[i], b if i < n_first else a, c] = w[i]
    return converged


@_loop
def _stretch(y: NDArray, w: NDArray, slopes: NDArray, old_C: float, C: float) -> None:
    """Scale a solution up with C, if that is a better start than leaving it as it is."""
    linear = 0.0
    quadratic = 0.0
    for i in range(len(y)):
        linear += y[i] * w[i]
        quadratic += (y[i] - slopes[i]) * w[i]
    if linear < _WORTH_STRETCHING * quadratic:
        return
    for i in range(len(y)):
        w[i] = w[i] / old_C * C  # in this order, a weight at its bound lands on the new one
        slopes[i] = y[i] - (y[i] - slopes[i]) / old_C * C


@_loop
def improve(K: NDArray, y: NDArray, C: float, w: NDArray, slopes: NDArray, n_steps: int) -> bool:
    """Improve `w` and `slopes` in place, in turn on all rows and on those that may still move."""
    steps_left = _MAX_STEPS
    while not _take_steps(K, y, C, w, slopes, n_steps):
        if steps_left <= 0:
            return False
        steps_left -= n_steps
        n_steps = STEPS_PER_ROUND
        rows = _unsettled(y, C, w, slopes)
        if len(rows) < _WORTH_SHRINKING * len(y):
            steps_left -= _solve_among(rows, K, y, C, w, slopes, steps_left)
    return True


@_loop
def _solve_among(
    rows: NDArray, K: NDArray, y: NDArray, C: float, w: NDArray, slopes: NDArray, max_steps: int
) -> int:
    """Solve for some rows alone, setting more aside as they settle. Returns the steps taken."""
    before = w.copy()
    part_kernel = _submatrix(K, rows)
    part_y = _items(y, rows)
    part_w = _items(w, rows)
    part_slopes = _items(slopes, rows)
    n_steps = 0
    done = False
    while not done and n_steps < max_steps:
        done = _take_steps(part_kernel, part_y, C, part_w, part_slopes, STEPS_PER_ROUND)
        n_steps += STEPS_PER_ROUND
        for i in range(len(rows)):
            w[rows[i]] = part_w[i]
        kept = _unsettled(part_y, C, part_w, part_slopes)
        if not done and len(kept) < _WORTH_SHRINKING * len(rows):
            rows = _items(rows, kept)
            part_kernel = _submatrix(part_kernel, kept)
            part_y = _items(part_y, kept)
            part_w = _items(part_w, kept)
            part_slopes = _items(part_slopes, kept)

    for i in range(len(y)):
        change = w[i] - before[i]
        if change != 0:
            for j in range(len(y)):
                slopes[j] -= change * K[i, j]
    return n_steps


@_loop
def _take_steps(
    K: NDArray, y: NDArray, C: float, w: NDArray, slopes: NDArray, n_steps: int
) -> bool:
    """Move weight from one row to another, `n_steps` times. Returns whether the optimum is met."""
    n = len(y)
    keys = np.empty(n, np.int64)
    for _ in range(n_steps):
        # Row i has the steepest slope among those whose weight can rise.
        best = _EXCLUDED
        for t in range(n):
            key = _ordered(slopes[t])
            key = key if w[t] < _ceiling(y[t], C) else _EXCLUDED
            keys[t] = key
            best = max(best, key)
        if best == _EXCLUDED:
            return True
        i = _last_place(keys, best)

        # Row j gains most with it, among those whose weight can fall.
        steepest = slopes[i]
        best = _EXCLUDED
        n_violations = 0
        for t in range(n):
            gap = steepest - slopes[t]
            gap = gap if w[t] > _floor(y[t], C) else 0.0
            key = int(np.float64(gap * gap / _curvature(K[i, t])).view(np.int64))
            key = key if gap > 0 else _EXCLUDED
            keys[t] = key
            best = max(best, key)
            n_violations += 1 if gap >= _TOL else 0
        if n_violations == 0:
            return True
        j = _last_place(keys, best)

        # Newton's step, cut short where either weight meets its bound.
        step = (steepest - slopes[j]) / _curvature(K[i, j])
        total = w[i] + w[j]
        new_i = w[i] + step
        new_j = w[j] - step
        if new_i > _ceiling(y[i], C):
            new_i = _ceiling(y[i], C)
            new_j = total - new_i
        if new_j < _floor(y[j], C):
            new_j = _floor(y[j], C)
            new_i = total - new_j
        change_i = new_i - w[i]
        change_j = new_j - w[j]
        w[i] = new_i
        w[j] = new_j
        for t in range(n):
            slopes[t] -= K[i, t] * change_i + K[j, t] * change_j
    return False


@_loop
def _slope_range(y: NDArray, C: float, w: NDArray, slopes: NDArray) -> tuple[float, float]:
    """The least slope of a weight that can fall, and the greatest of one that can rise."""
    least = np.inf
    greatest = -np.inf
    for i in range(len(y)):
        if w[i] > _floor(y[i], C):
            least = min(least, slopes[i])
        if w[i] < _ceiling(y[i], C):
            greatest = max(greatest, slopes[i])
    return least, greatest


def is_optimal(y: NDArray, C: float, w: NDArray, slopes: NDArray) -> bool:
    """Within twice the tolerance, since `slopes` may come from a kernel that is not rounded."""
    least, greatest = _slope_range(y, C, w, slopes)
    return greatest - least < 2 * _TOL


@_loop
def _unsettled(y: NDArray, C: float, w: NDArray, slopes: NDArray) -> NDArray:
    """The rows that have a partner with which a step would gain."""
    least, greatest = _slope_range(y, C, w, slopes)
    rows = np.empty(len(y), np.uint32)
    count = 0
    for i in range(len(y)):
        may_rise = w[i] < _ceiling(y[i], C) and slopes[i] >= least
        may_fall = w[i] > _floor(y[i], C) and slopes[i] <= greatest
        if may_rise or may_fall:
            rows[count] = i
            count += 1
    return rows[:count]


@_loop
def intercept(y: NDArray, C: float, w: NDArray, slopes: NDArray) -> float:
    """The slope that the rows on the margin share or, without any, the middle of its range."""
    total = 0.0
    count = 0
    for i in range(len(y)):
        if 0 < abs(w[i]) < C:
            total += slopes[i]
            count += 1
    if count:
        return total / count
    least, greatest = _slope_range(y, C, w, slopes)
    return (least + greatest) / 2


@_loop
def _ceiling(label: float, C: float) -> float:
    return C if label > 0 else 0.0


@_loop
def _floor(label: float, C: float) -> float:
    return 0.0 if label > 0 else -C


@_loop
def _curvature(kernel_value: float) -> float:
    curvature = 2.0 - 2.0 * kernel_value
    return curvature if curvature > 0 else _LEAST_CURVATURE


@_loop
def _ordered(value: float) -> int:
    """An integer that sorts as the number does: only integers' maxima are found in vectors."""
    bits = int(np.float64(value).view(np.int64))
    return bits if bits >= 0 else bits ^ _MAGNITUDE_BITS


@_loop
def _last_place(keys: NDArray, key: int) -> int:
    place = 0
    for i in range(len(keys)):
        place = max(place, i if keys[i] == key else 0)
    return place


@_loop
def _items(values: NDArray, rows: NDArray) -> NDArray:
    """`values[rows]`, which takes numba longer to compile."""
    items = np.empty(len(rows), values.dtype)
    for i in range(len(rows)):
        items[i] = values[rows[i]]
    return items


@_loop
def _submatrix(K: NDArray, rows: NDArray) -> NDArray:
    part = np.empty((len(rows), len(rows)), K.dtype)
    for i in range(len(rows)):
        source = K[rows[i]]
        for j in range(len(rows)):
            part[i, j] = source[rows[j]]
    return part
