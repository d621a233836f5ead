import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsTransformer
from sklearn.pipeline import make_pipeline

from plc import PLCClassifier


def nearest(X):
    distances = cdist(X, X)
    return np.argsort(distances)[:, 1:], np.sort(distances)[:, 1:]


@pytest.mark.parametrize(("smoothing", "k"), [(0.3, 3), (1.0, 5), (4.0, 11)])
def test_fixed_k_maximises_equation_5(blobs, smoothing, k):
    X, y = blobs(50)
    graph = nearest(X)[0][:, :k]
    sign = 2.0 * y - 1

    def negative_j(own):
        first = (1 - y) + sign * own
        gaps = first[:, None] - first[graph]
        slope = gaps.sum(axis=1) - np.bincount(graph.ravel(), gaps.ravel(), len(y))
        value = smoothing * np.square(gaps).sum() / k - np.log(own).sum()
        return value, 2 * smoothing / k * sign * slope - 1 / own

    options = {"ftol": 0, "gtol": 1e-10}
    best = minimize(
        negative_j, np.full(50, 0.5), jac=True, bounds=[(1e-9, 1)] * 50, options=options
    )
    model = PLCClassifier(smoothing, k).fit(X, y)
    assert_allclose(model.posteriors_[np.arange(50), y], best.x, atol=1e-6)
    assert model.objective_ == pytest.approx(-best.fun / 50)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_variable_k_follows_the_paper_step_by_step(blobs, n_classes):
    (X, y), (queries, _), sizes = (
        blobs(70, 2, n_classes),
        blobs(40, 2, n_classes),
        np.arange(3, 26, 2),
    )
    graph, distances = nearest(X)
    P, K = np.full((70, n_classes), 1 / n_classes), np.full(70, 5)

    def errors(m):
        return np.array([1 - P[graph[m, :k], y[m]].mean() for k in sizes])

    model = PLCClassifier(tol=1e-4).fit(X, y)
    for sweep in range(model.n_iter_):
        for m in np.argsort(np.square(distances[:, :25]).sum(axis=1)):
            around = [*graph[m, : K[m]], *(i for i in range(70) if m in graph[i, : K[i]])]
            mean, h = P[around].mean(axis=0), y[m]
            own = min(mean[h] / 2 + np.sqrt(mean[h] ** 2 + 2 * K[m] / len(around)) / 2, 1)
            P[m] = (1 - own) * mean / (1 - mean[h]) if own < 1 else 0
            P[m, h] = own
            if sweep < 5:
                K[m] = sizes[errors(m).round(12).argmin()]
    assert_array_equal(model.n_neighbors_, K)
    assert_allclose(model.posteriors_, P, atol=1e-12)

    E, expected = np.array([errors(m) for m in range(70)]), []
    for row in np.argsort(cdist(queries, X)):
        local = E[row[:3]].mean(axis=0).round(12)
        k = sizes[local.argmin() if local.min() < E.mean() else E.mean(axis=0).argmin()]
        expected.append(P[row[:k]].mean(axis=0))
    assert_allclose(model.predict_proba(queries), expected, atol=1e-12)


def test_the_printed_iteration_cycles_and_the_default_does_not(rng):
    X, y = rng.normal(size=(400, 2)), rng.integers(2, size=400)
    assert PLCClassifier(tol=0.01).fit(X, y).n_iter_ < 15
    with pytest.warns(ConvergenceWarning):
        printed = PLCClassifier(tol=0.01, adapt_sweeps=None, max_iter=100).fit(X, y)
    assert (printed.n_iter_, printed.converged_) == (100, False)


@pytest.mark.parametrize("smoothing", [1.0, "auto"])
def test_every_form_of_input_gives_the_same_model(blobs, smoothing):
    (X, y), (queries, _) = blobs(90, 3), blobs(30, 3)
    expected = PLCClassifier(smoothing).fit(X, y).predict_proba(queries)
    graph = KNeighborsTransformer(n_neighbors=60).fit(X)
    for metric, train, test in [
        ("euclidean", sparse.csr_array(X), sparse.csr_array(queries)),
        ("euclidean", X, sparse.csc_matrix(queries)),
        (lambda a, b: np.hypot.reduce(a - b), X, queries),
        ("precomputed", cdist(X, X), cdist(queries, X)),
        ("precomputed", graph.transform(X), graph.transform(queries)),
    ]:
        model = PLCClassifier(smoothing, metric=metric).fit(train, y)
        assert_allclose(model.predict_proba(test), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("metric", "params"), [("cosine", {}), ("cityblock", {}), ("minkowski", {"p": 3})]
)
def test_named_metrics(rng, metric, params):
    X, y = rng.normal(size=(80, 4)), rng.integers(2, size=80)
    named = PLCClassifier(metric=metric, metric_params=params).fit(X, y)
    given = PLCClassifier(metric="precomputed").fit(cdist(X, X, metric, **params), y)
    assert_allclose(named.posteriors_, given.posteriors_, atol=1e-12)


def test_precomputed_input_is_cross_validated(blobs):
    X, y = blobs(100)
    expected = cross_val_score(PLCClassifier(), X, y)
    model = PLCClassifier(metric="precomputed")
    assert_array_equal(cross_val_score(model, cdist(X, X), y), expected)
    pipeline = make_pipeline(KNeighborsTransformer(n_neighbors=25), model)
    assert_array_equal(cross_val_score(pipeline, X, y), expected)


def test_bad_precomputed_input_is_named(blobs):
    X, y = blobs()
    for data, message in [
        (KNeighborsTransformer(n_neighbors=5).fit_transform(X), "needs 25 neighbours.*with 5"),
        (np.abs(X), "square"),
        (-cdist(X, X), "Negative"),
    ]:
        with pytest.raises(ValueError, match=message):
            PLCClassifier(metric="precomputed").fit(data, y)


def test_strings():
    words = ["a" * n for n in (1, 2, 3, 4, 11, 12, 13, 14)]
    model = PLCClassifier(n_neighbors=3, metric=lambda a, b: abs(len(a) - len(b)))
    model.fit(words, ["short"] * 4 + ["long"] * 4)
    assert model.predict(["bb", "b" * 20]).tolist() == ["short", "long"]
    with pytest.raises(ValueError, match="strings"):
        model.predict([[1.0]])


def test_auto_smoothing_does_not_see_its_own_labels(rng):
    # A leak would favour the least smoothing, which memorises the labels.
    X, y = rng.normal(size=(600, 2)), rng.integers(2, size=600)
    assert PLCClassifier("auto", 5).fit(X, y).smoothing_ == 16
    assert PLCClassifier("auto", 5).fit(X, np.sin(4 * X).prod(axis=1) > 0).smoothing_ <= 1
