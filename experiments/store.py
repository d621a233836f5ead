"""The SQLite file that keeps every finished cell's predictions and times."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from plc.experiments.evaluate import Outcome

FORMAT = 1
_APPLICATION = int.from_bytes(b"PLCB")
_SCHEMA = """CREATE TABLE cells (
    key BLOB PRIMARY KEY,
    labels BLOB NOT NULL,  -- int32, little-endian, one per test row
    probabilities BLOB,    -- float64, little-endian, test rows by classes
    decisions BLOB,        -- the same
    details BLOB NOT NULL, -- JSON: fit_seconds, predict_seconds, diagnostics
    checksum INTEGER NOT NULL  -- CRC-32 of the blobs, which SQLite does not check
)"""


class Store:
    """Outcomes by cell key. Failures are kept for this run only, so the next one tries again."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._failures: dict[bytes, Outcome] = {}

    def __contains__(self, key: bytes) -> bool:
        return bool(self._connection.execute("SELECT 1 FROM cells WHERE key = ?", [key]).fetchall())

    def __getitem__(self, key: bytes) -> Outcome:
        rows = self._connection.execute("SELECT * FROM cells WHERE key = ?", [key]).fetchall()
        if not rows:
            return self._failures[key]
        [(*blobs, checksum)] = rows
        if _checksum(blobs) != checksum:
            raise sqlite3.DatabaseError("a cell does not match its checksum")
        _, labels, *scores, details = blobs
        labels = np.frombuffer(labels, "<i4")
        scores = [blob and np.frombuffer(blob, "<f8").reshape(len(labels), -1) for blob in scores]
        return Outcome(labels, *scores, **json.loads(details))

    def add(self, outcomes: Iterable[tuple[bytes, Outcome]]) -> None:
        """Commit a batch. Of two runs that finish the same cell, the first wins."""
        rows = []
        for key, outcome in outcomes:
            if outcome.labels is None:
                self._failures[key] = outcome
                continue
            scores = outcome.probabilities, outcome.decisions
            details = "fit_seconds", "predict_seconds", "diagnostics"
            blobs = [
                key,
                outcome.labels.astype("<i4").tobytes(),
                *(None if values is None else values.astype("<f8").tobytes() for values in scores),
                json.dumps({name: getattr(outcome, name) for name in details}).encode(),
            ]
            rows.append([*blobs, _checksum(blobs)])
        with self._connection:
            self._connection.executemany("INSERT OR IGNORE INTO cells VALUES (?,?,?,?,?,?)", rows)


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
    def ask(pragma: str) -> int | str:
        return connection.execute(f"PRAGMA {pragma}").fetchall()[0][0]

    if not ask("page_count"):
        with connection:
            connection.execute("BEGIN IMMEDIATE")  # two runs may get here together
            if not ask("user_version"):
                connection.execute(_SCHEMA)
                connection.execute(f"PRAGMA application_id = {_APPLICATION}")
                connection.execute(f"PRAGMA user_version = {FORMAT}")
    if ask("application_id") != _APPLICATION:
        raise sqlite3.OperationalError("it is another program's database")
    if (found := ask("user_version")) != FORMAT:
        raise sqlite3.OperationalError(f"its format, {found}, needs a newer plc-bench")
    if ask("quick_check(1)") != "ok":
        raise sqlite3.DatabaseError("it fails SQLite's integrity check")


def _checksum(blobs: list[bytes | None]) -> int:
    return zlib.crc32(b"".join(filter(None, blobs)))
