"""The report on one table: which method, how good it really is, and where it fails."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from plc._wording import count, listing
from plc.reports import statistics
from plc.reports.comparison import Comparison
from plc.reports.document import Block, Cell, Heading, Paragraph, Table
from plc.reports.held_out import HeldOut
from plc.reports.metrics import METRICS
from plc.reports.results import Results
from plc.reports.sections import across, diagnosis
from plc.reports.winner import Estimate, Winner, correct
from plc.reports.wording import capital, number, p_value, signed, with_article, with_error

UNEQUAL = 2  # the largest class over the smallest, from which accuracy alone misleads


class OneTable:
    """The methods are set against the best one, whichever is the study's reference."""

    def __init__(self, results: Results, c: Comparison) -> None:
        [self.name] = c.complete
        self.reference = c.reference if c.planned else None
        self.c = Comparison(results, replace(c.settings, reference=c.best))
        self.held: HeldOut | None = results.held_out.get(self.name)
        self.about = results.about(self.name)
        self.winner: Winner | None = None
        if self.held is not None:
            apparent = c.ranking["mean"][c.best]
            self.winner = correct(self.held, c.metric, c.contenders, apparent, c.alpha)
        self.gaps = self._gaps()

    def answer(self) -> Iterator[str]:
        yield self._best()
        if self.winner is not None:
            yield self._over_guessing(self.winner)
        if self.about and self.c.grid.counts_errors:
            yield from self._unequal_classes()
        yield from self._others()

    def blocks(self) -> Iterator[Block]:
        yield Heading("Which method")
        yield self._leaders()
        if self.winner is not None:
            yield self._winner_table(self.winner)
        yield across.ranking_table(self.c)
        if self.held is not None:
            yield from self._diagnosis(self.held)

    def _gaps(self) -> pd.DataFrame:
        """The best method against each other one, with Holm's correction. Empty without tests."""
        tests = self.c.per_dataset(self.c.settings.test) if self.c.rivals else pd.DataFrame()
        if tests.empty:
            return tests
        tests = tests.loc[self.name]
        return tests.assign(holm_p=statistics.holm(tests["p"]))

    def _best(self) -> str:
        c = self.c
        subject = f"On {self.name}"
        if self.about:
            subject = f"For predicting {self.about['target']} in {self.name}"
        alone = len(c.methods) == 1
        verb = "has" if alone else f"ranks first of {len(c.methods)} methods, with"
        if c.best != c.ranking.index[0]:
            verb = "ranks first after guessing, with"
        start = f"{subject}, {c.best} {verb} {with_article(c.metric.label)} of"
        if self.winner is None:
            return f"{start} {c.metric.show(c.ranking['mean'][c.best])}."
        score = self.winner.corrected
        ends = f"{c.metric.show(score.low)} to {c.metric.show(score.high)}"
        apparent = c.metric.show(self.winner.apparent)
        picked = ""
        if apparent != c.metric.show(score.value):
            picked = f", corrected from {apparent} for the luck of coming first"
        return f"{start} {c.metric.show(score.value)} ({self._level} interval {ends}){picked}."

    def _over_guessing(self, winner: Winner) -> str:
        metric = self.c.metric
        lead = winner.lead
        size = metric.show_difference(abs(lead.value))
        side = "better" if lead.value >= 0 else "worse"
        how = f"always answering {winner.guess}" if metric.needs == "labels" else "guessing"
        if size == metric.show_difference(0):
            return f"That is no better than {how}."
        text = f"That is {size} {side} than {how} ({metric.show(winner.guessing)})"
        return f"{text}." if lead.low > 0 or lead.high < 0 else f"{text}, which may be chance."

    def _unequal_classes(self) -> Iterator[str]:
        c = self.c
        sizes = self.about["classes"]
        rarest = min(sizes, key=sizes.get)
        if max(sizes.values()) < UNEQUAL * sizes[rarest]:
            return
        means = {name: c.grid.mean_of(name).loc[self.name].dropna() for name in METRICS}
        balanced = METRICS["balanced_accuracy"]
        shown = [
            f"{with_article(metric.label)} of {metric.show(means[metric.name][c.best])}"
            for metric in (balanced, METRICS["auc"])
            if c.best in means[metric.name]
        ]
        share = sizes[rarest] / sum(sizes.values())
        finds = ""
        if self.about["positive"] == rarest and c.best in means["sensitivity"]:
            finds = f"finds {means['sensitivity'][c.best]:.0%} of them, and "
        yield (
            f"Only {100 * share:.2g}% of the rows are {rarest}, so {c.metric.label} alone "
            f"misleads: {c.best} {finds}has {listing(shown)}."
        )
        for metric in METRICS["auc"], balanced:
            values = means[metric.name]
            if c.best in values and values.max() > values[c.best] + c.settings.rope:
                yield (
                    f"By {metric.label}, {values.idxmax()} leads with {metric.show(values.max())}; "
                    f"report.metric={metric.name} tunes and ranks by that."
                )
                break

    def _others(self) -> Iterator[str]:
        c = self.c
        if not c.rivals:
            return
        leads = c.metric.sign * (c.ranking["mean"][c.best] - c.ranking["mean"])
        rivals = [name for name in c.contenders if name != c.best]
        if self.gaps.empty:
            yield c.why_untested
            return
        alike = [name for name in rivals if self.gaps["holm_p"].get(name, 1) >= c.alpha]
        worse = [name for name in rivals if name not in alike]
        if alike:
            yield f"This table cannot tell it from {c.metric.behind(leads[alike])}."
        if worse:
            yield f"Significantly worse: {c.metric.behind(leads[worse])}."
        if self.reference in rivals:
            score = c.metric.show(c.ranking["mean"][self.reference])
            yield f"The reference, {self.reference}, has {score}."

    def _leaders(self) -> Table:
        c = self.c
        metric = c.metric
        data = pd.DataFrame({metric.name: c.ranking["mean"]})
        data["standard_error"] = c.standard_errors.loc[self.name]
        scaled = metric.scale * data.to_numpy()
        scores = [with_error(number(x, metric.digits), error, metric.digits) for x, error in scaled]
        shown = pd.DataFrame({capital(metric.heading): scores}, data.index)
        note = c.errors_note
        if not self.gaps.empty:
            gaps = self.gaps[["difference", "margin", "holm_p"]]
            data = data.join(gaps.rename(columns={"difference": "behind"}))
            shown[f"Behind {c.best}"] = pd.Series(
                {
                    name: self._with_ends(Estimate(gap, gap - margin, gap + margin), signed)
                    for name, gap, margin, _ in gaps.itertuples()
                }
            )
            shown["Holm p"] = gaps["holm_p"].map(lambda p: Cell(p_value(p), bold=p < c.alpha))
            note += (
                f" In brackets: {self._level} intervals, each for its own pair. Both they and p "
                f"are from the {c.test_name(c.settings.test)}, and p has Holm's correction for all "
                f"the pairs; bold is significant at α = {c.alpha:g}."
            )
        caption = f"The methods on {self.name}, in order of {metric.label}."
        return Table("leaders", caption, shown.rename_axis("Method"), data.reset_index(), note)

    def _winner_table(self, winner: Winner) -> Table:
        assert self.held is not None
        metric = self.c.metric
        rows = {
            "Mean over the splits": Estimate(winner.apparent, np.nan, np.nan),
            "Corrected for its luck": winner.corrected,
            "Guessing": Estimate(winner.guessing, np.nan, np.nan),
            "Lead over guessing": winner.lead,
        }
        data = pd.DataFrame([vars(row) for row in rows.values()], pd.Index(rows, name="estimate"))
        cells = [self._with_ends(row, number) for row in rows.values()]
        return Table(
            "winner",
            f"How good {winner.method} really is.",
            pd.DataFrame({capital(metric.heading): cells}, list(rows)),
            data.reset_index(),
            f"The best of {count(len(self.c.contenders), 'method')} owes some of its score to "
            f"luck. So in each of {winner.n_resamples:,} resamples of the {self.held.n_units:,} "
            f"tested {self.held.unit_name}, the best is picked anew and scored on the "
            f"{self.held.unit_name} that the resample missed. In brackets: the middle "
            f"{self._level} of those scores.",
        )

    def _diagnosis(self, held: HeldOut) -> Iterator[Block]:
        c = self.c
        yield Heading(f"Where {c.best} is right and wrong")
        yield diagnosis.confusion(held, c.best)
        yield diagnosis.per_class(held, c.best, c.alpha)
        drawn = dict.fromkeys([c.best, *filter(None, [self.reference]), *c.contenders])
        yield from diagnosis.tradeoffs(held, list(drawn))
        likely = [name for name in c.contenders if held.tallies[name].probabilities is not None]
        if likely:
            yield Heading("Probabilities")
            if likely[0] != c.best:
                yield Paragraph(f"{c.best} gives none; {likely[0]} is the best method that does.")
            yield from diagnosis.calibration(held, likely[0], c.alpha)
            if len(held.classes) == 2:
                yield diagnosis.thresholds(held, likely[0], c.alpha)
        yield Heading("Rows that nearly every method gets wrong")
        yield from diagnosis.hard_rows(held, c.contenders)

    @property
    def _level(self) -> str:
        return f"{100 * (1 - self.c.alpha):g}%"

    def _with_ends(self, estimate: Estimate, write: Callable[[float, int], str]) -> str:
        metric = self.c.metric
        value, low, high = (write(metric.scale * x, metric.digits) for x in vars(estimate).values())
        return value if np.isnan(estimate.low) else f"{value} ({low} to {high})"
