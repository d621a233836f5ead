"""A file as people save or type it gives the clean file's table, or a message with the cause."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plc.datasets import Recipe, files, find_files, from_arrays, load

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "age": RNG.integers(20, 40, 40),
        "income": RNG.uniform(-900, 9000, 40).round(2),
        "city": RNG.choice(["Besançon", "New York", "Oslo"], 40),
        "outcome": RNG.choice(["sick", "healthy"], 40),
    }
)
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
HEADER, *ROWS = CLEAN.splitlines()


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **roles):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(Recipe(path=str(tmp_path / name), **roles))

    return read


def income(spell, **options):
    return TABLE.assign(income=TABLE["income"].map(spell)).to_csv(index=False, **options)


def test_the_values_are_the_files(read):
    dataset = read(CLEAN)
    found = dataset.to_frame().assign(outcome=np.take(dataset.classes, dataset.y))
    assert sorted(found.to_numpy().tolist()) == sorted(TABLE.to_numpy().tolist())
    assert dataset.notes == ()
    assert "40 rows, 2 numeric and 1 text columns (city); label 'outcome'" in dataset.describe()


SAME = {
    "semicolons and decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "spaces": TABLE.to_csv(index=False, sep=" "),
    "quotes": TABLE.to_csv(index=False, quoting=1),
    "row numbers": TABLE.to_csv(),
    "no header": "\n".join(ROWS),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": f"Survey of 2024, final\n\n{CLEAN}",
    "padded title": f"Survey,,,\n,,,\n{CLEAN}",
    "empty rows": "\n".join([HEADER, "", *ROWS[:9], "  ", ",,,", *ROWS[9:], ",,,", ""]),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "padding": CLEAN.replace(",", " , "),
    "shuffled": "\n".join([HEADER, *reversed(ROWS)]),
    "letter case": CLEAN.replace("sick", "Sick", 3).replace("Oslo", "OSLO", 2),
    "currency": income("${:,.2f}".format),
    "german thousands": income(lambda x: f"{x:,.2f}".translate({44: 46, 46: 44}), sep=";"),
    "accounting": income(lambda x: f"({-x})" if x < 0 else x),
    "unit": income("{} kg".format),
}


@pytest.mark.parametrize("variant", SAME)
def test_variants_give_the_clean_table(read, variant):
    assert read(SAME[variant]).digest == read(CLEAN).digest


def test_other_formats_give_the_clean_table(read, tmp_path):
    TABLE.to_parquet(tmp_path / "a.parquet")
    with pd.ExcelWriter(tmp_path / "a.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"Read me": ["The data is on the next sheet."]}).to_excel(book, sheet_name="a")
        TABLE.to_excel(book, sheet_name="b", index=False, startrow=2, startcol=1)
    (tmp_path / "b.arff").write_text(
        "@relation r\n@attribute age integer\n@attribute income real\n@attribute city string\n"
        "@attribute outcome {sick,healthy}\n@data\n"
        + TABLE.to_csv(index=False, header=False, quoting=2),
        encoding="utf-8",
    )
    (tmp_path / "README.md").touch()
    said = []
    found = find_files(tmp_path, said.append)
    assert list(found) == ["a.XLSX", "a.parquet", "b"]
    assert said == ["not read as tables: README.md"]
    assert {load(Recipe(path=str(file))).digest for file in found.values()} == {read(CLEAN).digest}


def test_column_order_does_not_move_the_rows(read):
    turned = read(TABLE.iloc[:, ::-1], target="OUTCOME")
    np.testing.assert_array_equal(turned.X[:, ::-1], read(CLEAN).X)


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("n", np.arange(40) + 100, "numbers the rows"),
        ("Patient ID", np.arange(40) // 2 * 37, "protocol.groups"),
        ("name", [f"person {i}" for i in range(40)], "identifier"),
        ("seen", [f"2024-03-{1 + i % 20:02}" for i in range(40)], "dates"),
        ("seen", [f"{1 + i % 20} March 2024" for i in range(40)], "dates"),
        ("comment", [None] * 40, "empty"),
    ],
)
def test_what_is_no_feature_is_left_out_and_named(read, name, cells, reason):
    dataset = read(pd.concat([pd.DataFrame({name: cells}), TABLE], axis=1))
    assert dataset.digest == read(CLEAN).digest
    [note] = dataset.notes
    assert name in note
    assert reason in note


def test_the_user_has_the_last_word_on_roles(read):
    table = pd.concat([pd.DataFrame({"n": range(40)}), TABLE], axis=1)
    dataset = read(table, keep=["n"], categorical=["age"], ignore=["income"], groups="city")
    assert dataset.columns == ("n", "age")
    assert list(dataset.levels) == [1]
    assert len(set(dataset.groups)) == 3


def test_missing_cells_stay_and_unlabelled_rows_are_reported(read):
    dataset = read(CLEAN + "?,1.5,Oslo,sick\n30,#DIV/0!,,sick\n31,2.5,Oslo,\n")
    assert len(dataset.y) == 42
    assert np.isnan(dataset.X).sum(axis=0).tolist() == [1, 1, 1]
    assert dataset.notes == ("left out 1 rows without a label (data rows 43)",)


def test_short_codes_keep_their_case_and_mixed_columns_are_categories(read):
    dataset = read(TABLE.assign(age=["2", "3", "4", "5more"] * 10, city=["AA", "Aa"] * 20))
    assert dataset.levels == {0: ("2", "3", "4", "5more"), 2: ("AA", "Aa")}


def test_a_header_is_found_above_words(read):
    assert read("x,y\n" + "a,y\nb,n\nb,y\n" * 5 + "c,n\n", target="y").columns == ("x",)


AMBIGUOUS = "a;b\n" + "".join(f"{i},{i}00;{i % 2}\n" for i in range(1, 10))


@pytest.mark.parametrize(
    ("content", "roles", "cause"),
    [
        ("", {}, "empty"),
        (HEADER, {}, "no rows"),
        (bytes(range(256)) * 9, {}, "not a text file"),
        (CLEAN + "30,1.5,Oslo\n", {}, "data row 41 has 3 fields"),
        (CLEAN + "30,about 7,Oslo,sick\n", {}, "column 'income' has 'about 7' in data row 41"),
        (CLEAN + "30,inf,Oslo,sick\n", {}, "column 'income' is infinite in data row 41"),
        (CLEAN + CLEAN, {}, "column 'age' has 'age' in data row 41"),
        (AMBIGUOUS, {}, "'1,100' in data row 1, which can be read in two ways"),
        ("a;b\n987;x\n1.234;y\n12.500;x\n", {}, "'1.234' in data row 2, which can be read in two"),
        (CLEAN + '30,1,"Oslo,sick\n31,2,Oslo",sick\n', {}, "quotation mark in data row 41"),
        (CLEAN + '30,1,Oslo,"sick\n31,2,Oslo,sick\n', {}, "quotation mark in data row 41"),
        (CLEAN, {"target": "income"}, "the label 'income' looks continuous"),
        (CLEAN, {"target": "label"}, "no column 'label'; choose from age, income, city, outcome"),
        (TABLE.iloc[:, ::-1], {}, "the label could be 'outcome' or the last column, 'age'"),
        (CLEAN.replace("sick", "healthy"), {}, "only the class 'healthy'"),
        (CLEAN + "30,1.5,,sick\n", {"groups": "city"}, "'city' is empty in data row 41"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_bad_files_are_refused_with_the_cause(read, content, roles, cause):
    with pytest.raises(ValueError, match=f"table.csv: .*{re.escape(cause)}"):
        read(content, **roles)


def test_the_decimal_mark_can_be_given(read):
    assert read(AMBIGUOUS, decimal=",").X.min() == 1.1
    assert read(AMBIGUOUS, decimal=".").X.min() == 1100


def test_a_file_above_the_limit_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 100)
    with pytest.raises(ValueError, match="above the limit"):
        read(CLEAN)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.floats(allow_infinity=False), min_size=12, max_size=12), st.permutations(range(6))
)
def test_row_order_never_matters(cells, order):
    X, y = np.column_stack([np.reshape(cells, (6, 2)), np.ones(6)]), np.array(list("aabbcc"))
    assert from_arrays(X[order], y[order]).digest == from_arrays(X, y).digest


def test_a_sample_is_seeded_stratified_and_announced():
    dataset = from_arrays(np.arange(1000)[:, None], np.repeat([0, 1, 2], [700, 298, 2]))
    sample = dataset.sample(100, seed=1)
    assert sample.class_counts == (69, 29, 2)
    assert sample.digest == dataset.sample(100, seed=1).digest != dataset.sample(100, seed=2).digest
    assert "100 of 1,000 rows" in sample.notes[-1]
    assert dataset.sample(1000, seed=1) is dataset
