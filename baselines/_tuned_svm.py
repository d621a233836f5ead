"""The RBF support vector machine, with C and γ chosen by cross-validation."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from plc._core import parameters as check
from plc._core.order import typical_row
from plc._core.validation import InnerFold, TunedClassifier, first_best
from plc.baselines._svm.halving import VALIDATION_ROWS, Round, plan_rounds
from plc.baselines._svm.one_vs_one import Machines, proportional_order
from plc.baselines._svm.rbf import RadialKernel

_LOG_SHARPNESS_BOUNDS = (-5, 5)  # from nearly even probabilities to nearly certain ones
_LOG_SHARPNESS_TOL = 1e-2


class _Setting(NamedTuple):
    C: float
    gamma: float
    given_gamma: float  # in the units of the parameter


class TunedSVMClassifier(TunedClassifier):
    """An RBF support vector machine with the C and γ that validate best.

    On small tables it chooses as `GridSearchCV` over `SVC` would, but one distance matrix serves a
    fold's every γ and C. On large ones it takes the short cuts listed under `approximate`.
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
    approximate : bool, default=True
        Whether to save time on large tables. Where a fold trains on more than 1,000 rows, the
        candidates are halved on samples that double. Where two classes have more than 12,000 rows
        together, their kernel is approximated from at most 2,000. False tries every candidate on
        all rows, with the exact machine.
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
    approximation_ : str or None
        The short cuts that were taken, as a phrase for a report; None if there were none.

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
        approximate: bool = True,
        cv: Any = 5,
        scoring: str | Callable | None = None,
        preprocessor: Any = None,
        random_state: int | None = 0,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.relative_gamma = relative_gamma
        self.approximate = approximate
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
        self._origin = typical_row(rows)  # or the dot products lose the differences
        centred = rows - self._origin
        self._approximate = check.flag("approximate", self.approximate)
        candidates = self._grid(centred)

        folds = self._folds(X, codes, groups, self.cv, self.random_state)
        folds = [(train, test) for train, test in folds if np.ptp(codes[train]) > 0]
        n_train = max((len(train) for train, _ in folds), default=0)
        rounds = [Round(len(candidates), n_train)]
        if self._approximate:
            rounds = plan_rounds(codes, n_train, len(candidates))
        sampled = rounds[0].n_rows < n_train
        prepared: Iterable[InnerFold] = self._prepared_folds(X, rows, codes, folds)
        tests = [test for _, test in folds]
        if sampled:
            n_test = math.ceil(VALIDATION_ROWS / len(folds))
            prepared = [_sample(fold, codes, rounds[-1].n_rows, n_test) for fold in prepared]
            tests = [fold.test for fold in prepared]
        best, self._sharpness = self._search(candidates, rounds, prepared, tests, codes)

        self.C_ = best.C
        self.gamma_ = best.gamma
        self.best_params_ = {"C": best.C, "gamma": best.given_gamma}
        machines = self._machines_on(centred, codes).fit(best.gamma, np.array([best.C]))
        self._machines = machines.keep_support()
        self.approximation_ = _short_cuts(sampled and len(candidates) > 1, machines.n_landmarks)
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
        scores = self._final_scores(self._queries(X))
        return scores[:, 1] if scores.shape[1] == 2 else scores

    def _posteriors(self, X: NDArray) -> NDArray:
        return softmax(self._sharpness * self._final_scores(X), axis=1)

    def _final_scores(self, X: NDArray) -> NDArray:
        kernel = RadialKernel(X - self._origin, self._machines.rows)
        return self._scores(self._machines, kernel)[0]

    def _candidates(self) -> dict[str, list]:
        return {"C": np.ravel(self.C).tolist(), "gamma": np.ravel(self.gamma).tolist()}

    def _grid(self, rows: NDArray) -> list[_Setting]:
        Cs = check.positives("C", self.C).tolist()
        gammas = check.positives("gamma", self.gamma).tolist()
        variance = 1.0
        if check.flag("relative_gamma", self.relative_gamma):
            variance = float(rows.var(axis=0).sum()) or 1.0
        grid = [_Setting(C, gamma / variance, gamma) for C in Cs for gamma in gammas]
        return list(dict.fromkeys(grid))

    def _search(
        self,
        candidates: list[_Setting],
        rounds: list[Round],
        folds: Iterable[InnerFold],
        tests: list[NDArray],
        y: NDArray,
    ) -> tuple[_Setting, float]:
        """The winner of the last round, and the sharpness that suits its decision values.

        With a single round, `folds` may be an iterator, which holds one fold's rows at a time.
        """
        if not tests:
            return candidates[0], 1.0
        truths = [y[test] for test in tests]
        merits = np.zeros(len(candidates))
        for n_candidates, n_rows in rounds:
            candidates = [candidates[i] for i in _leaders(merits, n_candidates)]
            by_fold = [self._validate(fold, y, n_rows, candidates) for fold in folds]
            scores = [[values[candidate] for values in by_fold] for candidate in candidates]
            merits = np.array([self._candidate_merit(values, truths) for values in scores])
        best = first_best(merits)
        return candidates[best], _best_sharpness(scores[best], truths)

    def _validate(
        self, fold: InnerFold, y: NDArray, n_rows: int, candidates: list[_Setting]
    ) -> dict[_Setting, NDArray]:
        """The candidates' decision values for the test rows, after `n_rows` training rows."""
        gammas = {candidate.gamma for candidate in candidates}
        reused = len(gammas) > 1
        X_train = fold.X_train[:n_rows]
        origin = typical_row(X_train)
        machines = self._machines_on(X_train - origin, y[fold.train[:n_rows]], reused=reused)
        X_test = fold.X_test - origin
        kernel = RadialKernel(X_test, machines.rows, reused=reused, rough=self._approximate)
        scores: dict[_Setting, NDArray] = {}
        for gamma in gammas:
            path = sorted(candidate for candidate in candidates if candidate.gamma == gamma)
            machines.fit(gamma, np.array([candidate.C for candidate in path]))
            scores.update(zip(path, self._scores(machines, kernel), strict=True))
        return scores

    def _candidate_merit(self, scores: list[NDArray], truths: list[NDArray]) -> float:
        """The sum over folds. Accuracy needs only the largest decision value."""
        if self._scorer is not None:
            sharpness = _best_sharpness(scores, truths)
            scores = [softmax(sharpness * values, axis=1) for values in scores]
        return sum(map(self._merit, scores, truths))

    def _machines_on(self, X: NDArray, y: NDArray, *, reused: bool = False) -> Machines:
        # The solver's path depends on the classes' order, so that must not come from their names.
        return Machines(X, self._class_ranks[y], approximate=self._approximate, reused=reused)

    def _scores(self, machines: Machines, kernel: RadialKernel) -> NDArray:
        """By C, row and each of `classes_`, even if a fold's training part lacked some."""
        values = machines.scores(kernel)
        scores = np.empty((*values.shape[:2], len(self.classes_)))
        scores[:] = values.min(axis=(1, 2), keepdims=True) - 1
        scores[:, :, np.argsort(self._class_ranks)[machines.classes]] = values
        return scores


def _sample(fold: InnerFold, y: NDArray, n_train: int, n_test: int) -> InnerFold:
    """A part of the fold, in an order in which its first training rows are a fair sample too."""
    train = proportional_order(y[fold.train])[:n_train]
    test = proportional_order(y[fold.test])[:n_test]
    return InnerFold(fold.train[train], fold.test[test], fold.X_train[train], fold.X_test[test])


def _leaders(merits: NDArray, count: int) -> list[int]:
    """The places of the best `count` merits, ascending."""
    remaining = merits.copy()
    places = []
    for _ in range(count):
        places.append(first_best(remaining))
        remaining[places[-1]] = -np.inf
    return sorted(places)


def _short_cuts(halved: bool, n_landmarks: int | None) -> str | None:
    phrases = []
    if halved:
        phrases.append("its grid was halved on growing samples")
    if n_landmarks is not None:
        phrases.append(f"its kernel was approximated from {n_landmarks:,} rows")
    return " and ".join(phrases) or None


def _best_sharpness(by_fold: list[NDArray], truths: list[NDArray]) -> float:
    """The factor on the decision values at which their softmax has the least log loss."""
    scores = np.ascontiguousarray(np.vstack(by_fold).T)
    scores -= scores.max(axis=0)
    n_classes, n = scores.shape
    # The targets stop short of 1, as in Platt's method.
    targets = (n * np.eye(n_classes)[:, np.concatenate(truths)] + 1) / (n + n_classes)
    agreement = (targets * scores).sum()

    def log_loss(log_sharpness: float) -> float:
        sharpness = np.exp(log_sharpness)
        return np.log(np.exp(sharpness * scores).sum(axis=0)).sum() - sharpness * agreement

    options = {"xatol": _LOG_SHARPNESS_TOL}
    return float(np.exp(minimize_scalar(log_loss, bounds=_LOG_SHARPNESS_BOUNDS, options=options).x))
