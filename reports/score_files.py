"""Anyone's results as one checked, tidy frame."""

import re

import numpy as np
import pandas as pd

from plc.reports.metrics import METRICS
from plc.reports.spreadsheet import FORMULA

KEY = ["dataset", "method", "repeat"]
MEASURES = ["n_train", "n_test", "n_errors", "fit_seconds", "predict_seconds", "standard_error"]
STATUSES = ["ok", "failed", "timeout"]
SYNONYMS = {
    "data_set": "dataset",
    "dataset_name": "dataset",
    "algorithm": "method",
    "classifier": "method",
    "classifier_name": "method",
    "model": "method",
    "acc": "accuracy",
    "misclassification": "error_rate",
    "roc_auc": "auc",
    "logloss": "log_loss",
    "brier_score": "brier",
}
PERCENT = re.compile("%|percent$", re.IGNORECASE)


def tidy_scores(frame: pd.DataFrame) -> pd.DataFrame:
    """Check a table of results and bring it to the form of `Results.scores`.

    Headings may be in any case, and rates in percent or as fractions. The columns `repeat` and
    `fold` together name a split. Anything ambiguous raises a `ValueError` that names the cause.

    >>> tidy_scores(pd.DataFrame({"Dataset": ["a"], "Method": ["m"], "Accuracy (%)": [87.5]}))
      dataset method  accuracy
    0       a      m     0.875
    """
    frame = frame.dropna(how="all").reset_index(drop=True)
    in_percent = {_heading(name) for name in frame if PERCENT.search(str(name))}
    frame = frame.rename(columns=_heading)
    if "error" in frame and not {"status", "accuracy"} & set(frame):  # else a failure's message
        frame = frame.rename(columns={"error": "error_rate"})
        in_percent |= {"error_rate"} if "error" in in_percent else set()
    _check_columns(frame)

    for column in "dataset", "method":
        frame[column] = _names(frame[column])
    for column in frame.columns.intersection([*METRICS, *MEASURES]):
        if frame[column].astype(str).str.endswith("%").any():
            in_percent.add(column)
        frame[column] = _numbers(frame, column)
    for column in frame.columns.intersection([m.name for m in METRICS.values() if m.bounded]):
        if column in in_percent or _looks_like_percent(frame, column):
            _refuse(frame, frame[column] > 100, column, "is above 100%")
            frame[column] /= 100
            if "standard_error" in frame and column == frame.columns.intersection(METRICS)[0]:
                frame["standard_error"] /= 100
    if "status" in frame:
        frame["status"] = frame["status"].astype("string").str.strip().str.lower().fillna("ok")
        unknown = ~frame["status"].isin(STATUSES)
        _refuse(frame, unknown, "status", f"is not one of {', '.join(STATUSES)}")

    if splits := [name for name in ("repeat", "run", "seed", "split", "fold") if name in frame]:
        if splits != ["repeat"]:
            frame["repeat"] = frame.groupby(splits, dropna=False).ngroup()
        _refuse(frame, frame["repeat"].isna(), "repeat", "is empty")
    key = frame.columns.intersection(KEY)
    if (repeated := frame.duplicated(key)).any():
        hint = "" if splits else " Number the splits in a column named repeat."
        raise ValueError(f"The scores have two rows for {_cell(frame, repeated)}.{hint}")
    for column in "dataset", "method":
        merged = frame.assign(**{column: _usual_spelling(frame[column])})
        if not merged.duplicated(key).any():  # else the spellings tell two things apart
            frame = merged
    return frame


def _heading(name: object) -> str:
    words = re.sub(r"[\W_]+", "_", PERCENT.sub("", str(name)).lower()).strip("_")
    return SYNONYMS.get(words, words)


def _check_columns(frame: pd.DataFrame) -> None:
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise ValueError(f"The scores have two columns that mean {twice[0]}.")
    if not {"dataset", "method"} <= set(frame) or not set(METRICS) & set(frame):
        raise ValueError(
            f"The scores need one row per result, with the columns dataset, method and one of "
            f"{', '.join(METRICS)}; found {', '.join(frame.columns)}."
        )
    if frame.empty:
        raise ValueError("The scores have no rows.")


def _names(column: pd.Series) -> pd.Series:
    if column.isna().any():
        raise ValueError(f"Row {column.isna().argmax() + 1} of the scores has no {column.name}.")
    names = column.convert_dtypes().astype(str).str.strip()  # an id of 31 is not "31.0"
    return names.str.replace(rf"^'(?={FORMULA.pattern})", "", regex=True)


def _usual_spelling(names: pd.Series) -> pd.Series:
    """Names that differ only in case, as they are most often written."""
    folded = names.str.normalize("NFKC").str.casefold()
    return names.groupby(folded).transform(lambda spellings: spellings.mode()[0])


def _numbers(frame: pd.DataFrame, column: str) -> pd.Series:
    values = frame[column]
    if not pd.api.types.is_numeric_dtype(values):
        text = values.astype("string").str.rstrip("%").str.strip().str.replace(",", ".")
        values = pd.to_numeric(text, errors="coerce")
        blank = text.fillna("").str.lower().isin(["", "-", "na", "n/a", "nan"])
        _refuse(frame, values.isna() & ~blank, column, "is not a number")
    values = values.astype(float)
    _refuse(frame, (values < 0) | np.isinf(values), column, "is negative or infinite")
    return values


def _looks_like_percent(frame: pd.DataFrame, column: str) -> bool:
    """Whether the values pass 1. Small errors are usual; an accuracy below 1% is a mixed unit."""
    values = frame[column]
    if values.max() > 1 + 1e-9 and METRICS[column].sign > 0:
        small = (values > 0) & (values <= 1)
        if small.mean() > 0.5:
            _refuse(frame, values > 1, column, "is above 1, while most are fractions")
        fault = "looks like a fraction among percentages (if it is none, put % in the heading)"
        _refuse(frame, small, column, fault)
    return bool(values.max() > 1 + 1e-9)


def _refuse(frame: pd.DataFrame, rows: pd.Series, column: str, fault: str) -> None:
    if rows.any():
        value = frame.loc[rows, column].iloc[0]
        raise ValueError(f"The {column} for {_cell(frame, rows)} {fault}: {value}.")


def _cell(frame: pd.DataFrame, rows: pd.Series) -> str:
    first = frame[rows].iloc[0]
    return ", ".join(f"{key} {first[key]}" for key in KEY if key in frame)
