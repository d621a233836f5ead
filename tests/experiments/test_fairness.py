"""The harness against plain scikit-learn on the same splits, and against classifiers' quirks."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import loguniform
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris, make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    RidgeClassifier,
    SGDClassifier,
)
from sklearn.model_selection import GridSearchCV, GroupKFold, RandomizedSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from plc._core.folds import as_folds, deal
from plc.baselines import TunedKNNClassifier
from plc.datasets import from_arrays
from plc.experiments import Method
from plc.experiments.cell import libraries
from plc.experiments.design.protocol import Protocol
from plc.experiments.design.split import Stream

UNEQUAL = make_classification(240, 5, weights=[0.88], class_sep=0.6, random_state=0)


def patients():
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(60, 5))
    y = centres[:, 0] + 0.7 * rng.normal(size=60) > 0
    groups = np.repeat(np.arange(60), 8)
    return centres[groups] + rng.normal(0, 0.05, (480, 5)), y[groups].astype(int), groups


def by_hand(make, data, repeats):
    """Each split's predictions by source row, from `make(seed, folds)` behind a scaler."""
    dataset = from_arrays(*data)
    for split in Protocol(repeats=repeats).splits(dataset, 0):
        _, train, test = split.apply(dataset)
        groups = None if dataset.groups is None else dataset.groups[train]
        rng = np.random.default_rng([split.seed, Stream.TUNING])
        model = make(split.seed, as_folds(deal(dataset.y[train], groups, 5, rng)))
        model.fit(dataset.X[train], dataset.y[train])
        yield model, model.predict(dataset.X[test[np.argsort(dataset.rows[test])]])


def scaled(estimator):
    return Pipeline([("scale", MinMaxScaler()), ("model", estimator)])


def check(result, make, data, repeats):
    models, expected = zip(*by_hand(make, data, repeats), strict=True)
    assert (
        result.predictions["prediction"].astype(int).tolist() == np.concatenate(expected).tolist()
    )
    return models


@pytest.mark.parametrize(
    "estimator",
    [SGDClassifier(shuffle=False), RandomForestClassifier(5), BaggingClassifier(n_estimators=3)],
    ids=repr,
)
def test_order_sensitive_and_seeded_classifiers_do_as_in_scikit_learn(quickly, estimator):
    data = load_iris(return_X_y=True)
    result = quickly({"m": estimator}, {"iris": data}, repeats=4)
    check(result, lambda seed, _: scaled(clone(estimator).set_params(random_state=seed)), data, 4)
    assert result.scores["accuracy"].mean() > 0.7


def test_tied_neighbours_are_not_taken_from_one_class(quickly):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(1000, 3))
    y = X[:, 0] ^ (rng.random(1000) < 0.15)
    scores, _ = quickly({"knn": KNeighborsClassifier()}, {"d": (X, y)}, repeats=10)
    assert scores["accuracy"].mean() > 0.8


@pytest.mark.parametrize(
    ("metric", "scoring"),
    [
        ("accuracy",) * 2,
        ("balanced_accuracy",) * 2,
        ("auc", "roc_auc"),
        ("log_loss", "neg_log_loss"),
    ],
)
def test_a_grid_is_tuned_for_the_metric_with_preparation_in_its_folds(quickly, metric, scoring):
    grid = {"class_weight": [None, "balanced"], "C": [0.1, 30]}
    result = quickly(
        {"m": Method(LogisticRegression(), grid)}, {"d": UNEQUAL}, repeats=2, metric=metric
    )

    def make(_, folds):
        prefixed = {f"model__{name}": values for name, values in grid.items()}
        return GridSearchCV(scaled(LogisticRegression()), prefixed, cv=folds, scoring=scoring)

    for model, chosen in zip(check(result, make, UNEQUAL, 2), result.scores["chosen"], strict=True):
        assert {f"model__{k}": v for k, v in json.loads(chosen).items()} == model.best_params_


def test_a_search_is_scikit_learns_on_grouped_folds(quickly):
    data, space = patients(), loguniform(0.01, 1000)
    result = quickly(
        {"m": Method(SVC(), search={"gamma": space})}, {"d": data}, repeats=2, trials=6
    )

    def make(seed, folds):
        settings = {"n_iter": 6, "cv": folds, "random_state": seed}
        return RandomizedSearchCV(scaled(SVC()), {"model__gamma": space}, **settings)

    check(result, make, data, 2)
    assert "random search with 6 trials" in result.report.document.blocks[-1].text


class Spy(BaseEstimator):
    """Fails unless it is asked about patients whom it has not seen."""

    def __init__(self, c=1):
        self.c = c

    def __sklearn_tags__(self):
        return DummyClassifier().__sklearn_tags__()

    def fit(self, X, y):
        self.classes_, self.seen_ = np.unique(y), set(X[:, 0].round(6))
        return self

    def predict(self, X):
        assert self.seen_.isdisjoint(X[:, 0].round(6))
        return np.zeros(len(X), int)

    def predict_proba(self, X):
        return np.eye(2)[self.predict(X)]


def test_groups_reach_every_inner_fold(quickly):
    _, y, groups = patients()
    X = np.column_stack([groups, np.random.default_rng(0).normal(size=480)])
    search = {"param_grid": {"c": [1, 2]}, "error_score": "raise"}
    methods = {
        "ours": Method(Spy(), {"c": [1, 2]}),
        "group folds": GridSearchCV(Spy(), cv=GroupKFold(3), **search),
        "default folds": GridSearchCV(Spy(), **search),
        "in a pipeline": make_pipeline(MinMaxScaler(), GridSearchCV(Spy(), **search)),
        "calibrated": CalibratedClassifierCV(Spy(), cv=3),
    }
    scores, _ = quickly(methods, {"d": (X, y, groups)}, repeats=1, scaling="none")
    assert scores["error"].dropna().tolist() == []


def test_our_own_methods_do_not_lose_to_a_plain_machine_on_patients(quickly):
    baselines = ["svm_tuned", "knn", "plc_adaptive", "majority"]
    plain = {"svc": SVC(), "five": KNeighborsClassifier()}
    scores, _ = quickly(plain, {"d": patients()}, baselines=baselines, repeats=4)
    means = scores.groupby("method")["accuracy"].mean()
    assert means[["svm_tuned", "plc_adaptive"]].min() > means["svc"] - 0.05
    assert means["knn"] > means["five"] > means["majority"]


def test_self_tuning_classifiers_follow_the_metric_and_prepare_inside_their_folds(quickly):
    grid = {"n_neighbors": [1, 25]}
    methods = {
        "ours": TunedKNNClassifier(**grid),
        "theirs": GridSearchCV(KNeighborsClassifier(), grid),
    }
    for metric, expected in ("sensitivity", 1), ("specificity", 25):
        result = quickly(methods, {"d": UNEQUAL}, repeats=2, metric=metric)
        assert set(result.scores["chosen"]) == {json.dumps({"n_neighbors": expected})}
    assert result.fit("ours")[-1].estimator_.preprocessor.scaling == "minmax"


def test_test_labels_do_not_reach_the_tuning(quickly):
    frame = pd.DataFrame(UNEQUAL[0]).add_prefix("x").assign(label=UNEQUAL[1])
    train, test = frame[:180], frame[180:]
    methods = {"m": Method(KNeighborsClassifier(), {"n_neighbors": [1, 5, 15]})}
    first, second = (
        quickly(methods, train, test_data=rows).predictions["probability_1"]
        for rows in (test, test.assign(label=1 - test["label"]))
    )
    pd.testing.assert_series_equal(first, second)


def test_a_candidate_that_fails_is_passed_over_with_a_warning(quickly):
    methods = {"m": Method(KNeighborsClassifier(), {"n_neighbors": [999, 5]})}
    [cell] = quickly(methods, {"d": UNEQUAL}, repeats=1).scores.itertuples()
    assert (cell.chosen, cell.status) == ('{"n_neighbors": 5}', "ok")
    assert "1 of 2 candidates failed" in cell.warning


@pytest.mark.parametrize("options", [{}, {"folds": 5, "repeats": 1}], ids=["holdout", "kfold"])
@pytest.mark.parametrize("sizes", [(50, 2), (50, 1), (50, 20, 2), (50, 20, 1)])
def test_guessing_scores_chance_however_rare_a_class_is(quickly, sizes, options):
    y = np.repeat(range(len(sizes)), sizes)
    X = np.random.default_rng(0).normal(size=(len(y), 2))
    scores, _ = quickly({"majority": DummyClassifier()}, {"d": (X, y)}, **{"repeats": 3} | options)
    np.testing.assert_allclose(scores["balanced_accuracy"], 1 / len(sizes))


class Picky(LogisticRegression):
    def fit(self, X, y):
        assert set(y) == set(range(y.max() + 1)), "as XGBoost demands"
        return super().fit(X, y)


def test_labels_have_no_gaps_and_scores_have_a_column_for_each_class(quickly):
    y = np.repeat(["a", "b", "c"], [20, 1, 20])
    X = np.random.default_rng(0).normal(size=(41, 2)) + 9 * (y == "c")[:, None]
    methods = {"picky": Method(Picky(), {"C": [1, 9]}), "margins": RidgeClassifier()}
    result = quickly(methods, {"d": (X, y)}, folds=3, repeats=1)
    assert set(result.scores["status"]) == {"ok"}
    assert result.scores["auc"].notna().all()
    found = result.predictions.query("method == 'picky'").set_index("truth")
    assert set(found.loc["c", "prediction"]) == {"c"}
    assert found.loc["b", "probability_b"] == 0


class Scribbles(LogisticRegression):
    def predict(self, X):
        labels = super().predict(X)
        X *= -50
        return labels


class Overshoots(LogisticRegression):
    def predict_proba(self, X):
        return np.tile([1.5, -0.5], (len(X), 1))


def test_a_classifier_cannot_spoil_its_own_input_or_pass_off_other_numbers(quickly):
    methods = {"plain": LogisticRegression(), "scribbles": Scribbles(), "overshoots": Overshoots()}
    scores, _ = quickly(methods | {"regressor": LinearRegression()}, {"d": UNEQUAL}, repeats=1)
    scores = scores.set_index("method")
    assert scores["log_loss"]["scribbles"] == scores["log_loss"]["plain"]
    assert "from 0 to 1" in scores["error"]["overshoots"]
    assert "one of the training labels" in scores["error"]["regressor"]


def test_what_would_fail_later_is_named_before_any_fit(quickly):
    with pytest.raises(
        ValueError, match="log_loss needs predict_proba, which the method svc lacks"
    ):
        quickly({"svc": SVC()}, {"d": UNEQUAL}, metric="log_loss")
    frame = pd.DataFrame(
        {"u": np.linspace(0, 1, 20), "mass": [1e40, 0.5] * 10, "y": [0] * 10 + [1] * 10}
    )
    with pytest.raises(ValueError, match=r"column 'mass' holds 1e\+40"):
        quickly({}, frame, baselines=["forest"])


def test_a_function_is_a_metric_whose_direction_is_found(quickly):
    X, y = UNEQUAL
    data = {"d": (X, np.where(y, "sick", "well"))}
    methods = {"guess": DummyClassifier(), "logistic": Method(LogisticRegression(), {"C": [1, 99]})}
    scores, report = quickly(methods, data, repeats=2, metric=log_loss)
    np.testing.assert_allclose(scores["own_log_loss"], scores["log_loss"])
    assert list(report.tables["ranking"]["method"]) == ["logistic", "guess"]


def log_loss(y_true, y_proba):
    return -np.log(np.where(y_true == "well", y_proba, 1 - y_proba)).mean()


TORCH = """
import numpy as np
rng = np.random.default_rng()
def manual_seed(seed):
    global rng
    rng = np.random.default_rng(seed)
"""


def test_a_library_that_fit_imports_is_seeded(project):
    Path("torch.py").write_text(TORCH)
    Path("faulty").touch()
    fault = ",fault:'import torch; self.random_state = torch.rng.integers(10**6)'"
    for folder in "ab":
        project.run("data=csvs/a.csv", "store=null", f"output={folder}", mine=fault)
    assert "torch" not in sys.modules
    pd.testing.assert_frame_equal(project.predictions("a"), project.predictions("b"))


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "catboost", "boosting", "forest", "mlp"])
def test_each_baseline_takes_a_messy_table_seeded_quiet_and_on_one_thread(project, name):
    if name.endswith(("boost", "gbm")):
        pytest.importorskip(name)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"size [m<2]": rng.normal(size=600), "kind": rng.choice(list("abcd"), 600)}
    )
    frame["label"] = np.where(frame["kind"] < "c", "low", "high")
    frame.loc[::9, "size [m<2]"] = frame.loc[::31, "kind"] = None
    frame.loc[1, "label"] = "lone"
    frame.to_csv("t.csv", index=False)
    short = {"catboost": "iterations=20", "forest": "n_estimators=9", "boosting": "max_iter=20"}
    arguments = [
        "data=t.csv",
        f"methods=[{name},{name}_tuned]",
        "tuning.trials=2",
        "tuning.folds=2",
    ]
    arguments += [f"+methods.{name}{x}.{short[name]}" for x in ("", "_tuned") if name in short]
    assert (
        project.command(
            *arguments, "protocol=kfold", "protocol.folds=2", "protocol.repeats=1", "n_jobs=1"
        )
        == 0
    )
    scores = project.scores().set_index("method")
    assert scores["accuracy"][name].min() > 0.9
    assert scores["chosen"][f"{name}_tuned"].notna().all()
    assert not Path("results/compare/classifiers.log").exists()
    assert not Path("catboost_info").exists()


def test_catboost_gets_a_seed_and_one_thread():
    catboost = pytest.importorskip("catboost")
    model = catboost.CatBoostClassifier()
    pipeline = make_pipeline(MinMaxScaler(), model)
    libraries.set_seeds(pipeline, 7)
    libraries.set_one_thread(pipeline)
    assert model.get_params() == {"random_state": 7, "thread_count": 1}
