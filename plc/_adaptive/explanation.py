"""A prediction's score, taken apart into columns, pairs of columns and training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plc._adaptive.bins import Views
from plc._adaptive.intake import Rows
from plc._adaptive.model import AdaptiveModel
from plc._adaptive.shares import share_out


@dataclass(frozen=True)
class Explanation:
    """Why `AdaptivePLCClassifier` gives some rows their scores. Rows are numbered from 0.

    A row's `score` is its `baseline`, plus its entries in `columns`, `pairs` and `remainder`,
    plus the `contribution` of its `neighbors`.

    Attributes
    ----------
    label : Series
        The class whose score is explained. A positive contribution speaks for it.
    probability : Series
        Of that class.
    score : Series
        Its log odds. With more than two classes, its log probability less the mean of all theirs.
    baseline : Series
        The score before anything is known of the row.
    columns : DataFrame
        What each column adds by itself.
    pairs : DataFrame
        What two columns add beyond that. The headings are pairs of names, the strongest first.
    neighbors : DataFrame
        The training rows that count most for each `row`: their place in the table given to `fit`
        (`training_row`; of copies, the first), their `label` and their `contribution`.
    remainder : DataFrame
        What the pairs and the training rows that are not listed add.
    """

    label: pd.Series
    probability: pd.Series
    score: pd.Series
    baseline: pd.Series
    columns: pd.DataFrame
    pairs: pd.DataFrame
    neighbors: pd.DataFrame
    remainder: pd.DataFrame


class ColumnShares(NamedTuple):
    baseline: NDArray
    columns: NDArray  # by row and column
    pairs: dict[tuple[int, ...], NDArray]
    other_pairs: NDArray


def column_shares(model: AdaptiveModel, views: Views, directions: NDArray) -> ColumnShares:
    """`directions` has, for each row, how much each class's score counts."""
    baseline = directions @ model.intercepts
    columns = np.zeros((len(directions), model.n_columns))
    pairs = {}
    other_pairs = np.zeros(len(directions))
    if model.trend:
        weight = model.weights["trend"]
        average, by_column = model.trend.contributions(views, model.n_columns)
        baseline += weight * directions @ (average - model.prior)
        columns += weight * np.einsum("ijg,ig->ij", by_column, directions)
    if model.conjunctions:
        trees = share_out(model.conjunctions, model.shape_weights, views, directions)
        baseline += trees.baseline
        other_pairs = trees.other_pairs
        for key, amounts in trees.by_columns.items():
            if len(key) == 1:
                columns[:, key[0]] += amounts
            else:
                pairs[key] = amounts
    return ColumnShares(baseline, columns, pairs, other_pairs)


def row_shares(
    model: AdaptiveModel, rows: Rows, views: Views, directions: NDArray
) -> Iterator[tuple[NDArray, NDArray]]:
    """For each row, rows of the training set and what they add. One may be listed repeatedly."""
    for i, direction in enumerate(directions):
        one = slice(i, i + 1)
        view = views.take(one)
        speakers = [np.zeros(0, int)]
        amounts = [np.zeros(0)]
        for name, part in ("vote", model.vote), ("graph", model.graph):
            if part and model.weights[name] > 0:
                near, by_class = part.contributions(view)
                speakers.append(near)
                amounts.append(model.weights[name] * by_class @ direction)
        if model.twins and len(model.twins.find(rows.take(one))[0]):
            _, twins, by_class = model.twins.contributions(rows.take(one), model.blended(view))
            speakers.append(twins)
            amounts.append(by_class @ direction)
        yield np.concatenate(speakers), np.concatenate(amounts)


def pair_table(pairs: dict[tuple[int, ...], NDArray], names: pd.Index, n_rows: int) -> pd.DataFrame:
    keys = sorted(pairs, key=lambda key: -np.abs(pairs[key]).sum())
    amounts = np.array([pairs[key] for key in keys]).reshape(len(keys), n_rows)
    firsts, seconds = np.array(keys, int).reshape(-1, 2).T
    return pd.DataFrame(
        amounts.T, columns=pd.MultiIndex.from_arrays([names[firsts], names[seconds]])
    )


def neighbor_table(
    shares: Iterator[tuple[NDArray, NDArray]], places: NDArray, labels: NDArray, n_listed: int
) -> tuple[pd.DataFrame, NDArray]:
    """The training rows that count most for each row, and what the others add up to."""
    rows = []
    listed = []
    contributions = []
    others = []
    for i, (speakers, amounts) in enumerate(shares):
        _, firsts, merged = np.unique(places[speakers], return_index=True, return_inverse=True)
        totals = np.bincount(merged, amounts)
        most = np.argsort(-np.abs(totals), kind="stable")[:n_listed]
        rows.append(np.full(len(most), i))
        listed.append(speakers[firsts[most]])
        contributions.append(totals[most])
        others.append(totals.sum() - totals[most].sum())
    speakers = np.concatenate(listed)
    table = {
        "row": np.concatenate(rows),
        "training_row": places[speakers],
        "label": labels[speakers],
        "contribution": np.concatenate(contributions),
    }
    return pd.DataFrame(table), np.array(others)
