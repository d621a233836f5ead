"""Tables as papers print them and as other tools write them."""

import io

import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

from plc.reports import ReportSettings, build_report, read_scores
from plc.reports.metrics import LOWER, find_metric

LONG = [["iris", "svm", 0.95], ["iris", "knn", 0.9], ["wine", "svm", 0.85], ["wine", "knn", 0.7]]


def cells(text):
    """As a file's text cells, with its headings as they are."""
    grid = pd.read_csv(
        io.StringIO(text.replace("|", "\n")), sep=";", dtype=str, header=None, na_filter=False
    )
    return grid[1:].set_axis(grid.iloc[0], axis="columns")


def read(table, headings=None, name="table.csv", **settings):
    frame = cells(table) if isinstance(table, str) else table
    results, settled = read_scores({name: frame}, ReportSettings(**settings), headings)
    return results.scores, find_metric(settled.metric), " ".join(results.notes)


def rows(scores, metric="accuracy"):
    return sorted(scores[["dataset", "method", metric]].round(9).values.tolist())


@pytest.mark.parametrize(
    "text",
    [
        "dataset;svm;knn|iris;0.95;0.9|wine;0.85;0.7",
        ";svm;knn|iris;95;90|wine;85;70",
        "Name;svm (%);knn (%)|iris;95,0;90,0|wine;85,0;70,0",
        ";svm;knn|iris;0.95 (1);0.9 (2)|wine;0.85 (1);0.7 (2)|average rank;1.000;2.000",
        "Data set;svm;knn|iris;95.00 ± 0.73;90.00±1.2|wine;85 +/- 2;70.0(0.5)|Avg.;90;80",
        "Data;svm;knn|iris;**0.95**;.9 •|wine;0.85†;0.70 v|W/T/L;-;2/0/0|# wins;2;0",
        r"Data;\textbf{svm};knn|iris;$\mathbf{95}_{\pm 1}$;$90 \pm 2^{*}$ \\|wine;85\%;70 [65, 75]",
        "Data;svm;knn|---;---:;:---|iris;0.95;0.9|wine;0.85;0.7|Mean (all);0.9;0.8|p-value;;0.5",
        "No.;Name;Size;Attr.;svm;knn;Mean|1;iris;150;4;95;90;92.5|2;wine;178;13;85;70;77.5",
        "dataset;svm;knn;Mean accuracy;Best|iris;0.95;0.9;0.925;svm|wine;0.85;0.7;0.775;svm",
        "dataset;svm;svm std;knn;knn std|iris;0.95;0.01;0.9;0.02|wine;0.85;0.01;0.7;0.03",
        "dataset;svm_mean;svm_sd;knn_mean;knn_sd|iris;.95;.01;.9;.02|wine;.85;.01;.7;.03",
        "dataset;svm;rank;knn;rank|iris;0.95;1;0.9;2|wine;0.85;1;0.7;2",
        "dataset;svm;;knn;|iris;0.95;0.01;0.9;0.02|wine;0.85;0.01;0.7;0.03",
        "dataset;svm train;svm test;knn train;knn test|iris;1;.95;1;.9|wine;1;.85;1;.7",
        "dataset;svm acc;svm F1;knn acc;knn F1|iris;95;.5;90;.4|wine;85;.3;70;.2",
        "dataset;svm;;knn;|;Acc;F1;Acc;F1|iris;95;.5;90;.4|wine;85;.3;70;.2",
        "dataset;metric;svm;knn|iris;Accuracy;.95;.9|;AUC;.6;.7|wine;Accuracy;.85;.7|;AUC;.6;.7",
        "dataset;set;svm;knn|iris;train;1;1|iris;test;.95;.9|wine;train;1;1|wine;test;.85;.7",
        "dataset;svm;knn|Small;;|iris;0.95;0.9|wine;0.85;0.7|* a footnote;;",
        "Classifier;iris;wine;Average;Avg. rank|svm;95;85;90;1|knn;90;70;80;2",
        "Data;svm;knn|iris;95;90|wine;85;70|Win;2;0|Tie;0;0|Loss;0;2",
        "task;framework;result;models;acc|iris;svm;.1;7;.95|iris;knn;.1;4;.9|wine;svm;.1;;.85"
        "|wine;knn;.1;3;．７",
        "Method;iris;wine;Win;Tie;Loss|svm;95;85;2;0;0|knn;90;70;0;0;2",
        "dataset;svm acc;svm time (s);knn acc;knn time (s)|iris;95;.5;90;.4|wine;85;.3;70;.2",
        "dataset;method;mean;std;runs|iris;svm;95;1;5|iris;knn;90;1;5|wine;svm;85;1;5|wine;knn;70;1;5",
        "Method \\ Dataset;iris;wine|svm;95;85|knn;90;70|Mean;92.5;77.5",
        "dataset;method;accuracy|iris;svm;.95|;knn;.9|wine;svm;.85|;knn;.7|Average;svm;.9|;knn;.8",
        "task;learner;metric;value|iris;svm;acc;.95|iris;knn;acc;.9|iris;knn;f1;.1"
        "|wine;svm;acc;.85|wine;knn;acc;.7",
        "dataset;method;train_accuracy;test_accuracy;val_accuracy|iris;svm;1;.95;1|iris;knn;1;.9;1"
        "|wine;svm;1;.85;1|wine;knn;1;.7;1",
        "dataset;method;stat;score|iris;svm;mean;.95|iris;svm;std;.1|iris;knn;mean;.9"
        "|wine;svm;mean;.85|wine;knn;mean;.7",
        "dataset;method;Accuracy (SD)|iris;svm;95 (1)|iris;knn;90 (2)"
        "|dataset;method;Accuracy (SD)|wine;svm;85 (1)|wine;knn;70 (1)",
    ],
)
def test_the_same_results_in_any_layout(text):
    scores, metric, _ = read(text)
    assert metric.name == "accuracy"
    assert rows(scores) == sorted(LONG)
    assert "standard_error" not in scores


def test_a_wide_table_gives_the_long_forms_report(study):
    long = study(repeats=1)[["dataset", "method", "accuracy"]]
    wide = long.pivot(index="dataset", columns="method", values="accuracy")
    tables = [long, wide.loc[long["dataset"].unique()]]
    first, second = (build_report(*read_scores({"t": t}, ReportSettings())) for t in tables)
    assert first.summary == second.summary
    assert first.tables["pairs"].equals(second.tables["pairs"])


@pytest.mark.parametrize(
    "text",
    [
        "fold;svm;knn|1;0.9;0.7|2;0.8;0.6|Mean;0.85;0.65|Std;0.07;0.07",
        ";svm;knn|Fold 1;0.9;0.7|Fold 2;0.8;0.6|Mean ± SD;0.85 ± 0.07;0.65 ± 0.07",
        "model;Fold 1;Fold 2;mean;std|svm;0.9;0.8;0.85;0.07|knn;0.7;0.6;0.65;0.07",
        ";fold_1;fold_2|svm;0.9;0.8|knn;0.7;0.6",
        "model;fold;acc|svm;1;.9|svm;2;.8|svm;avg;.85|knn;1.0;.7|knn;2.0;.6|knn;all;.65",
        "model;fold;seed;acc|svm;1;11;.9|svm;2;12;.8|knn;1;13;.7|knn;2;14;.6",
        "model;fold;seed;acc|svm;1;1;.8|svm;1;2;1|svm;2;1;.8|knn;1;3;.7|knn;2;3;.6",
        "model;dataset;fold;acc|svm;test;1;.9|svm;test;2;.8|knn;test;1;.7|knn;test;2;.6"
        "|knn;train;2;1",
        "model;run;fold;acc|svm;1;1;.9|svm;2;2;.8|knn;3;1;.7|knn;4;2;.6",
        "model;fold;split;acc|svm;1;test;.9|svm;2;test;.8|svm;2;val;.1|knn;1;test;.7|knn;2;test;.6",
    ],
)
def test_the_folds_of_one_dataset_in_any_layout(text):
    scores, _, _ = read(text)
    by_fold = scores.pivot(index="fold", columns="method", values="accuracy")
    assert by_fold.round(9).to_dict("list") == {"knn": [0.7, 0.6], "svm": [0.9, 0.8]}
    assert set(scores["dataset"]) == {"table"}
    assert scores["repeat"].nunique() == 2


def test_all_that_is_left_out_is_told():
    text = "Data;Size;svm;knn|iris;150;95 ± 1;90 ± 1|wine;178;85 ± 1;70 ± 1|Average;;90;80"
    _, _, notes = read(text)
    for word in "Size", "Average", "standard deviation", "read as accuracies":
        assert word in notes


def test_a_last_row_of_means_is_known_by_its_numbers():
    table = "Daten;a;b|u;0.951;0.902|v;0.853;0.704|w;0.655;0.606|x;0.757;0.808|Mittel;{};0.755"
    assert "Mittel" not in set(read(table.format(0.804))[0]["dataset"])
    assert "Mittel" in set(read(table.format(0.814))[0]["dataset"])


def test_names_that_only_sound_like_summaries_are_kept():
    text = "Data;Max;Average;Time Series Forest;ResNet;ResNet SE"
    text += "|ALL;.7;.6;.8;.9;.91|wins2;.8;.9;.7;.6;.7"
    scores, _, _ = read(text)
    assert scores.groupby("dataset")["method"].nunique().to_dict() == {"ALL": 5, "wins2": 5}


def test_a_cell_may_say_that_there_is_no_result():
    scores, _, _ = read("dataset;a;b;c;d|u;0.9;OOM;—;timeout|v;0.8;0.7;0.6;0.9")
    assert list(scores["status"][:4]) == ["ok", "failed", "ok", "timeout"]
    assert scores["accuracy"].count() == 5


def test_a_standard_error_is_shown_only_if_it_is_said_to_be_one():
    table = "dataset;method;{}|d;a;90 ± 2|d;b;80 ± 1"
    assert "standard_error" not in read(table.format("accuracy"))[0]
    assert list(read(table.format("Accuracy ± SE"))[0]["standard_error"]) == [0.02, 0.01]
    told = read("dataset;a;b|d;90(2);80 ± 1", {"standard_error": "cells"})[0]
    assert list(told["standard_error"]) == [0.02, 0.01]


def test_a_standard_error_stays_with_its_metric():
    text = "dataset;method;accuracy;standard_error;auc|d;a;90;2;0.7"
    assert list(read(text, metric="error_rate")[0]["standard_error"]) == [0.02]
    assert "standard_error" not in read(text, metric="auc")[0]


ERRORS = "{};svm;knn|iris;{};{}|wine;{};{}"


@pytest.mark.parametrize(
    ("text", "options", "name"),
    [
        (ERRORS.format("Error (%)", 5, 10, 15, 30), {}, "error_rate"),
        ("data;svm;knn;Mean error|iris;60;70;65|wine;80;90;85", {}, "error_rate"),
        (ERRORS.format("data", 5, 10, 15, 30), {"metric": "error_rate"}, "error_rate"),
        (ERRORS.format("data", 5, 10, 15, 30), {"name": "test_errors.csv"}, "error_rate"),
        (ERRORS.format("data", 5, 10, 15, 30), {"direction": "lower"}, "score"),
        (ERRORS.format("data", 0.6, 0.7, 0.8, 1.9), {"metric": "logloss"}, "log_loss"),
        (ERRORS.format("data", -0.6, -0.7, -0.8, -1.9), {"metric": "log_loss"}, "log_loss"),
        (ERRORS.format("data", "60 (1)", "70 (2)", "80 (1)", "90 (2)"), {}, "score"),
        (ERRORS.format("data", "**60**", 70, "**80**", 90), {}, "score"),
        (ERRORS.format("data", 60, 70, 80, 90) + "|Mean rank;1;2", {}, "score"),
        ("dataset;method;My Cost|d;svm;-3|d;knn;400", {"direction": "lower"}, "my_cost"),
        ("dataset;method;cost ↓|d;svm;3|d;knn;4", {}, "cost"),
        ("dataset;method;RMSE|d;svm;300|d;knn;400", {}, "rmse"),
        ("method;a;b|svm;1;9|knn;2;8", {"metric": "a", "direction": "lower"}, "a"),
    ],
)
def test_lower_is_better_where_anything_says_so(text, options, name):
    scores, metric, _ = read(text, **options)
    assert (metric.name, metric.sign) == (name, LOWER)
    assert scores.groupby("method")[name].mean().idxmin() == "svm"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (ERRORS.format("data", 5, 10, 15, 30), {}, "from 5 to 30, may not be accuracies"),
        (ERRORS.format("data", 0.6, 0.7, 0.8, 1.9), {}, "report.direction"),
        (ERRORS.format("data", 60, 70, 80, 90), {"name": "error_analysis.csv"}, "names no metric"),
        (ERRORS.format("data", "**6**", 7, "**8**", 9), {"metric": "auc"}, "the other way"),
        (ERRORS.format("data", 6, 7, 8, 9), {"metric": "auc", "direction": "lower"}, "higher AUC"),
        (ERRORS.format("data", 60, 70, 80, "9o"), {}, "dataset wine, method knn is not a number"),
        ("dataset;svm;svm|d;0.9;0.8", {}, "two columns headed svm"),
        ("dataset;svm;knn|d;0.9;0.8|;0.9;0.8", {}, "Row 2 of the scores has no dataset"),
        ("dataset;Verfahren;Güte|d;a;0.9|d;b;0.8", {}, r"\+headings.method=Verfahren"),
        ("dataset;method;lift|d;a;3", {}, "which way lift is better"),
        ("dataset;method;lift;cost|d;a;3;1", {}, "report.metric to one of lift or cost"),
        ("dataset;method;accuracy|d;a;1", {"metric": "auc"}, "no auc; set report.metric to accu"),
        ("dataset;method;auc|d;a;1", {"headings": {"method": "who"}}, "no such column; found"),
        ("dataset;who;auc|d;a;1", {"headings": {"who": "method"}}, "Ours comes first"),
        ("model;repeat;auc|a;1;.5|a;2;.5|b;3;.5", {}, "share no split of table: a and b differ"),
    ],
)
def test_what_could_mislead_is_asked_for(text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


def test_headings_map_any_column_and_outrank_ours():
    text = "Daten;method;Verfahren;Güte|iris;x;svm;95|iris;x;knn;90|wine;x;svm;85|wine;x;knn;70"
    scores, _, _ = read(text, {"dataset": "daten", "method": "Verfahren", "accuracy": "Güte"})
    assert rows(scores) == sorted(LONG)
    transposed, _, _ = read("Who;iris;wine|svm;95;85|knn;90;70", {"method": "Who"})
    assert rows(transposed) == sorted(LONG)


def test_any_listed_metric_is_read_in_its_own_range():
    scores, metric, notes = read(";MCC;F1-score|a;-20;50|b;0.5;60")
    assert (metric.name, list(scores["mcc"])) == ("f1", [-0.2, 0.005])
    assert "can also be mcc" in notes


def test_wekas_experimenter():
    heading = (
        "Key_Dataset;Key_Run;Key_Fold;Key_Scheme;Key_Scheme_options;Number_of_training_instances;"
        "Number_of_testing_instances;Percent_correct;Percent_incorrect;Area_under_ROC"
    )
    schemes = ["trees.J48;'-C 0.25'", "lazy.IBk;'-K 1 -W 0'", "lazy.IBk;'-K 5 -W 0'"]
    lines = [
        f"iris;{run};{fold};weka.classifiers.{scheme};100.0;50.0;99.5;0.5;?"
        for scheme in schemes
        for run in (1, 2)
        for fold in (1, 2, 3)
    ]
    scores, _, _ = read("|".join([heading, *lines]))
    assert list(scores["method"].unique()) == ["J48", "IBk (-K 1)", "IBk (-K 5)"]
    assert list(scores["repeat"]) == list(range(6)) * 3
    assert list(scores.loc[0, ["accuracy", "error_rate", "n_test"]]) == [0.995, 0.005, 50]


def test_the_automl_benchmark():
    text = (
        "id;task;framework;constraint;fold;result;metric;training_duration;seed;info;acc;auc;logloss"
        "|t/1;two;A;1h;0;0.8;auc;9;11;;0.7;0.8;0.5|t/1;two;B;1h;0;;auc;;12;MemoryError;;;"
        "|t/2;many;A;1h;0;-0.4;neg_logloss;9;13;;0.6;;0.4|t/2;many;B;1h;0;-0.3;neg_logloss;9;14;;0.9;;0.3"
        "|t/3;price;A;1h;0;-25;neg_rmse;9;15;;;;|t/3;price;B;1h;0;-20;neg_rmse;9;16;;;;"
    )
    scores, _, notes = read(text)
    assert list(scores["accuracy"].fillna(0)) == [0.7, 0, 0.6, 0.9]
    assert list(scores.loc[1, ["status", "error"]]) == ["failed", "MemoryError"]
    assert "1 dataset with no accuracy: price" in notes
    assert list(read(text, metric="rmse")[0]["rmse"]) == [25, 20]


@pytest.mark.parametrize(("resampling", "are_folds"), [("cv", True), ("subsampling", False)])
def test_mlr3(resampling, are_folds):
    lines = [
        f"{nr};zip;classif.{learner};{resampling};{i};0.{nr}{i}"
        for nr, learner in enumerate(["rpart", "kknn"], 1)
        for i in (1, 2)
    ]
    heading = "nr;task_id;learner_id;resampling_id;iteration;classif.ce"
    scores, metric, _ = read("|".join([heading, *lines]))
    assert list(scores[metric.name]) == list(scores["error_rate"]) == [0.11, 0.12, 0.21, 0.22]
    assert list(scores["repeat"]) == [0, 1, 0, 1]
    assert ("fold" in scores) == are_folds


TABARENA = (
    "dataset;fold;method;metric;metric_error;time_train_s"
    "|two;0;A;roc_auc;0.1;5|two;0;B;roc_auc;0.25;6|many;0;A;log_loss;1.5;5|many;0;B;log_loss;0.5;6"
)


def test_tabarena_is_read_one_metric_at_a_time():
    scores, _, notes = read(TABARENA, metric="roc_auc")
    assert rows(scores, "auc") == [["two", "A", 0.9], ["two", "B", 0.75]]
    assert "1 dataset with no AUC: many" in notes
    scores, _, _ = read(TABARENA, metric="log_loss")
    assert rows(scores, "log_loss") == [["many", "A", 1.5], ["many", "B", 0.5]]
    with pytest.raises(ValueError, match="one of auc, log_loss"):
        read(TABARENA, metric="metric_error")
    assert read(cells(TABARENA)[:2], metric="metric_error")[1].sign == LOWER


def test_tabarenas_nine_folds_are_three_repeats():
    lines = [f"d;{fold};A;roc_auc;0.1" for fold in range(9)]
    scores, _, _ = read("|".join(["dataset;fold;method;metric;metric_error", *lines]))
    assert (scores["fold"].nunique(), scores["repeat"].nunique()) == (3, 9)


@pytest.mark.parametrize(
    ("scoring", "metric", "column", "sign"),
    [
        (None, "accuracy", "score", 1),
        ("neg_log_loss", "log_loss", "score", -1),
        (["accuracy", "neg_log_loss"], "log_loss", "neg_log_loss", -1),
    ],
)
@pytest.mark.parametrize("saved", [False, True])
def test_scikit_learns_search_results(scoring, metric, column, sign, saved):
    search = GridSearchCV(
        KNeighborsClassifier(),
        {"n_neighbors": [5, 60]},
        scoring=scoring,
        cv=3,
        refit=False,
        return_train_score=True,
    )
    table = pd.DataFrame(search.fit(*load_iris(return_X_y=True)).cv_results_)
    frame = pd.read_csv(io.StringIO(table.to_csv()), dtype=str) if saved else table
    scores, _, _ = read(frame, metric=metric)
    means = scores.groupby("method", sort=False)[metric].mean()
    assert list(means.index) == ["n_neighbors=5", "n_neighbors=60"]
    assert list(sign * means) == pytest.approx(list(table[f"mean_test_{column}"]))
    assert list(scores["fold"]) == [0, 1, 2] * 2


def test_a_train_size_in_rows_is_a_curve_only_if_a_result_has_several():
    fixed, _, _ = read("dataset;method;train_size;auc|d;a;120;.5|e;a;900;.6")
    assert "train_size" not in fixed
    curve, _, _ = read("dataset;method;train_size;auc|d;a;30;.5|d;a;120;.6|e;a;900;.6")
    assert list(curve["train_size"]) == [0.25, 1, 1]


def test_a_fault_in_a_column_that_is_not_needed_costs_only_that_column():
    text = "method;accuracy;precision;fit_time|a;0.9;fp16;0:01:10|b;0.8;fp32;0:00:05"
    scores, _, notes = read(text)
    assert list(scores.columns) == ["method", "accuracy", "dataset"]
    assert "Left out the column precision" in notes
    with pytest.raises(ValueError, match="is not a number: fp16"):
        read(text, metric="precision")
