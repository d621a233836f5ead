"""The rounds of a search that halves its candidates while it doubles its rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_WHOLE_GRID_ROWS = 1_000  # up to here, every candidate is tried on all rows
_FIRST_ROWS = 500
_RUNNER_UP_ROWS = 30  # of the second largest class, without which a sample teaches nothing
_MOST_FIRST_ROWS = 2_000
_FINALISTS = 2
_LAST_ROWS = 4_000  # or an eighth of a larger table,
_LARGE_SHARE = 8
_MOST_ROWS = 8_000  # up to this
#: The rows on which a round scores its candidates, over all folds.
VALIDATION_ROWS = 10_000


class Round(NamedTuple):
    n_candidates: int  # the best of the round before
    n_rows: int  # the most that are taken from a fold's training part


def plan_rounds(y: NDArray, n_train: int, n_candidates: int) -> list[Round]:
    """`n_train` is the size of the largest fold's training part."""
    if n_train <= _WHOLE_GRID_ROWS:
        return [Round(n_candidates, n_train)]
    runner_up_share = np.sort(np.bincount(y))[-2] / len(y)
    n_rows = int(np.clip(_RUNNER_UP_ROWS / runner_up_share, _FIRST_ROWS, _MOST_FIRST_ROWS))
    last = min(n_train, int(np.clip(n_train // _LARGE_SHARE, _LAST_ROWS, _MOST_ROWS)))
    sizes = [last]
    while sizes[0] // 2 >= n_rows:
        sizes.insert(0, sizes[0] // 2)
    rounds = []
    for size in sizes:
        rounds.append(Round(n_candidates, size))
        n_candidates = min(max(n_candidates // 2, _FINALISTS), n_candidates)
    return rounds
