"""Gaussian process classification by expectation propagation, as a scikit-learn estimator."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist
from scipy.special import log_ndtr, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from plc._core import parameters as check
from plc._core.base import Classifier
from plc._core.order import row_ranks, typical_row
from plc._core.threads import map_blocks
from plc.baselines._marginal_likelihood import MarginalLikelihood, Point, kernel

_MAX_ROWS = 10_000  # for two classes, whose five matrices then take 4 GB
_WORKING_MATRICES = 4  # beside the one that each fitted class keeps
_FINAL_PRECISION = 3  # the posterior that predicts is this much more precise than `tol`
_QUERIES_AT_ONCE = 1024
_FARTHEST = 42  # the squared distance, in length-scales, at which the kernel is 1e-9


class EPClassifier(Classifier):
    """A Gaussian process classifier with the probit link, by expectation propagation (EP).

    The kernel is `signal_std² exp(-d² / 2)`, with d the distance in length-scales [1]_. More than
    two classes are fitted one against the rest, and the probabilities are normalised.

    Memory grows with the square of the rows and time with their cube. `fit` refuses more than
    10,000 rows for two classes, and 10,000 √(5 / (C + 4)) for C classes.

    Parameters
    ----------
    length_scale : float, array-like of shape (n_features,) or "scale", default="scale"
        One length-scale, or one per column. "scale" is the median distance between rows.
    signal_std : float, default=1.0
        The latent function's prior standard deviation.
    optimize : bool, default=True
        Whether to go on from those two to the largest marginal likelihood.
    restart : bool, default=True
        Whether the search starts again from the data's own scales if it finds no signal.
    per_feature : bool, default=False
        Whether each column has its own length-scale, even if only one is given.
    tol : float, default=1e-3
        EP stops when the marginals move by about this fraction of their deviation, and the search
        when a step promises less than this in log marginal likelihood.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    length_scale_ : float or ndarray
        The length-scales used. With more than two classes, the first axis is the class.
    signal_std_ : float or ndarray of shape (n_classes,)
        The signal deviation used.
    log_marginal_likelihood_ : float
        EP's estimate; with more than two classes, the sum over them.

    References
    ----------
    .. [1] C. E. Rasmussen and C. K. I. Williams, "Gaussian Processes for Machine Learning",
       MIT Press, 2006.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from plc.baselines import EPClassifier
    >>> X, y = make_moons(100, noise=0.3, random_state=0)
    >>> model = EPClassifier().fit(X, y)
    >>> model.predict([[0, 1], [1, -0.5]]).tolist()
    [0, 1]
    >>> fixed = EPClassifier(optimize=False).fit(X, y)
    >>> model.log_marginal_likelihood_ > fixed.log_marginal_likelihood_
    True
    """

    def __init__(
        self,
        length_scale: float | ArrayLike | str = "scale",
        signal_std: float = 1.0,
        *,
        optimize: bool = True,
        restart: bool = True,
        per_feature: bool = False,
        tol: float = 1e-3,
    ) -> None:
        self.length_scale = length_scale
        self.signal_std = signal_std
        self.optimize = optimize
        self.restart = restart
        self.per_feature = per_feature
        self.tol = tol

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Approximate the posterior.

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
        rows, self._y = self._training_set(X, y)
        n_matrices = _WORKING_MATRICES + len(self._targets)
        limit = int(_MAX_ROWS * ((_WORKING_MATRICES + 1) / n_matrices) ** 0.5)
        if len(rows) > limit:
            raise ValueError(
                f"EPClassifier takes at most {limit:,} rows of {len(self.classes_)} classes, since "
                f"its memory grows with their square; got {len(rows):,}. Use a sample of the rows, "
                "or AdaptivePLCClassifier."
            )
        tol = check.positive("tol", self.tol)
        optimize = check.flag("optimize", self.optimize)
        restart = check.flag("restart", self.restart)
        _, first, self._rows = np.unique(row_ranks(rows), return_index=True, return_inverse=True)
        # A column with its own length-scale is measured in its own deviations, from the start.
        own_lengths = check.flag("per_feature", self.per_feature) or np.size(self.length_scale) > 1
        self._origin = typical_row(rows)
        deviations = (rows - self._origin).std(axis=0)
        self._units = np.where(deviations > 0, deviations, 1.0) if own_lengths else np.ones(1)
        self._X = (rows[first] - self._origin) / self._units

        self._points: list[Point] = []
        for target in self._targets:
            likelihood = self._likelihood(target)
            theta = self._start(likelihood)
            sites = None
            if optimize:
                best = likelihood.maximise(theta, tol) if restart else likelihood.climb(theta, tol)
                theta = best.theta
                sites = best.posterior.proposal
            self._points.append(likelihood.at(theta, sites, tol / _FINAL_PRECISION, gradient=False))
        if not all(point.converged for point in self._points):
            warnings.warn(f"EP did not reach tol={tol}.", ConvergenceWarning, stacklevel=2)
        scales = np.exp([point.theta for point in self._points])
        self.length_scale_ = (scales[:, :-1] * self._units).squeeze()[()]
        self.signal_std_ = scales[:, -1].squeeze()[()]
        self.log_marginal_likelihood_ = sum(point.value for point in self._points)
        return self

    def log_marginal_likelihood_gradient(self) -> NDArray:
        """Differentiate the log marginal likelihood at the fitted kernel.

        Returns
        -------
        ndarray
            The derivatives in each log length-scale and, last, in log `signal_std`. With more than
            two classes, one such row per class.
        """
        check_is_fitted(self)
        return np.squeeze(
            [
                self._likelihood(target).at(point.theta, point.posterior.sites, np.inf).gradient
                for target, point in zip(self._targets, self._points, strict=True)
            ]
        )

    @property
    def _targets(self) -> range:
        """The classes that are fitted against the rest."""
        n_classes = len(self.classes_)
        return range(1, 2) if n_classes == 2 else range(n_classes)

    def _likelihood(self, target: int) -> MarginalLikelihood:
        return MarginalLikelihood(self._X, self._rows, np.where(self._y == target, 1.0, -1.0))

    def _start(self, likelihood: MarginalLikelihood) -> NDArray:
        if isinstance(self.length_scale, str) and self.length_scale == "scale":
            lengths = np.full(len(self._units), likelihood.spread)
        else:
            name = 'length_scale, unless "scale",'
            lengths = check.positives(name, self.length_scale, size=len(self._units)) / self._units
        return np.log([*lengths, check.positive("signal_std", self.signal_std)])

    def _posteriors(self, X: NDArray) -> NDArray:
        X = (X - self._origin) / self._units

        def probits(block: slice) -> NDArray:
            return np.column_stack([self._probit(point, X[block]) for point in self._points])

        z = np.vstack(map_blocks(probits, len(X), _QUERIES_AT_ONCE, n_jobs=1))
        return softmax(log_ndtr(np.hstack([-z, z]) if z.shape[1] == 1 else z), axis=1)

    def _probit(self, point: Point, X: NDArray) -> NDArray:
        lengths = np.exp(point.theta[:-1])
        signal = np.exp(point.theta[-1])
        squared = cdist(X / lengths, self._X / lengths, "sqeuclidean")
        # Bring far rows in, so that the nearest evidence still decides.
        squared -= np.maximum(squared.min(axis=1, keepdims=True) - _FARTHEST, 0)
        mean, variance = point.posterior.latent(kernel(squared, 1.0, signal), signal**2)
        return mean / np.sqrt(1 + variance)  # Eq. 3.63 of Rasmussen and Williams
