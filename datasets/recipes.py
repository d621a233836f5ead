"""A dataset's YAML file: where its table comes from, and what is done to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.csv

from plc.datasets.download import Downloads, Unavailable, fetch_url
from plc.datasets.files import read_table
from plc.datasets.generators import generate
from plc.datasets.openml import fetch_dataset
from plc.datasets.record import Dataset
from plc.datasets.roles import Roles, from_frame

_SOURCES = ("path", "openml", "url", "bundled", "generator")


@dataclass(frozen=True, kw_only=True)
class Recipe(Roles):
    """One source, the columns' roles, and the steps that give the table of a paper."""

    path: str | None = None
    openml: int | None = None
    url: str | None = None
    bundled: str | None = None
    generator: str | None = None
    params: dict[str, Any] = field(default_factory=dict)  # the generator's
    sheet: str | None = None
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


def load(
    recipe: Recipe, downloads: Downloads | None = None, data_dir: str | None = None, seed: int = 0
) -> Dataset:
    """Follow a recipe. Raises `Unavailable` if it needs a download that fails."""
    downloads = downloads or Downloads()
    supplied = Path(data_dir, recipe.file).expanduser() if data_dir and recipe.file else None
    if recipe.generator is not None:
        dataset = generate(recipe.generator, recipe.params, seed).in_canonical_order()
        return _credited(dataset, recipe, "generated")
    if recipe.bundled is not None:
        return _from_file(Path(__file__).parent / "tables" / recipe.bundled, recipe, clean=True)
    if recipe.path is not None:
        return _from_file(Path(recipe.path).expanduser(), recipe)
    if supplied is not None and supplied.exists():
        return _from_file(supplied, recipe)
    if recipe.openml is not None:
        return _from_openml(recipe.openml, recipe, downloads)
    return _from_url(str(recipe.url), recipe, downloads)


def _from_openml(number: int, recipe: Recipe, downloads: Downloads) -> Dataset:
    path, about = fetch_dataset(number, downloads)
    recipe = replace(
        recipe,
        target=recipe.target or about["target"],
        ignore=list(dict.fromkeys([*about["ignore"], *recipe.ignore])),
        source=recipe.source or f"OpenML {number} ({about['name']})",
        credit=recipe.credit or about["creator"],
        cite=recipe.cite or ["openml"],
    )
    return _from_file(path, recipe)


def _from_url(url: str, recipe: Recipe, downloads: Downloads) -> Dataset:
    was_cached = downloads.cached(url).exists()
    path = fetch_url(url, downloads)
    try:
        return _from_file(path, replace(recipe, source=recipe.source or url))
    except ValueError as error:
        path.unlink(missing_ok=True)
        if was_cached:
            return _from_url(url, recipe, downloads)
        raise Unavailable(f"{url} did not serve the expected table: {error}") from error


def _from_file(path: Path, recipe: Recipe, clean: bool = False) -> Dataset:
    notes: list[str] = []
    if clean:
        frame = pyarrow.csv.read_csv(path).to_pandas()
    else:
        frame, notes = read_table(path, recipe.sheet)
    try:
        dataset = _prepare(frame, recipe, notes)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    if recipe.digest is not None and dataset.digest[: len(recipe.digest)] != recipe.digest:
        raise ValueError(f"{path} is not the expected table: its digest is {dataset.digest[:16]}")
    return _credited(dataset, recipe, path.name)


def _prepare(frame: pd.DataFrame, recipe: Recipe, notes: list[str]) -> Dataset:
    for name in frame.columns.intersection(list(recipe.numeric)):
        frame[name] = pd.to_numeric(frame[name].astype(object), errors="coerce")
    dataset = from_frame(frame, recipe, notes)
    if recipe.complete_rows and (holes := pd.isna(dataset.X).any(axis=1)).any():
        note = f"left out {holes.sum():,} incomplete rows"
        dataset = replace(dataset.take(~holes), notes=(*dataset.notes, note))
    if recipe.ordinal is not None:
        table = dataset.to_frame()
        for name in table.select_dtypes("category"):
            levels = table[name].cat.remove_unused_categories().cat.categories
            order = levels if recipe.ordinal == "alphabetical" else recipe.ordinal
            if unknown := levels.difference(order).tolist():
                raise ValueError(f"column {name!r} has {unknown[0]!r}, which `ordinal` leaves out")
            table[name] = table[name].astype(object).map({v: i for i, v in enumerate(order, 1)})
        dataset = replace(dataset, X=table.to_numpy(float), levels={})
    changed = recipe.complete_rows or recipe.ordinal is not None
    return dataset.in_canonical_order() if changed else dataset


def _credited(dataset: Dataset, recipe: Recipe, source: str) -> Dataset:
    source = recipe.source or source
    return replace(dataset, source=source, credit=recipe.credit, cite=tuple(recipe.cite))
