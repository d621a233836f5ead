"""Datasets from the user's data frames and arrays."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from plc.datasets.formats.frames import read_frame, typed_column
from plc.datasets.record import Dataset
from plc.datasets.schema.assemble import assemble, widened
from plc.datasets.schema.roles import Roles
from plc.datasets.schema.tidy import named


def from_frame(frame: Any, roles: Roles, test: Any = None) -> Dataset:
    """Make a dataset of a data frame that includes the label, and perhaps one of test rows."""
    return widened(assemble(read_frame(frame), roles, None if test is None else read_frame(test)))


def from_arrays(X: Any, y: Any, groups: Any = None, roles: Roles | None = None) -> Dataset:
    """Make a dataset of features (an array or a data frame), labels and, optionally, groups.

    Every column of an array is a feature. Those of a frame are judged as a file's are.
    """
    roles = roles or Roles()
    table = named(read_frame(X))
    frame = table.frame
    headings = tuple(frame.columns)
    if not table.has_header:
        roles = replace(roles, keep=headings)

    added = [_column(y, "y", frame)]
    roles = replace(roles, target=str(added[0].name))
    if groups is not None:
        added.append(_column(groups, "group", pd.concat([frame, *added], axis="columns")))
        roles = replace(roles, groups=str(added[1].name))
    frame = pd.concat([frame, *added], axis="columns")
    # X's index is no feature, as in scikit-learn, but it may tell whose rows these are.
    dataset = assemble(replace(table, frame=frame, ignored=table.set_apart), roles)

    assert dataset.schema is not None
    schema = replace(dataset.schema, headings=headings)
    return replace(widened(dataset), schema=schema, groups_name=dataset.groups_name.strip("()"))


def _column(values: Any, default_name: str, frame: pd.DataFrame) -> pd.Series:
    """The values as a further column of the frame, under their own name if they have one."""
    if hasattr(values, "to_pandas"):
        values = values.to_pandas()
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if not isinstance(values, pd.Series | pd.Categorical):
        # As objects, or NumPy would turn a list's numbers and gaps into text.
        values = np.ravel(np.array(values, dtype=object) if isinstance(values, list) else values)
    column = pd.Series(values).reset_index(drop=True)
    if len(column) != len(frame):
        raise ValueError(f"X has {len(frame)} rows but {default_name} has {len(column)} values")
    name = " ".join(column.name.split()) if isinstance(column.name, str) else ""
    name = name or default_name
    while name in frame:
        name = f"({name})"
    return typed_column(column.rename(name))
