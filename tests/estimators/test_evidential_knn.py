import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import NearestNeighbors

from plc.baselines import EvidentialKNNClassifier
from plc.baselines._evidence import Evidence


@pytest.mark.parametrize("k", [3, 9])
@pytest.mark.parametrize("name", ["mix2d", "bin3d", "bin10d", "tri3d"])
def test_matches_evclass(reference, inputs, name, k):
    (X, y, queries), expected = inputs(name), reference("evidential_knn")[name][str(k)]
    fixed, gamma = expected["fixed"], np.array(expected["fixed"]["gamma"])
    model = EvidentialKNNClassifier(k, alpha=fixed["alpha"], gamma=gamma, optimize=False).fit(X, y)
    assert_allclose(model.predict_mass(queries), fixed["test_mass"], atol=1e-12)
    assert_array_equal(model.predict(queries), fixed["test_pred"])
    assert model.loss_ == pytest.approx(fixed["loo_cost"], abs=1e-12)

    distances, graph = NearestNeighbors(n_neighbors=k).fit(X).kneighbors()
    gradient = Evidence(y[graph], distances**2, fixed["alpha"]).loss(y, gamma)[1]
    assert_allclose(gradient / gamma, fixed["loo_cost_grad"], atol=1e-12)
    assert EvidentialKNNClassifier(k).fit(X, y).loss_ <= expected["optimised_cost"] + 1e-6


def test_a_far_row_is_unknown_but_goes_to_the_nearer_class():
    model = EvidentialKNNClassifier(2, gamma=1.0, optimize=False).fit(
        [[0], [1], [4], [5]], [0, 0, 1, 1]
    )
    assert_allclose(model.predict_mass([[-1e4], [1e4]])[:, -1], 1)
    assert model.predict([[-1e4], [1e4]]).tolist() == [0, 1]
