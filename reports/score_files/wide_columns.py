"""What each column of a wide table is about: a method or a dataset, and perhaps a metric."""

import re

import numpy as np
import pandas as pd

from plc.reports.score_files import notation, vocabulary
from plc.reports.score_files.score_file import ScoreFile
from plc.reports.score_files.vocabulary import (
    DEVIATIONS,
    KNOWN_METRICS,
    MEANS,
    RANKS,
    TESTING,
    VALUE,
)

_UNIT = re.compile(r"\s*(\(%\)|[↑↓])$")
_SAYS_MEAN = re.compile(rf"[\W_]+({'|'.join(sorted(MEANS | TESTING))})\W*$", re.IGNORECASE)
_SURE_WORDS = RANKS | {"std", "stdev", "stddev", "stderr", "deviation"}  # in no method's name


def without_counts(cells: pd.DataFrame) -> list[str]:
    """Leave out whole numbers that are unlike the scores, such as each dataset's size."""
    values = notation.read_cells(cells)
    whole = [name for name in values if (values[name].dropna() % 1 == 0).all()]
    whole = [name for name in whole if not _metric_and_name(name)]
    scores = values.drop(columns=whole)
    if scores.shape[1] < 2:
        return list(values)
    lowest = scores.min(axis=1)
    ceiling = next((top for top in (1, 100) if scores.max().max() <= top), np.inf)

    def is_count(column: pd.Series) -> bool:
        far_below = (column > 0) & (column < lowest / 2)
        return bool(column.max() > ceiling or (len(column) > 2 and far_below.mean() > 0.5))

    return [name for name in values if name not in whole or not is_count(values[name])]


def labels(file: ScoreFile, columns: list[str], across: str) -> dict[str, dict[str, str]]:
    """The method or dataset of each column, and its metric if all are headed like "svm AUC"."""
    columns = [name for name in columns if not _is_deviation(file, name, columns)]
    for name in columns:
        if f"{name}.1" in columns and not name[-1].isdigit():  # but v2 and v2.1 are two versions
            raise ValueError(f"The scores have two columns headed {name}.")

    pairs = {name: pair for name in columns if (pair := _metric_and_name(name))}
    if len(pairs) == len(columns) and "metric" not in file.table:
        return {name: {"metric": metric, across: own} for name, (metric, own) in pairs.items()}

    names = {heading: _UNIT.sub("", heading) for heading in columns}
    for heading, name in names.items():
        file.learn(VALUE, vocabulary.read_heading(heading.removeprefix(name)))
    if all(_SAYS_MEAN.search(name) for name in names.values()):
        names = {heading: _SAYS_MEAN.sub("", name) for heading, name in names.items()}
    return {heading: {across: name or heading} for heading, name in names.items()}


def _is_deviation(file: ScoreFile, heading: str, columns: list[str]) -> bool:
    """Beside "svm", "svm std" is its deviation. But "ResNet SE" has scores like ResNet's."""
    words = set(vocabulary.words(heading))
    stem = words - DEVIATIONS - RANKS
    if stem == words:
        return False
    owners = [name for name in columns if name != heading and stem <= set(vocabulary.words(name))]
    if not owners or words & _SURE_WORDS:
        return bool(owners)
    own, owners_value = notation.read_cells(file.table[[heading, owners[0]]]).median()
    return bool(own < owners_value / 2)


def _metric_and_name(heading: str) -> tuple[str, str] | None:
    """Split "svm accuracy (%)" or "auc_svm", taking as much for the metric as there is."""
    gaps = list(re.finditer(r"[\s_.:/(-]+", heading))
    options = [(heading[gap.end() :], heading[: gap.start()]) for gap in gaps]
    options += [(heading[: gap.start()], heading[gap.end() :]) for gap in reversed(gaps)]
    for metric, name in options:
        if vocabulary.words(name) and vocabulary.metric_name(metric) in KNOWN_METRICS:
            return metric, name if "(" in name else name.removesuffix(")")
    return None
