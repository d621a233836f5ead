"""Running studies: `compare` from Python, `plc-bench` from a shell."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plc.experiments.api.compare import compare
    from plc.experiments.api.result import Result
    from plc.experiments.design.method import Method
    from plc.experiments.results.store import stored_cells

__all__ = ["Method", "Result", "compare", "stored_cells"]

_MODULES = {
    "Method": "design.method",
    "Result": "api.result",
    "compare": "api.compare",
    "stored_cells": "results.store",
}


def __getattr__(name: str) -> Any:
    # Lazy, so that `--help` and the workers start quickly.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
