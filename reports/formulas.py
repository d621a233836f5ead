"""Each metric as a formula of a tally.

A formula gives values by cell, resample and part. A metric that averages over classes has a part
for each, which is NaN where the test rows lack that class. Any other has one part.
"""

import numpy as np
from numpy.typing import NDArray

from plc.reports.tally import Tally, ratio

CALIBRATION_BINS = 10  # of equal width, as is customary


def accuracy(t: Tally) -> NDArray:
    return ratio(t.hits.sum(axis=-1, keepdims=True), t.size)


def error_rate(t: Tally) -> NDArray:
    return 1 - accuracy(t)


def recall(t: Tally) -> NDArray:
    return ratio(t.hits, t.actual)


def sensitivity(t: Tally) -> NDArray:
    return recall(t)[..., t.classes.of_interest]


def specificity(t: Tally) -> NDArray:
    false_alarms = t.predicted - t.hits
    return 1 - ratio(false_alarms, t.size - t.actual)[..., t.classes.of_interest]


def f1(t: Tally) -> NDArray:
    by_class = ratio(2 * t.hits, t.actual + t.predicted)
    return np.where(t.actual > 0, by_class, np.nan)[..., t.classes.of_interest]


def mcc(t: Tally) -> NDArray:
    """Gorodkin's form for any number of classes. A constant prediction scores 0."""
    truth_spread = t.size**2 - _dot(t.actual, t.actual)
    prediction_spread = t.size**2 - _dot(t.predicted, t.predicted)
    return ratio(_beyond_chance(t), np.sqrt(truth_spread * prediction_spread), undefined=0.0)


def kappa(t: Tally) -> NDArray:
    return ratio(_beyond_chance(t), t.size**2 - _dot(t.actual, t.predicted), undefined=0.0)


def auc(t: Tally) -> NDArray:
    """Mann and Whitney's statistic for each class against the rest. A tie counts half."""
    labels = [1] if len(t.classes) == 2 else range(len(t.classes))
    areas = []
    for label in labels:
        ranking = t.ranking(label)
        outranked_by = ranking.negatives.cumsum(axis=1) - ranking.negatives / 2
        wrong_pairs = (ranking.positives * outranked_by).sum(axis=1)
        n_positives = t.actual[..., label]
        areas.append(1 - ratio(wrong_pairs, n_positives * (t.size[..., 0] - n_positives)))
    return np.stack(areas, axis=-1)


def average_precision(t: Tally) -> NDArray:
    """The mean, over a class's rows, of the precision at that row's score."""
    means = []
    for label in t.classes.of_interest:
        ranking = t.ranking(label)
        hits = ranking.positives.cumsum(axis=1)
        precision = ratio(hits, hits + ranking.negatives.cumsum(axis=1), undefined=0.0)
        means.append(ratio((ranking.positives * precision).sum(axis=1), t.actual[..., label]))
    return np.stack(means, axis=-1)


def log_loss(t: Tally) -> NDArray:
    assert t.probabilities is not None
    given = t.probabilities[t.membership].reshape(t.truth.shape)
    return t.mean(-np.log(given.clip(np.finfo(float).eps, 1)))


def brier(t: Tally) -> NDArray:
    """With two classes it is halved, to the usual range of 0 to 1."""
    squares = t.mean(np.square(t.probabilities - t.membership).sum(axis=-1))
    return squares / 2 if len(t.classes) == 2 else squares


def calibration_error(t: Tally) -> NDArray:
    """The mean gap between a class's probability and its frequency, over bins of probability."""
    assert t.probabilities is not None
    errors = []
    for label in t.classes.of_interest:
        probability = t.probabilities[..., label]
        in_bin = probability_bins(probability)[..., None] == np.arange(CALIBRATION_BINS)
        excess = probability - t.membership[..., label]
        gaps = t.total(in_bin * excess[..., None])
        errors.append(ratio(np.abs(gaps).sum(axis=-1), t.size[..., 0]))
    return np.stack(errors, axis=-1)


def probability_bins(probabilities: NDArray) -> NDArray:
    inner_edges = np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1]
    return np.searchsorted(inner_edges, probabilities)


def _beyond_chance(t: Tally) -> NDArray:
    """The agreements less those expected by chance, times the number of rows."""
    return t.hits.sum(axis=-1, keepdims=True) * t.size - _dot(t.actual, t.predicted)


def _dot(left: NDArray, right: NDArray) -> NDArray:
    return (left * right).sum(axis=-1, keepdims=True)
