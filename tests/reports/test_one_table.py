"""The report on one table, and the honesty of its intervals."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics as peer

from plc.reports import ReportSettings, Results, build_report, held_out
from plc.reports.held_out import HeldOut
from plc.reports.metrics import METRICS
from plc.reports.tally import Classes, Tally
from plc.reports.winner import correct

ACCURACY = METRICS["accuracy"]


def predictions(truth, probabilities, groups=None):
    """`probabilities` has those of the second class, by method."""
    classes = Classes(np.array(["well", "sick"]), positive=1)
    tallies = {
        name: Tally(classes, truth[None], (p[None] > 0.5) * 1, np.stack([1 - p, p], axis=1)[None])
        for name, p in probabilities.items()
    }
    rows = np.arange(len(truth))
    units = (rows, "rows") if groups is None else (groups, "groups")
    return HeldOut(("well", "sick"), rows, *units, tallies)


def winner_of(held):
    scores = pd.Series({name: ACCURACY.of(tally).item() for name, tally in held.tallies.items()})
    ranked = list(scores.sort_values(ascending=False).index)
    return correct(held, ACCURACY, ranked, scores.max(), alpha=0.05)


def test_the_best_of_twenty_guessers_is_corrected_to_chance(monkeypatch):
    monkeypatch.setattr(held_out, "MOST_RESAMPLES", 200)
    rng = np.random.default_rng(0)
    winners = [
        winner_of(predictions(np.arange(100) % 2, dict(enumerate(rng.random((20, 100))))))
        for _ in range(100)
    ]
    assert np.mean([winner.apparent for winner in winners]) > 0.58
    assert np.mean([winner.corrected.value for winner in winners]) == pytest.approx(0.5, abs=0.01)
    assert np.mean([w.corrected.low < 0.5 < w.corrected.high for w in winners]) >= 0.93


def test_intervals_resample_whole_groups():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(50), 9)
    truth, p = groups % 2, {"m": rng.random(50)[groups]}
    by_row, by_group = (winner_of(predictions(truth, p, g)).corrected for g in (None, groups))
    assert (by_group.high - by_group.low) / (by_row.high - by_row.low) == pytest.approx(3, rel=0.2)


@pytest.fixture(scope="module")
def rare():
    rng = np.random.default_rng(0)
    truth = (np.arange(500) < 40) * 1
    odds = {"sharp": 3 * truth - 3 + rng.normal(size=500), "dull": rng.normal(-3, 1.5, 500)}
    held = predictions(truth, {name: 1 / (1 + np.exp(-z)) for name, z in odds.items()})
    scores = pd.DataFrame(
        {"method": name, **{key: metric.of(tally).item() for key, metric in METRICS.items()}}
        for name, tally in held.tallies.items()
    ).assign(dataset="clinic", n_train=2000, n_test=500)
    about = {
        "dataset": "clinic", "n_rows": 2500, "n_features": 3, "class_counts": (2300, 200),
        "target": "outcome", "classes": {"well": 2300, "sick": 200}, "positive": "sick",
        "sampled_from": 0, "groups": None, "groups_divided": False, "redrawn": False,
        "untested": [],
    }  # fmt: skip
    return Results(scores, pd.DataFrame([about]), held_out={"clinic": held})


def test_the_opening_names_the_label_and_does_not_rest_on_accuracy(rare):
    first, *rest = build_report(rare, ReportSettings(reference="dull")).document.answer
    assert first.startswith("For predicting outcome in clinic, sharp ranks first of 2 methods")
    assert "95% interval" in first
    for phrase in "than always answering well (92.00%)", "Only 8% of the rows are sick", "AUC of":
        assert phrase in " ".join(rest)
    assert "Significantly worse: dull" in " ".join(rest)


def test_the_tables_are_those_of_scikit_learn(rare, tmp_path):
    report = build_report(rare)
    tally = rare.held_out["clinic"].tallies["sharp"]
    truth, labels, p = tally.truth[0], tally.labels[0], tally.probabilities[0, :, 1]
    tables = report.tables
    assert tables["confusion"]["rows"].round().tolist() == list(
        peer.confusion_matrix(truth, labels).ravel()
    )
    np.testing.assert_allclose(
        tables["classes"][["precision", "sensitivity", "f1"]].T,
        peer.precision_recall_fscore_support(truth, labels)[:3],
    )
    row = tables["thresholds"].set_index("threshold").loc[0.2]
    assert row["precision"] == pytest.approx(peer.precision_score(truth, p >= 0.2))
    assert row["precision_low"] < row["precision"] < row["precision_high"]
    dull = rare.held_out["clinic"].tallies["dull"].labels[0]
    assert set(tables["hard_rows"]["row"]) == set(
        np.flatnonzero((labels != truth) & (dull != truth))
    )

    report.write(tmp_path)
    assert {"roc.svg", "calibration.pdf"} < {file.name for file in tmp_path.glob("figures/*")}
    text = (tmp_path / "report.md").read_text()
    assert not [word for word in ("ean rank", "Friedman", "Wilcoxon") if word in text]
    assert text.index("confusion matrix") < text.index("## Error ratios")


def test_standard_errors_allow_for_the_overlap_and_do_not_vanish_with_repeats(study):
    errors = {}
    for repeats in 20, 2000:
        scores = study(methods=1, datasets=1, repeats=repeats)
        errors[repeats] = build_report(Results(scores)).tables["scores"]["standard_error"].item()
        assert errors[repeats] == pytest.approx(
            scores["accuracy"].std() * (1 / repeats + 1 / 4) ** 0.5
        )
    assert errors[2000] > errors[20] / 2


def test_an_opening_on_several_datasets_gives_the_size_of_each_lead(scores_around):
    means = pd.DataFrame({"a": [0.9, 0.8], "b": [0.8, 0.7], "c": [0.95, 0.85]}, ["x", "y"])
    scores = scores_around(means, n_test=10**8)
    summary = build_report(Results(scores), ReportSettings(reference="a")).summary
    assert "a leads b by 10.00 points. It trails c by 5.00 points." in summary
    assert "ahead of b on every dataset; behind c on every dataset" in summary


def test_a_flawless_record_is_not_taken_for_certainty():
    truth = np.arange(30) % 2
    found = winner_of(predictions(truth, {"m": truth * 1.0})).corrected
    assert (found.value, found.high) == (1, 1)
    assert found.low == pytest.approx(binomtest(30, 30).proportion_ci().low)
