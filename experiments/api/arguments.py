"""The datasets that `compare` is given, in their several forms."""

from collections.abc import Mapping
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from plc.datasets import Dataset, Recipe, Roles, find_files, from_arrays, from_frame, load
from plc.experiments.progress import Display

_LABEL = "(y)"
_GROUPS = "(groups)"


def named_sources(data: Any, display: Display) -> Mapping[str, Any]:
    if isinstance(data, Mapping):
        return {str(name): item for name, item in data.items()}
    if isinstance(data, str | PathLike):
        return find_files(Path(data), display.say)
    if _is_frame(data) or isinstance(data, tuple):
        return {"data": data}
    raise ValueError("data must be a file, a folder, a frame or a mapping such as {'a': (X, y)}")


def read_source(
    source: Any, reading: Mapping[str, Any], test: Any, max_rows: int | None, seed: int
) -> Dataset:
    """`reading` has the settings of a `Recipe`."""
    if isinstance(source, str | PathLike):
        if not (test is None or isinstance(test, str | PathLike)):
            raise ValueError("test_data must be a file too")
        source = Recipe(path=str(source), test_path=None if test is None else str(test), **reading)
    if isinstance(source, Recipe):
        return load(source, seed=seed, max_rows=max_rows)
    roles = Roles(**{field.name: reading[field.name] for field in fields(Roles)})
    return _from_memory(source, roles, test).sample(max_rows, seed)


def _from_memory(source: Any, roles: Roles, test: Any) -> Dataset:
    if _is_frame(source):
        if not (test is None or _is_frame(test)):
            raise ValueError("test_data must be a data frame too")
        return from_frame(source, roles, test)
    if not isinstance(source, tuple | list) or len(source) not in (2, 3):
        raise ValueError("expected (X, y), (X, y, groups), a data frame or a file")
    if test is None:
        return from_arrays(source[0], source[1], source[2] if len(source) == 3 else None, roles)
    if not isinstance(test, tuple | list) or len(test) != len(source):
        raise ValueError("test_data must be in the same form, such as (X, y)")
    keep = roles.keep if _is_frame(source[0]) else [str(j) for j in range(np.shape(source[0])[1])]
    groups = _GROUPS if len(source) == 3 else roles.groups
    roles = replace(roles, target=_LABEL, groups=groups, keep=keep)
    return replace(from_frame(_joined(*source), roles, _joined(*test)), target="y")


def _is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "shape")


def _joined(X: Any, y: Any, groups: Any = None) -> pd.DataFrame:
    frame = X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)
    added = {_LABEL: y} if groups is None else {_GROUPS: groups, _LABEL: y}
    return frame.rename(columns=str).assign(**{k: np.ravel(v) for k, v in added.items()})
