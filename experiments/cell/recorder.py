"""Recording, in a worker, what each method loads and reads as it runs.

A module is loaded only once, and may keep what it read, so a later cell would seem to need
nothing. Each import and each read is therefore credited to the module that made it. A method rests
on all that can be reached from the modules that it uses.

A worker loads this before it starts recording, so it imports only the standard library.
"""

import builtins
import importlib
import importlib.util
import os
import sys
import sysconfig
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from plc.experiments.cell.basis import ABSENT, Basis, Present

# The harness imports far more than decides a prediction, so its imports are not followed.
# `rest_on` names the parts that do.
_HARNESS = ("plc.conf", "plc.datasets", "plc.experiments", "plc.reports")
_SYSTEM_FOLDERS = ("/dev/", "/etc/", "/proc/", "/sys/", "/usr/lib/", "/usr/share/")
_BOOKKEEPING = (".lock", ".nbc", ".nbi")  # the last two are numba's cache
_EVENTS = {"open", "os.system", "pickle.find_class", "sqlite3.connect", "subprocess.Popen"}
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_TRUNC


class Recorder:
    """`while_importing` surrounds each outermost import."""

    def __init__(self, while_importing: Callable[[], AbstractContextManager]) -> None:
        self._while_importing = while_importing
        self._present = Present()
        self._method = ""  # stands for the running method among the modules' names
        self._imports: dict[str, set[str]] = defaultdict(set)
        self._named: dict[str, set[str]] = defaultdict(set)  # by its own words, not a library's
        self._reads: dict[str, dict[str, str]] = defaultdict(dict)
        self._statements: set[tuple] = set()  # the imports that are credited for good
        self._written: set[str] = set()
        self._kinds: dict[str, str] = {}
        self._bases: dict[str, Basis] = {}  # until anything new is recorded
        self._thread = threading.local()
        self._python = sysconfig.get_path("stdlib") + os.sep

    def install(self) -> None:
        """There is no way back: this is for a process of its own."""
        self._plain_import = builtins.__import__
        self._plain_import_module = importlib.import_module
        builtins.__import__ = self._import  # type: ignore[assignment]
        importlib.import_module = self._import_module
        sys.addaudithook(self._audit)

    @contextmanager
    def recording(self, method: str) -> Iterator[None]:
        self._method = method
        try:
            yield
        finally:
            self._method = ""

    def rest_on(self, *modules: str) -> None:
        self._note_imports(f"{self._method} harness", modules)

    def read_if_file(self, name: Any) -> None:
        """For a file that compiled code or another program may open unseen."""
        if isinstance(name, str | os.PathLike) and os.path.isfile(name):  # noqa: PTH113
            self._note_read(self._method, name)

    def basis(self) -> Basis:
        """Of the running method, so far."""
        if self._method not in self._bases:
            with self._unrecorded():
                self._bases[self._method] = self._basis()
        return self._bases[self._method]

    def _basis(self) -> Basis:
        reached = self._reached()
        own = [name for name in reached if self._kind(name) == "own"]
        files = {name: was for owner in (self._method, *own) for name, was in self._read_by(owner)}
        modules = {}
        for name in [*own, *self._imports[f"{self._method} harness"]]:
            file = _portable(_file_of(name))
            digest = files.pop(file, None) or self._present.file(file)
            place = self._present.place(name)
            if place and Path(place).samefile(file):
                modules[name] = digest
            else:  # it was found on a path that the method added itself
                files[file] = digest
        packages = {_top(name) for name in reached if self._kind(name) == "library"}
        direct = {_top(name) for owner in (self._method, *own) for name in self._named[owner]}
        libraries = {package: self._present.library(package) for package in packages}
        return Basis(libraries, modules, files, tuple(sorted(direct & packages)))

    def _reached(self) -> set[str]:
        reached: set[str] = set()
        waiting = list(self._imports[self._method])
        while waiting:
            name = waiting.pop()
            if name and name not in reached and not name.startswith(_HARNESS):
                reached.add(name)
                waiting += [*self._imports[name], name.rpartition(".")[0]]
        return reached

    def _read_by(self, owner: str) -> Iterator[tuple[str, str]]:
        for name, digest in self._reads[owner].items():
            if digest == ABSENT or Path(name).exists():  # else it was a scratch file
                yield name, digest

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        importer = globals.get("__name__") if globals else None
        statement = importer, name, level, *(fromlist or ())
        # Some libraries import within functions, a hundred times a fit. That must cost nothing.
        if statement in self._statements:
            return self._plain_import(name, globals, locals, fromlist, level)
        module = self._load(self._plain_import, name, globals, locals, fromlist, level)
        full = getattr(module, "__name__", name) if fromlist or level else name
        names = [full, *(f"{full}.{item}" for item in fromlist or ())]
        names = [name for name in names if name in sys.modules]
        owner = self._owner()
        self._note_imports(owner, names)
        if importer in (owner, "__main__"):
            self._named[owner].add(full)
        if importer != "__main__" and importer in sys.modules:
            self._note_imports(importer, names)
            self._statements.add(statement)
        return module

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        module = self._load(self._plain_import_module, name, package)
        self._note_imports(self._owner(), [importlib.util.resolve_name(name, package)])
        return module

    def _load(self, load: Callable, *arguments: Any) -> ModuleType:
        if getattr(self._thread, "importing", False):
            return load(*arguments)
        with self._while_importing():
            self._thread.importing = True
            try:
                return load(*arguments)
            finally:
                self._thread.importing = False

    def _audit(self, event: str, arguments: tuple) -> None:
        if event not in _EVENTS:
            return
        if event == "open":
            name, _, flags = arguments
            if isinstance(name, int):
                return
            if flags & _WRITING:
                self._written.add(_portable(name))
            else:
                self._note_read(_loading_from(name) or self._owner(), name)
        elif event == "pickle.find_class":
            owner = self._owner()
            self._note_imports(owner, arguments[:1])
            self._named[owner].add(arguments[0])
        elif event == "sqlite3.connect":
            self.read_if_file(arguments[0])
        elif self._method:
            words = arguments[1] if event == "subprocess.Popen" else arguments
            for word in [words] if isinstance(words, str) else words:
                for part in (word, *os.fsdecode(word).split()):
                    self.read_if_file(part)

    def _note_imports(self, owner: str, names: Any) -> None:
        known = self._imports[owner]
        if not known.issuperset(names):
            known.update(names)
            self._bases.clear()

    def _note_read(self, owner: str, path: Any) -> None:
        if not owner or getattr(self._thread, "unrecorded", False):
            return
        with self._unrecorded():
            if owner != self._method and self._kind(owner) != "own":
                return
            name = _portable(path)
            if name in self._reads[owner] or name in self._written or not self._matters(name):
                return
            self._reads[owner][name] = self._present.file(name)
            self._bases.clear()

    def _matters(self, name: str) -> bool:
        path = Path(name).absolute()
        if path.suffix in _BOOKKEEPING or path.parent.name.endswith("-info"):
            return False
        if any(path == Path(entry).absolute() for entry in sys.path):  # tried as a zip file
            return False
        if str(path).startswith(_SYSTEM_FOLDERS) or self._kind_of_file(str(path)) != "own":
            return False
        return path.is_file() or not path.exists()

    def _owner(self) -> str:
        """The module that is being loaded, or whose own code is running; or else the method."""
        frame: FrameType | None = sys._getframe(2)
        while frame is not None:
            name = frame.f_globals.get("__name__")
            function = frame.f_code.co_name
            if name != "__main__" and name in sys.modules:
                if function == "<module>":
                    return name
                # What a package loads lazily belongs to whoever asked for it.
                if function != "__getattr__" and self._kind(name) == "own":
                    return name
            frame = frame.f_back
        return self._method

    def _kind(self, name: str) -> str:
        if name not in self._kinds:
            if name.startswith(_HARNESS) or not _file_of(name):
                return "other"
            with self._unrecorded():
                self._kinds[name] = "other"  # looking it up may import, and so ask again
                self._kinds[name] = self._kind_of_file(_file_of(name))
        return self._kinds[name]

    def _kind_of_file(self, file: str) -> str:
        if self._present.is_installed(file):
            return "library"
        of_python = file.startswith(self._python) and "-packages" not in file
        return "other" if of_python else "own"

    @contextmanager
    def _unrecorded(self) -> Iterator[None]:
        before = getattr(self._thread, "unrecorded", False)
        self._thread.unrecorded = True
        try:
            yield
        finally:
            self._thread.unrecorded = before


def _loading_from(file: Any) -> str | None:
    """The module that is being loaded from this file, if there is one.

    A decorator such as numba's reads its function's source. That is the concern of the function's
    module, and not of everything else that uses the decorator.
    """
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_code.co_name == "<module>" and frame.f_code.co_filename == file:
            name = frame.f_globals.get("__name__")
            return None if name == "__main__" else name
        frame = frame.f_back
    return None


def _top(name: str) -> str:
    return name.partition(".")[0]


def _file_of(name: str) -> str:
    # Not by getattr, which a lazy module would answer by loading itself.
    return getattr(sys.modules.get(name), "__dict__", {}).get("__file__") or ""


def _portable(path: Any) -> str:
    """A file's name, from the working folder if it lies within, so that projects can move."""
    name = os.fsdecode(path)
    if name.endswith(".pyc") and "__pycache__" in name:
        name = importlib.util.source_from_cache(name)
    if name.endswith(".py"):  # numba reads sources by relative names
        name = os.path.abspath(name)  # noqa: PTH100
    return name.removeprefix(str(Path.cwd()) + os.sep)
