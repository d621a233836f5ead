import numpy as np
from scipy.stats import loguniform
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from plc.experiments.design.fingerprint import fingerprint as digest

NOTEBOOK = """
from sklearn.base import BaseEstimator
LIMIT = 1
def helper(X): return X > LIMIT
class Mine(BaseEstimator):
    def predict(self, X): return [helper(row) in {"a", "b"} for row in X]
"""


def defined(source):
    exec(source, namespace := {"__name__": "__main__"})
    return namespace["Mine"]()


def test_every_setting_counts_and_nothing_else():
    weights = np.arange(5000.0)
    assert digest(make_pipeline(SVC()), weights) == digest(make_pipeline(SVC()), weights.copy())
    assert digest(make_pipeline(SVC())) != digest(make_pipeline(SVC(C=2)))
    assert digest(weights) != digest(np.where(weights == 2500, 0, weights))
    assert digest(lambda x: x + 1) != digest(lambda x: x + 2)
    assert digest("rbf", "rbf") == digest("rbf", "".join("rbf"))


def test_a_distribution_is_known_by_its_range_and_not_by_the_generators_state():
    before = digest(loguniform(1, 10))
    loguniform(1, 10).rvs()
    assert digest(loguniform(1, 10)) == before != digest(loguniform(1, 11))


def test_a_class_from_a_notebook_is_known_by_its_code():
    original = digest(defined(NOTEBOOK))
    assert digest(defined(f"\n\nunrelated = 1{NOTEBOOK}")) == original
    for old, new in ("LIMIT = 1", "LIMIT = 2"), ("X > LIMIT", "X < LIMIT"), ('"b"', '"c"'):
        assert digest(defined(NOTEBOOK.replace(old, new))) != original
