"""What every public estimator promises, on ordinary and on awkward data."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

import plc
from plc import baselines

PUBLIC = [
    getattr(module, name)()
    for module in (plc, baselines)
    for name in module.__all__
    if name.endswith("Classifier")
]
# The SVM's full grid would take most of the time here, and show nothing more.
SMALL_GRID = baselines.TunedSVMClassifier(C=(1, 16), gamma=(0.3, 1))
DEFAULTS = [SMALL_GRID if type(e) is type(SMALL_GRID) else e for e in PUBLIC]
VARIANTS = [
    plc.PLCClassifier("auto"),
    plc.PLCClassifier(n_neighbors=4, metric="manhattan"),
    baselines.TunedKNNClassifier(4),
    *(baselines.KernelDiscriminantClassifier(name) for name in ("plugin_diagonal", "lscv")),
]

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "error::sklearn.exceptions.ConvergenceWarning"
)


@pytest.fixture(params=DEFAULTS + VARIANTS, ids=repr, scope="module")
def prototype(request):
    return request.param


@pytest.fixture
def model(prototype):
    return clone(prototype)


def probabilities(model, X, y, queries):
    proba = model.fit(X, y).predict_proba(queries)
    assert proba.min() >= 0
    assert_allclose(proba.sum(axis=1), 1)
    assert_array_equal(model.classes_[proba.argmax(axis=1)], model.predict(queries))
    return proba


@pytest.mark.parametrize(
    "estimator", [*DEFAULTS, plc.PLCClassifier(metric="precomputed")], ids=repr
)
def test_scikit_learn_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("estimator", DEFAULTS, ids=repr)
def test_composes_with_frames_text_labels_and_pickle(estimator, blobs):
    X, y = blobs(60, 2, 3)
    X, y = pd.DataFrame(X, columns=["u", "v"]), pd.Series(np.array(["b", "a", "c"])[y])
    pipeline = make_pipeline(MinMaxScaler().set_output(transform="pandas"), estimator)
    search = GridSearchCV(
        pipeline, {"minmaxscaler__clip": [False, True]}, cv=2, scoring="neg_log_loss"
    )
    for composite in search, CalibratedClassifierCV(pipeline, cv=2):
        copy = pickle.loads(pickle.dumps(composite.fit(X, y)))
        assert_array_equal(copy.predict_proba(X), composite.predict_proba(X))
        assert copy.classes_.tolist() == ["a", "b", "c"]
        assert (copy.predict(X) == y).mean() > 0.75


@settings(max_examples=6, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), n_classes=st.integers(2, 4), levels=st.sampled_from([3, 4096]))
def test_row_order_label_names_and_offsets_change_nothing(prototype, seed, n_classes, levels):
    rng, model = np.random.default_rng(seed), clone(prototype)
    X, queries = rng.integers(levels, size=(2, 48, 3)) / 2 ** np.ceil(np.log2(levels))
    y = np.argsort(np.argsort(X[:, 0] + rng.random(48))) * n_classes // 48
    expected, labels = probabilities(model, X, y, queries), model.predict(queries)

    shuffle, names = rng.permutation(48), rng.permutation(n_classes)
    assert_array_equal(probabilities(model, X[shuffle], y[shuffle], queries), expected)
    assert_allclose(probabilities(model, X + 1e8, y, queries + 1e8), expected, atol=1e-9)
    assert_allclose(probabilities(model, X, names[y], queries)[:, names], expected, atol=1e-4)
    assert_array_equal(model.predict(queries), names[labels])


@pytest.mark.parametrize("unit", [1e-6, 1000])
def test_units_change_nothing(model, blobs, unit):
    (X, y), (queries, _) = blobs(), blobs()
    expected = probabilities(model, X, y, queries)
    assert_allclose(probabilities(model, unit * X, y, unit * queries), expected, atol=1e-3)


AWKWARD = {
    "constant column": lambda X, y: np.c_[X, np.full(len(X), 0.1)],
    "collinear columns": lambda X, y: np.c_[X, X.sum(axis=1), X[:, 0]],
    "column constant in one class": lambda X, y: np.c_[X, X[:, 0] * y],
    "column constant in each class": lambda X, y: np.c_[X, y],
    "class of one point": lambda X, y: np.where(y[:, None], 2.0, X),
    "more columns than rows": lambda X, y: np.tile(X, 50) + np.sin(1e4 * X[:, :1] * np.arange(100)),
}


@pytest.mark.parametrize("change", AWKWARD)
def test_degenerate_columns(model, blobs, change):
    (X, y), (queries, truth) = blobs(), blobs(100)
    proba = probabilities(model, AWKWARD[change](X, y), y, AWKWARD[change](queries, truth))
    assert (proba.argmax(axis=1) == truth).mean() >= 0.7


def test_duplicates_with_conflicting_labels(model, blobs):
    (X, y), (queries, truth) = blobs(), blobs(100)
    proba = probabilities(model, np.r_[X, X, X[:15]], np.r_[y, y, 1 - y[:15]], queries)
    assert (proba.argmax(axis=1) == truth).mean() >= 0.65
    proba = probabilities(model, np.r_[X, X], np.r_[y, 1 - y], queries)
    assert proba[:, 0].mean() == pytest.approx(0.5, abs=0.12)
    assert probabilities(model, np.ones((40, 2)), np.arange(40) < 36, queries)[:, 1].mean() > 0.5


@pytest.mark.parametrize("sizes", [(1, 1), (2, 2), (30, 1), (30, 2), (20, 20, 1)])
def test_tiny_classes(model, rng, sizes):
    y = np.repeat(range(len(sizes)), sizes)
    X = rng.normal(size=(len(y), 2)) + 6 * y[:, None]
    assert probabilities(model, X, y, X).shape == (len(y), len(sizes))


def test_far_queries_follow_the_data_and_not_the_names(model, blobs):
    (X, y), far = blobs(), np.array([[-1e3, -1e3], [1e3, 1e3], [1e9, -1e9]])
    labels = probabilities(model, X, y, far).argmax(axis=1)
    assert_array_equal(model.fit(X, 1 - y).predict(far), 1 - labels)


def test_even_votes_follow_the_data_and_not_the_names():
    X, y, model = [[0], [2], [9]], np.array([0, 1, 1]), baselines.TunedKNNClassifier(2)
    assert model.fit(X, y).predict([[1]]) == 1
    assert model.fit(X, 1 - y).predict([[1]]) == 0


def test_qda_fits_unscaled_correlated_columns():
    X, y = load_breast_cancer(return_X_y=True)
    assert (
        baselines.QuadraticDiscriminantClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2])
        > 0.9
    )


@pytest.mark.parametrize("estimator", [e for e in DEFAULTS if "priors" in e.get_params()], ids=repr)
def test_priors_follow_classes(estimator, blobs):
    X, y = blobs()
    labels = np.array(["b", "a"])[y]
    even = probabilities(clone(estimator), X, labels, X) * [0.99, 0.01]
    skewed = probabilities(clone(estimator).set_params(priors=[0.99, 0.01]), X, labels, X)
    assert_allclose(skewed, even / even.sum(axis=1)[:, None])


@pytest.mark.parametrize("estimator", DEFAULTS, ids=repr)
def test_bad_input_is_named(estimator, blobs):
    (X, y), model = blobs(), clone(estimator)
    refused = {"infinity": np.inf}
    if not get_tags(model).input_tags.allow_nan:
        refused["NaN"] = np.nan
    for message, value in refused.items():
        bad = np.where(X > 2, value, X)
        with pytest.raises(ValueError, match=message):
            model.fit(bad, y)
        with pytest.raises(ValueError, match=message):
            model.fit(X, y).predict(bad)
    with pytest.raises(ValueError, match="1 features"):
        model.predict(X[:, :1])
    with pytest.raises(ValueError, match="one class"):
        model.fit(X, 0 * y)
    with pytest.raises(ValueError, match="missing labels"):
        model.fit(X, np.array(["a", None], dtype=object)[y])


@pytest.mark.parametrize("value", ["nonsense", -2.5, np.nan, []], ids=repr)
@pytest.mark.parametrize("estimator", DEFAULTS, ids=repr)
def test_bad_parameters_are_named(estimator, blobs, value):
    X, y = blobs()
    for name in estimator.get_params():
        with pytest.raises(ValueError, match=name):
            clone(estimator).set_params(**{name: value}).fit(X, y)
