"""Random tables read back equal, and random bytes give a table or a ValueError."""

import csv
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from plc.datasets import from_arrays, read_table
from plc.datasets.formats import arff
from plc.datasets.formats.arff_header import Attribute
from plc.datasets.schema import numerals
from tests.frames import to_frame


def quick(n_examples):
    return settings(
        max_examples=n_examples,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


WORDS = ["red", "New York", "it's", "a,b", "x;y", 'say "hi"', "né", "50% off", "p|q", "{z}", "≤5"]
NUMBERS = st.floats(-1e6, 1e6).map(lambda number: round(number, 2) + 0.0)


@st.composite
def tables(draw):
    n_rows = draw(st.integers(6, 10))

    def column(cells):
        return draw(st.lists(cells, min_size=n_rows, max_size=n_rows))

    columns = {"size": [0.25, *column(NUMBERS)[1:]]}
    for position in range(draw(st.integers(0, 3))):
        if draw(st.booleans()):
            columns[f"x{position}"] = [1.5, *column(NUMBERS | st.just(np.nan))[1:]]
        else:
            columns[f"x{position}"] = column(st.sampled_from(WORDS))
    return pd.DataFrame(columns).assign(label=np.resize(["no", "yes"], n_rows))


def assert_same(dataset, table):
    assert (*dataset.columns, dataset.target) == tuple(table.columns)
    found = to_frame(dataset).assign(label=np.take(dataset.classes, dataset.y))
    expected = table.iloc[dataset.rows].reset_index(drop=True)
    assert len(found) == len(table)
    pd.testing.assert_frame_equal(found.astype(object), expected.astype(object), check_exact=True)


@quick(80)
@given(
    tables(),
    st.sampled_from(",;\t| "),
    st.sampled_from(".,"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_delimited_text_reads_back(read, table, sep, decimal, quoting, line_end, encoding):
    options = {"sep": sep, "decimal": decimal, "quoting": quoting, "lineterminator": line_end}
    assert_same(read(table.to_csv(index=False, na_rep="NA", **options).encode(encoding)), table)


def arff_word(cell, quote):
    if not isinstance(cell, str):
        return "?" if np.isnan(cell) else repr(cell)
    return cell if cell.isalpha() else quote + cell.replace(quote, "\\" + quote) + quote


@quick(40)
@given(tables(), st.sampled_from([",", ", ", "\t"]), st.sampled_from("'\""), st.booleans())
def test_arff_reads_back(read, table, separator, quote, is_sparse):
    lines = ["@relation random"]
    for name, column in table.items():
        values = ",".join(arff_word(cell, quote) for cell in dict.fromkeys(column))
        lines.append(f"@attribute {name} {'real' if column.dtype == float else f'{{{values}}}'}")
    lines.append("@data")
    for row in table.to_numpy().tolist():
        words = [arff_word(cell, quote) for cell in row]
        listed = ", ".join(f"{j} {word}" for j, word in enumerate(words) if word != "0.0")
        lines.append(f"{{{listed}}}" if is_sparse else separator.join(words))
    assert_same(read("\n".join(lines), "table.arff"), table)


@pytest.mark.parametrize("suffix", ["parquet", "feather", "xlsx", "dta"])
@quick(8)
@given(table=tables())
def test_typed_formats_read_back(read, suffix, table):
    content = io.BytesIO()
    if suffix == "xlsx":
        table.to_excel(content, index=False)
    elif suffix == "dta":
        table.to_stata(content, write_index=False, version=118)
    else:
        getattr(table, f"to_{suffix}")(content)
    assert_same(read(content.getvalue(), f"table.{suffix}"), table)


PIECES = [
    *",,,;\t |\n\n\n\r\"'#%{}:?-.\\",
    *("1", "2.5", "0", "1,5", "a", "b", "NA", "id", "class", "2021-03-01", "1e999", "é", "<3"),
]
OPENINGS = [
    "",
    "a,b,y\n1,2,x\n3,4,z\n",
    "@relation r\n@attribute a real\n@attribute y {a,b}\n@data\n",
]
TEXT = st.tuples(st.sampled_from(OPENINGS), st.lists(st.sampled_from(PIECES), max_size=40))


@quick(200)
@given(
    st.binary(max_size=200) | TEXT.map(lambda parts: (parts[0] + "".join(parts[1])).encode()),
    st.sampled_from(["csv"] * 9 + ["xlsx", "parquet", "feather", "dta", "csv.gz", "zip"]),
)
def test_any_bytes_give_a_table_or_one_line(read, write, content, suffix):
    try:
        dataset = read(content, f"table.{suffix}")
    except ValueError as error:
        message = str(error)
        cause = error.__cause__
    else:
        assert len(dataset.y) <= len(read_table(write(content, f"table.{suffix}"))[0])
        assert not np.isinf(dataset.X).any()
        return
    assert "\n" not in message
    assert suffix != "csv" or isinstance(cause, ValueError | csv.Error), "a slip of our own"


@quick(40)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["1", "-2.5", "?", "'?'", "a", "'a b'", "'c,d'"]),
            min_size=3,
            max_size=3,
        ),
        min_size=1,
    )
)
def test_arffs_fast_path_agrees_with_its_tokens(rows):
    lines = [",".join(row) for row in rows]
    attributes = [Attribute(name, "string") for name in "abc"]
    assert arff._plain_cells(lines, 3) == arff._cells(lines, attributes, 0, set())


@quick(40)
@given(st.lists(st.floats(allow_infinity=False), min_size=1), st.sampled_from(".,"))
def test_the_fast_path_for_numbers_agrees_with_the_slow_one(numbers, mark):
    text = pa.array([repr(number).replace(".", mark) for number in numbers])
    np.testing.assert_array_equal(numerals._plain(text, mark), numbers)
    np.testing.assert_array_equal(numerals._Written.of(text).numbers(mark), numbers)


@quick(40)
@given(
    st.lists(st.sampled_from([0.0, -0.0, 1.0, -2.5, np.nan]), min_size=36, max_size=36),
    st.permutations(range(12)),
    st.permutations(range(3)),
)
def test_the_order_of_rows_and_columns_never_matters(cells, rows, columns):
    X = np.reshape(cells, (12, 3))
    y = np.arange(12) % 2
    dataset = from_arrays(X, y)
    assert from_arrays(X[rows], y[rows]).digest == dataset.digest
    # Columns with the same values in another order have no order between them.
    if len({np.sort(column + 0.0).tobytes() for column in X.T}) == 3:
        np.testing.assert_array_equal(from_arrays(X[:, columns], y).rows, dataset.rows)


def test_a_sample_is_seeded_stratified_and_announced():
    dataset = from_arrays(np.arange(1000)[:, None], np.repeat([0, 1, 2], [700, 298, 2]))
    sample = dataset.sample(100, seed=1)
    assert (sample.class_counts, sample.sampled_from) == ((69, 29, 2), 1000)
    assert sample.digest == dataset.sample(100, seed=1).digest != dataset.sample(100, seed=2).digest
    np.testing.assert_array_equal(sample.X[:, 0], sample.rows)
    assert "100 of 1,000 rows" in sample.notes[-1]
    assert dataset.sample(1000, seed=1) is dataset
