"""What a study was made of: its data, its methods, what went wrong, and a paragraph to cite."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from plc._wording import count, listing
from plc.reports.comparison import Comparison
from plc.reports.document import Block, Figure, Heading, Items, Paragraph, Table
from plc.reports.figures.regions import decision_regions
from plc.reports.results import Results
from plc.reports.sections.paragraph import methods_paragraph

_SET_BY_THE_HARNESS = ("random_state", "n_jobs", "verbose", "verbosity", "allow_writing_files")
_LONGEST_SETTINGS = 800  # characters: a third of a page


def gaps(results: Results) -> Iterator[Block]:
    """The datasets that could not be had, and the fits that failed, with the reasons."""
    scores = results.scores
    failed = scores[scores["status"] != "ok"] if "status" in scores else scores[:0]
    if results.missing or len(failed):
        yield Heading("What is missing")
    if results.missing:
        yield Items([f"{name}: {reason}" for name, reason in results.missing.items()])
    if len(failed):
        failed = failed.assign(error=failed.get("error", failed["status"]))
        reasons = failed["error"].replace("", None).fillna(failed["status"]).astype(str)
        groups = reasons.groupby([failed["method"], failed["dataset"]], sort=False)
        data = groups.agg(fits="size", reason="first")
        shown = pd.DataFrame(
            {"Fits": data["fits"].astype(str), "First reason": data["reason"].str[:200]}
        )
        caption = "Fits that failed or timed out. The method has no result on that dataset."
        shown = shown.rename_axis(["Method", "Dataset"])
        yield Table(
            "failures", caption, shown, data.reset_index(), prose=["First reason"], numbered=False
        )


def regions(results: Results) -> Iterator[Block]:
    if results.points is None or results.regions is None or results.regions.empty:
        return
    yield Heading("Decision regions")
    for i, (name, rows) in enumerate(results.regions.groupby("dataset", sort=False), 1):
        points = results.points[results.points["dataset"] == name]
        caption = f"What each method predicts after fitting the {len(points)} rows shown of {name}."
        yield Figure(f"regions_{i}", caption, partial(decision_regions, points, rows))


def class_shares(counts: Iterable[float]) -> str:
    shares = sorted(counts, reverse=True)
    if len(shares) > 4:
        return f"{len(shares)} classes"
    return "/".join(f"{share / sum(shares):.2f}" for share in shares)


def data_and_methods(
    results: Results,
    c: Comparison,
    tests: Sequence[str],
    across: bool = True,
    corrected: bool = False,
) -> Iterator[Block]:
    """The last three arguments are those of `methods_paragraph`."""
    if results.datasets is not None or results.methods is not None or results.notes:
        yield Heading("Data and methods")
    if results.datasets is not None and len(results.datasets):
        yield _datasets_table(results.datasets)
    if notes := [*results.notes, *_notes(results.datasets)]:
        yield Paragraph("What was left out, kept together or interpreted:")
        yield Items(notes)
    if results.methods is not None and len(results.methods):
        yield _methods_table(results.methods)
    if warned := list(_warnings(results.scores)):
        yield Items(warned)
    yield Heading("Methods paragraph")
    yield Paragraph("Ready to paste; methods.tex holds it with citations of references.bib.")
    yield methods_paragraph(results, c, tests, across, corrected)


def _datasets_table(data: pd.DataFrame) -> Table:
    shown = pd.DataFrame(
        {
            "Rows": data["n_rows"].map("{:,}".format),
            "Features": data["n_features"].map("{:,}".format),
            "Classes": data["class_counts"].map(class_shares),
            "Label": data.get("target"),
            "Positive class": data.get("positive"),
            "Source": data.get("source"),
            "Credit": data.get("credit"),
        }
    ).set_axis(pd.Index(data["dataset"], name="Dataset"))
    shown = shown.replace("", None).dropna(axis=1, how="all")
    return Table("datasets", "The datasets.", shown, data, prose=list(shown.columns[3:]))


def _notes(datasets: pd.DataFrame | None) -> Iterator[str]:
    if datasets is None or "notes" not in datasets:
        return
    for row in datasets.itertuples():
        notes = list(row.notes)
        if row.sometimes_untested:
            notes.append(
                f"some splits test no row of {listing(row.sometimes_untested, 'or', most=6)}; in "
                "means over classes, such a split takes that class's result from the others"
            )
        if notes:
            yield f"{row.dataset}: {'; '.join(notes)}."


def _methods_table(data: pd.DataFrame) -> Table:
    shown = pd.DataFrame(
        {
            "Estimator": data["estimator"].str.rpartition(".")[2],
            "Scaling": data["scaling"],
            "Settings": list(_settings(data)),
        }
    ).set_axis(pd.Index(data["method"], name="Method"))
    note = "Any other setting has its library's default, in the version that is named below."
    return Table("methods", "The methods.", shown, data, note, prose=list(shown))


def _settings(methods: pd.DataFrame) -> Iterator[str]:
    """Each method's parameters or, for a later use of one of our estimators, those that differ."""
    firsts: dict[str, Any] = {}
    for row in methods.itertuples():
        first = firsts.setdefault(row.estimator, row)
        space = getattr(row, "space", {})
        is_variant = first is not row and row.estimator.startswith("plc.")
        base = first.params if is_variant else {}
        fixed = [
            f"{name}={value}"
            for name, value in row.params.items()
            if name not in (*space, *_SET_BY_THE_HARNESS) and str(value) != str(base.get(name))
        ]
        parts = [f"as {first.method}"] if is_variant else []
        parts += [", ".join(fixed)] if fixed else []
        parts += [f"{name} tuned over {values['text']}" for name, values in space.items()]
        yield textwrap.shorten("; ".join(parts), _LONGEST_SETTINGS, placeholder=" …") or "defaults"


def _warnings(scores: pd.DataFrame) -> Iterator[str]:
    if "warning" not in scores:
        return
    for method, warnings in scores.groupby("method", sort=False)["warning"]:
        if warnings.notna().any():
            first = textwrap.shorten(str(warnings.dropna().iloc[0]), 160, placeholder=" …")
            yield f"{method} warned in {warnings.count()} of {count(len(warnings), 'fit')}: {first}"
