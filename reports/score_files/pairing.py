"""Which rows are about the same split, and the refusal of those that cannot be."""

from itertools import combinations

import numpy as np
import pandas as pd

from plc._wording import listing
from plc.reports.score_files import notation, split_labels
from plc.reports.score_files.vocabulary import NAMES, SPLITS

FILE = "from file"  # a column while the files are merged; no heading is spelt with a space by then
_SIZES_OF_ONE_PROTOCOL = 1.2  # how far two seeds' mean numbers of test rows may differ, by groups


def identified(scores: pd.DataFrame) -> pd.Series:
    """The rows that say exactly which split they are about."""
    if "split_id" not in scores or "data_id" not in scores or "repeat" not in scores:
        return pd.Series(False, scores.index)
    return scores[["split_id", "data_id", "repeat"]].notna().all(axis=1)


def pair(scores: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Number the splits in `repeat`: by their ids where there are any, or else by their labels."""
    with_ids = identified(scores)
    if with_ids.any():
        scores = scores.copy()
        scores.loc[with_ids, "repeat"] = _repeats_by_id(scores[with_ids], notes)
    if scores[FILE].nunique() > 1 and not with_ids.all():
        scores = _match_labels(scores, notes)

    labels = [name for name in SPLITS if name in scores]
    numbers = notation.plain_numbers(scores["repeat"]) if labels == ["repeat"] else None
    if numbers is not None and numbers.notna().all():
        scores = scores.assign(repeat=numbers)
    elif labels:
        scores = scores.assign(repeat=_numbered(scores[labels]))
    _check_sizes(scores)
    return scores


def _numbered(labels: pd.DataFrame) -> pd.Series:
    """A number for each distinct row, in which fold 10 comes after fold 9."""
    order = [labels[name].astype("string").fillna("") for name in labels]
    width = max(column.str.len().max() for column in order)
    return labels.groupby([column.str.zfill(width) for column in order]).ngroup()


def _sizes(scores: pd.DataFrame) -> list[str]:
    return ["train_size"] if "train_size" in scores else []


def _repeats_by_id(rows: pd.DataFrame, notes: list[str]) -> pd.Series:
    """The same number for the same `split_id`, at every size of a learning curve."""
    rows = rows.assign(study_seed=rows.get("study_seed", 0)).fillna({"study_seed": 0})
    run = rows.groupby([FILE, "study_seed"], sort=False).ngroup()
    rows = rows.assign(run=run)
    _refuse_other_runs(rows, ["dataset", "repeat"], "data_id")
    _refuse_other_runs(rows, ["dataset", "run", "repeat", *_sizes(rows)], "split_id")
    if run.nunique() == 1:
        return rows["repeat"]
    _refuse_other_protocols(rows)

    # A run may draw the same split twice. Its second draw then pairs with the other run's second.
    split = [rows[name] for name in ("dataset", "split_id", *_sizes(rows))]
    own = _numbered(rows[["run", "repeat"]])
    draw = own.groupby([*split, run]).rank(method="dense")
    first = own.groupby([*split, draw]).transform("min")
    first = first.groupby([rows["dataset"], own]).transform("min")
    if (rows.groupby(["dataset", "method"])["study_seed"].nunique() > 1).any():
        notes.append("Runs with different seeds were pooled, and paired on the splits they share.")
    repeats = first.groupby(rows["dataset"]).rank(method="dense") - 1
    return repeats.astype(int).astype("string")


def _refuse_other_protocols(rows: pd.DataFrame) -> None:
    """Two runs with no split in common can be pooled only if just their seeds differ."""
    for _, of_dataset in rows.groupby("dataset", sort=False):
        runs = [run for _, run in of_dataset.groupby("run")]
        for one, other in combinations(runs, 2):
            if one["split_id"].isin(other["split_id"]).any():
                continue
            same_seed = one["study_seed"].iloc[0] == other["study_seed"].iloc[0]
            tested = [run["n_test"].mean() if "n_test" in run else 1 for run in (one, other)]
            if same_seed or max(tested) > _SIZES_OF_ONE_PROTOCOL * min(tested):
                _refuse(one, other)


def _refuse_other_runs(rows: pd.DataFrame, key: list[str], identifier: str) -> None:
    clashing = rows[rows.groupby(key)[identifier].transform("nunique") > 1]
    if clashing.empty:
        return
    _, clash = next(iter(clashing.groupby(key, sort=False)))
    one = clash[clash[identifier] == clash[identifier].iloc[0]]
    other = clash[clash[identifier] != clash[identifier].iloc[0]]
    _refuse(one[:1], other[:1])


def _match_labels(scores: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Files that label their splits alike are paired by label. Others are compared by means."""
    labels = [name for name in SPLITS if name in scores]
    assumed = []
    averaged = []
    for dataset, rows in scores.groupby("dataset", sort=False):
        if rows[FILE].nunique() == 1 or identified(rows).all():
            continue
        used = rows.groupby(FILE)[labels].count() > 0
        if len(used.drop_duplicates()) > 1:
            averaged.append(dataset)
        elif used.any(axis=None):
            _refuse_other_numbering(rows, [name for name in labels if used[name].all()])
            assumed.append(dataset)
    if assumed:
        notes.append(
            f"The files do not identify the splits of {listing(assumed, most=3)}. Those with the "
            "same number were taken to be the same; if they are not, the t-tests are wrong."
        )
    if not averaged:
        return scores
    notes.append(
        f"The files have no splits in common on {listing(averaged, most=3)}, so only their means "
        "were compared. These may come from different protocols."
    )
    rows = scores["dataset"].isin(averaged)
    key = [FILE, *NAMES, *_sizes(scores)]
    several = rows & scores.duplicated(key, keep=False)
    means = split_labels.average(scores[several].reset_index(), key)
    single = scores[rows & ~several]
    unpaired = pd.concat([means.set_index("index"), single])
    unpaired = unpaired.drop(columns=[*labels, "n_train", "n_test", "n_errors"], errors="ignore")
    scores = pd.concat([scores[~rows], unpaired]).sort_index()
    return scores.drop(columns=[name for name in labels if scores[name].isna().all()])


def _refuse_other_numbering(rows: pd.DataFrame, labels: list[str]) -> None:
    for name in labels:
        numbers = notation.plain_numbers(rows[name])
        if numbers is None:
            continue
        ranges = numbers.groupby(rows[FILE], sort=False).agg(["min", "max"])
        shifted = set(ranges["min"]) == {0, 1} and (ranges["max"] - ranges["min"]).nunique() == 1
        # 5-fold and 10-fold cross-validation have no fold in common.
        other_count = name == "fold" and ranges["max"].nunique() > 1 and "n_test" not in rows
        if (shifted or other_count) and (ranges["max"] > ranges["min"]).all():
            found = [f"{a:g} to {b:g} in {file}" for file, (a, b) in ranges.iterrows()]
            raise ValueError(
                f"The {name}s of {rows['dataset'].iloc[0]} run from {listing(found)}. If they are "
                "the same splits, number them alike and keep those that both have."
            )


def _check_sizes(scores: pd.DataFrame) -> None:
    """The same split has the same numbers of rows."""
    if "repeat" not in scores:
        return
    split = ["dataset", "repeat", *_sizes(scores)]
    for name in scores.columns.intersection(["n_train", "n_test"]):
        _refuse_other_runs(scores.dropna(subset=name), split, name)


def check_shared(scores: pd.DataFrame) -> None:
    """On each dataset, some split must have a row for every method."""
    if "repeat" not in scores:
        return
    for dataset in split_labels.unshared(scores, ["repeat"]):
        methods = [rows for _, rows in scores[scores["dataset"] == dataset].groupby("method")]
        methods.sort(key=lambda rows: rows.index[0])
        splits = [(rows, set(rows["repeat"])) for rows in methods]
        for (one, first), (other, second) in combinations(splits, 2):
            if not first & second:
                _refuse(one, other)
        raise ValueError(f"The methods share no split of {dataset}, although each two of them do.")


def _refuse(one: pd.DataFrame, other: pd.DataFrame) -> None:
    """Say why two sets of rows are not about the same splits."""
    names = [rows["method"].iloc[0] for rows in (one, other)]
    files = [rows[FILE].iloc[0] for rows in (one, other)]
    if files[0] != files[1]:
        names = [f"{name} in {file}" for name, file in zip(names, files, strict=True)]
    who = f"two runs of {names[0]}" if names[0] == names[1] else listing(names)
    raise ValueError(
        f"The methods share no split of {one['dataset'].iloc[0]}: {who} "
        f"{_difference(one.iloc[0], other.iloc[0])}."
    )


def _difference(one: pd.Series, other: pd.Series) -> str:
    def differ(name: str) -> bool:
        values = [one.get(name), other.get(name)]
        return not any(map(pd.isna, values)) and values[0] != values[1]

    def both(name: str) -> str:
        return f"{one[name]:.0f} and {other[name]:.0f}"

    rows = [row.get("n_train", np.nan) + row.get("n_test", np.nan) for row in (one, other)]
    same_data = pd.notna(one.get("data_id")) and not differ("data_id")
    reasons = []
    if differ("study_seed"):
        reasons.append(f"the seeds {both('study_seed')}")
    if abs(rows[0] - rows[1]) > 0 and not same_data:
        reasons.append(f"{rows[0]:.0f} and {rows[1]:.0f} rows (another max_rows, or other data)")
    elif differ("data_id"):
        reasons.append("different data")
    elif sizes := [name for name in ("n_test", "n_train") if differ(name)]:
        reasons.append(f"different protocols, with an {sizes[0]} of {both(sizes[0])}")
    elif not reasons and differ("split_id"):
        reasons.append("different protocols")
    if reasons:
        return f"were run with {listing(reasons)}"
    labels = [name for name in SPLITS[1:] if differ(name)] or ["repeat"]
    return f"differ in {listing(labels)}; give the same split the same number for every method"
