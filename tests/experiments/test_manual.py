"""Every example and command in the README and the manual runs, on small studies."""

import re
import runpy
import shlex
import subprocess
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from plc.experiments import pipeline
from plc.experiments.design.plan import plan

ROOT = Path(__file__).parents[2]
GENERATED = {"ablation.md", "reproduction.md", "reproduction-kernel.md"}
PAGES = [ROOT / "README.md", *(p for p in ROOT.glob("docs/*.md") if p.name not in GENERATED)]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"^# (\S+\.(?:py|yaml))$", re.MULTILINE)
SMALLER = {"21_000": "600", "20_000": "500"}
LENGTHS = {
    "CatBoostClassifier": "iterations",
    "HistGradientBoostingClassifier": "max_iter",
    "LGBMClassifier": "n_estimators",
    "MLPClassifier": "max_iter",
    "RandomForestClassifier": "n_estimators",
    "XGBClassifier": "n_estimators",
}


def brief(method):
    """The method with few trees or epochs, if it has such a setting."""
    estimator = method.estimator
    kind = type(estimator).__name__
    if kind in LENGTHS:
        estimator = clone(estimator).set_params(**{LENGTHS[kind]: 3})
    return replace(method, estimator=estimator)


def shrunk(study):
    datasets = {name: data.sample(60, 0) for name, data in list(study.datasets.items())[:2]}
    study = replace(study, methods={name: brief(method) for name, method in study.methods.items()})
    protocol = replace(study.protocol, repeats=2)
    tuning = replace(study.tuning, trials=2, folds=2)
    return replace(study, datasets=datasets, protocol=protocol, tuning=tuning, draw=())


@pytest.fixture
def reader(project, in_process, real_reports, openml, monkeypatch):
    """A folder with the files that the manual supposes its reader to have."""
    monkeypatch.setattr(pipeline, "plan", lambda study: plan(shrunk(study)))
    runpy.run_path(str(ROOT / "docs/examples/clinic.py"))
    Path("my_module.py").write_text(BLOCK.search((ROOT / "docs/compare.md").read_text())[2])

    pd.read_csv("clinic.csv", sep=";", decimal=",").to_csv("csvs/clinic.csv", index=False)
    Path("csvs/b.csv").unlink()
    rows = np.arange(60)
    table = pd.read_csv("csvs/a.csv")
    table.assign(fold=rows % 3, visit=rows // 10)[["fold", "visit", *table]].to_csv(
        "t.csv", index=False
    )
    table[:40].to_csv("train.csv", index=False)
    table[40:].to_csv("test.csv", index=False)

    means = pd.DataFrame({"mine": [0.9, 0.8, 0.7], "theirs": [0.8, 0.7, 0.75]}, list("abc"))
    means.rename_axis("dataset").to_csv("table.csv")
    long = means.stack().rename_axis(["dataset", "method"]).rename("accuracy").reset_index()
    for method, scores in long.groupby("method"):
        scores.to_csv(f"{method}.csv", index=False)
    long.set_axis(["dataset", "Verfahren", "Guete"], axis=1).to_csv("runs.csv", index=False)

    openml.dataset(31)
    openml.task(31, dataset=31)
    for suite in 99, 457:
        openml.suite(suite, datasets=[7], tasks=[31])
    project.servers = [f"download.{name}={openml.server.url}" for name in ("openml", "uci")]
    return project


def run_command(reader, line, request):
    program, *arguments = shlex.split(line, comments=True)
    if program == "make":  # whose commands are run here under their own names, or by CI
        subprocess.run(["make", "--dry-run", *arguments], cwd=ROOT, check=True, capture_output=True)
    elif program in ("pip", "uv"):  # CI installs the wheel
        extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
        assert set(re.findall(r"\[(\w+)\]", line)) <= set(extras["optional-dependencies"])
    elif program == "python":
        runpy.run_path(str(ROOT / arguments[0]))
    elif arguments == ["--help"]:
        with pytest.raises(SystemExit, match="0"):
            reader.command(*arguments)
    else:
        assert program == "plc-bench"
        if "parallel.address" in line:
            address = request.getfixturevalue("scheduler")
            arguments = [re.sub("tcp://.*", address, argument) for argument in arguments]
        if "parallel=dask" in line:
            arguments += ["datasets=[salmon]", "methods=[majority]", "store=null"]
        local = [] if "--rerun" in line else reader.servers
        assert reader.command(*arguments, "n_jobs=1", *local) == 0, f"{line}\n{reader.said}"


@pytest.fixture
def scheduler():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, reader, request):
    text = page.read_text(encoding="utf-8")
    if "stored_cells" in text:
        assert reader.run("methods=[majority]") == 0
    namespace = {"__name__": "__main__"}
    for language, code in BLOCK.findall(text):
        if named := FILE_NAME.search(code):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(code)
        elif language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                run_command(reader, line, request)
        elif language == "python":
            for large, small in SMALLER.items():
                code = code.replace(large, small)
            program = compile(code, page.name, "exec")
            if "SLURMCluster" not in code:
                exec(program, namespace)


def test_tabarena_runs_each_classification_task_on_its_first_split(reader, openml):
    openml.task(2, dataset=7, kind=2)
    openml.suite(457, tasks=[31, 2])
    assert reader.command("study=tabarena", "methods=[majority,lda]", *reader.servers) == 0
    assert set(reader.scores("results/tabarena")["repeat"]) == {0}
    found = pd.read_parquet("results/tabarena/predictions.parquet")
    assert (set(found["dataset"]), set(found["row"])) == ({"toy31"}, {0, 1, 6, 7})
