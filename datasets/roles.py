"""Deciding what each column is: the label, the groups, a feature, or none of these."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from plc.datasets import values
from plc.datasets.record import Dataset, listing

_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*)|.*[a-z](ID|Id)")
_COUNTER_NAME = re.compile(r"(?i)(.*[\W_])?(no|nr|number|code|key|index|row)\W*|unnamed.*|#")
_LABEL_NAME = re.compile(r"(?i)class|label|target|outcome|y")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?i)(\w+, )?(\d{{1,4}}([-/.])\d\d?\3\d{{1,4}}"
    rf"|\d\d?\W+{_MONTH}\W+\d+|{_MONTH} \d\d?\w*,? \d+)([ T,].*)?"
)


@dataclass(frozen=True, kw_only=True)
class Roles:
    """What the user says about a table's columns. Names match in any letter case."""

    target: str | None = None  # the last column unless named
    groups: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()  # features, although they look like identifiers or dates
    categorical: Sequence[str] = ()
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")


def from_frame(frame: pd.DataFrame, roles: Roles, notes: Sequence[str] = ()) -> Dataset:
    """Make a dataset of a table, noting every row and column that is left out."""
    notes = list(notes)
    frame = _without_blanks(frame)
    target = _find(frame, roles.target) if roles.target is not None else None
    groups = _find(frame, roles.groups) if roles.groups is not None else None
    ignore, keep, categorical = (
        [_find(frame, name) for name in names]
        for names in (roles.ignore, roles.keep, roles.categorical)
    )
    names = [name for name in frame if name not in (target, groups, *ignore)]
    if target is None and names:
        target = names.pop()
        _check_no_rival(frame, target, names)
    if target is None or not names:
        raise ValueError("a label and at least one other column are needed")
    if ignore:
        notes.append(f"left out as asked: {listing(ignore)}")

    y, classes = values.as_categories(frame[target], notes)
    labelled = ~np.isnan(y)
    y = y[labelled].astype(int)
    mark = roles.decimal or values.decimal_mark(frame)
    features: dict[str, np.ndarray] = {}
    levels = {}
    for name in names:
        column = frame[name]
        declared = name in categorical or isinstance(column.dtype, pd.CategoricalDtype)
        numbers = None if declared or _is_date(column) else _numbers(column, mark)
        cells, words = values.as_categories(column, notes) if numbers is None else (numbers, None)
        if name not in (*keep, *categorical) and (why := _no_feature(column, cells, words)):
            notes.append(f"left out {name!r}: {why} (see keep=)")
            continue
        if words is not None:
            levels[len(features)] = words
        features[name] = cells[labelled]
    if not features:
        raise ValueError(f"no column is left as a feature: {'; '.join(notes)}")
    if not labelled.all():
        rows = listing([str(row) for row in frame.index[~labelled]])
        notes.append(f"left out {(~labelled).sum():,} rows without a label (data rows {rows})")
    _check_label(frame[target], y, classes, notes, trusted=target in categorical)
    return Dataset(
        np.array(list(features.values())).T,
        y,
        tuple(features),
        classes,
        target,
        levels,
        rows=frame.index[labelled].to_numpy() - 1,
        groups=None if groups is None else _group_codes(frame[groups][labelled]),
        groups_name="" if groups is None else groups.strip("()"),
        notes=tuple(notes),
    ).in_canonical_order()


def from_arrays(X: Any, y: Any, groups: Any = None) -> Dataset:
    """Make a dataset of features (an array or a data frame), labels and, optionally, groups."""
    X = X.toarray() if sparse.issparse(X) else X
    if np.ndim(X) != 2:
        raise ValueError(f"X must have two dimensions, found {np.ndim(X)}")
    frame = pd.DataFrame(X).infer_objects()
    keep = [] if hasattr(X, "columns") else [str(name) for name in frame]
    given: Mapping[str, Any] = {"(groups)": groups, "(y)": y}
    for name, column in given.items():
        if column is not None and np.size(column) != len(frame):
            raise ValueError(
                f"X has {len(frame)} rows but {name[1:-1]} has {np.size(column)} values"
            )
    extra = {name: np.ravel(column) for name, column in given.items() if column is not None}
    frame = pd.concat([frame.reset_index(drop=True), pd.DataFrame(extra)], axis="columns")
    roles = Roles(target="(y)", groups=None if groups is None else "(groups)", keep=keep)
    return replace(from_frame(frame, roles), target=str(getattr(y, "name", None) or "y"))


def _without_blanks(frame: pd.DataFrame) -> pd.DataFrame:
    """Number the rows, name every column once, and drop the rows and columns with no content."""
    names: dict[str, None] = {}
    for position, name in enumerate(map(str, frame.columns), 1):
        name = " ".join(name.split()) or f"unnamed_{position}"
        names[f"{name}_{position}" if name in names else name] = None
    frame = frame.set_axis(list(names), axis="columns").set_axis(range(1, len(frame) + 1))
    filled = np.array([_filled(frame[name]) for name in names], bool).reshape(frame.shape[::-1])
    if not filled.any():
        raise ValueError("the table has no rows")
    named = ~frame.columns.str.startswith("unnamed_")
    return frame.loc[filled.any(axis=0), filled.any(axis=1) | named]


def _filled(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.ArrowDtype | pd.StringDtype) and column.dtype.kind in "UO":
        return (column.str.strip() != "").to_numpy(bool, na_value=False)
    return column.notna().to_numpy()


def _find(frame: pd.DataFrame, name: str) -> str:
    if (name := " ".join(str(name).split())) in frame:
        return name
    matches = [column for column in frame if column.casefold() == name.casefold()]
    if len(matches) != 1:
        raise ValueError(f"there is no column {name!r}; choose from {listing(list(frame), 40)}")
    return matches[0]


def _numbers(column: pd.Series, mark: str | None) -> np.ndarray | None:
    try:
        numbers = values.as_numbers(column, mark)
    except ValueError:
        if _ID_NAME.fullmatch(str(column.name)):  # 17, 18, 18b
            return None
        raise
    if numbers is not None and np.isinf(numbers).any():
        row = column.index[np.isinf(numbers)][0]
        raise ValueError(f"column {column.name!r} is infinite in data row {row}")
    return numbers


def _is_date(column: pd.Series) -> bool:
    if column.dtype.kind in "biufMm":
        return column.dtype.kind in "Mm"
    head = [str(cell).strip() for cell in column.iloc[:50].tolist()]
    head = [cell for cell in head if cell.lower() not in values.MISSING]
    return 2 * sum(map(bool, map(_DATE.fullmatch, head))) > len(head)


def _no_feature(column: pd.Series, cells: np.ndarray, words: tuple[str, ...] | None) -> str | None:
    """Why this column should not be learned from, if it should not."""
    name, cells = str(column.name), cells[~np.isnan(cells)]
    if not len(cells):
        return "it is empty"
    if words is not None and _is_date(column):
        return "it holds dates"
    if (cells != cells.round()).any() or (n_distinct := len(pd.unique(cells))) <= 10:
        return None
    if _ID_NAME.fullmatch(name):
        repeats = "; if its rows belong together, set protocol.groups" * (n_distinct < len(cells))
        return f"it is named as an identifier{repeats}"
    if words is not None:
        return "it is an identifier or free text" if n_distinct > len(cells) / 2 else None
    counts_rows = np.ptp(cells) < 2 * len(cells) or _COUNTER_NAME.fullmatch(name)
    return "it numbers the rows" if n_distinct == len(cells) and counts_rows else None


def _check_no_rival(frame: pd.DataFrame, last: str, others: list[str]) -> None:
    """The last column is the label, unless another has both the better name and fewer values."""
    for name in [] if _LABEL_NAME.fullmatch(last) else filter(_LABEL_NAME.fullmatch, others):
        if 1 < frame[name].nunique() <= frame[last].nunique():
            raise ValueError(
                f"the label could be {name!r} or the last column, {last!r}; set target="
            )


def _check_label(
    column: pd.Series, y: np.ndarray, classes: tuple[str, ...], notes: list[str], trusted: bool
) -> None:
    if len(classes) < 2:
        found = f"only the class {classes[0]!r}" if classes else "no values"
        raise ValueError(f"the label {column.name!r} has {found}; name another with target=")
    counts = np.bincount(y)
    single = [classes[code] for code in np.flatnonzero(counts == 1)]
    numbers = values.plain_numbers(column)
    fractional = numbers is not None and (numbers % 1 > 0).any()
    if fractional:
        continuous = len(classes) > 10 or len(single) > 1
    else:
        continuous = len(single) > max(len(classes) / 2, 5) or (
            numbers is not None and len(classes) > 20 and bool(single)
        )
    if continuous and not trusted:
        raise ValueError(
            f"the label {column.name!r} looks continuous or like an identifier, with "
            f"{len(classes):,} distinct values in {len(y):,} rows; name the column of classes "
            "with target=, or confirm this one with categorical=[...]"
        )
    if single:
        notes.append(f"classes with a single row: {listing(single)}")


def _group_codes(column: pd.Series) -> np.ndarray:
    # As text, because long numeric identifiers do not fit a float.
    codes, _ = values.as_text(column).factorize(sort=True)
    if (codes < 0).any():
        row = column.index[codes < 0][0]
        raise ValueError(f"the groups' column {column.name!r} is empty in data row {row}")
    return codes
