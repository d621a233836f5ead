"""Scores along a number: learning curves, and the parts that a sweep shares with them."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from plc._wording import count
from plc.reports.comparison import Comparison
from plc.reports.document import Block, Figure, Heading, Table
from plc.reports.figures.lines import curves
from plc.reports.metrics import Metric
from plc.reports.results import ReportSettings, Results
from plc.reports.wording import capital, number, with_error

MAX_PANELS = 12  # beyond, only the mean over the datasets is drawn
MEAN = "Mean over the datasets"


def learning_curves(results: Results, settings: ReportSettings) -> Iterator[Block]:
    sizes = results.train_sizes
    if len(sizes) < 2:
        return
    frames = []
    for size in sizes:
        c = Comparison(results.at_size(size), settings)
        n_train = c.grid.mean_of("n_train").stack(future_stack=True).to_numpy()
        frames.append(means(c).assign(train_size=size, n_train=n_train))
    data = pd.concat(frames, ignore_index=True).dropna(subset="mean")
    if data.empty:
        return
    shares = sizes[-1] <= 1
    x = data["train_size"] * 100 if shares else data["train_size"]
    labels = x.map(("{:g}%" if shares else "{:,.0f} rows").format)
    cells = data.assign(cell=shown_means(data, c.metric), size=labels)
    shown = cells.pivot(index=["dataset", "method"], columns="size", values="cell")
    order = pd.MultiIndex.from_frame(data[["dataset", "method"]].drop_duplicates())
    shown = shown.loc[order, labels.unique()].rename_axis(["Dataset", "Method"])
    quantity = capital(c.metric.heading)
    yield Heading("Learning curves")
    yield figure(
        "learning_curves",
        f"{capital(c.metric.label)} against the size of the training part, on the same test rows",
        data.assign(x=x, line=data["method"]),
        "Share of the training part (%)" if shares else "Training rows",
        c.metric,
    )
    caption = f"{quantity} by the size of the training part{errors_clause(data)}."
    yield Table("learning_curves", caption, shown, data.rename(columns={"mean": c.metric.name}))


def means(c: Comparison) -> pd.DataFrame:
    """A row for each dataset and method."""
    frames = {"mean": c.grid.means, "standard_error": c.standard_errors}
    columns = {name: frame.stack(future_stack=True) for name, frame in frames.items()}
    return pd.DataFrame(columns).rename_axis(["dataset", "method"]).reset_index()


def shown_means(data: pd.DataFrame, metric: Metric) -> list[str]:
    scaled = metric.scale * data[["mean", "standard_error"]].to_numpy()
    return [with_error(number(mean, metric.digits), error, metric.digits) for mean, error in scaled]


def errors_clause(data: pd.DataFrame) -> str:
    return ": mean ± standard error" if data["standard_error"].notna().any() else ""


def over_datasets(data: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The mean at each point, over the datasets that have a result at all of them."""
    n_results = data.groupby("dataset")["mean"].count()
    complete = data[data["dataset"].map(n_results) == n_results.max()]
    averaged = complete.groupby(keys, sort=False)["mean"].mean().reset_index()
    return averaged.assign(dataset=MEAN, standard_error=float("nan"))


def figure(name: str, subject: str, data: pd.DataFrame, x_label: str, metric: Metric) -> Figure:
    """`data` has a row per dataset, line and x."""
    n_datasets = data["dataset"].nunique()
    if n_datasets > MAX_PANELS:
        data = over_datasets(data, ["line", "x"])
        subject += f", in the mean over {count(n_datasets, 'dataset')}"
    points = pd.DataFrame(
        {
            "panel": data["dataset"],
            "line": data["line"],
            "x": data["x"],
            "mean": metric.scale * data["mean"],
            "error": metric.scale * data["standard_error"],
        }
    )
    bars = " Bars are ± one standard error." if points["error"].notna().any() else ""
    return Figure(
        name, f"{subject}.{bars}", partial(curves, points, x_label, capital(metric.heading))
    )
