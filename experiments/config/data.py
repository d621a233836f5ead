"""The datasets that a config asks for."""

import re
from pathlib import Path
from typing import Any

from plc.datasets import Dataset, Downloads, Recipe, Unavailable, fetch_suite, find_files, load
from plc.experiments.checks import about, record
from plc.experiments.progress import Display

_READING = ("target", "ignore", "keep", "categorical", "decimal", "sheet")


class Library:
    """Reads each dataset, or fails to download it, once for all the studies of a command."""

    def __init__(self, display: Display) -> None:
        self._display = display
        self._loaded: dict[str, Dataset | Unavailable] = {}

    def datasets(self, config: dict[str, Any]) -> tuple[dict[str, Dataset], dict[str, str]]:
        """Return the datasets, and why any optional ones are missing."""
        downloads = record(Downloads, "download", config["download"])
        context = downloads, config["data_dir"], config["seed"], config["max_rows"]
        datasets, missing = {}, {}
        for name, node in self._nodes(config, downloads).items():
            with about(f"dataset {name}"):
                recipe = record(Recipe, "dataset", {"groups": config["protocol"]["groups"]} | node)
                if (key := repr((recipe, context))) not in self._loaded:
                    self._loaded[key] = self._load(name, recipe, *context)
            if isinstance(result := self._loaded[key], Dataset):
                datasets[name] = result
            else:
                missing[name] = str(result)
        if not datasets:
            raise ValueError("no dataset to run on; give data=FILE or 'datasets=[pima]'")
        return datasets, missing

    def _nodes(self, config: dict[str, Any], downloads: Downloads) -> dict[str, dict]:
        nodes: dict[str, dict] = {}
        for name, node in config["datasets"].items():
            if not isinstance(node, dict):
                raise ValueError(f"dataset {name} needs a source, as in +datasets.{name}.path=FILE")
            if "suite" in node:
                for number in fetch_suite(node["suite"], downloads):
                    nodes[f"{name}_{number}"] = {"openml": number, "optional": True}
            else:
                nodes[str(name)] = node
        reading = {key: config[key] for key in _READING if config[key]}
        if config["data"] is None:
            for key in reading:
                raise ValueError(f"{key}= goes with data=; else write +datasets.NAME.{key}=")
            return nodes
        for name, file in find_files(Path(config["data"]), self._display.say).items():
            # A node with a file's name and no source holds settings for that file alone.
            key = re.sub(r"\W", "_", name, flags=re.ASCII)
            own = nodes.pop(key) if key in nodes and nodes[key].keys() <= set(_READING) else {}
            nodes[file.name if name in nodes else name] = {"path": str(file), **reading, **own}
        return nodes

    def _load(
        self,
        name: str,
        recipe: Recipe,
        downloads: Downloads,
        data_dir: str | None,
        seed: int,
        max_rows: int | None,
    ) -> Dataset | Unavailable:
        try:
            whole = load(recipe, downloads, data_dir, seed)
        except Unavailable as error:
            if not recipe.optional:
                raise
            remedy = f"; to supply it, put {recipe.file} in a folder and set data_dir=FOLDER"
            self._display.complain(f"going on without {name}: {error}{remedy * bool(recipe.file)}")
            return error
        dataset = whole.sample(max_rows, seed)
        if dataset is not whole or not (recipe.bundled or recipe.generator or recipe.digest):
            self._display.introduce(name, dataset)
        return dataset
