"""The two papers' tables, as printed, and the papers' names for the methods."""

from dataclasses import replace
from importlib.resources import files

import pandas as pd

from plc.reports.results import ReportSettings, Results

NAMES = {
    "parzen": "Parzen",
    "gpc": "GPC",
    "gpc_opt": "GPCo",
    "svm": "SVM",
    "knn": "KNN",
    "knn_ds": "KNNds",
    "plc": "PLC",
    "plc_fixed_k": "PLC (fixed K)",
    "lda": "LD",
    "qda": "QD",
    "kda": "KD",
    "logistic": "Logistic",
}


def table(name: str) -> pd.DataFrame:
    """One of the CSV files in this folder, with the papers' names for the methods."""
    with files(__name__).joinpath(f"{name}.csv").open(encoding="utf-8") as file:
        return _renamed(pd.read_csv(file))


def in_papers_words(results: Results, settings: ReportSettings) -> tuple[Results, ReportSettings]:
    frames = {name: getattr(results, name) for name in ("scores", "methods", "regions")}
    renamed = {name: _renamed(frame) for name, frame in frames.items() if frame is not None}
    reference = settings.reference and NAMES.get(settings.reference, settings.reference)
    return replace(results, **renamed), replace(settings, reference=reference)


def _renamed(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.replace({column: NAMES for column in frame if column.endswith("method")})
