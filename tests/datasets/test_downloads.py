"""OpenML and plain downloads, against a loopback server that fails as the real ones do."""

import io
import re
from dataclasses import replace

import numpy as np
import pytest

from plc.datasets import Recipe, Unavailable, load, read_table
from plc.datasets.sources import download

BUSY = "<oml:code>107</oml:code><oml:message>Database connection error.</oml:message>"
UNKNOWN = "<oml:code>111</oml:code><oml:message>Unknown dataset</oml:message>"


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(download, "_PAUSES", (0, 0, 0))


def test_openml_names_the_label_and_what_to_ignore(openml):
    openml.dataset(7, extra='<oml:ignore_attribute>"gone","too"</oml:ignore_attribute>')
    dataset = load(Recipe(openml=7), openml.downloads)
    assert (dataset.columns, dataset.target, dataset.X.max()) == (("size",), "kind", 256.5)
    assert dataset.source == "OpenML 7 (toy7)"


@pytest.mark.parametrize("path", ["/task/1", "/data/7", "/7.arff", "/splits/1.arff"])
@pytest.mark.parametrize("status", [412, 504, 429])
def test_a_passing_failure_is_tried_again(openml, path, status):
    openml.task(1, dataset=7)
    openml.fail(path, status, openml.xml("error", BUSY) if status == 412 else b"<html>Wait")
    assert len(load(Recipe(task=1), openml.downloads).y) == 12
    assert sum(request.startswith(path) for request in openml.headers) == 2


@pytest.mark.parametrize(("error", "n_requests"), [(BUSY, 4), (UNKNOWN, 1)])
def test_a_lasting_failure_is_told_in_openmls_words(openml, error, n_requests):
    openml.fail("/data/7", 412, openml.xml("error", error), times=9)
    with pytest.raises(Unavailable, match=r"error (107: Database|111: Unknown dataset)"):
        load(Recipe(openml=7), openml.downloads)
    assert len(openml.headers) == n_requests


def test_no_key_is_sent(openml, monkeypatch, tmp_path):
    for folder in ".openml", ".config/openml":
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "config").write_text("apikey=abc123\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    openml.fail("/", 404)
    load(Recipe(openml=7), openml.downloads)
    assert len(openml.headers) == 2
    assert not re.search("abc123|api_?key", "".join(openml.headers))


def test_parquet_stands_in_for_a_lost_arff(openml, server, write):
    content = io.BytesIO()
    read_table(write(openml.ARFF, "7.arff"))[0].to_parquet(content)
    openml.dataset(8, extra=f"<oml:parquet_url>{server.url}/8.pq</oml:parquet_url>")
    server.files["/8.pq"] = content.getvalue()
    del server.files["/8.arff"]
    expected = load(Recipe(openml=7), openml.downloads).digest
    assert load(Recipe(openml=8), openml.downloads).digest == expected


def test_a_task_brings_its_splits(openml):
    openml.task(1, dataset=7)
    for max_rows in None, 8:
        dataset = load(Recipe(task=1), openml.downloads, max_rows=max_rows)
        expected = [
            [(row // 2 + repeat) % 3 == fold for repeat in (0, 1) for fold in (0, 1, 2)]
            for row in dataset.rows
        ]
        np.testing.assert_array_equal(dataset.task_splits, expected)
        assert dataset.task_splits.dtype == np.int8


@pytest.mark.parametrize("n_lost", [1, 12])
def test_splits_that_are_cut_short_are_not_kept(openml, server, n_lost):
    openml.task(1, dataset=7)
    lines = server.files["/splits/1.arff"].splitlines(keepends=True)
    server.files["/splits/1.arff"] = b"".join(lines[:-n_lost])
    with pytest.raises(Unavailable, match="did not serve whole splits"):
        load(Recipe(task=1), openml.downloads)
    openml.task(1, dataset=7)
    assert load(Recipe(task=1), openml.downloads).task_splits.shape == (12, 6)


def test_a_regression_task_is_refused(openml):
    openml.task(1, dataset=7, kind=2)
    with pytest.raises(ValueError, match="task 1 is no classification task"):
        load(Recipe(task=1), openml.downloads)


@pytest.fixture(params=["openml", "url"])
def remote(request, openml, server, read):
    if request.param == "openml":
        return Recipe(openml=7)
    digest = read(openml.ARFF, "7.arff", target="kind", ignore=["row"]).digest
    return Recipe(url=f"{server.url}/7.arff", target="kind", ignore=["row"], digest=digest)


@pytest.mark.parametrize("fault", ["silent", "failing", "short", "dropped"])
def test_a_faulty_server_gives_one_line_and_spoils_nothing(remote, fault, server, openml):
    server.faults["/7.arff"] = fault
    with pytest.raises(Unavailable, match=r"\A[^\n]*127\.0\.0\.1[^\n]*\Z"):
        load(remote, replace(openml.downloads, timeout=0.2))
    server.faults.clear()
    assert len(load(remote, replace(openml.downloads, timeout=5)).y) == 12


def test_without_a_network_the_cause_is_named(openml, closed_port):
    with pytest.raises(Unavailable, match="refused"):
        load(Recipe(openml=7), replace(openml.downloads, openml=closed_port, timeout=9))


def test_a_warm_cache_needs_no_server(remote, server, openml):
    first = load(remote, openml.downloads)
    server.requests.clear()
    assert load(remote, openml.downloads).digest == first.digest
    assert server.requests == []


@pytest.mark.parametrize("lost", [8, 10**6])
def test_a_truncated_cache_is_fetched_again(remote, lost, openml, tmp_path):
    first = load(remote, openml.downloads)
    for cached in (tmp_path / "cache").iterdir():
        cached.write_bytes(cached.read_bytes()[:-lost])
    assert load(remote, openml.downloads).digest == first.digest
