"""Any table of results reads back equal from each layout, and no table ends in a crash."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plc.reports import ReportSettings, read_scores
from plc.reports.metrics import find_metric
from plc.reports.score_files.notation import read_cell

KEY = ["dataset", "method", "fold"]
NOTATIONS = [
    "{:.4f}".format,
    lambda value: f" {100 * value:.2f} % ",
    lambda value: f"{100 * value:.2f}".replace(".", ","),
    lambda value: f"{100 * value:.2f} ± 0.73",
    lambda value: f"{100 * value:.2f}(0.5) •",
    lambda value: f"${value:.4f} \\pm 0.01$",
    float,
]


def names(prefix):
    endings = st.text("abXé5 +-_.(★≤", max_size=4)
    texts = st.lists(endings, min_size=2, max_size=4)
    return texts.map(lambda found: [f"{prefix}{i}q{text}z" for i, text in enumerate(found)])


@st.composite
def results(draw):
    folds = range(draw(st.integers(2, 3)))
    index = pd.MultiIndex.from_product([draw(names("d")), draw(names("m")), folds], names=KEY)
    values = np.random.default_rng(draw(st.integers(0, 999))).integers(5000, 10001, len(index))
    return pd.DataFrame({"accuracy": values / 10000}, index).reset_index()


def across(column, prefix=""):
    def layout(long):
        index = [name for name in KEY if name != column]
        wide = long.pivot(index=index, columns=column, values="accuracy")
        return wide.add_prefix(prefix).reset_index()

    return layout


def with_extra_rows(long):
    means = long[long["fold"] == 0].assign(fold="Mean")
    table = pd.concat([long, means, means.assign(fold="Std")]).assign(Set="test")
    return pd.concat([table, long.assign(Set="train")])


LAYOUTS = {
    "long": lambda long: long.sample(frac=1, random_state=0).rename(columns=str.upper),
    "weka": lambda long: long.set_axis(["Key_Dataset", "Key_Scheme", "Key_Fold", "acc"], axis=1),
    "metric and value": lambda long: long.melt(KEY, var_name="metric"),
    "a column per method": across("method"),
    "a column per dataset": across("dataset"),
    "a column per fold": across("fold", "Fold "),
    "extra rows": with_extra_rows,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=12, deadline=None, derandomize=True)
@given(results(), st.sampled_from(NOTATIONS))
def test_a_random_table_reads_back_equal(layout, long, notation):
    table = LAYOUTS[layout](long.assign(accuracy=long["accuracy"].map(notation)))
    scores = read_scores({"t.csv": table}, ReportSettings())[0].scores.sort_values(KEY)
    assert scores[KEY].values.tolist() == long[KEY].values.tolist()
    assert list(scores["accuracy"]) == pytest.approx(list(long["accuracy"]))
    assert list(scores["repeat"]) == list(long["fold"])


HEADINGS = (
    "dataset method model fold repeat seed iteration split metric value score accuracy error auc "
    "metric_error status info n_train n_test n_errors train_size standard_error split_id data_id "
    "study_seed params param_C split0_test_score fold1 fold2 svm knn svm_auc Mean rank"
)
TEXTS = ["", " ", "a", "b", "Mean", "std", "train", "test", "auc", "failed", "-", "Fold 1", "inf"]
NUMBERS = ["0", "1", "2", "0.5", "0.75", "90", "-1", "9 ± 1", "0.8 (1)", "1,5", "80%", "1e400"]
COLUMNS = st.one_of(
    [
        st.lists(cells, min_size=4, max_size=4)
        for cells in (
            st.sampled_from(NUMBERS[:5]),
            st.sampled_from(TEXTS[2:4]),
            st.sampled_from(TEXTS + NUMBERS),
            st.floats() | st.integers() | st.none() | st.booleans() | st.text(max_size=4),
        )
    ]
)


@st.composite
def tables(draw):
    start = draw(st.sampled_from([[], ["dataset"], ["method"], ["dataset", "method", "accuracy"]]))
    more = st.lists(st.sampled_from(HEADINGS.split()) | st.text(max_size=3), max_size=5)
    headings = start + draw(more)
    table = pd.DataFrame({j: draw(COLUMNS) for j in range(len(headings))})
    return table.set_axis(headings, axis="columns")[: draw(st.integers(1, 4))]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(tables(), min_size=1, max_size=2),
    st.sampled_from(["accuracy", "error_rate", "svm"]),
    st.sampled_from([None, "lower"]),
)
def test_any_table_gives_scores_or_a_refusal_of_our_own(frames, metric, direction):
    files = {f"{i}.csv": frame for i, frame in enumerate(frames)}
    try:
        found, settled = read_scores(files, ReportSettings(metric=metric, direction=direction))
    except ValueError as error:
        trace = (error.__cause__ or error).__traceback__
        while trace.tb_next:
            trace = trace.tb_next
        assert "score_files" in trace.tb_frame.f_code.co_filename  # and not one of pandas's
        return
    scores = found.scores
    key = scores[scores.columns.intersection(["dataset", "method", "repeat", "train_size"])]
    assert len(key) > 0
    assert key.notna().all(axis=None)
    assert not key.duplicated().any()
    assert scores[find_metric(settled.metric).name].dtype == float


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.floats(allow_nan=False, allow_infinity=False), st.text("()[]±%*$\\,. 1e-", max_size=8))
def test_a_cell_gives_its_number_back_and_anything_gives_a_reading(number, junk):
    assert read_cell(f"{number!r} ± 0.1 (2)")[:3] == (number, 0.1, 2)
    reading = read_cell(junk)
    assert not (reading.unreadable and np.isfinite(reading.value))
