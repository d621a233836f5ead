"""Scores paired by dataset and split, with a record of what is missing."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import pandas as pd

from plc.reports.metrics import METRICS, Metric
from plc.reports.statistics import ROUNDING


def with_derived_columns(scores: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """Fill in what follows from the columns at hand, and blank the scores of failed cells."""
    scores = scores.assign(repeat=scores.get("repeat", 0), status=scores.get("status", "ok"))
    if "accuracy" in scores and "error_rate" not in scores:
        scores["error_rate"] = 1 - scores["accuracy"]
    if "fit_seconds" in scores:
        scores["seconds"] = scores["fit_seconds"] + scores.get("predict_seconds", 0)
    measured = scores.columns.intersection([*METRICS, metric.name, "seconds", "n_errors"])
    scores[measured] = scores[measured].astype(float).where(scores["status"] == "ok", axis=0)
    return scores


def _present(metric: Metric, scores: pd.DataFrame) -> Metric:
    if metric.name in scores:
        return metric
    found = [name for name in METRICS if name in scores]
    if metric.name == "accuracy" and len(found) == 1:  # the default yields to an only metric
        return METRICS[found[0]]
    raise ValueError(
        f"The scores have no {metric.name}; set report.metric to one of {', '.join(found)}."
    )


class Grid:
    """One metric for every dataset and method, over the splits that the methods share.

    A method has a result on a dataset only if it has a score on each of those splits, so that no
    two means are over different test rows.

    Attributes
    ----------
    splits
        The scores, with a row per dataset and split and a column per method.
    means
        Their means, with a row per dataset. NaN where a method has no result.
    unshared
        For each dataset, the number of splits left out because a method has no row for them.
    """

    def __init__(self, scores: pd.DataFrame, metric: Metric, independent: Collection[str] = ()):
        scores = with_derived_columns(scores, metric)
        metric = _present(metric, scores)
        self.scores = scores
        self.metric = metric
        self.independent = independent
        self.datasets = list(scores["dataset"].unique())
        self.methods = list(scores["method"].unique())

        self._cells = scores.set_index(["dataset", "repeat", "method"]).sort_index()
        ran = self._cells["status"].unstack().notna()
        # A split is shared if every method has it, apart from those that lack the whole dataset.
        shared = (ran | ~ran.groupby("dataset").transform("any")).all(axis=1)
        self.unshared = (~shared).groupby("dataset").sum()
        if len(unpaired := self.unshared.index[~shared.groupby("dataset").any()]):
            raise ValueError(
                f"The methods share no split of {unpaired[0]}: give the same split the same "
                "repeat for every method."
            )
        splits = self._cells[metric.name].unstack()[shared].dropna(how="all")[self.methods]
        self.splits = splits.where(splits.notna().groupby("dataset").transform("all"))
        self.n_splits = splits.groupby("dataset").size().reindex(self.datasets, fill_value=0)
        self.means = self.mean_of(metric.name)

    def paired(self, column: str) -> pd.DataFrame:
        """Any column of the scores, laid out like `splits`. All NaN if it was not recorded."""
        if column not in self._cells:
            return self.splits * np.nan
        values = self._cells[column].astype(float).unstack().reindex_like(self.splits)
        return values.where(self.splits.notna())

    def mean_of(self, column: str) -> pd.DataFrame:
        """Any column of the scores, laid out like `means`."""
        return self.paired(column).groupby("dataset").mean().reindex(self.datasets)

    @cached_property
    def plain_errors(self) -> pd.DataFrame:
        """The deviation over splits divided by the root of their number, or as a file gave it.

        This is the papers' standard error. It is far too small where the splits overlap.
        """
        computed = self.splits.groupby("dataset").sem().reindex(self.datasets)
        return computed.fillna(self.mean_of("standard_error"))

    @cached_property
    def overlap(self) -> pd.Series:
        """For each dataset, n_test / n_train: 0 for independent draws, and NaN if unknown."""
        overlap = self.mean_of("n_test").mean(axis=1) / self.mean_of("n_train").mean(axis=1)
        if "fold" in self.scores:  # one fold of k is tested
            folds = self.scores.groupby("dataset")["fold"].nunique()
            overlap = overlap.fillna(1 / (folds[folds > 1] - 1))
        return overlap.mask(overlap.index.isin(self.independent), 0)

    @property
    def counts_errors(self) -> bool:
        return self.metric.name in ("accuracy", "error_rate")

    def errors(self, per_split: bool = False) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The distance of each score from perfect, made positive, and where it was zero.

        A zero becomes half an error. Where errors are not counted, it becomes half the smallest
        distance on that dataset.
        """
        scores = self.splits if per_split else self.means
        perfect = np.nan if self.metric.perfect is None else self.metric.perfect
        errors = self.metric.sign * (perfect - scores)
        zero = errors < ROUNDING
        floor = errors.mask(zero).min(axis=1).groupby("dataset").transform("min").fillna(1) / 2
        if self.counts_errors:
            tested = self.paired("n_test").mean(axis=1)
            if not per_split:
                tested = tested.groupby("dataset").sum(min_count=1).reindex(self.datasets)
            floor = (0.5 / tested).fillna(floor)
        return errors.mask(zero, floor, axis=0), zero
