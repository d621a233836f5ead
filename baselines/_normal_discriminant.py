"""Classes as normal distributions, or mixtures of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import lapack
from scipy.special import logsumexp
from sklearn.mixture import GaussianMixture

from plc._core import parameters as check
from plc.baselines._covariance import class_moments
from plc.baselines._density import DensityClassifier, Normal

_ROWS_PER_COLUMN = 3  # or BIC would give a component to any few rows that happen to line up
_RIDGE = 1e-2  # keeps a component from collapsing onto one level of a discrete column


class LinearDiscriminantClassifier(DensityClassifier):
    """Normal classes with one pooled covariance, as R's `MASS::lda`.

    The divisor is the number of rows less the number of classes. A singular covariance is shrunk
    towards its diagonal.

    Parameters
    ----------
    priors : array-like of shape (n_classes,), default=None
        In the order of `classes_`. None takes the training shares.

    Attributes
    ----------
    classes_, priors_ : ndarray of shape (n_classes,)
        The labels and their prior probabilities.

    Examples
    --------
    >>> from plc.baselines import LinearDiscriminantClassifier
    >>> model = LinearDiscriminantClassifier().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"])
    >>> model.predict([[2], [3]]).tolist()
    ['a', 'b']
    """

    def __init__(self, priors: ArrayLike | None = None) -> None:
        self.priors = priors

    def _estimate(self, groups: list[NDArray]) -> list["_Line"]:
        moments = class_moments(groups)
        factor = np.linalg.cholesky(moments.pooled_covariance())
        slopes = lapack.dpotrs(factor, moments.means.T, lower=True)[0].T
        intercepts = -(slopes * moments.means).sum(axis=1) / 2
        return list(map(_Line, slopes, intercepts))


class _Line(NamedTuple):
    """A normal log density without the quadratic term, which all classes share."""

    slope: NDArray
    intercept: float

    def log_density(self, X: NDArray) -> NDArray:
        return X @ self.slope + self.intercept


class QuadraticDiscriminantClassifier(DensityClassifier):
    """Normal classes with a covariance each, as R's `MASS::qda`.

    If a class's covariance is singular, all are shrunk towards the pooled variances.

    Parameters
    ----------
    priors : array-like of shape (n_classes,), default=None
        In the order of `classes_`. None takes the training shares.

    Attributes
    ----------
    classes_, priors_ : ndarray of shape (n_classes,)
        The labels and their prior probabilities.

    Examples
    --------
    >>> from plc.baselines import QuadraticDiscriminantClassifier
    >>> X, y = [[-1], [0], [1], [-9], [0], [9]], ["narrow"] * 3 + ["wide"] * 3
    >>> QuadraticDiscriminantClassifier().fit(X, y).predict([[0.5], [-6]]).tolist()
    ['narrow', 'wide']
    """

    def __init__(self, priors: ArrayLike | None = None) -> None:
        self.priors = priors

    def _estimate(self, groups: list[NDArray]) -> list[Normal]:
        moments = class_moments(groups)
        return list(map(Normal, moments.means, moments.class_covariances()))


class GaussianMixtureClassifier(DensityClassifier):
    """A mixture of normals per class, with the number of components chosen by BIC.

    Parameters
    ----------
    max_components : int, default=5
        The most components in a class. Each needs 3 (n_features + 1) distinct rows.
    priors : array-like of shape (n_classes,), default=None
        In the order of `classes_`. None takes the training shares.
    random_state : int, RandomState or None, default=0
        Seeds the mixtures' starting points.

    Attributes
    ----------
    classes_, priors_ : ndarray of shape (n_classes,)
        The labels and their prior probabilities.
    n_components_ : ndarray of shape (n_classes,)
        The components chosen.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from plc.baselines import GaussianMixtureClassifier
    >>> X, blob = make_blobs(300, centers=[[-9, 0], [0, 0], [9, 0]], random_state=0)
    >>> GaussianMixtureClassifier().fit(X, blob % 2).n_components_.tolist()
    [2, 1]
    """

    def __init__(
        self,
        max_components: int = 5,
        *,
        priors: ArrayLike | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.max_components = max_components
        self.priors = priors
        self.random_state = random_state

    def _estimate(self, groups: list[NDArray]) -> list["_Mixture"]:
        most = check.count("max_components", self.max_components)
        moments = class_moments(groups)
        # One seed for all classes, so that their order does not matter.
        seed = check.generator(self.random_state).randint(2**31)
        mixtures = [
            _best_mixture(group, matrix, moments.variances**0.5, most, seed)
            for group, matrix in zip(groups, moments.class_covariances(), strict=True)
        ]
        self.n_components_ = np.array([len(mixture.parts) for mixture in mixtures])
        return mixtures


class _Mixture(NamedTuple):
    weights: NDArray
    parts: list[Normal]

    def log_density(self, X: NDArray) -> NDArray:
        logs = [part.log_density(X) for part in self.parts]
        return logsumexp(logs, b=self.weights[:, None], axis=0)


def _best_mixture(
    X: NDArray, covariance: NDArray, units: NDArray, most: int, seed: int
) -> _Mixture:
    # With one component, this is the quadratic discriminant.
    single = _Mixture(np.ones(1), [Normal(X.mean(axis=0), covariance)])
    n_distinct = len(np.unique(X, axis=0))
    most = min(most, n_distinct // (_ROWS_PER_COLUMN * (X.shape[1] + 1)))
    if most < 2:
        return single
    Z = X / units
    sizes = range(1, most + 1)
    fits = [GaussianMixture(size, reg_covar=_RIDGE, random_state=seed).fit(Z) for size in sizes]
    best = min(fits, key=lambda fit: fit.bic(Z))
    if best.n_components == 1:
        return single
    parts = map(Normal, units * best.means_, np.outer(units, units) * best.covariances_)
    return _Mixture(best.weights_, list(parts))
