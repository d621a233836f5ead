"""A study's folder: what it holds, and what it never loses."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from plc.experiments import Method

pytestmark = pytest.mark.usefixtures("in_process", "real_reports")
QUICK = "methods=[majority,logistic]", "protocol.repeats=3", "n_jobs=1"


@pytest.fixture
def clinic(project):
    rng = np.random.default_rng(0)
    size = rng.normal(70, 10, 120).round(1)
    site = rng.choice(["Leeds", "York", "Hull"], 120)
    sick = size + 15 * (site == "York") + rng.normal(0, 3, 120) > 85
    frame = pd.DataFrame({"id": [f"{i:04}" for i in range(120)], "size": size, "site": site})
    frame["outcome"] = np.where(sick, "sick", "Well")
    frame.loc[::17, "size"] = frame.loc[5, "outcome"] = None
    frame.to_csv("clinic.csv", index=False)
    return frame


@pytest.mark.parametrize(
    "name", ["report.tex", "references.bib", "methods.tex", "config.yaml", "scores.csv"]
)
def test_a_users_own_file_stops_the_run_before_any_fit(project, name):
    Path(name).write_text("mine")
    assert project.command("data=csvs", *QUICK, "output=.") == 2
    assert f"holds {name}, which plc-bench did not write" in project.said
    assert Path(name).read_text() == "mine"
    assert not Path("results/store.sqlite").exists()


def test_a_users_own_table_is_spared_also_by_a_report_from_python(project, quickly):
    Path("tables").mkdir()
    Path("tables/scores.tex").write_text("mine")
    assert project.command("data=csvs", *QUICK, "output=.") == 2
    _, report = quickly({"m": LogisticRegression()}, "csvs", repeats=2)
    with pytest.raises(ValueError, match=r"tables/scores\.tex"):
        report.write(".")
    assert Path("tables/scores.tex").read_text() == "mine"
    assert len(project.scores(".")) == 12


def test_an_edited_file_is_kept_beside_the_new_one(project):
    for attempt in "first", "second":
        assert project.command("data=csvs", *QUICK) == 0
        Path("results/compare/references.bib").write_text(attempt)
    Path("results/compare/tables/pairs.tex").write_text("tuned by hand")
    assert project.command("data=csvs/a.csv", *QUICK) == 0
    kept = {file.name: file.read_text() for file in Path("results/compare").glob("*edited*")}
    assert kept == {"references.edited.bib": "first", "references.edited-2.bib": "second"}
    assert "references.edited-2.bib" in project.said
    assert Path("results/compare/references.bib").read_text().startswith("@")
    assert [f.name for f in Path("results/compare/tables").glob("pairs.*")] == ["pairs.tex"]


def test_predictions_are_traced_to_the_files_rows(project, clinic):
    assert project.command("data=clinic.csv", *QUICK, "report.metric=f1") == 0
    found = pd.read_parquet("results/compare/predictions.parquet")
    assert list(found) == [
        *("dataset", "method", "repeat", "row", "truth", "prediction"),
        *("probability_sick", "probability_Well"),
    ]
    assert found["truth"].tolist() == clinic["outcome"][found["row"]].tolist()
    right = (found["truth"] == found["prediction"]).groupby([found["method"], found["repeat"]])
    scores = project.scores().set_index(["method", "repeat"])
    pd.testing.assert_series_equal(right.mean(), scores["accuracy"].sort_index(), check_names=False)
    assert "F1 for the class sick" in Path("results/compare/report.md").read_text()


def test_new_rows_are_predicted_by_the_best_method_as_its_pipeline_would(project, clinic, quickly):
    new = clinic.head(6)[["site", "id", "size"]].assign(extra=1)
    new.loc[1, "site"] = "Bath"
    new.loc[2, "site"] = new.loc[2, "site"].upper()
    new.to_csv("new.csv", index=False, sep=";", decimal=",")
    assert project.command("data=clinic.csv", *QUICK, "predict=new.csv") == 0
    assert "Predictions of logistic" in project.printed
    found = pd.read_csv("results/compare/predicted.csv", dtype={"id": str})
    assert list(found)[:3] == ["row", "id", "prediction"]
    assert (found["row"].tolist(), found["id"].tolist()) == (list(range(6)), new["id"].tolist())

    pipeline = quickly({}, "clinic.csv", baselines=["majority", "logistic"], repeats=3).fit()
    assert type(pipeline) is Pipeline
    assert pipeline.predict(new).tolist() == found["prediction"].tolist()
    columns = [f"probability_{name}" for name in pipeline.classes_]
    np.testing.assert_allclose(pipeline.predict_proba(new), found[columns])

    assert (
        project.command("data=clinic.csv", *QUICK, "predict=new.csv", "report.reference=majority")
        == 0
    )
    assert "Predictions of majority" in project.printed
    new.drop(columns="size").to_csv("new.csv", index=False)
    assert project.command("data=clinic.csv", *QUICK, "predict=new.csv") == 2
    assert "size" in project.said.splitlines()[-1]


@pytest.mark.parametrize("method", ["svc", "knn", "boosting", "plc_adaptive"])
def test_a_fitted_method_is_an_ordinary_pipeline(project, clinic, quickly, method):
    own = {"svc": Method(SVC(), {"C": [1, 10]})} if method == "svc" else {}
    table = clinic.dropna(subset="outcome")
    result = quickly(
        own, {"a": table, "b": "csvs/b.csv"}, baselines=[] if own else method, repeats=1
    )
    with pytest.raises(ValueError, match="name the dataset"):
        result.fit(method)
    pipeline = pickle.loads(pickle.dumps(result.fit(method, "a")))
    assert pipeline.score(table, table["outcome"]) > 0.85
    assert (
        cross_val_score(clone(pipeline), table, table["outcome"], cv=2, scoring="roc_auc").min()
        > 0.6
    )
    assert result.fit(method, "b").predict(pd.read_csv("csvs/b.csv")).dtype.kind == "i"


def test_a_single_test_set_is_resampled(project, clinic):
    clinic[:80].to_csv("train.csv", index=False)
    clinic[80:].to_csv("test.csv", index=False)
    assert project.command("data=train.csv", "test_data=test.csv", QUICK[0], QUICK[2]) == 0
    assert project.scores()[["n_train", "n_test"]].to_numpy().tolist() == [[79, 40]] * 2
    table = pd.read_csv("results/compare/tables/scores.csv")
    binomial = np.sqrt(table["accuracy"] * (1 - table["accuracy"]) / 40)
    np.testing.assert_allclose(table["standard_error"], binomial, rtol=0.1)
    assert "paired bootstrap of the test rows" in Path("results/compare/methods.tex").read_text()


def test_a_sweep_ends_in_one_table_from_the_command_and_from_python(project, quickly):
    assert project.command("-m", "data=csvs", *QUICK, "+methods.logistic.C=0.001,1") == 0
    table = pd.read_csv("results/compare/sweep/tables/sweep.csv").query("method == 'logistic'")
    result = quickly({}, "csvs", baselines="logistic", repeats=3, sweep={"logistic.C": [0.001, 1]})
    np.testing.assert_allclose(table["accuracy"], result.report.tables["sweep"]["accuracy"])
    assert table["methods.logistic.C"].tolist() == [0.001, 0.001, 1, 1]
    assert Path("results/compare/sweep/figures/sweep.svg").exists()
    assert Path("results/compare/methods.logistic.C=1/report.html").exists()
    assert list(result.points) == [("0.001",), ("1",)]


def test_a_learning_curve_leaves_the_main_results_as_they_are(project):
    assert project.command("data=csvs", *QUICK, "output=plain") == 0
    assert project.command("data=csvs", *QUICK, "protocol.train_sizes=[0.25,1.0]") == 0
    assert "12 stored or shared, 12 to fit" in project.said
    curve = pd.read_csv("results/compare/tables/learning_curves.csv")
    assert sorted(set(curve["n_train"])) == [12, 48]
    assert project.command("scores=results/compare/scores.csv") == 0
    for folder in "results/compare", "results/scores":
        assert (
            Path(folder, "tables/scores.csv").read_text()
            == Path("plain/tables/scores.csv").read_text()
        )


def test_runs_with_the_same_splits_pair_and_others_do_not(project):
    for folder, extra in ("one", "methods=[majority]"), ("two", "methods=[lda]"), ("odd", "seed=1"):
        assert project.command("data=csvs", *QUICK, "methods=[lda]", extra, f"output={folder}") == 0
    assert project.command("scores=[one/scores.csv,two/scores.csv]") == 0
    assert "Of 2 methods" in project.printed
    assert project.command("scores=[one/scores.csv,odd/scores.csv]") == 2
    assert "seed" in project.said


def test_the_methods_paragraph_is_complete(project, clinic):
    grid = "+methods.logistic.grid.C=[0.001,0.01,9]"
    assert (
        project.command(
            "data=clinic.csv", *QUICK, grid, "max_rows=100", "protocol=kfold", "protocol.repeats=1"
        )
        == 0
    )
    text = Path("results/compare/report.md").read_text()
    for phrase in (
        "by the same stratified 5-fold cross-validation.",
        "stratified random sample of 100 rows",
        "standardised for logistic",
        "replaced by the median",
        "one-hot encoded",
        "tuned for accuracy by 5-fold cross-validation: logistic over a grid of 3 candidates",
        "**upper in 5 of 5**",
    ):
        assert phrase in text
