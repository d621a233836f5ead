from pathlib import Path

import pandas as pd
import yaml
from scipy.stats import loguniform
from sklearn.model_selection import RepeatedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from plc.experiments import Method


def test_a_rerun_fits_afresh_and_says_what_differs(project):
    assert project.run("methods=[majority]", mine=",log:fits") == 0
    before = Path("results/compare/scores.csv").read_bytes()
    assert project.command("--rerun", "results/compare", "n_jobs=1") == 0
    assert "12 of 12 results in results/compare agree" in project.printed
    assert len(Path("fits").read_text().split()) == 12

    Path("helper.py").write_text("SIGN = -1\n")
    pd.read_csv("csvs/b.csv").iloc[1:].to_csv("csvs/b.csv", index=False)
    config = yaml.safe_load(Path("results/compare/config.yaml").read_text())
    config["versions"]["numpy"] = "1.0"
    Path("results/compare/config.yaml").write_text(yaml.safe_dump(config))
    assert project.command("--rerun", "results/compare", "n_jobs=1") == 1
    for line in (
        "mine on a: 3 of 3 differ",
        "data differs: b.",
        "differs: helper.",
        "numpy 1.0 then",
    ):
        assert line in project.printed
    assert "majority on a" not in project.printed
    assert Path("results/compare/scores.csv").read_bytes() == before


def test_a_folder_from_python_runs_again_from_anywhere(project, quickly, monkeypatch):
    pipeline = make_pipeline(StandardScaler(), SVC())
    methods = {"svc": Method(pipeline, search={"svc__C": loguniform(0.1, 10)})}
    options = {"baselines": ["knn"], "trials": 2, "cv": RepeatedKFold(n_splits=2, n_repeats=1)}
    quickly(methods, "csvs", **options, metric="auc", output="out")
    monkeypatch.chdir("out")
    assert project.command("--rerun", ".", "n_jobs=1") == 0, project.said


def test_data_in_memory_is_run_again_from_python(project, quickly):
    table = pd.read_csv("csvs/a.csv")
    quickly({"svc": SVC()}, table, repeats=2, output="out")
    assert project.command("--rerun", "out") == 2
    assert "rerun='out'" in project.said
    assert quickly({"svc": SVC()}, table, repeats=2, rerun="out").agreement
    assert not quickly({"svc": SVC(C=0.001)}, table[5:], repeats=2, rerun="out").agreement
    assert project.command("--rerun", "csvs") == 2
