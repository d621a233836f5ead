import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from plc.experiments import stored_cells
from plc.experiments.cell.basis import Basis
from plc.experiments.cell.outcome import Outcome
from plc.experiments.results.store import open_store

OUTCOME = Outcome(
    np.array([1, 0]),
    np.array([[0.25, 0.75], [1, 0]]),
    fit_seconds=0.5,
    predict_seconds=0.25,
    diagnostics={"n_iter": 3},
    chosen={"C": 2},
    warning="w",
    machine="m",
    basis=Basis(),
)
SERIES = SimpleNamespace(dataset_name="d", method_name="m", key=lambda split: split.id.encode())
FIRST_RELEASE = Path(__file__).with_name("fixtures") / "results_0.1.0.tar.gz"

# Dies inside the migration, once the old table is gone.
KILLED = """
import os, sqlite3, sys
from plc.experiments import stored_cells
connect = sqlite3.connect
def doomed(*args, **options):
    connection = connect(*args, **options)
    connection.execute("PRAGMA cache_size = 1")  # so that changed pages reach the file
    connection.set_trace_callback(lambda sql: "user_version =" in sql and os._exit(9))
    return connection
sqlite3.connect = doomed
stored_cells(sys.argv[1])
"""


@pytest.fixture
def path(tmp_path):
    splits = [SimpleNamespace(id=name, repeat=0) for name in ("good", "bad")]
    with open_store(tmp_path / "store") as store:
        store.add(SERIES, splits, [OUTCOME, Outcome(status="failed", error="why")])
        assert store[b"bad"].error == "why"
    return tmp_path / "store"


@pytest.fixture
def old_results(project):
    with tarfile.open(FIRST_RELEASE) as archive:
        archive.extractall(filter="data")
    return Path("results")


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_only_finished_cells_outlive_a_run(path):
    with open_store(path) as store:
        np.testing.assert_equal(vars(store[b"good"]), vars(OUTCOME))
        assert b"bad" not in store


def test_format_2_keeps_its_bytes(path):
    [row] = execute(path, "SELECT hex(labels), hex(probabilities), details FROM cells")
    assert row == (
        "0100000000000000",
        "000000000000D03F000000000000E83F000000000000F03F0000000000000000",
        b'{"fit_seconds": 0.5, "predict_seconds": 0.25, "diagnostics": {"n_iter": 3}, '
        b'"chosen": {"C": 2}, "warning": "w", "machine": "m"}',
    )
    assert execute(path, "SELECT description FROM bases") == [
        ('{"direct": [], "files": {}, "libraries": {}, "modules": {}}',)
    ]


def test_a_store_of_format_1_keeps_every_cell_even_if_its_migration_is_killed(old_results):
    path = old_results / "store.sqlite"
    query = (
        "SELECT key, labels, probabilities, decisions, details, checksum FROM cells ORDER BY key"
    )
    before = execute(path, query)
    assert subprocess.run([sys.executable, "-c", KILLED, path], check=False).returncode == 9
    assert Path(f"{path}-journal").exists()

    cells = stored_cells(path)
    assert execute(path, "PRAGMA user_version") == [(2,)]
    assert execute(path, query) == before
    assert sorted(cells["key"]) == [row[0].hex() for row in before]
    assert cells["fit_seconds"].notna().all()


def test_the_results_of_the_first_release_are_still_ours(project, old_results, real_reports):
    assert project.command("scores=results/compare/scores.csv") == 0
    n_cells = len(stored_cells())
    assert project.run(mine="") == 0
    assert len(stored_cells()) == n_cells + 6
    assert set(project.scores()["method"]) == {"mine"}
    assert not list(old_results.rglob("*.edited*"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("someone's notes\n" * 99), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"0.25", b"0.75")), "damaged"),
        (lambda path: execute(path, "PRAGMA user_version = 3"), "newer"),
        (lambda path: execute(path, "PRAGMA application_id = 0"), "another program"),
    ],
)
def test_a_store_that_cannot_be_trusted_is_reported_and_left_alone(path, spoil, message):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message), open_store(path) as store:
        store[b"good"]
    assert path.read_bytes() == before
