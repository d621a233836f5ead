"""Scores from stored predictions, for many cells of one size at once.

The arguments have a row per cell. scikit-learn's functions give the same values, at a
millisecond a call.
"""

import numpy as np
from scipy.stats import rankdata


def label_scores(truth: np.ndarray, labels: np.ndarray, n_classes: int) -> dict[str, np.ndarray]:
    """Balanced accuracy is the mean recall over the classes that the test part has."""
    member, right = truth[..., None] == np.arange(n_classes), truth == labels
    recall = _ratio((member & right[..., None]).sum(axis=1), member.sum(axis=1))
    return {
        "n_errors": (~right).sum(axis=1),
        "accuracy": right.mean(axis=1),
        "balanced_accuracy": _mean_where_defined(recall),
    }


def auc(truth: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Mann and Whitney's statistic for each class against the rest, averaged."""
    member = truth[..., None] == np.arange(values.shape[-1])
    if values.shape[-1] == 2:
        member, values = member[..., 1:], values[..., 1:]
    positives = member.sum(axis=1)
    wins = (rankdata(values, axis=1) * member).sum(axis=1) - positives * (positives + 1) / 2
    return _mean_where_defined(_ratio(wins, positives * (truth.shape[1] - positives)))


def probability_scores(truth: np.ndarray, probabilities: np.ndarray) -> dict[str, np.ndarray]:
    """With two classes the Brier score is halved, to the usual range of 0 to 1."""
    member = truth[..., None] == np.arange(probabilities.shape[-1])
    given = probabilities[member].reshape(truth.shape).clip(np.finfo(float).eps, 1)
    squares = ((probabilities - member) ** 2).sum(axis=2).mean(axis=1)
    return {
        "auc": auc(truth, probabilities),
        "log_loss": -np.log(given).mean(axis=1) + 0.0,
        "brier": squares / 2 if probabilities.shape[-1] == 2 else squares,
    }


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0)


def _mean_where_defined(values: np.ndarray) -> np.ndarray:
    return _ratio(np.nansum(values, axis=1), (~np.isnan(values)).sum(axis=1))
