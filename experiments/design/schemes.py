"""The ways to divide a dataset. `SCHEMES` lists them under the protocols' names."""

import copy
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

from plc._core.folds import Line, deal, line_up
from plc.datasets import TRAINING, Dataset
from plc.experiments.design.plain import plain

if TYPE_CHECKING:
    from plc.experiments.design.protocol import Protocol

Masks = tuple[NDArray, NDArray]  # of the training rows and of the test rows
Counting = Callable[[str], str]  # puts the number of splits before a noun


@dataclass(frozen=True)
class Scheme:
    protocol: "Protocol"
    seed: int = 0

    settings: ClassVar[tuple[str, ...]]  # those of the protocol's that it uses

    def masks(self, dataset: Dataset, rng: np.random.Generator) -> Iterator[Masks]:
        """The splits of one repeat."""
        raise NotImplementedError

    def describe(self, counted: Counting) -> str:
        """What follows "All methods were evaluated" in the report."""
        raise NotImplementedError

    def _stratifies(self, dataset: Dataset) -> bool:
        """A generator's classes come in fixed numbers, on either side."""
        return self.protocol.stratify or (self.protocol.redraw and dataset.draw is not None)

    @property
    def _kind(self) -> str:
        return "stratified" if self.protocol.stratify else "unstratified"


class Holdout(Scheme):
    """Test a share of each class, rounded."""

    settings = ("repeats", "test_fraction", "stratify", "redraw")

    def masks(self, dataset: Dataset, rng: np.random.Generator) -> Iterator[Masks]:
        _need_units(dataset, 2)
        line = line_up(dataset.y, dataset.groups, rng, self._stratifies(dataset))
        sizes = np.bincount(line.strata)
        n_tested = np.minimum(np.floor(self.protocol.test_fraction * sizes + 0.5), sizes - 1)
        tested = _rank_in_stratum(line) < n_tested[line.strata]
        if self._stratifies(dataset):
            _put_each_class_on_both_sides(tested, line, dataset.y)
        if not tested.any():  # too few units to round up to one
            tested[rng.integers(len(tested))] = True
        test = tested[line.unit_of_row]
        yield ~test, test

    def describe(self, counted: Counting) -> str:
        percent = 100 * self.protocol.test_fraction
        splits = counted(f"random {self._kind} {100 - percent:.3g}/{percent:.3g} split")
        return f"on the same {splits} into training and test rows"


class Folds(Scheme):
    settings = ("repeats", "folds", "stratify", "redraw")

    def masks(self, dataset: Dataset, rng: np.random.Generator) -> Iterator[Masks]:
        n_folds = self.protocol.folds
        _need_units(dataset, n_folds)
        return _each_fold(deal(dataset.y, dataset.groups, n_folds, rng, self._stratifies(dataset)))

    def describe(self, counted: Counting) -> str:
        repeats = self.protocol.repeats
        again = {1: "", 2: ", repeated twice"}.get(repeats, f", repeated {repeats} times")
        return f"by the same {self._kind} {self.protocol.folds}-fold cross-validation{again}"


class Given(Scheme):
    settings = ("column",)

    def masks(self, dataset: Dataset, rng: np.random.Generator) -> Iterator[Masks]:
        if dataset.fold is None:
            raise ValueError("protocol=given needs protocol.column=NAME, or test_data=FILE")
        return _each_fold(dataset.fold)

    def describe(self, counted: Counting) -> str:
        if self.protocol.column is None:
            return "on a separate set of test rows"
        return f"on the same {counted('split')}, given by the column {self.protocol.column}"


class OfTask(Scheme):
    settings = ("first",)

    def masks(self, dataset: Dataset, rng: np.random.Generator) -> Iterator[Masks]:
        if dataset.task_splits is None:
            raise ValueError("protocol=task needs an OpenML task, as in +datasets.credit.task=31")
        for sides in dataset.task_splits.T[: self.protocol.first]:
            yield sides == 0, sides == 1

    def describe(self, counted: Counting) -> str:
        which = "the" if self.protocol.first is None else "the first"
        return f"on {which} {counted('split')} of each dataset's OpenML task"


class ForwardInTime(Scheme):
    """Cut time into periods of about equal size, and test each after training on all before it."""

    settings = ("column", "folds")

    def masks(self, dataset: Dataset, rng: np.random.Generator) -> Iterator[Masks]:
        if dataset.time is None:
            raise ValueError("protocol=time needs protocol.column=NAME")
        _, moment, sizes = np.unique(dataset.time, return_inverse=True, return_counts=True)
        if len(sizes) < 2:
            raise ValueError("protocol=time needs at least two different times")
        middles = (sizes.cumsum() - sizes / 2) / len(moment)
        period = np.floor(middles * (self.protocol.folds + 1))[moment]  # a moment is not divided
        for number in np.unique(period)[1:]:
            yield _without_shared_groups(dataset, period < number, period == number, rng)

    def describe(self, counted: Counting) -> str:
        return (
            f"forward in time, by the column {self.protocol.column}: on the same "
            f"{counted('test period')}, each after training on the rows before it"
        )


class BySplitter(Scheme):
    """Follow a scikit-learn splitter, which sees the rows in the order of their source."""

    settings = ("splitter",)

    def masks(self, dataset: Dataset, rng: np.random.Generator) -> Iterator[Masks]:
        from sklearn.model_selection import check_cv

        splitter = copy.deepcopy(check_cv(self.protocol.splitter, dataset.y, classifier=True))
        if getattr(splitter, "random_state", 0) is None:
            splitter.random_state = self.seed
        assert dataset.rows is not None
        order = np.argsort(dataset.rows)
        source = dataset.take(order)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            pairs = list(splitter.split(source.X, source.y, source.groups))
        for pair in pairs:
            train, test = (_mask(order, rows) for rows in pair)
            if (train & test).any():
                raise ValueError("the splitter tests rows that it also trains on")
            yield train, test

    def describe(self, counted: Counting) -> str:
        if not hasattr(self.protocol.splitter, "split"):
            return f"on the same {counted('given split')}"
        return f"on the same {counted('split')}, from {plain(self.protocol.splitter)}"


SCHEMES: dict[str, type[Scheme]] = {
    "holdout": Holdout,
    "kfold": Folds,
    "given": Given,
    "time": ForwardInTime,
    "task": OfTask,
    "splitter": BySplitter,
}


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


def _mask(order: NDArray, rows: NDArray) -> NDArray:
    mask = np.zeros(len(order), bool)
    try:
        mask[order[rows]] = True
    except IndexError:
        raise ValueError(
            f"the splitter names rows beyond the {len(order):,} with a label"
        ) from None
    return mask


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
    """Move a unit of any class that one side lacks, unless the other side then lacks one."""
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
