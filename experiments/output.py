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
from plc.reports import Report, ReportSettings, Results, build_report, spreadsheet_safe

_MANIFEST = ".manifest.json"


@dataclass(frozen=True)
class Output:
    folder: Path
    config: Mapping[str, Any]
    markdown: Path | None = None  # a further copy of the Markdown report
    source: Path | None = None  # the user's file of scores, which must survive

    def may_replace(self, name: str) -> bool:
        return self.source is None or (self.folder / name).resolve() != self.source.resolve()

    def digest(self, name: str) -> str:
        return digest_files([self.folder / name])


def write(results: Results, settings: ReportSettings, output: Output, n_jobs: int = 1) -> str:
    """Fill the folder and return the report's summary."""
    folder = output.folder
    folder.mkdir(parents=True, exist_ok=True)
    config = yaml.safe_dump({**output.config, **environment()}, sort_keys=False, allow_unicode=True)
    (folder / "config.yaml").write_text(config, encoding="utf-8")

    stamp, previous = _stamp(results, settings), _read_manifest(folder)
    intact = previous["files"] == {name: output.digest(name) for name in previous["files"]}
    if previous["stamp"] == stamp and intact and output.markdown is None:
        return previous["summary"]

    # First, so that the scores are there even if no report can be made of them.
    if output.may_replace("scores.csv"):
        spreadsheet_safe(results.scores).to_csv(folder / "scores.csv", index=False)
    report = build_report(results, settings)
    if output.markdown is not None:
        report.write_markdown(output.markdown)
    files = {name: output.digest(name) for name in ("scores.csv", *_draw(report, output, n_jobs))}
    for name in previous["files"].keys() - files:  # an earlier run's tables would mislead
        if output.may_replace(name) and output.digest(name) == previous["files"][name]:
            (folder / name).unlink(missing_ok=True)
    manifest = {"stamp": stamp, "summary": report.summary, "files": files}
    (folder / _MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")
    return report.summary


def _draw(report: Report, output: Output, n_jobs: int) -> list[str]:
    """Write the report aside and move it in, to learn its files' names."""
    with tempfile.TemporaryDirectory(dir=output.folder, prefix=".") as draft:
        report.write(Path(draft), n_jobs=n_jobs)
        files = filter(Path.is_file, Path(draft).rglob("*"))
        names = [file.relative_to(draft).as_posix() for file in files]
        for name in filter(output.may_replace, names):
            (output.folder / name).parent.mkdir(parents=True, exist_ok=True)
            Path(draft, name).replace(output.folder / name)
    return names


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
