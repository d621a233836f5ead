"""The points of a sweep, side by side in one table and one figure."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from plc.reports import Report, ReportSettings
from plc.reports.folder import Folder
from plc.reports.studies import sweep

SWEEP_FOLDER = "sweep"  # beside the folders of the points
_LONGEST_NAME = 150  # of a folder: well within every file system's limit


def point_folder(values: Mapping[str, str]) -> str:
    label = ",".join(f"{key}={value}" for key, value in values.items())
    return re.sub(r"[^\w=,.-]+", "_", label)[:_LONGEST_NAME]


def write_sweep(
    points: Sequence[sweep.Point], settings: ReportSettings, path: Path | None
) -> Report:
    report = Report(sweep.document(points, settings))
    if path is not None:
        folder = Folder(path / SWEEP_FOLDER)
        report.write(folder)
        folder.finish({})
    return report
