"""A digest of a method's settings.

Classes and functions count by name if they can be imported: what their files hold is recorded as
a cell runs. Those of a script or a notebook have no such file, and count by their code.
"""

import hashlib
import io
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle


def fingerprint(*settings: Any) -> bytes:
    buffer = io.BytesIO()
    _Describer(buffer).dump(settings)
    return hashlib.sha256(buffer.getvalue()).digest()


class _Describer(cloudpickle.Pickler):
    """Pickles an object with its classes and functions replaced by what identifies their code."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=4)
        self._seen: dict[int, tuple[int, Any]] = {}

    def persistent_id(self, obj: Any) -> Any:
        if type(obj) is str:  # pickle would tell equal strings from identical ones
            return obj.encode(errors="replace")
        if isinstance(obj, set | frozenset):
            return sorted(obj, key=repr)
        if isinstance(obj, ModuleType):
            return "module", obj.__name__
        if type(obj).__module__.startswith("scipy.stats") and hasattr(obj, "dist"):
            return obj.dist.name, obj.args, obj.kwds  # without the global generator's state
        if type(obj).__module__.startswith("torch") and hasattr(obj, "numpy"):
            return obj.numpy(force=True)  # a tensor's pickle holds its address
        if isinstance(obj, CodeType):
            return obj.co_code, obj.co_consts, obj.co_names
        if not isinstance(obj, type | FunctionType):
            return None
        if id(obj) in self._seen:
            return self._seen[id(obj)][0]
        self._seen[id(obj)] = len(self._seen), obj
        module = obj.__module__ or ""
        name = obj.__qualname__
        body = _body(obj) if module == "__main__" or "<" in name else None
        return module, name, getattr(obj, "__bases__", None), body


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
