"""Where one method is right and wrong on one table, from its test predictions."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plc._wording import count
from plc.reports.document import Block, Cell, Figure, Paragraph, Table
from plc.reports.figures import roc
from plc.reports.held_out import HeldOut, interval
from plc.reports.metrics import METRICS
from plc.reports.tally import Tally, ratio
from plc.reports.wording import label, number, percent_with_ends

MAX_MATRIX_CLASSES = 12  # beyond, only the commonest confusions are listed
MAX_LISTED = 20
MAX_CURVES = 5  # more cannot be told apart
NEARLY_ALWAYS = 0.9
_CURVE_POINTS = 400  # finer than print
_CALIBRATION_BINS = 10
_ROWS_PER_BIN = 30  # with fewer, a bin's share is mostly noise
_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def intervals_note(held: HeldOut, alpha: float) -> str:
    return (
        f"In brackets: {100 * (1 - alpha):g}% intervals, from {held.n_resamples:,} resamples of "
        f"the {held.n_units:,} tested {held.unit_name}."
    )


def confusion(held: HeldOut, method: str) -> Table:
    names = np.array(held.class_names)
    pairs = pd.DataFrame({"truth": held.truth, "prediction": held.tallies[method].labels[0]})
    data = pairs.value_counts(sort=False).sort_index().rename("predictions").reset_index()
    tested = _rows_by_class(held)
    data["share_of_class"] = data["predictions"] / np.bincount(held.truth)[data["truth"]]
    data["rows"] = data["share_of_class"] * tested[data["truth"]]
    cells = [
        Cell(f"{row.rows:,.0f} ({100 * row.share_of_class:.1f}%)", row.truth == row.prediction)
        for row in data.itertuples()
    ]
    shown = data.assign(cell=cells)
    if len(names) <= MAX_MATRIX_CLASSES:
        caption = f"The confusion matrix of {method}: rows, and their share of the true class."
        grid = shown.pivot(index="truth", columns="prediction", values="cell")
        grid = grid.reindex(columns=range(len(names))).astype(object).fillna("0")
        grid.index = pd.Index(names[grid.index], name="True class")
        grid.columns = pd.MultiIndex.from_product([["Predicted"], names])
    else:
        caption = f"The commonest confusions of {method}: rows, and their share of the true class."
        wrong = shown[shown["truth"] != shown["prediction"]]
        wrong = (wrong if len(wrong) else shown).nlargest(MAX_LISTED, "rows")
        index = pd.Index(names[wrong["truth"]], name="True class")
        grid = pd.DataFrame({"Predicted": names[wrong["prediction"]], "Rows": list(wrong["cell"])})
        grid.index = index
    data = data.assign(truth=names[data["truth"]], prediction=names[data["prediction"]])
    repeated = len(held.rows) > tested.sum()
    note = (
        f"Averages over the splits, for the {tested.sum():,} rows that were tested."
        if repeated
        else ""
    )
    return Table("confusion", caption, grid, data, note)


def per_class(held: HeldOut, method: str, alpha: float) -> Table:
    labels = np.arange(len(held.class_names))
    predicted = held.tallies[method].labels[0, :, None] == labels
    data = _rates(held, held.truth[:, None] == labels, predicted, alpha)
    data.insert(0, "rows", _rows_by_class(held))
    data.index = pd.Index(held.class_names, name="class")
    shown = _shown_rates(data, ["sensitivity", "specificity", "precision", "f1"])
    shown.insert(0, "Rows", data["rows"].map("{:,}".format))
    return Table(
        "classes",
        f"The results of {method} for each class against the rest, in percent.",
        shown.rename_axis("Class"),
        data.reset_index(),
        intervals_note(held, alpha),
    )


def tradeoffs(held: HeldOut, methods: Sequence[str]) -> Iterator[Figure]:
    """With a positive class, the methods' curves for it; else the first method's for each class."""
    methods = [name for name in methods if held.tallies[name].scores is not None]
    present = np.bincount(held.truth, minlength=len(held.classes))
    positive = held.classes.positive
    if not methods or np.count_nonzero(present) < 2:
        return
    if positive is not None and present[positive]:
        curves = {name: _tradeoff(held.tallies[name], positive) for name in methods[:MAX_CURVES]}
        prevalence = present[positive] / present.sum()
        subject = f"for {held.class_names[positive]}"
    else:
        largest = [i for i in np.argsort(-present, kind="stable")[:MAX_CURVES] if present[i]]
        curves = {held.class_names[i]: _tradeoff(held.tallies[methods[0]], i) for i in largest}
        prevalence = None
        which = (
            "each class" if len(present) <= MAX_CURVES else f"the {len(largest)} largest classes"
        )
        subject = f"of {methods[0]}, for {which} against the rest"
    caption = (
        f"ROC and precision-recall curves {subject}, from all test predictions together. "
        "Thin and grey: guessing."
    )
    yield Figure("roc", caption, partial(roc.roc_and_precision, curves, prevalence))


def calibration(held: HeldOut, method: str, alpha: float) -> Iterator[Block]:
    tally = held.tallies[method]
    assert tally.probabilities is not None
    positive = held.classes.positive
    if positive is None:
        predicted = tally.probabilities[0].max(axis=1)
        happened = tally.probabilities[0].argmax(axis=1) == held.truth
        axes = "Probability of the likeliest class", "Share that is of that class"
    else:
        predicted = tally.probabilities[0, :, positive]
        happened = held.truth == positive
        name = label(held.class_names[positive], 20, lines=1)
        axes = f"Predicted probability of {name}", f"Share that is {name}"
    n_bins = np.clip(len(np.unique(held.rows)) // _ROWS_PER_BIN, 2, _CALIBRATION_BINS)
    edges = np.quantile(predicted, np.linspace(0, 1, n_bins + 1)[1:-1])
    bins = np.searchsorted(edges, predicted)
    members = bins[:, None] == np.unique(bins)
    sizes, resampled_sizes = held.totals(members)
    events, resampled_events = held.totals(members & happened[:, None])
    low, high = interval(ratio(resampled_events, resampled_sizes), alpha)
    data = pd.DataFrame(
        {
            "predicted": predicted @ members / sizes,
            "observed": events / sizes,
            "low": low,
            "high": high,
        }
    )
    error = METRICS["calibration_error"]
    caption = (
        f"Calibration of {method}, in {count(len(data), 'bin')} of about equal size, with "
        f"{100 * (1 - alpha):g}% intervals from resampling {held.unit_name}. Probabilities that "
        f"hold lie on the grey line. Over all test predictions together, the {error.label} is "
        f"{error.show(error.of(tally).item())}."
    )
    yield Figure("calibration", caption, partial(roc.calibration, data, *axes))


def thresholds(held: HeldOut, method: str, alpha: float) -> Table:
    positive = held.classes.positive
    probabilities = held.tallies[method].probabilities
    assert positive is not None
    assert probabilities is not None
    actual = held.truth == positive
    prevalence = float(f"{actual.mean():.2g}")
    levels = np.unique([prevalence, *_THRESHOLDS])
    flagged = probabilities[0, :, positive, None] >= levels
    data = _rates(held, actual[:, None], flagged, alpha)
    data.insert(0, "flagged", flagged.mean(axis=0))
    data.index = pd.Index(levels, name="threshold")
    shown = _shown_rates(data, ["sensitivity", "specificity", "precision", "npv"])
    shown.insert(0, "Called so", [number(100 * share, 1) for share in data["flagged"]])
    shown.index = pd.Index([f"{level:g}" for level in levels], name="Threshold")
    name = held.class_names[positive]
    return Table(
        "thresholds",
        f"Calling a row {name} when {method} gives that at least so high a probability, in "
        "percent.",
        shown,
        data.reset_index(),
        f"{prevalence:g} is the share of {name}. Precision is the positive predictive value, and "
        f"NPV the negative one. {intervals_note(held, alpha)} A threshold that is picked from "
        "this table will do a little worse on new rows.",
    )


def hard_rows(held: HeldOut, methods: Sequence[str]) -> Iterator[Block]:
    rows, first, row_of = np.unique(held.rows, return_index=True, return_inverse=True)
    truth = held.truth[first]
    votes = np.zeros((len(rows), len(held.classes)))
    for method in methods:
        np.add.at(votes, (row_of, held.tallies[method].labels[0]), 1)
    names = np.array(held.class_names)
    data = pd.DataFrame(
        {
            "row": rows,
            "truth": names[truth],
            "prediction": names[votes.argmax(axis=1)],
            "share_wrong": 1 - votes[np.arange(len(rows)), truth] / votes.sum(axis=1),
            "probability_of_truth": _mean_probability_of_truth(held, methods, row_of),
            "predictions": votes.sum(axis=1).astype(int),
        }
    )
    data = data[data["share_wrong"] >= NEARLY_ALWAYS]
    data = data.sort_values(["probability_of_truth", "share_wrong"], ascending=[True, False])
    whose = count(len(methods), "method")
    what = f"wrong in at least {NEARLY_ALWAYS:.0%} of the predictions of {whose}"
    if data.empty:
        yield Paragraph(f"No row is {what}.")
        return
    listed = data.head(MAX_LISTED)
    shown = pd.DataFrame(
        {
            "True class": listed["truth"],
            "Mostly predicted": listed["prediction"],
            "Wrong (%)": [number(100 * share, 0) for share in listed["share_wrong"]],
            "Probability of the true class": [number(p, 3) for p in listed["probability_of_truth"]],
        }
    ).set_axis(pd.Index(listed["row"].astype(str), name="Row"))
    more = f" The CSV file has all {len(data):,}." if len(data) > len(listed) else ""
    yield Table(
        "hard_rows",
        f"The rows that are {what}: {len(data):,} of the {len(rows):,} tested.",
        shown,
        data,
        "Row 0 is the first below the header. Such a row may have a wrong label, or differ from "
        f"the others in a way that no column shows.{more}",
    )


def _mean_probability_of_truth(held: HeldOut, methods: Sequence[str], row_of: NDArray) -> NDArray:
    given = [
        probabilities[0, np.arange(len(row_of)), held.truth]
        for method in methods
        if (probabilities := held.tallies[method].probabilities) is not None
    ]
    if not given:
        return np.full(row_of.max() + 1, np.nan)
    return np.bincount(row_of, np.mean(given, axis=0)) / np.bincount(row_of)


def _rows_by_class(held: HeldOut) -> NDArray:
    first = np.unique(held.rows, return_index=True)[1]
    return np.bincount(held.truth[first], minlength=len(held.classes))


def _rates(held: HeldOut, actual: NDArray, called: NDArray, alpha: float) -> pd.DataFrame:
    """A row for each column of calls: its rates, each with the ends of its interval."""
    outcomes = actual & called, ~actual & called, actual & ~called, ~actual & ~called
    totals = [held.totals(outcome) for outcome in outcomes]
    whole = _fractions(*(total for total, _ in totals))
    resampled = _fractions(*(draws for _, draws in totals))
    columns = {}
    for name, (top, bottom) in whole.items():
        low, high = interval(ratio(*resampled[name]), alpha)
        unseen = held.blind_spot(bottom, alpha)
        columns[name] = ratio(top, bottom)
        columns[f"{name}_low"] = np.minimum(low, 1 - unseen)
        columns[f"{name}_high"] = np.maximum(high, unseen)
    return pd.DataFrame(columns)


def _fractions(
    hits: NDArray, false_alarms: NDArray, misses: NDArray, rejections: NDArray
) -> dict[str, tuple[NDArray, NDArray]]:
    return {
        "sensitivity": (hits, hits + misses),
        "specificity": (rejections, rejections + false_alarms),
        "precision": (hits, hits + false_alarms),
        "npv": (rejections, rejections + misses),
        "f1": (hits, hits + (false_alarms + misses) / 2),
    }


def _shown_rates(data: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    shown = pd.DataFrame(index=data.index)
    for name in names:
        heading = name.upper() if name in ("f1", "npv") else name.capitalize()
        columns = data[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        shown[heading] = [percent_with_ends(*row) for row in columns]
    return shown


def _tradeoff(tally: Tally, label: int) -> roc.Tradeoff:
    ranking = tally.ranking(label)
    hits = ranking.positives.cumsum()
    false_alarms = ranking.negatives.cumsum()
    # Even steps along either axis, so that a rare class keeps its detail.
    steps = np.linspace(0, 1, _CURVE_POINTS // 2)
    kept = np.union1d(
        *(np.searchsorted(so_far, steps * so_far[-1]) for so_far in (hits, false_alarms))
    )
    precision = hits / (hits + false_alarms)
    return roc.Tradeoff(
        false_alarms[kept] / false_alarms[-1], hits[kept] / hits[-1], precision[kept]
    )
