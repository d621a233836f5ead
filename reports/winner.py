"""The best method on one table, and its score corrected for having been picked as the best.

The correction is the bootstrap of Tsamardinos, Greasidou and Borboudakis (2018): in each resample
the best method is picked anew, and then scored on the rows that the resample missed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plc.reports.held_out import HeldOut, interval
from plc.reports.metrics import Metric

_OVER_ALL_ROWS = ("accuracy", "error_rate", "calibration_error")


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
    n_resamples: int


def correct(
    held: HeldOut, metric: Metric, candidates: Sequence[str], apparent: float, alpha: float
) -> Winner | None:
    """`candidates` start with the best. None if the data is too small to resample."""
    best = candidates[0]
    merits = np.array([metric.sign * held.scores(metric, name).draws for name in candidates])
    picks = np.nan_to_num(merits, nan=-np.inf).argmax(axis=0)
    draws = np.full(len(picks), np.nan)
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

    return Winner(
        method=best,
        apparent=apparent,
        corrected=Estimate(value, *_ends(held, metric, draws, alpha)),
        guess=guess,
        guessing=guessing.whole,
        lead=Estimate(lead, *interval(leads, alpha)),
        n_resamples=len(draws),
    )


def _ends(held: HeldOut, metric: Metric, draws: NDArray, alpha: float) -> tuple[float, float]:
    low, high = interval(draws, alpha)
    if not metric.bounded:
        return max(low, metric.lowest), high
    sizes = np.bincount(held.truth)
    # Any other metric rests on its rarest class as much as on all the rest.
    n_predictions = sizes.sum() if metric.name in _OVER_ALL_ROWS else sizes[sizes > 0].min()
    unseen = float(held.blind_spot(n_predictions, alpha))
    if metric.sign > 0:
        return np.clip(low, metric.lowest, 1 - unseen), min(high, 1)
    return max(low, 0), np.clip(high, unseen, 1)
