"""Data frames and arrays, whose types and values are kept."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from plc.datasets.formats.limits import check_cells
from plc.datasets.formats.raw import RawTable

_NUMBER_KINDS = ("integer", "floating", "mixed-integer-float", "decimal")


def read_frame(data: Any) -> RawTable:
    """Take a frame of pandas, polars or Arrow, or an array. A named index is a column."""
    if not isinstance(data, pd.DataFrame) and hasattr(data, "to_pandas"):
        data = data.to_pandas()
    has_header = isinstance(data, pd.DataFrame)
    frame = data if has_header else _frame_of_array(data)
    index = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if index:
        frame = frame.reset_index(level=index)
    headings = [_heading(name) for name in frame.columns]
    frame = frame.reset_index(drop=True)
    # By position, since headings may repeat.
    columns = {place: typed_column(column) for place, (_, column) in enumerate(frame.items())}
    frame = pd.DataFrame(columns, index=frame.index, copy=False)
    frame.columns = headings
    return RawTable(frame, has_header=has_header, set_apart=tuple(map(str, index)))


def typed_column(column: pd.Series) -> pd.Series:
    """Give a column one of the few types that `RawTable` knows, without changing its values."""
    dtype = column.dtype
    if dtype.kind == "c":
        raise ValueError(f"column {column.name!r} holds complex numbers")
    if dtype.kind == "m":  # a duration is a measurement, unlike a date
        return column.dt.total_seconds().astype(float)
    if isinstance(dtype, pd.SparseDtype):
        return typed_column(column.sparse.to_dense())
    if isinstance(dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if isinstance(dtype, pd.ArrowDtype) and pa.types.is_dictionary(dtype.pyarrow_dtype):
        return column.astype(object).astype("category")
    if dtype.kind in "biufM" or isinstance(dtype, pd.CategoricalDtype | pd.StringDtype):
        return column
    return _typed_objects(column.astype(object))


def _typed_objects(column: pd.Series) -> pd.Series:
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind in ("string", "empty"):
        return column.astype("string[pyarrow]")
    if kind == "boolean":
        return column.astype("boolean")
    if kind == "integer":  # long identifiers would lose digits as floats
        return pd.to_numeric(column, dtype_backend="numpy_nullable")
    if kind in _NUMBER_KINDS:
        return column.where(column.notna(), np.nan).astype(float)
    return column.map(_scalar, na_action="ignore").astype(object)


def _scalar(cell: object) -> object:
    if isinstance(cell, np.number | np.bool_):
        return cell.item()
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return cell if isinstance(cell, str | int | float) else str(cell)


def _frame_of_array(array: Any) -> pd.DataFrame:
    if sparse.issparse(array):
        check_cells(array.shape[0] * array.shape[-1])
        array = array.toarray()
    # A list's columns may each have a type of their own, and a mask marks gaps.
    if not isinstance(array, list | tuple | np.ma.MaskedArray):
        array = np.asarray(array)
    if np.ndim(array) != 2:
        raise ValueError(f"X must have two dimensions, found {np.ndim(array)}")
    return pd.DataFrame(array)


def _heading(name: object) -> str:
    if isinstance(name, tuple):  # several rows of headings
        return " ".join(str(part) for part in name if part != "")
    return str(name)
