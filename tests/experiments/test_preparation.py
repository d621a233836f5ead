import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from plc.datasets import from_arrays
from plc.experiments.cell.preparation import AsFrame, Preparation
from tests.frames import to_frame


@pytest.fixture
def dataset():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"c": rng.choice(list("xyz"), 40), "a": rng.normal(size=40), "b": 0.1})
    table.loc[::7, "a"], table.loc[3, "c"] = np.nan, "rare"
    return from_arrays(table, np.arange(40) % 2)


@pytest.fixture
def test(dataset):
    table = to_frame(dataset)
    return ((table["a"] > 1) | (table["c"] == "rare")).to_numpy()


@pytest.mark.parametrize(
    ("scaling", "scaler"), [("minmax", MinMaxScaler), ("standard", StandardScaler)]
)
def test_it_is_scikit_learns_fitted_on_the_training_rows(dataset, test, scaling, scaler):
    table = to_frame(dataset)
    expected = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), scaler()), ["a", "b"]),
        (OneHotEncoder(handle_unknown="ignore"), ["c"]),
    ).fit(table[~test])
    found = Preparation((0,), scaling).fit(dataset.X[~test]).transform(dataset.X)
    np.testing.assert_allclose(found, expected.transform(table), atol=1e-12)


def test_native_columns_keep_gaps_and_know_only_the_training_rows_levels(dataset, test):
    preparation = Preparation((0,), "none", "native", impute=False, max_levels=None)
    frame = preparation.fit(dataset.X[~test]).transform(dataset.X)
    np.testing.assert_array_equal(frame.iloc[:, :2], dataset.X[:, 1:])
    pairs = set(zip(to_frame(dataset)["c"], frame["x2"], strict=True))
    assert pairs == {("x", 0), ("y", 1), ("z", 2), ("rare", 3)}


def test_a_column_without_training_values_stays_constant():
    X = np.array([[np.nan, 1], [np.nan, 3], [7, 2]])
    assert Preparation().fit(X[:2]).transform(X).tolist() == [[0, 0], [0, 1], [0, 0.5]]


def test_raw_is_the_table_as_read(dataset):
    frame = AsFrame(dataset.columns, dataset.levels).transform(dataset.X)
    pd.testing.assert_frame_equal(frame, to_frame(dataset))
