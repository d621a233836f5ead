"""One split of a dataset into training rows and test rows."""

import hashlib
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from plc.datasets import Dataset

_ID_DIGITS = 12  # of a digest: enough that two splits never share them by chance


class Stream(IntEnum):
    """Each use of a seed has its own stream of random numbers, so that none shifts another."""

    SPLITTING = 0
    FITTING = 1
    DRAWING = 2
    ORDERING = 3
    SHRINKING = 4
    TUNING = 5


class Sides(NamedTuple):
    dataset: Dataset
    train: NDArray
    test: NDArray


@dataclass(frozen=True, slots=True)
class Split:
    """Which rows are trained on and tested, and the seed of all that is random in a cell."""

    train_bits: bytes  # one bit per row
    test_bits: bytes
    seed: int
    digest: bytes  # of the data and both sets of rows
    repeat: int = 0  # its number in the scores
    train_size: float | None = None  # its point on a learning curve
    draw: tuple[int, ...] | None = None  # seeds a fresh sample, which replaces the dataset

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        train: NDArray,
        test: NDArray,
        seed: int,
        repeat: int = 0,
        train_size: float | None = None,
        draw: tuple[int, ...] | None = None,
    ) -> Self:
        """`train` and `test` are masks."""
        train_bits = np.packbits(train).tobytes()
        test_bits = np.packbits(test).tobytes()
        digest = hashlib.sha256(dataset.digest.encode() + train_bits + test_bits).digest()
        return cls(train_bits, test_bits, seed, digest, repeat, train_size, draw)

    @property
    def id(self) -> str:
        """Equal in two studies only if they train and test on the same rows of the same data."""
        return short_id("s", hashlib.sha256(self.digest + b"%d" % self.repeat).hexdigest())

    @property
    def n_train(self) -> int:
        return int.from_bytes(self.train_bits).bit_count()

    @property
    def train_rows(self) -> NDArray:
        return _rows(self.train_bits)

    @property
    def test_rows(self) -> NDArray:
        return _rows(self.test_bits)

    def apply(self, dataset: Dataset) -> Sides:
        """The data to use, and the rows of each side as a classifier gets them.

        A dataset's rows are sorted, which would mislead any classifier that learns row by row or
        breaks ties by position. So the training rows are shuffled.
        """
        rng = np.random.default_rng([self.seed, Stream.ORDERING])
        return Sides(drawn(dataset, self.draw), rng.permutation(self.train_rows), self.test_rows)


def drawn(dataset: Dataset, draw: tuple[int, ...] | None) -> Dataset:
    return dataset.draw(np.random.default_rng(draw)) if draw and dataset.draw else dataset


def short_id(letter: str, digest: str) -> str:
    """The letter keeps a spreadsheet from reading digits such as 12e3 as a number."""
    return letter + digest[:_ID_DIGITS]


def _rows(bits: bytes) -> NDArray:
    return np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8)))
