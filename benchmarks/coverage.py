"""How often the one-table report's interval holds the best method's true score.

Each study draws a table from a known population, fits 20 methods on 20 splits, and picks the
best. Its true score is measured on a large fresh sample, after fitting to as many rows as a split
trains on. The methods are nearest-mean classifiers on different columns, since those are quick.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from plc.datasets import Dataset
from plc.experiments.design.protocol import Protocol
from plc.reports.held_out import HeldOut
from plc.reports.metrics import METRICS
from plc.reports.tally import Classes, Tally
from plc.reports.winner import correct

N_STUDIES = 300
_N_COLUMNS = 6
_COLUMNS_USED = np.array(
    [np.isin(range(_N_COLUMNS), chosen) for chosen in combinations(range(_N_COLUMNS), 3)]
)  # 20 methods
_FRESH_UNITS = 4_000
_CLASSES = Classes(np.arange(2), positive=1)


class Population(NamedTuple):
    n_units: int  # rows, or patients
    shift: float  # between the classes' means, in each of the first three columns
    prevalence: float = 0.5
    rows_per_unit: int = 1
    metric: str = "accuracy"


POPULATIONS = {
    "Pure noise, 200 rows": Population(200, shift=0),
    "Signal, 200 rows": Population(200, shift=0.7),
    "Signal, 60 patients of 4 rows": Population(60, shift=0.7, rows_per_unit=4),
    "8% positives, 300 rows, by AUC": Population(300, shift=0.7, prevalence=0.08, metric="auc"),
}


def coverage() -> Iterator[dict[str, str]]:
    for name, population in POPULATIONS.items():
        studies = np.array([_study(population, seed) for seed in range(N_STUDIES)])
        true, apparent, corrected, low, high = studies.T
        yield {
            "Table": name,
            "True score": f"{true.mean():.3f}",
            "Best mean": f"{apparent.mean():.3f}",
            "Corrected": f"{corrected.mean():.3f}",
            "95% interval covers": f"{np.mean((low <= true) & (true <= high)):.1%}",
        }


def _study(population: Population, seed: int) -> tuple[float, ...]:
    rng = np.random.default_rng(seed)
    metric = METRICS[population.metric]
    table = _draw(population, population.n_units, rng)
    splits = [split.apply(table) for split in Protocol().splits(table, seed)]
    tallies = [_predict(table, train, table.take(test)) for _, train, test in splits]
    means = np.mean([metric.of(tally)[:, 0] for tally in tallies], axis=0)
    tested = np.concatenate([test for *_, test in splits])
    probabilities = np.hstack([np.asarray(tally.probabilities) for tally in tallies])
    assert table.groups is not None
    held = HeldOut(
        table.classes,
        tested,
        table.groups[tested],
        "groups",
        {str(i): _tally(table.y[tested], p[None]) for i, p in enumerate(probabilities)},
    )
    ranked = np.argsort(-means)
    winner = correct(held, metric, list(map(str, ranked)), means.max(), alpha=0.05)
    assert winner is not None
    fresh = _draw(population._replace(rows_per_unit=1), _FRESH_UNITS, rng)
    best = ranked[:1]
    true = np.mean([metric.of(_predict(table, train, fresh, best)) for _, train, _ in splits])
    return float(true), winner.apparent, *vars(winner.corrected).values()


def _draw(population: Population, n_units: int, rng: np.random.Generator) -> Dataset:
    y = (np.arange(n_units) < population.prevalence * n_units).astype(int)
    shifts = np.where(np.arange(_N_COLUMNS) < 3, population.shift, 0)
    centres = rng.normal(size=(n_units, _N_COLUMNS)) + np.outer(y, shifts)
    units = np.repeat(np.arange(n_units), population.rows_per_unit)
    X = centres[units] + rng.normal(0, 0.2, (len(units), _N_COLUMNS))
    return Dataset(X, y[units], tuple("abcdef"), ("0", "1"), groups=units)


def _predict(
    table: Dataset, train: NDArray, new: Dataset, methods: NDArray | slice = slice(None)
) -> Tally:
    X = table.X[train]
    y = table.y[train]
    negative = X[y == 0].mean(axis=0)
    positive = X[y == 1].mean(axis=0)
    evidence = (new.X - (negative + positive) / 2) * (positive - negative)
    p = expit(_COLUMNS_USED[methods] @ evidence.T)
    return _tally(new.y, np.stack([1 - p, p], axis=-1))


def _tally(truth: NDArray, probabilities: NDArray) -> Tally:
    truths = np.broadcast_to(truth, probabilities.shape[:2])
    return Tally(_CLASSES, truths, probabilities.argmax(axis=-1), probabilities)
