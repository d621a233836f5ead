"""scikit-learn's RBF support vector machine, with C and γ chosen by cross-validation."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn import config_context
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC

from plc._core import parameters as check
from plc._core.order import typical_row
from plc.baselines._validation import TunedClassifier, first_best

_SHARED_KERNEL_ROWS = 4_000  # above this, libsvm computes the kernel as it goes, in bounded memory
_UNUSED = np.random.RandomState(0)  # SVC would make one per fit, or draw from the global one


class TunedSVMClassifier(TunedClassifier):
    """An RBF support vector machine with the C and γ of best validated accuracy.

    It chooses as `GridSearchCV` would, but one distance matrix serves every γ, C and fold.
    Probabilities are a softmax of the decision values, at the temperature that fits the
    validation best, so they never contradict `predict`.

    Parameters
    ----------
    C : float or sequence of float, default=(0.25, 1, 4, 16, 64, 256)
        The candidates for the penalty. The first wins a tie.
    gamma : float or sequence of float, default=(0.03, 0.1, 0.3, 1, 3, 10)
        The candidates for γ in exp(-γ d²).
    relative_gamma : bool, default=True
        Whether `gamma` is in units of one over the columns' total variance.
    cv : int or cross-validation generator, default=5
        The number of stratified folds, or a splitter.
    random_state : int, RandomState or None, default=0
        Seeds the folds.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    C_, gamma_ : float
        The values chosen.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from plc.baselines import TunedSVMClassifier
    >>> model = TunedSVMClassifier().fit(*make_moons(100, random_state=0))
    >>> model.predict([[0, 1], [1, -0.5]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        C: float | Sequence[float] = (0.25, 1, 4, 16, 64, 256),
        gamma: float | Sequence[float] = (0.03, 0.1, 0.3, 1, 3, 10),
        *,
        relative_gamma: bool = True,
        cv: Any = 5,
        random_state: int | None = 0,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.relative_gamma = relative_gamma
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose C and γ, and fit the machine to all rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training rows.
        y : array-like of shape (n_samples,)
            Labels.

        Returns
        -------
        self
        """
        rows, codes = self._training_set(X, y)
        self._origin = typical_row(rows)  # or libsvm's dot products lose the differences
        rows -= self._origin
        Cs, gammas = check.positives("C", self.C), check.positives("gamma", self.gamma)
        if check.flag("relative_gamma", self.relative_gamma):
            gammas /= rows.var(axis=0).sum() or 1.0
        folds = [fold for fold in self._folds(rows, codes) if np.ptp(codes[fold[0]]) > 0]
        accuracy, self._sharpness = np.zeros((len(Cs), len(gammas))), 1.0
        if folds:
            with config_context(assume_finite=True, skip_parameter_validation=True):
                scores = self._validate(rows, codes, folds, Cs, gammas)
            for (_, test), values in zip(folds, scores, strict=True):
                accuracy += (self._winners(values) == codes[test]).mean(axis=-1)
        i, j = divmod(first_best(accuracy), len(gammas))
        if folds:
            truth = np.concatenate([codes[test] for _, test in folds])
            self._sharpness = _best_sharpness(np.vstack([values[i, j] for values in scores]), truth)
        self.C_, self.gamma_ = float(Cs[i]), float(gammas[j])
        self._machine = self._fit_machine(rows, codes, C=self.C_, gamma=self.gamma_)
        return self

    def decision_function(self, X: ArrayLike) -> NDArray:
        """Evaluate the machine.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            New rows.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            As from `SVC`: for two classes, positive values favour `classes_[1]`.
        """
        rows = self._queries(X)
        scores = self._scores(self._machine, rows - self._origin)
        return scores[:, 1] if scores.shape[1] == 2 else scores

    def _posteriors(self, X: NDArray) -> NDArray:
        return softmax(self._sharpness * self._scores(self._machine, X - self._origin), axis=1)

    def _validate(
        self,
        X: NDArray,
        y: NDArray,
        folds: list[tuple[NDArray, NDArray]],
        Cs: NDArray,
        gammas: NDArray,
    ) -> list[NDArray]:
        """For each fold, the scores by C, γ, test row and class."""
        squared = euclidean_distances(X, squared=True) if len(X) <= _SHARED_KERNEL_ROWS else None
        kernel, scores = "rbf" if squared is None else "precomputed", []
        for train, test in folds:
            scores.append(np.empty((len(Cs), len(gammas), len(test), len(self.classes_))))
            both = np.concatenate([train, test])
            inputs = X[both] if squared is None else squared.take(both, axis=0).take(train, axis=1)
            data = inputs if squared is None else np.empty_like(inputs)
            seen, unseen = np.split(data, [len(train)])
            for j, gamma in enumerate(gammas):
                if squared is not None:
                    np.exp(np.multiply(inputs, -gamma, out=data), out=data)
                for i, C in enumerate(Cs):
                    machine = self._fit_machine(seen, y[train], C=C, gamma=gamma, kernel=kernel)
                    scores[-1][i, j] = self._scores(machine, unseen)
        return scores

    def _fit_machine(self, X: NDArray, y: NDArray, **params: Any) -> SVC:
        # libsvm's path depends on the order of the classes, so that must not come from their names.
        return SVC(**params, random_state=_UNUSED).fit(X, self._class_ranks[y])

    def _scores(self, machine: SVC, X: NDArray) -> NDArray:
        """A column for each of `classes_`, even if a fold's training part lacked some."""
        if machine.kernel == "precomputed" and len(machine.classes_) == 2:
            # `decision_function` would spend ten times as long on checking X.
            weights = np.bincount(machine.support_, machine.dual_coef_[0], X.shape[1])
            values = X @ weights + machine.intercept_
        else:
            values = machine.decision_function(X)
        values = np.column_stack([-values, values]) if values.ndim == 1 else values
        scores = np.full((len(X), len(self.classes_)), values.min() - 1)
        scores[:, np.argsort(self._class_ranks)[machine.classes_]] = values
        return scores


def _best_sharpness(scores: NDArray, y: NDArray) -> float:
    n, n_classes = scores.shape
    targets = (n * np.eye(n_classes)[y] + 1) / (n + n_classes)  # short of 1, as in Platt's method

    def log_loss(log_sharpness: float) -> float:
        return -(targets * log_softmax(np.exp(log_sharpness) * scores, axis=1)).sum()

    return float(np.exp(minimize_scalar(log_loss, bounds=(-5, 5), options={"xatol": 1e-2}).x))
