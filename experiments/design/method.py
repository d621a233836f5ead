"""A classifier, and how the harness treats it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from plc.experiments.checks import check_choice
from plc.experiments.design.traits import parameter_names
from plc.experiments.design.tuning import choices, dimension

SCALINGS = ("minmax", "standard", "none", "raw")
ENCODINGS = ("onehot", "native")


@dataclass(frozen=True)
class Method:
    """A classifier, and how the harness treats it.

    Parameters
    ----------
    estimator
        Anything with `fit(X, y)` and `predict(X)`.
    grid
        Parameter names and the values to try, in every combination, inside each training part.
    scaling
        "minmax", "standard" or "none", in place of the protocol's. With "raw" the estimator
        gets a data frame with its names, text and missing values, and does all the rest.
    cite
        BibTeX keys for the report.
    search
        Parameter names, each with a list or a distribution from `scipy.stats`. Inside each
        training part, the study's number of trials is drawn from these and from any grid.
    encoding
        "onehot" turns a text column into 0/1 columns. "native" gives a data frame in which it is
        one column of categories, and in which missing numbers stay missing.
    impute
        Whether a missing number takes its column's median, under "onehot".
    """

    estimator: Any
    grid: Mapping[str, Sequence] | None = None
    scaling: str | None = None
    cite: Sequence[str] = ()
    search: Mapping[str, Any] | None = None
    encoding: str = "onehot"
    impute: bool = True

    def __post_init__(self) -> None:
        if isinstance(self.estimator, type):
            raise ValueError(f"expected an instance, such as {self.estimator.__name__}()")
        if not (hasattr(self.estimator, "fit") and hasattr(self.estimator, "predict")):
            raise ValueError(f"{type(self.estimator).__name__} needs the methods fit and predict")
        if self.scaling is not None:
            check_choice("scaling", self.scaling, SCALINGS)
        check_choice("encoding", self.encoding, ENCODINGS)
        check_choice("impute", self.impute, [True, False])
        for kind, space in ("grid", self.grid), ("search", self.search):
            self._check_names(kind, space or {})
        self.space()

    def space(self) -> dict[str, Any]:
        """What the harness tunes."""
        grid = {name: choices(f"grid.{name}", item) for name, item in (self.grid or {}).items()}
        search = (self.search or {}).items()
        return grid | {name: dimension(f"search.{name}", item) for name, item in search}

    def without(self, parameter: str) -> Self:
        """The same method, with that parameter no longer tuned."""
        grid = {name: item for name, item in (self.grid or {}).items() if name != parameter}
        search = {name: item for name, item in (self.search or {}).items() if name != parameter}
        return replace(self, grid=grid, search=search)

    def _check_names(self, kind: str, space: Any) -> None:
        if not isinstance(space, Mapping):
            raise ValueError(f"{kind} must map parameter names to values, not be {space!r}")
        if space and not hasattr(self.estimator, "get_params"):
            raise ValueError(f"a {kind} needs get_params and set_params; inherit BaseEstimator")
        for name in space:
            check_choice(f"{kind} parameter", name, parameter_names(self.estimator))
