"""Which way is better, as a wide table shows it: by its ranks, or by its bold type."""

import numpy as np
import pandas as pd

from plc.reports.score_files import notation, vocabulary
from plc.reports.score_files.score_file import ScoreFile
from plc.reports.score_files.vocabulary import MEANS, RANKS, VALUE

_AGREEMENT = 0.8  # with "higher is better", from -1 to 1; anything weaker shows nothing


def learn(file: ScoreFile, columns: list[str], rows: pd.Series) -> None:
    """Look at ranks in brackets, or else a row of mean ranks, or else bold type."""
    cells = file.table.loc[rows, columns]
    values = notation.read_cells(cells)
    ours = values.rank(axis=1, ascending=False)
    brackets = notation.read_cells(cells, "bracket")
    bold = notation.read_cells(cells, "bold")

    given = brackets.stack().dropna()
    could_be_ranks = given.between(1, len(columns)) & (given % 0.5 == 0)
    if len(given) == values.count().sum() and could_be_ranks.all():
        agreement = _correlation(ours, brackets)
    elif (mean_ranks := _row_of_ranks(file, columns)) is not None:
        agreement = _correlation(ours.mean(), mean_ranks)
    else:
        highest = (bold & values.eq(values.max(axis=1), axis=0)).sum().sum()
        lowest = (bold & values.eq(values.min(axis=1), axis=0)).sum().sum()
        agreement = (highest - lowest) / max(highest, lowest, 1)
    if abs(agreement) > _AGREEMENT:
        file.signs[VALUE] = int(np.sign(agreement))


def _row_of_ranks(file: ScoreFile, columns: list[str]) -> pd.Series | None:
    def names_ranks(label: str) -> bool:
        return set(vocabulary.words(label)) <= RANKS | MEANS and "rank" in label.lower()

    if "dataset" not in file.table:
        return None
    rows = file.table.loc[notation.where(file.table["dataset"], names_ranks), columns]
    return notation.read_cells(rows).iloc[0] if len(rows) else None


def _correlation(first: pd.DataFrame | pd.Series, second: pd.DataFrame | pd.Series) -> float:
    pairs = pd.DataFrame({"x": np.ravel(first), "y": np.ravel(second)}).dropna()
    return float(pairs.corr().iloc[0, 1])
