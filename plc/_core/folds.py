"""Dealing rows out to folds. Outer splits and every kind of inner validation come from here.

The unit that is dealt is a row or, where there are groups, a whole group.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Generator = np.random.Generator | np.random.RandomState
Fold = tuple[NDArray, NDArray]  # the training rows and the test rows


class Line(NamedTuple):
    """Units lined up by stratum, in random order within each."""

    unit_of_row: NDArray
    strata: NDArray  # of each unit
    places: NDArray  # of each unit in the line


def line_up(y: NDArray, groups: NDArray | None, rng: Generator, stratify: bool = True) -> Line:
    """`y` and `groups` hold whole numbers, whose order decides nothing but the random draw."""
    if groups is None:
        unit_of_row = np.arange(len(y))
        strata = y
    else:
        unit_of_row = np.unique(groups, return_inverse=True)[1]
        strata = _group_strata(y, unit_of_row)
    if not stratify:
        strata = np.zeros_like(strata)
    shuffled = rng.permutation(len(strata))
    lined_up = shuffled[np.argsort(strata[shuffled], kind="stable")]
    places = np.empty_like(lined_up)
    places[lined_up] = np.arange(len(strata))
    return Line(unit_of_row, strata, places)


def deal(
    y: NDArray, groups: NDArray | None, n_folds: int, rng: Generator, stratify: bool = True
) -> NDArray:
    """Each row's fold. Unlike `StratifiedKFold`, this accepts classes smaller than `n_folds`.

    With fewer units than folds, the last folds stay empty.
    """
    line = line_up(y, groups, rng, stratify)
    return (line.places % n_folds)[line.unit_of_row]


def as_folds(fold_of_row: NDArray) -> list[Fold]:
    """The folds as scikit-learn's `cv` takes them. There are none if all rows share a fold."""
    numbers = np.unique(fold_of_row)
    if len(numbers) < 2:
        return []
    return [(np.flatnonzero(fold_of_row != i), np.flatnonzero(fold_of_row == i)) for i in numbers]


def group_codes(groups: ArrayLike | None, order: NDArray) -> NDArray | None:
    """A user's groups for the rows in `order`, numbered as they appear there and not by name."""
    if groups is None:
        return None
    names = np.asarray(groups)
    if names.shape != order.shape:
        raise ValueError(f"groups must have shape {order.shape}, one per row; got {names.shape}.")
    try:
        _, firsts, codes = np.unique(names[order], return_index=True, return_inverse=True)
    except TypeError as error:
        raise ValueError(f"groups has missing values, or several types: {error}") from None
    return np.argsort(np.argsort(firsts))[codes]


def _group_strata(y: NDArray, group_of_row: NDArray) -> NDArray:
    """For each group, the class of whose rows it holds the largest share.

    By its most frequent class, a group that holds half of a rare class would pass for ordinary.
    """
    class_sizes = np.bincount(y)
    n_classes = len(class_sizes)
    pairs, counts = np.unique(group_of_row * n_classes + y, return_counts=True)
    groups, classes = np.divmod(pairs, n_classes)
    by_share = np.lexsort((-counts / class_sizes[classes], groups))
    largest = np.unique(groups[by_share], return_index=True)[1]
    return classes[by_share[largest]]
