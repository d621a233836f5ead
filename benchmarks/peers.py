"""The paper's baselines as a plain script would write them. Run, it is the peer of `study.py`."""

import sys
import warnings
from typing import Any

import numpy as np
from joblib import Parallel, delayed, dump, load
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KernelDensity, KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

SVM_GRID = {"C": [0.5, 1, 1.5], "gamma": [0.5, 1, 1.5]}


def knn(cv: Any = 5) -> GridSearchCV:
    return GridSearchCV(KNeighborsClassifier(), {"n_neighbors": range(3, 26, 2)}, cv=cv)


def svm(cv: Any = 5) -> GridSearchCV:
    return GridSearchCV(SVC(), SVM_GRID, cv=cv)


def parzen(X: np.ndarray, y: np.ndarray, width: float) -> list[KernelDensity]:
    # With large leaves its tree costs least; its default tolerances are exact, as we are.
    return [KernelDensity(bandwidth=width, leaf_size=1000).fit(X[y == g]) for g in np.unique(y)]


def most_probable(logs: list[np.ndarray], y: np.ndarray) -> np.ndarray:
    return np.argmax(np.column_stack(logs) + np.log(np.bincount(y)), axis=1)


def gaussian_process(X: np.ndarray, y: np.ndarray, *, optimize: bool) -> Any:
    import GPy

    inference = GPy.inference.latent_function_inference.EP(
        parallel_updates=True, ep_mode="nested", max_iters=30
    )
    kernel = GPy.kern.RBF(X.shape[1])
    likelihood = GPy.likelihoods.Bernoulli()
    model = GPy.core.GP(X, y[:, None].astype(float), kernel, likelihood, inference_method=inference)
    if optimize:
        model.optimize()
    return model


def accuracy(method: str, X: np.ndarray, y: np.ndarray, test: np.ndarray) -> float:
    warnings.simplefilter("ignore")
    scaler = MinMaxScaler().fit(X[~test])
    rows = scaler.transform(X[~test])
    labels = y[~test]
    queries = scaler.transform(X[test])
    if method == "parzen":
        n, d = rows.shape
        width = np.sqrt(rows.var(axis=0, ddof=1).mean()) * (4 / ((2 * d + 1) * n)) ** (1 / (d + 4))
        logs = [density.score_samples(queries) for density in parzen(rows, labels, width)]
        predicted = most_probable(logs, labels)
    elif method.startswith("gpc"):
        try:
            model = gaussian_process(rows, labels, optimize=method == "gpc_opt")
        except Exception:  # GPy fails on some splits, in several ways
            return np.nan
        predicted = model.predict(queries)[0][:, 0] > 0.5
    else:
        predicted = {"svm": svm, "knn": knn}[method]().fit(rows, labels).predict(queries)
    return float((predicted == y[test]).mean())


if __name__ == "__main__":
    dump(Parallel(n_jobs=-1)(delayed(accuracy)(*cell) for cell in load(sys.argv[1])), sys.argv[2])
