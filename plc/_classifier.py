"""PLC as a scikit-learn estimator."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, column_or_1d

from plc._core import parameters as check
from plc._core.folds import Fold, as_folds, deal, group_codes
from plc._core.neighbors import METRICS, Neighbors, make_search
from plc._core.order import row_ranks
from plc._core.validation import TunedClassifier, first_best
from plc._solver import Solution, classify, solve

_SMOOTHING_GRID = 2.0 ** np.arange(-2, 5)
_PULL_TO_ONE = 1e-9  # with no evidence, λ = 1
_FOLDS = 5
_SPARE_NEIGHBORS = 10  # beyond twice those needed, since a fold removes a fifth on average
_VALIDATION_TOL = 1e-3  # enough to tell the candidates apart


class PLCClassifier(TunedClassifier):
    """Penalized likelihood classification on a nearest-neighbour graph.

    The training rows' class posteriors maximise the log likelihood less `smoothing` times the
    squared differences between neighbours [1]_. Each row chooses its own number of neighbours K.
    A new row takes the mean posterior of its neighbours. Scale the columns first.

    Parameters
    ----------
    smoothing : float or "auto", default=1.0
        The weight λ of the roughness penalty. "auto" chooses among 1/4, 1/2, ..., 16 by 5-fold
        validation.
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
    scoring : str or callable, default=None
        What "auto" maximises: a scorer as in `GridSearchCV`. None is the Brier score.
    preprocessor : transformer, default=None
        Applied to `X` first. Unlike an earlier step of a pipeline, it is fitted anew inside each
        fold, so that no validation row shapes it.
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
    best_params_ : dict
        What was chosen, under the parameters' names.
    objective_ : float
        The penalized log likelihood (Eq. 5), per training row.
    n_iter_ : int
        The sweeps used.
    converged_ : bool
        Whether `tol` was met.
    n_features_in_ : int
        The number of columns seen in `fit`, after any preprocessor.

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
        scoring: str | Callable | None = None,
        preprocessor: Any = None,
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
        self.scoring = scoring
        self.preprocessor = preprocessor
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Estimate the posteriors of the training rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features, distances or strings: see `metric`.
        y : array-like of shape (n_samples,)
            Labels.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same value, such as one patient's, stay in the same fold.

        Returns
        -------
        self
        """
        smoothing = check.positive_or("auto", "smoothing", self.smoothing)
        rows, codes = self._training_set(self._fit_preprocessor(X, y), y)
        n = len(codes)
        self._sizes = check.neighbor_counts(self.n_neighbors, n - 1)
        self._n_local = min(check.count("n_local", self.n_local), n - 1)
        self._search = make_search(rows, self._order, self.metric, self.metric_params)
        neighbors = self._neighbors(rows, self._sizes[-1], own=True)
        # This order of sweeping is the same from features as from distances.
        sweep = neighbors.densest_first(self._sizes[-1])
        self.smoothing_ = smoothing or self._validated_smoothing(X, rows, codes, groups, sweep)
        self.best_params_ = {"smoothing": self.smoothing_}

        self._place = np.empty(n, np.uint32)  # of each canonical row, in the sweep
        self._place[sweep] = np.arange(n)
        graph = self._place.take(neighbors.indices.take(sweep, axis=0))
        codes = codes[sweep]
        self._solution = self._solve(graph, codes, self._sizes, self.smoothing_, self.tol)
        self._mean_errors = np.einsum("ij->j", self._solution.errors) / n

        given = np.empty(n, np.intp)  # the place of each row as it was given
        given[self._order] = self._place
        self.posteriors_ = self._solution.P.take(given, axis=0)
        self.n_neighbors_ = self._solution.K[given]
        self.objective_ = self._solution.objective / n
        self.n_iter_ = self._solution.sweeps
        self.converged_ = self._solution.converged
        if not self.converged_:
            message = f"PLC did not reach tol={self.tol} in max_iter={self.max_iter} sweeps."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self._takes_gaps
        tags.input_tags.pairwise = self.metric == "precomputed"
        tags.input_tags.positive_only = tags.input_tags.pairwise
        return tags

    def _candidates(self) -> dict[str, list]:
        return {"smoothing": _SMOOTHING_GRID.tolist()} if self.smoothing == "auto" else {}

    @property
    def _takes_gaps(self) -> bool:
        return self.metric == "nan_euclidean"

    @property
    def _checks(self) -> dict[str, Any]:
        finite = "allow-nan" if self._takes_gaps else True
        return {"accept_sparse": "csr", "ensure_all_finite": finite}

    @property
    def _depth(self) -> int:
        """The neighbours that a new row needs."""
        return int(max(self._sizes[-1], self._n_local))

    def _posteriors(self, X: NDArray) -> NDArray:
        graph = self._place.take(self._neighbors(X, self._depth, own=False).indices)
        solution = self._solution
        return classify(
            graph, solution.P, solution.errors, self._mean_errors, self._sizes, self._n_local
        )

    def _neighbors(self, X: Any, needed: int, *, own: bool) -> Neighbors:
        find = self._search.among_rows if own else self._search.query
        neighbors = find(X, needed, self.n_jobs)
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

    def _validated_smoothing(
        self, X: Any, rows: Any, y: NDArray, groups: Any, sweep: NDArray
    ) -> float:
        """Held-out rows leave the graph altogether, so no label reaches its own prediction."""
        merits = -_PULL_TO_ONE * np.abs(np.log(_SMOOTHING_GRID))
        # Dealt and listed in the order of the sweep, the folds too do not depend on X's form.
        units = group_codes(groups, self._order[sweep])
        dealt = as_folds(deal(y[sweep], units, _FOLDS, np.random.default_rng(0), stratify=False))
        folds = [(sweep[train], sweep[test]) for train, test in dealt if len(train) > 1]
        if self.metric == "precomputed" or (groups is None and self.preprocessor is None):
            graphs = self._graphs_from_one_search(rows, folds)
        else:
            graphs = self._graphs_from_a_search_each(X, rows, y, folds)
        for (train, test), (graph, test_graph) in zip(folds, graphs, strict=True):
            depth = graph.shape[1]
            if depth == 0:
                continue
            sizes = np.unique(self._sizes.clip(max=depth))
            n_local = min(self._n_local, depth)
            for i, smoothing in enumerate(_SMOOTHING_GRID):
                P, _, errors, *_ = self._solve(graph, y[train], sizes, smoothing, _VALIDATION_TOL)
                proba = classify(test_graph, P, errors, errors.mean(axis=0), sizes, n_local)
                merits[i] += self._merit(proba, y[test])
        return float(_SMOOTHING_GRID[first_best(merits)])

    def _merit(self, probabilities: NDArray, truth: NDArray) -> float:
        if self.scoring is not None:
            return super()._merit(probabilities, truth)
        return -np.square(probabilities - np.eye(len(self.classes_))[truth]).sum() / len(truth)

    def _graphs_from_one_search(self, rows: Any, folds: list[Fold]) -> Iterator[Fold]:
        """For each fold, its training and its test rows' neighbours among the training rows."""
        n = rows.shape[0]
        wanted = min(2 * self._depth + _SPARE_NEIGHBORS, n - 1)
        graph = self._search.among_rows(rows, wanted, self.n_jobs).indices
        for train, test in folds:
            place = np.full(n, -1)
            place[train] = np.arange(len(train))
            usable = place[graph] >= 0
            depth = min(usable.sum(axis=1).min(), self._depth)
            nearest = graph[usable & (usable.cumsum(axis=1) <= depth)]
            kept = place[nearest].astype(np.uint32).reshape(n, depth)
            yield kept[train], kept[test]

    def _graphs_from_a_search_each(
        self, X: Any, rows: Any, y: NDArray, folds: list[Fold]
    ) -> Iterator[Fold]:
        """The same, where a whole group of neighbours leaves, or the distances change."""
        for train, _, X_train, X_test in self._prepared_folds(X, rows, y, folds, **self._checks):
            search = make_search(X_train, train, self.metric, self.metric_params)
            depth = min(self._depth, len(train) - 1)
            graph = search.among_rows(X_train, depth, self.n_jobs).indices
            test_graph = search.query(X_test, depth, self.n_jobs).indices
            yield graph.astype(np.uint32), test_graph.astype(np.uint32)

    def _training_set(self, X: Any, y: Any) -> tuple[Any, NDArray]:
        if not callable(self.metric):
            check.option("metric", self.metric, METRICS)
        self._takes_strings = callable(self.metric) and _is_text(X)
        if self._takes_strings:
            X = np.array(X, dtype=object)
            y = column_or_1d(y, warn=True)
            check_consistent_length(X, y)
        else:
            X, y = self._checked(X, y, **self._checks)
        if self.metric != "precomputed":
            # NaN does not sort, and no other value is infinite.
            sortable = np.nan_to_num(X, nan=np.inf) if self._takes_gaps else X
            codes = self._encode(y, row_ranks(sortable))
            return X[self._order], codes
        if X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed X must be square; got shape {X.shape}.")
        return X, self._encode(y, np.arange(len(y)))

    def _queries(self, X: Any, **checks: Any) -> Any:
        if not getattr(self, "_takes_strings", False):
            return super()._queries(X, **self._checks)
        if not _is_text(X):
            raise ValueError("X must be a sequence of strings, as it was in fit.")
        return np.array(X, dtype=object)


def _is_text(X: Any) -> bool:
    return np.ndim(X) == 1 and len(X) > 0 and all(isinstance(row, str) for row in X)
