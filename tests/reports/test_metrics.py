"""Every metric against scikit-learn's, also under the weights of a resample."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as peer
from sklearn.calibration import calibration_curve

from plc.reports import own_metric
from plc.reports.metrics import HIGHER, LOWER, METRICS, with_direction
from plc.reports.tally import Classes, Tally


def calibration_error(actual, probability):
    observed, predicted = calibration_curve(actual, probability, n_bins=10)
    sizes = np.bincount(np.searchsorted(np.linspace(0, 1, 11)[1:-1], probability))
    return np.average(np.abs(observed - predicted), weights=sizes[sizes > 0])


def expected(truth, labels, p, positive):
    classes = range(p.shape[1])

    def mean(score, values, over=None):
        chosen = over or (classes if positive is None else [positive])
        return np.mean([score(truth == c, values(c)) for c in chosen])

    return {
        "accuracy": peer.accuracy_score(truth, labels),
        "error_rate": peer.zero_one_loss(truth, labels),
        "balanced_accuracy": peer.balanced_accuracy_score(truth, labels),
        "auc": mean(peer.roc_auc_score, lambda c: p[:, c], [1] if len(classes) == 2 else classes),
        "log_loss": peer.log_loss(truth, p, labels=classes),
        "brier": peer.brier_score_loss(truth, p, labels=classes),
        "f1": mean(peer.f1_score, lambda c: labels == c),
        "mcc": peer.matthews_corrcoef(truth, labels),
        "kappa": peer.cohen_kappa_score(truth, labels),
        "average_precision": mean(peer.average_precision_score, lambda c: p[:, c]),
        "sensitivity": mean(peer.recall_score, lambda c: labels == c),
        "specificity": mean(partial(peer.recall_score, pos_label=False), lambda c: labels == c),
        "calibration_error": mean(calibration_error, lambda c: p[:, c]),
    }


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([(2, 0), (2, 1), (4, None), (3, 1)]))
def test_metrics_are_scikit_learns(seed, kind):
    n_classes, positive = kind
    rng = np.random.default_rng(seed)
    truths = np.array([rng.permutation(40) % n_classes for _ in range(2)])
    cells = rng.multinomial(7, np.full(n_classes, 1 / n_classes), size=(2, 40)) / 7  # ties, zeros
    weights = np.column_stack([np.ones(40), rng.integers(4, size=40)])
    classes = Classes(np.arange(n_classes), positive)
    tally = Tally(classes, truths, cells.argmax(axis=2), cells, weights=weights)
    for cell, resample in np.ndindex(2, 2):
        rows = np.repeat(np.arange(40), weights[:, resample].astype(int))
        p = cells[cell, rows]
        found = {name: metric.of(tally)[cell, resample] for name, metric in METRICS.items()}
        assert found == pytest.approx(expected(truths[cell, rows], p.argmax(axis=1), p, positive))


def test_a_class_that_a_split_lacks_takes_its_result_from_the_others():
    recalls = np.array([[1.0, 0.5, np.nan], [0.8, np.nan, np.nan], [0.6, 0.1, np.nan]])
    found = METRICS["balanced_accuracy"].combine(recalls)
    np.testing.assert_allclose(found, np.array([1.5, 1.1, 0.7]) / 3)


@pytest.mark.parametrize(
    ("function", "same_as", "sign"),
    [
        (partial(peer.f1_score, pos_label="a"), "f1", HIGHER),
        (peer.roc_auc_score, "auc", HIGHER),
        (peer.zero_one_loss, "error_rate", LOWER),
        (own_metric(peer.log_loss, needs="probabilities"), "log_loss", LOWER),
    ],
)
def test_a_function_gets_the_classes_names_and_finds_its_direction(function, same_as, sign):
    rng = np.random.default_rng(0)
    p = rng.dirichlet([1, 1], size=(1, 30))
    classes = Classes(np.array(["a", "B"]), positive=0)  # not in scikit-learn's order
    tally = Tally(classes, rng.integers(2, size=(1, 30)), p.argmax(axis=2), p)
    metric = with_direction(own_metric(function) if callable(function) else function, classes)
    assert metric.sign == sign
    assert metric.of(tally) == pytest.approx(METRICS[same_as].of(tally))
