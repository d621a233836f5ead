"""Adaptive PLC's fit against CatBoost at its defaults, and what its other benchmarks share."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.samples import clusters, warm_up
from benchmarks.timing import Row, compared, timed
from plc import AdaptivePLCClassifier
from plc._core.threads import thread_count


def warm_up_adaptive() -> None:
    """Compile, or load what was compiled, for numbers and for categories."""
    X, y = clusters(300, 3)
    frame = pd.DataFrame(X).assign(level=(np.arange(len(y)) % 20).astype(str)).rename(columns=str)
    AdaptivePLCClassifier().fit(frame, y).predict(frame)


def print_table(table: pd.DataFrame) -> None:
    print(table.to_string(float_format="{:.4g}".format), end="\n\n", flush=True)


def fit() -> Iterator[Row]:
    from catboost import CatBoostClassifier

    warm_up(model := AdaptivePLCClassifier())
    peer = CatBoostClassifier(verbose=0, allow_writing_files=False, thread_count=thread_count(None))
    for n, d in (200, 10), (800, 5), (800, 20), (800, 100), (10_000, 20), (100_000, 20):
        X, y = clusters(n + 5000, d)
        ours, theirs = (timed(partial(e.fit, X[:n], y[:n]))[0] for e in (model, peer))
        answers = "accuracy " + " against ".join(
            f"{e.score(X[n:], y[n:]):.1%}" for e in (model, peer)
        )
        yield compared(f"clusters {n:,} × {d}", ours, "CatBoost", theirs, answers)
