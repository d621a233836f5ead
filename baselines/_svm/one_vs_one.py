"""A machine for each pair of classes, by whichever solver suits its size, and their votes."""

import warnings
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from plc._core.compiled import compiled
from plc.baselines._svm.nystrom import fit_on_landmarks
from plc.baselines._svm.rbf import RadialKernel
from plc.baselines._svm.smo import solve_pairs
from plc.baselines._svm.working_sets import fit_by_working_sets

MATRIX_ROWS = 12_000  # the most whose kernel is held whole: 576 MB
_EXACT_VALUES = 8e9  # of the kernel, that exact machines may compute without it: about ten seconds
_USUAL_UPDATES = 3  # of the slopes, for each support vector that the scouts lead one to expect
_FEATURE_VALUES = 120_000_000  # rows times landmarks: 480 MB
_MOST_LANDMARKS = 2_000  # the time grows with their square
_FEWEST_LANDMARKS = 400
_SCOUTS_PER_LANDMARK = 4  # the rows of the exact machine whose support vectors become landmarks


class Machines:
    """Machines for several values of C, on the same rows. Classes are numbered from 0.

    `rows` are sorted by class, and class `classes[a]` has those from `edges[a]` to `edges[a + 1]`.
    For a < b, the machine at the c-th C is positive for a and negative for b. Its intercept is
    `intercepts[a, b, c]`, and a row i of either has the weight `weights[i, the other, c]`.
    """

    def __init__(self, X: NDArray, y: NDArray, *, approximate: bool, reused: bool = False) -> None:
        self.approximate = approximate
        self.classes, sizes = np.unique(y, return_counts=True)
        self.edges = np.append(0, np.cumsum(sizes))
        self.rows = X[np.argsort(y, kind="stable")]
        self._kernel = None
        if len(X) <= MATRIX_ROWS:
            self._kernel = RadialKernel(self.rows, self.rows, reused=reused, rough=approximate)

    def fit(self, gamma: float, Cs: NDArray) -> Self:
        """`Cs` ascend. `n_landmarks` is then the fewest that any pair had, or None if exact."""
        n_classes = len(self.classes)
        self.gamma = gamma
        self.weights = np.zeros((len(self.rows), n_classes, len(Cs)))
        self.intercepts = np.zeros((n_classes, n_classes, len(Cs)))
        self.n_landmarks: int | None = None
        if self._kernel is None:
            for a, b in combinations(range(n_classes), 2):
                self._fit_pair(a, b, Cs)
            return self
        K = self._kernel.matrix(gamma)
        if not solve_pairs(K, self.edges, Cs, self.approximate, self.weights, self.intercepts):
            message = f"The SVM's solver did not converge at gamma={gamma:g}; try a smaller C."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def keep_support(self) -> Self:
        """Forget all that prediction does not need."""
        support = np.flatnonzero(self.weights.any(axis=(1, 2)))
        self.rows = self.rows[support]
        self.weights = self.weights[support]
        self.edges = np.searchsorted(support, self.edges)
        self._kernel = None
        return self

    def scores(self, kernel: RadialKernel) -> NDArray:
        """Decision values by C, new row and class, from the new rows' kernel with `rows`."""
        blocks = kernel.blocks(self.gamma)
        return np.vstack([self._block_scores(values) for _, values in blocks]).transpose(2, 0, 1)

    def _block_scores(self, kernel: NDArray) -> NDArray:
        """As `SVC.decision_function`, but with a column for each class even if there are two."""
        n_classes, _, n_Cs = self.intercepts.shape
        kernel = kernel.astype(np.float64, copy=False)  # the weights are large, and cancel
        sums = np.empty((n_classes, len(kernel), n_classes, n_Cs))
        for a in range(n_classes):
            own = slice(self.edges[a], self.edges[a + 1])
            weights = self.weights[own].reshape(-1, n_classes * n_Cs)
            sums[a] = (kernel[:, own] @ weights).reshape(sums.shape[1:])
        if n_classes > 2:
            return _votes(sums, self.intercepts)
        values = sums[0, :, 1] + sums[1, :, 0] + self.intercepts[0, 1]
        return np.stack([values, -values], axis=1)

    def _fit_pair(self, a: int, b: int, Cs: NDArray) -> None:
        first = np.arange(self.edges[a], self.edges[a + 1])
        second = np.arange(self.edges[b], self.edges[b + 1])
        X = self.rows[np.append(first, second)]
        y = np.repeat([1.0, -1.0], [len(first), len(second)])
        if len(X) <= MATRIX_ROWS:
            weights, intercepts = self._by_matrix(X, y, Cs)
        else:
            solutions = [self._without_matrix(X, y, C) for C in Cs]
            weights = np.column_stack([w for w, _ in solutions])
            intercepts = np.array([intercept for _, intercept in solutions])
        self.weights[first, b] = weights[: len(first)]
        self.weights[second, a] = weights[len(first) :]
        self.intercepts[a, b] = intercepts

    def _by_matrix(self, X: NDArray, y: NDArray, Cs: NDArray) -> tuple[NDArray, NDArray]:
        """The rows with y = 1 come first."""
        pair = Machines(X, -y, approximate=self.approximate).fit(self.gamma, Cs)
        return pair.weights.sum(axis=1), pair.intercepts[0, 1]

    def _without_matrix(self, X: NDArray, y: NDArray, C: float) -> tuple[NDArray, float]:
        """The exact machine if it promises to be affordable, and otherwise one on landmarks."""
        if not self.approximate:
            exact = fit_by_working_sets(X, y, self.gamma, C, np.inf)
            if exact is None:
                raise ValueError(f"The SVM's solver does not converge at C={C:g}; try a smaller C.")
            return exact

        # Each row is in a pair with every other class, and all pairs share one allowance of time.
        n_others = len(self.classes) - 1
        allowance = _EXACT_VALUES * len(y) / (n_others * len(self.rows))
        count = min(_FEATURE_VALUES // len(self.rows), _MOST_LANDMARKS)
        count = max(int(count / np.sqrt(n_others)), _FEWEST_LANDMARKS)

        order = proportional_order(y)
        scouts = np.sort(order[: min(_SCOUTS_PER_LANDMARK * count, MATRIX_ROWS)])
        scout_weights, _ = self._by_matrix(X[scouts], y[scouts], np.array([C]))
        is_support = np.zeros(len(y), bool)
        is_support[scouts] = scout_weights[:, 0] != 0
        expected_support = is_support[scouts].mean() * len(y)
        if _USUAL_UPDATES * expected_support * len(y) < allowance:
            exact = fit_by_working_sets(X, y, self.gamma, C, allowance)
            if exact is not None:
                return exact

        # The scouts' support vectors come first, since they lie where the boundary is.
        landmarks = np.append(order[is_support[order]], order[~is_support[order]])[:count]
        self.n_landmarks = count
        weights = np.zeros(len(y))
        weights[landmarks], intercept = fit_on_landmarks(X, y, X[landmarks], self.gamma, C)
        return weights, intercept


def proportional_order(y: NDArray) -> NDArray:
    """An order of shuffled rows, of which every start holds all classes, each with its share."""
    progress = np.empty(len(y))
    for label in np.unique(y):
        members = np.flatnonzero(y == label)
        progress[members] = np.arange(len(members)) / len(members)
    return np.argsort(progress, kind="stable")


@compiled
def _votes(sums: NDArray, intercepts: NDArray) -> NDArray:
    """By row, class and C. `sums[a, i, b]` is what class a adds to its machine against b."""
    n_classes, n_rows, _, n_Cs = sums.shape
    scores = np.empty((n_rows, n_classes, n_Cs))
    for i in range(n_rows):
        for a in range(n_classes):
            for c in range(n_Cs):
                votes = 0
                confidence = 0.0
                for b in range(a):
                    value = sums[a, i, b, c] + sums[b, i, a, c] + intercepts[b, a, c]
                    votes += 1 if value < 0 else 0
                    confidence -= value
                for b in range(a + 1, n_classes):
                    value = sums[a, i, b, c] + sums[b, i, a, c] + intercepts[a, b, c]
                    votes += 1 if value >= 0 else 0
                    confidence += value
                # Squeezed to within ±1/3, confidence decides only between even votes.
                scores[i, a, c] = votes + confidence / (3 * (abs(confidence) + 1))
    return scores
