"""A dataset's YAML file: where its table comes from, and what is done to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.csv

from plc._wording import count
from plc.datasets.formats import read_file
from plc.datasets.formats.frames import read_frame
from plc.datasets.formats.heading import Expected
from plc.datasets.formats.raw import RawTable
from plc.datasets.generators import generate
from plc.datasets.record import Dataset
from plc.datasets.schema.assemble import assemble, widened
from plc.datasets.schema.categories import CategoryReading, RankReading
from plc.datasets.schema.roles import NO_GROUPS, Roles
from plc.datasets.schema.tidy import named, tidied
from plc.datasets.sources import openml
from plc.datasets.sources.download import Downloads, Unavailable, download
from plc.datasets.sources.folders import withheld_columns

_SOURCES = ("path", "openml", "task", "url", "bundled", "generator")
_BUNDLED = Path(__file__).parents[1] / "tables"


@dataclass(frozen=True, kw_only=True)
class Recipe(Roles):
    """One source, the columns' roles, and the steps that give the table of a paper."""

    path: str | None = None
    openml: int | None = None
    task: int | None = None  # of OpenML: a dataset, its label and its splits
    url: str | None = None
    bundled: str | None = None
    generator: str | None = None
    params: dict[str, Any] = field(default_factory=dict)  # the generator's
    test_path: str | None = None  # a second labelled file, to be tested on
    sheet: str | None = None
    encoding: str | None = None
    file: str | None = None  # a file of this name in `data_dir` replaces the download
    optional: bool = False  # a study goes on without it if the download fails
    complete_rows: bool = False
    numeric: Sequence[str] = ()  # numbers, although declared nominal
    ordinal: Sequence[str] | str | None = None  # text becomes 1..k in this order, or "alphabetical"
    digest: str | None = None  # of the finished table, as mirrors differ in line ends
    source: str | None = None
    credit: str = ""
    cite: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(getattr(self, key) is not None for key in _SOURCES) != 1:
            raise ValueError(f"a dataset needs exactly one of {', '.join(_SOURCES)}")

    @property
    def is_fixed(self) -> bool:
        """Whether it stands for a published table, whose columns and rows are not to be judged."""
        return bool(self.bundled or self.generator or self.digest)


def load(
    recipe: Recipe,
    downloads: Downloads | None = None,
    data_dir: str | None = None,
    seed: int = 0,
    max_rows: int | None = None,
) -> Dataset:
    """Follow a recipe. Raises `Unavailable` if it needs a download that fails.

    `max_rows` gives the dataset's `sample`, with less memory than taking it afterwards.
    """
    try:
        dataset = _whole(recipe, downloads or Downloads(), data_dir, seed)
        return widened(dataset.sample(max_rows, seed))
    except MemoryError:
        raise ValueError("the table does not fit in memory; save a sample of its rows") from None


def _whole(recipe: Recipe, downloads: Downloads, data_dir: str | None, seed: int) -> Dataset:
    supplied = Path(data_dir, recipe.file).expanduser() if data_dir and recipe.file else None
    if recipe.generator is not None:
        if recipe.fold or recipe.time or recipe.test_path:
            raise ValueError("generated data has no column of folds or times, and no test file")
        dataset = generate(recipe.generator, recipe.params, seed).in_canonical_order()
        return _credited(dataset, recipe, "generated")
    if recipe.bundled is not None:
        path = _BUNDLED / recipe.bundled
        return _from_table(read_frame(pyarrow.csv.read_csv(path)), recipe, path)
    if recipe.path is not None:
        return _from_file(Path(recipe.path).expanduser(), recipe)
    if supplied is not None and supplied.exists():
        return _from_file(supplied, recipe)
    if recipe.task is not None:
        return _from_task(recipe.task, recipe, downloads)
    if recipe.openml is not None:
        return _from_openml(recipe.openml, recipe, downloads)[0]
    return _from_url(str(recipe.url), recipe, downloads)


def _from_task(number: int, recipe: Recipe, downloads: Downloads) -> Dataset:
    task = openml.fetch_task(number, downloads)
    if not task.is_classification:
        raise ValueError(f"OpenML's task {number} is no classification task")
    recipe = replace(recipe, target=recipe.target or task.target)
    dataset, n_rows = _from_openml(task.dataset, recipe, downloads)
    splits = openml.fetch_splits(task, n_rows, downloads)
    source = recipe.source or f"{dataset.source}, task {number}"
    return replace(dataset, task_splits=splits[dataset.rows], source=source)


def _from_openml(number: int, recipe: Recipe, downloads: Downloads) -> tuple[Dataset, int]:
    """Return the dataset, and the number of rows that OpenML's table has."""
    description = openml.fetch_description(number, downloads)
    table = openml.fetch_table(number, description, downloads)
    recipe = replace(
        recipe,
        source=recipe.source or f"OpenML {number} ({description.name})",
        credit=recipe.credit or description.creator,
        cite=recipe.cite or ["openml"],
    )
    return _from_table(table, recipe, f"OpenML {number}"), len(table.frame)


def _from_url(url: str, recipe: Recipe, downloads: Downloads) -> Dataset:
    path = downloads.cached(url)
    was_cached = path.exists()
    if not was_cached:
        download(url, path, downloads)
    try:
        return _from_file(path, replace(recipe, source=recipe.source or url))
    except ValueError as error:
        path.unlink(missing_ok=True)
        if was_cached:
            return _from_url(url, recipe, downloads)
        raise Unavailable(f"{url} did not serve the expected table: {error}") from error


def _from_file(path: Path, recipe: Recipe) -> Dataset:
    table = read_file(path, recipe.sheet, recipe.encoding)
    if recipe.target is None and recipe.path is not None:
        table = replace(table, set_apart=(*table.set_apart, *withheld_columns(path)))
    return _from_table(table, recipe, path)


def _from_table(table: RawTable, recipe: Recipe, origin: Path | str) -> Dataset:
    try:
        dataset = _prepared(table, recipe)
    except ValueError as error:
        raise ValueError(f"{origin}: {error}") from error
    if recipe.digest is not None and not dataset.digest.startswith(recipe.digest):
        raise ValueError(f"{origin} is not the expected table: its digest is {dataset.digest[:16]}")
    return _credited(dataset, recipe, Path(origin).name)


def _prepared(table: RawTable, recipe: Recipe) -> Dataset:
    for name in table.frame.columns.intersection(list(recipe.numeric)):
        table.frame[name] = pd.to_numeric(table.frame[name].astype(object), errors="coerce")
    if recipe.is_fixed:
        headings = [name for name in named(table).frame if name not in table.ignored]
        recipe = replace(recipe, keep=headings, groups=recipe.groups or NO_GROUPS)
    test = None
    if recipe.test_path is not None:
        expected = Expected(tuple(tidied(table).frame.columns), table.has_header)
        test = read_file(Path(recipe.test_path), recipe.sheet, recipe.encoding, expected)

    dataset = assemble(table, recipe, test, has_own_splits=recipe.task is not None)
    if recipe.complete_rows:
        dataset = _complete_rows(dataset)
    if recipe.ordinal is not None:
        dataset = _ranked(dataset, recipe.ordinal)
    return dataset


def _complete_rows(dataset: Dataset) -> Dataset:
    has_gap = np.isnan(dataset.X).any(axis=1)
    if not has_gap.any():
        return dataset
    note = f"left out {count(has_gap.sum(), 'incomplete row')}"
    return replace(dataset.take(~has_gap), notes=(*dataset.notes, note)).in_canonical_order()


def _ranked(dataset: Dataset, ordinal: Sequence[str] | str) -> Dataset:
    """Turn each text column into the numbers 1 to k."""
    assert dataset.schema is not None
    X = dataset.X.astype(float)
    readings = dict(dataset.schema.readings)
    for position, (name, reading) in enumerate(readings.items()):
        if not isinstance(reading, CategoryReading):
            continue
        used = [level for code, level in enumerate(reading.levels) if code in X[:, position]]
        order = used if ordinal == "alphabetical" else [str(level) for level in ordinal]
        if unknown := [level for level in used if level not in order]:
            raise ValueError(f"column {name!r} has {unknown[0]!r}, which `ordinal` leaves out")
        ranks = [order.index(level) + 1 if level in order else np.nan for level in reading.levels]
        ranking = RankReading(reading, tuple(ranks))
        readings[name] = ranking
        X[:, position] = ranking.of_codes(X[:, position])
    schema = replace(dataset.schema, readings=readings)
    return replace(dataset, X=X, levels={}, schema=schema).in_canonical_order()


def _credited(dataset: Dataset, recipe: Recipe, source: str) -> Dataset:
    source = recipe.source or source
    return replace(dataset, source=source, credit=recipe.credit, cite=tuple(recipe.cite))
