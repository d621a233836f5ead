"""Real tables for the benchmarks: the paper's, and those of the folder given as `--tables`."""

import os
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import yaml
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from benchmarks import settings
from plc.datasets import Dataset, Recipe, Unavailable, find_files, load

NEEDS_TABLES = {"Skipped": "needs --tables FOLDER"}
_MAX_LEVELS = 100  # of a text column, as in the harness


class RealTable(NamedTuple):
    name: str
    X: np.ndarray
    y: np.ndarray

    def __str__(self) -> str:
        return f"{self.name} {len(self.X):,} × {self.X.shape[1]}"


def tables(least_rows: int, most_rows: float = np.inf) -> Iterator[RealTable]:
    """The folder's tables of these sizes: shuffled, standardised, and with text as indicators."""
    if settings.tables is None:
        return
    for name, path in find_files(settings.tables, say=print).items():
        dataset = load(Recipe(path=str(path)))
        if least_rows <= len(dataset.y) <= most_rows:
            order = np.random.default_rng(0).permutation(len(dataset.y))
            yield RealTable(name, _encoded(dataset)[order], dataset.y[order])


def paper_splits() -> Iterator[RealTable]:
    """Each of the PLC paper's datasets that can be had, as the scaled training part of a split."""
    conf = files("plc.conf")
    defaults = yaml.safe_load((conf / "study/plc_paper.yaml").read_text())["defaults"]
    [names] = [entry["override /datasets"] for entry in defaults if "override /datasets" in entry]
    for name in names:
        recipe = Recipe(**yaml.safe_load((conf / f"datasets/{name}.yaml").read_text())[name])
        try:
            dataset = load(recipe, data_dir=os.environ.get("PLC_DATA_DIR"))
        except Unavailable:
            continue
        X, _, y, _ = train_test_split(
            dataset.X, dataset.y, test_size=0.2, stratify=dataset.y, random_state=0
        )
        yield RealTable(name, MinMaxScaler().fit_transform(X), y)


def _encoded(dataset: Dataset) -> np.ndarray:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    text = OneHotEncoder(drop="if_binary", max_categories=_MAX_LEVELS, sparse_output=False)
    encoder = make_column_transformer((text, list(dataset.levels)), remainder=numbers)
    return np.ascontiguousarray(encoder.fit_transform(dataset.X))
