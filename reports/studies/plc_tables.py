"""The PLC paper's tables beside ours. Both sides always cover the same datasets."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from plc.reports import published
from plc.reports.comparison import Comparison
from plc.reports.document import Block, Cell, Paragraph, Table
from plc.reports.sections.across import pairs_data
from plc.reports.sections.materials import class_shares
from plc.reports.sections.per_dataset import MARKS, by_dataset
from plc.reports.studies.plc_claims import speed_ups
from plc.reports.wording import number, p_value, record, signed, significant, with_error


def datasets_table(datasets: pd.DataFrame, c: Comparison) -> Table:
    paper = published.table("plc_table1").set_index("dataset")
    data = datasets.set_index("dataset")[["n_features", "n_rows", "class_counts"]]
    data = data.loc[c.grid.datasets].join(paper.add_prefix("published_"), how="inner")
    shown = {}
    for group, ours, theirs in (
        ("Attributes", "n_features", "n_attributes"),
        ("Patterns", "n_rows", "n_patterns"),
    ):
        difference = data[ours] - data[f"published_{theirs}"]
        data[f"{ours}_difference"] = difference
        shown[group, "Ours"] = data[ours].astype(str)
        shown[group, "Paper"] = data[f"published_{theirs}"].astype(str)
        shown[group, "Diff."] = difference.map(lambda value: signed(value, 0))
    fractions = data[["published_class1_fraction", "published_class2_fraction"]]
    larger = data["class_counts"].map(lambda counts: max(counts) / sum(counts))
    shown["Class shares", "Ours"] = data["class_counts"].map(class_shares)
    shown["Class shares", "Paper"] = fractions.apply(class_shares, axis=1)
    shown["Class shares", "Diff."] = (larger.round(2) - fractions.max(axis=1)).map(signed)
    has_heart = not data.index.intersection(["spect", "statlog_heart"]).empty
    swapped = "The paper swaps the names of the two heart datasets. " if has_heart else ""
    return Table(
        "table1",
        f"The size of {c.scope(data.index)}, beside the paper's Table 1.",
        pd.DataFrame(shown)
        .rename_axis("Dataset")
        .set_index(data["published_paper_name"].rename("Paper's name"), append=True),
        data.reset_index(),
        f"{swapped}The larger class comes first.",
    )


def cells(ours: Comparison, paper: Comparison) -> pd.DataFrame:
    """Each cell of Table 2 that we have, in percent, beside the published one."""
    frames = {
        "ours": ours.grid.means,
        "standard_error": ours.grid.plain_errors,
        "published": paper.grid.means,
        "published_error": paper.grid.plain_errors,
    }
    data = 100 * pd.DataFrame({name: frame.stack() for name, frame in frames.items()})
    data = data.dropna(subset=["ours", "published"])
    data["difference"] = data["ours"] - data["published"]
    data["difference_error"] = np.hypot(data["standard_error"], data["published_error"])
    data["differs"] = (
        data["difference"].abs() > stats.norm.isf(ours.alpha / 2) * data["difference_error"]
    )
    return data


def cells_table(data: pd.DataFrame, c: Comparison) -> Table:
    def estimates(value: str, error: str) -> list[str]:
        return [with_error(number(v), e) for v, e in zip(data[value], data[error], strict=True)]

    differences = [
        Cell(with_error(signed(row.difference), row.difference_error), row.differs)
        for row in data.itertuples()
    ]
    sides = {
        "Ours": estimates("ours", "standard_error"),
        "Paper": estimates("published", "published_error"),
        "Diff.": differences,
    }
    wide = {side: by_dataset(pd.Series(texts, data.index), c) for side, texts in sides.items()}
    shown = pd.concat(wide, names=[""]).swaplevel().loc[wide["Ours"].index]
    distances = data["difference"].abs().groupby("method")
    for name in "median", "mean":
        shown.loc[("Distance", name.capitalize()), :] = distances.agg(name).map(number)
    return Table(
        "table2_published",
        f"Table 2 cell by cell on {c.scope(wide['Ours'].index)}: accuracy (%) ± standard error.",
        shown,
        data.reset_index(),
        f"Bold: more than the choice of splits explains, at α = {c.alpha:g}. Distance is the "
        "absolute difference.",
    )


def marks(c: Comparison) -> Iterator[Block]:
    """The published significance marks, ours by the same test, and ours by the corrected one."""
    tests = {test: c.per_dataset(test) for test in ("paired", "corrected")}
    if any(table.empty for table in tests.values()):
        return
    paper = published.table("plc_table2").set_index(["dataset", "method"])["mark"]
    data = pd.DataFrame({test: table["decision"] for test, table in tests.items()}).dropna()
    codes = paper.reindex(data.index).map({"plc_better": 1, "plc_worse": -1})
    data = data.assign(published=codes.fillna(0))[["published", *tests]].astype(int)
    marked = data[data["published"] != 0]
    again = marked.eq(marked["published"], axis=0).sum()
    yield Paragraph(
        f"The paper marks {len(marked)} of these {len(data)} comparisons as significant. Its "
        f"paired t-test gives {again['paired']} of those marks again on our splits, and "
        f"{(data['paired'] != 0).sum()} marks in all. That test ignores the overlap of the splits "
        f"and finds too much: {(data['corrected'] != 0).sum()} of our marks survive the corrected "
        f"test, {again['corrected']} of them among the paper's."
    )
    glyphs = data.map(lambda decision: MARKS.get(decision, ""))
    shown = pd.concat({side: by_dataset(glyphs[side], c) for side in data}, axis=1).swaplevel(
        axis=1
    )
    shown = shown[c.rivals].rename(
        columns={"published": "P", "paired": "T", "corrected": "C"}, level=1
    )
    yield Table(
        "marks",
        f"Which significance marks survive, on {c.scope(shown.index)}.",
        shown,
        data.reset_index(),
        "P: published. T: ours, by the paired t-test. C: ours, by the corrected resampled t-test. "
        "• PLC is significantly better, ◦ significantly worse.",
    )


def pairs_tables(ours: Comparison, paper: Comparison) -> Iterator[Table]:
    """Table 3. The published side is as printed if we cover it all, and else from Table 2."""
    means = paper.ranking["mean"] * 100
    theirs = paper.pairs
    source = "The paper's side is recomputed from its Table 2 on these datasets."
    if ours.means.count().min() == len(published.table("plc_table1")):
        means = published.table("plc_table3_means").set_index("method")["mean_accuracy"]
        printed = published.table("plc_table3_pairs").set_index(["row_method", "col_method"])
        theirs = printed.rename(columns={"geometric_error_ratio": "error_ratio"})
        source = "The paper's side is as printed."
    data = pd.DataFrame({"ours": 100 * ours.ranking["mean"], "published": means}).loc[ours.methods]
    data["difference"] = data["ours"] - data["published"]
    shown = {"Ours": data["ours"].map(number), "Paper": data["published"].map(number)}
    shown = pd.DataFrame({**shown, "Diff.": data["difference"].map(signed)}).T
    caption = f"Table 3's mean accuracy (%) over {ours.scope()}, ours and the paper's."
    yield Table("table3_means", caption, shown, data.rename_axis("method").reset_index(), source)

    measures = ["error_ratio", "wins", "ties", "losses", "sign_p"]
    index = pd.MultiIndex.from_tuples(
        [pair for pair in pairs_data(paper).index if pair in ours.pairs.index],
        names=["method", "rival"],
    )
    sides = {
        "Ours": ours.pairs.loc[index, measures],
        "Paper": theirs.loc[list(index), measures].set_axis(index),
    }
    difference = sides["Ours"] - sides["Paper"]
    columns = {
        **{("Error ratio", k): t["error_ratio"].map("{:.3f}".format) for k, t in sides.items()},
        ("Error ratio", "Diff."): difference["error_ratio"].map(lambda value: signed(value, 3)),
        **{("Win-tie-loss", k): t.apply(record, axis=1) for k, t in sides.items()},
        ("Win-tie-loss", "Diff. in wins"): difference["wins"].map(lambda value: signed(value, 0)),
        **{("Sign test p", k): t["sign_p"].map(p_value) for k, t in sides.items()},
    }
    own = paper.pairs.loc[index]
    for pair in index[(own[measures[1:4]] != sides["Paper"][measures[1:4]]).any(axis=1)]:
        source += (
            f" For {pair[0]} against {pair[1]}, the paper's own Table 2 gives "
            f"{record(own.loc[pair])}, p = {p_value(own['sign_p'][pair])}."
        )
    data = sides["Ours"].join(
        [sides["Paper"].add_prefix("published_"), difference.add_suffix("_difference")]
    )
    yield Table(
        "table3_published",
        f"Table 3 pair by pair on {ours.scope()}, ours and the paper's.",
        pd.DataFrame(columns).rename_axis(["Method", "Against"]),
        data.reset_index(),
        source,
    )


def times_table(c: Comparison) -> Iterator[Table]:
    data = speed_ups(c).dropna()
    if data.empty:
        return
    for method in "GPCo", "PLC":
        data["quotient", method] = data["published", method] / data["ours", method]
    scope = c.scope(data.index)
    data.loc["Geometric mean"] = np.exp(np.log(data).mean())
    shown = data.map(significant).rename_axis("Dataset")
    groups = {"ours": "Ours", "published": "Paper", "quotient": "Paper over ours"}
    yield Table(
        "table4",
        f"CPU seconds to fit and predict one split on {scope}, beside the paper's Table 4.",
        shown.rename(columns=groups, level=0),
        data.set_axis(data.columns.map("_".join), axis=1).reset_index(),
        "The programs and machines differ, so only the ratio of GPCo to PLC carries over. The "
        "paper does not say whether its times are for one split or all.",
    )
