import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax

from plc.baselines import (
    KernelDiscriminantClassifier,
    LinearDiscriminantClassifier,
    ParzenClassifier,
    QuadraticDiscriminantClassifier,
)
from plc.baselines._bandwidths import lscv

LOW_DIMENSIONAL = ["mix2d", "salmon", "bin3d", "tri3d"]


def assert_same_matrices(actual, expected, tolerance):
    for ours, theirs in zip(actual, np.array(expected), strict=True):
        assert np.linalg.norm(ours - theirs) < tolerance * np.linalg.norm(theirs)


@pytest.mark.parametrize("name", [*LOW_DIMENSIONAL, "bin10d"])
def test_lda_and_qda_match_mass(reference, inputs, name):
    (X, y, queries), expected = inputs(name), reference("lda_qda")[name]
    for key, model in (
        ("lda", LinearDiscriminantClassifier()),
        ("qda", QuadraticDiscriminantClassifier()),
    ):
        assert_allclose(
            model.fit(X, y).predict_proba(queries), expected[f"{key}_posterior"], atol=1e-9
        )


@pytest.mark.parametrize("name", LOW_DIMENSIONAL)
def test_normal_scale_and_given_matrices_match_ks(reference, inputs, name):
    (X, y, queries), expected = inputs(name), reference("kda")[name]["normal_scale"]
    joint = np.bincount(y) * np.array(expected["test_density"])
    for bandwidth in "normal_scale", expected["H"]:
        model = KernelDiscriminantClassifier(bandwidth).fit(X, y)
        assert_same_matrices(model.bandwidths_, expected["H"], 1e-12)
        assert_allclose(
            model.predict_proba(queries), joint / joint.sum(axis=1)[:, None], atol=1e-11
        )
        assert_array_equal(model.predict(queries), expected["test_pred"])


@pytest.mark.parametrize("name", LOW_DIMENSIONAL)
def test_plug_in_matches_the_reference_in_any_column_order(reference, inputs, name):
    (X, y, _), expected = inputs(name), reference("kda")[name]["plugin"]
    model = KernelDiscriminantClassifier()
    assert_same_matrices(model.fit(X, y).bandwidths_, expected, 1e-5)
    assert_same_matrices(model.fit(X[:, ::-1], y).bandwidths_[:, ::-1, ::-1], expected, 1e-5)


@pytest.mark.parametrize("name", LOW_DIMENSIONAL)
def test_diagonal_plug_in_matches_ks(reference, inputs, name):
    (X, y, _), expected = inputs(name), reference("kda")[name]["plugin_diagonal"]
    tolerance = 0.2 if X.shape[1] == 2 else 5e-4  # the defect of its 2-D pilot
    model = KernelDiscriminantClassifier("plugin_diagonal").fit(X, y)
    assert_same_matrices(model.bandwidths_, expected, tolerance)


@pytest.mark.parametrize("name", LOW_DIMENSIONAL)
def test_cross_validation_matches_ks(reference, inputs, name):
    (X, y, _), expected = inputs(name), reference("kda")[name]["lscv"]
    model = KernelDiscriminantClassifier("lscv").fit(X, y)
    normal = KernelDiscriminantClassifier("normal_scale").fit(X, y).bandwidths_
    for g, (H, criterion) in enumerate(
        zip(np.array(expected["H"]), expected["criterion"], strict=True)
    ):
        assert lscv(X[y == g], H)[0] == pytest.approx(criterion, rel=1e-9)
        ours = model.bandwidths_[g]
        if name == "mix2d":  # the others have several minima, and ks lets some collapse
            assert_same_matrices([ours], [H], 1e-2)
        assert lscv(X[y == g], ours)[0] < lscv(X[y == g], normal[g])[0]


def test_cross_validation_does_not_collapse_on_ties(rng):
    X, y = rng.integers(4, size=(200, 2)), rng.integers(2, size=200)
    assert (
        np.linalg.eigvalsh(KernelDiscriminantClassifier("lscv").fit(X, y).bandwidths_).min() > 1e-3
    )


@pytest.mark.parametrize("d", [1, 20, 100])
def test_parzen_equals_a_direct_log_sum_exp(blobs, d):
    (X, y), (queries, _) = blobs(2500, d), blobs(1200, d)
    queries[::2] *= 100
    width = np.sqrt(X.var(axis=0, ddof=1).mean()) * (4 / ((2 * d + 1) * len(X))) ** (1 / (d + 4))
    exponents = -cdist(queries, X, "sqeuclidean") / (2 * width**2)
    expected = softmax(
        np.column_stack([logsumexp(exponents[:, y == g], axis=1) for g in (0, 1)]), axis=1
    )
    for model in ParzenClassifier(n_jobs=2), KernelDiscriminantClassifier(width**2 * np.eye(d)):
        assert_allclose(model.fit(X, y).predict_proba(queries), expected, atol=1e-8)


@pytest.mark.parametrize(
    ("bandwidth", "message"),
    [("ucv", "one of auto"), (np.eye(3), "shape"), ([[1, 2], [2, 1]], "positive definite")],
)
def test_bad_bandwidths_are_named(blobs, bandwidth, message):
    with pytest.raises(ValueError, match=f"bandwidth.*{message}"):
        KernelDiscriminantClassifier(bandwidth).fit(*blobs())
