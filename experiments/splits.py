"""Protocols, and the splits that they give a dataset."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from plc.datasets import Dataset
from plc.experiments.checks import check_between, check_choice, check_count
from plc.experiments.preprocess import SCALINGS

# Each use of the study's seed has its own stream, so that none shifts another.
_SPLITTING, _FITTING, _DRAWING = range(3)


@dataclass(frozen=True, slots=True)
class Split:
    """Which rows are tested, and the seed of the estimators that are fitted on the others."""

    mask: bytes  # one bit per row
    seed: int
    digest: bytes  # of the data and the fields above
    draw: tuple[int, ...] | None = None  # seeds a fresh sample, which replaces the dataset

    @classmethod
    def of(
        cls, dataset: Dataset, test: np.ndarray, seed: int, draw: tuple[int, ...] | None = None
    ) -> Self:
        mask = np.packbits(test).tobytes()
        return cls(
            mask, seed, hashlib.sha256(f"{dataset.digest}{seed}".encode() + mask).digest(), draw
        )

    def apply(self, dataset: Dataset) -> tuple[Dataset, np.ndarray]:
        """Return the rows to use, and which of them are tested."""
        dataset = _sample(dataset, self.draw)
        bits = np.unpackbits(np.frombuffer(self.mask, np.uint8), count=len(dataset.y))
        return dataset, bits.view(bool)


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

    def __post_init__(self) -> None:
        check_choice("protocol", self.name, ["holdout", "kfold"])
        check_choice("protocol.scaling", self.scaling, SCALINGS)
        check_choice("protocol.stratify", self.stratify, [True, False])
        check_count("protocol.repeats", self.repeats, 1)
        check_count("protocol.folds", self.folds, 2)
        check_between("protocol.test_fraction", self.test_fraction, 0, 1)

    def splits(self, dataset: Dataset, seed: int) -> Iterator[Split]:
        """Each split depends only on the data, the seed and its own number."""
        for repeat in range(self.repeats):
            draw = (seed, _DRAWING, repeat) if self.redraw and dataset.draw else None
            sample = _sample(dataset, draw)
            rng = np.random.default_rng([seed, _SPLITTING, repeat])
            for fold, test in enumerate(self._tests(sample, rng, self.stratify or bool(draw))):
                state = np.random.SeedSequence([seed, _FITTING, repeat, fold]).generate_state(1)
                yield Split.of(sample, test, int(state[0] >> 1), draw)

    def _tests(
        self, dataset: Dataset, rng: np.random.Generator, stratify: bool
    ) -> list[np.ndarray]:
        unit_of_row, strata = _units(dataset)
        if len(strata) < (needed := self.folds if self.name == "kfold" else 2):
            units = "rows" if dataset.groups is None else "groups"
            raise ValueError(f"the protocol needs at least {needed} {units}, found {len(strata)}")
        strata = strata if stratify else np.zeros_like(strata)
        sizes = np.bincount(strata)
        # Line the units up by class, in random order within each, and deal from the line.
        shuffled = rng.permutation(len(strata))
        place = np.empty_like(shuffled)
        place[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata))
        if self.name == "kfold":
            return [(place % self.folds == fold)[unit_of_row] for fold in range(self.folds)]
        tested = np.minimum(np.floor(self.test_fraction * sizes + 0.5), sizes - 1)
        test = place - (sizes.cumsum() - sizes)[strata] < tested[strata]
        if not test.any():  # too few units to round up to one
            test[shuffled[0]] = True
        return [test[unit_of_row]]

    def settings(self) -> dict[str, Any]:
        unused = "folds" if self.name == "holdout" else "test_fraction"
        return {key: value for key, value in asdict(self).items() if key != unused}

    def describe(self) -> str:
        kind = "stratified" if self.stratify else "unstratified"
        if self.name == "kfold":
            text = f"{kind} {self.folds}-fold cross-validation, repeated {self.repeats} times"
        else:
            parts = f"{100 - 100 * self.test_fraction:.3g}/{100 * self.test_fraction:.3g}"
            text = f"{self.repeats} random {kind} {parts} splits into training and test rows"
        if self.groups:
            text += f", keeping rows with the same {self.groups} on one side"
        if self.redraw:
            text += "; simulated data was drawn afresh for each split, which was then stratified"
        return f"All methods were evaluated on the same {text}."


def _sample(dataset: Dataset, draw: tuple[int, ...] | None) -> Dataset:
    return dataset.draw(np.random.default_rng(draw)) if draw and dataset.draw else dataset


def _units(dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's unit (itself, or its group), and each unit's most frequent class."""
    if dataset.groups is None:
        return np.arange(len(dataset.y)), dataset.y
    groups, unit_of_row = np.unique(dataset.groups, return_inverse=True)
    n_classes = len(dataset.classes)
    counts = np.bincount(unit_of_row * n_classes + dataset.y, minlength=len(groups) * n_classes)
    return unit_of_row, counts.reshape(-1, n_classes).argmax(axis=1)
