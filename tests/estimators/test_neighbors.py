import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from plc._core.neighbors import EuclideanSearch, Neighbors
from plc._core.neighbors.all_pairs import all_pairs
from plc._core.order import canonical_order, row_ranks

SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "grid": lambda rng, size: rng.integers(3, size=size).astype(float),
    "one point": lambda rng, size: np.ones(size),
    "offset": lambda rng, size: 1e8 + rng.normal(size=size) / 1000,
    "far clusters": lambda rng, size: (
        rng.normal(size=size) + 1e9 * rng.integers(2, size=(size[0], 1))
    ),
    "heavy tails": lambda rng, size: rng.standard_cauchy(size) ** 9,
    "tiny": lambda rng, size: 1e-100 * rng.normal(size=size),
    "mixed units": lambda rng, size: rng.normal(size=size) * np.logspace(-30, 30, size[1]),
}


def assert_nearest(neighbors, squared, k, exact_ties):
    assert_allclose(
        np.take_along_axis(squared, neighbors.indices, 1), np.sort(squared)[:, :k], rtol=3e-8
    )
    assert_allclose(neighbors.squared_distances, np.sort(squared)[:, :k], rtol=3e-8)
    assert (np.diff(np.sort(neighbors.indices)) > 0).all()
    if exact_ties:
        assert_array_equal(neighbors.indices, np.argsort(squared, kind="stable")[:, :k])


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    n=st.sampled_from([2, 33, 128, 129, 700, 1100]),
    d=st.sampled_from([1, 2, 7, 40, 130]),
    k=st.integers(1, 40),
    n_jobs=st.sampled_from([1, 2]),
)
def test_search_equals_brute_force(shape, n, d, k, n_jobs):
    rng, k = np.random.default_rng(n + d), min(k, n - 1)
    X, queries = np.split(SHAPES[shape](rng, (n + 70, d)), [n])
    search, squared = EuclideanSearch(X), cdist(X, X, "sqeuclidean")
    np.fill_diagonal(squared, np.inf)
    exact_ties = shape in ("grid", "one point")
    assert_nearest(search.among_rows(X, k, n_jobs), squared, k, exact_ties)
    assert_nearest(
        search.query(queries, k, n_jobs), cdist(queries, X, "sqeuclidean"), k, exact_ties
    )


@pytest.mark.parametrize("n_threads", [1, 2, 3])
@pytest.mark.parametrize("shape", SHAPES)
def test_all_pairs_equals_brute_force(rng, shape, n_threads):
    for n, k in (3, 2), (333, 25):
        X = SHAPES[shape](rng, (n, 9))
        squared = cdist(X, X, "sqeuclidean") + np.diag(np.full(n, np.inf))
        found = Neighbors(all_pairs(EuclideanSearch(X).tree, X, k, n_threads))
        assert_nearest(found, squared, k, shape in ("grid", "one point"))


def test_rounding_does_not_break_ties(rng):
    X = rng.integers(4, size=(300, 4)).astype(float)
    whole, thirds = (EuclideanSearch(Z).among_rows(Z, 9).indices for Z in (X, X / 3 + 0.1))
    assert_array_equal(whole, thirds)


def test_a_pickle_holds_nothing_of_the_processor(rng):
    X = rng.normal(size=(1000, 5))
    pickled = pickle.dumps(search := EuclideanSearch(X))
    assert len(pickled) < X.nbytes + 1000
    assert_array_equal(pickle.loads(pickled).query(X, 5).keys, search.query(X, 5).keys)


def test_overflow_is_refused():
    X = np.array([[0.0], [1e200], [-1e200]])
    with pytest.raises(ValueError, match="overflow"):
        EuclideanSearch(X).among_rows(X, 2)


def test_row_ranks_equal_numpy_also_when_sparse(rng):
    X = rng.integers(-1, 2, size=(500, 4)).astype(float)
    expected = np.unique(X, axis=0, return_inverse=True)[1]
    assert_array_equal(row_ranks(X), expected)
    assert_array_equal(row_ranks(sparse.csr_array(X)), expected)


def test_canonical_order_mixes_the_classes_of_identical_rows():
    y = np.repeat([0, 1], [500, 501])
    rows, classes = canonical_order(np.zeros(len(y), int), y)
    assert 0.35 < y[rows[:100]].mean() < 0.65
    assert classes.tolist() == [1, 0]
