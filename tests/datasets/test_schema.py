"""A second table is read as the first one was, and columns give the splits."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from plc.datasets import TRAINING, Roles, from_arrays, from_frame, read_new_rows

NAN = np.nan


@pytest.fixture
def clinic(noise):
    return pd.DataFrame(
        {
            "patient": [f"{i // 2:04}" for i in range(120)],
            "weight": noise["b"].map("{} kg".format).str.replace(".", ","),
            "dose": noise["k"],
            "city": np.tile(["Oslo", "Oslo", "OSLO", "Rome"], 30),
            "smoker": np.tile(["TRUE", "FALSE", "FALSE"], 40),
            "sick": noise["sick"],
        }
    )


def test_the_training_table_gives_its_own_features(read, write, clinic):
    dataset = read(clinic)
    schema = pickle.loads(pickle.dumps(dataset.schema))
    parsed = pd.read_csv(write(clinic))
    shouted = parsed.iloc[:, ::-1].rename(columns=str.upper).assign(extra=1)
    for frame in clinic, parsed, shouted, pa.Table.from_pandas(parsed):
        np.testing.assert_array_equal(schema.features(frame)[dataset.rows], dataset.X)
    for row in range(4):
        np.testing.assert_array_equal(
            schema.features(parsed[row : row + 1]), schema.features(parsed)[[row]]
        )
    assert len(pickle.dumps(schema)) < 2000


def test_a_polars_frame_is_read_too(clinic):
    polars = pytest.importorskip("polars")
    frame = polars.from_pandas(clinic)
    dataset = from_arrays(frame.drop("sick"), frame["sick"])
    assert dataset.digest == from_frame(clinic, Roles()).digest
    np.testing.assert_array_equal(dataset.schema.features(frame)[dataset.rows], dataset.X)


def test_gaps_unseen_categories_and_missing_columns(read, clinic):
    schema = read(clinic).schema
    new = pd.DataFrame(
        {"weight": ["1,500 kg", None], "dose": [None, 2], "city": ["rome", "Paris"], "smoker": None}
    )
    np.testing.assert_array_equal(schema.features(new), [[1.5, NAN, 1, NAN], [NAN, 2, 2, NAN]])
    assert schema.features(new[:0]).shape == (0, 4)
    with pytest.raises(ValueError, match="no column 'dose' or 'city'"):
        schema.features(new[["weight", "smoker"]])
    with pytest.raises(ValueError, match="'dose' has 'two' in data row 2"):
        schema.features(new.assign(dose=[1, "two"]))


def test_codes_are_found_however_a_program_typed_them(read, noise):
    schema = read(noise.assign(k=noise["k"].map("{:02}".format)), categorical=["k"]).schema
    for codes in ["03", None], [3, None], [3.0, NAN]:
        found = schema.features(pd.DataFrame({"a": 0, "b": 0, "k": codes}))
        np.testing.assert_array_equal(found[:, 2], [2, NAN])


def test_an_array_is_read_by_position(noise):
    X = noise[["a", "b", "k"]].to_numpy()
    schema = from_arrays(X, noise["sick"], groups=noise["k"]).schema
    np.testing.assert_array_equal(schema.features(X[:1]), X[:1])
    for wrong in X[:, :2], np.hstack([X, X[:, :1]]):
        with pytest.raises(
            ValueError, match="columns without names, where the training table has 3"
        ):
            schema.features(wrong)


def test_new_rows_have_their_own_dialect(read, write, clinic):
    schema = read(clinic.to_csv(index=False, sep=";")).schema
    text = "New rows\n\nCITY\tsmoker\tdose\tweight\tpatient\nZürich\ttrue\t\t70.25\t0007\n\n"
    new = read_new_rows(write((text + "oslo\tNA\t3\t1.125 kg\t0100\n").encode("utf-16")), schema)
    np.testing.assert_array_equal(new.X, [[70.25, NAN, 2, 1], [1.125, 3, 0, NAN]])
    assert new.rows.tolist() == [0, 1]
    assert new.identifiers.to_dict("list") == {"patient": ["0007", "0100"]}
    assert (
        "'city' has categories that the training table lacks, in 1 row: 'Zürich'" in new.notes[-1]
    )


@pytest.mark.parametrize(
    ("header", "columns", "text", "expected"),
    [
        (True, ["a", "b", "k"], "k,b,a\n1,2,3", [3, 2, 1]),
        (True, ["a", "b", "k"], "a;b;k;sick\n1,5;;3;no\n", [1.5, NAN, 3]),
        (True, ["a"], "a\n1,5\n", [1.5]),
        (False, ["a", "b", "k"], "1.5,,3\n", [1.5, NAN, 3]),
        (False, ["a", "b", "k"], "1.5,2,3,yes\n", [1.5, 2, 3]),
        (False, ["a"], "1.5\n", [1.5]),
    ],
)
def test_a_single_new_row(read, write, noise, header, columns, text, expected):
    schema = read(noise[[*columns, "sick"]].to_csv(index=False, header=header)).schema
    np.testing.assert_array_equal(read_new_rows(write(text), schema).X, [expected])


def test_a_new_number_that_can_be_read_in_two_ways_is_refused(read, write, noise):
    with pytest.raises(ValueError, match="'1,125' in data row 1, which can be read in two ways"):
        read_new_rows(write("a;b;k\n1,125;2;3\n", "new.csv"), read(noise).schema)


def test_a_test_table_is_appended_and_decides_nothing(read, write, clinic):
    test = pd.DataFrame(
        {
            "sick": ["YES", None, "maybe"],
            "smoker": True,
            "city": ["Bern", "Rome", "rome"],
            "dose": [20210301, 20210302, 20210303],
            "weight": 60.5,
            "patient": ["0001", "9998", "9999"],
        }
    )
    alone = read(clinic)
    dataset = read(clinic, test_path=str(write(test, "test.csv")))
    assert (dataset.columns, dataset.classes) == (alone.columns, ("no", "yes", "maybe"))
    assert dataset.levels[2] == (*alone.levels[2], "Bern")
    training = dataset.take(dataset.fold == TRAINING)
    np.testing.assert_array_equal(
        training.X[training.rows.argsort()], alone.X[alone.rows.argsort()]
    )
    tested = dataset.take(dataset.fold == 0)
    assert sorted(zip(tested.rows, tested.y, strict=True)) == [(0, 1), (2, 2)]
    np.testing.assert_array_equal(tested.X, dataset.schema.features(test)[tested.rows])
    assert dataset.schema.class_values.tolist() == ["no", "yes", "maybe"]
    assert len(set(dataset.groups)) == 61
    assert "found 1 value of 'patient' that training has too" in dataset.notes[-1]


def test_a_test_frame_needs_its_label_but_no_patient(clinic):
    dataset = from_frame(clinic[:100], Roles(), clinic[100:].drop(columns="patient"))
    assert np.bincount(dataset.fold + 1).tolist() == [100, 20]
    assert len(set(dataset.groups)) == 70
    with pytest.raises(ValueError, match=r"test table, the label 'sick' is missing.*predict="):
        from_frame(clinic, Roles(), clinic.drop(columns="sick"))


def in_file_order(dataset, column):
    return column[np.argsort(dataset.rows)].tolist()


@pytest.mark.parametrize(
    ("words", "folds"),
    [
        (["10", "9", "1.0"], [2, 1, 0]),
        (["b", "a", "c"], [1, 0, 2]),
        (["Train", "TEST", "train"], [TRAINING, 0, TRAINING]),
    ],
)
def test_a_column_gives_the_folds(read, noise, words, folds):
    dataset = read(noise.assign(part=words * 40), fold="PART")
    assert (dataset.columns, dataset.target) == (("a", "b", "k"), "sick")
    assert in_file_order(dataset, dataset.fold) == folds * 40


@pytest.mark.parametrize(
    "words",
    [
        ["10", "9.5", "-1"],
        ["2021-03-02", "2021-03-01 14:00", "2020-12-31"],
        ["2021-03-01T10:00-05:00", "2021-03-01T12:00Z", "2021-03-01T12:00+01:00"],
        ["01/04/2021", "13/03/2021", "31/12/2020"],
        ["4/1/21", "3/13/21", "12/31/99"],
        ["01.04.2021", "02.03.2021", "03.02.2021"],
        ["03/01/2021", "02/01/2021", "01/01/2021"],  # either way gives this order
        ["1 April 2021", "March 2, 2021", "03FEB2021"],
        ["Jan-22", "Dec-21", "Feb-21"],
        ["20210401", "20210302", "20201231"],
        ["13012022", "14122021", "15022021"],
        ["2:00 pm", "10:30", "9:15"],
    ],
)
def test_a_column_gives_the_order_in_time(read, noise, words):
    dataset = read(noise.assign(visit=words * 40), time="visit")
    assert dataset.columns == ("a", "b", "k")
    assert in_file_order(dataset, dataset.time) == [2, 1, 0] * 40


def test_typed_dates_give_the_order_and_patients_still_give_groups(clinic):
    days = pd.Timestamp("2021-03-01") - pd.to_timedelta(np.arange(120) % 3, unit="D")
    dataset = from_frame(clinic.assign(visit=days), Roles(time="visit"))
    assert in_file_order(dataset, dataset.time) == [2, 1, 0] * 40
    assert dataset.groups_name == "patient"


@pytest.mark.parametrize(
    ("role", "words", "cause"),
    [
        ("fold", ["1", "2", ""], "fold column 'x' is empty in data row 3"),
        ("fold", ["train", "test", "valid"], "has test, train and valid; write train or test"),
        ("fold", ["1", "1", "1"], "only the value '1'"),
        ("time", ["2021-03-01", "NA", "2021-03-02"], "time column 'x' is empty in data row 2"),
        ("time", ["01/02/2021", "02/01/2021", "03/03/2021"], "day and month can be read in two"),
        ("time", ["2021-03-01", "2021-03-02", "soon"], "'soon' in data row 3, which is no date"),
        ("time", ["13/01/2021", "01/13/2021", "14/01/2021"], "'01/13/2021' in data row 2"),
    ],
)
def test_a_bad_column_of_folds_or_times_is_refused(read, noise, role, words, cause):
    with pytest.raises(ValueError, match=cause):
        read(noise.assign(x=words * 40), **{role: "x"})
