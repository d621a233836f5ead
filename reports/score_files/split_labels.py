"""What tells one file's rows apart: the columns that name a split, and a method's variants."""

import re

import pandas as pd

from plc._wording import count, listing
from plc.reports.score_files import notation, vocabulary
from plc.reports.score_files.score_file import ScoreFile, place
from plc.reports.score_files.vocabulary import COUNTS, ERROR_OF, KNOWN_METRICS, NAMES, SPLITS, TIMES

# Such as Weka's options, scikit-learn's parameters and the AutoML Benchmark's time limits.
_VARIANTS = ("key_scheme_options", "params", "parameters", "constraint", "config", "variant")
_MOST_FOLDS = 10  # more iterations than this are seldom one cross-validation


def settle(file: ScoreFile) -> None:
    """Afterwards, only a file with ids can have two rows for a dataset, method and split."""
    file.table = file.table.assign(
        **{name: _labels(file.table[name]) for name in file.present(*SPLITS)}
    )
    _read_train_size(file)
    if file.has_ids:
        for name in "repeat", "split_id", "data_id":
            file.refuse(file.table[name].isna(), name, "is empty")
        return
    _drop_needless_labels(file)
    _refuse_gaps(file)
    file.table = name_variants(file.table)
    _settle_seeds(file)
    _settle_iterations(file)
    _refuse_repeated_rows(file)


def key(file: ScoreFile, without: str = "") -> list[str]:
    return [name for name in file.present(*NAMES, *SPLITS, "train_size") if name != without]


def _labels(column: pd.Series) -> pd.Series:
    """Labels as text, in which 1, 1.0, "01" and "Fold 1" are the same."""

    def label(cell: object) -> str:
        text = str(cell).lower()
        match = re.fullmatch(r"(?:fold|run|split|seed|repeat)?[ _]*0*(\d+)(?:[.,]0+)?", text)
        return match[1] if match else text

    return column.map({cell: label(cell) for cell in column.dropna().unique()}).astype("string")


def _read_train_size(file: ScoreFile) -> None:
    """Ours is a share of the training rows, on a learning curve. Others' may count rows."""
    table = file.table
    if "train_size" not in table or file.has_ids:
        return
    sizes = table["train_size"]
    is_curve = table.duplicated(key(file, without="train_size")).any()
    if sizes.max() > 1 and "n_train" not in table:
        table = table.assign(n_train=sizes)
    if not is_curve:
        table = table.drop(columns="train_size")
    elif sizes.max() > 1:
        table = table.assign(train_size=sizes / sizes.groupby(table["dataset"]).transform("max"))
    file.table = table


def _drop_needless_labels(file: ScoreFile) -> None:
    """An `iteration` may count a method's steps, and a `run` may number the rows."""
    for name in file.present("iteration", "trial", "run"):
        table = file.table
        numbers_rows = table[name].is_unique and len(file.present(*SPLITS)) > 1
        if name == "run" and not numbers_rows:
            continue
        if not table.duplicated(key(file, without=name)).any():
            file.table = table.drop(columns=name)


def _refuse_gaps(file: ScoreFile) -> None:
    """A row with no fold among numbered ones may be their mean."""
    for name in file.present(*SPLITS):
        table = file.table
        labelled = table[name].notna()
        if not labelled.any():
            file.table = table.drop(columns=name)
        elif name != "seed":  # which a method may have no use for
            among = labelled.groupby([table["dataset"], table["method"]]).transform("any")
            file.refuse(~labelled & among, name, "is empty")


def name_variants(table: pd.DataFrame) -> pd.DataFrame:
    """Tell the settings of one method apart, as in "IBk (-K 1)" and "IBk (-K 5)"."""
    labels = [name for name in SPLITS if name != "seed" or "fold" not in table]
    columns = [name for name in (*NAMES, *labels, "train_size") if name in table]
    for name in (name for name in _VARIANTS if name in table):
        methods = table["method"].copy()
        for method in table.loc[table.duplicated(columns), "method"].unique():
            rows = table[table["method"] == method]
            settings = rows[name].astype("string").fillna("")
            # Settings that were tuned on each split do not make a grid of variants.
            splits = settings.groupby([rows[column] for column in columns], dropna=False).nunique()
            if splits.max() == settings.nunique() > 1:
                differences = _differences(list(settings.unique()))
                methods.loc[rows.index] = f"{method} (" + settings.map(differences) + ")"
        table = table.assign(method=methods)
    return table


def _differences(settings: list[str]) -> dict[str, str]:
    """Each text without the options that all have."""
    options = {text: re.split(r", | (?=-[A-Za-z])", text.strip("'{}")) for text in settings}
    shared = set.intersection(*map(set, options.values()))
    short = {
        text: " ".join(option for option in options[text] if option not in shared) or "default"
        for text in settings
    }
    return short if len(set(short.values())) == len(settings) else {text: text for text in settings}


def _settle_seeds(file: ScoreFile) -> None:
    """A seed that the methods share names a split. One that differs is the method's own."""
    table = file.table
    if "seed" not in table or file.is_ours:  # our seed draws the splits
        return
    others = key(file, without="seed")
    labels = [name for name in others if name in SPLITS]
    if not table.duplicated(others).any():
        splits = [name for name in others if name != "method"]
        if labels and (table.groupby(splits, dropna=False)["seed"].nunique() > 1).any():
            file.notes.append(f"The seed differs by method, so {listing(labels)} paired the rows.")
        file.table = table.drop(columns="seed")
    elif not table.duplicated(key(file)).any() and unshared(table, [*labels, "seed"]):
        file.table = average(table.drop(columns="seed"), others)
        on = f" on each {labels[-1]}" if labels else ", and no splits were paired"
        file.notes.append(f"The seeds differ by method, so their scores were averaged{on}.")


def _settle_iterations(file: ScoreFile) -> None:
    """The corrected t-test needs to know how far splits overlap, which it does for folds."""
    table = file.table
    if "iteration" not in table or "fold" in table:
        return
    if "resampling_id" in table:  # mlr3's
        are_folds = table["resampling_id"].isin(["cv"]).all()
    else:
        are_folds = table["iteration"].nunique() <= _MOST_FOLDS
    if are_folds:
        file.table = table.rename(columns={"iteration": "fold"})
        if "resampling_id" not in table and len(file.present("n_train", "n_test")) < 2:
            file.notes.append("The splits were taken for the folds of a cross-validation.")


def _refuse_repeated_rows(file: ScoreFile) -> None:
    if not file.table.duplicated(key(file)).any():
        return
    if file.present(*SPLITS):  # without them, two equal rows may be two splits
        copies = file.table.duplicated()
        file.drop_rows(copies, f"Left out {count(copies.sum(), 'row')} that stood there twice.")
    table = file.table
    repeated = table.duplicated(key(file))
    if repeated.any():
        first = table[repeated].iloc[0].drop(list(file.assumed))
        raise ValueError(f"The scores have two rows for {place(first)}. {_advice(file)}")


def _advice(file: ScoreFile) -> str:
    table = file.table
    if file.is_ours:
        if table.duplicated(key(file) + file.present("n_train", "n_test")).any():
            return "If they are of two runs, with other seeds, their splits do not pair."
        return "Their numbers of rows differ, as in runs with another max_rows or protocol."
    for name in table:
        known = name in (*KNOWN_METRICS, *file.metrics, *COUNTS, *TIMES)
        if known or vocabulary.is_unnamed(name) or table.duplicated([*key(file), name]).any():
            continue
        numbers = notation.plain_numbers(table[name])
        if numbers is None or not (numbers % 1 > 0).any():
            role = min(file.assumed, default="repeat") if numbers is None else "repeat"
            return f"They differ in {name}; say what it is, as in +headings.{role}={name}."
    if file.assumed:
        return f"Add a column named {min(file.assumed)}, or number the splits in one named repeat."
    if file.present(*SPLITS):
        return "Keep one of them, or give the methods different names."
    return "Number the splits in a column named repeat."


def unshared(table: pd.DataFrame, labels: list[str]) -> list[str]:
    """The datasets on which no split has a row for every method."""
    methods = table.groupby("dataset", sort=False)["method"].nunique()
    on_split = table.groupby(["dataset", *labels], dropna=False)["method"].nunique()
    most = on_split.groupby("dataset").max().reindex(methods.index)
    return list(methods.index[most < methods])


def average(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """One row for each group. A mean is of all the group's rows, or else missing."""
    spent = ["n_errors", "standard_error", "chosen", "split_id"]
    spent += [name for name in table if name.startswith(ERROR_OF)]
    table = table.drop(columns=spent, errors="ignore")
    if "status" in table:  # so that `first` finds any failure
        table = table.assign(status=table["status"].mask(table["status"] == "ok"))
    groups = table.groupby(by, dropna=False, sort=False)
    rows = groups.first()
    numbers = [name for name in rows if pd.api.types.is_float_dtype(table[name])]
    complete = groups[numbers].count().eq(groups.size(), axis=0)
    rows[numbers] = groups[numbers].mean().where(complete)
    if "status" in rows:
        rows["status"] = rows["status"].fillna("ok")
    return rows.reset_index()[table.columns]
