import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plc.reports import spreadsheet_safe, tidy_scores


def read(text):
    return tidy_scores(pd.read_csv(io.StringIO(text.replace("|", "\n")), sep=";"))


@pytest.mark.parametrize(
    "text",
    [
        "dataset;method;accuracy|d;a;0.875|d;b;0.9",
        " Dataset ;METHOD;Accuracy (%)|d;a ;87.5|;;|d;b;90",
        "dataset_name;classifier_name;acc|d;a;87,5|d;b;90",
        "data set;model;accuracy|d;a;87.5%|d;b;90 %",
    ],
)
def test_the_same_scores_however_they_are_typed(text):
    assert read(text).values.tolist() == [["d", "a", 0.875], ["d", "b", 0.9]]


def test_an_error_column_is_a_rate_unless_it_holds_messages():
    assert list(read("dataset;method;error|d;a;12.5|d;b;0.5")["error_rate"]) == [0.125, 0.005]
    assert list(read("dataset;method;Error %|d;a;0.5")["error_rate"]) == [0.005]
    assert list(read("dataset;method;misclassification_percent|d;a;1")["error_rate"]) == [0.01]
    failed = read("dataset;method;accuracy;error|d;a;0.5;|d;b;;no memory")
    assert "error_rate" not in failed


def test_a_name_in_another_case_is_the_same_unless_both_have_the_result():
    assert set(read("dataset;method;auc|d;svm;.5|e;SVM;.6|f;svm;.7")["method"]) == {"svm"}
    assert set(read("dataset;method;auc|d;svm;.5|d;SVM;.6")["method"]) == {"svm", "SVM"}


def test_a_status_is_read_in_any_case():
    scores = read("dataset;method;accuracy;status|d;a;0.5;OK|d;b;0.6;|d;c;;Failed")
    assert list(scores["status"]) == ["ok", "ok", "failed"]


def test_repeat_and_fold_name_a_split_together():
    scores = read("dataset;method;repeat;fold;auc|d;a;1;1;.5|d;a;1;2;.6|d;b;1;2;.7|d;b;1;1;.8")
    assert list(scores["repeat"]) == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dataset;method;remark|d;a;good", "no column of results among dataset, method and remark"),
        ("who;accuracy|a;0.9|b;0.8", r"no column of methods.*\+headings.method"),
        ("dataset;method;mcc|d;a;-1.5|d;b;0.3|d;c;0.2", "is below -1"),
        ("dataset;method;accuracy|d;a;0.9|d;b;85%", "looks like a fraction"),
        ("dataset;method;fold;auc|d;a;1;.5|d;a;2;.7|d;a;;.6", "fold for dataset d, .* is empty"),
        ("dataset;method;auc;noise|d;a;.5;low|d;a;.6;high", "They differ in noise"),
        ("dataset;method;auc;set|d;a;.5;train|d;b;.6;train", "all on training rows"),
        ("dataset;method;accuracy", "no rows"),
        ("dataset;method;accuracy;acc|d;a;1;1", "two columns that mean accuracy"),
        ("dataset;method;accuracy|d;;0.9", "has no method"),
        ("dataset;method;accuracy|d;a;high", "dataset d, method a is not a number: high"),
        ("dataset;method;accuracy|d;a;-0.1", "negative"),
        ("dataset;method;accuracy|d;a;120", "above 100%: 120"),
        ("dataset;method;accuracy|d;a;0.9|d;b;85", "looks like a fraction"),
        ("dataset;method;accuracy|d;a;90|d;b;85|e;a;0.8|e;b;70", "dataset e, method a looks like"),
        ("dataset;method;accuracy|d;a;0.9|d;b;0.8|d;c;1.2", "while most are fractions"),
        ("dataset;method;accuracy|d;a;0.9|d;a;0.8", "two rows for dataset d, method a"),
        ("dataset;method;accuracy;status|d;a;0.9;maybe", "not one of ok, failed, timeout"),
    ],
)
def test_ambiguous_scores_are_refused_with_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.text("=+-@'a1", min_size=1, max_size=5))
def test_names_survive_being_made_safe_for_spreadsheets(name):
    safe = spreadsheet_safe(pd.DataFrame({"dataset": [name], "method": "m", "accuracy": 0.5}))
    assert safe["dataset"][0][0] not in "=+-@"
    assert tidy_scores(safe)["dataset"][0] == name


def test_a_frame_may_hold_its_names_in_the_index():
    long = pd.DataFrame({"dataset": ["d", "d"], "method": ["a", "b"], "accuracy": [0.9, 0.8]})
    assert tidy_scores(long.set_index(["dataset", "method"])).equals(tidy_scores(long))
    with pytest.warns(UserWarning, match="read as"):
        wide = tidy_scores(long.pivot(index="dataset", columns="method", values="accuracy"))
    assert wide.equals(tidy_scores(long))


def test_the_callers_frame_is_left_as_it_was():
    frame = pd.DataFrame({"dataset": "d", "method": ["a", "b"], "accuracy": [90.0, 80.0]})
    before = frame.copy()
    tidy_scores(frame)
    assert frame.equals(before)


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="the limits are"):
        tidy_scores(pd.DataFrame([range(5001)]))
