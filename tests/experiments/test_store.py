import sqlite3
from contextlib import closing

import numpy as np
import pytest

from plc.experiments.evaluate import Outcome
from plc.experiments.store import open_store

OUTCOME = Outcome(
    np.array([1, 0]), np.array([[0.25, 0.75], [1, 0]]), None, 0.5, 0.25, {"n_iter": 3}
)


@pytest.fixture
def path(tmp_path):
    with open_store(tmp_path / "store") as store:
        store.add([(b"good", OUTCOME), (b"bad", Outcome(status="failed", message="why"))])
        assert store[b"bad"].message == "why"
    return tmp_path / "store"


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_only_finished_cells_outlive_a_run(path):
    with open_store(path) as store:
        np.testing.assert_equal(vars(store[b"good"]), vars(OUTCOME))
        assert b"bad" not in store


def test_format_1_keeps_its_bytes(path):
    [row] = execute(path, "SELECT hex(labels), hex(probabilities), details, checksum FROM cells")
    assert row == (
        "0100000000000000",
        "000000000000D03F000000000000E83F000000000000F03F0000000000000000",
        b'{"fit_seconds": 0.5, "predict_seconds": 0.25, "diagnostics": {"n_iter": 3}}',
        3853357316,
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("someone's notes\n" * 99), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"0.25", b"0.75")), "damaged"),
        (lambda path: execute(path, "PRAGMA user_version = 2"), "newer"),
        (lambda path: execute(path, "PRAGMA application_id = 0"), "another program"),
    ],
)
def test_a_store_that_cannot_be_trusted_is_reported_and_left_alone(path, spoil, message):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message), open_store(path) as store:
        store[b"good"]
    assert path.read_bytes() == before
