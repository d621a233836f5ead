import sys
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import plc
from plc.experiments import fingerprint
from plc.experiments.fingerprint import Fingerprints

NOTEBOOK = """
from sklearn.base import BaseEstimator
LIMIT = 1
def helper(X): return X > LIMIT
class Mine(BaseEstimator):
    def predict(self, X): return [helper(row) in {"a", "b"} for row in X]
"""


def digest(*settings):
    return Fingerprints()(*settings)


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


def test_a_class_from_a_notebook_is_known_by_its_code():
    original = digest(defined(NOTEBOOK))
    assert digest(defined(f"\n\nunrelated = 1{NOTEBOOK}")) == original
    for old, new in ("LIMIT = 1", "LIMIT = 2"), ("X > LIMIT", "X < LIMIT"), ('"b"', '"c"'):
        assert digest(defined(NOTEBOOK.replace(old, new))) != original


def test_a_module_is_known_by_its_folder(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    files = [tmp_path / name for name in ("own.py", "helper.py", "tools/deep.py", "notes.txt")]
    (tmp_path / "tools").mkdir()
    files[0].write_text("class Own: pass\n")
    estimator = __import__("own").Own()
    digests = [digest(estimator)]
    for file in files:
        file.write_text(f"class Own: 'edited in {file.name}'\n")
        digests.append(digest(estimator))
    del sys.modules["own"]
    assert len(set(digests)) == 4
    assert digests[-1] == digests[-2]


def test_our_estimators_are_known_by_their_code_and_not_the_harnesss():
    root = Path(plc.__file__).resolve().parent
    folders = [path for path in root.iterdir() if path.is_dir()]
    harness = {"conf", "datasets", "experiments", "reports"}
    code = {
        file for folder in folders if folder.name not in harness for file in folder.rglob("*.py")
    }
    expected = (code | set(root.glob("*.py"))) - {root / "__main__.py"}
    assert set(fingerprint._sources("plc.baselines")) == expected
    assert set(fingerprint._sources("plc")) == {f for f in expected if "baselines" not in f.parts}
