"""Adaptive PLC on TabArena's tables: its standing, its time against CatBoost, and its ablation.

FOLDER holds `tables/` and `published.csv`. Each table is a CSV file, which may be compressed, with
the task's fold (0, 1 or 2) first and the label last. `published.csv` has TabArena's `dataset`,
`method` and `metric_error` for fold 0.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks.adaptive import print_table, warm_up_adaptive
from plc import AdaptivePLCClassifier

REFERENCE = "CAT (default)"
RIVALS = [
    "TA-TABPFN-3 (default)",
    "REALMLP_GPU (tuned + ensemble)",
    "CAT (tuned + ensemble)",
    "GBM (tuned + ensemble)",
    "XGB (tuned + ensemble)",
    REFERENCE,
    "EBM (default)",
]
VARIANTS: dict[str, dict[str, Any]] = {
    "No trend": {"trend": False},
    "No conjunctions": {"depths": None, "grid_depths": None},
    "No shallow trees": {"depths": 10},
    "No deep trees": {"depths": 2},
    "No grids": {"grid_depths": None},
    "No crossings": {"max_crossings": 0},
    "No vote": {"learn_metric": False},
    "No graph": {"graph": False},
    "No twins": {"twins": False},
}


class Task(NamedTuple):
    name: str
    X: pd.DataFrame
    y: pd.Series
    test: pd.Series

    def run(self, model: Any) -> tuple[float, float]:
        """TabArena's error, which is 1 - AUC or else log loss, and the fit's CPU seconds."""
        start = time.process_time()
        model.fit(self.X[~self.test], self.y[~self.test])
        seconds = time.process_time() - start
        proba = model.predict_proba(self.X[self.test])
        if proba.shape[1] == 2:
            return 1 - roc_auc_score(self.y[self.test], proba[:, 1]), seconds
        return log_loss(self.y[self.test], proba, labels=model.classes_), seconds


def tasks(folder: Path, fold: int, max_rows: float) -> Iterator[Task]:
    for path in sorted((folder / "tables").glob("*.csv*")):
        table = pd.read_csv(path)
        if len(table) <= max_rows:
            name = path.name.partition(".csv")[0]
            yield Task(name, table.iloc[:, 1:-1], table.iloc[:, -1], table.iloc[:, 0] == fold)


def standing(folder: Path, max_rows: float) -> None:
    published = pd.read_csv(folder / "published.csv").query("fold == 0")
    errors = published.pivot(index="dataset", columns="method", values="metric_error")
    runs = {task.name: task.run(_ours()) for task in tasks(folder, 0, max_rows)}
    ours = pd.DataFrame(runs, index=["error", "seconds"]).T
    errors = errors.loc[ours.index]

    def ranks(error: pd.Series) -> pd.Series:
        return 1 + errors.lt(error, axis=0).sum(axis=1)

    print_table(ours.assign(rank=ranks(ours.error), ratio=ours.error / errors[REFERENCE]))
    methods = {"Adaptive PLC": ours.error} | {name: errors[name] for name in RIVALS}
    summary = {
        name: {"mean rank": ranks(error).mean(), "ratio": gmean(error / errors[REFERENCE])}
        for name, error in methods.items()
    }
    print_table(pd.DataFrame(summary).T.sort_values("mean rank"))


def speed(folder: Path, max_rows: float) -> None:
    from catboost import CatBoostClassifier

    seconds = {}
    for task in tasks(folder, 1, max_rows):
        text = task.X.select_dtypes(exclude="number").fillna("").astype(object)
        peer = CatBoostClassifier(
            cat_features=list(text), thread_count=1, verbose=0, allow_writing_files=False
        )
        theirs = task._replace(X=task.X.assign(**text)).run(peer)[1]
        seconds[task.name] = {"ours": task.run(_ours())[1], "CatBoost": theirs}
    table = pd.DataFrame(seconds).T
    table["share"] = table.ours / table.CatBoost
    table.loc["geometric mean"] = gmean(table)
    print_table(table)


def ablation(folder: Path, max_rows: float) -> None:
    ratios = {}
    for task in tasks(folder, 1, max_rows):
        whole = task.run(_ours())[0]
        ratios[task.name] = {
            name: task.run(_ours(**settings))[0] / whole for name, settings in VARIANTS.items()
        }
    table = pd.DataFrame(ratios)
    summary = {
        "error ratio": gmean(table, axis=1),
        "worse on": (table > 1).sum(axis=1),
        "better on": (table < 1).sum(axis=1),
        "largest ratio": table.max(axis=1),
        "on": table.idxmax(axis=1),
    }
    print_table(table.T)
    print_table(pd.DataFrame(summary))


def _ours(**settings: Any) -> AdaptivePLCClassifier:
    return AdaptivePLCClassifier(n_jobs=1, **settings)


def main() -> None:
    commands = {"standing": standing, "speed": speed, "ablation": ablation}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--max-rows", type=int, default=np.inf, help="skip larger tables")
    arguments = parser.parse_args()
    if not any((arguments.folder / "tables").glob("*.csv*")):
        parser.error(f"{arguments.folder / 'tables'} holds no CSV file")
    warm_up_adaptive()
    commands[arguments.command](arguments.folder, arguments.max_rows)


if __name__ == "__main__":
    main()
