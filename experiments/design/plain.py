"""Any setting as plain data, which can be stored as JSON and is fit to print."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

_MAX_ITEMS = 50  # a longer array is data rather than a setting
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray) and value.size > _MAX_ITEMS:
        return f"an array of shape {value.shape}"
    if isinstance(value, np.ndarray):
        return plain(value.tolist())
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    return _name(value)


def _name(value: Any) -> str:
    if isinstance(value, partial):
        return _name(value.func)
    if hasattr(value, "__name__"):
        return value.__name__.strip("<>")
    if hasattr(value, "dist") and hasattr(value, "args"):  # one of SciPy's distributions
        arguments = [*map(str, value.args), *(f"{key}={item}" for key, item in value.kwds.items())]
        return f"{value.dist.name}({', '.join(arguments)})"
    text = _ADDRESS.sub("", " ".join(repr(value).split()))
    if text.startswith("<"):
        return type(value).__name__
    # Within an estimator's own text: "<function f>" and "<module.Thing object>".
    return re.sub(r"<(?:function )?(?:[\w.<>]*\.)?<?(\w+)>?(?: object)?>", r"\1", text)
