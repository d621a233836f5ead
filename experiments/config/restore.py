"""A study's config, as its folder recorded it, made ready to run again here."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from plc.experiments.config.compose import compose
from plc.experiments.rerun import Earlier

# These say where a study runs and finds its files. They change no result.
_LOCAL = ("n_jobs", "timeout", "parallel", "data", "test_data", "data_dir", "download")


def restore(earlier: Earlier, overrides: Sequence[str]) -> dict[str, Any]:
    """It keeps nothing in the store. It may change the working folder to the study's own."""
    if reason := earlier.config.get("not_portable"):
        raise ValueError(
            f"{earlier.folder} was made by compare(), and {reason}; "
            f"call compare(..., rerun={str(earlier.folder)!r}) with the same arguments"
        )
    given = [override.partition("=")[0].partition(".")[0] for override in overrides]
    if others := [key for key in given if key not in _LOCAL]:
        raise ValueError(f"--rerun takes no {others[0]}=; it can set only {', '.join(_LOCAL)}")
    [here] = compose(["study=compare", *overrides])
    config: dict[str, Any] = here | {"methods": {}} | earlier.config
    for node in "report", "tuning", "download":  # an older folder lacks the newer keys
        config[node] = here[node] | config[node]
    config["download"]["cache"] = here["download"]["cache"]
    config["data_dir"] = here["data_dir"] or config["data_dir"]
    config |= {key: here[key] for key in ("n_jobs", "parallel", *given)}
    config |= {"store": None, "predict": None, "draw": []}

    paths = [config["data"], *(node.get("path") for node in config["datasets"].values())]
    home = earlier.folder / config.get("run_from", ".")
    if "data" not in given and not _all_in(Path(), paths) and _all_in(home, paths):
        os.chdir(home)
    return config


def _all_in(folder: Path, paths: list[str | None]) -> bool:
    return all((folder / Path(path).expanduser()).exists() for path in paths if path)
