"""What a study was made of: its data, its methods, what went wrong, and a paragraph to cite."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from plc.reports.bibliography import Reference, references
from plc.reports.comparison import Comparison
from plc.reports.document import Block, CitedParagraph, Figure, Heading, Items, Paragraph, Table
from plc.reports.figures.regions import decision_regions
from plc.reports.results import Results
from plc.reports.sections.answer import TEST_NAMES
from plc.reports.sections.per_dataset import equivalence
from plc.reports.wording import count, listing

Part = str | Sequence[Reference]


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
    results: Results, c: Comparison, tests: Sequence[str], across: bool = True
) -> Iterator[Block]:
    """`tests` are the report's t-tests, and `across` says if it tests across datasets."""
    if results.datasets is not None or results.methods is not None:
        yield Heading("Data and methods")
    if results.datasets is not None and len(data := results.datasets):
        shown = pd.DataFrame(
            {
                "Rows": data["n_rows"].map("{:,}".format),
                "Features": data["n_features"].map("{:,}".format),
                "Classes": data["class_counts"].map(class_shares),
                "Source": data.get("source"),
                "Credit": data.get("credit"),
            }
        ).set_axis(pd.Index(data["dataset"], name="Dataset"))
        shown = shown.replace("", None).dropna(axis=1, how="all")
        yield Table("datasets", "The datasets.", shown, data, prose=list(shown.columns[3:]))
    if results.methods is not None and len(data := results.methods):
        shown = pd.DataFrame(
            {
                "Estimator": data["estimator"].str.rpartition(".")[2],
                "Scaling": data["scaling"],
                "Settings": list(_settings(data)),
            }
        ).set_axis(pd.Index(data["method"], name="Method"))
        prose = ["Estimator", "Scaling", "Settings"]
        yield Table("methods", "The methods.", shown, data, prose=prose)
    yield Heading("Methods paragraph")
    yield Paragraph("Ready to paste; methods.tex holds it with citations of references.bib.")
    yield CitedParagraph([part for part in _paragraph(results, c, tests, across) if part])


def _settings(methods: pd.DataFrame) -> Iterator[str]:
    """Each method's parameters or, for an estimator's later uses, those that differ."""
    firsts: dict[str, Any] = {}
    for row in methods.itertuples():
        first = firsts.setdefault(row.estimator, row)
        base = {} if first is row else first.params
        changed = [f"{k}={v}" for k, v in row.params.items() if str(v) != str(base.get(k))]
        text = textwrap.shorten(", ".join(changed), 400, placeholder=" …")
        yield text or "defaults" if first is row else f"as {first.method}{text and '; '}{text}"


def _citations(frame: pd.DataFrame | None) -> dict[str, list[Reference]]:
    if frame is None or "cite" not in frame:
        return {}
    names = frame["method" if "method" in frame else "dataset"]
    return {name: references(keys or ()) for name, keys in zip(names, frame["cite"], strict=True)}


def _paragraph(
    results: Results, c: Comparison, tests: Sequence[str], across: bool
) -> Iterator[Part]:
    provenance, names = results.provenance, list(results.scores["method"].unique())
    cited = _citations(results.methods)
    yield "We compared " if len(names) > 1 else "We evaluated "
    for i, name in enumerate(names):
        yield ("" if i == 0 else " and " if i == len(names) - 1 else ", ") + name
        if i == len(names) - 1 or cited.get(name) != cited.get(names[i + 1]):
            yield cited.get(name, [])
    yield f" by {c.metric.label} on {count(len(c.grid.datasets), 'dataset')}"
    yield list(dict.fromkeys(ref for refs in _citations(results.datasets).values() for ref in refs))
    yield f". {provenance.get('protocol_text', '')}".rstrip()
    if c.rivals:
        yield from _tests(
            c, [test for test in tests if len(c.per_dataset(test))], across and c.several_datasets
        )
    if "seed" in provenance:
        yield f" The random seed was {provenance['seed']}."
    if versions := provenance.get("versions"):
        yield f" We used {listing(f'{name} {version}' for name, version in versions.items())}"
        yield references(["pedregosa2011"] * ("scikit-learn" in versions))
        yield f", on {provenance['hardware']}." if provenance.get("hardware") else "."


def _tests(c: Comparison, tests: Sequence[str], across: bool) -> Iterator[Part]:
    if tests:
        named = listing(f"the {name}" for test, name in TEST_NAMES.items() if test in tests)
        yield f" On each dataset, we tested differences from {c.reference} with {named}"
        if "corrected" in tests:
            yield references(["nadeau2003"])
            yield ", which allows approximately for the overlap of the splits"
            if fresh := [name for name in c.grid.datasets if name in c.grid.independent]:
                yield f"; the independent draws of {listing(fresh)} needed no correction"
        yield "."
    if across:
        yield " Across datasets, we used "
        yield "Friedman's test and " * (c.friedman is not None) + "Wilcoxon's signed-rank test"
        yield references(["demsar2006", "benavoli2016"])
        yield " with Holm's step-down correction"
        yield references(["holm1979"])
        yield "."
    if tests or across:
        yield f" All tests were two-sided, at α = {c.alpha:g}. We also computed the posterior "
        yield "probabilities of better, equivalent and worse"
        yield references(["benavoli2017"])
        yield f". {equivalence(c)}"
