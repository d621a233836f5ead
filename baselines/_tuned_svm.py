"""scikit-learn's RBF support vector machine, with C and γ chosen by cross-validation."""

from collections.abc import Callable, Sequence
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
from plc._core.validation import InnerFold, TunedClassifier, first_best

_SHARED_KERNEL_ROWS = 4_000  # above this, libsvm computes the kernel as it goes, in bounded memory
_UNUSED = np.random.RandomState(0)  # SVC would make one per fit, or draw from the global one


class TunedSVMClassifier(TunedClassifier):
    """An RBF support vector machine with the C and γ that validate best.

    It chooses as `GridSearchCV` would, but one distance matrix serves a fold's every γ and C.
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
    scoring : str or callable, default=None
        What the choice maximises: a scorer as in `GridSearchCV`. None is accuracy.
    preprocessor : transformer, default=None
        Applied to `X` first. Unlike an earlier step of a pipeline, it is fitted anew inside each
        fold, so that no validation row shapes it.
    random_state : int, RandomState or None, default=0
        Seeds the folds.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    C_, gamma_ : float
        The values used.
    best_params_ : dict
        What was chosen, under the parameters' names and in their units.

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
        scoring: str | Callable | None = None,
        preprocessor: Any = None,
        random_state: int | None = 0,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.relative_gamma = relative_gamma
        self.cv = cv
        self.scoring = scoring
        self.preprocessor = preprocessor
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose C and γ, and fit the machine to all rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training rows.
        y : array-like of shape (n_samples,)
            Labels.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same value, such as one patient's, stay in the same fold.

        Returns
        -------
        self
        """
        rows, codes = self._training_set(self._fit_preprocessor(X, y), y)
        self._origin = typical_row(rows)  # or libsvm's dot products lose the differences
        Cs = check.positives("C", self.C)
        given_gammas = check.positives("gamma", self.gamma)
        gammas = given_gammas
        if check.flag("relative_gamma", self.relative_gamma):
            gammas = gammas / ((rows - self._origin).var(axis=0).sum() or 1.0)

        folds = self._folds(X, codes, groups, self.cv, self.random_state)
        folds = [(train, test) for train, test in folds if np.ptp(codes[train]) > 0]
        with config_context(assume_finite=True, skip_parameter_validation=True):
            prepared = self._prepared_folds(X, rows, codes, folds)
            scores = [self._validate(fold, codes, Cs, gammas) for fold in prepared]
        truths = [codes[test] for _, test in folds]
        merits = np.zeros((len(Cs), len(gammas)))
        for i, j in np.ndindex(merits.shape):
            merits[i, j] = self._candidate_merit([values[i, j] for values in scores], truths)
        i, j = divmod(first_best(merits), len(gammas))

        self.C_ = float(Cs[i])
        self.gamma_ = float(gammas[j])
        self.best_params_ = {"C": self.C_, "gamma": float(given_gammas[j])}
        self._sharpness = _best_sharpness([values[i, j] for values in scores], truths)
        self._machine = self._fit_machine(rows - self._origin, codes, C=self.C_, gamma=self.gamma_)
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

    def _candidates(self) -> dict[str, list]:
        return {"C": np.ravel(self.C).tolist(), "gamma": np.ravel(self.gamma).tolist()}

    def _validate(self, fold: InnerFold, y: NDArray, Cs: NDArray, gammas: NDArray) -> NDArray:
        """One fold's decision values, by C, γ, test row and class."""
        n_train = len(fold.train)
        data = np.vstack([fold.X_train, fold.X_test]) - typical_row(fold.X_train)
        kernel = "precomputed" if len(data) <= _SHARED_KERNEL_ROWS else "rbf"
        if kernel == "precomputed":
            squared = euclidean_distances(data, data[:n_train], squared=True)
            data = np.empty_like(squared)
        scores = np.empty((len(Cs), len(gammas), len(fold.test), len(self.classes_)))
        for j, gamma in enumerate(gammas):
            if kernel == "precomputed":
                np.exp(np.multiply(squared, -gamma, out=data), out=data)
            for i, C in enumerate(Cs):
                settings = {"C": C, "gamma": gamma, "kernel": kernel}
                machine = self._fit_machine(data[:n_train], y[fold.train], **settings)
                scores[i, j] = self._scores(machine, data[n_train:])
        return scores

    def _candidate_merit(self, scores: list[NDArray], truths: list[NDArray]) -> float:
        """The sum over folds. Accuracy needs only the largest decision value."""
        if self._scorer is not None:
            sharpness = _best_sharpness(scores, truths)
            scores = [softmax(sharpness * values, axis=1) for values in scores]
        return sum(map(self._merit, scores, truths))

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


def _best_sharpness(by_fold: list[NDArray], truths: list[NDArray]) -> float:
    if not by_fold:
        return 1.0
    scores = np.vstack(by_fold)
    y = np.concatenate(truths)
    n, n_classes = scores.shape
    targets = (n * np.eye(n_classes)[y] + 1) / (n + n_classes)  # short of 1, as in Platt's method

    def log_loss(log_sharpness: float) -> float:
        return -(targets * log_softmax(np.exp(log_sharpness) * scores, axis=1)).sum()

    return float(np.exp(minimize_scalar(log_loss, bounds=(-5, 5), options={"xatol": 1e-2}).x))
