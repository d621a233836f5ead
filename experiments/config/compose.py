"""Overrides to plain, resolved configs: one, or one for each point of a sweep."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from plc.conf import GROUPS
from plc.experiments.checks import unknown
from plc.experiments.config.overrides import parse, quoted

Config = dict[str, Any]


def compose(
    arguments: Sequence[str], sweep: bool = False, config_dir: str | None = None
) -> list[Config]:
    choices = parse(arguments, sweep)
    if config_dir is not None:
        if not Path(config_dir).is_dir():
            raise ValueError(f"{config_dir}: no such folder")
        folder = quoted(f"file://{Path(config_dir).resolve()}")
        choices["hydra.searchpath"] = [f"hydra.searchpath=[{folder}]"]
    points = [list(point) for point in itertools.product(*choices.values())]
    with _hydra():
        configs, applied = zip(*map(_compose, points), strict=True)
    # In a sweep over studies, a setting need only suit one of them.
    for override in itertools.chain(*choices.values()):
        if not any(override in overrides for overrides in applied):
            raise _no_such_key(override, configs)
    for config in configs:
        if (
            "report.reference" not in choices
            and config["report"]["reference"] not in config["methods"]
        ):
            config["report"]["reference"] = None  # the study's own choice was deselected
    _separate_outputs(configs, points, [key for key in choices if len(choices[key]) > 1])
    return list(configs)


@contextmanager
def _hydra() -> Iterator[None]:
    # Hydra's state is global, and `compare` may be called from a Hydra application.
    state = GlobalHydra.instance()
    theirs, state.hydra = state.hydra, None
    try:
        with hydra.initialize_config_module("plc.conf", version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra = theirs


def _compose(overrides: list[str]) -> tuple[Any, list[str]]:
    """Return the config, and the overrides that it had a key for."""
    try:
        return OmegaConf.to_container(hydra.compose("config", overrides), resolve=True), overrides
    except MissingConfigException as error:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        options = GlobalHydra.instance().config_loader().get_group_options(group)
        raise unknown(group.removesuffix("s") or "config", name, options) from error
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        match = re.match(r"Could not override '(.+?)'", str(error))
        others = [item for item in overrides if not (match and item.startswith(f"{match[1]}="))]
        if others == overrides:
            raise ValueError(" ".join(f"{error} {error.__cause__ or ''}".split())) from error
    return _compose(others)


def _no_such_key(override: str, configs: Sequence[Config]) -> ValueError:
    nodes: list[Any] = [dict.fromkeys(GROUPS) | config for config in configs]
    parts = override.partition("=")[0].split(".")
    while len(parts) > 1 and (
        inner := [n[parts[0]] for n in nodes if isinstance(n.get(parts[0]), dict)]
    ):
        nodes, parts = inner, parts[1:]
    problem = unknown("key", parts[0], dict.fromkeys(itertools.chain(*nodes)))
    hint = f"; to add it, write +{override}" * override.startswith(("methods.", "datasets."))
    return ValueError(f"{override}: {problem}{hint}")


def _separate_outputs(configs: Sequence[Config], points: list[list[str]], swept: list[str]) -> None:
    """Give each point of a sweep a folder of its own, named after its values."""
    outputs = Counter(config["output"] for config in configs)
    if len(outputs) == len({config["name"] for config in configs}) > 1:
        swept = [key for key in swept if key != "study"]  # already in the path
    used: Counter[Path] = Counter()
    for config, point in zip(configs, points, strict=True):
        if outputs[config["output"]] > 1:
            label = ",".join(item.lstrip("+") for item in point if item.partition("=")[0] in swept)
            label = re.sub(r"[^\w=,.-]+", "_", label.replace("'", ""))[:150]
            used[folder := Path(config["output"], label)] += 1
            config["output"] = str(folder) + f"-{used[folder]}" * (used[folder] > 1)
