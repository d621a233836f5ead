"""The papers' studies from real fits, on a few of the bundled datasets."""

from pathlib import Path

import pandas as pd
import pytest

from plc.experiments.config import compose

pytestmark = pytest.mark.usefixtures("in_process", "real_reports")
FEW = "datasets=[two_spirals,haberman,statlog_heart]"


def test_the_plc_paper_is_reproduced(project):
    assert project.command("study=plc_paper", FEW, "draw=[]", "n_jobs=1") == 0
    cells = pd.read_csv("results/plc_paper/tables/table2_published.csv")
    ours = cells.pivot(index="dataset", columns="method", values="ours")
    assert cells["difference"].abs().median() < 1.5
    assert ours.loc["haberman", ["Parzen", "GPC", "PLC"]].round(2).tolist() == [71.97, 73.2, 72.95]
    assert ours.loc["two_spirals", "GPCo"] < 55, "restarts find a far better optimum"
    report = Path("results/plc_paper/report.md").read_text()
    assert "GPCo is one local search" in report
    assert "PLC has λ = 1 and starts from K = 5" in report
    assert not Path("results/plc_paper/predictions.parquet").exists()


def test_the_reports_sentences_come_from_what_was_run(project):
    changes = "methods.plc.smoothing=4", "tuning.restarts=true", "protocol.scaling=standard"
    small = "datasets=[haberman]", "protocol.repeats=2", "n_jobs=1"
    assert (
        project.command("study=plc_paper", *small, *changes, "+methods.plc.grid.n_local=[1,3]") == 0
    )
    report = Path("results/plc_paper/report.md").read_text()
    assert "PLC has λ = 4" in report
    assert "and again from other starts" in report
    for untrue in "λ = 1", "two_spirals", "scaled to [0, 1]", "heart":
        assert untrue not in report
    assert project.scores("results/plc_paper").query("method == 'plc'")["n_iter"].notna().all()


def test_the_kernel_study_can_be_cut_down(project):
    small = "max_rows=50", "protocol.repeats=3", "datasets=[mixture]", "draw=[]", "n_jobs=1"
    assert project.command("study=kernel_paper", *small) == 0
    sizes = project.scores("results/kernel_paper")[["n_train", "n_test"]]
    assert set(sizes.sum(axis=1)) == {50}
    assert "salmon" not in Path("results/kernel_paper/report.md").read_text()


def test_only_the_papers_studies_keep_accuracy_and_one_search():
    for study, is_papers in ("plc_paper", True), ("combined", True), ("beyond", False):
        [config] = compose([f"study={study}"])
        assert config["methods"]["gpc_opt"]["restart"] is not is_papers
        assert (config["tuning"]["metric"] == "accuracy") is is_papers
