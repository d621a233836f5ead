"""Datasets and suites from OpenML, through its client.

The client has no time-outs, trusts a truncated cache and deletes a good one when a request
fails. So it works in a scratch folder, and what it fetches is kept and verified here.
"""

import contextlib
import hashlib
import json
import logging
import os
import tempfile
from collections.abc import Iterator
from functools import partialmethod
from pathlib import Path
from typing import Any

from plc.datasets.download import Downloads, Unavailable, first_cause, write_whole


def fetch_dataset(number: int, downloads: Downloads) -> tuple[Path, dict[str, Any]]:
    """Return a dataset's ARFF file, and its name, creator, target and columns to ignore."""
    stem = downloads.cached(f"{downloads.openml}/data/{number}")
    table, description = stem.with_suffix(".arff"), stem.with_suffix(".json")
    with contextlib.suppress(OSError, ValueError):
        about = json.loads(description.read_bytes())
        if about["sha256"] == hashlib.sha256(table.read_bytes()).hexdigest():
            return table, about
    with _client(downloads, f"dataset {number}") as openml:
        dataset = openml.datasets.get_dataset(number, download_data=True)
        content = Path(dataset.data_file).read_bytes()
    creator = dataset.creator or []
    about = {
        "name": dataset.name,
        "creator": creator if isinstance(creator, str) else ", ".join(creator),
        "target": dataset.default_target_attribute,
        "ignore": [*(dataset.ignore_attribute or []), *filter(None, [dataset.row_id_attribute])],
        "sha256": hashlib.sha256(content).hexdigest(),
    }
    write_whole(table, content)
    write_whole(description, json.dumps(about).encode())
    return table, about


def fetch_suite(suite: int | str, downloads: Downloads) -> list[int]:
    """Return the ids of a benchmark suite's datasets."""
    path = downloads.cached(f"{downloads.openml}/study/{suite}.json")
    with contextlib.suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    with _client(downloads, f"suite {suite}") as openml:
        numbers = list(dict.fromkeys(openml.study.get_suite(suite).data))
    write_whole(path, json.dumps(numbers).encode())
    return numbers


@contextlib.contextmanager
def _client(downloads: Downloads, what: str) -> Iterator[Any]:
    from unittest.mock import patch

    import openml
    import requests

    with (
        tempfile.TemporaryDirectory() as scratch,
        patch.multiple(
            openml.config,
            server=downloads.openml,
            connection_n_retries=1,
            _root_cache_directory=Path(scratch),
        ),
        # Only ARFF downloads are checked against the server's checksum.
        patch.dict(os.environ, OPENML_SKIP_PARQUET="true"),
        patch.object(
            requests.Session,
            "request",
            partialmethod(requests.Session.request, timeout=downloads.limits),
        ),
        # It warns through the root logger, which would also configure that logger.
        patch.object(openml._api_calls, "logging", logging.getLogger("openml")),
        patch.object(logging.getLogger("openml"), "disabled", True),
    ):
        try:
            yield openml
        except Exception as error:
            cause = first_cause(error)
            raise Unavailable(f"cannot get {what} from {downloads.openml}: {cause}") from error
