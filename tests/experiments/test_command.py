"""The command line and `compare`, as users meet them."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

from plc.conf import options
from plc.experiments import compare, pipeline
from plc.experiments.config import build_jobs, build_methods, compose
from plc.experiments.progress import Display
from plc.reports import build_report

PAPERS = "study=plc_paper,kernel_paper,combined"


def job(*overrides, **options):
    [job] = build_jobs(compose(overrides, **options), Display(quiet=True))
    return job


def test_help_and_version_load_nothing_heavy():
    for flag, expected in ("--help", "study=compare data="), ("--version", "plc-bench 0."):
        command = [sys.executable, "-X", "importtime", "-m", "plc", flag]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert expected in done.stdout
        assert not {"hydra", "matplotlib", "numpy", "openml"} & set(done.stderr.split())


def test_every_preset_builds():
    assert len(compose([f"study={','.join(options('study'))}"], sweep=True)) == len(
        options("study")
    )
    absent = [name for name in ("xgboost", "lightgbm", "catboost") if not find_spec(name)]
    names = [name for name in options("methods") if name.removesuffix("_tuned") not in absent]
    [config] = compose([f"methods=[{','.join(names)}]"])
    assert list(build_methods(config)) == names


def test_the_ablation_varies_one_setting_at_a_time(project):
    study = job("study=plc_ablation", "datasets=[salmon]", "methods.plc.tol=0.001").subject
    settings = {
        name: method.estimator.get_params() | {"scaling": study.scaling(name)}
        for name, method in study.methods.items()
    }
    base = settings.pop("plc")
    assert base["tol"] == 0.001
    assert {sum(variant[key] != base[key] for key in base) for variant in settings.values()} == {1}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("study=plc_papr", "did you mean plc_paper"),
        (
            "datasets=[pima,sonor]",
            "unknown dataset 'sonor' (did you mean sonar?); choose from bands",
        ),
        ("methods=plc,svm", "'methods=[plc,svm]' for a list, or add -m"),
        ("protocol.repeat=5", "did you mean repeats"),
        ("protocol.repeats=many", "protocol.repeats must be a whole number"),
        ("protocol.scaling=zscore", "choose from minmax, standard, none"),
        ("methods.svm.C=1", "unknown key 'svm'"),
        ("+methods.majority.strategi=prior", "did you mean strategy"),
        ("+methods.majority.grid.depth=[1,2]", "unknown grid parameter 'depth'"),
        ("+methods.other._target_=nowhere.Model", "No module named 'nowhere'"),
        ("+methods.other.C=1", "+methods.other._target_="),
        ("+datasets.other.opnml=31", "did you mean openml"),
        ("+repeats=5", "unknown key 'repeats'"),
        ("report.metric=f2", "choose from accuracy"),
        ("hydra/launcher=joblib", "would have no effect"),
        ("+hydra.run.dir=elsewhere", "would have no effect"),
        ("positive=sick", "unknown positive class 'sick'"),
        ("tuning.trials=0", "tuning.trials must be"),
        ("+methods.majority.search.constant={log:[0,1]}", "must start above 0"),
        ("+methods.majority.search.constant={lg:[1,2]}", "did you mean log"),
        ("protocol=given", "needs protocol.column"),
        ("protocol.train_sizes=[0.5,20]", "must list shares"),
        ("predict=csvs/a.csv", "needs one table"),
        ("report.reference=majorty", "did you mean majority"),
        ("report.reference=svm", "unknown reference method 'svm'"),
        ("data=absent.csv", "absent.csv: no such file"),
        ("target=u", "the label 'u' looks continuous"),
        ("n_jobs=0", "n_jobs"),
        ("output=mine.py", "mine.py"),
        ("protocol.repeats=100000000", "the limit is"),
        ("csvs", "expected key=value"),
    ],
)
def test_a_mistake_gets_one_line_before_anything_runs(project, mistake, message):
    assert project.command("data=csvs", "methods=[majority]", mistake) == 2
    *_, last = project.said.splitlines()
    assert last.startswith("plc-bench: ")
    assert message in last
    assert not Path("results/store.sqlite").exists()


@pytest.mark.parametrize("name", ["my data (1).csv", "données.csv", "a,b.csv", "it's ${x}=[1].csv"])
@pytest.mark.parametrize("sweep", [False, True])
def test_any_file_name_is_read(project, name, sweep):
    shutil.copy("csvs/a.csv", name)
    study = job(f"data={name}", "methods=[majority]", sweep=sweep).subject
    assert list(study.datasets) == [name.removesuffix(".csv")]


def test_one_file_of_a_folder_can_have_its_own_settings(project):
    Path("csvs/b.csv").rename("csvs/b 2.csv")
    datasets = job("data=csvs", "methods=[majority]", "+datasets.b_2.ignore=[V]").subject.datasets
    assert {name: datasets[name].columns for name in datasets} == {"a": ("u", "v"), "b 2": ("u",)}


def test_a_preset_can_set_where_it_runs(project):
    Path("presets/study").mkdir(parents=True)
    Path("presets/study/own.yaml").write_text(
        "# @package _global_\n"
        "defaults: [compare, {override /parallel: dask}, {override /methods: [majority]}]\n"
        "n_jobs: 7\nparallel: {address: 'tcp://127.0.0.1:1'}\n"
    )
    execution = job("study=own", "data=csvs", config_dir="presets").execution
    assert (execution.backend, execution.n_jobs, execution.address) == (
        "dask",
        7,
        "tcp://127.0.0.1:1",
    )
    assert job("study=own", "data=csvs", "n_jobs=3", config_dir="presets").execution.n_jobs == 3


def test_a_setting_need_suit_only_one_study_of_a_sweep():
    configs = compose([PAPERS, "methods.plc.smoothing=0.5"], sweep=True)
    assert [c["methods"].get("plc", {}).get("smoothing") for c in configs] == [0.5, None, 0.5]
    assert [c["output"] for c in configs] == [f"results/{c['name']}" for c in configs]
    with pytest.raises(ValueError, match="did you mean smoothing"):
        compose(
            ["study=kernel_paper,combined", "datasets=[]", "methods.plc.smothing=1"], sweep=True
        )


def test_a_sweep_writes_a_folder_each(project):
    assert project.run("-m", "seed=1,2", mine="") == 0
    folders = [f"results/compare/seed={seed}" for seed in (1, 2)]
    configs = [yaml.safe_load(Path(folder, "config.yaml").read_text()) for folder in folders]
    assert [config["seed"] for config in configs] == [1, 2]
    assert {"versions", "hardware"} < set(configs[0])
    assert not project.predictions(folders[0]).equals(project.predictions(folders[1]))
    assert project.reports[0][1].reference == "mine"


def test_the_papers_study_goes_on_without_its_downloads(project, closed_port):
    servers = f"download.uci={closed_port}", f"download.openml={closed_port}", "data_dir=null"
    arguments = "study=plc_paper", "methods=[logistic]", "protocol.repeats=1", "n_jobs=1", *servers
    assert project.command(*arguments) == 0
    assert project.said.count("Connection refused") == 3
    assert "put parkinsons.data in a folder and set data_dir" in project.said
    [(results, _)] = project.reports
    assert list(results.missing) == ["bands", "hill_valley", "parkinsons"]
    assert results.scores["dataset"].nunique() == 14
    assert (len(results.points), len(results.regions)) == (194, 100 * 100)
    assert {"n_iter", "converged", "objective"} < set(results.scores)
    assert project.command(*arguments) == 0
    assert " 0 to fit" in project.said
    assert project.command("+datasets.credit.openml=31", "methods=[majority]", *servers) == 2


def test_a_report_on_a_file_of_scores_keeps_that_file(project):
    content = "Dataset;Method;Accuracy\na;NA;87,5\na;None;80\n"
    Path("scores.csv").write_text(content)
    assert project.command("scores=scores.csv", "output=.") == 0
    scores = project.reports[0][0].scores
    assert scores[["method", "accuracy"]].to_numpy().tolist() == [["NA", 0.875], ["None", 0.8]]
    assert Path("scores.csv").read_text() == content


def test_compare_is_the_command_and_writes_a_real_report(project, monkeypatch):
    project.run("methods=[majority]", "protocol.repeats=4", mine="")
    monkeypatch.setattr(pipeline, "build_report", build_report)
    table = pd.read_csv("csvs/a.csv", engine="pyarrow")
    data = {"a": (table[["u", "v"]].to_numpy(), table["label"]), "b": "csvs/b.csv"}
    methods = {"mine": sys.modules["mine"].Centroids()}
    scores, report = compare(
        methods, data, baselines=["majority"], repeats=4, n_jobs=1, output="out"
    )
    assert " 0 to fit" in project.capsys.readouterr().err
    assert " ".join(scores.columns[:9]) == (
        "dataset method repeat n_train n_test n_errors accuracy fit_seconds predict_seconds"
    )
    key = ["dataset", "method", "repeat"]
    assert_frame_equal(
        *(project.scores(f).set_index(key).sort_index() for f in ("out", "results/compare"))
    )
    assert "mine" in report.summary
    assert all(Path(f"out/report.{form}").exists() for form in ("md", "tex", "html"))
