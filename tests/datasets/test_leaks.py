"""Nothing lets a classifier look up the label, and no real feature is lost to that care."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine

import plc.datasets
from plc.datasets import Recipe, Roles, from_arrays, from_frame, load

RNG = np.random.default_rng(1)
ROW = np.arange(120)
DAYS = pd.Series(pd.date_range("2021-03-01", periods=40, freq="D").repeat(3))
SERIAL_DAYS = 44256 + ROW // 3
PATIENT = ROW // 4  # each has one label


def with_first(noise, name, cells):
    return pd.concat([pd.DataFrame({name: cells}), noise], axis="columns")


def spelled(pattern):
    return DAYS.dt.strftime(pattern)


LEAKS = {
    **{
        pattern: ("x", spelled(pattern), "dates")
        for pattern in [
            *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d %B %Y", "%b %d, %Y"),
            *("%d%b%Y", "%d-%b-%y", "%Y-%m", "%B %Y", "%a, %d %b %Y", "%Y-%m-%dT%H:%M:%SZ"),
            *("%Y%m%d", "%d%m%Y", "%Y%m%d%H%M%S"),
        ]
    },
    "a year and a month": ("period", spelled("%Y%m"), "dates"),
    "serial days": ("x", SERIAL_DAYS, "dates"),
    "serial days with hours": ("visit", SERIAL_DAYS + ROW % 3 / 4, "dates"),
    "serial days of a few batches": ("x", 44256 + ROW // 30 * 7, "dates"),
    "epoch seconds": ("x", 1_614_556_800 + ROW // 2 * 4000, "dates"),
    "epoch milliseconds": ("x", (1_614_556_800 + ROW // 2 * 4000) * 1000, "dates"),
    "days since 1960": ("VisitDate", 22340 + ROW // 3, "dates"),
    "counter": ("n", ROW + 100, "numbers the rows"),
    "index that repeats": ("", ROW % 60, "numbers the rows"),
    "index saved twice": ("Unnamed: 0", ROW % 60, "numbers the rows"),
    "record number": ("Record No.", ROW * 37, "numbers the rows"),
    "serial number": ("x", 5_000_000 + ROW * 37, "serial numbers"),
    "identifier": ("PASSENGERID", ROW * 37, "identifier"),
    "identifier with a slip": ("id", [*map(str, ROW[:-1]), "118b"], "identifier"),
    "name": ("who", [f"person {i}" for i in ROW], "identifier or free text"),
    "renamed label": ("x", np.repeat(["well", "ill"], 60), "copy of the label"),
    "recoded label": ("x", np.repeat([2.5, 1.5], 60), "copy of the label"),
    "label with gaps": ("x", np.where(ROW % 5, ROW // 60, np.nan), "copy of the label"),
    "empty": ("comment", [None] * 120, "empty"),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_is_left_out_and_named_unless_it_is_kept(read, noise, leak):
    name, cells, reason = LEAKS[leak]
    table = with_first(noise, name, cells).sample(frac=1, random_state=0)
    name = name or "unnamed_1"
    dataset = read(table)
    assert dataset.digest == read(noise).digest
    [note] = dataset.notes
    assert repr(name) in note
    assert reason in note
    assert from_frame(table, Roles()).columns == dataset.columns
    if leak != "identifier with a slip":
        assert read(table, keep=[name]).columns == (name, *dataset.columns)


def test_typed_dates_are_left_out(noise):
    for days in DAYS, DAYS.dt.date, DAYS.dt.to_period("D"), DAYS.dt.tz_localize("UTC"):
        assert from_frame(with_first(noise, "x", days), Roles()).columns == ("a", "b", "k")


def test_sorted_numbers_without_a_heading_are_identifiers(read, noise):
    table = with_first(noise, "x", np.sort(RNG.integers(10**3, 10**7, 120)))
    assert read(table.to_csv(index=False, header=False)).digest == read(noise).digest


FEATURES = {
    "salary": RNG.integers(33_000, 51_000, 120),
    "grade": RNG.choice([40_000, 41_500, 43_000], 120),
    "population": RNG.integers(10**5, 10**8, 120),
    "year": 1990 + ROW // 4,
    "age": np.sort(RNG.integers(20, 80, 120)),
    "hour": ROW % 24,
    "%": RNG.integers(0, 100, 120),
    "days since date": RNG.integers(0, 900, 120),
    "store_id": RNG.integers(15, size=120),
    "pipe ID": RNG.uniform(1, 2, 120).round(3),
    "uric acid": RNG.integers(150, 500, 120),
    "patient_age": np.repeat(RNG.integers(20, 80, 30), 4),
    "subject": RNG.choice(list("abcdefghijkl"), 120),
    "ward": [f"W{code}" for code in RNG.integers(25, size=120)],
    "range": RNG.choice(["10-19", "20-29", "30-39"], 120),
    "strong": np.where(ROW % 25, ROW // 60, 1 - ROW // 60),
    "separating": np.where(ROW < 60, ROW % 2, 2 + ROW % 2),
}


@pytest.mark.parametrize("name", FEATURES)
def test_a_real_feature_stays(read, noise, name):
    dataset = read(with_first(noise, name, FEATURES[name]))
    assert (dataset.columns[0], dataset.groups, dataset.notes) == (name, None, ())


def test_every_column_of_an_array_is_a_feature(noise):
    X = np.column_stack([ROW, SERIAL_DAYS, ROW // 60])
    assert len(from_arrays(X, noise["sick"]).columns) == 3


def assert_grouped_by(dataset, owners):
    pairs = set(zip(dataset.groups, np.asarray(owners)[dataset.rows], strict=True))
    assert len(pairs) == len(set(dataset.groups)) == len(set(owners))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("patient", PATIENT * 7),
        ("PATIENTID", PATIENT + 10**17),
        ("Subject", ROW // 20),
        ("subject_id", ROW % 30),  # even if the label varies
        ("mouse", PATIENT * 7),
        ("id", PATIENT),
        ("eye_id", PATIENT),
        ("name", [f"{chr(65 + i % 26)}nn{'ae'[i // 26]}" for i in PATIENT]),
        ("x", [f"P{i:02}" for i in PATIENT]),
        ("x", PATIENT + 1),
    ],
)
def test_the_rows_of_a_patient_stay_together(read, noise, name, cells):
    table = with_first(noise, name, cells)
    for dataset in read(table), from_frame(table, Roles()):
        assert (dataset.columns, dataset.groups_name) == (("a", "b", "k"), name)
        assert dataset.schema.identifiers == (name,)
        assert_grouped_by(dataset, cells)
        [note] = dataset.notes
        assert f"the same {name!r} stay on one side" in note


def test_the_user_has_the_last_word_on_groups(read, noise):
    table = with_first(noise, "patient", PATIENT)
    without = read(table, groups="none")
    assert (without.groups, without.columns) == (None, ("a", "b", "k"))
    kept = read(table, keep=["patient"])
    assert (kept.groups, kept.columns[0]) == (None, "patient")
    named = read(table, groups="K")
    assert (named.groups_name, named.columns) == ("k", ("a", "b"))
    assert_grouped_by(read(table, ignore=["patient"]), PATIENT)
    assert read(noise.rename(columns={"k": "none"}), groups="none").groups_name == "none"


def test_a_patient_outranks_a_sample_and_a_gap_is_its_own_group(read, noise):
    table = with_first(noise, "patient", np.where(ROW < 118, PATIENT, np.nan))
    dataset = read(with_first(table, "sample_id", ROW // 2))
    assert dataset.columns == ("a", "b", "k")
    assert_grouped_by(dataset, np.where(ROW < 118, PATIENT, ROW))
    with pytest.raises(ValueError, match="'patient' is empty in data row 119"):
        read(table, groups="patient")


def test_groups_can_come_as_an_array_or_an_index(noise):
    X = noise[["a", "b"]]
    regions = np.tile(["NA", "EU", "eu"], 40)
    assert_grouped_by(from_arrays(X, noise["sick"], regions), regions)
    indexed = from_arrays(X.set_axis(pd.Index(PATIENT, name="patient")), noise["sick"])
    assert indexed.columns == ("a", "b")
    assert_grouped_by(indexed, PATIENT)


@pytest.mark.parametrize(
    "copied", [ROW, ROW[::8], np.tile(ROW[-15:], 3)], ids=["all", "some", "oversampled"]
)
def test_copies_of_a_row_stay_together(read, noise, copied):
    originals = np.concatenate([ROW, copied])
    table = noise.iloc[originals]
    for dataset in read(table), from_arrays(table[["a", "b"]].to_numpy(), table["sick"]):
        assert dataset.groups_name == "values"
        assert_grouped_by(dataset, originals)
        assert f"found {len(copied)} rows that repeat another" in dataset.notes[0]
    assert read(table.iloc[::-1]).digest == read(table).digest
    assert read(table, groups="none").groups is None


def test_copies_join_the_groups_that_they_are_in(read, noise):
    twice = pd.concat([noise, noise]).assign(site=np.concatenate([PATIENT, PATIENT + 30]))
    dataset = read(twice, groups="site")
    assert dataset.groups_name == "site"
    assert_grouped_by(dataset, np.tile(PATIENT, 2))


def test_given_splits_keep_their_copies_and_their_patients(read, noise):
    twice = pd.concat([noise, noise]).assign(part=np.repeat([0, 1], 120))
    assert read(twice, fold="part").groups is None
    dataset = read(twice.assign(patient=np.tile(PATIENT, 2)), fold="part", target="sick")
    assert (dataset.groups_name, dataset.columns) == ("patient", ("a", "b", "k"))


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "n_values"), [(1000, 3, 2), (2000, 5, 5), (90, 2, 9)]
)
def test_rows_that_recur_by_chance_are_not_grouped(n_rows, n_columns, n_values):
    rng = np.random.default_rng(0)
    X = rng.integers(n_values, size=(n_rows, n_columns))
    assert from_arrays(X, rng.integers(2, size=n_rows)).groups is None


def test_correlated_answers_recur_by_chance():
    rng = np.random.default_rng(0)
    party = rng.integers(2, size=400)
    votes = (rng.random((400, 16)) < 0.07) ^ party[:, None]
    assert len(np.unique(votes, axis=0)) < 200
    assert from_arrays(votes, party).groups is None


@pytest.mark.parametrize("fetch", [load_iris, load_wine, load_digits, load_breast_cancer])
def test_scikit_learns_tables_raise_no_alarm(fetch):
    assert from_frame(fetch(as_frame=True).frame, Roles()).notes == ()


def test_the_bundled_tables_raise_no_alarm_as_a_users_files():
    files = sorted((Path(plc.datasets.__file__).parent / "tables").glob("*.csv"))
    assert len(files) == 13
    assert [note for file in files for note in load(Recipe(path=str(file))).notes] == []
