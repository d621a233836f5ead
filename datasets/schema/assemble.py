"""The steps from a table of cells to a dataset."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from plc._wording import some_of
from plc.datasets.formats.raw import RawTable
from plc.datasets.record import Dataset
from plc.datasets.schema import cells, leaks, owners
from plc.datasets.schema.categories import CategoryReading
from plc.datasets.schema.copies import with_copies_together
from plc.datasets.schema.dates import time_ranks
from plc.datasets.schema.decisions import Schema
from plc.datasets.schema.features import Features, infer_features
from plc.datasets.schema.given import fold_codes
from plc.datasets.schema.label import choose_label, natural_values, read_label
from plc.datasets.schema.numerals import decimal_mark
from plc.datasets.schema.roles import NO_GROUPS, HeadingFinder, Roles
from plc.datasets.schema.second import labelled_rows, with_test_rows
from plc.datasets.schema.tidy import tidied


def assemble(
    table: RawTable, roles: Roles, test: RawTable | None = None, has_own_splits: bool = False
) -> Dataset:
    """Make a dataset of a table, noting every row and column that is left out.

    X has the narrowest type that holds its values, so that a large table of bytes can be sampled
    before it is `widened`.
    """
    table = tidied(table)
    notes = list(table.notes)
    roles = roles.spelled_as(table.frame.columns)
    if test is not None and roles.fold is not None:
        raise ValueError("give either a test table or a column of folds, not both")
    target, candidates, left_out = _share_out(table, roles, notes)

    label, codes = read_label(
        table.frame[target], table.guessed, target in roles.categorical, notes
    )
    frame, y = labelled_rows(table.frame, codes, notes)
    table = replace(table, frame=frame)
    roles = replace(roles, decimal=roles.decimal or decimal_mark(frame[candidates]))
    features = infer_features(table, candidates, roles, y, notes)
    owner = _owner(table, roles, features, list(left_out), y, notes)
    for name, reason in features.left_out.items():
        if name != owner:
            notes.append(f"left out {name!r}: {reason} (see keep=)")
    if not features.readings:
        raise ValueError(f"no column is left as a feature: {'; '.join(notes)}")

    left_out |= features.left_out
    schema = Schema(
        readings=features.readings,
        target=target,
        label=label,
        class_values=natural_values(frame[target], label.levels, table.guessed),
        left_out=left_out,
        identifiers=_identifiers(frame, left_out, owner),
        headings=tuple(frame.columns),
        has_header=table.has_header,
    )
    dataset = Dataset(
        _stacked(features),
        y,
        tuple(schema.readings),
        label.levels,
        target,
        schema.levels,
        rows=frame.index.to_numpy(),
        groups=None if owner is None else _group_codes(frame[owner], roles, table.guessed),
        groups_name=owner or "",
        fold=None if roles.fold is None else fold_codes(frame[roles.fold]),
        time=None if roles.time is None else time_ranks(frame[roles.time], roles.decimal),
        notes=tuple(notes),
        schema=schema,
    )
    if test is not None:
        dataset = with_test_rows(dataset, schema, table, test, roles)
    dataset = owners.with_own_groups(dataset.in_canonical_order())
    are_splits_given = has_own_splits or dataset.fold is not None
    if are_splits_given or (roles.groups is not None and owner is None):
        return dataset
    return with_copies_together(dataset)


def widened(dataset: Dataset) -> Dataset:
    return replace(dataset, X=dataset.X.astype(float, copy=False))


def _share_out(
    table: RawTable, roles: Roles, notes: list[str]
) -> tuple[str, list[str], dict[str, str]]:
    """Return the label, the columns that may be features, and why each other one is none."""
    finder = HeadingFinder(table.frame.columns)
    target = roles.target
    if target is None and table.target is not None:
        target = finder.require(table.target)
    wanted = {target, *roles.keep, *roles.categorical, *roles.ignore}
    declared = [name for name in map(finder.find, table.ignored) if name and name not in wanted]
    asked = [name for name in roles.ignore if name != target]
    if declared:
        notes.append(f"left out as its source says: {some_of(declared)}")
    if asked:
        notes.append(f"left out as asked: {some_of(asked)}")

    left_out = dict.fromkeys(declared, "its source says so") | dict.fromkeys(asked, "as asked")
    for role, name in ("groups", roles.groups), ("folds", roles.fold), ("time", roles.time):
        if name is not None and name == target:
            raise ValueError(f"the label {name!r} cannot also give the {role}")
        if name is not None and name in table.frame:
            left_out[name] = f"it gives the {role}"
    candidates = [name for name in table.frame if name != target and name not in left_out]
    if target is None and len(candidates) > 1:
        target = choose_label(table, candidates)
        candidates.remove(target)
    if target is None or not candidates:
        raise ValueError("a label and at least one other column are needed")
    return target, candidates, left_out


def _owner(
    table: RawTable,
    roles: Roles,
    features: Features,
    unused: list[str],
    y: np.ndarray,
    notes: list[str],
) -> str | None:
    """The column that gives the groups, if any. One that is found here is no feature."""
    if roles.groups is not None and roles.groups in table.frame:
        return roles.groups
    exempt = {*roles.keep, roles.fold, roles.time}
    names = [
        name
        for name in (*features.readings, *features.left_out, *unused)
        if name not in exempt and _may_be_owner(name, features, name == table.frame.columns[0])
    ]
    owner = owners.find_owner((table.frame[name] for name in names), y)
    if owner is None:
        return None
    if roles.groups == NO_GROUPS:
        if owner in features.readings and owner not in roles.categorical:
            features.leave_out(owner, leaks.NAMED_IDENTIFIER)
        return None
    if owner not in unused:
        features.leave_out(owner, "it gives the groups")
    effect = "count as one group" if roles.fold else "stay on one side of each split"
    notes.append(
        f"rows with the same {owner!r} {effect}, and it is no feature (see protocol.groups=none)"
    )
    return owner


def _may_be_owner(name: str, features: Features, is_first: bool) -> bool:
    reason = features.left_out.get(name)
    if reason in (leaks.DATES, leaks.LABEL_COPY, leaks.EMPTY):
        return False
    if owners.may_own_rows(name) or reason in (leaks.FREE_TEXT, leaks.SERIAL_NUMBERS):
        return True
    reading = features.readings.get(name)
    if isinstance(reading, CategoryReading):
        return owners.looks_like_codes(reading.levels)
    return is_first and reading is not None and owners.looks_numbered(features.values[name])


def _identifiers(
    frame: pd.DataFrame, left_out: dict[str, str], owner: str | None
) -> tuple[str, ...]:
    return tuple(
        name
        for name in frame
        if name in left_out
        and (name == owner or left_out[name] in leaks.IDENTIFYING or owners.may_own_rows(name))
    )


def _group_codes(column: pd.Series, roles: Roles, guessed: bool) -> np.ndarray:
    codes = cells.identity_codes(column, guessed, sort=True)
    if roles.groups is not None:  # the user relies on this column
        cells.check_no_gaps(column, codes < 0, "groups'")
    return codes


def _stacked(features: Features) -> np.ndarray:
    """Move the features into one array, each column in one piece."""
    columns = features.values
    n_rows = len(next(iter(columns.values())))
    dtype = np.result_type(np.uint8, *{column.dtype for column in columns.values()})
    X = np.empty((n_rows, len(columns)), dtype, order="F")
    for position, name in enumerate(list(columns)):
        X[:, position] = columns.pop(name)
    pa.default_memory_pool().release_unused()  # Arrow would keep it, and sorting needs as much
    return X
