"""Adaptive PLC. docs/adaptive.md has the mathematics, in the order of these modules:

columns, trend, metric, edges, residuals, blend; `classifier` puts them together.
"""

from plc._adaptive.classifier import AdaptivePLCClassifier

__all__ = ["AdaptivePLCClassifier"]
