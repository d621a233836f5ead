"""What a result rests on, and whether all of that is still as it was.

A worker loads this before it starts recording, so it imports only the standard library.
"""

import ast
import hashlib
import importlib
import importlib.metadata
import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Self

ABSENT = "absent"
_DIGITS = 16  # of a digest: no two versions of a file share them by chance
_OURS = "plc"  # known module by module, also when it is installed


@dataclass(frozen=True)
class Basis:
    """The libraries, modules and files that a cell loaded or read, each with its state then."""

    libraries: Mapping[str, str] = field(default_factory=dict)  # {"sklearn": "scikit-learn 1.8.0"}
    modules: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    direct: tuple[str, ...] = ()  # the libraries that the method itself names or imports

    @cached_property
    def text(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    @classmethod
    def from_text(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"direct": tuple(fields["direct"])})


class Present:
    """The state of libraries, modules and files. Each is looked at once, when first asked for."""

    def __init__(self) -> None:
        importlib.invalidate_caches()
        self._path = list(sys.path)
        self._libraries: dict[str, str] = {}
        self._files: dict[str, str] = {}
        self._places: dict[str, str | None] = {}

    def changed(self, basis: Basis) -> list[str]:
        """The names of all that differs from the basis."""
        libraries = [name for name, was in basis.libraries.items() if self.library(name) != was]
        files = [name for name, was in basis.files.items() if self.file(name) != was]
        return [*self.changed_modules(basis), *libraries, *files]

    def changed_modules(self, basis: Basis) -> list[str]:
        return [name for name, was in basis.modules.items() if self.module(name) != was]

    def module(self, name: str) -> str:
        place = self.place(name)
        return ABSENT if place is None else self.file(place)

    def file(self, name: str) -> str:
        if name not in self._files:
            self._files[name] = _digest_of(Path(name))
        return self._files[name]

    def library(self, package: str) -> str:
        if package not in self._libraries:
            spec = self._top_spec(package)
            places = [*(spec.submodule_search_locations or [str(spec.origin)])] if spec else []
            self._libraries[package] = "; ".join(
                _release(distribution, Path(place))
                for place in places
                for distribution in self._installed.get(place, [])
            )
        return self._libraries[package]

    def is_installed(self, file: str) -> bool:
        """Whether a file belongs to an installed library, which its version stands for."""
        path = Path(file)
        return any(str(place) in self._installed for place in (path, *path.parents))

    def place(self, name: str) -> str | None:
        """The file that importing a module would load. Nothing is imported."""
        if name not in self._places:
            top, *inner = name.split(".")
            spec = self._top_spec(top)
            for part in inner:
                folders = list(spec.submodule_search_locations or []) if spec else []
                spec = PathFinder.find_spec(part, folders)
            self._places[name] = spec.origin if spec else None
        return self._places[name]

    def _top_spec(self, name: str) -> ModuleSpec | None:
        for finder in sys.meta_path:
            if spec := finder.find_spec(name, self._path if finder is PathFinder else None):
                return spec
        return None

    @cached_property
    def _installed(self) -> dict[str, list[importlib.metadata.Distribution]]:
        """The distributions behind each top-level file or folder that an installer wrote."""
        installed: dict[str, list] = {}
        for distribution in importlib.metadata.distributions(path=self._path):
            record = distribution.read_text("RECORD") or ""
            for top in set(re.findall(r"(?m)^\w[^/,]*", record)) - {_OURS, "__pycache__"}:
                installed.setdefault(str(distribution.locate_file(top)), []).append(distribution)
        return installed


def _release(distribution: importlib.metadata.Distribution, place: Path) -> str:
    """A library's name and version, and a digest of any code that the version does not pin."""
    record = distribution.read_text("RECORD") or ""
    unpinned = []
    if distribution.read_text("direct_url.json"):  # from a folder or a repository
        unpinned += re.findall(r"(?m)^\w.*\.py,.*", record)
    for name in re.findall(r"(?m)^[^/]+\.dist-info/RECORD(?=,)", record):
        installed_at = Path(str(distribution.locate_file(name))).stat().st_mtime
        unpinned += sorted(map(_digest_of, _edited_since(place, installed_at)))
    headers = distribution.read_text("METADATA") or ""  # parsing it all would take milliseconds
    release = " ".join(re.findall(r"(?m)^(?:Name|Version): (\S+)", headers)[:2])
    return f"{release} ({short_digest(' '.join(unpinned).encode())})" if unpinned else release


def _edited_since(place: Path, moment: float) -> Iterator[Path]:
    if place.is_file() and place.stat().st_mtime > moment:
        yield place
    for folder, subfolders, names in os.walk(place):
        subfolders[:] = [name for name in subfolders if name not in ("tests", "__pycache__")]
        for name in names:
            if name.endswith(".py") and os.stat(f"{folder}/{name}").st_mtime > moment:  # noqa: PTH116
                yield Path(folder, name)


def _digest_of(file: Path) -> str:
    """Python files count without their comments and layout."""
    try:
        if file.suffix == ".py":
            return short_digest(_code(file.read_bytes()))
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:_DIGITS]
    except OSError:
        return ABSENT


def _code(source: bytes) -> bytes:
    try:
        return ast.unparse(ast.parse(source)).encode()
    except (SyntaxError, ValueError, RecursionError):
        return source


def short_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGITS]
