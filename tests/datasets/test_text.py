"""Text as people save or type it gives the clean file's table, or a message with the cause."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from plc.datasets import read_table
from tests.frames import to_frame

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
BODY = "\n".join(ROWS) + "\n"


def income(spell, **options):
    return TABLE.assign(income=TABLE["income"].map(spell)).to_csv(index=False, **options)


def test_the_values_are_the_files(read):
    dataset = read(CLEAN)
    found = to_frame(dataset).assign(outcome=np.take(dataset.classes, dataset.y))
    assert found.to_numpy().tolist() == TABLE.iloc[dataset.rows].to_numpy().tolist()
    assert dataset.notes == ()
    assert "40 rows, 2 numeric and 1 text columns (city); label 'outcome'" in dataset.describe()


R_TABLE = TABLE.set_axis([str(i + 1) for i in range(40)])
SAME = {
    "semicolons and decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "bars": TABLE.to_csv(index=False, sep="|"),
    "spaces": TABLE.to_csv(index=False, sep=" "),
    "spaces and decimal commas": TABLE.to_csv(index=False, sep=" ", decimal=","),
    "aligned": "\n".join("".join(f"{c:<12}" for c in r.split(",")) for r in [HEADER, *ROWS]),
    "markdown": "\n".join(
        f"| {r.replace(',', ' | ')} |" for r in [HEADER, "---," * 3 + "---", *ROWS]
    ),
    "quotes": TABLE.to_csv(index=False, quoting=1),
    "single quotes": TABLE.to_csv(index=False, quoting=2, quotechar="'"),
    "row numbers": TABLE.to_csv(),
    "R's write.table": R_TABLE.to_csv(index_label=False, sep=" ", quoting=2),
    "R's write.table with tabs": R_TABLE.to_csv(index_label=False, sep="\t", quoting=2),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": f"Survey of 2024, final\n\n{CLEAN}",
    "title nearly as wide": f"Survey, 2024 wave, final\n{CLEAN}",
    "padded title": f"Survey,,,\n,,,\n{CLEAN}",
    "Excel's hint": f"sep=,\n{CLEAN}",
    "comments": "# age in years, income in euros, city, and outcome\n" * 70 + CLEAN,
    "comments among the rows": "\n".join([HEADER, "# a", *ROWS[:9], "# b, c, d, e", *ROWS[9:]]),
    "header in a comment": f"# exported\n# {CLEAN}",
    "units": f"{HEADER}\nyears,EUR,,\n{BODY}",
    "one unit": f"{HEADER}\n,(EUR),,\n{BODY}",
    "footnote": f"{CLEAN}\nSource: the survey of 2024\n",
    "total": f"{CLEAN}Total,123456.7,,\n",
    "header again": "\n".join([HEADER, *ROWS[:9], HEADER, *ROWS[9:]]),
    "empty rows": "\n".join([HEADER, "", *ROWS[:9], "  ", ",,,", *ROWS[9:], ",,,", ""]),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": f"{HEADER},\n{BODY}",
    "a remark beside the table": CLEAN.replace("\n", ",\n").replace("sick,\n", "sick,see\n", 1),
    "padding": CLEAN.replace(",", " , "),
    "shuffled": "\n".join([HEADER, *reversed(ROWS)]),
    "letter case": CLEAN.replace("sick", "Sick", 3).replace("Oslo", "OSLO", 2),
    "currency": income("${:,.2f}".format),
    "german thousands": income(lambda x: f"{x:,.2f}".translate({44: 46, 46: 44}), sep=";"),
    "accounting": income(lambda x: f"({-x})" if x < 0 else x),
    "unit": income("{} kg".format),
    "unit with a digit": income("{} m²".format),
}


@pytest.mark.parametrize("variant", SAME)
def test_variants_give_the_clean_table(read, variant):
    dataset = read(SAME[variant])
    clean = read(CLEAN)
    assert dataset.digest == clean.digest
    assert dataset.columns == clean.columns
    assert (dataset.levels, dataset.classes) == (clean.levels, clean.classes)


def test_a_file_without_a_header(read):
    dataset = read(BODY)
    assert dataset.digest == read(CLEAN).digest
    assert dataset.notes == ("found no header, so the first row is data",)


def test_prose_over_several_lines_stays_in_its_cell(read):
    remarks = [f"seen on day {i}\nand so on\nand so forth\nand then some" for i in range(40)]
    assert read(TABLE.assign(remark=remarks), target="outcome").digest == read(CLEAN).digest


def test_columns_may_be_aligned_with_any_number_of_tabs(read):
    table = TABLE.drop(columns="city")
    text = table.to_csv(index=False, sep="\t").replace("\tsick", "\t\tsick")
    assert read(text).digest == read(table).digest


def test_a_header_is_found_above_words(read):
    assert read("x,y\n" + "a,y\nb,n\nb,y\n" * 5 + "c,n\n", target="y").columns == ("x",)


@pytest.mark.parametrize("first", ["#", "# of visits"])
def test_a_heading_may_begin_with_a_hash(read, first):
    assert read(CLEAN.replace("age", first), keep=[first]).columns == (first, "income", "city")


@pytest.mark.parametrize("options", [{}, {"delimiter": ","}, {"fmt": "%9.2f"}])
def test_numpys_savetxt(read, options):
    table = TABLE.drop(columns="city").assign(outcome=TABLE["outcome"].eq("sick").astype(int))
    text = io.StringIO()
    np.savetxt(text, table, header=options.get("delimiter", " ").join(table), **options)
    dataset = read(text.getvalue(), "table.txt")
    assert (dataset.digest, dataset.columns) == (read(table).digest, ("age", "income"))
    assert dataset.classes == ("0", "1")


def test_oranges_rows_declare_the_roles(read):
    declared = "outcome\tage\tincome\tcity\nd\td\tc\tstring\nclass\t\t\tmeta\n"
    table = TABLE[["outcome", "age", "income", "city"]]
    dataset = read(
        declared + table.to_csv(sep="\t", index=False, header=False), "table.tab", keep="age"
    )
    assert (dataset.target, dataset.columns) == ("outcome", ("age", "income"))
    assert list(dataset.levels) == [0]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ["dose ≤ 5", "rating ★", "oui", "non"]),
        ("utf-8-sig", ["dose ≤ 5", "rating ★", "oui", "non"]),
        ("utf-16", ["年齢", "結果", "陽性", "陰性"]),
        ("cp1252", ["durée", "catégorie", "élevé", "modéré"]),
        ("cp1252", ["preço €", "decisão", "não", "sim"]),
        ("cp1251", ["возраст", "результат", "болен", "здоров"]),
    ],
)
def test_names_survive_each_encoding(read, encoding, names):
    feature, label, *classes = names
    table = pd.DataFrame({feature: TABLE["income"].map("{} €".format), label: classes * 20})
    dataset = read(table.to_csv(index=False).encode(encoding))
    assert (dataset.columns, dataset.target) == ((feature,), label)
    assert sorted(dataset.classes) == sorted(classes)
    assert not dataset.levels
    assert any("encoding=" in note for note in dataset.notes) == encoding.startswith("cp")


@pytest.mark.parametrize("name", ["catégorie", "Größe", "año", "decisão"])
def test_one_accent_in_the_header_tells_the_encoding(read, noise, name):
    text = noise.rename(columns={"a": name}).to_csv(index=False)
    assert read(text.encode("cp1252")).columns[0] == name


def test_the_encoding_can_be_given(read):
    dataset = read(CLEAN.encode("mac_roman"), encoding="mac_roman")
    assert (dataset.levels[2][0], dataset.notes) == ("Besançon", ())


def test_rows_are_numbered_as_pandas_numbers_them(read):
    text = "\n".join([HEADER, *ROWS[:3], "", "  ", ",,,", ",", "30,1.5,Oslo,", *ROWS[3:]])
    dataset = read(text)
    expected = pd.read_csv(io.StringIO(text))["income"].to_numpy()[dataset.rows]
    np.testing.assert_allclose(dataset.X[:, 1], expected)
    assert dataset.notes == ("left out 1 row without a label (data row 6)",)


def test_missing_cells_stay(read):
    dataset = read(CLEAN + "?,1.5,Oslo,sick\n30,#DIV/0!,,sick\n")
    assert np.isnan(dataset.X).sum(axis=0).tolist() == [1, 1, 1]


def test_short_codes_keep_their_case_and_mixed_columns_are_categories(read):
    dataset = read(TABLE.assign(age=["2", "3", "4", "5more"] * 10, city=["AA", "Aa"] * 20))
    assert dataset.levels == {0: ("2", "3", "4", "5more"), 2: ("AA", "Aa")}


def test_the_answers_on_a_form_are_categories(read):
    answers = ["<1", *map(str, range(1, 19)), ">18"]
    assert len(read(TABLE.assign(age=answers * 2)).levels[0]) == 20


AMBIGUOUS = "a;b\n" + "".join(f"{i},{i}00;{i % 2}\n" for i in range(1, 10))


@pytest.mark.parametrize(
    ("content", "roles", "cause"),
    [
        ("", {}, "the file is empty"),
        (HEADER, {}, "no rows"),
        (TABLE.to_json(orient="records", lines=True), {}, "it is JSON"),
        (bytes(range(256)) * 9, {}, "not a text file"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "is not valid utf-8"),
        (CLEAN, {"encoding": "klingon"}, "encoding=klingon is unknown"),
        (CLEAN + "30,1.5,Oslo\n", {}, "data row 41 has 3 fields"),
        (CLEAN + "30,1\n", {}, "data row 41 has 2 fields"),
        (f"{CLEAN}see below\n{BODY}", {}, "data row 41 has 1 fields"),
        ("a,b,c,y\n" + "1,5,2,5,3,5,no\n4,5,6,5,7,5,yes\n" * 9, {}, "header has 4 fields where"),
        (CLEAN + "30,about 7,Oslo,sick\n", {}, "column 'income' has 'about 7' in data row 41"),
        (f"{HEADER}\n30,some,Oslo,sick\n{BODY}", {}, "column 'income' has 'some' in data row 1"),
        (income(lambda x: "<7000.5" if x < 7000 else x), {}, "column 'income' has '<7000.5'"),
        (CLEAN + "30,inf,Oslo,sick\n", {}, "column 'income' is infinite in data row 41"),
        (AMBIGUOUS, {}, "'1,100' in data row 1, which can be read in two ways"),
        ("a;b\n987;x\n1.234;y\n12.500;x\n", {}, "'1.234' in data row 2, which can be read in two"),
        (CLEAN + '30,1,"Oslo,sick\n31,2,Oslo",sick\n', {}, "quotation mark in data row 41"),
        (CLEAN + '30,1,Oslo,"sick\n31,2,Oslo,sick\n', {}, "quotation mark in data row 41"),
        (CLEAN + '30,"1,Oslo,sick\n31,2,Oslo,sick\n', {}, "quotation mark in data row 41"),
        (
            CLEAN,
            {"target": "label"},
            "no column 'label'; choose from age, income, city and outcome",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_bad_files_are_refused_with_the_cause(read, content, roles, cause):
    with pytest.raises(ValueError, match=f"table.csv: .*{re.escape(cause)}"):
        read(content, **roles)


def test_the_decimal_mark_can_be_given(read):
    assert read(AMBIGUOUS, decimal=",").X.min() == 1.1
    assert read(AMBIGUOUS, decimal=".").X.min() == 1100


@pytest.mark.parametrize(
    "pasted",
    [
        "\tC4.5\tC4.5+m\niris\t0.93\t0.94\nliver disorders\t0.66\t0.67\nwine\t0.95\t0.97\n",
        "C4.5\tC4.5+m\niris\t0.93\t0.94\nliver disorders\t0.66\t0.67\nwine\t0.95\t0.97\n",
        "C4.5 C4.5+m\niris 0.93 0.94\nliver disorders 0.66 0.67\nwine 0.95 0.97\n",
        "      C4.5  C4.5+m\niris  0.93  0.94\nliver disorders  0.66  0.67\nwine  0.95  0.97\n",
    ],
)
def test_a_pasted_table_needs_no_first_heading(write, pasted):
    frame, _ = read_table(write(pasted, "pasted.txt"))
    assert list(frame.columns) == ["", "C4.5", "C4.5+m"]
    assert frame.iloc[1].tolist() == ["liver disorders", "0.66", "0.67"]
    assert len(frame) == 3


def test_a_pasted_spread_stays_in_its_cell(write):
    frame, _ = read_table(write("A B\niris 93.1 ± 0.5 94.0 (1)\nwine 95.2 ± 0.7 97.3 (2)\n"))
    assert frame.iloc[0].tolist() == ["iris", "93.1±0.5", "94.0(1)"]
