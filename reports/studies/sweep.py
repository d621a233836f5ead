"""The report on a sweep: its points in one table and one figure."""

import re
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from plc._wording import count, listing
from plc.reports.comparison import Comparison
from plc.reports.document import Block, Document, Paragraph, Table
from plc.reports.metrics import Metric
from plc.reports.results import ReportSettings, Results
from plc.reports.sections import curves
from plc.reports.statistics import ROUNDING
from plc.reports.wording import capital

Point = tuple[Mapping[str, str], Results]  # the swept values, and what came of them


def document(points: Sequence[Point], settings: ReportSettings) -> Document:
    keys = list(points[0][0])
    title = f"A sweep over {listing(keys)}"
    frames = []
    for values, results in points:
        unreferenced = ReportSettings(metric=settings.metric, direction=settings.direction)
        c = Comparison(results.at_full_size(), unreferenced)
        frames.append(curves.means(c).assign(**{f"={key}": values[key] for key in keys}))
    columns = [f"={key}" for key in keys]  # marked, since a key may be called "dataset"
    data = pd.concat(frames, ignore_index=True).dropna(subset="mean")
    if data.empty:
        return Document(title, ["No point of the sweep has a result."], [])
    metric = c.metric
    n_datasets = data["dataset"].nunique()
    overall = data if n_datasets == 1 else curves.over_datasets(data, [*columns, "method"])

    cells = overall.assign(cell=curves.shown_means(overall, metric))
    shown = cells.groupby([*columns, "method"], sort=False)["cell"].first().unstack(sort=False)
    scope = data["dataset"].iloc[0] if n_datasets == 1 else count(n_datasets, "dataset")
    averaged = curves.errors_clause(overall) if n_datasets == 1 else ", in the mean"
    along = max(columns, key=lambda column: data[column].nunique())
    others = [column for column in columns if column != along]
    lines = data[["method", *others]].agg(", ".join, axis=1)
    setting = re.sub(r"^methods\.(\w+)\.(.+)", r"\2 of \1", along[1:])
    blocks: list[Block] = [
        Table(
            "sweep",
            f"{capital(metric.heading)} on {scope} at each point of the sweep{averaged}.",
            shown.rename_axis(index=keys, columns=None),
            data.rename(columns={"mean": metric.name, **dict(zip(columns, keys, strict=True))}),
        ),
        curves.figure(
            "sweep",
            f"{capital(metric.label)} against {setting}",
            data.assign(x=data[along], line=lines),
            setting,
            metric,
        ),
        Paragraph(
            "The best point was picked on the test rows, so its score flatters it. To report a "
            "tuned score, give the method a grid or a search."
        ),
    ]
    return Document(title, list(_answer(overall, columns, metric, scope)), blocks)


def _answer(overall: pd.DataFrame, columns: list[str], metric: Metric, scope: str) -> Iterator[str]:
    def place(row: pd.Series) -> str:
        return ", ".join(f"{column[1:]}={row[column]}" for column in columns)

    unchanged = []
    for method, rows in overall.groupby("method", sort=False):
        ordered = rows.sort_values("mean", ascending=metric.sign > 0, kind="stable")
        worst = ordered.iloc[0]
        best = ordered.iloc[-1]
        if abs(best["mean"] - worst["mean"]) < ROUNDING:
            unchanged.append(str(method))
            continue
        yield (
            f"On {scope}, the {metric.label} of {method} runs from {metric.show(worst['mean'])} "
            f"at {place(worst)} to {metric.show(best['mean'])} at {place(best)}."
        )
    if unchanged:
        yield f"The sweep does not change the {metric.label} of {listing(unchanged, most=6)}."
