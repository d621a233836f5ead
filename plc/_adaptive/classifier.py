"""Adaptive PLC as a scikit-learn estimator."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from scipy.special import logit

from plc._adaptive.blend import Blend
from plc._adaptive.columns import Columns
from plc._adaptive.edges import edge_weights
from plc._adaptive.metric import Metric
from plc._adaptive.residuals import solve_residuals
from plc._adaptive.trend import Trend
from plc._core import parameters as check
from plc._core.base import Classifier
from plc._core.folds import deal, group_codes
from plc._core.neighbors import EuclideanSearch
from plc._core.threads import map_blocks, single_threaded_blas, thread_count

_WIDTHS = (1.0, 0.2)  # of the edges' similarity, in typical distances to the last neighbour
_SMOOTHINGS = (0.1, 0.02, 1.0)
_FOLDS = 5
_VALIDATION_ROWS = 4000  # enough to choose by: large data validates on fewer folds


class _Candidate(NamedTuple):
    width: float
    smoothing: float
    W: csr_array
    residuals: NDArray
    blend: Blend


class AdaptivePLCClassifier(Classifier):
    """Penalized likelihood classification that learns its metric, edges and smoothing.

    A row's log odds are an additive trend plus a residual, and the residuals maximise the
    likelihood less their roughness on a neighbour graph. It needs no scaling and no tuning. This
    is an extension of `PLCClassifier`, not part of the paper.

    Parameters
    ----------
    n_neighbors : int, default=24
        The edges of each row. Clamped to the number of other rows.
    smoothing : float or "auto", default="auto"
        The weight λ of the roughness penalty. "auto" chooses by 5-fold validation.
    trend : bool, default=True
        Whether to fit the trend; without it, only the class shares are.
    learn_metric : bool, default=True
        Whether to learn the metric; without it, distances are between standard scores.
    learn_edges : bool, default=True
        Whether to weigh the edges; without it, they are equal.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the metric's batches.
    n_jobs : int, default=None
        Threads for the graph. None uses as many as BLAS may; -1 uses every core.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    feature_relevance_ : ndarray of shape (n_features,)
        Each column's share of the trend and of the metric; sums to one. Of more than 500 columns,
        only the 500 whose class means differ most are used.
    smoothing_ : float
        The λ used.
    n_features_in_ : int
        The number of columns seen in `fit`.

    Examples
    --------
    >>> import numpy as np
    >>> from plc import AdaptivePLCClassifier
    >>> X = np.random.default_rng(0).normal(size=(400, 6))
    >>> y = X[:, 0] * X[:, 1] > 0
    >>> model = AdaptivePLCClassifier().fit(X[:300], y[:300])
    >>> model.score(X[300:], y[300:]) > 0.9
    True
    >>> np.flatnonzero(model.feature_relevance_ > 0.2).tolist()
    [0, 1]
    """

    def __init__(
        self,
        n_neighbors: int = 24,
        *,
        smoothing: float | str = "auto",
        trend: bool = True,
        learn_metric: bool = True,
        learn_edges: bool = True,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.smoothing = smoothing
        self.trend = trend
        self.learn_metric = learn_metric
        self.learn_edges = learn_edges
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn the trend, the graph and the residuals.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training rows, in any units.
        y : array-like of shape (n_samples,)
            Labels.
        groups : array-like of shape (n_samples,), default=None
            Rows that belong together, such as one patient's, are held out together.

        Returns
        -------
        self
        """
        rows, codes = self._training_set(X, y)
        rng = check.generator(self.random_state)
        shuffle = rng.permutation(len(rows))
        units = group_codes(groups, self._order[shuffle])
        # Classes are numbered by the data, so that not even rounding depends on their names.
        rows, codes = rows[shuffle], self._class_ranks[codes[shuffle]]
        fold = deal(codes, units, _FOLDS, rng)
        Y = np.eye(len(self.classes_))[codes, int(len(self.classes_) == 2) :]
        self._k = min(check.count("n_neighbors", self.n_neighbors), len(rows) - 1)
        self._weighted = check.flag("learn_edges", self.learn_edges)
        n_threads = thread_count(self.n_jobs)
        # The matrices are small, and the model must not depend on the number of threads.
        with single_threaded_blas:
            self._columns = Columns(rows, codes)
            (Z, U), levels = self._columns.views(rows), self._columns.levels
            flat = not check.flag("trend", self.trend)
            self._trend = Trend(Z, U, levels, Y, flat=flat)
            if units is not None:
                self._trend.leave_out_folds(Z, U, Y, fold)
            self._metric = Metric(Z, levels)
            if check.flag("learn_metric", self.learn_metric):
                self._metric.learn(Z, U, codes, units)
            self._rows = self._metric.embed(Z, U)
            self._search = EuclideanSearch(self._rows)
            best = self._best_graph(codes, Y, fold, n_threads)
            if units is not None and fold.min() < fold.max():
                best = best._replace(blend=self._blend_by_folds(Z, U, codes, Y, units, fold, best))
        self._width, self.smoothing_, _, self._residuals, self._blend = best

        parts = np.array([self._trend.relevance, self._metric.relevance]) + 1e-12
        shares = (self._blend.strengths + 1e-12) @ (parts / parts.sum(axis=1, keepdims=True))
        self.feature_relevance_ = np.zeros(self.n_features_in_)
        self.feature_relevance_[self._columns.kept] = shares / shares.sum()
        return self

    def _best_graph(self, y: NDArray, Y: NDArray, fold: NDArray, n_threads: int) -> _Candidate:
        """Choose the edges' width, and then the smoothing, by the loss on held-out labels."""
        given = check.positive_or("auto", "smoothing", self.smoothing)
        smoothings = [given] if given else _SMOOTHINGS
        neighbors = self._search.among_rows(self._rows, self._k, n_threads)
        spread = self._rows.var(axis=0).sum() or 1.0  # in case most rows are duplicates
        reach = np.sqrt(np.median(neighbors.squared_distances[:, -1]) + 1e-3 * spread)

        # One problem per fold and class, and a last one per class that sees every label.
        n_folds = min(_FOLDS, -(-_FOLDS * _VALIDATION_ROWS // len(y)))
        held = np.flatnonzero(fold < n_folds)
        seen = np.repeat(fold[:, None] != [*range(n_folds), -1], Y.shape[1], axis=1)
        # Half the trend, so that the residuals can still overrule it where it is confident.
        offset = (self._trend.left_out + logit(Y.mean(axis=0))) / 2
        problems = np.tile(offset, n_folds + 1), np.tile(Y, n_folds + 1), seen

        def candidate(width: float, smoothing: float, W: csr_array) -> _Candidate:
            R = solve_residuals(W, *problems, smoothing)
            unseen = (W @ R).reshape(len(y), n_folds + 1, -1)[held, fold[held]]
            blend = Blend(self._trend.left_out[held], unseen, y[held])
            return _Candidate(width, smoothing, W, R[:, -Y.shape[1] :].copy(), blend)

        widths = reach * np.array(_WIDTHS if self._weighted else _WIDTHS[:1])
        graphs = (self._edges(self._rows, neighbors.indices, width, n_threads) for width in widths)
        first = [
            candidate(width, smoothings[0], W) for width, W in zip(widths, graphs, strict=True)
        ]
        best = min(first, key=lambda c: c.blend.loss)
        others = [candidate(best.width, smoothing, best.W) for smoothing in smoothings[1:]]
        return min([best, *others], key=lambda c: c.blend.loss)

    def _blend_by_folds(
        self,
        Z: NDArray,
        U: NDArray,
        y: NDArray,
        Y: NDArray,
        units: NDArray,
        fold: NDArray,
        best: _Candidate,
    ) -> Blend:
        """The blend for graphs whose metric never saw the held-out fold.

        A metric can learn a few dozen groups by heart, and would then vouch for the graph.
        """
        unseen = np.zeros(Y.shape)
        offset = (self._trend.left_out + logit(Y.mean(axis=0))) / 2
        for number in np.unique(fold):
            seen = fold != number
            metric = Metric(Z, self._columns.levels)
            if self.learn_metric:
                metric.learn(Z[seen], U[seen], y[seen], units[seen])
            rows = metric.embed(Z, U)
            graph = EuclideanSearch(rows).among_rows(rows, self._k, 1).indices
            W = self._edges(rows, graph, best.width, 1, rows)
            R = solve_residuals(
                W, offset, Y, np.broadcast_to(seen[:, None], Y.shape), best.smoothing
            )
            unseen[~seen] = (W @ R)[~seen]
        return Blend(self._trend.left_out, unseen, y)

    def _edges(
        self,
        queries: NDArray,
        graph: NDArray,
        width: float,
        n_threads: int,
        rows: NDArray | None = None,
    ) -> csr_array:
        if self._weighted:
            weights = edge_weights(
                self._rows if rows is None else rows, queries, graph, width, n_threads
            )
        else:
            weights = np.full(graph.shape, 1 / self._k)
        entries = weights.ravel(), graph.ravel(), np.arange(0, graph.size + 1, self._k)
        return csr_array(entries, shape=(len(graph), len(self._rows)))

    def _posteriors(self, X: NDArray) -> NDArray:
        def predict(block: slice) -> NDArray:
            Z, U = self._columns.views(X[block])
            queries = self._metric.embed(Z, U)
            graph = self._search.query(queries, self._k, 1).indices
            residuals = self._edges(queries, graph, self._width, 1) @ self._residuals
            return self._blend.probabilities(self._trend.log_odds(Z, U), residuals)

        proba = np.vstack(map_blocks(predict, len(X), 2048, self.n_jobs))
        return proba[:, self._class_ranks]
