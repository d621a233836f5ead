import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from plc.baselines import TunedKNNClassifier, TunedSVMClassifier, _tuned_svm


@pytest.mark.parametrize("seed", range(3))
def test_knn_chooses_as_grid_search(blobs, seed):
    (X, y), (queries, _) = blobs(103 + seed, 4), blobs(50, 4)
    cv = StratifiedKFold(shuffle=True, random_state=seed)
    peer = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": range(3, 26, 2)}, cv=cv).fit(X, y)
    model = TunedKNNClassifier(cv=cv).fit(X, y)
    assert model.n_neighbors_ == peer.best_params_["n_neighbors"]
    assert_allclose(model.predict_proba(queries), peer.predict_proba(queries))


@pytest.mark.parametrize("shared_kernel_rows", [0, 1000])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_svm_chooses_as_grid_search(blobs, monkeypatch, n_classes, shared_kernel_rows):
    monkeypatch.setattr(_tuned_svm, "_SHARED_KERNEL_ROWS", shared_kernel_rows)
    (X, y), (queries, _) = blobs(103, 4, n_classes), blobs(50, 4, n_classes)
    grid, cv = {"C": [0.1, 1, 10], "gamma": [0.05, 0.5, 5]}, StratifiedKFold()
    peer = GridSearchCV(SVC(break_ties=True), grid, cv=cv).fit(X, y)
    model = TunedSVMClassifier(**grid, relative_gamma=False, cv=cv).fit(X, y)
    assert {"C": model.C_, "gamma": model.gamma_} == peer.best_params_
    assert_allclose(model.decision_function(queries), peer.decision_function(queries), atol=5e-3)
    assert_array_equal(model.predict(queries), peer.predict(queries))


def test_folds_are_stratified_and_cover_every_row(blobs):
    X, y = blobs(53, 2, 3)
    model = TunedKNNClassifier()
    rows, codes = model._training_set(X, y)
    tests = [test for _, test in model._folds(rows, codes)]
    assert_array_equal(np.sort(np.concatenate(tests)), np.arange(53))
    assert np.ptp([np.bincount(codes[test]) for test in tests], axis=0).max() <= 1
