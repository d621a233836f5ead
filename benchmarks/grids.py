"""The self-tuning K-NN and SVM against scikit-learn's searches, and what short cuts cost."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import HalvingGridSearchCV, StratifiedKFold
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks import peers, settings
from benchmarks.real import NEEDS_TABLES, RealTable, paper_splits, tables
from benchmarks.samples import clusters, noise, warm_up
from benchmarks.timing import Row, compared, duration, in_fresh_process, peak_megabytes, timed
from plc.baselines import TunedKNNClassifier, TunedSVMClassifier

_HALVED_FROM = 1_600  # rows of a table, of which a fold then trains on over 1,000
_MOST_TRAINING_ROWS = 8_000  # the whole grid takes minutes beyond
_MOST_TEST_ROWS = 10_000


def tuning() -> Iterator[Row]:
    """The paper's grids against `GridSearchCV`, on the same folds."""
    cv = StratifiedKFold(shuffle=True, random_state=0)
    knn = TunedKNNClassifier(cv=cv)
    svm = TunedSVMClassifier(**peers.SVM_GRID, relative_gamma=False, approximate=False, cv=cv)
    X, y = clusters(3000, 20)
    inputs = {
        "the paper's datasets": list(paper_splits()),
        "clusters 3,000 × 20": [RealTable("clusters", X / 16, y)],
    }
    for name, model, peer in ("K-NN", knn, peers.knn(cv)), ("SVM", svm, peers.svm(cv)):
        warm_up(model)
        for label, datasets in inputs.items():
            times = np.zeros(2)
            n_same = 0
            for _, X, y in datasets:
                with threadpool_limits(1):
                    times += [timed(partial(e.fit, X, y), 0.1)[0] for e in (model, peer)]
                if model.best_params_ == peer.best_params_:
                    n_same += 1
            answers = f"{n_same} of {len(datasets)} choices"
            yield compared(f"{name}, {label}", times[0], "GridSearchCV", times[1], answers)


def sizes() -> Iterator[Row]:
    """One split with the default grids: the fit to four fifths, and the prediction of the rest."""
    for draw in noise, clusters:
        for n, d in (500, 10), (10_000, 10), (100_000, 20):
            X, y = draw(n, d)
            knn, _ = in_fresh_process(_one_split, TunedKNNClassifier(), X, y)
            svm, peak = in_fresh_process(_one_split, TunedSVMClassifier(), X, y)
            yield {
                "Work": f"{draw.__name__} {n:,} × {d}",
                "K-NN": duration(knn),
                "SVM": duration(svm),
                "The SVM's peak memory": f"{peak / 2**10:.2f} GB",
            }


def halving() -> Iterator[Row]:
    """The default SVM against `HalvingGridSearchCV` on its grid, on tables of about 10,000 rows."""
    if settings.tables is None:
        yield NEEDS_TABLES
    model = TunedSVMClassifier()
    warm_up(model)
    for table in tables(10_000, 10_900):
        X, y, X_test, y_test = _split(table)
        grid = {"C": model.C, "gamma": np.divide(model.gamma, X.var(axis=0).sum())}
        peer = HalvingGridSearchCV(SVC(), grid, random_state=0)
        ours, theirs = (timed(partial(e.fit, X, y), 0)[0] for e in (model, peer))
        answers = " against ".join(f"{e.score(X_test, y_test):.1%}" for e in (model, peer))
        yield compared(str(table), ours, "HalvingGridSearchCV", theirs, f"accuracy {answers}")


def short_cuts() -> Iterator[Row]:
    """The default SVM against its whole grid on all rows, in time and in test accuracy."""
    if settings.tables is None:
        yield NEEDS_TABLES
    models = TunedSVMClassifier(), TunedSVMClassifier(approximate=False)
    warm_up(models[0])
    results = []
    for table in tables(_HALVED_FROM):
        X, y, X_test, y_test = _split(table)
        seconds = [timed(partial(model.fit, X, y), 0)[0] for model in models]
        accuracies = [model.score(X_test, y_test) for model in models]
        results.append([*seconds, *accuracies])
        yield _short_cut_row(str(RealTable(table.name, X, y)), *results[-1])
    if results:
        yield _short_cut_row(f"Mean of {len(results)}", *np.mean(results, axis=0))


def _short_cut_row(work: str, fast: float, slow: float, halved: float, whole: float) -> Row:
    return {
        "Training rows": work,
        "Fit": duration(fast),
        "Whole grid": duration(slow),
        "Accuracy": f"{halved:.2%}",
        "Against the whole grid's, in points": f"{100 * (halved - whole):+.2f}",
    }


def _split(table: RealTable) -> tuple[np.ndarray, ...]:
    n = min(len(table.y) * 4 // 5, _MOST_TRAINING_ROWS)
    test = slice(n, n + _MOST_TEST_ROWS)
    return table.X[:n], table.y[:n], table.X[test], table.y[test]


def _one_split(model: Any, X: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    warm_up(model)
    n = len(y) * 4 // 5
    seconds, _ = timed(lambda: model.fit(X[:n], y[:n]).predict(X[n:]))
    return seconds, peak_megabytes()
