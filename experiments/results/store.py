"""The SQLite file that keeps every finished cell: its predictions, and what they rest on."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from plc.experiments.cell.basis import Basis, Present
from plc.experiments.cell.outcome import Outcome
from plc.experiments.design.plan import Series
from plc.experiments.design.split import Split

FORMAT = 2
_APPLICATION = int.from_bytes(b"PLCB")
_UNKNOWN_BASIS = 0  # of the cells of format 1, which did not record one
_CHECKED = "key, labels, probabilities, decisions, details"
_DETAILS = ("fit_seconds", "predict_seconds", "diagnostics", "chosen", "warning", "machine")
_TABLES = (
    """CREATE TABLE cells (
        key BLOB NOT NULL,          -- a digest of the data, the split and the method's settings
        labels BLOB NOT NULL,       -- int32, little-endian, one per test row
        probabilities BLOB,         -- float64, little-endian, test rows by classes
        decisions BLOB,             -- the same
        details BLOB NOT NULL,      -- JSON: times, diagnostics, chosen, warning, machine
        checksum INTEGER NOT NULL,  -- CRC-32 of the five above, which SQLite does not check
        basis INTEGER NOT NULL,     -- in bases; a key has a cell for each version of its code
        dataset TEXT,               -- these four are as in the study that first ran the cell
        method TEXT,
        repeat INTEGER,
        split_id TEXT,
        date TEXT,                  -- ISO 8601, UTC
        PRIMARY KEY (key, basis)
    )""",
    """CREATE TABLE bases (
        id INTEGER PRIMARY KEY,
        description TEXT NOT NULL UNIQUE  -- JSON: libraries' versions, modules' and files' digests
    )""",
)


class Store:
    """The outcomes, by cell key, whose basis still holds.

    Failures are kept for this run only, so the next one tries again.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.present = Present()
        self._connection = connection
        self._failures: dict[bytes, Outcome] = {}
        self._usable: dict[int, Basis | None] = {_UNKNOWN_BASIS: None}

    def __contains__(self, key: bytes) -> bool:
        rows = self._connection.execute("SELECT basis FROM cells WHERE key = ?", [key]).fetchall()
        return any(self._basis(number) for (number,) in rows)

    def __getitem__(self, key: bytes) -> Outcome:
        query = f"SELECT basis, checksum, {_CHECKED} FROM cells WHERE key = ? ORDER BY rowid"
        for number, checksum, *blobs in self._connection.execute(query, [key]).fetchall():
            if basis := self._basis(number):
                return Outcome(**_decoded(checksum, blobs), basis=basis)
        return self._failures[key]

    def add(self, series: Series, splits: Sequence[Split], outcomes: Sequence[Outcome]) -> None:
        """Commit a batch. Of two runs that finish the same cell, the first wins."""
        date = datetime.now(UTC).isoformat(timespec="seconds")
        with self._connection:
            for split, outcome in zip(splits, outcomes, strict=True):
                key = series.key(split)
                if outcome.status != "ok":
                    self._failures[key] = outcome
                    continue
                blobs = _encoded(key, outcome)
                basis = self._number_of(outcome.basis or Basis())
                names = _storable(series.dataset_name), _storable(series.method_name)
                self._connection.execute(
                    "INSERT OR IGNORE INTO cells VALUES (?,?,?,?,?,?,?,?,?,?,?,?)",
                    [*blobs, _checksum(blobs), basis, *names, split.repeat, split.id, date],
                )

    def cells(self) -> pd.DataFrame:
        about = "dataset", "method", "repeat", "split_id", "date"
        query = (
            f"SELECT {', '.join(about)}, description, checksum, {_CHECKED} "
            "FROM cells LEFT JOIN bases ON basis = id ORDER BY cells.rowid"
        )
        rows = []
        for row in self._connection.execute(query):
            description, checksum, *blobs = row[len(about) :]
            names = dict(zip(about, row, strict=False))
            basis = description and json.loads(description)
            rows.append(
                {"key": blobs[0].hex(), **names, **_decoded(checksum, blobs), "basis": basis}
            )
        return pd.DataFrame(rows)

    def _basis(self, number: int) -> Basis | None:
        """None if anything in it has changed."""
        if number not in self._usable:
            query = "SELECT description FROM bases WHERE id = ?"
            [(text,)] = self._connection.execute(query, [number]).fetchall()
            try:
                basis = Basis.from_text(text)
            except (ValueError, TypeError, KeyError) as error:
                raise sqlite3.DatabaseError("a cell's basis cannot be read") from error
            self._usable[number] = None if self.present.changed(basis) else basis
        return self._usable[number]

    def _number_of(self, basis: Basis) -> int:
        for number, known in self._usable.items():
            if known is basis:
                return number
        execute = self._connection.execute
        execute("INSERT OR IGNORE INTO bases (description) VALUES (?)", [basis.text])
        [(number,)] = execute("SELECT id FROM bases WHERE description = ?", [basis.text]).fetchall()
        self._usable[number] = basis  # what this run fitted, it may use
        return number


def stored_cells(path: str | PathLike = "results/store.sqlite") -> pd.DataFrame:
    """Read every cell of a store, also those that no study would use any more.

    Returns
    -------
    DataFrame
        A row per cell: what it is, when and where it ran, its `labels` and `probabilities` as
        arrays, and its `basis`. Cells from release 0.1.0 have only a key, predictions and times.
    """
    if not Path(path).is_file():
        raise ValueError(f"{path}: no such file")
    with open_store(Path(path)) as store:
        return store.cells()


@contextmanager
def open_store(path: Path | None) -> Iterator[Store]:
    """Open or create a store; without a path, a temporary one."""
    if path is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        # The default journal, because a write-ahead log is unsafe on network file systems.
        with closing(sqlite3.connect(path or "", timeout=120)) as connection:
            _prepare(connection)
            yield Store(connection)
    except sqlite3.OperationalError as error:
        raise ValueError(f"cannot use the store {path}: {error}") from error
    except sqlite3.DatabaseError as error:
        raise ValueError(
            f"the store {path} is damaged ({error}) and was left as it is; "
            "move it away, or name another with store="
        ) from error


def _prepare(connection: sqlite3.Connection) -> None:
    if _pragma(connection, "page_count"):
        if _pragma(connection, "application_id") != _APPLICATION:
            raise sqlite3.OperationalError("it is another program's database")
        if (found := _pragma(connection, "user_version")) > FORMAT:
            raise sqlite3.OperationalError(f"its format, {found}, needs a newer plc-bench")
        if _pragma(connection, "quick_check(1)") != "ok":
            raise sqlite3.DatabaseError("it fails SQLite's integrity check")
    if _pragma(connection, "user_version") < FORMAT:
        _bring_up_to_date(connection)


def _bring_up_to_date(connection: sqlite3.Connection) -> None:
    """In one transaction, so that a kill leaves the store as it was."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        found = _pragma(connection, "user_version")  # again: two runs may get here together
        if found == FORMAT:
            return
        if found == 1:
            connection.execute("ALTER TABLE cells RENAME TO format_1")
        for table in _TABLES:
            connection.execute(table)
        if found == 1:
            connection.execute(
                f"INSERT INTO cells ({_CHECKED}, checksum, basis) "
                f"SELECT {_CHECKED}, checksum, {_UNKNOWN_BASIS} FROM format_1"
            )
            connection.execute("DROP TABLE format_1")
        connection.execute(f"PRAGMA application_id = {_APPLICATION}")
        connection.execute(f"PRAGMA user_version = {FORMAT}")


def _pragma(connection: sqlite3.Connection, name: str) -> Any:
    return connection.execute(f"PRAGMA {name}").fetchall()[0][0]


def _encoded(key: bytes, outcome: Outcome) -> list[bytes | None]:
    assert outcome.labels is not None
    scores = outcome.probabilities, outcome.decisions
    return [
        key,
        outcome.labels.astype("<i4").tobytes(),
        *(None if values is None else values.astype("<f8").tobytes() for values in scores),
        json.dumps({name: getattr(outcome, name) for name in _DETAILS}).encode(),
    ]


def _decoded(checksum: int, blobs: list[Any]) -> dict[str, Any]:
    if _checksum(blobs) != checksum:
        raise sqlite3.DatabaseError("a cell does not match its checksum")
    _, labels, probabilities, decisions, details = blobs
    fields = {"labels": np.frombuffer(labels, "<i4"), **json.loads(details)}
    for name, blob in ("probabilities", probabilities), ("decisions", decisions):
        fields[name] = blob and np.frombuffer(blob, "<f8").reshape(len(fields["labels"]), -1)
    return fields


def _checksum(blobs: list[bytes | None]) -> int:
    return zlib.crc32(b"".join(filter(None, blobs)))


def _storable(name: str) -> str:
    """A file's name may hold bytes that are no text."""
    return name.encode(errors="replace").decode()
