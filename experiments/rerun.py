"""Checking a study's folder: its scores against those of a fresh run."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from plc._wording import count, listing
from plc.experiments.results.output import CONFIG, SCORES
from plc.reports import Results, spreadsheet_safe
from plc.reports.metrics import METRICS

_TOLERANCE = 1e-6  # other processors round differently; one changed prediction is far more
_MAX_LINES = 20


@dataclass(frozen=True)
class Agreement:
    """Whether a rerun gave the stored results. It is true only if all of them agree."""

    agrees: bool
    text: str

    def __bool__(self) -> bool:
        return self.agrees

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Earlier:
    """What a study's folder says was run, and what came out."""

    folder: Path
    config: dict[str, Any]
    scores: pd.DataFrame


def read_folder(folder: Path) -> Earlier:
    for name in CONFIG, SCORES:
        if not (folder / name).is_file():
            raise ValueError(f"{folder} is no study's folder: it has no {name}")
    try:
        config = yaml.safe_load((folder / CONFIG).read_text(encoding="utf-8"))
    except yaml.YAMLError as error:
        raise ValueError(f"{folder / CONFIG} cannot be read: {error}") from error
    if not isinstance(config, dict) or "methods" not in config:
        raise ValueError(f"{folder / CONFIG} describes no study, so there is nothing to fit again")
    scores = _read_scores(folder / SCORES)
    if absent := {"dataset", "method", "repeat", "status"} - set(scores):
        raise ValueError(f"{folder / SCORES} lacks the column {min(absent)}")
    return Earlier(folder, config, scores)


def agreement(earlier: Earlier, results: Results, metric: str) -> Agreement:
    # Through the same text, so that names and numbers are spelled alike on both sides.
    fresh = _read_scores(io.StringIO(spreadsheet_safe(results.scores).to_csv(index=False)))
    old = earlier.scores
    keys = [
        key for key in ("dataset", "method", "repeat", "train_size") if key in old and key in fresh
    ]
    measures = [name for name in dict.fromkeys([metric, *METRICS]) if name in old and name in fresh]
    both = old.merge(fresh, "outer", keys, suffixes=("_then", "_now"))
    same = both["status_then"] == both["status_now"]
    for name in measures:
        then = pd.to_numeric(both[f"{name}_then"], errors="coerce")
        same &= np.isclose(then, both[f"{name}_now"], rtol=0, atol=_TOLERANCE, equal_nan=True)

    lines = [f"{same.sum():,} of {count(len(same), 'result')} in {earlier.folder} agree."]
    if not same.all():
        lines += _by_method(both.assign(same=same), measures[0] if measures else "repeat")
    changes = list(_changes(earlier.config, results.provenance))
    lines += changes or ["The data, the code and the versions are the same."]
    if not changes and not same.all():
        lines.append("So the settings or scores were edited, or a method is not deterministic.")
    return Agreement(bool(same.all()), "\n".join(lines))


def _read_scores(source: Path | io.StringIO) -> pd.DataFrame:
    names = {"dataset": str, "method": str}
    return pd.read_csv(source, dtype=names, keep_default_na=False, na_values=[""])


def _by_method(both: pd.DataFrame, measure: str) -> list[str]:
    lines = []
    for (method, dataset), cells in both.groupby(["method", "dataset"], sort=False):
        if cells["same"].all():
            continue
        line = f"  {method} on {dataset}: {(~cells['same']).sum()} of {len(cells)} differ"
        if cells["status_then"].isna().any() or cells["status_now"].isna().any():
            line += "; not all are in both runs"
        elif f"{measure}_then" in cells:
            then = pd.to_numeric(cells[f"{measure}_then"], errors="coerce").mean()
            line += f"; mean {measure} {then:.4f} then, {cells[f'{measure}_now'].mean():.4f} now"
        lines.append(line)
    if len(lines) > _MAX_LINES:
        lines[_MAX_LINES:] = [f"  and {len(lines) - _MAX_LINES} more"]
    agreeing = both.groupby("method", sort=False)["same"].all()
    if agreeing.any():
        lines.append(f"  All results agree for {listing(agreeing.index[agreeing], most=12)}.")
    return lines


def _changes(then: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    if "data_ids" not in then:
        yield "The folder is from release 0.1.0, which gave training rows in another order."
    if data := _differing(then.get("data_ids", {}), now["data"]):
        yield f"The data differs: {listing(data, most=8)}."
    if code := _differing(then.get("code", {}), now["code"]):
        yield f"The code, or a file that it reads, differs: {listing(code, most=8)}."
    versions = [
        f"{name} {then['versions'][name]} then, {now['versions'][name]} now"
        for name in _differing(then.get("versions", {}), now["versions"])
    ]
    for name in _differing(then.get("libraries", {}), now["libraries"]):
        was = then["libraries"][name]
        if not any(line.startswith(f"{was} then") for line in versions):
            versions.append(f"{was} then, {now['libraries'][name].partition(' ')[2]} now")
    if versions:
        yield f"The versions differ: {'; '.join(versions)}."


def _differing(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    return [name for name in then if name in now and then[name] != now[name]]
