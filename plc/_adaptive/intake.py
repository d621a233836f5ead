"""From what a user hands over (a frame, an array or a sparse matrix) to numbers and level codes."""

from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types
from scipy import sparse
from sklearn.utils import check_array

#: A sparse matrix is made dense, so only its fullest columns are kept, up to this many cells.
MAX_SPARSE_CELLS = 30_000_000
_MIN_SPARSE_COLUMNS = 100
#: The code of a missing level is 0, and that of a level that training never saw is this.
UNSEEN = -1

_NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}
_TIME_KINDS = {"datetime64", "datetime", "date"}


class Rows(NamedTuple):
    """A table in the form that every part reads."""

    numbers: NDArray  # float64, with NaN for a gap
    codes: NDArray  # int32, one column per category

    def take(self, rows: NDArray | slice) -> "Rows":
        return Rows(self.numbers[rows], self.codes[rows])


def as_table(X: Any) -> Any:
    """A pandas frame, a CSR matrix or an array of floats."""
    if hasattr(X, "to_pandas"):  # polars and Arrow
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        if not X.size:
            raise ValueError(f"X must have rows and columns; got shape {X.shape}.")
        return X
    if isinstance(X, list | tuple):
        guess = np.asarray(X)
        # NumPy would turn the numbers beside a text into text.
        X = np.array(X, dtype=object) if guess.dtype.kind == "U" else guess
    X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, input_name="X")
    if X.dtype.kind in "biuf":
        return X.astype(np.float64, copy=False)
    if X.dtype.kind in "US":
        with suppress(ValueError):  # numbers that were read as text
            return X.astype(np.float64)
    return pd.DataFrame(X)


def take_rows(table: Any, rows: NDArray) -> Any:
    return table.iloc[rows] if isinstance(table, pd.DataFrame) else table[rows]


class Intake:
    """Remembers which columns are numbers and which are categories, and the levels of those."""

    def fit(self, table: Any) -> Self:
        self.number_columns = np.arange(table.shape[1])
        self.levels: dict[int, pd.Index] = {}
        if sparse.issparse(table):
            self.number_columns = _fullest_columns(table)
        elif isinstance(table, pd.DataFrame):
            for j, (_, column) in enumerate(table.items()):
                if _is_category(column):
                    self.levels[j] = pd.Index(sorted(set(_factorize(column)[1])), dtype=object)
            self.number_columns = np.setdiff1d(self.number_columns, list(self.levels))
        return self

    @property
    def columns(self) -> NDArray:
        """The place in the user's table of each number, and then of each category."""
        return np.concatenate([self.number_columns, np.array(list(self.levels), int)])

    def read(self, table: Any) -> Rows:
        codes = np.empty((table.shape[0], len(self.levels)), np.int32)
        if sparse.issparse(table):
            if self.levels:
                raise ValueError("X is sparse, but the model was fitted to text columns.")
            numbers = table[:, self.number_columns].toarray()
        elif isinstance(table, np.ndarray) and not self.levels:
            numbers = table.take(self.number_columns, axis=1)
        else:
            frame = pd.DataFrame(table)
            numbers = _read_numbers(frame.iloc[:, self.number_columns])
            for place, (j, levels) in enumerate(self.levels.items()):
                codes[:, place] = _read_levels(frame.iloc[:, j], levels)
        infinite = np.isinf(numbers).any(axis=0)
        if infinite.any():
            j = self.number_columns[infinite][0]
            name = table.columns[j] if isinstance(table, pd.DataFrame) else int(j)
            raise ValueError(f"Column {name!r} of X contains infinity. Use NaN for a gap.")
        return Rows(np.ascontiguousarray(numbers), codes)


def _fullest_columns(table: Any) -> NDArray:
    counts = np.bincount(table.indices[table.data != 0], minlength=table.shape[1])
    room = max(MAX_SPARSE_CELLS // table.shape[0], _MIN_SPARSE_COLUMNS)
    fullest = np.argsort(-counts, kind="stable")[: min(room, max(np.count_nonzero(counts), 1))]
    return np.sort(fullest)


def _is_category(column: pd.Series) -> bool:
    if types.is_complex_dtype(column):
        raise ValueError(f"Complex data not supported, in column {column.name!r}.")
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if types.is_numeric_dtype(column) or types.is_timedelta64_dtype(column):
        return False
    present = column.dropna()
    kind = types.infer_dtype(present)
    if kind == "string":
        # Whole numbers kept as text are codes, such as postcodes. Fractions are measurements.
        numbers = pd.to_numeric(pd.Series(present.unique(), dtype=object), errors="coerce")
        return bool(numbers.isna().any() or (numbers % 1 == 0).all())
    return kind not in _NUMBER_KINDS | _TIME_KINDS


def _read_numbers(frame: pd.DataFrame) -> NDArray:
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes):
        return frame.to_numpy(np.float64)
    return np.column_stack([_read_number(column) for _, column in frame.items()])


def _read_number(column: pd.Series) -> NDArray:
    """Dates and durations become seconds."""
    if types.infer_dtype(column.dropna()) in _TIME_KINDS:
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    if types.is_timedelta64_dtype(column):
        column = column.dt.total_seconds()
    if not types.is_numeric_dtype(column):
        column = column.astype(object).where(column.notna(), np.nan)
    try:
        return column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {column.name!r} held numbers in fit, but: {error}") from None


def _read_levels(column: pd.Series, levels: pd.Index) -> NDArray:
    places, names = _factorize(column)
    found = levels.get_indexer(pd.Index(names, dtype=object))
    codes = np.where(found < 0, UNSEEN, found + 1)
    return np.append(codes, 0)[places]  # pandas gives a gap the place -1


def _factorize(column: pd.Series) -> tuple[NDArray, list[str]]:
    try:
        places, values = pd.factorize(column)
    except TypeError:  # cells that cannot be hashed, such as lists
        places, values = pd.factorize(column.map(str, na_action="ignore"))
    return places, [_level_name(value) for value in values.tolist()]


def _level_name(value: Any) -> str:
    """One gap turns a column of whole numbers into floats, so 3.0 must be the level 3."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)
