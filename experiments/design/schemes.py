"""The ways to divide a dataset. Each gives pairs of masks: the training rows and the test rows."""

import copy
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plc._core.folds import Line, deal, line_up
from plc.datasets import TRAINING, Dataset

Masks = tuple[NDArray, NDArray]


def holdout(
    dataset: Dataset, rng: np.random.Generator, test_fraction: float, stratify: bool
) -> Iterator[Masks]:
    """Test a share of each class, rounded."""
    _need_units(dataset, 2)
    line = line_up(dataset.y, dataset.groups, rng, stratify)
    sizes = np.bincount(line.strata)
    n_tested = np.minimum(np.floor(test_fraction * sizes + 0.5), sizes - 1)
    tested = _rank_in_stratum(line) < n_tested[line.strata]
    if stratify:
        _put_each_class_on_both_sides(tested, line, dataset.y)
    if not tested.any():  # too few units to round up to one
        tested[rng.integers(len(tested))] = True
    test = tested[line.unit_of_row]
    yield ~test, test


def k_fold(
    dataset: Dataset, rng: np.random.Generator, n_folds: int, stratify: bool
) -> Iterator[Masks]:
    _need_units(dataset, n_folds)
    return _each_fold(deal(dataset.y, dataset.groups, n_folds, rng, stratify))


def given(dataset: Dataset) -> Iterator[Masks]:
    if dataset.fold is None:
        raise ValueError("protocol=given needs protocol.column=NAME, or test_data=FILE")
    return _each_fold(dataset.fold)


def of_task(dataset: Dataset, first: int | None) -> Iterator[Masks]:
    if dataset.task_splits is None:
        raise ValueError("protocol=task needs an OpenML task, as in +datasets.credit.task=31")
    for sides in dataset.task_splits.T[:first]:
        yield sides == 0, sides == 1


def forward_in_time(dataset: Dataset, rng: np.random.Generator, n_folds: int) -> Iterator[Masks]:
    """Cut time into periods of about equal size, and test each after training on all before it."""
    if dataset.time is None:
        raise ValueError("protocol=time needs protocol.column=NAME")
    _, moment, sizes = np.unique(dataset.time, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise ValueError("protocol=time needs at least two different times")
    middles = (sizes.cumsum() - sizes / 2) / len(moment)
    period = np.floor(middles * (n_folds + 1))[moment]  # rows of one moment stay together
    for number in np.unique(period)[1:]:
        yield _without_shared_groups(dataset, period < number, period == number, rng)


def by_splitter(dataset: Dataset, splitter: Any, seed: int) -> Iterator[Masks]:
    """Follow a scikit-learn splitter, which sees the rows in the order of their source."""
    from sklearn.model_selection import check_cv

    splitter = copy.deepcopy(check_cv(splitter, dataset.y, classifier=True))
    if getattr(splitter, "random_state", 0) is None:
        splitter.random_state = seed
    order = np.argsort(dataset.rows)
    source = dataset.take(order)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        pairs = list(splitter.split(source.X, source.y, source.groups))
    for pair in pairs:
        masks = np.zeros((2, len(order)), bool)
        for mask, rows in zip(masks, pair, strict=True):
            try:
                mask[order[rows]] = True
            except IndexError:
                raise ValueError(f"the splitter names rows beyond the {len(order):,}") from None
        if masks.all(axis=0).any():
            raise ValueError("the splitter tests rows that it also trains on")
        yield masks[0], masks[1]


def shrunk(dataset: Dataset, train: NDArray, size: float, rng: np.random.Generator) -> NDArray:
    """A stratified share, or number, of the training rows, in whole groups.

    From the same `rng`, a smaller part lies within a larger one.
    """
    rows = np.flatnonzero(train)
    wanted = round(size * len(rows)) if size <= 1 else size
    if wanted > len(rows):
        raise ValueError(f"protocol.train_sizes asks for {size:,} of {len(rows):,} training rows")
    line = line_up(dataset.y[rows], None if dataset.groups is None else dataset.groups[rows], rng)
    rank = _rank_in_stratum(line)
    # Units enter in proportion to their class, after the first of each.
    turns = np.where(rank == 0, 0, (rank + 0.5) / np.bincount(line.strata)[line.strata])
    queue = np.argsort(turns, kind="stable")
    unit_sizes = np.bincount(line.unit_of_row)[queue]
    kept = turns == 0
    kept[queue[unit_sizes.cumsum() - unit_sizes < wanted]] = True
    smaller = np.zeros_like(train)
    smaller[rows[kept[line.unit_of_row]]] = True
    return smaller


def _each_fold(fold: NDArray) -> Iterator[Masks]:
    for number in np.unique(fold[fold != TRAINING]):
        yield fold != number, fold == number


def _need_units(dataset: Dataset, needed: int) -> None:
    found = len(dataset.y if dataset.groups is None else np.unique(dataset.groups))
    if found < needed:
        units = "rows" if dataset.groups is None else "groups"
        raise ValueError(f"the protocol needs at least {needed} {units}, found {found}")


def _rank_in_stratum(line: Line) -> NDArray:
    sizes = np.bincount(line.strata)
    return line.places - (sizes.cumsum() - sizes)[line.strata]


def _put_each_class_on_both_sides(tested: NDArray, line: Line, y: NDArray) -> None:
    """Move a unit of any class that one side lacks, unless that strips the other side of a class."""
    n_classes = y.max() + 1

    def classes_by_side() -> NDArray:
        counts = np.bincount(tested[line.unit_of_row] * n_classes + y, minlength=2 * n_classes)
        return counts.reshape(2, n_classes) > 0

    present = classes_by_side()
    for label in np.flatnonzero(~present.all(axis=0)):
        if present[:, label].all():  # it came along with an earlier class
            continue
        units = np.unique(line.unit_of_row[y == label])
        for unit in units[np.argsort(line.places[units])]:
            tested[unit] = not tested[unit]
            after = classes_by_side()
            if (after >= present).all():
                present = after
                break
            tested[unit] = not tested[unit]


def _without_shared_groups(
    dataset: Dataset, train: NDArray, test: NDArray, rng: np.random.Generator
) -> Masks:
    """Half of the groups that are on both sides leave the test, and the others the training."""
    if dataset.groups is None:
        return train, test
    shared = np.isin(dataset.groups, np.intersect1d(dataset.groups[train], dataset.groups[test]))
    if shared.any():
        keeps_training = deal(dataset.y[shared], dataset.groups[shared], 2, rng) == 1
        train[shared] &= keeps_training
        test[shared] &= ~keeps_training
    return train, test
