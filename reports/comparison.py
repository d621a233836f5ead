"""Every conclusion about a grid of scores, computed once for all tables, figures and sentences."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import pandas as pd

from plc._wording import count, listing
from plc.reports import statistics
from plc.reports.grid import Grid
from plc.reports.held_out import HeldOut
from plc.reports.metrics import find_metric
from plc.reports.results import ReportSettings, Results

MAX_METHODS = 100
LEAVE_ONE_OUT_BUDGET = 2e7  # pairs times datasets squared: about two seconds
TEST_NAMES = {"paired": "paired t-test", "corrected": "corrected resampled t-test"}
GUESSER = "DummyClassifier"  # it is the score to beat, and no candidate for the best method
OUTCOMES = ["better", "equivalent", "worse"]


class Comparison:
    """Methods compared on each dataset and across them. A positive gain is always better.

    Attributes
    ----------
    methods
        The methods compared: those with a result on at least one dataset that all of them have.
    complete
        Those datasets. Means and ranks cover them, and each pair covers all that the two share.
    planned
        Whether the reference was named in advance, and not picked for coming first.
    """

    def __init__(self, results: Results, settings: ReportSettings) -> None:
        scores = results.scores
        if (found := scores["method"].nunique()) > MAX_METHODS:
            raise ValueError(f"A report compares at most {MAX_METHODS} methods; found {found}.")
        metric = find_metric(settings.metric, settings.direction)
        grid = Grid(scores, metric, _drawn_afresh(results))
        self.grid = grid
        self.results = results
        self.missing = results.missing
        self.settings = settings
        self.metric = grid.metric
        self.alpha = settings.alpha
        named = None if settings.reference is None else str(settings.reference)
        if named not in (None, *grid.methods):
            raise ValueError(
                f"report.reference is {named!r}; choose from {', '.join(grid.methods)}."
            )

        # Drop the method with the fewest results, until some dataset has all the others.
        means = grid.means
        while len(means.columns) and means.dropna().empty:
            means = means.drop(columns=means.count().sort_index().idxmin())
        self.means = means
        self.methods = list(means.columns)
        self.complete = list(means.dropna().index)
        self.planned = named in self.methods
        self.reference = str(named) if self.planned else next(iter(self.ranking.index), "")
        self.rivals = [method for method in self.methods if method != self.reference]
        self._t_tests: dict[str, pd.DataFrame] = {}

    @property
    def several_datasets(self) -> bool:
        return len(self.means.dropna(how="all")) > 1

    @cached_property
    def contenders(self) -> list[str]:
        """The methods that learn from the columns, best first; or all, if none does."""
        methods = self.results.methods
        guessers = (
            [] if methods is None else methods["method"][methods["estimator"].str.endswith(GUESSER)]
        )
        ranked = list(self.ranking.index)
        return [name for name in ranked if name not in set(guessers)] or ranked

    @property
    def best(self) -> str:
        return self.contenders[0]

    @cached_property
    def resampled(self) -> dict[str, HeldOut]:
        """The datasets with one split, whose errors and tests come from resampling its rows."""
        single = self.grid.n_splits.index[self.grid.n_splits == 1]
        return {
            name: self.results.held_out[name] for name in single if name in self.results.held_out
        }

    @cached_property
    def standard_errors(self) -> pd.DataFrame:
        """Of the means. They allow for the splits' overlap as Nadeau and Bengio's test does."""
        n_splits = self.grid.n_splits
        inflation = np.sqrt(1 + n_splits * self.grid.overlap.where(n_splits > 1).fillna(0))
        errors = self.grid.plain_errors.mul(inflation, axis=0)
        for name, held in self.resampled.items():
            for method in self.grid.means.loc[name].dropna().index:
                errors.loc[name, method] = pd.Series(held.scores(self.metric, method).draws).std()
        return errors

    @property
    def errors_note(self) -> str:
        """What the standard errors are, if they were computed here."""
        overlap = self.grid.overlap[self.grid.n_splits > 1]
        ways = []
        if (overlap > 0).any():
            ways.append("allow for the overlap of the splits")
        if overlap.isna().any():
            ways.append("are too small if the splits overlap, since their sizes are not given")
        if self.resampled:
            ways.append(f"come from resampling the test {self._units} of a single split")
        return f"Standard errors {listing(ways, 'or')}." if ways else ""

    def test_name(self, test: str) -> str:
        bootstrap = f"paired bootstrap of the test {self._units}"
        if not self.resampled:
            return TEST_NAMES[test]
        if self.grid.n_splits.max() == 1:
            return bootstrap
        return f"{TEST_NAMES[test]} or, for a single split, the {bootstrap}"

    @property
    def why_untested(self) -> str:
        if self.grid.n_splits.max() < 2:
            return "Tests on single datasets need the scores of two or more splits."
        return (
            "The corrected test on single datasets needs the columns n_train and n_test: add them, "
            "or set report.test=paired if the splits do not overlap."
        )

    @property
    def _units(self) -> str:
        return listing(sorted({held.unit_name for held in self.resampled.values()})[::-1], "or")

    def scope(self, datasets: Collection[str] | None = None) -> str:
        """How many of the study's datasets a table covers. By default, the complete ones."""
        n = len(self.complete if datasets is None else datasets)
        total = len(self.grid.datasets) + len(self.missing)
        if n == total == 1:
            return self.grid.datasets[0]
        return count(n, "dataset") if n == total else f"{n} of the {total} datasets"

    @cached_property
    def gains(self) -> statistics.Floats:
        """At [i, j, d], how far method i is ahead of method j on dataset d."""
        means = self.means.to_numpy().T
        gains = statistics.denoise(self.metric.sign * (means[:, None] - means))
        if self.grid.counts_errors:  # ties are decided on whole numbers
            totals = self.grid.mean_of("n_errors")[self.methods].to_numpy().T
            gains[totals[:, None] == totals] = 0
        return gains

    @cached_property
    def ranks(self) -> pd.DataFrame:
        # From the middle rank, each win moves a method up by a half, and each loss down.
        ranks = (len(self.methods) + 1 - np.sign(self.gains).sum(axis=1)) / 2
        return pd.DataFrame(ranks.T, self.means.index, self.methods).loc[self.complete]

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """Each method's mean score and mean rank, best rank first."""
        table = pd.DataFrame({"mean": self.means.dropna().mean(), "rank": self.ranks.mean()})
        ascending = [True, self.metric.sign < 0, True]
        return table.rename_axis("method").sort_values(
            ["rank", "mean", "method"], ascending=ascending
        )

    @cached_property
    def friedman(self) -> float | None:
        applies = len(self.methods) > 2 and len(self.complete) > 1
        return statistics.friedman(self.ranks) if applies else None

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Each ordered pair across datasets, from the first's side, with Holm over all pairs."""
        n = len(self.methods)
        gains = self.gains.reshape(n * n, -1)
        errors, zero = (frame[self.methods].to_numpy().T for frame in self.grid.errors())
        log_ratios = pd.DataFrame(np.log(errors[:, None] / errors).reshape(n * n, -1))
        upper = np.triu_indices(n, 1)  # each pair is tested once, and mirrored below
        p, adjusted = np.ones((2, n, n))
        p[upper] = statistics.wilcoxon(self.gains[upper])
        adjusted[upper] = statistics.holm(p[upper])
        wins = (gains > 0).sum(axis=1)
        losses = (gains < 0).sum(axis=1)
        columns = {
            "datasets": np.isfinite(gains).sum(axis=1),
            "gain": np.nanmean(gains, axis=1),
            "error_ratio": np.exp(log_ratios.mean(axis=1).to_numpy()),
            "zero_error": ((zero[:, None] | zero) & np.isfinite(self.gains)).any(axis=2).ravel(),
            "wins": wins,
            "ties": (gains == 0).sum(axis=1),
            "losses": losses,
            "sign_p": statistics.sign_test(wins, losses),
            "wilcoxon_p": np.minimum(p, p.T).ravel(),
            "holm_p": np.minimum(adjusted, adjusted.T).ravel(),
        }
        index = pd.MultiIndex.from_product([self.methods] * 2, names=["method", "rival"])
        return pd.DataFrame(columns, index)

    @cached_property
    def family(self) -> statistics.Floats:
        """The rows of gains that Holm's correction spans, the reference's first.

        A reference picked for coming first could have been any method, so all pairs count.
        """
        reference = self.methods.index(self.reference)
        others = [i for i in range(len(self.methods)) if i != reference]
        gains = self.gains[reference, others]
        if not self.planned:
            among_others = self.gains[np.ix_(others, others)][np.triu_indices(len(others), 1)]
            gains = np.vstack([gains, among_others])
        return gains

    @property
    def datasets_needed(self) -> int:
        return statistics.datasets_needed(len(self.family), self.alpha)

    @property
    def powerless(self) -> bool:
        """Whether even a win on every dataset would not be significant across them."""
        return bool(self.versus["datasets"].max() < self.datasets_needed)

    def _decide(self, gains: statistics.Floats) -> tuple[statistics.Floats, statistics.Floats]:
        """The reference's adjusted p-values, and +1 or -1 where it is significantly different."""
        rows = slice(len(self.rivals))
        p = statistics.holm(statistics.wilcoxon(gains))[rows]
        return p, np.where(p < self.alpha, statistics.signed_rank_direction(gains[rows]), 0)

    @cached_property
    def versus(self) -> pd.DataFrame:
        """The reference against each rival, across datasets."""
        table = self.pairs.loc[self.reference].loc[self.rivals]
        p, decision = self._decide(self.family)
        gains = self.family[: len(self.rivals)]
        chances = [statistics.bayesian_signed_rank(row, self.settings.rope) for row in gains]
        table = table.assign(holm_p=p, decision=decision.astype(int))
        return table.join(pd.DataFrame(chances, table.index, OUTCOMES))

    @cached_property
    def without_each(self) -> pd.DataFrame | None:
        """The decision against each rival with each dataset left out. None if too much work."""
        gains = self.family
        if gains.size * gains.shape[1] > LEAVE_ONE_OUT_BUDGET:
            return None
        decisions = [self._decide(np.delete(gains, d, axis=1))[1] for d in range(gains.shape[1])]
        return pd.DataFrame(decisions, self.means.index, self.rivals).astype(int)

    def per_dataset(self, test: str) -> pd.DataFrame:
        """The reference against each rival on each dataset that has the splits for a t-test."""
        if test not in self._t_tests:
            self._t_tests[test] = self._per_dataset(test)
        return self._t_tests[test]

    def _per_dataset(self, test: str) -> pd.DataFrame:
        splits = self.grid.splits
        gains = self.metric.sign * splits[self.rivals].rsub(splits[self.reference], axis=0)
        overlap = self.grid.overlap if test == "corrected" else pd.Series(0, self.grid.datasets)
        results = {
            dataset: pd.DataFrame(
                statistics.t_test(rows, overlap[dataset], self.alpha, self.settings.rope),
                self.rivals,
            )
            for dataset, rows in gains.groupby("dataset")
            if len(rows) > 1 and pd.notna(overlap[dataset])
        }
        for dataset, held in self.resampled.items():
            if dataset in gains.index:
                results[dataset] = self._bootstrap_tests(held, gains.loc[dataset].iloc[0].dropna())
        results = {dataset: table for dataset, table in results.items() if len(table)}
        if not results:
            return pd.DataFrame()
        order = [dataset for dataset in self.grid.datasets if dataset in results]
        table = pd.concat(results, keys=order, names=["dataset", "rival"]).dropna()
        decision = np.sign(table["difference"]).where(table["p"] < self.alpha, 0)
        return table.assign(decision=decision.astype(int))

    def _bootstrap_tests(self, held: HeldOut, gains: pd.Series) -> pd.DataFrame:
        if gains.empty or held.n_units < 2:
            return pd.DataFrame()
        own = held.scores(self.metric, self.reference).draws
        draws = pd.DataFrame(
            {rival: own - held.scores(self.metric, rival).draws for rival in gains.index}
        )
        tests = statistics.test_of_mean(
            gains.to_numpy(), draws.std().to_numpy(), held.n_units, self.alpha, self.settings.rope
        )
        return pd.DataFrame(tests, gains.index)

    def split_ratios(self) -> pd.DataFrame:
        """Eq. 18: on each dataset, the geometric mean over splits of reference over rival error."""
        errors, zero = self.grid.errors(per_split=True)
        logs = np.log(errors[self.rivals].rdiv(errors[self.reference], axis=0))
        zero = zero[self.rivals].add(zero[self.reference], axis=0)
        columns = {
            "error_ratio": np.exp(logs.groupby("dataset").mean()).stack(),
            "zero_error": zero.groupby("dataset").any().stack(),
        }
        return pd.DataFrame(columns).rename_axis(["dataset", "rival"]).dropna()


def best_method(results: Results, settings: ReportSettings) -> str | None:
    """The method that a report puts first, guessing aside. None if no method has a result."""
    c = Comparison(results.at_full_size(), settings)
    return c.best if c.methods else None


def _drawn_afresh(results: Results) -> list[str]:
    datasets = results.datasets
    if datasets is None or "redrawn" not in datasets:
        return []
    return list(datasets["dataset"][datasets["redrawn"]])
