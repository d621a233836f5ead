"""Penalized likelihood classification, as scikit-learn estimators."""

from pathlib import Path
from typing import TYPE_CHECKING

from plc._lazy import lazy_names

if TYPE_CHECKING:
    from plc._adaptive import AdaptivePLCClassifier
    from plc._adaptive.displays import CurveDisplay, ExplanationDisplay
    from plc._classifier import PLCClassifier

__all__ = ["AdaptivePLCClassifier", "CurveDisplay", "ExplanationDisplay", "PLCClassifier"]

_MODULES = {
    "AdaptivePLCClassifier": "_adaptive",
    "CurveDisplay": "_adaptive.displays",
    "ExplanationDisplay": "_adaptive.displays",
    "PLCClassifier": "_classifier",
}

# scikit-learn and numba take a second to load, which `plc-bench --help` should not pay.
__getattr__, __dir__ = lazy_names(__name__, _MODULES)

# In a checkout without symbolic links, as on Windows, those to the other folders are text files.
if Path(__file__).with_name("experiments").is_file():
    __path__.append(str(Path(__file__).parents[1]))
