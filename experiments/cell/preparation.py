"""Imputation, scaling and encoding, with everything learned from the training rows."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

MAX_INDICATORS = 100  # per text column; rarer levels get none
_MISSING = -1  # the level of an empty cell in a text column


class Preparation(TransformerMixin, BaseEstimator):
    """Turns a dataset's values into what a classifier takes.

    It does what a `ColumnTransformer` of scikit-learn's imputer, scaler and encoder would, without
    their milliseconds of overhead. Numeric columns come first in the result.

    Parameters
    ----------
    text_columns : sequence of int, default=()
        The positions of the columns that hold the codes of categories.
    scaling : {"minmax", "standard", "none"}, default="minmax"
        Of the numeric columns.
    encoding : {"onehot", "native"}, default="onehot"
        "native" gives a data frame, with a column of categories for each text column.
    impute : bool, default=True
        Whether a missing number takes its column's median.
    max_levels : int or None, default=100
        The most frequent levels of a text column that are told apart.
    """

    def __init__(
        self,
        text_columns: Sequence[int] = (),
        scaling: str = "minmax",
        encoding: str = "onehot",
        impute: bool = True,
        max_levels: int | None = MAX_INDICATORS,
    ) -> None:
        self.text_columns = text_columns
        self.scaling = scaling
        self.encoding = encoding
        self.impute = impute
        self.max_levels = max_levels

    def __sklearn_clone__(self) -> Self:
        # It is cloned for every inner fold, and the general way costs more than a small fit.
        return type(self)(
            self.text_columns, self.scaling, self.encoding, self.impute, self.max_levels
        )

    def fit(self, X: NDArray, y: Any = None) -> Self:
        numbers = self._numbers(X)
        self.empty_ = np.isnan(numbers).all(axis=0)
        numbers[:, self.empty_] = 0.0
        self.medians_ = _medians(numbers) if self.impute else None
        self.centre_, self.unit_ = _scale(self._filled(numbers), self.scaling)
        self.levels_ = [self._levels(X[:, column]) for column in self.text_columns]
        return self

    def transform(self, X: NDArray) -> Any:
        numbers = self._filled(self._numbers(X))
        numbers -= self.centre_
        numbers /= self.unit_
        codes = [_codes(X[:, column]) for column in self.text_columns]
        if self.encoding == "native":
            return _frame(numbers, list(map(_categories, codes, self.levels_)))
        indicators = map(_indicators, codes, self.levels_)
        return np.hstack([numbers, *indicators]) if codes else numbers

    def _numbers(self, X: NDArray) -> NDArray:
        """A copy of the numeric columns."""
        if not len(self.text_columns):
            return np.array(X, dtype=float, order="C")
        return np.ascontiguousarray(np.delete(X, self.text_columns, axis=1))

    def _filled(self, numbers: NDArray) -> NDArray:
        numbers[:, self.empty_] = 0.0  # nothing was learned about these, so they must not vary
        if self.medians_ is not None:
            np.copyto(numbers, self.medians_, where=np.isnan(numbers))
        return numbers

    def _levels(self, column: NDArray) -> NDArray:
        levels, counts = np.unique(_codes(column), return_counts=True)
        return np.sort(levels[np.argsort(-counts, kind="stable")[: self.max_levels]])


class AsFrame(TransformerMixin, BaseEstimator):
    """Turns a dataset's values back into its table, with its names, text and missing cells."""

    def __init__(self, columns: Sequence[str], levels: Mapping[int, Sequence[str]]) -> None:
        self.columns = columns
        self.levels = levels

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: NDArray, y: Any = None) -> Self:
        return self

    def transform(self, X: NDArray) -> pd.DataFrame:
        frame = pd.DataFrame(X, columns=self.columns, copy=True)
        for position, levels in self.levels.items():
            codes = _codes(X[:, position])
            codes[codes >= len(levels)] = _MISSING  # a new row's unseen category
            frame[self.columns[position]] = pd.Categorical.from_codes(codes, levels)
        return frame


def _medians(numbers: NDArray) -> NDArray:
    """As `np.nanmedian`, which is ten times slower on a small table."""
    ordered = np.sort(numbers.T, axis=1)  # NaN goes last
    n_known = len(numbers) - np.isnan(ordered).sum(axis=1)
    columns = np.arange(len(ordered))
    return (ordered[columns, (n_known - 1) // 2] + ordered[columns, n_known // 2]) / 2


def _scale(numbers: NDArray, scaling: str) -> tuple[NDArray | float, NDArray | float]:
    """Each column's centre and unit."""
    if scaling == "none":
        return 0.0, 1.0
    low = np.fmin.reduce(numbers, axis=0)
    span = np.fmax.reduce(numbers, axis=0) - low
    if scaling == "minmax":
        return low, np.where(span > 0, span, 1.0)
    return np.nanmean(numbers, axis=0), np.where(span > 0, np.nanstd(numbers, axis=0), 1.0)


def _codes(column: NDArray) -> NDArray:
    return np.where(np.isnan(column), _MISSING, column).astype(int)


def _indicators(codes: NDArray, levels: NDArray) -> NDArray:
    return codes[:, None] == (levels[1:] if len(levels) == 2 else levels)


def _categories(codes: NDArray, levels: NDArray) -> pd.Categorical:
    """Numbered from 0. All rare and unseen levels share a last one, since CatBoost takes no NaN."""
    positions = np.searchsorted(levels, codes)
    positions[~np.isin(codes, levels)] = len(levels)
    return pd.Categorical.from_codes(positions, np.arange(len(levels) + 1))


def _frame(numbers: NDArray, categories: list[pd.Categorical]) -> pd.DataFrame:
    """With plain names: XGBoost and LightGBM each refuse some characters in a user's."""
    columns = [*numbers.T, *categories]
    return pd.DataFrame({f"x{position}": column for position, column in enumerate(columns)})
