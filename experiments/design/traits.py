"""What an estimator is like, found by looking at it."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any


def parameters(estimator: Any) -> dict[str, Any]:
    """Its own settings, whether or not it follows scikit-learn's conventions."""
    if hasattr(estimator, "get_params"):
        return estimator.get_params(deep=False)
    return getattr(estimator, "__dict__", {})


def parameter_names(estimator: Any) -> list[str]:
    """All that can be set, also nested. CatBoost lists only the parameters that were given."""
    return list(dict.fromkeys([*estimator.get_params(), *arguments(type(estimator))]))


def arguments(function: Any) -> tuple[str, ...]:
    """The names that a function or class takes, apart from * and **."""
    return _arguments(function)


@cache
def _arguments(function: Callable) -> tuple[str, ...]:
    try:
        signature = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # compiled code need not tell
        return ()
    return tuple(p.name for p in signature if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))


def takes(estimator: Any, method: str, argument: str) -> bool:
    return argument in arguments(getattr(type(estimator), method, None))


def steps(estimator: Any) -> dict[str, Any]:
    """The parts that are fitted on the very rows given, by the prefix of their arguments."""
    kind = type(estimator)
    if (kind.__module__, kind.__name__) == ("sklearn.pipeline", "Pipeline"):
        return {f"{name}__": step for name, step in estimator.steps}
    return {"": estimator}


def own_space(estimator: Any) -> Mapping[str, Any]:
    """What it tunes by itself, like our tuned classifiers and scikit-learn's searches."""
    space: dict[str, Any] = {}
    for step in steps(estimator).values():
        if hasattr(step, "search_space") and takes(step, "__init__", "preprocessor"):
            space |= step.search_space()
        for name in "param_grid", "param_distributions":
            parts = getattr(step, name, [])
            for part in [parts] if isinstance(parts, Mapping) else parts:
                space |= part
    return space


def gives(estimator: Any, needs: str) -> bool:
    """Whether it has what a metric needs."""
    if needs == "labels" or hasattr(estimator, "predict_proba"):
        return True
    return needs == "scores" and hasattr(estimator, "decision_function")
