"""Machines that are unlike the developer's."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from plc.experiments.execution import cluster

ROOT = Path(__file__).parents[2]
PLAIN = {"PATH": os.environ["PATH"]}  # no home, and no user's name

# As in a container whose user is not in the password file.
NAMELESS = """
import getpass, pwd
def unknown(*_): raise KeyError("uid not found")
getpass.getuser = pwd.getpwuid = unknown
"""


def test_a_nameless_user_whose_output_cannot_encode_greek(project):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(NAMELESS)
    code = (
        "from plc.experiments import cli, pipeline as p; p.write = lambda *_: 'α'; exit(cli.main())"
    )
    command = [sys.executable, "-c", code, *project.arguments("methods=[lda]", "data=csvs/a.csv")]
    paths = os.pathsep.join(["site", str(ROOT)])
    settings = PLAIN | {"PYTHONPATH": paths, "PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, env=settings, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    assert rb"\u03b1" in done.stdout


def test_a_checkout_without_symbolic_links(tmp_path):
    (tmp_path / "plc").mkdir()
    for name in "__init__.py", "__main__.py", "_lazy.py":
        shutil.copy(ROOT / "plc" / name, tmp_path / "plc")
    for name in "conf", "experiments":
        shutil.copytree(ROOT / name, tmp_path / name)
        (tmp_path / "plc" / name).write_text(f"../{name}")
    code = "import plc.experiments.cli as cli; print(cli.__file__)"
    found = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=tmp_path, text=True)
    assert Path(found.strip()).samefile(tmp_path / "experiments/cli.py")


def test_a_scheduler_without_the_package_gets_one_line(project, monkeypatch):
    monkeypatch.setattr(cluster.Client, "run_on_scheduler", lambda *_: False)
    assert project.run("parallel=dask", mine="") == 2
    assert project.said.splitlines()[-1].endswith("needs plc-bench installed too, like its workers")


def test_a_missing_boosting_library_says_what_to_install(project, monkeypatch):
    monkeypatch.setattr("plc.experiments.config.build.find_spec", lambda name: None)
    assert project.run("methods=[xgboost_tuned]") == 2
    assert "pip install '.[boosting]'" in project.said
