"""Ordinary inputs on which other tools give wrong statistics, or none."""

import numpy as np
import pandas as pd
import pytest

from plc.reports import ReportSettings, Results, build_report
from plc.reports.comparison import Comparison
from plc.reports.document import Figure
from plc.reports.sections.across import cliques


def compare(scores, **settings):
    return Comparison(Results(scores), ReportSettings(**settings))


def report(scores, **settings):
    return build_report(Results(scores), ReportSettings(**settings))


def from_means(**columns):
    wide = pd.DataFrame(columns).rename(index="d{}".format).rename_axis("dataset")
    return wide.reset_index().melt("dataset", var_name="method", value_name="accuracy")


def drawn(report, name):
    blocks = report.document.blocks
    return next(b for b in blocks if isinstance(b, Figure) and b.name == name).draw.args


def test_results_pair_by_key_and_not_by_row(study):
    scores = study()
    a, b = compare(scores), compare(scores.sample(frac=1, random_state=0))
    assert a.reference == b.reference
    for table in "pairs", "versus", "ranking":
        pd.testing.assert_frame_equal(getattr(a, table), getattr(b, table), check_like=True)
    tests = a.per_dataset("corrected"), b.per_dataset("corrected")
    pd.testing.assert_frame_equal(*tests, check_like=True)


def test_the_same_classifier_thrice(study):
    scores = study(["a"])
    c = compare(pd.concat(scores.assign(method=name) for name in "abc"))
    assert c.friedman == 1
    assert (c.pairs[["sign_p", "wilcoxon_p", "holm_p", "error_ratio"]] == 1).all(axis=None)
    assert (c.per_dataset("corrected")[["p", "equivalent"]] == 1).all(axis=None)
    assert (c.versus["equivalent"] == 1).all()


@pytest.mark.parametrize("repeats", [2, 20])
def test_a_constant_difference_gets_the_sign_tests_p(study, repeats):
    a = study(["a"], repeats=repeats)
    b = a.assign(method="b", accuracy=a["accuracy"] - 0.02, n_errors=a["n_errors"] + 1)
    tests = compare(pd.concat([a, b])).per_dataset("corrected")
    assert (tests["p"] == 2 * 0.5**repeats).all()
    assert (tests["better"] == 1).all()


def test_one_tied_dataset_gives_one_p_value_everywhere():
    a = np.linspace(0.6, 0.9, 9)
    made = report(from_means(a=a, b=a - np.arange(9) / 100))
    p = 2 * 0.5**8
    assert made.tables["reference"]["holm_p"].item() == p
    assert made.tables["pairs"][["ties", "holm_p"]].values.tolist() == [[1, p]]
    assert drawn(made, "pairwise_matrix")[0]["holm_p"]["a", "b"] == p
    assert drawn(made, "critical_difference")[1] == []


def test_ties_are_decided_on_counts():
    sizes, errors = np.tile([30, 31], 2), np.array([3, 5, 5, 3])
    scores = pd.DataFrame({"dataset": "d", "method": list("aabb"), "repeat": [0, 1] * 2})
    scores = scores.assign(n_test=sizes, n_errors=errors, accuracy=1 - errors / sizes)
    assert compare(scores).pairs["ties"]["a", "b"] == 1


def test_a_zero_error_counts_as_half_an_error_and_is_marked():
    scores = pd.DataFrame({"dataset": "d", "method": list("aabb"), "repeat": [0, 1] * 2})
    c = compare(scores.assign(n_test=50, accuracy=[1, 1, 0.96, 0.84]), reference="a")
    assert list(c.pairs.loc[("a", "b"), ["error_ratio", "zero_error"]]) == pytest.approx([0.05, 1])
    assert list(c.split_ratios().iloc[0]) == pytest.approx([np.sqrt(0.5 / 2 * 0.5 / 8), 1])


@pytest.mark.parametrize("metric", ["error_rate", "log_loss", "brier"])
def test_losses_rank_the_other_way(study, metric):
    scores = study(step=0.05)
    losses = scores.assign(**{metric: 1 - scores["accuracy"]}).drop(columns="accuracy")
    a, b = compare(scores), compare(losses)
    assert (b.metric.name, b.reference) == (metric, "m0")
    pd.testing.assert_frame_equal(a.versus, b.versus)
    pd.testing.assert_frame_equal(a.per_dataset("corrected"), b.per_dataset("corrected"))


def test_bars_interleave_whatever_the_order_of_methods():
    steady = np.linspace(0.7, 0.8, 12)
    erratic = steady + np.resize([0.1, -0.1], 12) - np.arange(12) / 1000
    columns = {"a": steady + 0.01, "b": steady, "wild": erratic, "c": steady - 0.01}
    for order in list(columns), list(columns)[::-1]:
        bars = cliques(compare(from_means(**{name: columns[name] for name in order})))
        assert sorted(map(sorted, bars)) == [["a", "wild"], ["b", "wild"], ["c", "wild"]]


def test_bars_follow_alpha():
    a = np.linspace(0.7, 0.8, 7)  # every pair has p = 1/64, and 3/64 after Holm
    scores = from_means(a=a, b=a - 0.01, c=a - 0.02)
    assert cliques(compare(scores, alpha=0.1)) == []
    assert cliques(compare(scores, alpha=0.04)) == [["a", "b", "c"]]


def test_holm_spans_all_pairs_unless_the_reference_was_named(study):
    scores = study(step=0.06)
    assert compare(scores).versus["holm_p"].min() == pytest.approx(6 * 2 * 0.5**12)
    assert compare(scores, reference="m0").versus["holm_p"].min() == pytest.approx(3 * 2 * 0.5**12)


@pytest.mark.parametrize("reference", [None, "m1"])
def test_leaving_out_a_dataset_equals_a_study_without_it(study, reference):
    scores = study(datasets=10, step=0.015)
    c = compare(scores, reference=reference)
    assert c.without_each.nunique().max() > 1
    for name, decisions in c.without_each.iterrows():
        smaller = compare(scores[scores["dataset"] != name], reference=reference)
        assert dict(decisions) == dict(smaller.versus["decision"])


@pytest.mark.parametrize(
    ("shape", "phrase"),
    [
        ({"step": 0}, "is not significantly different from"),
        ({"methods": 2, "step": 0.1}, "m0 is significantly better than m1"),
        ({"datasets": 1}, "This table cannot tell it from m1 (0.00 points behind)"),
        ({"methods": 1}, "no other method"),
        ({"repeats": 1}, "two or more splits"),
        ({"datasets": 6, "step": 0.1}, "no result could have reached α = 0.05"),
    ],
)
def test_small_studies_say_what_can_be_concluded(study, shape, phrase):
    assert phrase in report(study(**shape)).summary


def test_the_corrected_test_never_guesses_the_overlap(study):
    scores = study().drop(columns=["n_train", "n_test"])
    assert "needs the columns n_train and n_test" in report(scores).summary
    assert "t_tests" in report(scores, test="paired").tables
    assert (compare(scores.assign(fold=scores["repeat"] % 5)).grid.overlap == 1 / 4).all()


def test_a_failure_is_marked_and_each_comparison_says_what_it_covers(study):
    scores = study().assign(error=None)
    failed = scores.eval("dataset == 'd3' and method == 'm2' and repeat == 4")
    scores.loc[failed, ["status", "error", "accuracy"]] = "failed", "MemoryError", np.nan
    made = report(scores)
    assert "Means and ranks leave out d3" in made.summary
    assert made.tables["failures"].values.tolist() == [["m2", "d3", 1, "MemoryError"]]
    assert list(made.tables["reference"]["datasets"]) == [12, 11, 12]
    expected = scores.query("dataset != 'd3'").groupby("method")["accuracy"].mean()
    assert dict(made.tables["ranking"].set_index("method")["accuracy"]) == pytest.approx(
        dict(expected)
    )
    tables = {getattr(block, "name", None): block for block in made.document.blocks}
    assert tables["scores"].shown["m2"]["d3"].text == "failed"
    assert "11 of the 12 datasets" in tables["ranking"].caption


def test_a_method_without_the_metric_is_left_out_by_name(study):
    scores = study()
    scores["log_loss"] = (1 - scores["accuracy"]).where(scores["method"] != "m0")
    made = report(scores, metric="log_loss", reference="m0")
    assert "Of 3 methods on 12 datasets" in made.summary
    assert "Not compared, for want of log loss results: m0." in made.summary


def test_splits_that_a_method_lacks_are_left_out_for_all(study):
    scores = study(2, 1)
    c = compare(scores.iloc[:-2])
    assert c.means["m0"].item() == pytest.approx(scores["accuracy"][:8].mean())
    assert "2 splits of d0" in report(scores.iloc[:-2]).summary


def test_splits_that_do_not_pair_are_refused(study):
    scores = study()
    with pytest.raises(ValueError, match="share no split"):
        compare(scores.assign(repeat=range(len(scores))))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"reference": "svm"}, "choose from m0, m1, m2, m3"),
        ({"metric": "auc"}, "no auc"),
        ({"metric": "f2"}, "choose from accuracy"),
        ({"alpha": 5}, "between 0 and 1"),
        ({"rope": "wide"}, "between 0 and 1"),
        ({"test": "z"}, "corrected, paired"),
    ],
)
def test_bad_settings_are_named(study, settings, message):
    with pytest.raises(ValueError, match=message):
        report(study(), **settings)


def test_too_many_methods_are_refused(study):
    with pytest.raises(ValueError, match="at most 100 methods"):
        report(study(101, 1, step=0))
