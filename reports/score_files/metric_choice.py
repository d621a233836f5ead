"""The metric that the report is about, among those that the files hold."""

from collections.abc import Sequence
from dataclasses import replace

from plc._wording import count, listing
from plc.reports.metrics import DIRECTIONS, HIGHER, METRICS, Metric
from plc.reports.results import ReportSettings
from plc.reports.score_files import vocabulary
from plc.reports.score_files.score_file import ScoreFile
from plc.reports.score_files.unnamed_metric import DEFAULT
from plc.reports.score_files.vocabulary import KNOWN_METRICS


def choose(files: Sequence[ScoreFile], settings: ReportSettings, notes: list[str]) -> Metric:
    wanted = next((file.asked_for for file in files if file.asked_for), None)
    wanted = wanted or vocabulary.metric_name(files[0].wanted)
    if wanted == "error_rate" or any(DEFAULT in file.metrics for file in files):
        for file in files:
            _complement(file, wanted)

    offers = [_offered(file) for file in files]
    common = [name for name in offers[0] if all(name in offer for offer in offers)]
    if wanted in common:
        name = wanted
    elif wanted == DEFAULT and common:  # the default yields to what the files have
        name = _fallback(files, common, notes)
    else:
        raise ValueError(_lack(files, offers, wanted, common))
    return _describe(name, files, settings, notes)


def _complement(file: ScoreFile, wanted: str) -> None:
    """Either of accuracy and error rate gives the other."""
    other = {"accuracy": "error_rate", "error_rate": "accuracy"}.get(wanted)
    if other in file.metrics and wanted not in file.metrics:
        file.table = file.table.assign(**{wanted: 1 - file.table[other]})
        file.metrics.append(wanted)


def _offered(file: ScoreFile) -> list[str]:
    """The metrics that have any score. If every fit failed, the report is left to say so."""
    offered = [name for name in file.metrics if file.table[name].notna().any()]
    if not offered and "status" not in file.table:
        raise ValueError(f"{file.name} has no scores under {listing(file.metrics, 'or')}.")
    return offered or file.metrics


def _fallback(files: Sequence[ScoreFile], common: list[str], notes: list[str]) -> str:
    known = [name for name in KNOWN_METRICS if name in common]
    if not known and len(common) > 1:
        raise ValueError(
            f"The scores have no metric that we know; set report.metric to one of "
            f"{listing(common, 'or', most=12)}, and report.direction to higher or lower."
        )
    name = max(known or common, key=lambda name: sum(file.table[name].count() for file in files))
    if others := [other for other in common if other != name]:
        notes.append(
            f"The scores have no accuracy, so the report is on {name}; report.metric can also be "
            f"{listing(others, 'or', most=8)}."
        )
    return name


def _lack(
    files: Sequence[ScoreFile], offers: list[list[str]], wanted: str, common: list[str]
) -> str:
    if not common:
        held = [
            f"{file.name} has {listing(offer, most=6)}"
            for file, offer in zip(files, offers, strict=True)
        ]
        return f"The files share no metric: {'; '.join(held)}. See report.metric and headings."
    lacking = [file.name for file, offer in zip(files, offers, strict=True) if wanted not in offer]
    where = f" in {listing(lacking)}" if len(files) > 1 else ""
    return (
        f"The scores have no {wanted}{where}; set report.metric to {listing(common, 'or')}, or "
        f"name its column with +headings.{wanted}=NAME."
    )


def _describe(
    name: str, files: Sequence[ScoreFile], settings: ReportSettings, notes: list[str]
) -> Metric:
    if isinstance(settings.metric, Metric) and name == files[0].asked_for:
        return replace(settings.metric, name=name)
    told = DIRECTIONS.get(settings.direction or "")
    if metric := KNOWN_METRICS.get(name):
        if told and told != metric.sign:
            better = "higher" if metric.sign == HIGHER else "lower"
            notes.append(f"report.direction was not used: a {better} {metric.label} is better.")
        return metric

    shown = {file.signs[name] for file in files if name in file.signs}
    if not told and len(shown) != 1:
        raise ValueError(
            f"Say which way {name} is better: report.direction=higher or report.direction=lower."
        )
    typed = files[0].wanted
    label = typed if vocabulary.snake(typed) == name else name
    metric = Metric(name, label.replace("_", " "), told or shown.pop())
    return replace(metric, perfect=0.0) if name == "metric_error" else metric


def as_setting(metric: Metric) -> str | Metric:
    return metric.name if METRICS.get(metric.name) == metric else metric


def keep_scored_datasets(file: ScoreFile, metric: Metric) -> None:
    """Leave out the datasets that are scored by other metrics only. Failures stay, to be shown."""
    table = file.table
    scored = table[metric.name].notna().groupby(table["dataset"]).transform("any")
    all_failed = False
    if "status" in table:
        all_failed = (table["status"] != "ok").groupby(table["dataset"]).transform("all")
    unscored = ~(scored | all_failed)
    if not unscored.all():
        names = table.loc[unscored, "dataset"].unique()
        note = f"Left out {count(len(names), 'dataset')} with no {metric.label}: "
        file.drop_rows(unscored, f"{note}{listing(names, most=8)}.")
