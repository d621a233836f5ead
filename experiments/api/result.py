"""What `compare` returns."""

import io
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import pandas as pd
from sklearn.pipeline import Pipeline

from plc.experiments.checks import check_choice
from plc.experiments.design.study import Study
from plc.experiments.pipeline import Finished
from plc.experiments.rerun import Agreement
from plc.experiments.results.fitted import fit_pipeline
from plc.reports import Report, best_method


class _Pair(NamedTuple):
    scores: pd.DataFrame
    report: Report


class Result(_Pair):
    """What `compare` returns. It also unpacks, as in `scores, report = compare(...)`.

    Attributes
    ----------
    scores : DataFrame
        A row per dataset, method and split.
    report : Report
        Has `summary`, `tables` and `write`.
    predictions : DataFrame
        Every test prediction, as in predictions.parquet.
    agreement : Agreement or None
        With `rerun=`: true if all results agree, and prints as what differs.
    points : dict
        With `sweep=`: the result of each point, by its swept values.
    """

    agreement: Agreement | None = None
    points: Mapping[tuple, "Result"] = {}
    study: Study
    finished: Finished

    @cached_property
    def predictions(self) -> pd.DataFrame:
        self._check_no_sweep()
        return pd.read_parquet(io.BytesIO(self.finished.parquet))

    def fit(self, method: str | None = None, dataset: str | None = None) -> Pipeline:
        """Tune and fit a method on all rows of a dataset.

        Parameters
        ----------
        method
            By default the best.
        dataset
            Needed if there are several.

        Returns
        -------
        Pipeline
            Takes a raw frame like the dataset's, and predicts the classes' names.
        """
        self._check_no_sweep()
        names = list(self.study.datasets)
        if dataset is None and len(names) > 1:
            raise ValueError(f"name the dataset, as in fit({method!r}, {names[0]!r})")
        dataset = names[0] if dataset is None else dataset
        check_choice("dataset", dataset, names)
        if method is None:
            method = best_method(self.finished.results.only([dataset]), self.finished.settings)
        check_choice("method", method, self.study.methods)
        return fit_pipeline(self.study, str(method), dataset)

    def _check_no_sweep(self) -> None:
        if self.points:
            raise ValueError(
                f"choose a point of the sweep, as in points[{next(iter(self.points))}]"
            )
