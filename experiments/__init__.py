"""Running studies: `compare` from Python, `plc-bench` from a shell."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plc.experiments.api import Comparison, Method, compare

__all__ = ["Comparison", "Method", "compare"]


def __getattr__(name: str) -> Any:
    # Lazy, so that `--help` and the workers start quickly.
    if name in __all__:
        from plc.experiments import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
