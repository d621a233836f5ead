"""Classification datasets: the papers' own, users' files and frames, and OpenML's."""

from plc.datasets.download import Downloads, Unavailable
from plc.datasets.files import find_files, read_table
from plc.datasets.openml import fetch_suite
from plc.datasets.recipes import Recipe, load
from plc.datasets.record import Dataset
from plc.datasets.roles import Roles, from_arrays, from_frame

__all__ = [
    "Dataset",
    "Downloads",
    "Recipe",
    "Roles",
    "Unavailable",
    "fetch_suite",
    "find_files",
    "from_arrays",
    "from_frame",
    "load",
    "read_table",
]
