"""Splits that come with the data, as a column of folds."""

import numpy as np
import pandas as pd

from plc._wording import some_of
from plc.datasets.record import TRAINING
from plc.datasets.schema import cells
from plc.datasets.schema.categories import infer_categories

_TRAINING_WORDS = ("train", "training")
_TEST_WORDS = ("test", "testing")


def fold_codes(column: pd.Series) -> np.ndarray:
    """Each row's test fold, from 0 in the order of the values, or `TRAINING`."""
    reading, codes = infer_categories(column, guessed=True, literal=False)
    cells.check_no_gaps(column, np.isnan(codes), "fold")
    positions = codes.astype(int)
    words = [level.casefold() for level in reading.levels]
    if len(words) < 2:
        raise ValueError(
            f"the fold column {column.name!r} has only the value {reading.levels[0]!r}, which "
            "leaves no rows to train on, or none to test"
        )
    if not any(word in _TRAINING_WORDS for word in words):
        return positions
    is_other = np.array([word not in (*_TRAINING_WORDS, *_TEST_WORDS) for word in words])
    if is_other.any() or not any(word in _TEST_WORDS for word in words):
        raise ValueError(
            f"the fold column {column.name!r} has {some_of(reading.levels)}; write train or test "
            "in every row, or number the folds"
        )
    return np.array([TRAINING if word in _TRAINING_WORDS else 0 for word in words])[positions]
