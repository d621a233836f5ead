"""Adaptive PLC on tables as people have them, and the reasons that it gives."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from plc import AdaptivePLCClassifier, CurveDisplay, ExplanationDisplay
from plc._adaptive import intake, shares


@pytest.fixture(scope="module")
def customers():
    """The label follows `plan`, a gap in `income`, and `member` together with `age`."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "plan": rng.choice(["$5 - $9", "gold", "trial", None], 400),
            "age": rng.integers(18, 80, 400),
            "town": pd.Categorical(rng.integers(40, size=400)),
            "street": rng.integers(15, size=400).astype(str),
            "income": np.where(rng.random(400) < 0.2, np.nan, rng.lognormal(size=400)),
            "member": rng.random(400) < 0.5,
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(999, size=400), "D"),
            "visits": pd.array(rng.choice([0, 1, 2, None], 400), dtype="Int64"),
            "empty": np.nan,
        }
    )
    leaves = (X.plan == "trial") | X.income.isna() | (X.member & (X.age > 60))
    return X, np.where(leaves, "leaves", "stays")


@pytest.fixture(scope="module")
def fitted(customers):
    X, y = customers
    return AdaptivePLCClassifier().fit(X[:300], y[:300])


def totals(why):
    near = why.neighbors.groupby("row").contribution.sum().reindex(why.score.index, fill_value=0)
    tables = why.columns, why.pairs, why.remainder
    return why.baseline + near + sum(table.sum(axis=1) for table in tables)


def test_text_gaps_booleans_and_dates_are_learned(customers, fitted):
    X, y = customers
    assert fitted.score(X[300:], y[300:]) > 0.95
    importances = pd.Series(fitted.feature_importances_, fitted.feature_names_in_)
    assert set(importances.nlargest(4).index) == {"plan", "income", "member", "age"}
    assert importances["empty"] == 0


def test_types_of_the_same_values_change_nothing(customers, fitted):
    X, _ = customers
    retyped = X.astype(
        {"plan": "category", "town": float, "street": int, "member": object, "visits": object}
    )
    assert_array_equal(fitted.predict_proba(retyped), fitted.predict_proba(X))
    assert_allclose(fitted.predict_proba(X[7:8]), fitted.predict_proba(X)[7:8])


def test_polars_gives_the_same_model(customers, fitted):
    polars = pytest.importorskip("polars")
    X, y = customers
    frame = polars.from_pandas(X.astype({"town": str}))
    model = AdaptivePLCClassifier().fit(frame[:300], polars.Series(y[:300]))
    assert_array_equal(model.predict_proba(frame), fitted.predict_proba(X))


def test_lists_keep_their_numbers(rng):
    ages = rng.normal(size=100).tolist()
    model = AdaptivePLCClassifier().fit([[age, "a"] for age in ages], np.array(ages) > 0)
    assert model.predict([[-1.0, "a"], [1.0, "new"]]).tolist() == [False, True]


def test_measurements_kept_as_text_are_numbers(blobs):
    X, y = blobs()
    expected = AdaptivePLCClassifier().fit(X, y).predict_proba(X)
    for text in X.astype(str), pd.DataFrame(X).astype(str):
        assert_allclose(AdaptivePLCClassifier().fit(text, y).predict_proba(text), expected)


def test_new_levels_and_new_gaps_are_accepted(customers, fitted):
    X, _ = customers
    rows = X[X.income.isna()].assign(town="elsewhere", street=None, age=np.nan, joined=pd.NaT)
    assert np.mean(fitted.predict(rows) == "leaves") > 0.9


def test_bad_cells_name_their_column(customers, fitted):
    X, y = customers
    with pytest.raises(ValueError, match="'age' held numbers"):
        fitted.predict(X.assign(age="old"))
    with pytest.raises(ValueError, match="'income' of X contains infinity"):
        AdaptivePLCClassifier().fit(X.assign(income=np.inf), y)
    with pytest.raises(ValueError, match="feature names"):
        fitted.predict(X[X.columns[::-1]])
    with pytest.raises(ValueError, match="missing labels"):
        AdaptivePLCClassifier().fit(X, pd.Series(y, dtype="string").where(X.age > 20))


def test_sparse_input_equals_dense_and_keeps_its_fullest_columns(rng, monkeypatch):
    X = sparse.random_array((100, 12), density=0.4, format="csr", rng=rng)
    y = X.toarray()[:, 3] > 0
    expected = AdaptivePLCClassifier().fit(X.toarray(), y).predict_proba(X.toarray())
    assert_allclose(AdaptivePLCClassifier().fit(X, y).predict_proba(X), expected)

    monkeypatch.setattr(intake, "MAX_SPARSE_CELLS", 10_000)
    wide = sparse.hstack([sparse.random_array((100, 100_000), density=1e-3, rng=rng), X])
    model = AdaptivePLCClassifier().fit(wide, y)
    assert model.feature_importances_.argmax() == 100_003
    assert model.explain(wide.tocsr()[:5]).columns.abs().sum().idxmax() == 100_003


def test_reasons_add_up_to_the_score(customers, fitted):
    X, _ = customers
    rows = X[280:330]
    why = fitted.explain(rows, label="stays")
    assert_allclose(why.score, fitted.decision_function(rows))
    assert_allclose(totals(why), why.score, atol=1e-4)
    assert why.columns.columns.tolist() == X.columns.tolist()
    predicted = fitted.explain(rows, n_neighbors=0)
    assert_array_equal(predicted.label, fitted.predict(rows))
    assert_allclose(totals(predicted), why.score.abs(), atol=1e-4)
    with pytest.raises(ValueError, match="label must be one of"):
        fitted.explain(rows, label="goes")


@pytest.mark.parametrize("n_classes", [2, 3, 32])
def test_reasons_add_up_with_twins_weights_and_unlisted_pairs(rng, monkeypatch, n_classes):
    monkeypatch.setattr(shares, "_PAIRED_OWNERS", 2)
    distinct = rng.normal(size=(200, 4))
    labels = np.argsort(np.argsort(distinct[:, 0] * distinct[:, 1] + rng.random(200)))
    drawn = rng.integers(200, size=400)
    X = distinct[drawn]
    y = labels[drawn] * n_classes // 200
    model = AdaptivePLCClassifier(class_weight={0: 3}, depths=4, smoothing=0.1).fit(X, y)
    why = model.explain(distinct[:20], label=1)
    assert_allclose(
        why.score, model.decision_function(distinct[:20]).reshape(20, -1)[:, min(1, n_classes - 2)]
    )
    assert_allclose(totals(why), why.score, atol=1e-3)
    assert_array_equal(why.neighbors.label, y[why.neighbors.training_row])


def test_reasons_name_the_true_column_and_pair(rng):
    X = rng.uniform(-1, 1, size=(800, 5))
    y = 2 * X[:, 0] + 2 * np.sign(X[:, 1] * X[:, 2]) + rng.logistic(size=800) / 2 > 0
    why = (
        AdaptivePLCClassifier(learn_metric=False, graph=False).fit(X, y).explain(X[:60], label=True)
    )
    assert why.pairs.columns[0] == (1, 2)
    assert why.columns.abs().mean().idxmax() == 0
    assert np.corrcoef(why.columns[0], X[:60, 0])[0, 1] > 0.95
    assert np.corrcoef(why.pairs[1, 2], np.sign(X[:60, 1] * X[:60, 2]))[0, 1] > 0.85


def test_listed_training_rows_are_near_and_speak_for_their_class(blobs):
    X, y = blobs(200)
    weights = np.arange(200) >= 50  # places count the rows that were left out, too
    model = AdaptivePLCClassifier(trend=False, depths=None, grid_depths=None, graph=False)
    model.fit(X, y, weights)
    near = model.explain(X[60:61], label=1).neighbors
    assert_array_equal(near.contribution > 0, y[near.training_row] == 1)
    distances = np.linalg.norm(X - X[60], axis=1)
    assert distances[near.training_row].mean() < np.median(distances) / 2


def test_curves_of_numbers_and_of_levels(customers, fitted):
    X, _ = customers
    axes = Figure().subplots(3)
    age = CurveDisplay.from_estimator(fitted, X, "age", label="leaves", max_rows=60, ax=axes[0])
    assert age.line_.get_ydata()[-1] > age.line_.get_ydata()[0]
    plan = CurveDisplay.from_estimator(fitted, X, 0, max_rows=60, ax=axes[1])
    assert plan.ax_.get_yticklabels()[0].get_text() == "trial"
    assert not any(label.get_parse_math() for label in plan.ax_.get_yticklabels())
    income = CurveDisplay.from_estimator(fitted, X, "income", max_rows=60, ax=axes[2])
    assert income.ax_.get_legend().get_texts()[0].get_text() == "missing"
    with pytest.raises(ValueError, match="no column 'height'"):
        CurveDisplay.from_estimator(fitted, X, "height", max_rows=1)


def test_the_bars_of_a_prediction_add_up(customers, fitted):
    X, _ = customers
    row = int(np.flatnonzero((X.plan == "trial") & X.income.notna() & ~X.member)[-1])
    display = ExplanationDisplay.from_estimator(fitted, X, row, ax=Figure().subplots())
    assert display.ax_.get_yticklabels()[1].get_text() == "plan = trial"
    widths = [bar.get_width() for bar in display.bars_]
    assert sum(widths) == pytest.approx(-fitted.decision_function(X)[row])


def test_matplotlib_loads_only_to_plot():
    program = "import sys; from plc import CurveDisplay; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
