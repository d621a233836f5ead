"""Two unit-free views of each column: its standard score and its quantile."""

import numpy as np
from numpy.typing import NDArray

from plc._core.order import typical_row

MAX_COLUMNS = 500  # the trend costs their cube, and the metric their square


class Columns:
    """Leaves out constant columns and, beyond MAX_COLUMNS, those that separate classes least."""

    def __init__(self, X: NDArray, y: NDArray) -> None:
        self.origin = typical_row(X)
        X = X - self.origin
        self.kept = np.flatnonzero(X.any(axis=0))
        if not len(self.kept):  # identical rows: one constant column stands for them all
            self.kept = np.zeros(1, int)
        if len(self.kept) > MAX_COLUMNS:
            Z = X[:, self.kept]
            Z = (Z - Z.mean(axis=0)) / Z.std(axis=0)
            between = sum(Z[y == g].sum(axis=0) ** 2 / n for g, n in enumerate(np.bincount(y)))
            self.kept = np.sort(self.kept[np.argsort(between, kind="stable")[-MAX_COLUMNS:]])
        X = X[:, self.kept]
        self.knots = []
        for column in X.T:
            values, counts = np.unique(column, return_counts=True)
            self.knots.append((values, (counts.cumsum() - counts / 2) / len(X)))
        self.levels = np.array([len(values) for values, _ in self.knots], int)
        # By its deviation, a rare yes/no column would outweigh all the others.
        self.mean = X.mean(axis=0)
        self.unit = np.where(self.levels == 2, np.ptp(X, axis=0) / 2, X.std(axis=0))
        self.unit[self.levels == 1] = np.inf

    def views(self, X: NDArray) -> tuple[NDArray, NDArray]:
        """The standard scores and the quantiles of X."""
        X = (X - self.origin)[:, self.kept]
        quantiles = np.empty(X.shape)
        for j, (values, shares) in enumerate(self.knots):
            quantiles[:, j] = np.interp(X[:, j], values, shares)
        return (X - self.mean) / self.unit, quantiles
