"""Penalized likelihood classification, as scikit-learn estimators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plc._adaptive import AdaptivePLCClassifier
    from plc._adaptive.displays import CurveDisplay, ExplanationDisplay
    from plc._classifier import PLCClassifier

__all__ = ["AdaptivePLCClassifier", "CurveDisplay", "ExplanationDisplay", "PLCClassifier"]

_MODULES = {
    "AdaptivePLCClassifier": "plc._adaptive",
    "CurveDisplay": "plc._adaptive.displays",
    "ExplanationDisplay": "plc._adaptive.displays",
    "PLCClassifier": "plc._classifier",
}


def __getattr__(name: str) -> Any:
    # scikit-learn and numba take a second to load, which `plc-bench --help` should not pay.
    if name not in _MODULES:
        raise AttributeError(f"module 'plc' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
