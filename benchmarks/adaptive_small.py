"""Adaptive PLC and its rivals on small numeric tables.

Without a FOLDER of CSV files that have the label last, the tables are scikit-learn's own. Each
split draws up to 1,000 rows, and tests on a fifth of them.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from benchmarks.adaptive import print_table, warm_up_adaptive
from plc import AdaptivePLCClassifier
from plc._core.folds import deal
from plc.baselines import TunedSVMClassifier

MAX_ROWS = 1000
METHODS = ("plc_adaptive", "svm_tuned", "forest", "boosting", "catboost")


def make(method: str) -> Any:
    if method == "catboost":
        from catboost import CatBoostClassifier

        return CatBoostClassifier(thread_count=1, verbose=0, allow_writing_files=False)
    return {
        "plc_adaptive": AdaptivePLCClassifier(n_jobs=1),
        "svm_tuned": make_pipeline(MinMaxScaler(), TunedSVMClassifier()),
        "forest": RandomForestClassifier(random_state=0),
        "boosting": HistGradientBoostingClassifier(random_state=0),
    }[method]


def tables(folder: Path | None) -> Iterator[tuple[str, NDArray, NDArray]]:
    if folder is None:
        for name in "breast_cancer", "digits", "iris", "wine":
            yield name, *getattr(datasets, f"load_{name}")(return_X_y=True)
        return
    for path in sorted(folder.glob("*.csv")):
        table = pd.read_csv(path)
        yield path.stem, table.iloc[:, :-1].to_numpy(float), pd.factorize(table.iloc[:, -1])[0]


def split(y: NDArray, seed: int) -> tuple[NDArray, NDArray]:
    """Stratified training and test rows. Classes with under five rows in the draw are dropped."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(y))[:MAX_ROWS]
    rows = rows[np.bincount(y[rows])[y[rows]] >= 5]
    is_test = deal(y[rows], None, 5, rng) == 0
    return rows[~is_test], rows[is_test]


def score(model: Any, X: NDArray, y: NDArray, train: NDArray, test: NDArray) -> dict[str, float]:
    start = time.process_time()
    model.fit(X[train], y[train])
    seconds = time.process_time() - start
    accuracy = 100 * np.mean(model.predict(X[test]).ravel() == y[test])
    loss = log_loss(y[test], model.predict_proba(X[test]), labels=model.classes_)
    return {"accuracy": accuracy, "log loss": loss, "CPU seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", metavar="FOLDER")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS[:-1])
    arguments = parser.parse_args()
    if arguments.folder and not any(arguments.folder.glob("*.csv")):
        parser.error(f"{arguments.folder} holds no CSV file")
    warm_up_adaptive()
    records = [
        {"table": name, "method": method, **score(make(method), X, y, *split(y, seed))}
        for name, X, y in tables(arguments.folder)
        for seed in range(arguments.repeats)
        for method in arguments.methods
    ]
    means = pd.DataFrame(records).groupby(["table", "method"]).mean()
    print_table(means.accuracy.unstack())
    means["rank"] = means.accuracy.round(9).groupby("table").rank(ascending=False)
    print_table(means.groupby("method").mean())


if __name__ == "__main__":
    main()
