"""The self-tuning K-NN and SVM against `GridSearchCV`, on the same folds."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.data import clusters, paper_splits, warm_up
from benchmarks.timing import Row, compared, timed
from plc.baselines import TunedKNNClassifier, TunedSVMClassifier


def tuning() -> Iterator[Row]:
    warm_up(TunedKNNClassifier())
    cv = StratifiedKFold(shuffle=True, random_state=0)
    svm = TunedSVMClassifier(**peers.SVM_GRID, relative_gamma=False, cv=cv)
    X, y = clusters(3000, 20)
    inputs = {
        "the paper's datasets": [split[1:] for split in paper_splits()],
        "clusters 3,000 × 20": [(X / 16, y)],
    }
    for name, model, peer, target in [
        ("K-NN", TunedKNNClassifier(cv=cv), peers.knn(cv), 30),
        ("SVM", svm, peers.svm(cv), 3),
    ]:
        for label, datasets in inputs.items():
            times, same = np.zeros(2), 0
            for X, y in datasets:
                with threadpool_limits(1):
                    times += [timed(partial(e.fit, X, y), 0.1)[0] for e in (model, peer)]
                same += all(
                    getattr(model, f"{key}_") == value for key, value in peer.best_params_.items()
                )
            answers = f"{same} of {len(datasets)} choices"
            yield compared(
                f"{name}, {label}, one thread", times[0], "GridSearchCV", times[1], target, answers
            )
