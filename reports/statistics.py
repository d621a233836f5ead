"""The tests, on arrays of paired differences. Every table and figure gets its values from here."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

Floats = NDArray[np.float64]
POSTERIOR_DRAWS = 20_000  # enough for probabilities to two decimals
_DECIMALS = 12  # scores that agree to so many differ only by rounding
ROUNDING = 10.0**-_DECIMALS
_PRIOR_STRENGTH = 0.5  # of the Dirichlet process, as in baycomp
# Up to so many differences SciPy's test is exact: without tied sizes, and with them.
_EXACT = 50
_EXACT_WITH_TIES = 13


def denoise(differences: ArrayLike) -> Floats:
    """Remove rounding error, so that equal differences tie and equal scores differ by zero."""
    return np.round(np.asarray(differences, dtype=float), _DECIMALS)


def t_test(differences: ArrayLike, overlap: float, alpha: float, rope: float) -> dict[str, Floats]:
    """The t-test of each column of differences over splits, and its Bayesian counterpart.

    `overlap` is n_test / n_train for Nadeau and Bengio's corrected test, and 0 for the plain
    paired test. A constant difference has no t statistic, and gets the sign test's p-value.
    """
    differences = denoise(differences)
    n = len(differences)
    error = denoise(differences.std(axis=0, ddof=1)) * np.sqrt(1 / n + overlap)
    return test_of_mean(differences.mean(axis=0), error, n, alpha, rope)


def test_of_mean(
    mean: Floats, error: Floats, n: int, alpha: float, rope: float
) -> dict[str, Floats]:
    """The t-test of mean differences over n units, given their standard errors."""
    mean = denoise(mean)
    error = denoise(error)
    constant = error == 0
    scale = np.where(constant, 1, error)
    below_zero = stats.t.cdf(-abs(mean) / scale, n - 1)
    better = np.where(constant, mean > rope, stats.t.cdf((mean - rope) / scale, n - 1))
    worse = np.where(constant, mean < -rope, stats.t.cdf((-mean - rope) / scale, n - 1))
    return {
        "difference": mean,
        "margin": stats.t.isf(alpha / 2, n - 1) * error,
        "p": np.where(constant, np.where(mean == 0, 1, 2.0 ** (1 - n)), 2 * below_zero),
        "better": better,
        "equivalent": np.maximum(1 - better - worse, 0),
        "worse": worse,
    }


def sign_test(wins: ArrayLike, losses: ArrayLike) -> Floats:
    """The exact two-sided p-value of each record, with ties dropped."""
    return np.minimum(2 * stats.binom.cdf(np.minimum(wins, losses), np.add(wins, losses), 0.5), 1)


def wilcoxon(differences: ArrayLike) -> Floats:
    """For each row, `scipy.stats.wilcoxon` of its differences other than zero and NaN.

    Given the zeros, SciPy would approximate even when few differences are left, and call five
    wins significant. Rows that it treats alike go to it together.
    """
    rows = np.nan_to_num(denoise(differences))
    # Largest first, so that each row's zeros come last and can be sliced off.
    rows = np.take_along_axis(rows, np.argsort(-abs(rows), axis=1), axis=1)
    counts = np.count_nonzero(rows, axis=1)
    tied = ((np.diff(abs(rows), axis=1) == 0) & (rows[:, 1:] != 0)).any(axis=1)
    exact = counts <= np.where(tied, _EXACT_WITH_TIES, _EXACT)
    p = np.ones(len(rows))
    if not exact.all():
        p[~exact] = stats.wilcoxon(rows[~exact], axis=1, method="asymptotic").pvalue
    for n in np.unique(counts[exact & (counts > 0)]):
        if (group := (counts == n) & ~tied).any():
            p[group] = stats.wilcoxon(rows[group, :n], axis=1, method="exact").pvalue
        if (group := (counts == n) & tied & exact).any():
            p[group] = _every_sign_flip(rows[group, :n])
    return p


def _every_sign_flip(rows: Floats) -> Floats:
    """SciPy's permutation test for tied ranks, without ranking again for each permutation."""
    n = rows.shape[1]
    ranks = stats.rankdata(abs(rows), axis=1)
    # The bits of 0, 1, 2, ... list the flips. Half of them suffice, since the test is two-sided.
    flipped = np.arange(2 ** (n - 1)) >> np.arange(n)[:, None] & 1
    signs = np.where(flipped, -1.0, 1.0)
    observed = (ranks * np.sign(rows)).sum(axis=1, keepdims=True)
    return (abs(ranks @ signs) >= abs(observed)).mean(axis=1)


def signed_rank_direction(differences: ArrayLike) -> Floats:
    """For each row, the side that Wilcoxon's test favours: +1, -1 or 0."""
    rows = np.nan_to_num(denoise(differences))
    n_zeros = np.count_nonzero(rows == 0, axis=1, keepdims=True)
    ranks = stats.rankdata(abs(rows), axis=1) - n_zeros
    return np.sign((ranks * np.sign(rows)).sum(axis=1))


def holm(p: ArrayLike) -> Floats:
    """Holm's step-down adjustment of one family of p-values."""
    p = np.asarray(p, dtype=float)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def datasets_needed(comparisons: int, alpha: float) -> int:
    """The fewest datasets on which winning every time passes Wilcoxon's test after Holm."""
    # n wins have p = 2 ** (1 - n), which Holm multiplies by the number of comparisons.
    return int(np.log2(comparisons / alpha)) + 2


def friedman(ranks: ArrayLike) -> float:
    """Friedman's p-value for three or more columns of methods; 1 if every dataset is a tie."""
    ranks = np.asarray(ranks)
    return float(stats.friedmanchisquare(*ranks.T).pvalue) if np.ptp(ranks) else 1.0


def bayesian_signed_rank(differences: ArrayLike, rope: float) -> Floats:
    """The probabilities that better, equivalent or worse is the likeliest on a new dataset.

    Benavoli et al.'s test: a Dirichlet process, with a prior of strength 0.5 on no difference.
    """
    values = np.sort(denoise(differences))
    values = values[~np.isnan(values)]
    # The prior is one more observation, of no difference, with less weight than a real one.
    prior = int(np.searchsorted(values, 0))
    values = np.insert(values, prior, 0)
    draws = _dirichlet(len(values))
    weights = np.insert(draws[1:], prior, draws[0], axis=0)
    cumulative = np.insert(weights.cumsum(axis=0), 0, 0, axis=0)

    def below(limit: float) -> Floats:
        """The weight of the pairs whose mean is below the limit; half where it is equal."""
        partners = denoise(2 * limit - values)
        ends = np.searchsorted(values, partners), np.searchsorted(values, partners, side="right")
        return np.einsum("ij,ij->j", weights, cumulative[ends[0]] + cumulative[ends[1]]) / 2

    worse = below(-rope)
    not_better = below(rope)
    winners = np.argmax([1 - not_better, not_better - worse, worse], axis=0)
    return np.bincount(winners, minlength=3) / POSTERIOR_DRAWS


@lru_cache(maxsize=1)
def _dirichlet(n: int) -> Floats:
    draws = np.random.default_rng(0).dirichlet([_PRIOR_STRENGTH] + [1] * (n - 1), POSTERIOR_DRAWS)
    return np.ascontiguousarray(draws.T)


def maximal_cliques(alike: pd.DataFrame) -> Iterator[list[str]]:
    """The largest groups in which every pair is alike (Bron and Kerbosch, with a pivot)."""
    neighbours = {name: set(alike.columns[alike.loc[name]]) - {name} for name in alike.index}

    def extend(clique: set[str], candidates: set[str], done: set[str]) -> Iterator[list[str]]:
        if not candidates and not done:
            yield [name for name in alike.index if name in clique]
            return
        pivot = max(sorted(candidates | done), key=lambda name: len(neighbours[name] & candidates))
        for name in sorted(candidates - neighbours[pivot]):
            yield from extend(
                clique | {name}, candidates & neighbours[name], done & neighbours[name]
            )
            candidates = candidates - {name}
            done = done | {name}

    return extend(set(), set(alike.index), set())
