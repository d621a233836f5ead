"""What adaptive PLC learns, and where it must not be fooled."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

from plc import AdaptivePLCClassifier

NO_PARTS = {
    "trend": False,
    "learn_metric": False,
    "graph": False,
    "depths": None,
    "grid_depths": None,
}


def noisy_line(rng, n_rows, offset=0.0):
    X = rng.normal(size=(n_rows, 6))
    return X, rng.random(n_rows) < expit(X[:, 0] + offset)


def test_each_column_may_have_its_own_unit(blobs):
    X, y = blobs(120, 3)
    units = np.array([2.0**-600, 1, 2.0**600])
    expected = AdaptivePLCClassifier().fit(X, y).predict_proba(X)
    assert_allclose(AdaptivePLCClassifier().fit(X * units, y).predict_proba(X * units), expected)


def test_threads_do_not_change_the_model(blobs):
    X, y = blobs(300, 4, 3)
    queries = np.tile(X, (8, 1))
    one, two = (AdaptivePLCClassifier(n_jobs=n).fit(X, y).predict_proba(queries) for n in (1, 2))
    assert_allclose(one, two, atol=1e-12)


@pytest.mark.parametrize(
    ("part", "rule"),
    [
        ("trend", lambda X: np.sin(2.5 * X).sum(axis=1) > 0),
        ("learn_metric", lambda X: X[:, 0] * X[:, 1] > 0),
        ("depths", lambda X: (X[:, 0] > 0.3) ^ (X[:, 1] > -0.5)),
        ("grid_depths", lambda X: (X[:, 0] > 0.3) ^ (X[:, 1] > -0.5)),
        ("graph", lambda X: X.sum(axis=1) > 0),
    ],
)
def test_a_part_learns_by_itself(rng, part, rule):
    X, queries = rng.normal(size=(2, 500, 8))
    parts = {name: off for name, off in NO_PARTS.items() if name != part}
    assert AdaptivePLCClassifier(**parts).fit(X, rule(X)).score(queries, rule(queries)) > 0.85


def test_without_any_part_the_class_shares_remain(blobs):
    X, _ = blobs(100)
    model = AdaptivePLCClassifier(**NO_PARTS)
    assert_allclose(model.fit(X, np.arange(100) < 30).predict_proba(X)[:, 1], 0.3, atol=1e-3)


def test_importances_find_the_signal_among_very_many_columns(rng):
    X = rng.normal(size=(80, 700))
    model = AdaptivePLCClassifier().fit(X, X[:, 650] > 0)
    assert model.feature_importances_.argmax() == 650
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert_array_equal(model.feature_relevance_, model.feature_importances_)


def test_wide_noise_gives_no_confidence(rng):
    X, queries = rng.normal(size=(2, 100, 2000))
    y = np.arange(100) % 2
    proba = AdaptivePLCClassifier().fit(X, y).predict_proba(queries)
    assert log_loss(y, proba) < 0.74
    assert proba.max() < 0.9


def test_repeating_every_row_changes_nothing(rng):
    X, y = noisy_line(rng, 200)
    expected = AdaptivePLCClassifier().fit(X, y).predict_proba(X)
    tripled = AdaptivePLCClassifier().fit(np.tile(X, (3, 1)), np.tile(y, 3))
    assert_allclose(tripled.predict_proba(X), expected)


def test_oversampling_keeps_the_ranking(rng):
    X, y = noisy_line(rng, 600, offset=-2.5)
    queries, truth = noisy_line(rng, 3000, offset=-2.5)
    rows = np.append(np.arange(600), rng.choice(np.flatnonzero(y), 480))
    plain = AdaptivePLCClassifier().fit(X, y).decision_function(queries)
    balanced = AdaptivePLCClassifier().fit(X[rows], y[rows]).decision_function(queries)
    assert roc_auc_score(truth, balanced) > roc_auc_score(truth, plain) - 0.03
    assert np.mean(balanced - plain) > 1.5


def test_twins_speak_where_rows_repeat(rng):
    distinct = rng.normal(size=(200, 5))
    labels = rng.integers(2, size=200)
    drawn = rng.integers(200, size=500)
    model = AdaptivePLCClassifier().fit(distinct[drawn], labels[drawn])
    assert model.score(distinct[drawn], labels[drawn]) > 0.95
    assert model.predict_proba(rng.normal(size=(100, 5))).max() < 0.8


def test_copies_by_chance_all_count(rng):
    X = rng.integers(2, size=(1000, 3))
    chances = np.where(X.sum(axis=1) % 2, 0.85, 0.15)
    model = AdaptivePLCClassifier().fit(X, rng.random(1000) < chances)
    assert_allclose(model.predict_proba(X)[:, 1], chances, atol=0.1)


def test_a_small_design_repeated_evenly_is_learned():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (25, 1))
    y = X[:, 0] ^ X[:, 1]
    assert log_loss(y, AdaptivePLCClassifier().fit(X, y).predict_proba(X)) < 0.1


def test_sharp_rules_are_found(rng):
    X, queries = rng.normal(size=(2, 1000, 8))

    def rule(X):
        left = np.where(X[:, 1] > 0.4, X[:, 2] > -0.3, X[:, 3] < 0.2)
        right = np.where(X[:, 4] > -0.5, X[:, 5] > 0.6, X[:, 6] < 0)
        return np.where(X[:, 0] > 0.1, left, right)

    model = AdaptivePLCClassifier().fit(X, rule(X) ^ (rng.random(1000) < 0.05))
    assert model.score(queries, rule(queries)) > 0.94


def test_crossings_learn_pairs_of_large_categories(rng):
    codes = rng.integers(20, size=(2000, 2))
    y = rng.integers(2, size=(20, 20))[codes[:, 0], codes[:, 1]]
    X = pd.DataFrame(codes).astype("category").assign(noise=rng.random(2000)).rename(columns=str)
    trees = AdaptivePLCClassifier(**NO_PARTS).set_params(depths=2)
    assert trees.fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]) > 0.9
    trees.set_params(max_crossings=0)
    assert trees.fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]) < 0.7


def test_many_classes(rng):
    centres = 3 * rng.normal(size=(40, 6))
    y = np.arange(400) % 40
    X, queries = centres[y] + rng.normal(size=(2, 400, 6))
    assert AdaptivePLCClassifier(graph=False).fit(X, y).score(queries, y) > 0.9


def test_class_weights_multiply_the_odds(rng):
    X, y = noisy_line(rng, 200, offset=-1)
    plain = AdaptivePLCClassifier().fit(X, y).decision_function(X)
    for given, factor in ({True: 4}, 4), ("balanced", np.sum(~y) / np.sum(y)):
        weighted = AdaptivePLCClassifier(class_weight=given).fit(X, y)
        assert_allclose(weighted.decision_function(X), plain + np.log(factor))


def test_heavier_rows_decide(rng):
    X, y = noisy_line(rng, 400)
    y = X[:, 0] > 0
    trusted = np.arange(400) % 2 == 0
    model = AdaptivePLCClassifier().fit(X, y == trusted, sample_weight=np.where(trusted, 1, 0.01))
    assert model.score(X[trusted] + 1e-3, y[trusted]) > 0.95
    with pytest.raises(ValueError, match="sample_weight must not be negative"):
        model.fit(X, y, sample_weight=X[:, 0])


def patients(rng, n_patients):
    """Eight similar rows each. One column in ten says a little about the patient's label."""
    centres = rng.normal(size=(n_patients, 10))
    sick = centres[:, 0] + rng.normal(size=n_patients) > 0.6
    patient = np.repeat(np.arange(n_patients), 8)
    return centres[patient] + rng.normal(size=(len(patient), 10)) / 10, sick[patient], patient


def test_groups_keep_a_patient_from_vouching_for_itself(rng):
    losses, gains = [], []
    for _ in range(3):
        X, y, patient = patients(rng, 60)
        queries, truth, _ = patients(rng, 200)
        grouped = AdaptivePLCClassifier().fit(X, y, groups=patient)
        ungrouped = AdaptivePLCClassifier().fit(X, y)
        losses.append([log_loss(truth, m.predict_proba(queries)) for m in (grouped, ungrouped)])
        gains.append(grouped.score(queries, truth) - np.mean(~truth))
    with_groups, without = np.mean(losses, axis=0)
    assert with_groups < 0.65 < without
    assert np.mean(gains) > 0


def test_groups_may_have_any_names_and_number(rng):
    X, y, patient = patients(rng, 12)
    expected = AdaptivePLCClassifier().fit(X, y, groups=patient).predict_proba(X)
    renamed = AdaptivePLCClassifier().fit(X, y, groups=(99 - patient).astype(str))
    assert_array_equal(renamed.predict_proba(X), expected)
    for few in np.zeros(len(y)), y:
        assert np.isfinite(AdaptivePLCClassifier().fit(X, y, groups=few).predict_proba(X)).all()
    with pytest.raises(ValueError, match="groups"):
        AdaptivePLCClassifier().fit(X, y, groups=patient[1:])
