"""Checks of parameters and settings. Each raises a ValueError that names the one at fault."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: The paper's candidates for K.
ODD_3_TO_25 = tuple(range(3, 26, 2))


def positive(name: str, value: Any, *, below: float = np.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < below:
        limit = f" below {below:g}" if below < np.inf else ""
        raise ValueError(f"{name} must be a positive number{limit}; got {value!r}.")
    return float(value)


def positive_or(keyword: str, name: str, value: Any) -> float | None:
    """A positive number, or None for the `keyword` that leaves the choice to the estimator."""
    if isinstance(value, str) and value == keyword:
        return None
    return positive(f'{name}, unless "{keyword}",', value)


def count(name: str, value: Any, *, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}.")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def option(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(sorted(options))}; got {value!r}.")
    return value


def generator(random_state: Any) -> np.random.RandomState:
    # The command checks its settings here too, and a stored run never loads scikit-learn.
    from sklearn.utils import check_random_state

    if not isinstance(random_state, np.random.RandomState | None):
        count("random_state", random_state, least=0)
    return check_random_state(random_state)


def positives(name: str, values: Any, *, size: int | None = None) -> NDArray:
    """One positive number or several, as an array. With `size`, one number is repeated."""
    numbers = np.array([positive(name, value) for value in _items(name, values)])
    if size is None:
        return numbers
    if len(numbers) not in (1, size):
        raise ValueError(f"{name} must hold 1 or {size} numbers; got {len(numbers)}.")
    return np.resize(numbers, size)


def neighbor_counts(values: Any, available: int) -> NDArray:
    """The candidates for K, ascending, and none above the rows that are `available`."""
    return np.unique(
        [min(count("n_neighbors", k), available) for k in _items("n_neighbors", values)]
    )


def class_priors(priors: Any, y: NDArray) -> NDArray:
    """The given priors, or else the shares of the class codes `y`."""
    sizes = np.bincount(y)
    if priors is None:
        return sizes / len(y)
    given = positives("priors", priors)
    if len(given) != len(sizes) or not np.isclose(given.sum(), 1):
        raise ValueError(f"priors must be {len(sizes)} numbers that sum to 1; got {priors!r}.")
    return given


def _items(name: str, values: Any) -> list[Any]:
    items = np.ravel(np.array(values, dtype=object)).tolist()
    if not items:
        raise ValueError(f"{name} must not be empty.")
    return items
