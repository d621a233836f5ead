import numpy as np
import pandas as pd
import pytest

from plc.reports import Results, published


def _scores(means, repeats=10, n_test=50, seed=0):
    """Cells whose accuracy is drawn around a frame of means, datasets by methods."""
    rng = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product(
        [means.index, means.columns, range(repeats)], names=["dataset", "method", "repeat"]
    )
    expected = np.repeat(means.to_numpy().ravel(), repeats)
    errors = rng.binomial(n_test, 1 - expected)
    cost = np.tile(np.repeat(10 ** rng.uniform(-3, 0, means.shape[1]), repeats), len(means))
    columns = {"n_train": 4 * n_test, "n_test": n_test, "n_errors": errors}
    frame = pd.DataFrame({**columns, "accuracy": 1 - errors / n_test}, index)
    return frame.assign(fit_seconds=cost, predict_seconds=cost / 10, status="ok").reset_index()


def _study(methods=4, datasets=12, step=0.02, **options):
    """A study in which each method is a step worse than the one before."""
    methods = [f"m{i}" for i in range(methods)] if isinstance(methods, int) else methods
    datasets = [f"d{i}" for i in range(datasets)] if isinstance(datasets, int) else datasets
    means = np.linspace(0.7, 0.93, len(datasets))[:, None] - step * np.arange(len(methods))
    return _scores(pd.DataFrame(means, datasets, methods), **options)


def _plc_results(shift=None):
    """A run that lands on the PLC paper's Table 2, but for a shift of some methods."""
    ids = {name: key for key, name in published.NAMES.items()}
    table = published.table("plc_table2").replace({"method": ids})
    means = table.pivot_table("accuracy", "dataset", "method", sort=False) / 100
    means["plc_fixed_k"] = means["plc"]
    means = (means + pd.Series(shift or {}, means.columns).fillna(0)).clip(0, 0.995)
    scores = _scores(means, repeats=5, n_test=2000)
    scores["fit_seconds"] = scores["method"].map({"gpc_opt": 1.0}).fillna(0.01)
    objective = np.where(scores["method"] == "plc", -0.3, -0.4)
    scores = scores.assign(predict_seconds=0.0, n_iter=7, converged=True, objective=objective)
    table = published.table("plc_table1")
    datasets = pd.DataFrame(
        {"dataset": table["dataset"], "n_rows": 200, "n_features": table["n_attributes"]}
    ).assign(class_counts=[(120, 80)] * len(table), credit="UCI", cite=[("uci",)] * len(table))
    return Results(scores, datasets)


@pytest.fixture(scope="session")
def scores_around():
    return _scores


@pytest.fixture(scope="session")
def study():
    return _study


@pytest.fixture(scope="session")
def plc_results():
    return _plc_results
