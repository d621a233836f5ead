"""Splits, preparation, evaluation and scores, each against an obvious version."""

import pickle
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from plc.datasets import from_arrays
from plc.datasets.generators import normal_mixture
from plc.experiments import metrics
from plc.experiments.evaluate import Learner, evaluate
from plc.experiments.preprocess import prepare
from plc.experiments.splits import Protocol, Split

quick = settings(max_examples=20, deadline=None, derandomize=True)
class_sizes = st.lists(st.integers(3, 40), min_size=2, max_size=4)


def blobs(sizes, groups=None):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return from_arrays(np.random.default_rng(0).normal(y[:, None] * 2, size=(len(y), 2)), y, groups)


def masks(protocol, dataset, seed=0):
    return np.array([split.apply(dataset)[1] for split in protocol.splits(dataset, seed)])


def outcome(estimator, dataset, split=None, grid=None):
    learner = Learner(pickle.dumps((estimator, grid)), "minmax")
    return evaluate(
        dataset, learner, split or next(Protocol().splits(dataset, 0)), time.process_time
    )


@quick
@given(class_sizes, st.integers(0, 99))
def test_holdout_tests_a_fifth_of_each_class(sizes, seed):
    dataset = blobs(sizes)
    tests = masks(Protocol(repeats=3), dataset, seed)
    for test in tests:
        assert np.bincount(dataset.y[test]).tolist() == [round(size / 5) for size in sizes]
    np.testing.assert_array_equal(masks(Protocol(repeats=5), dataset, seed)[:3], tests)


@quick
@given(class_sizes)
def test_kfold_tests_each_row_once_a_repeat_in_even_folds(sizes):
    dataset = blobs(sizes)
    tests = masks(Protocol("kfold", repeats=2, folds=3), dataset)
    assert (tests.reshape(2, 3, -1).sum(axis=1) == 1).all()
    counts = np.array([np.bincount(dataset.y[test]) for test in tests])
    assert np.ptp(counts, axis=0).max() <= 1


@pytest.mark.parametrize("name", ["holdout", "kfold"])
def test_a_group_stays_on_one_side(name):
    dataset = blobs([30, 30], groups=np.arange(60) // 3)
    for test in masks(Protocol(name, repeats=4), dataset):
        assert set(dataset.groups[test]).isdisjoint(dataset.groups[~test])
        assert np.bincount(dataset.y[test]).tolist() == [6, 6]


def test_the_kernel_papers_protocol():
    protocol = Protocol(repeats=9, test_fraction=0.5, stratify=False, redraw=True)
    table = blobs([50, 50])
    tests = masks(protocol, table)
    assert set(tests.sum(axis=1)) == {50}
    assert len({table.y[test].sum() for test in tests}) > 1

    mixture = normal_mixture(np.random.default_rng(0), [[[0]], [[1]]], [[1]], 100)
    draws = [split.apply(mixture) for split in protocol.splits(mixture, 0)]
    assert len({draw.digest for draw, _ in draws}) == 9
    assert {tuple(np.bincount(draw.y[test])) for draw, test in draws} == {(50, 50)}


@pytest.mark.parametrize(
    ("scaling", "scaler"), [("minmax", MinMaxScaler), ("standard", StandardScaler)]
)
def test_preparation_is_scikit_learns_fitted_on_the_training_rows(scaling, scaler):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=40), "b": 0.1, "c": rng.choice(list("xyz"), 40)})
    table.loc[::7, "a"], table.loc[3, "c"] = np.nan, "rare"
    dataset = from_arrays(table, np.arange(40) % 2)
    table = dataset.to_frame()
    test = ((table["a"] > 1) | (table["c"] == "rare")).to_numpy()
    expected = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), scaler()), ["a", "b"]),
        (OneHotEncoder(handle_unknown="ignore"), ["c"]),
    ).fit(table[~test])
    for found, rows in zip(prepare(dataset, test, scaling), (~test, test), strict=True):
        np.testing.assert_allclose(found, expected.transform(table[rows]), atol=1e-12)
    pd.testing.assert_frame_equal(prepare(dataset, test, "raw")[1], table[test])


def test_a_grid_is_tuned_without_the_test_labels():
    dataset = blobs([30, 30])
    split = next(Protocol().splits(dataset, 0))
    _, test = split.apply(dataset)
    flipped = replace(dataset, y=np.where(test, 1 - dataset.y, dataset.y))
    useless, grid = KNeighborsClassifier(48), {"n_neighbors": [38, 5]}
    tuned = [outcome(useless, data, split, grid).probabilities for data in (dataset, flipped)]
    np.testing.assert_array_equal(*tuned)
    np.testing.assert_array_equal(tuned[0], outcome(KNeighborsClassifier(5), dataset).probabilities)


def test_each_cell_seeds_nested_estimators():
    dataset, estimator = blobs([30, 30]), make_pipeline(BaggingClassifier(LogisticRegression(), 2))
    test = np.arange(60) % 4 == 0
    a, b, c = (
        outcome(estimator, dataset, Split.of(dataset, test, s)).probabilities for s in (1, 1, 2)
    )
    assert (a == b).all()
    assert (a != c).all()


def test_scores_have_a_column_for_each_class_of_the_dataset():
    dataset = blobs([20, 2, 20])
    split = Split.of(dataset, (dataset.y == 1) | (np.arange(42) % 5 == 0), 0)
    probabilities = outcome(LogisticRegression(), dataset, split).probabilities
    assert (probabilities > 0).all(axis=0).tolist() == [True, False, True]
    margins = outcome(RidgeClassifier(), dataset, split)
    assert margins.probabilities is None
    np.testing.assert_array_equal(margins.decisions.argmax(axis=1), margins.labels)


def test_a_regressor_fails_by_name():
    assert "one of the training labels" in outcome(LinearRegression(), blobs([9, 9])).message


@pytest.mark.filterwarnings("ignore:y_pred contains classes not in y_true")
@pytest.mark.parametrize(("n_classes", "n_present"), [(2, 2), (4, 4), (4, 3), (2, 1)])
def test_metrics_are_scikit_learns_also_when_a_class_is_absent(n_classes, n_present):
    rng, classes = np.random.default_rng(0), range(n_classes)
    truths = rng.integers(n_present, size=(3, 40))
    cells = rng.multinomial(5, np.full(n_classes, 1 / n_classes), size=(3, 40)) / 5  # ties, zeros
    found = metrics.label_scores(truths, cells.argmax(axis=2), n_classes)
    found |= metrics.probability_scores(truths, cells)
    for cell, (truth, p) in enumerate(zip(truths, cells, strict=True)):
        areas = [reference.roc_auc_score(truth == c, p[:, c]) for c in set(truth) if n_present > 1]
        expected = {
            "n_errors": reference.zero_one_loss(truth, p.argmax(axis=1), normalize=False),
            "accuracy": reference.accuracy_score(truth, p.argmax(axis=1)),
            "balanced_accuracy": reference.balanced_accuracy_score(truth, p.argmax(axis=1)),
            "auc": np.mean(areas or np.nan),
            "log_loss": reference.log_loss(truth, p, labels=classes),
            "brier": reference.brier_score_loss(truth, p, labels=classes),
        }
        assert {name: found[name][cell] for name in found} == pytest.approx(expected, nan_ok=True)
