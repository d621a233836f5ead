"""The command line's arguments as overrides that Hydra will accept."""

import re
from collections.abc import Sequence
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from plc.conf import GROUPS

# Hydra's grammar would trip over a space, a comma or an accent in these, or read "1" as a number.
_LITERAL = re.compile(
    r"(datasets\.[^.]+\.)?(data|scores|output|store|data_dir|path|url|target|sheet|decimal|groups)"
    r"|test_data|predict|positive|encoding|headings\..+"
    r"|protocol\.(groups|column)|download\.cache|report\.(title|markdown)"
)
_OPEN_NODES = (*GROUPS, "variants", "headings")  # where a key of the user's own has a use
_NAME_LISTS = re.compile(r"(datasets\.[^.]+\.)?(ignore|keep|categorical)")

HYDRA_IS_NOT_USED = (
    "Hydra only composes the settings here: use n_jobs= or parallel=dask to run in parallel, "
    "-m to sweep, and output= for the folder"
)


def parse(arguments: Sequence[str], sweep: bool) -> dict[str, list[str]]:
    """Each key's overrides: several if it is swept. Of two for one key, the later wins."""
    choices = {}
    for argument in arguments:
        key, equals, value = argument.partition("=")
        name = key.lstrip("+")
        if name.startswith(("hydra/", "hydra.")) and name != "hydra.searchpath":
            raise ValueError(f"{key} would have no effect; {HYDRA_IS_NOT_USED}")
        if key.startswith(("~datasets.", "~methods.", "~variants.")):
            choices[key] = [argument]
            continue
        if not equals or key.startswith("~") or name in ("report", "download", "tuning"):
            raise ValueError(f"expected key=value, as in report.alpha=0.1, not {argument!r}")
        if key != name and name not in GROUPS:
            # "+" may also replace a value, but may not hide a typo where no new key has a use.
            key = f"++{name}" if name.partition(".")[0] in _OPEN_NODES else name
        choices[key] = [f"{key}={item}" for item in _values(name, value, sweep)]
    for group in GROUPS:
        if {group, f"+{group}"} <= choices.keys():  # Hydra would drop the addition
            raise ValueError(f"give either {group}= or +{group}=, not both")
    return _implied(choices) | choices


def quoted(text: str) -> str:
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


def _values(name: str, value: str, sweep: bool) -> list[str]:
    if name == "scores" and value.startswith("[") and not Path(value).exists():
        return [value if re.search("['\"]", value) else _quoted_list(value)]
    if _LITERAL.fullmatch(name) and not re.fullmatch(r"null|'.*'|\".*\"", value):
        whole = not sweep or name.endswith(("title", "decimal")) or Path(value).exists()
        return [quoted(item) for item in ([value] if whole else value.split(","))]
    if _NAME_LISTS.fullmatch(name) and not re.search("['\"]", value):
        return [_quoted_list(value)]
    try:
        override = OverridesParser.create().parse_override(f"{name}={value}")
    except HydraException as error:
        raise ValueError(f"cannot parse {name}={value}; quote text, as in key=\"'a b'\"") from error
    if not override.is_sweep_override():
        return [value]
    if not (sweep and override.is_discrete_sweep()):
        raise ValueError(f"write '{name}=[{value}]' for a list, or add -m to sweep")
    return list(override.sweep_string_iterator())


def _quoted_list(value: str) -> str:
    items = value.removeprefix("[").removesuffix("]").split(",")
    return f"[{','.join(quoted(item.strip()) for item in items if item)}]"


def _implied(choices: dict[str, list[str]]) -> dict[str, list[str]]:
    """A user's data replaces the study's datasets, and by default gets the study `compare`."""
    implied = {}
    if "data" in choices and "+datasets" not in choices:
        implied["datasets"] = "[]"
    if any(key in ("data", "scores") or key.startswith("++datasets.") for key in choices):
        implied["study"] = "compare"
    if "test_data" in choices:
        implied["protocol"] = "given"
    elif any(key.startswith("++protocol.splitter") for key in choices):
        implied["protocol"] = "splitter"
    elif any(re.fullmatch(r"\+\+datasets\.[^.]+\.tasks?", key) for key in choices):
        implied["protocol"] = "task"
    if "scores" in choices:
        implied["name"] = "scores"
    return {key: [f"{key}={value}"] for key, value in implied.items()}
