from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from plc.reports import ReportSettings, Results, published, statistics, tidy_scores
from plc.reports.comparison import OUTCOMES, Comparison

quick = settings(max_examples=40, deadline=None, derandomize=True)
DIFFERENCES = [0.031, -0.012, 0.024, 0.0, 0.047, 0.018, -0.006, 0.029, 0.011, 0.035]


@pytest.fixture(scope="module")
def table2():
    scores = tidy_scores(published.table("plc_table2"))
    return Comparison(Results(scores), ReportSettings(reference="PLC"))


def test_paired_t_test_is_scipys():
    differences = np.random.default_rng(0).normal(0.01, 0.03, (20, 5))
    ours, theirs = statistics.t_test(differences, 0, 0.1, 0.01), stats.ttest_1samp(differences, 0)
    np.testing.assert_allclose(ours["p"], theirs.pvalue)
    np.testing.assert_allclose(
        ours["difference"] + ours["margin"], theirs.confidence_interval(0.9).high
    )


def test_correlated_t_test_matches_baycomp():
    # baycomp 1.0.3: two_on_single(zeros, DIFFERENCES, rope=0.01, runs=2), that is, five folds
    ours = statistics.t_test(DIFFERENCES, 1 / 4, 0.05, 0.01)
    assert [ours[name] for name in OUTCOMES] == pytest.approx(
        [0.742976761, 0.238452682, 0.018570556], abs=1e-8
    )
    assert ours["p"] == pytest.approx(2 * 0.076423385, abs=1e-8)  # with rope=0


def test_bayesian_signed_rank_matches_baycomp(table2):
    # baycomp 1.0.3: SignedRankTest.probs(rival, plc, rope=0.01, nsamples=100_000), reversed
    expected = {
        "Parzen": [0.533, 0.467, 0.0],
        "GPCo": [0.081, 0.016, 0.903],
        "SVM": [0.211, 0.092, 0.697],
        "KNN": [0.2, 0.8, 0.0],
    }
    for rival, probabilities in expected.items():
        assert list(table2.versus.loc[rival, OUTCOMES]) == pytest.approx(probabilities, abs=0.012)


def test_wilcoxon_with_holm_matches_scikit_posthocs(table2):
    # scikit-posthocs 0.20: posthoc_wilcoxon(..., p_adjust="holm") on Table 2, PLC's column
    expected = {
        "Parzen": 0.371582,
        "GPC": 1.0,
        "GPCo": 1.0,
        "SVM": 1.0,
        "KNN": 0.4965698,
        "KNNds": 0.0769043,
    }
    assert dict(table2.pairs["holm_p"]["PLC"].drop("PLC")) == pytest.approx(expected, abs=1e-6)


def test_only_knn_ds_is_significantly_behind_plc_in_the_paper(table2):
    significant = table2.versus.query("decision != 0")
    assert dict(significant["holm_p"]) == pytest.approx({"KNNds": 0.023}, abs=5e-4)


def test_friedman_is_scipys(table2):
    assert table2.friedman == pytest.approx(stats.friedmanchisquare(*table2.means.T.values).pvalue)


@pytest.mark.parametrize("n", [1, 4, 9, 15, 30, 55])
def test_batched_wilcoxon_is_scipys_row_by_row(n):
    rng = np.random.default_rng(n)
    rows = np.vstack([rng.normal(0.3, 1, (6, n)), rng.integers(-3, 5, (6, n))])
    rows[rng.random(rows.shape) < 0.1] = np.nan
    kept = [row[(row != 0) & ~np.isnan(row)] for row in rows]
    expected = [stats.wilcoxon(row).pvalue if len(row) else 1 for row in kept]
    np.testing.assert_allclose(statistics.wilcoxon(rows), expected)


def test_five_wins_among_many_ties_are_not_significant():
    assert statistics.wilcoxon([[1, 2, 3, 4, 5] + [0] * 15]) == pytest.approx(1 / 16)


def test_direction_follows_the_ranks_and_not_one_outlier():
    assert statistics.signed_rank_direction([[0, 0, np.nan, 1, 2, 3, 4, -100]]) == 1


@quick
@given(st.integers(0, 30), st.integers(1, 30))
def test_sign_test_is_scipys(wins, losses):
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert statistics.sign_test(wins, losses) == pytest.approx(expected)


def test_holm_steps_down():
    assert statistics.holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


@pytest.mark.parametrize(("family", "alpha"), [(1, 0.05), (5, 0.05), (21, 0.1), (2, 0.0625)])
def test_datasets_needed_is_the_first_size_that_can_succeed(family, alpha):
    n = statistics.datasets_needed(family, alpha)
    best = [family * statistics.wilcoxon([np.arange(1, k + 1)])[0] for k in (n - 1, n)]
    assert best[1] < alpha <= best[0]


@quick
@given(st.lists(st.booleans(), min_size=15, max_size=15))
def test_cliques_are_those_found_by_trying_every_subset(edges):
    names = list("abcdef")
    alike = pd.DataFrame(True, names, names)
    for (a, b), edge in zip(combinations(names, 2), edges, strict=True):
        alike.loc[a, b] = alike.loc[b, a] = edge
    linked = {pair for pair in combinations(names, 2) if alike.loc[pair]}
    subsets = (group for n in range(1, 7) for group in combinations(names, n))
    cliques = [set(group) for group in subsets if linked.issuperset(combinations(group, 2))]
    expected = [sorted(a) for a in cliques if not any(a < b for b in cliques)]
    assert sorted(statistics.maximal_cliques(alike)) == sorted(expected)


def test_false_positives_of_the_t_tests_on_overlapping_splits():
    """Two nearest-mean classifiers, each on one of two equally informative features."""
    rng = np.random.default_rng(0)
    worlds, splits, per_class, tested = 2000, 20, 100, 20
    data = rng.normal(size=(per_class, 2, 2, worlds)) + np.array([0, 1])[:, None, None]
    differences = []
    for _ in range(splits):
        test, train = np.split(rng.permutation(data), [tested])
        right = (test > train.mean(axis=(0, 1))) == np.array([False, True])[:, None, None]
        differences.append(np.subtract(*right.mean(axis=(0, 1))))
    paired, corrected = (
        (statistics.t_test(differences, overlap, 0.05, 0.01)["p"] < 0.05).mean()
        for overlap in (0, 1 / 4)
    )
    assert paired > 0.3
    assert 0.02 < corrected < 0.11


def test_false_positives_across_datasets():
    """Five equally good methods on 17 datasets."""
    scores = np.random.default_rng(0).normal(size=(1000, 5, 17))
    first, second = np.triu_indices(5, 1)
    p = statistics.wilcoxon((scores[:, first] - scores[:, second]).reshape(-1, 17)).reshape(-1, 10)
    single, family = (p < 0.05).mean(), np.mean([statistics.holm(row).min() < 0.05 for row in p])
    friedman = np.mean([statistics.friedman(world.T) < 0.05 for world in scores])
    assert all(0.025 < rate < 0.065 for rate in (single, family, friedman))
