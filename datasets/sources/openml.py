"""Datasets, tasks and suites from OpenML's XML interface. Public data needs no key."""

import contextlib
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from plc.datasets.formats import read_file
from plc.datasets.formats.limits import check_cells
from plc.datasets.formats.raw import RawTable
from plc.datasets.schema.tidy import named
from plc.datasets.sources.download import (
    Downloads,
    PassingFailure,
    Unavailable,
    check_status,
    download,
    scratch_file,
    written_whole,
)

_DATABASE_BUSY = "107"  # OpenML's code for an overloaded database
_REFUSED = 412  # the status of all its errors, and of a file of splits that it failed to make
_CLASSIFICATION = "1"  # the id of the task type "Supervised Classification"


@dataclass(frozen=True)
class Description:
    """What OpenML says about a dataset."""

    name: str
    creator: str
    target: str | None
    ignore: tuple[str, ...]
    arff_url: str | None
    parquet_url: str | None
    md5: str | None  # of the ARFF file


@dataclass(frozen=True)
class OpenMLTask:
    number: int
    is_classification: bool
    dataset: int
    target: str | None
    splits_url: str | None
    n_splits: int | None


def fetch_suite(suite: int | str, downloads: Downloads, tasks: bool = False) -> list[int]:
    """Return the ids of a benchmark suite's datasets, or of its tasks."""
    root = _reply(f"study/{suite}", "study", downloads)
    return list(dict.fromkeys(map(int, _texts(root, "task_id" if tasks else "data_id"))))


def fetch_description(number: int, downloads: Downloads) -> Description:
    root = _reply(f"data/{number}", "data_set_description", downloads)
    ignore = [*_texts(root, "ignore_attribute"), *_texts(root, "row_id_attribute")]
    # Some uploaders put a whole quoted list where one name belongs.
    parts = [part.strip(" \"'") for names in ignore for part in names.split(",")]
    return Description(
        name=_text(root, "name") or str(number),
        creator=", ".join(_texts(root, "creator")),
        target=_text(root, "default_target_attribute"),
        ignore=tuple(dict.fromkeys([*ignore, *parts])),
        arff_url=_text(root, "url"),
        parquet_url=_text(root, "parquet_url"),
        md5=_text(root, "md5_checksum"),
    )


def fetch_task(number: int, downloads: Downloads) -> OpenMLTask:
    root = _reply(f"task/{number}", "task", downloads)
    dataset = _text(root, "data_set_id")
    if dataset is None:
        raise ValueError(f"OpenML's task {number} names no dataset")
    settings = {node.get("name"): node.text or "" for node in root.iterfind(".//{*}parameter")}
    counts = [settings.get(name, "").strip() for name in ("number_repeats", "number_folds")]
    return OpenMLTask(
        number=number,
        is_classification=_text(root, "task_type_id") == _CLASSIFICATION,
        dataset=int(dataset),
        target=_text(root, "target_feature"),
        splits_url=_text(root, "data_splits_url"),
        n_splits=int(counts[0]) * int(counts[1]) if all(map(str.isdecimal, counts)) else None,
    )


def fetch_table(number: int, description: Description, downloads: Downloads) -> RawTable:
    """Return a dataset's table: from its ARFF file, which has a checksum, or else from Parquet."""
    place = downloads.cached(f"{downloads.openml}/data/{number}.parquet")
    failures = []
    for url, suffix, md5 in (
        (description.arff_url, ".arff", description.md5),
        (description.parquet_url, ".parquet", None),
    ):
        if url is None:
            continue
        try:
            table = _parsed_once(url, suffix, place, downloads, partial(_check_file, md5=md5))
        except ValueError as error:
            failures.append(error)
        else:
            return replace(table, target=description.target, ignored=description.ignore)
    raise failures[0] if failures else Unavailable(f"OpenML has no file for dataset {number}")


def fetch_splits(task: OpenMLTask, n_rows: int, downloads: Downloads) -> np.ndarray:
    """Return a task's splits, as in `Dataset.task_splits`, in the order of OpenML's rows."""
    if task.splits_url is None:
        raise Unavailable(f"OpenML's task {task.number} has no splits")
    place = downloads.cached(f"{downloads.openml}/task/{task.number}.parquet")
    frame = _parsed_once(task.splits_url, ".arff", place, downloads, _check_file).frame
    splits = _as_splits(frame, n_rows)
    if splits is None or task.n_splits not in (None, 0, splits.shape[1]):
        place.unlink(missing_ok=True)
        raise Unavailable(f"{task.splits_url} did not serve whole splits of {n_rows:,} rows")
    return splits


def _as_splits(frame: pd.DataFrame, n_rows: int) -> np.ndarray | None:
    """The file has a line for each row of each split. None if it is cut short or does not fit."""
    if not {"type", "rowid", "repeat", "fold"} <= set(frame) or frame.isna().any(axis=None):
        return None
    rows = frame["rowid"].to_numpy(int)
    split = frame.groupby(["repeat", "fold"], observed=True).ngroup().to_numpy()
    if rows.min() < 0 or rows.max() >= n_rows:
        return None
    check_cells(n_rows * (split.max() + 1))
    splits = np.full((n_rows, split.max() + 1), -1, dtype=np.int8)
    splits[rows, split] = np.where(frame["type"] == "TEST", 1, 0)
    has_both_parts = ((splits == 0).any(axis=0) & (splits == 1).any(axis=0)).all()
    sizes = np.bincount(split)
    is_cut_short = len(sizes) > 1 and sizes[-1] < sizes[:-1].min()
    return splits if has_both_parts and not is_cut_short else None


def _parsed_once(
    url: str, suffix: str, place: Path, downloads: Downloads, check: Callable[[int, Path], None]
) -> RawTable:
    """The table at `url`. The cache keeps it as Parquet, which is small and quick to read."""
    with contextlib.suppress(ValueError):  # it is not there, or it is damaged
        return read_file(place)
    with scratch_file(place, suffix) as file:
        download(url, file, downloads, check)
        try:
            table = named(read_file(file))
        except ValueError as error:
            raise Unavailable(str(error).replace(str(file), url)) from error
    with written_whole(place) as file:
        table.frame.to_parquet(file, index=False, write_page_checksum=True)
    return read_file(place)


def _reply(address: str, tag: str, downloads: Downloads) -> ElementTree.Element:
    url = f"{downloads.openml.rstrip('/')}/{address}"
    place = downloads.cached(f"{url}.xml")
    if _root(place, tag) is None:
        download(url, place, downloads, partial(_check_reply, tag=tag))
    return ElementTree.parse(place).getroot()


def _root(path: Path, tag: str) -> ElementTree.Element | None:
    """The content of a file, if it is XML of this kind."""
    try:
        root = ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError):
        return None
    return root if root.tag.rpartition("}")[2] == tag else None


def _check_no_error(status: int, content: Path) -> None:
    error = _root(content, "error")
    if error is not None:
        code = _text(error, "code")
        kind = PassingFailure if code == _DATABASE_BUSY else Unavailable
        raise kind(f"OpenML answered with error {code}: {_text(error, 'message')}")
    if status == _REFUSED:
        raise PassingFailure(f"the server answered with status {status}")
    check_status(status, content)


def _check_reply(status: int, content: Path, tag: str) -> None:
    _check_no_error(status, content)
    if _root(content, tag) is None:
        raise PassingFailure("the answer is not OpenML's XML")


def _check_file(status: int, content: Path, md5: str | None = None) -> None:
    _check_no_error(status, content)
    if md5 is not None:
        with content.open("rb") as file:
            found = hashlib.file_digest(file, partial(hashlib.md5, usedforsecurity=False))
        if found.hexdigest() != md5:
            raise PassingFailure("the file does not have the checksum that OpenML states")


def _texts(root: ElementTree.Element, tag: str) -> list[str]:
    texts = ((node.text or "").strip() for node in root.iterfind(f".//{{*}}{tag}"))
    return [text for text in texts if text]


def _text(root: ElementTree.Element, tag: str) -> str | None:
    return next(iter(_texts(root, tag)), None)
