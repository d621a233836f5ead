import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances

from plc._core.neighbors import EuclideanSearch, make_search, vectors
from plc._core.neighbors.dense import ManhattanSearch
from plc._core.order import canonical_order, row_ranks

SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "grid": lambda rng, size: rng.integers(3, size=size).astype(float),
    "indicators": lambda rng, size: (rng.random(size) < 0.1).astype(float),
    "one point": lambda rng, size: np.ones(size),
    "offset": lambda rng, size: 1e8 + rng.normal(size=size) / 1000,
    "far clusters": lambda rng, size: (
        rng.normal(size=size) + 1e9 * rng.integers(2, size=(size[0], 1))
    ),
    "heavy tails": lambda rng, size: rng.standard_cauchy(size) ** 9,
    "tiny": lambda rng, size: 1e-100 * rng.normal(size=size),
    "mixed units": lambda rng, size: rng.normal(size=size) * np.logspace(-30, 30, size[1]),
}
WHOLE_NUMBERS = ("grid", "indicators", "one point")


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
    exact_ties = shape in WHOLE_NUMBERS
    assert_nearest(search.among_rows(X, k, n_jobs), squared, k, exact_ties)
    assert_nearest(
        search.query(queries, k, n_jobs), cdist(queries, X, "sqeuclidean"), k, exact_ties
    )


WAYS = [
    (EuclideanSearch, "walk"),
    (EuclideanSearch, "all_pairs"),
    (EuclideanSearch, "scan"),
    (ManhattanSearch, "walk"),
    (ManhattanSearch, "all_pairs"),
]


@pytest.mark.parametrize(("kind", "way"), WAYS)
@pytest.mark.parametrize("shape", SHAPES)
def test_each_way_equals_brute_force(rng, shape, kind, way):
    metric = "cityblock" if kind is ManhattanSearch else "euclidean"
    for n, d, k, n_threads in (3, 9, 2, 2), (333, 9, 25, 1), (700, 2, 62, 3), (130, 70, 1, 2):
        X, queries = np.split(SHAPES[shape](rng, (n + 50, d)), [n])
        search = kind(X)
        search._cheapest_way = lambda *_: way
        squared = cdist(X, X, metric) ** 2 + np.diag(np.full(n, np.inf))
        assert_nearest(search.among_rows(X, k, n_threads), squared, k, shape in WHOLE_NUMBERS)
        if way != "all_pairs":
            squared = cdist(queries, X, metric) ** 2
            assert_nearest(search.query(queries, k, n_threads), squared, k, shape in WHOLE_NUMBERS)


@pytest.mark.skipif(vectors.WIDTH == 16, reason="the other tests use the narrow vectors here")
def test_the_narrow_vectors_too():
    narrow = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    code = (
        "import numpy, test_neighbors as t\n"
        "assert t.vectors.WIDTH == 16\n"
        "for shape in 'grid', 'heavy tails':\n"
        "    for way in t.WAYS[:4]:\n"
        "        t.test_each_way_equals_brute_force(numpy.random.default_rng(0), shape, *way)"
    )
    code = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n{code}"
    subprocess.run([sys.executable, "-c", code], env=os.environ | narrow, check=True, timeout=170)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("density", [0.02, 0.5])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csr_matrix])
def test_metrics_and_sparse_rows_equal_scikit_learn(rng, metric, density, form):
    values = rng.integers(-3, 4, size=(460, 60)) * (rng.random((460, 60)) < density)
    values[::50] = 0
    values[1::40] = values[2]
    X, queries = np.split(values.astype(float), [400])
    search = pickle.loads(pickle.dumps(make_search(form(X), np.arange(400), metric, None)))
    among = pairwise_distances(X, metric=metric) + np.diag(np.full(400, np.inf))
    new = pairwise_distances(queries, X, metric=metric)
    for found, distances in [
        (search.among_rows(form(X), 12, 2), among),
        (search.query(queries, 12), new),
        (search.query(sparse.csr_array(queries), 12), new),
    ]:
        expected = np.argsort(distances.round(10), kind="stable")[:, :12]
        assert_array_equal(found.indices, expected)
        assert_allclose(found.squared_distances, np.sort(distances)[:, :12] ** 2, 1e-7, 1e-12)


def test_identical_rows_take_the_first_others():
    X = np.ones((30_000, 3))
    found = EuclideanSearch(X).among_rows(X, 3).indices
    assert found[:3].tolist() == [[1, 2, 3], [0, 2, 3], [0, 1, 3]]
    assert (found[3:] == [0, 1, 2]).all()


def test_rounding_does_not_break_ties(rng):
    X = rng.integers(4, size=(300, 4)).astype(float)
    whole, thirds = (EuclideanSearch(Z).among_rows(Z, 9).indices for Z in (X, X / 3 + 0.1))
    assert_array_equal(whole, thirds)


def test_a_pickle_holds_nothing_of_the_processor(rng):
    X = rng.normal(size=(1000, 5))
    pickled = pickle.dumps(search := EuclideanSearch(X))
    assert len(pickled) < X.nbytes + 1000
    assert_array_equal(pickle.loads(pickled).query(X, 5).keys, search.query(X, 5).keys)


@pytest.mark.parametrize("way", ["walk", "all_pairs", "scan"])
def test_overflow_is_refused(way):
    X = np.array([[0.0], [1e200], [-1e200]])
    search = EuclideanSearch(X)
    search._cheapest_way = lambda *_: way
    with pytest.raises(ValueError, match="overflow"):
        search.among_rows(X, 2)


def test_row_ranks_equal_numpy_also_when_sparse(rng):
    X = rng.integers(-2, 3, size=(500, 4)) / 3
    expected = np.unique(X, axis=0, return_inverse=True)[1]
    assert_array_equal(row_ranks(X), expected)
    assert_array_equal(row_ranks(X + np.arange(500)[::-1, None] * 9), np.arange(500)[::-1])
    assert_array_equal(row_ranks(sparse.csr_array(X)), expected)


def test_canonical_order_mixes_the_classes_of_identical_rows():
    y = np.repeat([0, 1], [500, 501])
    rows, classes = canonical_order(np.zeros(len(y), int), y)
    assert 0.35 < y[rows[:100]].mean() < 0.65
    assert classes.tolist() == [1, 0]
