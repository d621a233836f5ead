"""The methods paragraph: what was done, complete and fit to print."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd

from plc._wording import count, listing
from plc.reports.bibliography import Reference, references
from plc.reports.comparison import TEST_NAMES, Comparison
from plc.reports.document import CitedParagraph
from plc.reports.results import Results
from plc.reports.sections.per_dataset import equivalence

Part = str | Sequence[Reference]

_SCALED = {"minmax": "scaled to [0, 1]", "standard": "standardised", "none": "not scaled"}
_MOST_NAMES = 8


def methods_paragraph(
    results: Results, c: Comparison, tests: Sequence[str], across: bool, corrected: bool
) -> CitedParagraph:
    """`tests` are the report's t-tests. The flags say if it tests across datasets, and if it
    corrects the best method's score."""
    parts = [*_subject(results, c)]
    if "protocol_text" in results.provenance:
        parts.append(f" {results.provenance['protocol_text']}")
    if results.datasets is not None and "target" in results.datasets:
        parts += _data(results.datasets, c)
    if results.methods is not None and "search" in results.methods:
        parts += _preparation(results.methods, results.datasets)
        parts += _tuning(results)
    if c.rivals:
        parts += _tests(c, tests, across and c.several_datasets)
    if corrected and len(c.contenders) > 1:
        parts += [" The best method's score was corrected for its selection by the bootstrap"]
        parts += [references(["tsamardinos2018"]), "."]
    parts += _software(results)
    return CitedParagraph([part for part in parts if part])


def _subject(results: Results, c: Comparison) -> Iterator[Part]:
    names = list(results.scores["method"].unique())
    cited = _citations(results.methods)
    yield "We compared " if len(names) > 1 else "We evaluated "
    for i, name in enumerate(names):
        is_last = i == len(names) - 1
        if i > 0:
            yield " and " if is_last else ", "
        yield name
        if is_last or cited.get(name) != cited.get(names[i + 1]):
            yield cited.get(name, [])
    yield f" by {c.metric.label} on {count(len(c.grid.datasets), 'dataset')}"
    yield list(dict.fromkeys(ref for refs in _citations(results.datasets).values() for ref in refs))
    yield "."


def _citations(frame: pd.DataFrame | None) -> dict[str, list[Reference]]:
    if frame is None or "cite" not in frame:
        return {}
    names = frame["method" if "method" in frame else "dataset"]
    return {name: references(keys or ()) for name, keys in zip(names, frame["cite"], strict=True)}


def _by_phrase(frame: pd.DataFrame, phrase: Callable[[Any], str]) -> dict[str, list[str]]:
    """The names in a frame's first column, under what is to be said of each, if anything."""
    names = defaultdict(list)
    for row in frame.itertuples(index=False):
        if text := phrase(row):
            names[text].append(row[0])
    return names


def _where(names: list[str], n_all: int, word: str) -> str:
    """Nothing needs to be named if it is said of all."""
    return "" if len(names) == n_all else f" {word} {listing(names, most=_MOST_NAMES)}"


def _data(datasets: pd.DataFrame, c: Comparison) -> Iterator[str]:
    n = len(datasets)
    if len(cut := datasets[datasets["sampled_from"] > 0]):
        which = listing(cut["dataset"], most=_MOST_NAMES)
        yield f" We cut {which} to a stratified random sample of {cut['n_rows'].max():,} rows."
    if len(fresh := list(datasets["dataset"][datasets["redrawn"]])):
        yield f" For each split, {listing(fresh)} {_was(fresh)} drawn afresh and then stratified."

    def grouping(row: Any) -> str:
        if pd.isna(row.groups):
            return ""
        if row.groups_divided:
            return f"The given splits put some rows with the same {row.groups} on both sides"
        return f"Rows with the same {row.groups} stayed on one side of every split"

    for text, names in _by_phrase(datasets, grouping).items():
        yield f" {text}{_where(names, n, 'of')}."

    def positive(row: Any) -> str:
        if pd.isna(row.positive):
            return "averaged over the classes"
        return f"for the class {row.positive}"

    if c.metric.about_positive:
        phrases = _by_phrase(datasets, positive).items()
        clauses = [f"{text}{_where(names, n, 'in')}" for text, names in phrases]
        yield f" We took {c.metric.label} {'; '.join(clauses)}."


def _was(names: Sequence[str]) -> str:
    return "was" if len(names) == 1 else "were"


def _preparation(methods: pd.DataFrame, datasets: Any) -> Iterator[str]:
    def scaled(row: Any) -> str:
        return _SCALED.get(row.scaling, "")

    def filled(row: Any) -> str:
        imputes = row.impute and row.encoding == "onehot"
        return "replaced by the median" if imputes else "left missing"

    def encoded(row: Any) -> str:
        if row.encoding == "native":
            return "passed on as categories"
        return "one-hot encoded (at most 100 values each)"

    prepared = methods[methods["scaling"] != "raw"]
    steps = {"Numeric columns": scaled}
    if datasets["n_missing"].any():
        steps["Missing numbers"] = filled
    if datasets["n_text"].any():
        steps["Text columns"] = encoded
    for subject, phrase in steps.items() if len(prepared) else ():
        phrases = _by_phrase(prepared, phrase).items()
        clauses = [f"{text}{_where(names, len(methods), 'for')}" for text, names in phrases]
        yield f" {subject} were {'; '.join(clauses)}."
    if raw := list(methods["method"][methods["scaling"] == "raw"]):
        yield f" The table was passed to {listing(raw)} as it was read."
    if (methods["scaling"] != "none").any() or len(steps) > 1:
        yield " All preparation was fitted on training rows alone."


def _tuning(results: Results) -> Iterator[str]:
    assert results.methods is not None
    n_folds = results.provenance["inner_folds"]

    def how(row: Any) -> str:
        if row.search == "random":
            return f"by random search with {count(row.trials, 'trial')}"
        if row.search == "grid":
            return f"over a grid of {count(row.trials, 'candidate')}"
        return "by its own search" if row.search else ""

    tuned = results.methods[results.methods["search"] != ""]
    for metric, methods in tuned.groupby("tuned_for", sort=False):
        clauses = [
            f"{listing(names)} {text if len(names) == 1 else _of_several(text)}"
            for text, names in _by_phrase(methods, how).items()
        ]
        own_folds = {str(row.get("cv", n_folds)) for row in methods["params"]}
        folds = f"{n_folds}-fold " if own_folds == {str(n_folds)} else ""
        yield (
            f" Within each training part, we tuned for {metric} by {folds}cross-validation: "
            f"{'; '.join(clauses)}."
        )
    if "approximation" in results.scores:
        found = results.scores.dropna(subset="approximation")
        for (method, text), cells in found.groupby(["method", "approximation"], sort=False):
            datasets = listing(cells["dataset"].unique(), most=_MOST_NAMES)
            yield f" On {datasets}, {method} was approximated: {text}."


def _of_several(text: str) -> str:
    return "by their own searches" if text == "by its own search" else f"{text} each"


def _tests(c: Comparison, tests: Sequence[str], across: bool) -> Iterator[Part]:
    tests = [test for test in TEST_NAMES if test in tests and len(c.per_dataset(test))]
    if tests:
        named = listing(dict.fromkeys(f"the {c.test_name(test)}" for test in tests))
        where = " On each dataset, we" if len(c.grid.datasets) > 1 else " We"
        yield f"{where} tested differences from {c.reference} with {named}"
        if "corrected" in tests and not c.resampled:
            yield references(["nadeau2003"])
            yield ", which allows approximately for the overlap of the splits"
            if fresh := [name for name in c.grid.datasets if name in c.grid.independent]:
                yield f"; the independent draws of {listing(fresh)} needed no correction"
        yield "."
    if across:
        friedman = "" if c.friedman is None else "Friedman's test and "
        yield f" Across datasets, we used {friedman}Wilcoxon's signed-rank test"
        yield references(["demsar2006", "benavoli2016"])
        yield " with Holm's step-down correction"
        yield references(["holm1979"])
        yield "."
    if tests or across:
        yield f" All tests were two-sided, at α = {c.alpha:g}. We also computed the posterior "
        yield "probabilities of better, equivalent and worse"
        yield references(["benavoli2017"])
        yield f". {equivalence(c)}"


def _software(results: Results) -> Iterator[Part]:
    provenance = results.provenance
    if "seed" in provenance:
        yield f" The random seed was {provenance['seed']}."
    if versions := provenance.get("versions"):
        names = {"python": "Python", "numpy": "NumPy", "scipy": "SciPy"}
        used = (f"{names.get(name, name)} {version}" for name, version in versions.items())
        yield f" We used {listing(used)}"
        yield references(["pedregosa2011"] if "scikit-learn" in versions else [])
        yield "."
    if hardware := provenance.get("hardware"):
        yield f" Times are CPU seconds on one thread ({hardware})."
