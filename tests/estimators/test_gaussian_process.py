import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer

from plc.baselines import EPClassifier


@pytest.mark.parametrize("case", range(15))
def test_matches_gpml(reference, inputs, case):
    expected = reference("ep")[case]
    X, y, queries = inputs(expected["data"])
    kernel = np.exp(expected["log_ell"]), np.exp(expected["log_sf"])
    model = EPClassifier(*kernel, optimize=False, tol=1e-9).fit(X, y)
    gradient = [*expected["grad_log_ell"], expected["grad_log_sf"]]
    assert model.log_marginal_likelihood_ == pytest.approx(expected["log_marginal"], abs=1e-7)
    assert_allclose(model.log_marginal_likelihood_gradient(), gradient, atol=1e-7)
    assert_allclose(model.predict_proba(queries)[:, 1], expected["p_class1"], atol=1e-7)

    if expected["case"].endswith("optimum"):
        model = EPClassifier(per_feature=len(kernel[0]) > 1).fit(X, y)
        assert model.log_marginal_likelihood_ == pytest.approx(expected["log_marginal"], abs=2e-3)
        model.set_params(tol=1e-9).fit(X, y)
        assert_allclose(
            np.append(model.length_scale_, model.signal_std_), np.append(*kernel), rtol=1e-3
        )


def test_merging_duplicate_rows_changes_nothing(rng):
    X, y = rng.integers(3, size=(80, 2)).astype(float), rng.integers(2, size=80)
    model = EPClassifier(1.0, 2.0, optimize=False, tol=1e-9)
    merged, apart = (
        [
            model.fit(Z, y).log_marginal_likelihood_,
            *model.log_marginal_likelihood_gradient(),
            *model.predict_proba(X)[:, 0],
        ]
        for Z in (X, X + 1e-10 * rng.normal(size=X.shape))
    )
    assert_allclose(merged, apart, atol=1e-7)


@pytest.mark.parametrize("start", [(1e-6, 1.0), (1e6, 1.0), (1.0, 1e-4), (1.0, 1e4)])
def test_leaves_a_flat_start(inputs, start):
    X, y, _ = inputs("mix2d")
    best = EPClassifier().fit(X, y).log_marginal_likelihood_
    assert EPClassifier(*start).fit(X, y).log_marginal_likelihood_ == pytest.approx(best, abs=0.01)


def test_finds_the_optimum_on_unscaled_data():
    X, y = (part[::3] for part in load_breast_cancer(return_X_y=True))
    fixed = [
        EPClassifier(length, signal, optimize=False).fit(X, y).log_marginal_likelihood_
        for length in np.logspace(1, 4, 4)
        for signal in np.logspace(0, 3, 4)
    ]
    isotropic = EPClassifier().fit(X, y).log_marginal_likelihood_
    assert isotropic > max(fixed)
    assert EPClassifier(per_feature=True).fit(X, y).log_marginal_likelihood_ > isotropic


def test_separable_classes_converge_to_a_finite_kernel(rng):
    X = rng.normal(size=(200, 3))
    model = EPClassifier().fit(X, X[:, 0] > 0)
    assert model.signal_std_ <= 1e6
    assert model.score(X, X[:, 0] > 0) == 1


def test_a_gross_outlier_does_not_move_the_kernel(inputs):
    X, y, _ = inputs("mix2d")
    clean, spoilt = EPClassifier().fit(X, y), EPClassifier().fit([*X, [1e15, 0]], [*y, 0])
    assert spoilt.length_scale_ == pytest.approx(clean.length_scale_, rel=0.05)


def test_finds_a_faint_linear_boundary(rng):
    y = np.arange(150) % 2
    level = rng.normal(size=150)
    X = np.c_[level, level + 1e-4 * (y - 0.5 + rng.normal(size=150) / 5)]
    assert EPClassifier().fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.9


def test_many_classes_are_fitted_against_the_rest(inputs):
    X, y, queries = inputs("tri3d")
    model = EPClassifier(1.0, optimize=False, tol=1e-8)
    each = np.column_stack([model.fit(X, y == g).predict_proba(queries)[:, 1] for g in range(3)])
    assert_allclose(
        model.fit(X, y).predict_proba(queries), each / each.sum(axis=1)[:, None], atol=1e-6
    )


def test_refuses_too_many_rows(rng):
    with pytest.raises(ValueError, match=r"at most 10,000 rows.*AdaptivePLCClassifier"):
        EPClassifier().fit(rng.normal(size=(10_001, 1)), np.arange(10_001) % 2)
