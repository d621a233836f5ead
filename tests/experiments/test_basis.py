"""A stored result is used for as long as all that it loaded or read is unchanged, and no longer."""

import os
import sys
from pathlib import Path

from plc.experiments import stored_cells

# Each class takes its sign from another place. With -1 it gets nearly every row wrong.
MODELS = """
import functools, importlib, json, runpy, subprocess, sys
import numpy as np

class Base:
    def __init__(self, file=None):
        self.file = file
    def fit(self, X, y):
        self.flip = self.sign() < 0
        self.cut = X[:, 0].mean()
    def predict(self, X):
        return ((X[:, 0] > self.cut) != self.flip).astype(int)
"""
SOURCES = {
    "library": "import wrapped; return wrapped.SIGN",
    "patched": "import patched; return patched.SIGN",
    "namespace": "from src.models import sign; return sign.SIGN",
    "swapped": "import left, right; return left.SIGN",
    "by_name": "return importlib.import_module('by_name').SIGN",
    "own_path": "sys.path.insert(0, 'hidden'); import deep; return deep.SIGN",
    "executed": "return runpy.run_path('script.py')['SIGN']",
    "reads": "return json.load(open('sign.json'))",
    "cached": "import loader; return loader.load()",
    "cached_too": "import loader; return loader.load()",
    "appears": "return -1 if np.size(self.optional()) else 1",
    "program": "return int(subprocess.check_output([sys.executable, 'program.py']))",
    "unrelated": "import plc; return len(plc.PLCClassifier.__name__)",
}
OPTIONAL = """
    def optional(self):
        try:
            return np.loadtxt(open('optional.txt'))
        except OSError:
            return []
"""


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def install(name, version, sign):
    write(f"site/{name}/__init__.py", f"from {name}.inner import SIGN\n")
    write(f"site/{name}/inner.py", f"SIGN = {sign}\n")
    info = f"{name}-1.dist-info"
    write(f"site/{info}/METADATA", f"Name: {name}\nVersion: {version}\n")
    write(f"site/{info}/RECORD", f"{name}/__init__.py,,\n{name}/inner.py,,\n{info}/RECORD,,\n")


def set_signs(sign):
    for name in "src/models/sign.py", "left.py", "by_name.py", "hidden/deep.py", "script.py":
        write(name, f"SIGN = {sign}\n")
    write("right.py", f"SIGN = {-sign}\n")
    write("program.py", f"print({sign})\n")
    write("sign.json", str(sign))
    write("cached.json", str(sign))


def test_whatever_a_cell_loaded_or_read_is_watched_and_nothing_else(project):
    for name, source in SOURCES.items():
        text = f"{MODELS}{OPTIONAL}    def sign(self):\n        {source}\n"
        write(f"uses_{name}.py", text)
    write(
        "loader.py",
        "import functools\n@functools.cache\ndef load(): return int(open('cached.json').read())",
    )
    set_signs(1)
    install("wrapped", "1.0", 1)
    install("patched", "1.0", 1)
    sys.path.append(str(Path("site").resolve()))
    methods = [f"+methods.{name}._target_=uses_{name}.Base" for name in SOURCES]

    def accuracies():
        assert project.run("data=csvs/a.csv", "protocol.repeats=2", *methods) == 0
        return project.scores().groupby("method")["accuracy"].mean()

    assert (accuracies() > 0.7).all()
    assert project.reports[-1][0].provenance["versions"]["wrapped"] == "1.0"

    modules = stored_cells().groupby("method")["basis"].first().map(lambda basis: basis["modules"])
    assert [name for name in SOURCES if "plc._solver" in modules[name]] == ["unrelated"]

    write("plot.py", "print('nothing to do with it')")
    write("uses_reads.py", f"# A comment.\n{Path('uses_reads.py').read_text()}")
    accuracies()
    assert " 0 to fit" in project.said

    set_signs(-1)
    install("wrapped", "2.0", -1)
    write("site/patched/inner.py", "SIGN = -1\n")
    os.utime("site/patched-1.dist-info/RECORD", (0, 0))
    write("optional.txt", "1")
    after = accuracies()
    assert after.index[after > 0.3].tolist() == ["unrelated"]
    assert "2 stored or shared" in project.said


def test_our_methods_rest_on_their_own_code_and_say_what_they_are(project):
    assert project.run("data=csvs/a.csv", "protocol.repeats=1", "methods=[lda,knn,majority]") == 0
    cells = stored_cells().set_index("method")
    modules = {name: set(basis["modules"]) for name, basis in cells["basis"].items()}
    assert {"plc.baselines._tuned_knn", "plc._core.neighbors.search"} < modules["knn"]
    assert "plc.experiments.cell.trainer" in modules["majority"]
    assert not any("knn" in name for name in modules["lda"])
    assert not any("baselines" in name for name in modules["majority"])
    unrelated = ("plc._adaptive", "plc.datasets", "plc.reports.sections", "plc.experiments.cli")
    assert not any(name.startswith(unrelated) for names in modules.values() for name in names)

    knn = cells.loc["knn"]
    assert knn["basis"]["libraries"]["sklearn"].startswith("scikit-learn 1.")
    assert knn["basis"]["files"] == {}
    assert (knn["dataset"], knn["repeat"], list(knn["chosen"])) == ("a", 0, ["n_neighbors"])
    assert knn["split_id"] == project.scores()["split_id"][0]
    assert knn["date"].endswith("+00:00")
