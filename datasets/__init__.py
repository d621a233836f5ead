"""Classification datasets: the papers' own, users' files and frames, and OpenML's.

`formats` turns a file into a table of cells, `schema` decides what each column is and makes a
dataset of the table, and `sources` says where tables come from.
"""

from plc.datasets.formats import read_table
from plc.datasets.record import TRAINING, Dataset
from plc.datasets.schema.decisions import Schema
from plc.datasets.schema.roles import Roles
from plc.datasets.schema.second import NewRows, read_new_rows
from plc.datasets.sources.download import Downloads, Unavailable
from plc.datasets.sources.folders import find_files
from plc.datasets.sources.memory import from_arrays, from_frame
from plc.datasets.sources.openml import fetch_description, fetch_suite, fetch_task
from plc.datasets.sources.recipes import Recipe, load

__all__ = [
    "TRAINING",
    "Dataset",
    "Downloads",
    "NewRows",
    "Recipe",
    "Roles",
    "Schema",
    "Unavailable",
    "fetch_description",
    "fetch_suite",
    "fetch_task",
    "find_files",
    "from_arrays",
    "from_frame",
    "load",
    "read_new_rows",
    "read_table",
]
