"""PLC as a scikit-learn estimator."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, column_or_1d, validate_data

from plc._core import parameters as check
from plc._core.base import Classifier
from plc._core.neighbors import METRICS, Neighbors, make_search
from plc._core.order import row_ranks
from plc._solver import Solution, classify, solve

_SMOOTHING_GRID = 2.0 ** np.arange(-2, 5)
_FOLDS = 5


class PLCClassifier(Classifier):
    """Penalized likelihood classification on a nearest-neighbour graph.

    The training rows' class posteriors maximise the log likelihood less `smoothing` times the
    squared differences between neighbours [1]_. Each row chooses its own number of neighbours K.
    A new row takes the mean posterior of its neighbours. Scale the columns first.

    Parameters
    ----------
    smoothing : float or "auto", default=1.0
        The weight λ of the roughness penalty. "auto" chooses among 1/4, 1/2, ..., 16 by the Brier
        score of 5-fold validation, on one neighbour search.
    n_neighbors : int or sequence of int, default=(3, 5, ..., 25)
        A fixed K, or the candidates for each row's K. Clamped to the number of other rows.
    initial_neighbors : int, default=5
        Every row starts with the candidate closest to this.
    n_local : int, default=3
        How many nearest training rows advise a new row on its K (Q in Eq. 15).
    adapt_sweeps : int or None, default=5
        K is chosen anew in this many sweeps and then held. None chooses it in every sweep, as the
        paper prints the iteration, which often cycles until `max_iter`.
    tol : float, default=1e-7
        Stop when no posterior moves by more than this in a sweep.
    max_iter : int, default=1000
        The most sweeps.
    metric : str or callable, default="euclidean"
        A metric of `sklearn.metrics.pairwise_distances`, or a function of two rows, which may be
        strings. With "precomputed", `X` holds distances to the training rows: a dense matrix, or a
        sparse graph as from `KNeighborsTransformer` with at least the largest K.
    metric_params : dict, default=None
        Keyword arguments of the metric.
    n_jobs : int, default=None
        Threads for the neighbour search. None uses as many as BLAS may; -1 uses every core.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    posteriors_ : ndarray of shape (n_samples, n_classes)
        The training rows' posteriors.
    n_neighbors_ : ndarray of shape (n_samples,)
        Each training row's K.
    smoothing_ : float
        The λ used.
    objective_ : float
        The penalized log likelihood (Eq. 5), per training row.
    n_iter_ : int
        The sweeps used.
    converged_ : bool
        Whether `tol` was met.
    n_features_in_ : int
        The number of columns seen in `fit`.

    References
    ----------
    .. [1] A. Al-Ani and A. F. Atiya, "Pattern Classification Using a Penalized Likelihood Method",
       2010.

    Examples
    --------
    >>> from plc import PLCClassifier
    >>> X, y = [[0], [1], [2], [3], [4], [5]], ["a", "a", "a", "b", "b", "b"]
    >>> model = PLCClassifier(n_neighbors=2).fit(X, y)
    >>> model.predict([[0.5], [4.2]]).tolist()
    ['a', 'b']
    >>> model.posteriors_.shape
    (6, 2)
    """

    def __init__(
        self,
        smoothing: float | str = 1.0,
        n_neighbors: int | Sequence[int] = check.ODD_3_TO_25,
        *,
        initial_neighbors: int = 5,
        n_local: int = 3,
        adapt_sweeps: int | None = 5,
        tol: float = 1e-7,
        max_iter: int = 1000,
        metric: str | Callable = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.smoothing = smoothing
        self.n_neighbors = n_neighbors
        self.initial_neighbors = initial_neighbors
        self.n_local = n_local
        self.adapt_sweeps = adapt_sweeps
        self.tol = tol
        self.max_iter = max_iter
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Estimate the posteriors of the training rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features, distances or strings: see `metric`.
        y : array-like of shape (n_samples,)
            Labels.

        Returns
        -------
        self
        """
        smoothing = check.positive_or("auto", "smoothing", self.smoothing)
        rows, codes = self._training_set(X, y)
        n = len(codes)
        self._sizes = check.neighbor_counts(self.n_neighbors, n - 1)
        self._n_local = min(check.count("n_local", self.n_local), n - 1)
        self._search = make_search(rows, self._order, self.metric, self.metric_params)
        # Validation removes rows from the graph, so it needs neighbours to spare.
        wanted = self._sizes[-1] if smoothing else min(2 * self._depth + 10, n - 1)
        neighbors = self._neighbors(rows, wanted, self._sizes[-1], own=True)
        # This order of sweeping is the same from features as from distances.
        sweep = neighbors.densest_first(self._sizes[-1])
        self._place = np.empty(n, np.uint32)
        self._place[sweep] = np.arange(n)
        graph, codes = self._place.take(neighbors.indices.take(sweep, axis=0)), codes[sweep]
        self.smoothing_ = smoothing or self._validated_smoothing(graph, codes)
        self._solution = self._solve(graph, codes, self._sizes, self.smoothing_, self.tol)
        self._mean_errors = np.einsum("ij->j", self._solution.errors) / n
        given = np.empty(n, np.intp)
        given[self._order] = self._place
        self.posteriors_ = self._solution.P.take(given, axis=0)
        self.n_neighbors_ = self._solution.K[given]
        self.objective_ = self._solution.objective / n
        self.n_iter_, self.converged_ = self._solution.sweeps, self._solution.converged
        if not self.converged_:
            message = f"PLC did not reach tol={self.tol} in max_iter={self.max_iter} sweeps."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

    @property
    def _depth(self) -> int:
        """The neighbours that a new row needs."""
        return int(max(self._sizes[-1], self._n_local))

    def _posteriors(self, X: NDArray) -> NDArray:
        graph = self._place.take(self._neighbors(X, self._depth, self._depth, own=False).indices)
        P, errors = self._solution.P, self._solution.errors
        return classify(graph, P, errors, self._mean_errors, self._sizes, self._n_local)

    def _neighbors(self, X: Any, wanted: int, needed: int, *, own: bool) -> Neighbors:
        search = self._search
        neighbors = (
            search.among_rows(X, wanted, self.n_jobs)
            if own
            else search.query(X, wanted, self.n_jobs)
        )
        if neighbors.keys.shape[1] < needed:
            raise ValueError(
                f"n_neighbors needs {needed} neighbours of every row, but the precomputed graph "
                f"has a row with {neighbors.keys.shape[1]}."
            )
        return neighbors

    def _solve(
        self, graph: NDArray, y: NDArray, sizes: NDArray, smoothing: float, tol: float
    ) -> Solution:
        max_iter = check.count("max_iter", self.max_iter)
        adapt = max_iter if self.adapt_sweeps is None else self.adapt_sweeps
        adapt = check.count("adapt_sweeps", adapt, least=0)
        first = check.count("initial_neighbors", self.initial_neighbors)
        first = sizes[np.abs(sizes - first).argmin()]
        tol = check.positive("tol", tol)
        classes = (0, 1) if len(self.classes_) == 2 else np.arange(len(self.classes_))
        y = y.astype(np.uint32)  # numba checks signed indices for wrap-around
        return solve(graph, y, classes, sizes, smoothing, first, adapt, tol, max_iter)

    def _validated_smoothing(self, graph: NDArray, y: NDArray) -> float:
        """Held-out rows leave the graph altogether, so no label reaches its own prediction."""
        folds = np.arange(len(y)) % _FOLDS
        loss = 1e-9 * np.abs(np.log(_SMOOTHING_GRID))  # with no evidence, λ = 1
        for fold in range(_FOLDS):
            kept = folds != fold
            usable, number = kept[graph], np.cumsum(kept, dtype=np.uint32) - kept
            depth = min(usable.sum(axis=1).min(), self._depth)
            if depth == 0:
                continue
            rest = number[graph[usable & (usable.cumsum(axis=1) <= depth)]].reshape(-1, depth)
            sizes, n_local = np.unique(self._sizes.clip(max=depth)), min(self._n_local, depth)
            for i, smoothing in enumerate(_SMOOTHING_GRID):
                P, _, errors, *_ = self._solve(rest[kept], y[kept], sizes, smoothing, 1e-3)
                proba = classify(rest[~kept], P, errors, errors.mean(axis=0), sizes, n_local)
                loss[i] += np.square(proba - np.eye(P.shape[1])[y[~kept]]).sum()
        return float(_SMOOTHING_GRID[loss.argmin()])

    def _training_set(self, X: Any, y: Any) -> tuple[Any, NDArray]:
        if not callable(self.metric):
            check.option("metric", self.metric, METRICS)
        self._takes_strings = callable(self.metric) and _is_text(X)
        if self._takes_strings:
            X, y = np.array(X, dtype=object), column_or_1d(y, warn=True)
            check_consistent_length(X, y)
        else:
            X, y = validate_data(self, X, y, dtype=np.float64, order="C", accept_sparse="csr")
        if self.metric != "precomputed":
            codes = self._encode(y, row_ranks(X))
            return X[self._order], codes
        if X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed X must be square; got shape {X.shape}.")
        return X, self._encode(y, np.arange(len(y)))

    def _queries(self, X: Any, **checks: Any) -> Any:
        if not getattr(self, "_takes_strings", False):
            return super()._queries(X, accept_sparse="csr")
        if not _is_text(X):
            raise ValueError("X must be a sequence of strings, as it was in fit.")
        return np.array(X, dtype=object)


def _is_text(X: Any) -> bool:
    return np.ndim(X) == 1 and len(X) > 0 and all(isinstance(row, str) for row in X)
