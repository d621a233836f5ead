from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from plc.reports import ReportSettings, Results, build_report, published, tidy_scores

KINDS = ["comparison", "plc_paper", "kernel_paper", "plc_ablation"]


def report(results, kind, **settings):
    return build_report(results, ReportSettings(kind, **settings))


def verdicts(made):
    return dict(made.tables["claims"][["claim", "verdict"]].values)


def test_table_3_follows_from_table_2_but_for_one_misprint():
    made = build_report(Results(tidy_scores(published.table("plc_table2"))))
    means = made.tables["ranking"].set_index("method")["accuracy"]
    assert dict((100 * means).round(2)) == dict(published.table("plc_table3_means").values)

    ours = made.tables["pairs"].set_index(["method", "rival"])
    printed = published.table("plc_table3_pairs").set_index(["row_method", "col_method"])
    assert list(ours.index) == list(printed.index)
    np.testing.assert_allclose(ours["error_ratio"], printed["geometric_error_ratio"], atol=1.5e-3)
    measures = ["wins", "ties", "losses", "sign_p"]
    assert list(printed.loc[("GPCo", "SVM"), measures]) == [14, 0, 3, 0.0127]
    printed.loc[("GPCo", "SVM"), measures] = [14, 1, 2, 0.0042]
    np.testing.assert_allclose(ours[measures], printed[measures], atol=5e-5)


def test_verdicts_when_plc_is_all_that_is_claimed(plc_results):
    results = plc_results({"plc": 0.06, "gpc_opt": 0.3})
    assert set(verdicts(report(results, "plc_paper")).values()) == {"holds"}


def test_verdicts_when_it_is_none_of_it(plc_results):
    results = plc_results({"plc": -0.2})
    scores = results.scores.assign(
        fit_seconds=1.0, converged=False, objective=lambda t: -t.objective
    )
    made = report(replace(results, scores=scores), "plc_paper")
    assert set(verdicts(made).values()) == {"does not hold"}
    assert "0 hold, 12 do not, and 0 are undecided" in made.summary


def test_a_faithful_run_sits_on_the_published_cells(plc_results, tmp_path):
    made = report(plc_results(), "plc_paper", test="paired")
    cells = made.tables["table2_published"]
    assert len(cells) == 7 * 17 == len(made.tables["table2"])
    np.testing.assert_allclose(cells["difference"], cells["ours"] - cells["published"], atol=1e-9)
    assert cells["difference"].abs().median() < 0.5
    marks = made.tables["marks"].set_index(["dataset", "rival"])
    assert list(marks.loc["two_spirals", "Parzen"]) == [1, 1, 1]
    assert list(marks.loc["tic_tac_toe", "SVM"]) == [-1, -1, -1]
    assert (marks["corrected"].abs() <= marks["paired"].abs()).all()
    assert list(made.tables["table4"]["ours_Ratio"]) == pytest.approx([100] * 18)
    made.write_markdown(tmp_path / "paper.md")
    text = (tmp_path / "paper.md").read_text(encoding="utf-8")
    assert "Table 2 gives 14-1-2, p = 0.0042" in text
    assert "not a fully independent check" in text


def test_both_sides_cover_the_same_datasets(plc_results):
    missing = dict.fromkeys(["bands", "hill_valley", "parkinsons"], "no network")
    results = plc_results()
    results = replace(results.only(set(results.scores["dataset"]) - set(missing)), missing=missing)
    made = report(results, "plc_paper")
    paper = published.table("plc_table2").query("dataset not in @missing").groupby("method")
    theirs = made.tables["table3_means"].set_index("method")["published"]
    assert dict(theirs) == pytest.approx(dict(paper["accuracy"].mean()))
    records = made.tables["table3_published"].filter(regex="published_(wins|ties|losses)")
    assert (records.sum(axis=1) == 14).all()
    for block in made.document.blocks:
        if getattr(block, "name", "").startswith(("table", "claims", "marks")):
            assert "14 of the 17 datasets" in block.caption


def test_what_was_not_measured_is_undecided(plc_results):
    made = report(plc_results({"plc": -0.2}).only(["pima", "sonar"], ["plc", "svm"]), "plc_paper")
    decided = [claim for claim, verdict in verdicts(made).items() if verdict != "undecided"]
    assert decided == ["PLC converges in a few sweeps once K is held"]
    assert "no result could have reached" in made.summary


def test_kernel_claims_are_judged_on_each_dataset(scores_around, tmp_path):
    means = pd.DataFrame(
        {"lda": [0.9, 0.6], "qda": [0.99, 0.8], "kda": [0.9, 0.75]}, ["salmon", "mixture"]
    )
    scores = scores_around(means, repeats=50).assign(n_train=50)
    about = {"n_rows": 100, "n_features": 2, "class_counts": [(50, 50)] * 2}
    datasets = pd.DataFrame({"dataset": means.index, "redrawn": [False, True], **about})
    made = report(Results(scores, datasets), "kernel_paper")
    assert verdicts(made) == {
        "KD beats LD on salmon": "undecided",
        "KD beats LD on mixture": "holds",
        "KD beats QD on salmon": "does not hold",
        "KD beats QD on mixture": "does not hold",
    }
    row = made.tables["table1"].set_index(["dataset", "method"]).loc["mixture", "KD"]
    errors = 2 * scores.query("dataset == 'mixture' and method == 'kda'")["n_errors"]
    expected = [errors.mean() - 19, (errors <= 19).mean()]
    assert list(row[["difference", "share_as_low"]]) == pytest.approx(expected)
    # The same differences prove less when the draws overlap.
    assert (
        verdicts(report(Results(scores), "kernel_paper"))["KD beats QD on mixture"] == "undecided"
    )
    made.write_markdown(tmp_path / "kernel.md")
    assert "(kernel/published.png)" in (tmp_path / "kernel.md").read_text(encoding="utf-8")
    assert (tmp_path / "kernel/published.png").read_bytes().startswith(b"\x89PNG")


def test_ablation_reads_each_variant_from_its_parameters(scores_around, tmp_path):
    base = {"smoothing": 1.0, "n_neighbors": [3, 5], "n_local": 3, "adapt_sweeps": 5}
    changes = {"plc": {}, "a": {"smoothing": 4.0}, "b": {"smoothing": 0.5}, "c": {"n_neighbors": 5}}
    changes |= {"d": {"adapt_sweeps": None}, "e": {}}
    methods = pd.DataFrame({"method": list(changes), "estimator": "plc.PLCClassifier"}).assign(
        params=[base | change for change in changes.values()], scaling=["minmax"] * 5 + ["none"]
    )
    means = pd.DataFrame(0.8, [f"d{i}" for i in range(10)], list(changes)).assign(a=0.6)
    scores = scores_around(means, repeats=4)
    cycles = (scores["method"] == "d") & (scores["repeat"] > 0)
    scores = scores.assign(n_iter=np.where(cycles, 200, 6), converged=~cycles)
    made = report(Results(scores, methods=methods), "plc_ablation")
    settings = made.tables["ablation"].groupby("choice", sort=False)["setting"].agg(list)
    assert list(settings) == [
        ["0.5", "1", "4"],
        ["5", "variable"],
        ["minmax", "none"],
        ["5", "as printed"],
    ]
    assert "worse than the base across datasets: a." in made.summary
    assert "cycles in 75% of fits; with K held, in 0%" in made.summary
    assert list(verdicts(made).values()) == ["does not hold", "holds"]
    made.write(tmp_path)
    assert "Smoothing λ" in (tmp_path / "figures/ablation.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_reports_a_study_that_is_not_its_own(study, kind):
    assert "Of 2 methods on 2 datasets" in report(Results(study(["plc", "kda"], 2)), kind).summary


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_reports_a_study_in_which_everything_failed(study, kind, tmp_path):
    scores = study(["plc", "svm", "kda", "lda"], ["pima", "salmon"])
    made = report(Results(scores.assign(status="timeout", accuracy=np.nan, error=None)), kind)
    assert "80 of 80 fits failed or timed out" in made.summary
    made.write(tmp_path)
    assert "timed\xa0out" in (tmp_path / "tables/scores.md").read_text(encoding="utf-8")
