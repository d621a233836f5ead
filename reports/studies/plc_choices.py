"""The choices that the PLC paper leaves open, as this run made them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from plc._wording import count, listing
from plc.reports.document import Block, Heading, Items, Paragraph
from plc.reports.results import Results

_DATA = {
    "bands": "The columns and rows kept of bands fit Table 1, as other selections would.",
    "hill_valley": "Of hill_valley's four files, ours is the closest in balance and KNN accuracy.",
    "mammographic": "The paper's rule for missing values leaves 830 rows of mammographic, not 814.",
    "tic_tac_toe": "tic_tac_toe is coded o = 1, x = 2, b = 3, which matches KNN's accuracy.",
}
_INFERRED_Q = 3
_NO_SIGNAL = ("two_spirals", "hill_valley")  # where GPCo's first search ends at chance


def choices(results: Results, datasets: list[str]) -> Iterator[Block]:
    plc = results.settings_of("PLC")
    inferred = [
        *_protocol(results.provenance.get("protocol", {})),
        *_neighbourhood(plc),
        *_evidential(results.settings_of("KNNds")),
        *_gaussian_process(results.settings_of("GPCo"), datasets),
        *(_DATA[name] for name in datasets if name in _DATA),
    ]
    others = list(_iteration(plc))
    if inferred or others:
        yield Heading("Choices that the paper leaves open")
    if inferred:
        yield Paragraph(
            "The defaults for these were inferred from the paper's own figures, so agreement with "
            "its Table 2 is not a fully independent check:"
        )
        yield Items(inferred)
    if others:
        yield Paragraph("These settings fill other gaps. The study plc_ablation measures them.")
        yield Items(others)


def _protocol(protocol: dict[str, Any]) -> Iterator[str]:
    if protocol.get("scaling") == "minmax":
        yield (
            "Features are scaled to [0, 1] on the training part. The paper asks only for a "
            "suitable range; this one brings Parzen, which has no free parameter, closest to Table "
            "2."
        )
    elif protocol:
        yield f"This run has the scaling {protocol['scaling']}, in place of the inferred [0, 1]."
    if protocol.get("stratify"):
        yield "The splits are stratified, as Table 2's means imply tests on 20% of each class."
    elif "stratify" in protocol:
        yield "This run's splits are not stratified, although Table 2's means imply that they were."


def _neighbourhood(plc: dict[str, Any]) -> Iterator[str]:
    if "n_local" in plc:
        size = plc["n_local"]
        changed = "" if size == _INFERRED_Q else f", and the default is {_INFERRED_Q}"
        yield (
            f"The neighbourhood Q of Eq. 15 has {count(size, 'training row')}. The paper gives no "
            f"size{changed}."
        )


def _evidential(settings: dict[str, Any]) -> Iterator[str]:
    if "n_neighbors" not in settings:
        return
    sizes = np.ravel(settings["n_neighbors"])
    if len(sizes) == 1:
        yield f"KNNds, for which the paper gives no K, has K = {sizes[0]} in this run."
    else:
        yield (
            "KNNds, for which the paper gives no K, takes the one that KNN validates best. That "
            "lies closer to Table 2 than validating the evidential rule itself."
        )


def _gaussian_process(settings: dict[str, Any], datasets: list[str]) -> Iterator[str]:
    if not settings.get("optimize"):
        return
    start = f"a length-scale of {settings['length_scale']} and a signal of {settings['signal_std']}"
    if settings["restart"]:
        yield (
            f"In this run, GPCo searches from {start}, and again from other starts if it finds no "
            "signal. The paper mentions no restarts, and the default is one search."
        )
        return
    affected = [name for name in datasets if name in _NO_SIGNAL]
    where = f", most of all on {listing(affected)}" if affected else ""
    yield (
        f"GPCo is one local search from {start}. The paper mentions no restarts, and its figures "
        f"are those of such a search. With tuning.restarts=true it can find better optima{where}."
    )


def _iteration(plc: dict[str, Any]) -> Iterator[str]:
    if not plc:
        return
    smoothing = plc.get("smoothing", "auto")
    weight = "chooses λ by validation" if smoothing == "auto" else f"has λ = {smoothing:g}"
    sizes = np.ravel(plc.get("n_neighbors", []))
    if len(sizes) < 2 or "adapt_sweeps" not in plc or "initial_neighbors" not in plc:
        fixed = f", and K is fixed at {sizes[0]}" if len(sizes) == 1 else ""
        yield f"PLC {weight}, which the paper does not give{fixed}."
        return
    first = sizes[np.abs(sizes - plc["initial_neighbors"]).argmin()]
    yield f"PLC {weight} and starts from K = {first}; the paper gives neither."
    sweeps = plc["adapt_sweeps"]
    ours = "So does this run." if sweeps is None else f"We hold K after {count(sweeps, 'sweep')}."
    yield f"The paper re-chooses K in every sweep, which can cycle for ever. {ours}"
