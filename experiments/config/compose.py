"""Overrides to plain, resolved configs: one, or one for each point of a sweep."""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from plc.conf import GROUPS
from plc.experiments.checks import unknown

# Hydra's grammar would trip over a space, a comma or an accent in these, or read "1" as a number.
_LITERAL = re.compile(
    r"(datasets\.[^.]+\.)?(data|scores|output|store|data_dir|path|target|sheet|decimal|groups)"
    r"|protocol\.groups|download\.cache|report\.(title|markdown)"
)
_NAME_LISTS = re.compile(r"(datasets\.[^.]+\.)?(ignore|keep|categorical)")


class _NoSuchKey(ValueError):
    def __init__(self, override: str, message: str) -> None:
        super().__init__(message)
        self.override = override


def compose(
    arguments: Sequence[str], sweep: bool = False, config_dir: str | None = None
) -> list[dict[str, Any]]:
    choices = _choices(arguments, sweep)
    fixed = _implied(choices)
    if config_dir is not None:
        if not Path(config_dir).is_dir():
            raise ValueError(f"{config_dir}: no such folder")
        fixed.append(f"hydra.searchpath=[{_quoted(f'file://{Path(config_dir).resolve()}')}]")
    points = [list(point) for point in itertools.product(*choices.values())]
    configs, skipped = [], []
    with _hydra():
        for point in points:
            config, errors = _compose([*fixed, *point])
            configs.append(config)
            skipped += errors
    # In a sweep over studies, a setting need only suit one of them.
    for error in skipped:
        if sum(e.override == error.override for e in skipped) == sum(
            error.override in p for p in points
        ):
            raise error
    _separate_outputs(configs, points, [key for key, values in choices.items() if len(values) > 1])
    return configs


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


def _choices(arguments: Sequence[str], sweep: bool) -> dict[str, list[str]]:
    """Each key's overrides: several if it is swept. Of two for one key, the later wins."""
    parser, choices = OverridesParser.create(), {}
    for argument in arguments:
        key, equals, value = argument.partition("=")
        name = key.lstrip("+")
        if not equals and not key.startswith("~"):
            raise ValueError(f"expected key=value, found {argument!r}; see --help")
        if _LITERAL.fullmatch(name) and value != "null" and not _is_quoted(value):
            swept = sweep and name != "report.title" and value != "," and not Path(value).exists()
            choices[key] = [f"{key}={_quoted(v)}" for v in (value.split(",") if swept else [value])]
        elif _NAME_LISTS.fullmatch(name) and not re.search("['\"]", value):
            names = filter(
                None, map(str.strip, value.removeprefix("[").removesuffix("]").split(","))
            )
            choices[key] = [f"{key}=[{','.join(map(_quoted, names))}]"]
        else:
            try:
                override = parser.parse_override(argument)
            except HydraException as error:
                raise ValueError(
                    f"cannot parse {argument!r}; quote its value: key=\"'...'\""
                ) from error
            if not override.is_sweep_override():
                choices[key] = [argument]
            elif sweep and override.is_discrete_sweep():
                choices[key] = [f"{key}={value}" for value in override.sweep_string_iterator()]
            else:
                raise ValueError(
                    f"{argument}: write '{key}=[{value}]' for a list, or add -m to sweep"
                )
    return choices


def _implied(choices: dict[str, list[str]]) -> list[str]:
    """A user's data replaces the study's datasets, and by default gets the study `compare`."""
    own_data = "data" in choices or any(key.startswith("+datasets.") for key in choices)
    implied = ["datasets=[]"] if "data" in choices and "datasets" not in choices else []
    if "study" not in choices and ("scores" in choices or own_data):
        implied += ["study=compare", *["name=scores"] * ("scores" in choices)]
    return implied


def _compose(overrides: list[str]) -> tuple[dict[str, Any], list[_NoSuchKey]]:
    """Compose without the overrides of keys that do not exist, and return their errors too."""
    try:
        config: Any = OmegaConf.to_container(hydra.compose("config", overrides), resolve=True)
        return config, []
    except MissingConfigException as error:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        options = GlobalHydra.instance().config_loader().get_group_options(group)
        raise unknown(group.removesuffix("s") or "config", name, options) from error
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        match = re.match(r"Could not override '(.+?)'", str(error))
        culprits = [item for item in overrides if match and item.startswith(f"{match[1]}=")]
        if not culprits:
            raise ValueError(" ".join(f"{error} {error.__cause__ or ''}".split())) from error
    config, errors = _compose([item for item in overrides if item != culprits[0]])
    return config, [_no_such_key(culprits[0], config), *errors]


def _no_such_key(override: str, config: dict[str, Any]) -> _NoSuchKey:
    node: Any = dict.fromkeys(GROUPS) | config
    parts = override.partition("=")[0].split(".")
    while len(parts) > 1 and isinstance(node.get(parts[0]), dict):
        node = node[parts.pop(0)]
    hint = f"; to add it, write +{override}" * override.startswith(("methods.", "datasets."))
    return _NoSuchKey(override, f"{override}: {unknown('key', parts[0], node)}{hint}")


def _separate_outputs(configs: list[dict], points: list[list[str]], swept: list[str]) -> None:
    """Give each point of a sweep a folder of its own, named after its values."""
    outputs = [config["output"] for config in configs]
    named_by_study = len(set(outputs)) == len({config["name"] for config in configs})
    used: list[str] = []
    for config, point in zip(configs, points, strict=True):
        if outputs.count(config["output"]) > 1:
            keys = [key for key in swept if key != "study" or not named_by_study]
            label = ",".join(item.lstrip("+") for item in point if item.partition("=")[0] in keys)
            folder = str(
                Path(config["output"], re.sub(r"[^\w=,.-]+", "_", label.replace("'", ""))[:150])
            )
            config["output"] = f"{folder}-{used.count(folder) + 1}" if folder in used else folder
            used.append(folder)


def _is_quoted(value: str) -> bool:
    return len(value) > 1 and value[0] == value[-1] and value[0] in "'\""


def _quoted(text: str) -> str:
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()
