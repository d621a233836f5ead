"""A digest of an estimator's settings and code, so that no stored result outlives either."""

import hashlib
import importlib.metadata
import io
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

import plc

_CORE = Path(plc.__file__).resolve().parent
_HARNESS = Path(__file__).resolve().parent


@cache
def library_versions() -> dict[str, str]:
    libraries = "numpy", "scipy", "scikit-learn", "numba"
    return {name: importlib.metadata.version(name) for name in libraries}


def digest_files(files: Iterable[Path]) -> str:
    """Of the contents alone, so that moving the files changes nothing."""
    digests = sorted(hashlib.sha256(file.read_bytes()).digest() for file in files if file.is_file())
    return hashlib.sha256(b"".join(digests)).hexdigest()


def source_digest(module: str) -> str:
    """Of one module's file. A worker gets the classes of a script by value, so that has none."""
    file = None if module == "__main__" else getattr(sys.modules.get(module), "__file__", None)
    return digest_files([Path(file)]) if file else ""


class Fingerprints:
    """Reads each package's files once. Make a new one to see later edits."""

    def __init__(self) -> None:
        self._packages: dict[str, str] = {}
        self._shared = (
            library_versions(),
            digest_files([_HARNESS / "evaluate.py", _HARNESS / "preprocess.py"]),
        )

    def __call__(self, *settings: Any) -> bytes:
        buffer = io.BytesIO()
        _Describer(buffer, self).dump((self._shared, settings))
        return hashlib.sha256(buffer.getvalue()).digest()

    def code(self, module: str) -> str:
        package = (
            "plc.baselines" if module.startswith("plc.baselines") else module.partition(".")[0]
        )
        if package not in self._packages:
            self._packages[package] = digest_files(_sources(package))
        return self._packages[package]


def _sources(package: str) -> Iterable[Path]:
    """The Python files that a package's or module's behaviour may rest on."""
    if package in sys.stdlib_module_names:
        return []
    module = sys.modules.get(package)
    folders = [Path(folder) for folder in getattr(module, "__path__", [])]
    if package in ("plc", "plc.baselines"):  # the estimators, without the harness
        private = (file for folder in _CORE.glob("_*/") for file in folder.rglob("*.py"))
        own = _CORE.glob("baselines/**/*.py") if package == "plc.baselines" else ()
        return {*_CORE.glob("*.py"), *private, *own} - {_CORE / "__main__.py"}
    file = getattr(module, "__file__", None)
    home = (folders[0] if folders else Path(file or "notebook")).resolve().parent
    files = {path for folder in folders for path in folder.rglob("*.py")} or {Path(file or "")}
    if home.name in ("site-packages", "dist-packages"):
        return files
    # A user's module may import any neighbour. The running script is described by its parts.
    script = Path(getattr(sys.modules["__main__"], "__file__", "")).resolve()
    return {path.resolve() for path in (*files, *_neighbours(home))} - {script}


def _neighbours(home: Path) -> Iterator[Path]:
    yield from home.glob("*.py")
    ours = {_CORE, *((_CORE / part).resolve() for part in ("datasets", "experiments", "reports"))}
    for folder in home.glob("*/"):
        if folder.name.isidentifier() and folder.resolve() not in ours:
            yield from folder.glob("**/*.py" if (folder / "__init__.py").exists() else "*.py")


class _Describer(cloudpickle.Pickler):
    """Pickles an object with its classes and functions replaced by what identifies their code."""

    def __init__(self, file: io.BytesIO, fingerprints: Fingerprints) -> None:
        super().__init__(file, protocol=4)
        self._code = fingerprints.code
        self._seen: dict[int, tuple[int, Any]] = {}

    def persistent_id(self, obj: Any) -> Any:
        if type(obj) is str:  # pickle would tell equal strings from identical ones
            return obj.encode(errors="replace")
        if isinstance(obj, set | frozenset):
            return sorted(obj, key=repr)
        if isinstance(obj, ModuleType):
            return obj.__name__, self._code(obj.__name__)
        if isinstance(obj, CodeType):
            return obj.co_code, obj.co_consts, obj.co_names
        if not isinstance(obj, type | FunctionType):
            return None
        if id(obj) in self._seen:
            return self._seen[id(obj)][0]
        self._seen[id(obj)] = len(self._seen), obj
        module, name = obj.__module__ or "", obj.__qualname__
        # What a script, a notebook or a function defines has no file that pins it down.
        body = _body(obj) if module == "__main__" or "<" in name else None
        return module, name, self._code(module), getattr(obj, "__bases__", None), body


def _body(obj: type | FunctionType) -> Any:
    if isinstance(obj, type):
        return {
            name: value
            for name, value in vars(obj).items()
            if not name.startswith(("__", "_abc_")) or isinstance(value, FunctionType)
        }
    used = {name: obj.__globals__[name] for name in _names(obj.__code__) if name in obj.__globals__}
    closure = [cell.cell_contents for cell in obj.__closure__ or ()]
    return obj.__code__, obj.__defaults__, obj.__kwdefaults__, closure, used


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
