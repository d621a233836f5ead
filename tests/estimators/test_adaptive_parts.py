"""Each of adaptive PLC's fast paths, against a slow and obvious one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import approx_fprime, minimize
from scipy.spatial.distance import cdist
from scipy.special import expit, log_expit, softmax

from plc._adaptive import growth
from plc._adaptive.bins import Bins
from plc._adaptive.conjunctions import Conjunctions
from plc._adaptive.cuts import LEAF_CUT, PENALTY, add_gains
from plc._adaptive.edges import RIDGE, edge_weights
from plc._adaptive.intake import Rows
from plc._adaptive.metric import Examples, likelihood_gradient
from plc._adaptive.residuals import SHRINK, solve_residuals
from plc._adaptive.training import as_logits, gather
from plc._adaptive.tree_features import running_effects
from plc._adaptive.trend import Trend, newton_step
from plc._adaptive.vote import Vote, Voters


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


def test_metric_gradient_matches_finite_differences(rng):
    terms = rng.normal(size=(60, 3)).astype(np.float32)
    y = rng.integers(3, size=60).astype(np.int32)
    weights = rng.uniform(0.5, 2, size=60).astype(np.float32)
    units = np.arange(60) // 3

    def likelihood(flat):
        points = terms @ flat.reshape(3, 2)
        distances = np.sqrt(cdist(points, points, "sqeuclidean") + 1e-3)
        odds = weights * np.exp(-distances) * (units[:, None] != units)
        right = (odds * (y[:, None] == y)).sum(axis=1) / odds.sum(axis=1)
        return np.mean(weights * np.log(right + 0.01 / 3))

    matrix = rng.normal(size=(3, 2)).astype(np.float32)
    shares = np.full(3, 1 / 3, np.float32)
    gradient = likelihood_gradient(matrix, Examples(terms, y, weights, units), 60, shares)
    expected = approx_fprime(matrix.ravel().astype(float), likelihood)
    assert_allclose(gradient.ravel(), expected, atol=1e-4)


def test_votes_are_a_softmax_of_distances(rng):
    points, queries = rng.normal(size=(2, 500, 4))
    y = np.sort(rng.choice([0, 2], size=500))  # no voter is of class 1
    weights = rng.uniform(0.5, 2, size=500).astype(np.float32)
    distances = np.sqrt(cdist(queries, points, "sqeuclidean") + 1e-3)
    votes = softmax(np.log(weights) - distances, axis=1) @ np.eye(3)[y]
    voters = Voters(np.arange(500), points, y, weights)
    assert_allclose(voters.probabilities(queries, np.full(3, 1 / 3)), 0.997 * votes + 0.001, 1e-4)


def test_newton_steps_reach_the_penalized_maximum(rng):
    design = rng.normal(size=(80, 4))
    y = (design[:, 0] + rng.normal(size=80) > 0).astype(float)
    weights = rng.uniform(0.5, 2, size=80)
    penalties = np.array([0.01, 1, 2, 30])
    w = np.full(4, 5.0)
    for _ in range(12):
        newton_step(design, y, weights, w, penalties)
    assert_allclose(design.T @ (weights * (y - expit(design @ w))), penalties * w, atol=1e-8)


def test_running_effects_use_earlier_units_alone(rng):
    levels = rng.integers(4, size=50).astype(np.int32)
    residuals = rng.normal(size=(50, 2))
    weights = rng.uniform(0.5, 2, size=50).astype(np.float32)
    units = np.sort(rng.integers(20, size=50))

    def effect(rows):
        return weights[rows] @ residuals[rows] / (weights[rows].sum() + 2)

    running, final = running_effects(levels, 5, residuals, weights, units)
    earlier = [(levels == levels[i]) & (units < units[i]) for i in range(50)]
    assert_allclose(running, [effect(rows) for rows in earlier], atol=1e-6)
    assert_allclose(final, [effect(levels == level) for level in range(5)], atol=1e-6)


@pytest.mark.parametrize("n_rows", [9, 64, 203])
def test_gains_of_many_cuts_at_once(rng, n_rows):
    X = rng.integers(200, size=(300, 40), dtype=np.uint8)
    cuts = rng.integers(50, 150, size=32, dtype=np.uint8)
    members = rng.permutation(300)[:n_rows].astype(np.uint32)
    slopes = rng.normal(size=(300, 3)).astype(np.float32)
    curvatures = rng.uniform(0.2, 1, size=(300, 3)).astype(np.float32)

    def worth(rows):
        return slopes[rows, 1].sum() ** 2 / (curvatures[rows, 1].sum() + PENALTY)

    sides = (X[members, 5:37] <= cuts).T
    gains = [worth(members[left]) + worth(members[~left]) - worth(members) for left in sides]
    sums = np.ones((3, 32), np.float32)
    add_gains(X, members, 5, cuts, slopes, curvatures, 1, sums)
    assert_allclose(sums[2], 1 + np.array(gains), atol=1e-3)


@pytest.mark.parametrize("n_scores", [1, 3])
@pytest.mark.parametrize("grid", [False, True])
def test_each_leaf_takes_a_newton_step(rng, n_scores, grid):
    X = rng.integers(200, size=(400, 32), dtype=np.uint8)
    y = rng.integers(max(n_scores, 2), size=300).astype(np.int32)
    weights = rng.uniform(0.5, 2, size=300).astype(np.float32)
    before = rng.normal(size=(400, n_scores)).astype(np.float32)
    problem = growth.Problem(X, X.max(axis=0), y, weights, before.copy(), np.ones(1, np.uint64))
    nodes, _ = growth.grow(problem, 1, growth.Shape(4, grid), rate=0.5)

    def leaf(row):
        node = 0
        while nodes.cuts[node] != LEAF_CUT:
            node = nodes.lefts[node] + int(row[nodes.features[node]] > nodes.cuts[node])
        return node

    leaves = np.array([leaf(row) for row in X])
    chances = softmax(as_logits(before[:300]), axis=1)[:, -n_scores:]
    slopes = weights[:, None] * (np.eye(y.max() + 1)[y, -n_scores:] - chances)
    curvatures = weights[:, None] * chances * (1 - chances)
    together = leaves[:, None] == leaves[:300]
    steps = 0.5 * (together @ slopes) / (together @ curvatures + PENALTY)
    inner = nodes.cuts != LEAF_CUT
    n_distinct_cuts = len(set(zip(nodes.features[inner], nodes.cuts[inner], strict=True)))
    assert n_distinct_cuts == 4 if grid else n_distinct_cuts > 4
    assert_allclose(problem.scores, before + steps, atol=1e-4)


def test_held_out_scores_do_not_know_their_labels(rng):
    """On noise that is wide enough to be screened, with a category of many levels."""
    rows = Rows(rng.normal(size=(300, 600)), rng.integers(100, size=(300, 2), dtype=np.int32))
    data, _ = gather(rows, rng.integers(2, size=300), np.ones(300), None, rng)
    bins = Bins().fit(data.rows.numbers)
    views = bins.views(data.rows)
    trend = Trend().fit(data, bins, views)
    vote = Vote().fit(data, bins, views, rng, 1)
    trees = Conjunctions((growth.Shape(6, False),), max_crossings=1).fit(data, bins, views, rng, 1)
    assert np.corrcoef(trend.scores(views)[:, 0], data.y)[0, 1] > 0.5
    for held_out in trend.held_out, vote.held_out, trees.held_out[0]:
        assert np.corrcoef(held_out[:, 0], data.y)[0, 1] < 0.25
