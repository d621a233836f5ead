"""Several files as one frame, with one name for each dataset and method, and each result once."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from plc._wording import count, listing
from plc.reports.score_files import pairing, split_labels
from plc.reports.score_files.pairing import FILE
from plc.reports.score_files.score_file import ScoreFile, place
from plc.reports.score_files.vocabulary import COUNTS, NAMES, SPLITS

_SAME_SCORE = 1e-9  # a spreadsheet that saves the file again may round it this much


def merge(files: Sequence[ScoreFile], notes: list[str]) -> pd.DataFrame:
    """The rows of all files, in which `repeat` is the same wherever the split is."""
    _name_the_unnamed(files, notes)
    _unite_by_data(files, notes)
    tables = [file.table.assign(**{FILE: file.label}) for file in files]
    scores = pd.concat(tables, ignore_index=True)
    if "status" in scores:
        scores["status"] = scores["status"].fillna("ok")
    if "train_size" in scores:
        # A file with no learning curve trained on all rows. A curve may count rows, not shares.
        full_size = max(1.0, scores["train_size"].max())
        scores["train_size"] = scores["train_size"].fillna(full_size)
    scores = split_labels.name_variants(_unite_spellings(scores))
    _check_overlap(scores)

    scores = pairing.pair(scores, notes)
    metrics = list(dict.fromkeys(name for file in files for name in file.metrics))
    scores = _keep_each_result_once(scores, metrics, notes)
    pairing.check_shared(scores)
    if len(files) > 1 and "machine" in scores and scores["machine"].nunique() > 1:
        notes.append("The files were run on different machines, so their times do not compare.")
    return _plain_types(scores.drop(columns=FILE))


def _name_the_unnamed(files: Sequence[ScoreFile], notes: list[str]) -> None:
    """Files with no column of datasets are one dataset each, unless each has its own methods."""
    unnamed = [file for file in files if "dataset" in file.assumed]
    methods = [set(file.table["method"]) for file in unnamed]
    if len(unnamed) > 1 and not any(first & second for first, second in combinations(methods, 2)):
        for file in unnamed:
            file.table = file.table.assign(dataset=unnamed[0].label)
        notes.append("The files name no dataset, so they were taken to be about the same one.")
    elif unnamed:
        names = listing(file.label for file in unnamed)
        notes.append(f"With no column of datasets, a file is one dataset: {names}.")
    if names := listing(file.label for file in files if "method" in file.assumed):
        notes.append(f"With no column of methods, a file is one method: {names}.")


def _unite_by_data(files: Sequence[ScoreFile], notes: list[str]) -> None:
    """The same data has the name that it has in the first file."""
    names: dict[str, str] = {}
    for file in (file for file in files if file.has_ids):
        own = file.table[["dataset", "data_id"]].drop_duplicates()
        taken = set(own["dataset"])
        renamed = {}
        for name, data_id in own.itertuples(index=False):
            if names.get(data_id, name) not in taken and name not in renamed:
                renamed[name] = names[data_id]
                taken.add(names[data_id])
                notes.append(f"{name} in {file.name} is the same data as {names[data_id]}.")
        file.table = file.table.assign(dataset=file.table["dataset"].replace(renamed))
        for name, data_id in own.itertuples(index=False):
            names.setdefault(data_id, renamed.get(name, name))


def _unite_spellings(scores: pd.DataFrame) -> pd.DataFrame:
    """Names that differ only in case are written as they most often are."""
    key = list(scores.columns.intersection([FILE, *NAMES, *SPLITS, "train_size"]))
    for column in NAMES:
        uses = scores[column].value_counts(sort=False).sort_values(ascending=False, kind="stable")
        folded = uses.index.str.normalize("NFKC").str.casefold()
        if folded.is_unique:
            continue
        usual = uses.index.to_series().groupby(folded).transform("first")
        united = scores.assign(**{column: scores[column].map(usual)})
        # Otherwise the spellings tell two things apart.
        if united.duplicated(key).sum() == scores.duplicated(key).sum():
            scores = united
    return scores


def _check_overlap(scores: pd.DataFrame) -> None:
    """A file must add methods to the others' datasets, or datasets to their methods."""
    for label, own in scores.groupby(FILE, sort=False):
        others = scores[scores[FILE] != label]
        if len(others) and not any(own[name].isin(others[name]).any() for name in NAMES):
            raise ValueError(
                f"{label} shares no dataset and no method with the other files: it has "
                f"{listing(own['dataset'].unique(), most=3)}, and they have "
                f"{listing(others['dataset'].unique(), most=3)}. Give the same data the same name."
            )


def _keep_each_result_once(
    scores: pd.DataFrame, metrics: list[str], notes: list[str]
) -> pd.DataFrame:
    """Where two files have a method on the same split, keep it once, or else as two methods."""
    key = list(scores.columns.intersection([*NAMES, "repeat", "train_size"]))
    twice = scores[scores.duplicated(key, keep=False)]
    if twice.empty:
        return scores
    differing = twice[_disagree(twice, key, metrics)]
    _refuse_differing(differing, key, metrics)
    if methods := list(differing["method"].unique()):
        with_file = scores["method"] + " (" + scores[FILE] + ")"
        scores = scores.assign(
            method=with_file.where(scores["method"].isin(methods), scores["method"])
        )
        notes.append(
            f"The files have different scores for {listing(methods, most=8)}, so each has its "
            "file's name added."
        )

    # Of two rows that agree, keep the fuller: the other may have failed.
    fullest_first = scores[metrics].count(axis=1).sort_values(ascending=False, kind="stable").index
    copies = scores.loc[fullest_first].duplicated(key).sort_index()
    if copies.any():
        names = listing(scores.loc[copies, "method"].unique(), most=8)
        notes.append(f"Kept once {count(copies.sum(), 'result')} given twice, of {names}.")
    return scores[~copies]


def _disagree(rows: pd.DataFrame, key: list[str], metrics: list[str]) -> pd.Series:
    groups = rows.groupby(key)[metrics]
    return (groups.transform("max") - groups.transform("min") > _SAME_SCORE).any(axis=1)


def _refuse_differing(rows: pd.DataFrame, key: list[str], metrics: list[str]) -> None:
    if (in_one_file := _disagree(rows, [*key, FILE], metrics)).any():
        raise ValueError(
            f"The scores have two rows for {place(rows[in_one_file].iloc[0])}, with different "
            "results. Keep one of them, or give the methods different names."
        )
    if "repeat" not in rows:
        return
    # Without ids, a method that scores differently is the one sign that the splits differ.
    has_splits = rows.groupby("dataset")["repeat"].transform("nunique") > 1
    unproven = rows[has_splits & ~pairing.identified(rows)]
    if len(unproven):
        first = unproven.iloc[0]
        same = (rows["dataset"] == first["dataset"]) & (rows["method"] == first["method"])
        raise ValueError(
            f"{listing(rows.loc[same, FILE].unique())} have different scores for {place(first)}, "
            "so their splits may differ, as with another seed. If the splits are the same, give "
            "the two methods different names."
        )


def _plain_types(scores: pd.DataFrame) -> pd.DataFrame:
    """Whole numbers as integers, and text with NaN in its gaps, as `pandas.read_csv` gives them."""
    scores = scores.reset_index(drop=True)
    for name in scores:
        column = scores[name]
        if name in (*SPLITS, *COUNTS, "study_seed"):
            numbers = pd.to_numeric(column, errors="coerce").astype(float)
            if ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all():
                scores[name] = numbers.astype(int)
                continue
        if isinstance(column.dtype, pd.StringDtype):
            scores[name] = pd.Series(column.to_numpy(dtype=object, na_value=np.nan))
    return scores
