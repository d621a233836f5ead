import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import approx_fprime, minimize
from scipy.spatial.distance import cdist
from scipy.special import expit, log_expit, softmax
from sklearn.metrics import log_loss

from plc import AdaptivePLCClassifier
from plc._adaptive.columns import Columns
from plc._adaptive.edges import RIDGE, edge_weights
from plc._adaptive.metric import Metric
from plc._adaptive.residuals import SHRINK, solve_residuals
from plc._adaptive.trend import Trend


def test_edge_weights_solve_their_constrained_problem(rng):
    rows, queries = rng.normal(size=(2, 300, 3))
    graph = np.argsort(cdist(queries, rows))[:, :24]
    for query, near, weights in zip(
        queries, rows[graph], edge_weights(rows, queries, graph, 0.8, 2), strict=True
    ):
        points = np.vstack([near, query])
        similarity = np.exp(-cdist(points, points, "sqeuclidean") / 0.8**2)
        system = np.pad(similarity[:-1, :-1] + RIDGE * np.eye(24), (0, 1), constant_values=1)
        system[-1, -1] = 0
        assert_allclose(weights, np.linalg.solve(system, similarity[-1])[:-1], atol=1e-10)


@pytest.mark.parametrize("smoothing", [0.02, 1.0])
def test_residuals_maximise_the_penalized_likelihood(blobs, rng, smoothing):
    (X, y), trend, seen = blobs(80), rng.normal(size=80), rng.random(80) < 0.8
    graph, W = np.argsort(cdist(X, X))[:, 1:9], np.zeros((80, 80))
    np.put_along_axis(W, graph, edge_weights(X, X, graph, 1.0, 1), axis=1)
    Q = smoothing * ((np.eye(80) - W).T @ (np.eye(80) - W) + SHRINK * np.eye(80))

    def negative(r):
        value = r @ Q @ r / 2 - seen @ log_expit((2 * y - 1) * (trend + r))
        return value, Q @ r - seen * (y - expit(trend + r))

    def solve(labels, **steps):
        columns = trend[:, None], labels[:, None], seen[:, None]
        return solve_residuals(sparse.csr_array(W), *columns, smoothing, **steps)[:, 0]

    best = minimize(negative, np.zeros(80), jac=True, tol=1e-12)
    assert_allclose(solve(y, steps=60), best.x, atol=1e-2)
    assert negative(solve(y))[0] - best.fun < 0.05 * (negative(np.zeros(80))[0] - best.fun)
    assert_array_equal(solve(np.where(seen, y, 1 - y)), solve(y))  # held-out labels never count


def test_metric_gradient_matches_finite_differences(blobs, rng):
    X, y = blobs(60, 3, 3)
    columns, priors = Columns(X, y), np.full(60, 1 / 3)
    Z, U = columns.views(X)
    metric = Metric(Z, columns.levels)

    def likelihood(theta):
        metric.theta = theta
        E = metric.embed(Z, U)
        odds = softmax(-cdist(E, E, "sqeuclidean") - 1e9 * np.eye(60), axis=1)
        return np.log(0.97 * (odds * (y[:, None] == y)).sum(axis=1) + 0.03 * priors).mean()

    theta = rng.normal(size=len(metric.theta)) / 5
    expected, metric.theta = approx_fprime(theta, likelihood), theta
    assert_allclose(metric.gradient(Z, metric._shift(Z, U), y, priors), expected, atol=1e-5)


def test_left_out_trend_does_not_know_its_labels(rng):
    X, y = rng.normal(size=(150, 60)), rng.integers(2, size=150)
    columns = Columns(X, y)
    trend = Trend(*columns.views(X), columns.levels, y[:, None] * 1.0, flat=False)
    assert ((trend.log_odds(*columns.views(X))[:, 0] > 0) == y).mean() > 0.7
    assert ((trend.left_out[:, 0] > 0) == y).mean() < 0.62


def test_each_column_may_have_its_own_unit(blobs):
    (X, y), units = blobs(120, 3), np.array([2.0**-20, 1, 2.0**20])
    expected = AdaptivePLCClassifier().fit(X, y).predict_proba(X)
    assert_allclose(AdaptivePLCClassifier().fit(X * units, y).predict_proba(X * units), expected)


def test_threads_do_not_change_the_model(blobs):
    X, y = blobs(2500, 4, 3)
    one, two = (AdaptivePLCClassifier(n_jobs=n).fit(X, y).predict_proba(X) for n in (1, 2))
    assert_allclose(one, two, atol=1e-12)


@pytest.mark.parametrize(
    ("part", "rule"),
    [
        ("learn_metric", lambda X: X[:, 0] * X[:, 1] > 0),
        ("trend", lambda X: np.sin(2.5 * X).sum(axis=1) > 0),
    ],
)
def test_a_part_earns_its_place(rng, part, rule):
    X, queries = rng.normal(size=(2, 500, 12))
    whole, without = (AdaptivePLCClassifier(**{part: on}).fit(X, rule(X)) for on in (True, False))
    assert whole.score(queries, rule(queries)) > without.score(queries, rule(queries)) + 0.1


def test_relevance_finds_the_signal_among_very_many_columns(rng):
    X = rng.normal(size=(80, 700))
    relevance = AdaptivePLCClassifier().fit(X, X[:, 650] > 0).feature_relevance_
    assert (relevance.argmax(), np.count_nonzero(relevance)) == (650, 500)
    assert relevance.sum() == pytest.approx(1)


def patients(rng, n_patients):
    """Eight similar rows each. One column in ten says a little about the patient's label."""
    centres = rng.normal(size=(n_patients, 10))
    sick = centres[:, 0] + rng.normal(size=n_patients) > 0.6
    patient = np.repeat(np.arange(n_patients), 8)
    return centres[patient] + rng.normal(size=(len(patient), 10)) / 10, sick[patient], patient


def test_groups_keep_a_patient_from_vouching_for_itself(rng):
    losses, gains = [], []
    for _ in range(4):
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
