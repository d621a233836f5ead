import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from plc.baselines import TunedSVMClassifier
from plc.baselines._svm import one_vs_one, working_sets
from plc.baselines._svm.halving import plan_rounds
from plc.baselines._svm.one_vs_one import Machines
from plc.baselines._svm.rbf import RadialKernel


def noisy(seed, n, n_classes=2):
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) % n_classes
    return rng.normal(size=(n, 3)) + y[:, None] / 2, y


def decision_values(machines, X):
    scores = machines.scores(RadialKernel(X, machines.rows))
    return scores[:, :, 1] if scores.shape[2] == 2 else scores


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 999),
    n=st.sampled_from([4, 30, 400]),
    gamma=st.sampled_from([0.02, 0.5, 20]),
    rounded=st.booleans(),
    warm=st.booleans(),
)
def test_the_solver_agrees_with_libsvm_along_c(seed, n, gamma, rounded, warm):
    X, y = noisy(seed, n)
    X = X.round() if rounded else X  # duplicates, with conflicting labels
    Cs = np.array([0.1, 1.5, 7, 100])
    found = decision_values(Machines(X, y, approximate=warm).fit(gamma, Cs), X)
    for C, values in zip(Cs, found, strict=True):
        peer = SVC(C=C, gamma=gamma, tol=1e-6).fit(X, y)
        assert_allclose(values, peer.decision_function(X), atol=0.02)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_cold_start_takes_the_very_steps_of_libsvm(n_classes):
    X, y = noisy(0, 200, n_classes)
    [values] = decision_values(Machines(X, y, approximate=False).fit(0.5, np.ones(1)), X)
    assert_allclose(values, SVC(gamma=0.5).fit(X, y).decision_function(X), atol=1e-9)


@pytest.mark.parametrize("approximate", [False, True])
@pytest.mark.parametrize("matrix_rows", [80, 60, 1000])  # by pair, by working set, all at once
@pytest.mark.parametrize("n_classes", [2, 3])
def test_it_chooses_as_grid_search(blobs, monkeypatch, n_classes, matrix_rows, approximate):
    monkeypatch.setattr(one_vs_one, "MATRIX_ROWS", matrix_rows)
    monkeypatch.setattr(working_sets, "_NEW_ROWS", 20)
    X, y = blobs(103, 4, n_classes)
    queries, _ = blobs(50, 4, n_classes)
    grid = {"C": [10, 0.1, 1], "gamma": [0.05, 0.5, 5]}
    peer = GridSearchCV(SVC(break_ties=True), grid, cv=StratifiedKFold()).fit(X, y)
    model = TunedSVMClassifier(**grid, relative_gamma=False, approximate=approximate, cv=peer.cv)
    model.fit(X, y)
    assert model.best_params_ == peer.best_params_
    assert model.approximation_ is None
    assert_allclose(model.decision_function(queries), peer.decision_function(queries), atol=5e-3)
    assert_array_equal(model.predict(queries), peer.predict(queries))


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
@pytest.mark.parametrize("gap", [0, 1e4])
def test_a_rough_kernel_is_close_in_any_unit(rng, unit, gap):
    X = rng.normal(size=(1100, 5))
    X[:100] += gap
    found = RadialKernel(unit * X, unit * X, rough=True).matrix(0.3 / unit**2)
    assert_allclose(found, rbf_kernel(X, gamma=0.3), atol=1e-5)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_landmarks_come_close_to_the_exact_machine(monkeypatch, n_classes):
    monkeypatch.setattr(one_vs_one, "MATRIX_ROWS", 500)
    monkeypatch.setattr(one_vs_one, "_EXACT_VALUES", 0)
    monkeypatch.setattr(one_vs_one, "_MOST_LANDMARKS", 100)
    monkeypatch.setattr(one_vs_one, "_FEWEST_LANDMARKS", 100)
    X, y = noisy(0, 1200, n_classes)
    queries, _ = noisy(1, 1000, n_classes)
    model = TunedSVMClassifier(4, 0.1, relative_gamma=False).fit(X, y)
    assert model.approximation_ == "its kernel was approximated from 100 rows"
    peer = SVC(C=4, gamma=0.1, break_ties=True).fit(X, y)
    assert np.mean(model.predict(queries) == peer.predict(queries)) > 0.96
    assert model.set_params(approximate=False).fit(X, y).approximation_ is None


@pytest.mark.parametrize("scoring", [None, "roc_auc"])
def test_halving_finds_a_good_candidate_whatever_the_order_of_the_rows(scoring):
    X, y = make_moons(1500, noise=0.25, random_state=0)
    queries, truth = make_moons(2000, noise=0.25, random_state=1)
    grid = {"C": [0.001, 1, 10], "gamma": [0.001, 3, 3000]}
    model = TunedSVMClassifier(**grid, scoring=scoring, preprocessor=StandardScaler())
    groups = np.arange(len(y)) // 3
    proba = model.fit(X, y, groups).predict_proba(queries)
    assert model.approximation_ == "its grid was halved on growing samples"
    assert model.gamma_ == pytest.approx(1.5)
    assert model.score(queries, truth) > 0.92
    reversed_ = model.fit(X[::-1], 1 - y[::-1], groups[::-1]).predict_proba(queries)
    assert_allclose(reversed_[:, ::-1], proba, atol=1e-3)
    assert model.set_params(approximate=False).fit(X, y).approximation_ is None


def test_a_sample_holds_every_class_with_its_share(rng):
    y = rng.permutation(np.repeat([0, 1, 2], [900, 98, 2]))
    assert np.bincount(y[one_vs_one.proportional_order(y)[:100]]).tolist() == [89, 10, 1]


@given(n_train=st.integers(2, 10**7), n_candidates=st.integers(1, 100), rare=st.integers(1, 500))
@settings(max_examples=50, deadline=None, derandomize=True)
def test_rounds_start_with_every_candidate_and_stay_bounded(n_train, n_candidates, rare):
    y = np.repeat([0, 1], [1000 - rare, rare])
    counts, sizes = np.transpose(plan_rounds(y, n_train, n_candidates))
    assert counts[0] == n_candidates
    assert counts[-1] >= min(n_candidates, 2)
    assert (np.diff(counts) <= 0).all()
    assert_array_equal(sizes[:-1], sizes[1:] // 2)
    assert min(n_train, 4000) <= sizes[-1] <= min(n_train, 8000)
