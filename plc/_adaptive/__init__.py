"""Adaptive PLC. docs/adaptive.md has the mathematics, in the order of these modules:

the table       intake, training, bins, basis
the parts       trend; features, cuts, growth, conjunctions; metric, vote; edges, residuals, graph
together        blend, twins, model, classifier
the reasons     shares, explanation, displays
"""

from plc._adaptive.classifier import AdaptivePLCClassifier

__all__ = ["AdaptivePLCClassifier"]
