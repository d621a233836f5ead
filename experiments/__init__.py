"""Running studies: `compare` from Python, `plc-bench` from a shell."""

from typing import TYPE_CHECKING

from plc._lazy import lazy_names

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

# So that `--help` and the workers start quickly.
__getattr__, __dir__ = lazy_names(__name__, _MODULES)
