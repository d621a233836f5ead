"""Exact nearest neighbours, for every classifier that needs them.

Squared distances that agree to eight digits are tied, and the earlier training row wins. Callers
pass rows in canonical order, which makes that rule fair.
"""

from plc._core.neighbors.dense import EuclideanSearch
from plc._core.neighbors.keys import Neighbors, class_sums
from plc._core.neighbors.search import METRICS, make_search

__all__ = ["METRICS", "EuclideanSearch", "Neighbors", "class_sums", "make_search"]
