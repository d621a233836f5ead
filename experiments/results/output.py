"""A study's folder: the scores, the settings and the report, redrawn only when they change."""

import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pandas as pd
import yaml

import plc.reports
from plc.reports import Report, ReportSettings, Results, spreadsheet_safe
from plc.reports.folder import Folder
from plc.reports.report import FIXED_FILES

CONFIG = "config.yaml"
SCORES = "scores.csv"
PREDICTIONS = "predictions.parquet"
FORECAST = "predicted.csv"
LOG = "classifiers.log"
RECORD = ("versions", "hardware", "data", "libraries", "code")  # of the provenance, in the config


@dataclass(frozen=True)
class Output:
    folder: Path
    config: Mapping[str, Any]
    markdown: Path | None = None  # a further copy of the Markdown report
    sources: Sequence[Path] = ()  # the user's files of scores, which must survive
    predictions: bool = True

    def check(self, forecast: bool = False) -> None:
        """Fail now rather than after the fits."""
        self.folder.mkdir(parents=True, exist_ok=True)
        names = [*FIXED_FILES, CONFIG, SCORES, LOG]
        names += [PREDICTIONS] if self.predictions else []
        names += [FORECAST] if forecast else []
        Folder(self.folder, self.sources).check(names)


@dataclass(frozen=True)
class Contents:
    """What goes into the folder. The costly parts are made only if they are needed."""

    results: Results
    settings: ReportSettings
    report: Callable[[], Report]
    predictions: Callable[[IO[bytes]], object] | None = None
    rows_digest: str = ""  # of the rows' places in their files, which only the predictions show
    forecast: pd.DataFrame | None = None
    log: str = ""


def write(contents: Contents, output: Output, say: Callable[[str], None], n_jobs: int = 1) -> str:
    """Fill the folder and return the report's summary."""
    folder = Folder(output.folder, output.sources)
    config = _config_text(contents.results, output)
    stamp = _stamp(contents, config)
    memo = folder.memo
    if memo.get("stamp") == stamp and output.markdown is None and not contents.log:
        return memo["summary"]
    try:
        # First, so that the results are there even if no report can be made of them.
        with folder.draft() as draft:
            _write_results(contents, output, config, draft)
        report = contents.report()
        if output.markdown is not None:
            report.write_markdown(output.markdown)
        report.write(folder, n_jobs=n_jobs)
    finally:
        for name, copy in folder.set_aside.items():
            say(f"{output.folder / name} was edited, so that version is kept as {copy}")
    folder.keep(LOG)  # stored cells print nothing again
    folder.finish({"stamp": stamp, "summary": report.summary})
    return report.summary


def _write_results(contents: Contents, output: Output, config: str, draft: Path) -> None:
    (draft / CONFIG).write_text(config, encoding="utf-8")
    spreadsheet_safe(contents.results.scores).to_csv(draft / SCORES, index=False)
    if output.predictions and contents.predictions is not None:
        with (draft / PREDICTIONS).open("wb") as file:
            contents.predictions(file)
    if contents.forecast is not None:
        spreadsheet_safe(contents.forecast).to_csv(draft / FORECAST, index=False)
    if contents.log:
        (draft / LOG).write_text(contents.log, encoding="utf-8")


def _config_text(results: Results, output: Output) -> str:
    """The settings, and then all that a rerun compares."""
    record = {key: results.provenance[key] for key in RECORD if key in results.provenance}
    record["data_ids"] = record.pop("data", {})  # "data" is a setting
    try:
        record["run_from"] = Path(os.path.relpath(Path.cwd(), output.folder)).as_posix()
    except ValueError:  # on another drive
        record["run_from"] = str(Path.cwd())
    return yaml.safe_dump({**output.config, **record}, sort_keys=False, allow_unicode=True)


def _stamp(contents: Contents, config: str) -> str:
    """A digest of all that goes into the folder, the report's code included."""
    stamp = hashlib.sha256((config + contents.rows_digest).encode())
    for file in sorted(Path(plc.reports.__file__).parent.rglob("*.*")):
        if file.suffix != ".pyc":
            stamp.update(file.read_bytes())
    parts = {**vars(contents.results), "settings": contents.settings, "forecast": contents.forecast}
    del parts["held_out"]  # new predictions come with new times in the scores
    for name, part in parts.items():
        if isinstance(part, pd.DataFrame) and name not in ("datasets", "methods"):
            stamp.update(pd.util.hash_pandas_object(part).to_numpy().tobytes())
            part = list(part.columns)
        stamp.update(repr(part.to_dict() if isinstance(part, pd.DataFrame) else part).encode())
    return stamp.hexdigest()
