"""The label is the column that the user means, with the classes that the user means."""

import re

import numpy as np
import pandas as pd
import pytest

from plc.datasets import Roles, from_arrays, from_frame


def labelled(noise, *words):
    return noise.assign(sick=np.resize(np.array(words, dtype=object), 120))


@pytest.mark.parametrize(
    ("words", "classes"),
    [
        (["Yes", "yes", "Yes", "YES", "No", "No", "no", "NO "], ("No", "Yes")),
        (["Y", "Y", "y", "N", "N", "n"], ("N", "Y")),
        ([">50K", ">50K", ">50K.", "<=50K"], ("<=50K", ">50K")),
        (["bAt", "bat", "bIt", "bit"], ("bAt", "bIt", "bat", "bit")),
        (["1", "1.0", "10", "2", "+2"], ("1", "2", "10")),
        (["2.10", "2.2", "007"], ("2.10", "2.2", "007")),
        (["None", "mild", "severe"], ("mild", "None", "severe")),
        (["0", "1", "NA"], ("0", "1")),
        (["no", "yes", "?"], ("no", "yes")),
        (["no", "yes"] * 20 + ["N/A"], ("no", "yes")),
    ],
)
def test_the_classes_of_a_text_file(read, noise, words, classes):
    assert read(labelled(noise, *words)).classes == classes


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["2.1", "2.10", "3"], "has '2.1' and '2.10', which may be one class or two"),
        (["B", "M", "m"], "has 'M' and 'm', which may be one class or two"),
        (["low", "high", "null"], "is 'null' in 40 of 120 rows"),
        (["EU", "AS"] * 29 + ["NA", "NA"], "is 'NA' in 4 of 120 rows"),
    ],
)
def test_doubtful_classes_are_asked_about_and_can_be_taken_literally(read, noise, words, cause):
    with pytest.raises(ValueError, match=re.escape(cause) + r".*categorical=\[sick\]"):
        read(labelled(noise, *words))
    assert set(read(labelled(noise, *words), categorical=["sick"]).classes) == set(words)


def titanic(noise):
    return pd.DataFrame(
        {
            "PassengerId": range(1, 121),
            "Survived": np.tile([0, 1, 0], 40),
            "Pclass": noise["k"],
            "Name": [f"Smith, Mr. Number {i}" for i in range(120)],
            "Fare": noise["b"],
            "Embarked": np.tile(["S", "C", "Q", "S"], 30),
        }
    )


def votes(noise):
    answers = np.random.default_rng(0).choice(["y", "n"], (120, 5))
    return pd.DataFrame(answers).add_prefix("vote").assign(party=np.tile(["left", "right"], 60))


@pytest.mark.parametrize(
    ("make", "header", "likelier"),
    [
        (titanic, True, "Survived"),
        (lambda noise: noise[["sick", "a", "b", "k"]], True, "sick"),
        (lambda noise: noise[["sick", "a", "b", "k"]], False, "column_1"),
        (
            lambda noise: labelled(noise, *[1] * 60, *[2] * 60)[["sick", "a", "k"]],
            False,
            "column_1",
        ),
        (lambda noise: noise.rename(columns={"k": "target"}), True, "target"),
        (lambda noise: votes(noise).iloc[:, ::-1], True, "party"),
    ],
)
def test_a_doubtful_last_column_is_asked_about(read, noise, make, header, likelier):
    text = make(noise).to_csv(index=False, header=header)
    with pytest.raises(ValueError, match=f"could be '{likelier}' or the last column.*target="):
        read(text)
    assert read(text, target=likelier.upper()).target == likelier


@pytest.mark.parametrize(
    "make",
    [
        lambda noise: noise.assign(k=np.tile(["Eco", "Plus", "First"], 40)).rename(
            columns={"k": "Class"}
        ),
        lambda noise: labelled(noise, 0, 1).assign(a=np.repeat(["male", "female"], 60)),
        lambda noise: labelled(noise, 1, 2, 3),
        lambda noise: noise.rename(columns={"a": "x", "b": "y"}),
        votes,
    ],
)
def test_an_ordinary_last_column_is_the_label(read, noise, make):
    assert read(make(noise)).target == make(noise).columns[-1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sick": np.linspace(0, 1, 120)}, "'sick' looks continuous"),
        ({"sick": np.tile(["2021-03-01", "2021-04-01"], 60)}, "or a date"),
        ({"sick": "yes"}, "only the class 'yes'"),
        ({"split": np.tile(["train", "test"], 60)}, "'split', does not look like a label"),
    ],
)
def test_what_is_no_label_is_refused(read, noise, change, cause):
    with pytest.raises(ValueError, match=cause):
        read(noise.assign(**change))


@pytest.mark.parametrize("values", [[0, 1], [False, True], ["0", "1"], [0.5, 1.5], ["no", "yes"]])
def test_classes_keep_their_type(noise, values):
    found = from_arrays(noise[["a", "b"]], values * 60).schema.class_values.tolist()
    assert [(type(value), value) for value in found] == [(type(value), value) for value in values]


@pytest.mark.parametrize("values", [[0, 1], [False, True], ["no", "yes"], ["01", "02"]])
def test_classes_of_a_text_file_get_their_natural_type(read, noise, values):
    found = read(labelled(noise, *values)).schema.class_values.tolist()
    assert [(type(value), value) for value in found] == [(type(value), value) for value in values]


def test_a_frames_rows_without_a_label_keep_their_place(noise):
    dataset = from_frame(labelled(noise, "no", None, "yes"), Roles())
    assert sorted(dataset.rows) == [row for row in range(120) if row % 3 != 1]
