"""Protocols, and the splits that they give a dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from plc._core import parameters as check
from plc._wording import count, listing
from plc.datasets import Dataset
from plc.experiments.checks import check_choice
from plc.experiments.design.method import SCALINGS
from plc.experiments.design.plain import plain
from plc.experiments.design.schemes import SCHEMES, shrunk
from plc.experiments.design.split import Split, Stream, drawn


@dataclass(frozen=True)
class Protocol:
    """The config's `protocol:` node."""

    name: str = "holdout"
    repeats: int = 20
    test_fraction: float = 0.2
    folds: int = 5
    stratify: bool = True
    redraw: bool = False
    groups: str | None = None
    scaling: str = "minmax"
    column: str | None = None  # of given folds, or of times
    first: int | None = None  # how many of a task's splits are used; None for all
    splitter: Any = None
    train_sizes: Sequence[float] = ()

    def __post_init__(self) -> None:
        check_choice("protocol", self.name, SCHEMES)
        check_choice("protocol.scaling", self.scaling, SCALINGS)
        check_choice("protocol.stratify", self.stratify, [True, False])
        check.count("protocol.repeats", self.repeats)
        check.count("protocol.folds", self.folds, least=1 if self.name == "time" else 2)
        check.positive("protocol.test_fraction", self.test_fraction, below=1)
        if self.first is not None:
            check.count("protocol.first", self.first)
        if self.name == "splitter" and self.splitter is None:
            raise ValueError("protocol=splitter needs +protocol.splitter._target_=module.Class")
        _check_sizes(self.train_sizes)

    @property
    def n_repeats(self) -> int:
        return self.repeats if "repeats" in SCHEMES[self.name].settings else 1

    @property
    def least_splits(self) -> int:
        """Of one dataset, as far as the settings alone tell."""
        n_folds = self.folds if self.name == "kfold" else 1
        return self.n_repeats * n_folds * max(len(self.train_sizes), 1)

    def settings(self) -> dict[str, Any]:
        names = "name", *SCHEMES[self.name].settings, "groups", "scaling", "train_sizes"
        return {name: plain(getattr(self, name)) for name in names}

    def splits(self, dataset: Dataset, seed: int) -> Iterator[Split]:
        """Each split depends only on the data, the seed and its own number."""
        scheme = SCHEMES[self.name](self, seed)
        number = 0
        for repeat in range(self.n_repeats):
            draw = (seed, int(Stream.DRAWING), repeat) if self.redraw and dataset.draw else None
            sample = drawn(dataset, draw)
            rng = np.random.default_rng([seed, Stream.SPLITTING, repeat])
            for fold, (train, test) in enumerate(scheme.masks(sample, rng)):
                if not (train.any() and test.any()):
                    side = "test" if train.any() else "training"
                    raise ValueError(f"split {number} has no {side} rows")
                own_seed = _seed_of(seed, repeat, fold)
                for size, part in self._training_parts(sample, train, own_seed):
                    yield Split.of(sample, part, test, own_seed, number, size, draw)
                number += 1
        if number == 0:
            raise ValueError("the protocol leaves no rows to test")

    def describe(self, n_splits: Sequence[int]) -> str:
        """`n_splits` has the number for each dataset."""

        def counted(noun: str) -> str:
            if len(set(n_splits)) > 1:
                return f"{noun}s"
            return noun if n_splits[0] == 1 else count(n_splits[0], noun)

        text = f"All methods were evaluated {SCHEMES[self.name](self).describe(counted)}."
        sizes = sorted(set(self.train_sizes))
        if not sizes:
            return text
        if sizes[-1] <= 1:
            amounts = listing(f"{100 * size:g}%" for size in sizes)
        else:
            amounts = listing(f"{size:,.0f}" for size in sizes) + " rows"
        return (
            f"{text} For the learning curves they were fitted on nested stratified samples of "
            f"{amounts} of each training part, and tested on the same rows; all other results are "
            "for the largest."
        )

    def _training_parts(
        self, dataset: Dataset, train: np.ndarray, seed: int
    ) -> Iterator[tuple[float | None, np.ndarray]]:
        if not len(self.train_sizes):
            yield None, train
        for size in sorted(set(self.train_sizes)):
            rng = np.random.default_rng([seed, Stream.SHRINKING])
            yield size, shrunk(dataset, train, size, rng)


def _seed_of(seed: int, repeat: int, fold: int) -> int:
    [state] = np.random.SeedSequence([seed, Stream.FITTING, repeat, fold]).generate_state(1)
    return int(state >> 1)  # some libraries take only 31 bits


def _check_sizes(sizes: Any) -> None:
    if np.ndim(sizes) == 1 and all(isinstance(size, Real) for size in sizes):
        if all(0 < size <= 1 for size in sizes):
            return
        if all(size > 1 and size == int(size) for size in sizes):
            return
    raise ValueError(
        "protocol.train_sizes must list shares, as in [0.1,0.3,1.0], or else numbers of rows, "
        f"not {sizes!r}"
    )
