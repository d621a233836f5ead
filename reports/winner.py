"""The best method on one table, and its score corrected for having been picked as the best.

The correction is the bootstrap of Tsamardinos, Greasidou and Borboudakis (2018): in each resample
the best method is picked anew, and then scored on the rows that the resample missed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plc.reports.held_out import HeldOut, interval
from plc.reports.metrics import Metric


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Winner:
    method: str
    apparent: float  # its mean over the splits
    corrected: Estimate
    guess: str  # the class that is best to name every time
    guessing: float  # the score of doing so
    lead: Estimate  # of the corrected score over that; positive is better


def correct(
    held: HeldOut, metric: Metric, candidates: Sequence[str], apparent: float, alpha: float
) -> Winner | None:
    """`candidates` start with the best. None if the data is too small to resample."""
    best = candidates[0]
    merits = np.array([metric.sign * held.scores(metric, name).draws for name in candidates])
    picks = np.nan_to_num(merits, nan=-np.inf).argmax(axis=0)
    draws = np.full(held.n_resamples, np.nan)
    for pick in np.unique(picks):
        left_out = held.scores(metric, candidates[pick], left_out=True).draws
        draws[picks == pick] = left_out[picks == pick]
    if np.isnan(draws).all():
        return None

    # The tables give means over splits, which for some metrics differ a little from the score of
    # the pooled predictions. So only the optimism is taken from the resamples.
    own = held.scores(metric, best, left_out=True).draws
    optimism = max(metric.sign * np.nanmean(own - draws), 0)
    value = apparent - metric.sign * optimism
    draws += value - np.nanmean(draws)

    guesses = held.guesses()
    guess = max(guesses, key=lambda name: metric.sign * metric.of(guesses[name]).item())
    guessing = held.resample(metric, guesses[guess], left_out=True)
    lead = metric.sign * (value - guessing.whole)
    leads = metric.sign * (draws - guessing.draws)
    leads += lead - np.nanmean(leads)

    highest = 1.0 if metric.bounded else np.inf
    ends = interval(draws, alpha).clip(metric.lowest, highest)
    return Winner(
        method=best,
        apparent=apparent,
        corrected=Estimate(value, *ends),
        guess=guess,
        guessing=guessing.whole,
        lead=Estimate(lead, *interval(leads, alpha)),
    )
