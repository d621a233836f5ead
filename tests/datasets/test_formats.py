"""Each format gives the table that the same rows give as CSV, with typed values as they are."""

import bz2
import gzip
import io
import lzma
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from plc.datasets import Recipe, Roles, find_files, from_arrays, from_frame, load, read_table
from plc.datasets.formats import arff, limits

HEAD = (
    "@relation r\n@attribute a numeric\n@attribute b real\n@attribute k integer\n"
    "@attribute sick {no,yes}\n@data\n"
)


def saved(method, **options):
    content = io.BytesIO()
    method(content, **options)
    return content.getvalue()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def csv(table, **options):
    return table.to_csv(index=False, lineterminator="\n", **options)


def workbook(table):
    return openpyxl.load_workbook(io.BytesIO(saved(table.to_excel, index=False)))


WRITERS = {
    "t.parquet": lambda table: saved(table.to_parquet),
    "t.feather": lambda table: saved(table.to_feather),
    "t.dta": lambda table: saved(table.to_stata, write_index=False),
    "t.XLSX": lambda table: saved(table.to_excel, index=False, startrow=2, startcol=1),
    "t.csv.gz": lambda table: gzip.compress(csv(table).encode()),
    "t.csv.bz2": lambda table: bz2.compress(csv(table).encode()),
    "t.arff.xz": lambda table: lzma.compress((HEAD + csv(table, header=False)).encode()),
    "t.zip": lambda table: zipped({"d/t.csv": csv(table), "__MACOSX/._t.csv": "", "README": "Hi"}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_clean_table(read, noise, name):
    dataset = read(WRITERS[name](noise), name)
    clean = read(noise)
    assert (dataset.digest, dataset.columns, dataset.notes) == (clean.digest, clean.columns, ())
    np.testing.assert_array_equal(dataset.rows, clean.rows)
    assert dataset.X.dtype == float


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_is_cut_short_is_refused_in_one_line(read, noise, name):
    with pytest.raises(ValueError, match=rf"\Acannot read \S*{name}: [^\n]+\Z"):
        read(WRITERS[name](noise)[:300], name)


def test_an_archive_of_several_tables_is_refused(read, noise):
    with pytest.raises(ValueError, match=r"several files \(a.csv and b.csv\)"):
        read(zipped({"a.csv": csv(noise), "b.csv": csv(noise)}), "t.zip")


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm(read, write, noise, zero_based):
    table = noise.assign(k=noise["k"] - 1, sick=np.repeat([-1, 1], 60))
    X = table[["a", "b", "k"]].to_numpy()
    content = saved(lambda file: dump_svmlight_file(X, table["sick"], file, zero_based=zero_based))
    dataset = read(content, "t.txt")
    np.testing.assert_allclose(dataset.X, X[dataset.rows])
    assert dataset.classes == ("-1", "1")
    narrow = write("1 1:0.5\n-1 1:0.25\n", "test.txt")
    both = read(content, "t.txt", test_path=str(narrow))
    assert sorted(both.X[both.fold == 0].sum(axis=1)) == [0.25, 0.5]


def with_first(declaration, cell):
    def change(rows):
        head = HEAD.replace("@attribute a", f"@attribute day {declaration}\n@attribute a")
        return head + "".join(f"{cell},{row}\n" for row in rows.splitlines())

    return change


def as_sparse(rows):
    cells = (enumerate(row.split(",")) for row in rows.splitlines())
    listed = (", ".join(f"{j} {cell}" for j, cell in row if cell != "no") for row in cells)
    return HEAD + "".join(f"{{{row}}}\n" for row in listed)


ARFF = {
    "integer means numeric": lambda rows: HEAD.replace("b real", "b INTEGER") + rows,
    "range": lambda rows: HEAD.replace("k integer", "k integer [1,4]") + rows,
    "comments": lambda rows: "% about\n\n" + (HEAD + rows).replace("\n", " % it's so\n% and\n"),
    "tabs": lambda rows: HEAD.replace(" ", "\t") + rows.replace(",", "\t"),
    "quotes": lambda rows: (HEAD + rows).replace("yes", '"yes"').replace(",no", ",'no'"),
    "weights": lambda rows: HEAD + rows.replace("\n", ", {2.5}\n"),
    "trailing commas": lambda rows: HEAD + rows.replace("\n", ",\n"),
    "sparse": as_sparse,
    "date": with_first("date", "2020-01-31T12:00:00"),
    "date with a format": with_first('DATE "dd MMM yyyy HH:mm"', "'31 Jan 2020 12:00'"),
    "keel": lambda rows: (
        HEAD.replace("numeric", "real[-4.0, 4.0]")
        .replace("sick {no,yes}", "sick{no, yes}")
        .replace("@data", "@inputs a, b, k\n@outputs sick\n@data")
        + rows.replace(",", ", ")
    ),
}


@pytest.mark.parametrize("variant", ARFF)
def test_arff_as_weka_specifies_it(read, noise, variant):
    dataset = read(ARFF[variant](csv(noise, header=False)), "t.dat")
    assert (dataset.digest, dataset.columns) == (read(noise).digest, ("a", "b", "k"))
    assert any("weights" in note for note in dataset.notes) == (variant == "weights")


def test_arff_tells_a_gap_from_a_quoted_question_mark(write):
    head = "@relation r\n@attribute 'a b' {'?','it\\'s',New York}\n@attribute n real\n@data\n"
    for rows in "'?',1\n?,?\nNew York,2\n", "'?', 1\n?, ?\nNew York, 2\n'it\\'s', 3\n":
        frame, _ = read_table(write(head + rows, "t.arff"))
        assert frame["a b"].dropna().tolist() in (["?", "New York"], ["?", "New York", "it's"])
        assert frame.iloc[1].isna().all()


def test_arff_is_read_alike_in_blocks(read, noise, monkeypatch):
    text = HEAD + csv(
        noise.assign(k=np.arange(120) % 9 * (np.arange(120) // 100 - 0.5)), header=False
    )
    whole = read(text, "t.arff")
    monkeypatch.setattr(arff, "_BLOCK_CELLS", 50)
    assert read(text, "t.arff").digest == whole.digest


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD + "1,2,3,no\n1,2,3\n", "data row 2 has 3 values where 4 attributes"),
        (HEAD + "1,2,3,no\n1,x,3,no\n", "attribute 'b' has 'x' in data row 2, which is no number"),
        (HEAD + "1,2,3,ye\n", "'ye' in data row 1, which is not declared"),
        (HEAD + "{9 1}\n", "data row 1 is no list of attributes' numbers"),
        (HEAD.replace("real", "relational"), "'b' is relational"),
        (HEAD.replace("@data", ""), "no @data line"),
        (HEAD, "no rows"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_bad_arff_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        read(text, "t.arff")


@pytest.mark.parametrize(
    "classes", [("1.1", "1.10"), ("NA", "null"), ("hId", "hid"), ("Yes", "yes")]
)
def test_typed_and_declared_labels_are_taken_as_they_are(read, noise, classes):
    table = noise.assign(sick=np.repeat(classes, 60))
    declared = HEAD.replace("no,yes", ",".join(classes)) + csv(table, header=False)
    for dataset in (
        from_arrays(table[["a", "b", "k"]].to_numpy(), table["sick"].to_numpy(str)),
        from_frame(table, Roles()),
        read(saved(table.to_parquet), "t.parquet"),
        read(declared, "t.arff"),
        read(table, categorical=["sick"]),
    ):
        assert (dataset.classes, dataset.class_counts) == (classes, (60, 60))


def test_typed_features_keep_their_values(noise):
    dataset = from_frame(
        noise.assign(
            a=np.tile(["1.1", "1.10"], 60),
            b=pd.to_timedelta(noise["k"], unit="min"),
            k=noise["k"].astype("category"),
        ),
        Roles(),
    )
    assert dataset.levels == {0: ("1.1", "1.10"), 2: ("1", "2", "3", "4")}
    assert set(dataset.X[:, 1]) == {60, 120, 180, 240}


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table.convert_dtypes(),
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: table.astype(object),
        lambda table: table.astype(str),
        lambda table: table.assign(sick=table["sick"].map(str.encode)),
        lambda table: table.astype({"k": pd.SparseDtype(int)}),
        lambda table: table.set_axis(np.arange(120) % 7),
        lambda table: table.set_index("a"),
        pa.Table.from_pandas,
    ],
)
def test_frames_of_any_types_give_one_dataset(noise, convert):
    assert from_frame(convert(noise), Roles()).digest == from_frame(noise, Roles()).digest


def test_arrays_of_any_kind_give_one_dataset(noise):
    X = noise[["a", "b", "k"]].to_numpy()
    y = noise["sick"]
    expected = from_frame(noise, Roles()).digest
    for features, labels in (X, y), (X.tolist(), list(y)), (sparse.csr_matrix(X), y.to_frame()):
        assert from_arrays(features, labels).digest == expected
    assert np.isnan(from_arrays(np.ma.masked_less(X, 0), y).X).sum() == (X < 0).sum()
    with pytest.raises(ValueError, match="X has 120 rows but y has 3 values"):
        from_arrays(X, [0, 1, 0])


def test_roles_apply_to_a_frame_of_features(noise):
    X = noise[["a", "b", "k"]].assign(n=range(120), b=noise["k"].map("{},500".format))
    roles = Roles(keep=["N"], categorical=["k"], ignore=["a"], decimal=",")
    dataset = from_arrays(X, noise["sick"], roles=roles)
    assert (dataset.columns, list(dataset.levels)) == (("b", "k", "n"), [1])
    assert dataset.X[:, 0].max() == 4.5


def test_a_named_index_is_a_column(read, noise):
    content = saved(noise.set_index("sick").to_parquet)
    with pytest.raises(ValueError, match="could be 'sick' or the last column, 'k'"):
        read(content, "t.parquet")
    assert read(content, "t.parquet", target="sick").digest == read(noise).digest


def test_a_sheets_numbers_stay_numbers_beside_decimal_commas(read, noise):
    mixed = ["1,5", 1.125, "2,5-", "3,5-"] * 30
    table = noise.assign(a=np.tile([1.125, 2.375], 60), b=mixed)
    dataset = read(saved(table.to_excel, index=False), "t.xlsx")
    assert set(dataset.X[:, 0]) == {1.125, 2.375}
    assert set(dataset.X[:, 1]) == {1.5, 1.125, -2.5, -3.5}


def test_the_longest_visible_sheet_is_read(read, noise):
    book = workbook(noise)
    book.create_sheet("Read me", 0).append(["The data is on the next sheet."])
    hidden = book.create_sheet("old")
    hidden.sheet_state = "hidden"
    for i in range(200):
        hidden.append([i % 7, "ab"[i % 2]])
    content = saved(book.save)
    assert read(content, "t.xlsx").digest == read(noise).digest
    assert len(read(content, "t.xlsx", sheet="OLD").y) == 200
    with pytest.raises(ValueError, match="no sheet 'new'; choose from Read me, Sheet1 and old"):
        read(content, "t.xlsx", sheet="new")


@pytest.mark.parametrize("cell", ["A1048576", "D5000", "XFD3"])
def test_a_stray_cell_is_left_out_and_reported(read, noise, cell):
    book = workbook(noise)
    book.active[cell] = "x"
    dataset = read(saved(book.save), "t.xlsx")
    assert dataset.digest == read(noise).digest
    assert len(dataset.notes) == 1


@pytest.mark.parametrize("name", WRITERS)
def test_too_many_cells_are_refused(read, noise, name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 400)
    with pytest.raises(ValueError, match="cells, above the limit of 400"):
        read(WRITERS[name](noise), name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.libsvm", "1 2000000000:1\n0 1:1\n"),
        ("t.arff", "@relation r\n" + "@attribute a real\n" * 9000 + "@data\n" + "{}\n" * 90000),
    ],
    ids=["libsvm", "arff"],
)
def test_a_small_sparse_file_is_not_expanded_past_the_limit(read, name, content):
    with pytest.raises(ValueError, match="above the limit of 250,000,000"):
        read(content, name)


def test_what_expands_too_far_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 50_000)
    table = pd.DataFrame({"text": ["x" * 100] * 1000, "y": [0, 1] * 500})
    for name in ("t.csv.gz", "t.zip", "t.parquet", "t.XLSX"):
        content = WRITERS[name](table)
        assert len(content) < limits.MAX_BYTES
        with pytest.raises(ValueError, match="once expanded, is above the limit"):
            read(content, name)


def test_a_folders_tables_are_found_by_name(write, tmp_path, noise):
    for name in (
        "a.csv",
        "a.parquet",
        "b.csv.gz",
        "a.csv.gz",
        "download.zip",
        "README.md",
        ".x.csv",
    ):
        write("", name)
    said = []
    assert list(find_files(tmp_path, said.append)) == ["a.csv", "a.parquet", "b"]
    assert said == ["not read as tables: README.md, a.csv.gz and download.zip"]


@pytest.mark.parametrize(("dropped", "key"), [(["sick"], "predict="), ([], "test_data=")])
def test_a_training_and_a_test_file_are_one_dataset(write, tmp_path, noise, dropped, key):
    training = write(noise, "train.csv")
    write(noise.drop(columns=dropped), "test.csv")
    said = []
    assert find_files(tmp_path, said.append) == {"train": training}
    assert key in said[0]


def test_the_column_that_the_test_file_lacks_may_be_the_label(write, noise):
    training = write(noise[["a", "sick", "b", "k"]], "train.csv")
    write(noise.drop(columns="sick"), "test.csv")
    with pytest.raises(ValueError, match="the label could be 'sick'"):
        load(Recipe(path=str(training)))
