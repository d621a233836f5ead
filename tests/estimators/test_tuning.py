import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import QuantileTransformer
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from plc import PLCClassifier
from plc._core.threads import single_threaded_blas, thread_count
from plc.baselines import EvidentialKNNClassifier, TunedKNNClassifier, TunedSVMClassifier


@pytest.mark.parametrize("seed", range(3))
def test_knn_chooses_as_grid_search(blobs, seed):
    (X, y), (queries, _) = blobs(103 + seed, 4), blobs(50, 4)
    cv = StratifiedKFold(shuffle=True, random_state=seed)
    peer = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": range(3, 26, 2)}, cv=cv).fit(X, y)
    model = TunedKNNClassifier(cv=cv).fit(X, y)
    assert model.n_neighbors_ == peer.best_params_["n_neighbors"]
    assert_allclose(model.predict_proba(queries), peer.predict_proba(queries))


def test_folds_are_stratified_and_cover_every_row(blobs):
    X, y = blobs(53, 2, 3)
    model = TunedKNNClassifier()
    _, codes = model._training_set(X, y)
    tests = [test for _, test in model._folds(X, codes, None, 5, 0)]
    assert_array_equal(np.sort(np.concatenate(tests)), np.arange(53))
    assert np.ptp([np.bincount(codes[test]) for test in tests], axis=0).max() <= 1


def patients(seed, n=60):
    """Eight near copies of each patient, whose label is only weakly predictable."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(n, 4))
    y = centres[:, 0] + rng.normal(size=n) > 0
    groups = np.repeat(np.arange(n), 8)
    return centres[groups] + rng.normal(0, 0.02, (8 * n, 4)), y[groups], groups


@pytest.mark.parametrize("scoring", [None, "balanced_accuracy", "roc_auc", "f1"])
@pytest.mark.parametrize("kind", ["knn", "svm"])
def test_scoring_groups_and_a_preprocessor_act_as_in_a_searched_pipeline(kind, scoring):
    rng = np.random.default_rng(1)
    X = rng.lognormal(size=(150, 3))
    y = (np.log(X[:, 0]) + rng.normal(size=150) > 1).astype(int)
    groups = np.arange(150) // 3
    scaler = QuantileTransformer(n_quantiles=10)
    options = {"cv": GroupKFold(4), "scoring": scoring}
    if kind == "knn":
        grid, plain = {"n_neighbors": [1, 3, 7, 15]}, KNeighborsClassifier()
        model = TunedKNNClassifier(**grid, **options, preprocessor=scaler)
    else:
        grid, plain = {"C": [0.3, 30], "gamma": [0.5, 20]}, SVC()
        model = TunedSVMClassifier(**grid, **options, preprocessor=scaler, relative_gamma=False)
    pipeline = Pipeline([("scale", scaler), ("model", plain)])
    peer = GridSearchCV(pipeline, {f"model__{k}": v for k, v in grid.items()}, **options)
    peer.fit(X, y, groups=groups)
    model.fit(X, y, groups)
    assert {f"model__{k}": v for k, v in model.best_params_.items()} == peer.best_params_
    assert_array_equal(model.predict(X * 1.1), peer.predict(X * 1.1))


@pytest.mark.parametrize(
    "model",
    [TunedKNNClassifier(), TunedSVMClassifier(), EvidentialKNNClassifier(), PLCClassifier("auto")],
    ids=repr,
)
def test_groups_keep_the_validation_from_rewarding_memory(model):
    X, y, groups = patients(0)

    def validated_accuracy(groups):
        seen = []

        def spy(estimator, X, y):
            seen.append(np.mean(estimator.predict(X) == y))
            return seen[-1]

        clone(model).set_params(scoring=spy).fit(X, y, groups)
        return np.reshape(seen, -1)

    assert validated_accuracy(None).max() == 1
    assert validated_accuracy(groups).mean() < 0.75
    renamed = np.array([f"patient {number * 7 % 60}" for number in groups])
    assert_array_equal(validated_accuracy(renamed), validated_accuracy(groups))
    with pytest.raises(ValueError, match="groups must have shape"):
        model.fit(X, y, groups[1:])


def test_the_evidential_rule_learns_its_gamma_from_other_groups():
    X, y, groups = patients(0)
    assert EvidentialKNNClassifier(5).fit(X, y).loss_ < 0.01
    assert EvidentialKNNClassifier(5).fit(X, y, groups).loss_ > 0.1


def test_plc_takes_gaps_under_a_metric_that_does(blobs):
    (X, y), (queries, truth) = blobs(90, 4), blobs(100, 4)
    X[::3, 0] = queries[::4, 1] = X[5] = np.nan
    model = PLCClassifier(metric="nan_euclidean")
    proba = model.fit(X, y).predict_proba(queries)
    assert model.score(queries, truth) > 0.8
    assert_allclose(model.fit(X[::-1], y[::-1]).predict_proba(queries), proba)


def test_overlapping_fits_leave_blas_as_they_found_it():
    inside, leave = threading.Event(), threading.Event()

    def second_fit():
        with single_threaded_blas:
            inside.set()
            leave.wait(10)

    with threadpool_limits(2):
        before = thread_count(None)
        thread = threading.Thread(target=second_fit)
        with single_threaded_blas:
            thread.start()
            inside.wait()
            assert thread_count(None) == 1
        leave.set()
        thread.join()
        assert thread_count(None) == before
