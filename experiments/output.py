"""A study's folder: the scores, the settings and the report, redrawn only when they change."""

import contextlib
import hashlib
import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

import plc.reports
from plc.experiments.collect import environment
from plc.experiments.fingerprint import digest_files
from plc.reports import ReportSettings, Results, build_report, spreadsheet_safe

_MANIFEST = ".manifest.json"


@dataclass(frozen=True)
class Output:
    folder: Path
    config: Mapping[str, Any]
    markdown: Path | None = None  # a further copy of the Markdown report
    source: Path | None = None  # the user's file of scores, which must survive


def write(results: Results, settings: ReportSettings, output: Output, n_jobs: int = 1) -> str:
    """Fill the folder and return the report's summary."""
    folder = output.folder
    folder.mkdir(parents=True, exist_ok=True)
    config = yaml.safe_dump({**output.config, **environment()}, sort_keys=False, allow_unicode=True)
    (folder / "config.yaml").write_text(config, encoding="utf-8")

    stamp, previous = _stamp(results, settings), _read_manifest(folder)
    current = previous["stamp"] == stamp and all(
        digest_files([folder / name]) == digest for name, digest in previous["files"].items()
    )
    if current and output.markdown is None:
        return previous["summary"]

    def replaceable(path: Path) -> bool:
        return output.source is None or path.resolve() != output.source.resolve()

    # First, so that the scores are there even if no report can be made of them.
    if replaceable(scores := folder / "scores.csv"):
        spreadsheet_safe(results.scores).to_csv(scores, index=False)
    report = build_report(results, settings)
    if output.markdown is not None:
        report.write_markdown(output.markdown)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as draft:
        report.write(Path(draft), n_jobs=n_jobs)
        names = [
            path.relative_to(draft).as_posix() for path in Path(draft).rglob("*") if path.is_file()
        ]
        for name in filter(lambda name: replaceable(folder / name), names):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Path(draft, name).replace(folder / name)
    files = {name: digest_files([folder / name]) for name in ("scores.csv", *names)}
    for name, digest in previous["files"].items():  # an earlier run's tables would mislead
        if (
            name not in files
            and replaceable(folder / name)
            and digest_files([folder / name]) == digest
        ):
            (folder / name).unlink(missing_ok=True)
    manifest = {"stamp": stamp, "summary": report.summary, "files": files}
    (folder / _MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")
    return report.summary


def _read_manifest(folder: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError):
        return json.loads((folder / _MANIFEST).read_bytes())
    return {"stamp": None, "files": {}}


def _stamp(results: Results, settings: ReportSettings) -> str:
    """A digest of all that goes into the report, its code included."""
    code = Path(plc.reports.__file__).parent.rglob("*")
    stamp = hashlib.sha256(digest_files(file for file in code if file.suffix != ".pyc").encode())
    for name, part in {**vars(results), "settings": settings}.items():
        if isinstance(part, pd.DataFrame) and name in ("scores", "points", "regions"):
            stamp.update(pd.util.hash_pandas_object(part).to_numpy().tobytes())
            part = list(part.columns)
        stamp.update(repr(part.to_dict() if isinstance(part, pd.DataFrame) else part).encode())
    return stamp.hexdigest()
