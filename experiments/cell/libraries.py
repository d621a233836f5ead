"""Seeds, threads and other arguments, in the terms of each library that classifiers come from."""

import random
import sys
import warnings
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plc._core.folds import as_folds, deal
from plc.experiments.design import traits

_SEEDS = ("random_state", "random_seed", "seed")
_THREADS = ("n_jobs", "nthread", "num_threads", "thread_count")
_DEFAULT_FOLDS = 5  # what scikit-learn takes for cv=None

# The function that seeds each library's global generator.
_GENERATORS = {
    "torch": lambda torch, seed: torch.manual_seed(seed),
    "tensorflow": lambda tensorflow, seed: tensorflow.random.set_seed(seed),
    "keras": lambda keras, seed: keras.utils.set_random_seed(seed),
}


class Generators:
    """The global random generators of this process."""

    def __init__(self) -> None:
        self._seed = 0
        self._unseeded: list[str] = []

    def seed(self, seed: int) -> None:
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        self._seed = seed
        self._unseeded = list(_GENERATORS)
        self.seed_newcomers()

    def seed_newcomers(self) -> list[str]:
        """Seed the libraries that were loaded since, and return their names.

        A worker calls this after each import, since `fit` may be the first to load one.
        """
        newcomers = [name for name in self._unseeded if name in sys.modules]
        for name in newcomers:
            self._unseeded.remove(name)
            _GENERATORS[name](sys.modules[name], self._seed)
        return newcomers


GENERATORS = Generators()


def set_seeds(estimator: Any, seed: int) -> None:
    """Give every seed, also a nested estimator's, the cell's value plus its own."""
    for part, settings in _parts(estimator):
        given = [name for name in _SEEDS if name in settings]
        # CatBoost lists no seed unless one was given, and refuses two.
        unlisted = [name for name in _SEEDS if name in traits.arguments(type(part))]
        for name in given or (unlisted[:1] if hasattr(part, "set_params") else []):
            own = settings.get(name)
            if own is None or isinstance(own, Integral):
                _set(part, name, (seed + int(own or 0)) % 2**31)


def set_one_thread(estimator: Any) -> None:
    """For the estimators that ignore the environment's limits, or were told to use more."""
    for part, settings in _parts(estimator):
        for name in _THREADS:
            if isinstance(settings.get(name), Integral) and settings[name] != 1:
                _set(part, name, 1)
        if "thread_count" in traits.arguments(type(part)) and hasattr(part, "set_params"):
            _set(part, "thread_count", 1)


def max_native_levels(estimator: Any) -> int | None:
    """scikit-learn's boosting needs a bin for each level, and we add one for all the others."""
    settings = traits.parameters(estimator)
    return (
        settings["max_bins"] - 1 if {"max_bins", "categorical_features"} <= set(settings) else None
    )


def predict_arguments(estimator: Any, method: str) -> dict[str, Any]:
    """CatBoost predicts on every core, whatever it was fitted with."""
    return {"thread_count": 1} if traits.takes(estimator, method, "thread_count") else {}


def category_arguments(estimator: Any, X: Any) -> dict[str, Any]:
    """CatBoost must be told which columns are categories."""
    if not (isinstance(X, pd.DataFrame) and traits.takes(estimator, "fit", "cat_features")):
        return {}
    if traits.parameters(estimator).get("cat_features") is not None:
        return {}
    return {"cat_features": list(X.select_dtypes("category"))}


def pass_groups(estimator: Any, y: NDArray, groups: NDArray | None, seed: int) -> dict[str, Any]:
    """Bring the groups to the estimator's inner folds, and return the arguments for its `fit`."""
    arguments: dict[str, Any] = {}
    if groups is None:
        return arguments
    for prefix, step in traits.steps(estimator).items():
        if traits.takes(step, "fit", "groups"):
            arguments[f"{prefix}groups"] = groups
        elif _validates_like_scikit_learn(step):
            step.set_params(cv=_grouped_folds(step.cv, y, groups, seed))
    return arguments


def _validates_like_scikit_learn(step: Any) -> bool:
    """Whether its `cv` takes a list of folds. Many such estimators take no groups at all."""
    fit = getattr(type(step), "fit", None)
    if not getattr(fit, "__module__", "").startswith("sklearn."):
        return False
    settings = traits.parameters(step)
    return "cv" in settings and (hasattr(step, "predict") or "estimator" in settings)


def _grouped_folds(cv: Any, y: NDArray, groups: NDArray, seed: int) -> Any:
    if cv is None or isinstance(cv, Integral):
        rng = np.random.default_rng(seed)
        return as_folds(deal(y, groups, int(cv or _DEFAULT_FOLDS), rng)) or cv
    if isinstance(cv, str) or not hasattr(cv, "split"):
        return cv
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        return list(cv.split(y[:, None], y, groups))


def _parts(estimator: Any) -> list[tuple[Any, dict[str, Any]]]:
    """The estimator and all those within it, each with its own settings."""
    settings = traits.parameters(estimator)
    parts = [(estimator, settings)]
    if hasattr(estimator, "get_params"):
        for value in estimator.get_params().values():
            if hasattr(value, "get_params") and not isinstance(value, type):
                parts.append((value, traits.parameters(value)))
    return parts


def _set(estimator: Any, name: str, value: Any) -> None:
    if hasattr(estimator, "set_params"):
        estimator.set_params(**{name: value})
    else:
        setattr(estimator, name, value)
