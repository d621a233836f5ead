"""The datasets that a config asks for."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plc.datasets import (
    Dataset,
    Downloads,
    Recipe,
    Unavailable,
    fetch_description,
    fetch_suite,
    fetch_task,
    find_files,
    load,
)
from plc.experiments.checks import about, record

if TYPE_CHECKING:
    from plc.experiments.progress import Display

Node = dict[str, Any]

_READING = ("target", "ignore", "keep", "categorical", "decimal", "sheet", "encoding")
_PER_FILE = {*_READING, "groups"}
_ROLE_OF_COLUMN = {"given": "fold", "time": "time"}  # by the protocol's name


class Library:
    """Reads each dataset, or fails to download it, once for all the studies of a command."""

    def __init__(self, display: "Display") -> None:
        self._display = display
        self._loaded: dict[str, Dataset | ValueError] = {}

    def datasets(self, config: Node) -> tuple[dict[str, Dataset], dict[str, str]]:
        """Return the datasets, and why any optional ones are missing."""
        downloads = record(Downloads, "download", config["download"])
        missing: dict[str, str] = {}
        nodes: dict[str, Node] = {}
        members: set[str] = set()
        for name, node in config["datasets"].items():
            if not isinstance(node, dict):
                raise ValueError(f"dataset {name} needs a source, as in +datasets.{name}.path=FILE")
            if "suite" in node:
                with about(f"dataset {name}"):
                    suite = self._members(str(name), node, downloads, missing)
                nodes |= suite
                members.update(suite)
            else:
                nodes[str(name)] = node

        datasets = {}
        for name, node in self._with_files(nodes, config).items():
            with about(f"dataset {name}"):
                recipe = record(Recipe, "dataset", _splitting(config["protocol"]) | node)
                result = self._load(name, recipe, downloads, config, name in members)
            if isinstance(result, Dataset):
                datasets[name] = result
            else:
                missing[name] = str(result)
        if not datasets and missing:
            raise ValueError(f"no dataset could be had: {next(iter(missing.values()))}")
        if not datasets:
            raise ValueError("no dataset to run on; give data=FILE or 'datasets=[pima]'")
        return datasets, missing

    def _members(
        self, name: str, node: Node, downloads: Downloads, missing: dict[str, str]
    ) -> dict[str, Node]:
        """A node for each of a suite's datasets, or for each of its classification tasks."""
        shared = {key: value for key, value in node.items() if key not in ("suite", "tasks")}
        if not node.get("tasks"):
            numbers = fetch_suite(node["suite"], downloads)
            return {f"{name}_{number}": {"openml": number, **shared} for number in numbers}
        members: dict[str, Node] = {}
        for number in fetch_suite(node["suite"], downloads, tasks=True):
            try:
                task = fetch_task(number, downloads)
                if not task.is_classification:
                    continue
                title = fetch_description(task.dataset, downloads).name
            except ValueError as error:
                self._display.complain(f"going on without {name}_{number}: {error}")
                missing[f"{name}_{number}"] = str(error)
                continue
            members[f"{title}_{number}" if title in members else title] = {"task": number, **shared}
        return members

    def _with_files(self, nodes: dict[str, Node], config: Node) -> dict[str, Node]:
        """Add a node for each file that `data` names."""
        reading = {key: config[key] for key in _READING if config.get(key) not in (None, "", [])}
        test_data = config.get("test_data")
        if test_data is not None:
            if config["data"] is None or Path(config["data"]).expanduser().is_dir():
                raise ValueError("test_data= goes with a single file in data=")
            reading["test_path"] = str(test_data)
        if config["data"] is None:
            for key in reading:
                raise ValueError(f"{key}= goes with data=; else write +datasets.NAME.{key}=")
            return nodes
        for name, file in find_files(Path(config["data"]), self._display.say).items():
            # A node with a file's name and no source holds settings for that file alone.
            key = re.sub(r"\W", "_", name, flags=re.ASCII)
            own = nodes.pop(key) if key in nodes and nodes[key].keys() <= _PER_FILE else {}
            nodes[file.name if name in nodes else name] = {"path": str(file), **reading, **own}
        return nodes

    def _load(
        self, name: str, recipe: Recipe, downloads: Downloads, config: Node, is_member: bool
    ) -> Dataset | ValueError:
        """The dataset or, if the study can go on without it, why it is missing."""
        arguments = (recipe, downloads, config["data_dir"], config["seed"], config["max_rows"])
        key = repr(arguments)
        if key in self._loaded:
            return self._loaded[key]
        try:
            dataset = load(*arguments)
        except ValueError as error:
            if not is_member and not (recipe.optional and isinstance(error, Unavailable)):
                raise
            remedy = f"; to supply it, put {recipe.file} in a folder and set data_dir=FOLDER"
            self._display.complain(
                f"going on without {name}: {error}{remedy if recipe.file else ''}"
            )
            self._loaded[key] = ValueError(str(error))  # its traceback would keep the table alive
        else:
            if dataset.sampled_from is not None or not recipe.is_fixed:
                self._display.introduce(name, dataset)
            self._loaded[key] = dataset
        return self._loaded[key]


def _splitting(protocol: Node) -> Node:
    """The roles that the protocol gives to columns."""
    roles = {"groups": protocol.get("groups")}
    role = _ROLE_OF_COLUMN.get(protocol.get("name", ""))
    if role is not None:
        roles[role] = protocol.get("column")
    return roles
