"""Overrides to plain, resolved configs: one, or one for each point of a sweep."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from plc.conf import GROUPS
from plc.experiments.checks import unknown
from plc.experiments.config.overrides import HYDRA_IS_NOT_USED, parse, quoted
from plc.experiments.results.points import point_folder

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
        _stop_tuning_what_is_set(config, choices)
    _separate_outputs(configs, points, [key for key in choices if len(choices[key]) > 1])
    return list(configs)


def _stop_tuning_what_is_set(config: Config, keys: Collection[str]) -> None:
    """A search would overwrite a parameter that the command line sets, or sweeps."""
    given = {key.lstrip("+") for key in keys}
    for name, node in config["methods"].items():
        for kind in "grid", "search":
            space = node.get(kind) if isinstance(node, dict) else None
            for parameter in list(space) if isinstance(space, dict) else ():
                tuned_here = f"methods.{name}.{kind}.{parameter}" in given
                if f"methods.{name}.{parameter}" in given and not tuned_here:
                    del node[kind][parameter]


@contextmanager
def _hydra() -> Iterator[None]:
    # Hydra's state is global, and `compare` may be called from a Hydra application.
    state = GlobalHydra.instance()
    theirs = state.hydra
    state.hydra = None
    try:
        with hydra.initialize_config_module("plc.conf", version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra = theirs


def _compose(overrides: list[str]) -> tuple[Any, list[str]]:
    """Return the config, and the overrides that it had a key for."""
    try:
        config = hydra.compose("config", overrides, return_hydra_config=True)
        for part in "launcher", "sweeper":
            if config.hydra.runtime.choices[f"hydra/{part}"] != "basic":
                raise ValueError(f"a preset sets hydra/{part}; {HYDRA_IS_NOT_USED}")
        with open_dict(config):
            del config["hydra"]
        return OmegaConf.to_container(config, resolve=True), overrides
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
    # Descend to the first part of the key that no config has.
    while len(parts) > 1:
        inner = [node[parts[0]] for node in nodes if isinstance(node.get(parts[0]), dict)]
        if not inner:
            break
        nodes = inner
        parts = parts[1:]
    problem = unknown("key", parts[0], dict.fromkeys(itertools.chain(*nodes)))
    can_be_added = override.startswith(("methods.", "datasets."))
    hint = f"; to add it, write +{override}" if can_be_added else ""
    return ValueError(f"{override}: {problem}{hint}")


def _separate_outputs(configs: Sequence[Config], points: list[list[str]], swept: list[str]) -> None:
    """Give each point of a sweep a folder of its own, named after its values."""
    outputs = Counter(config["output"] for config in configs)
    if len(outputs) == len({config["name"] for config in configs}) > 1:
        swept = [key for key in swept if key != "study"]  # already in the path
    used: Counter[Path] = Counter()
    for config, point in zip(configs, points, strict=True):
        if outputs[config["output"]] > 1:
            pairs = (item.partition("=") for item in point)
            values = {
                key.lstrip("+"): value.replace("'", "") for key, _, value in pairs if key in swept
            }
            config["sweep"] = {"folder": config["output"], "values": values}
            folder = Path(config["output"], point_folder(values))
            used[folder] += 1
            config["output"] = f"{folder}-{used[folder]}" if used[folder] > 1 else str(folder)
