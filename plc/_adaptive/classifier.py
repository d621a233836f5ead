"""Adaptive PLC as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import softmax
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from plc._adaptive.conjunctions import Conjunctions
from plc._adaptive.explanation import (
    Explanation,
    column_shares,
    neighbor_table,
    pair_table,
    row_shares,
)
from plc._adaptive.graph import SMOOTHINGS, Graph
from plc._adaptive.growth import Shape
from plc._adaptive.intake import Intake, Rows, as_table, take_rows
from plc._adaptive.model import AdaptiveModel
from plc._adaptive.training import as_logits, gather, scored
from plc._adaptive.trend import Trend
from plc._adaptive.twins import Twins
from plc._adaptive.vote import Vote
from plc._core import parameters as check
from plc._core.base import Classifier
from plc._core.threads import map_blocks, single_threaded_blas, thread_count

_MAX_DEPTH = 14
_BLOCK_ROWS = 2048
_BLOCK_CELLS = 1 << 22  # wide rows are predicted in smaller blocks


class AdaptivePLCClassifier(Classifier):
    """Penalized likelihood classification of a table as it is, with no scaling and no tuning.

    A row's score blends an additive trend, conjunctions of thresholds, a vote of similar rows in
    a learned metric, and residuals that are smooth on a neighbour graph. Columns may hold numbers,
    text, categories, booleans, dates and gaps. This is an extension of `PLCClassifier`, not part
    of the paper.

    Parameters
    ----------
    n_neighbors : int, default=24
        The edges of each row in the graph. Clamped to the number of other rows.
    smoothing : float or "auto", default="auto"
        The weight λ of the graph's roughness penalty. "auto" chooses by the held-out loss.
    trend : bool, default=True
        Whether to fit the trend.
    learn_metric : bool, default=True
        Whether to learn a metric, and take the vote in it. Without it, the only distances are the
        graph's, between standard scores.
    learn_edges : bool, default=True
        Whether to weigh the graph's edges; without it, they are equal.
    graph : bool, default=True
        Whether to fit the graph.
    depths : int, sequence of int or None, default=(2, 10)
        The most thresholds in a conjunction, for each series of trees. None grows no trees.
    grid_depths : int, sequence of int or None, default=8
        The same for grids: trees in which all nodes of a level share one threshold.
    max_crossings : int, default=30
        How many pairs and triples of large categories the trees get as categories of their own.
    twins : bool, default=True
        Whether training rows that equal a new row in every column may speak for it directly.
    class_weight : dict, "balanced" or None, default=None
        Multiplies each class's odds, which is what weighing its rows would aim at.
    random_state : int, RandomState or None, default=0
        Seeds the folds, the cuts and the metric's batches.
    n_jobs : int, default=None
        Threads. None uses as many as BLAS may; -1 uses every core. The model is the same.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the trend, the trees and the metric; sums to one.
    feature_relevance_ : ndarray of shape (n_features,)
        The same as `feature_importances_`.
    part_weights_ : dict
        The weight of each part in the blend, by name.
    smoothing_ : float
        The λ used.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if all were text.

    Examples
    --------
    >>> import numpy as np
    >>> from plc import AdaptivePLCClassifier
    >>> X = np.random.default_rng(0).normal(size=(400, 6))
    >>> y = X[:, 0] * X[:, 1] > 0
    >>> model = AdaptivePLCClassifier().fit(X[:300], y[:300])
    >>> model.score(X[300:], y[300:]) > 0.9
    True
    >>> np.flatnonzero(model.feature_importances_ > 0.2).tolist()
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
        graph: bool = True,
        depths: int | tuple[int, ...] | None = (2, 10),
        grid_depths: int | tuple[int, ...] | None = 8,
        max_crossings: int = 30,
        twins: bool = True,
        class_weight: dict | str | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.smoothing = smoothing
        self.trend = trend
        self.learn_metric = learn_metric
        self.learn_edges = learn_edges
        self.graph = graph
        self.depths = depths
        self.grid_depths = grid_depths
        self.max_crossings = max_crossings
        self.twins = twins
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the parts and their blend.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            Training rows, in any units. Text and category columns are taken as categories.
        y : array-like of shape (n_samples,)
            Labels.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 is the same as the row twice, and 0 the same as leaving it out.
        groups : array-like of shape (n_samples,), default=None
            Rows that belong together, such as one patient's, are held out together.

        Returns
        -------
        self
        """
        smoothing = check.positive_or("auto", "smoothing", self.smoothing)
        model = self._unfitted_model(smoothing, grouped=groups is not None)
        n_threads = thread_count(self.n_jobs)
        rng = np.random.default_rng(check.generator(self.random_state).randint(2**31))

        table = as_table(X)
        validate_data(self, table, y, skip_check_array=True)
        labels = column_or_1d(y, warn=True)
        check_consistent_length(table, labels)
        weights = _row_weights(sample_weight, len(labels))
        if groups is not None and np.shape(groups) != labels.shape:
            raise ValueError(f"groups must have shape {labels.shape}; got {np.shape(groups)}.")
        counted = np.flatnonzero(weights)
        if len(counted) < len(labels):
            table = take_rows(table, counted)
            groups = None if groups is None else np.asarray(groups)[counted]
        codes = self._encode_labels(labels[counted])
        self._class_shifts = self._log_class_weights(labels[counted], weights[counted])

        self._intake = Intake().fit(table)
        data, origins = gather(self._intake.read(table), codes, weights[counted], groups, rng)
        self._class_ranks = origins.class_ranks
        self._places = counted[origins.places]
        self._labels = labels[self._places]
        # The matrices are small, and the model must not depend on the number of threads.
        with single_threaded_blas:
            self._model = model.fit(data, origins, rng, n_threads)

        self.part_weights_ = model.weights
        self.smoothing_ = model.graph.smoothing if model.graph else smoothing or SMOOTHINGS[0]
        self.feature_importances_ = np.zeros(self.n_features_in_)
        self.feature_importances_[self._intake.columns] = model.relevance
        self.feature_relevance_ = self.feature_importances_
        return self

    def decision_function(self, X: Any) -> NDArray:
        """Compute the score that `explain` takes apart.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            Rows in the form given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            For two classes, the log odds of the second. For more, each class's log probability
            less the mean of those.
        """
        logits = self._logits(self._queries(X))
        if len(self.classes_) == 2:
            return logits[:, 1] - logits[:, 0]
        return logits - logits.mean(axis=1, keepdims=True)

    def explain(self, rows: Any, *, label: Any = None, n_neighbors: int = 10) -> Explanation:
        """Take each row's score apart into columns, pairs of columns and training rows.

        Parameters
        ----------
        rows : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            In the form given to `fit`.
        label : one of `classes_`, default=None
            The class whose score is explained. By default, each row's predicted class.
        n_neighbors : int, default=10
            How many training rows to list for each row. The others go to the remainder.

        Returns
        -------
        Explanation
            Its contributions add up to its scores, which are those of `decision_function`. With
            two classes, the sign is turned for the first.
        """
        table = self._queries(rows)
        n_listed = check.count("n_neighbors", n_neighbors, least=0)
        logits = self._logits(table)
        proba = softmax(logits, axis=1)
        if label is None:
            chosen = self._winners(proba)
        elif label in self.classes_.tolist():
            chosen = np.full(len(logits), self.classes_.tolist().index(label))
        else:
            raise ValueError(f"label must be one of {self.classes_.tolist()}; got {label!r}.")

        # How much each class's logit counts in a row's score, and then each of the model's scores.
        n_classes = len(self.classes_)
        contrasts = np.eye(n_classes)[chosen] - 1 / n_classes
        if n_classes == 2:
            contrasts *= 2
        directions = scored(contrasts[:, np.argsort(self._class_ranks)])

        read = self._intake.read(table)
        views = self._model.bins.views(read)
        shares = column_shares(self._model, views, directions)
        by_row = row_shares(self._model, read, views, directions)
        neighbors, other_rows = neighbor_table(by_row, self._places, self._labels, n_listed)
        places = self._intake.columns
        names = pd.Index(getattr(self, "feature_names_in_", range(self.n_features_in_)))[places]
        return Explanation(
            label=pd.Series(self.classes_[chosen]),
            probability=pd.Series(proba[np.arange(len(proba)), chosen]),
            score=pd.Series((contrasts * logits).sum(axis=1)),
            baseline=pd.Series(shares.baseline + contrasts @ self._class_shifts),
            columns=pd.DataFrame(shares.columns, columns=names).iloc[:, np.argsort(places)],
            pairs=pair_table(shares.pairs, names, len(logits)),
            neighbors=neighbors,
            remainder=pd.DataFrame({"other pairs": shares.other_pairs, "other rows": other_rows}),
        )

    def _unfitted_model(self, smoothing: float | None, *, grouped: bool) -> AdaptiveModel:
        graph = Graph(
            n_neighbors=check.count("n_neighbors", self.n_neighbors),
            smoothings=(smoothing,) if smoothing else SMOOTHINGS,
            weighted=check.flag("learn_edges", self.learn_edges),
        )
        max_crossings = check.count("max_crossings", self.max_crossings, least=0)
        shapes = [Shape(depth, grid=False) for depth in _depths("depths", self.depths)]
        shapes += [Shape(depth, grid=True) for depth in _depths("grid_depths", self.grid_depths)]
        return AdaptiveModel(
            trend=Trend() if check.flag("trend", self.trend) else None,
            conjunctions=Conjunctions(tuple(shapes), max_crossings) if shapes else None,
            vote=Vote() if check.flag("learn_metric", self.learn_metric) else None,
            graph=graph if check.flag("graph", self.graph) else None,
            # With groups, equal rows of different groups already meet in validation.
            twins=Twins() if check.flag("twins", self.twins) and not grouped else None,
        )

    def _encode_labels(self, y: NDArray) -> NDArray:
        try:
            if y.dtype.kind == "f":
                check_array(y, ensure_2d=False, input_name="y")
            if y.dtype.kind not in "biuU":  # these cannot be continuous
                check_classification_targets(y)
            self.classes_, codes = np.unique(y, return_inverse=True)
        except TypeError as error:
            raise ValueError(f"y has missing labels, or labels of several types: {error}") from None
        if len(self.classes_) < 2:
            raise ValueError(f"y has only one class, {y[0]}; a classifier needs at least two.")
        return codes

    def _log_class_weights(self, y: NDArray, weights: NDArray) -> NDArray:
        given = self.class_weight
        if given is None:
            return np.zeros(len(self.classes_))
        if not isinstance(given, dict) and not (isinstance(given, str) and given == "balanced"):
            raise ValueError(f'class_weight must be a dict, "balanced" or None; got {given!r}.')
        factors = compute_class_weight(given, classes=self.classes_, y=y, sample_weight=weights)
        if not (np.isfinite(factors).all() and factors.min() >= 0 and factors.any()):
            raise ValueError(f"class_weight must be non-negative, and not all zero; got {given!r}.")
        return np.log(np.maximum(factors / factors.max(), 1e-300))

    def _queries(self, X: Any, **checks: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, as_table(X), reset=False, skip_check_array=True)

    def _logits(self, table: Any) -> NDArray:
        # A sparse matrix is made dense one block at a time.
        rows: Rows | None = None if sparse.issparse(table) else self._intake.read(table)

        def predict(block: slice) -> NDArray:
            some = self._intake.read(table[block]) if rows is None else rows.take(block)
            return as_logits(self._model.scores(some))

        size = min(_BLOCK_ROWS, _BLOCK_CELLS // self._model.n_columns)
        logits = np.vstack(map_blocks(predict, table.shape[0], size, self.n_jobs))
        return logits[:, self._class_ranks] + self._class_shifts

    def _posteriors(self, X: Any) -> NDArray:
        return softmax(self._logits(X), axis=1)


def _row_weights(sample_weight: ArrayLike | None, n_rows: int) -> NDArray:
    if sample_weight is None:
        return np.ones(n_rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight must have shape {(n_rows,)}; got {weights.shape}.")
    if weights.min() < 0:
        raise ValueError(f"sample_weight must not be negative; got {weights.min()}.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row; at least one weight must be more.")
    return weights


def _depths(name: str, depths: Any) -> tuple[int, ...]:
    if depths is None:
        return ()
    items = np.ravel(np.array(depths, dtype=object)).tolist()
    counts = sorted({check.count(name, depth) for depth in items})
    if not counts or counts[-1] > _MAX_DEPTH:
        raise ValueError(f"{name} must be None, or from 1 to {_MAX_DEPTH}; got {depths!r}.")
    return tuple(counts)
