"""Classes as Gaussian kernel density estimates."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plc._core import parameters as check
from plc.baselines import _bandwidths
from plc.baselines._covariance import class_moments
from plc.baselines._density import DensityClassifier, NormalSum

_SELECTORS: dict[str, Callable[[NDArray, NDArray], NDArray]] = {
    "normal_scale": _bandwidths.normal_scale,
    "plugin": _bandwidths.plug_in,
    "plugin_diagonal": _bandwidths.plug_in_diagonal,
    "lscv": _bandwidths.cross_validated,
}
# The plug-in costs d⁴n².
_AUTO_COLUMNS = 6
_AUTO_ROWS = 5_000
_MAX_COLUMNS = 40


class ParzenClassifier(DensityClassifier):
    """Bayes' rule over Parzen windows: spherical Gaussian kernels of one width.

    Parameters
    ----------
    bandwidth : float or "silverman", default="silverman"
        The kernels' standard deviation. Silverman's rule (Eq. 17 of the PLC paper) takes it from
        all training rows.
    priors : array-like of shape (n_classes,), default=None
        In the order of `classes_`. None takes the training shares.
    n_jobs : int, default=None
        Threads for prediction. None uses as many as BLAS may; -1 uses every core.

    Attributes
    ----------
    classes_, priors_ : ndarray of shape (n_classes,)
        The labels and their prior probabilities.
    bandwidth_ : float
        The width used.

    Examples
    --------
    >>> from plc.baselines import ParzenClassifier
    >>> model = ParzenClassifier().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"])
    >>> model.predict([[-1000], [3]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        bandwidth: float | str = "silverman",
        *,
        priors: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.bandwidth = bandwidth
        self.priors = priors
        self.n_jobs = n_jobs

    def _estimate(self, groups: list[NDArray]) -> list[NormalSum]:
        width = check.positive_or("silverman", "bandwidth", self.bandwidth)
        if width is None:
            X = np.vstack(groups)
            n, d = X.shape
            sigma = np.sqrt(X.var(axis=0, ddof=1).mean()) or 1.0
            width = float(sigma * (4 / ((2 * d + 1) * n)) ** (1 / (d + 4)))  # Eq. 17
        self.bandwidth_ = width
        return [NormalSum(group, self.bandwidth_**2) for group in groups]


class KernelDiscriminantClassifier(DensityClassifier):
    """Bayes' rule over kernel density estimates with a bandwidth matrix per class.

    Parameters
    ----------
    bandwidth : str or array-like, default="auto"
        The kernel's covariance: one (n_features, n_features) matrix, one per class, or a selector.

        - "plugin": the two-stage plug-in selector [1]_, with a full matrix.
        - "plugin_diagonal": the same with a diagonal matrix.
        - "lscv": least-squares cross-validation.
        - "normal_scale": a multiple of the class's covariance.
        - "auto": "plugin" up to 6 columns and 5,000 rows a class. Beyond that, "normal_scale"
          on covariances that are shrunk towards the pooled variances.

        The first three take up to 40 columns. If a class's covariance is singular, every selector
        gives way to that shrunk normal scale.
    priors : array-like of shape (n_classes,), default=None
        In the order of `classes_`. None takes the training shares.
    n_jobs : int, default=None
        Threads for prediction. None uses as many as BLAS may; -1 uses every core.

    Attributes
    ----------
    classes_, priors_ : ndarray of shape (n_classes,)
        The labels and their prior probabilities.
    bandwidths_ : ndarray of shape (n_classes, n_features, n_features)
        The kernels' covariances. Selectors ignore constant columns, which have zeros here.
    selector_ : str or None
        The selector that was used.

    References
    ----------
    .. [1] T. Duong, "Bandwidth Selectors for Multivariate Kernel Density Estimation", PhD thesis,
       University of Western Australia, 2004.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from plc.baselines import KernelDiscriminantClassifier
    >>> X, y = make_circles(200, noise=0.05, factor=0.5, random_state=0)
    >>> model = KernelDiscriminantClassifier().fit(X, y)
    >>> model.selector_, model.bandwidths_.shape, model.predict([[0, 1], [0.5, 0]]).tolist()
    ('plugin', (2, 2, 2), [0, 1])
    """

    def __init__(
        self,
        bandwidth: str | ArrayLike = "auto",
        *,
        priors: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.bandwidth = bandwidth
        self.priors = priors
        self.n_jobs = n_jobs

    def _useful_columns(self, varies: NDArray) -> NDArray:
        if isinstance(self.bandwidth, str):
            return super()._useful_columns(varies)
        return np.arange(len(varies))  # given matrices cover every column

    def _estimate(self, groups: list[NDArray]) -> list[NormalSum]:
        self.selector_: str | None = None
        matrices = self._selected(groups) if isinstance(self.bandwidth, str) else self._given()
        self.bandwidths_ = np.zeros((len(groups), self.n_features_in_, self.n_features_in_))
        self.bandwidths_[:, self._columns[:, None], self._columns] = matrices
        return [NormalSum(group, H) for group, H in zip(groups, matrices, strict=True)]

    def _selected(self, groups: list[NDArray]) -> NDArray:
        name = check.option("bandwidth", self.bandwidth, ["auto", *_SELECTORS])
        d = groups[0].shape[1]
        large = d > _AUTO_COLUMNS or max(map(len, groups)) > _AUTO_ROWS
        moments = class_moments(groups)
        shrink = (name == "auto" and large) or moments.any_singular()
        if shrink:
            self.selector_ = "normal_scale"
        else:
            self.selector_ = "plugin" if name == "auto" else name
        if d > _MAX_COLUMNS and self.selector_ != "normal_scale":
            raise ValueError(
                f'bandwidth="{name}" takes at most {_MAX_COLUMNS} columns; got {d}. Use "auto".'
            )
        covariances = moments.class_covariances(shrink=shrink)
        return np.array(list(map(_SELECTORS[self.selector_], groups, covariances)))

    def _given(self) -> NDArray:
        shape = len(self.classes_), self.n_features_in_, self.n_features_in_
        matrices = np.asarray(self.bandwidth, dtype=float)
        if matrices.shape not in (shape, shape[1:]):
            raise ValueError(
                f"bandwidth must have shape {shape[1:]} or {shape}; got {matrices.shape}."
            )
        symmetric = np.isfinite(matrices).all() and np.allclose(matrices, matrices.mT)
        if not symmetric or np.linalg.eigvalsh(matrices).min() <= 0:
            raise ValueError("bandwidth must hold symmetric, positive definite matrices.")
        return np.broadcast_to(matrices, shape)
