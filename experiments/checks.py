"""One-line complaints about settings."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, TypeVar

T = TypeVar("T")


@contextmanager
def about(subject: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{subject}: {error}") from error


def unknown(what: str, value: Any, choices: Iterable[Any]) -> ValueError:
    names = [str(choice) for choice in choices]
    close = difflib.get_close_matches(str(value), names, n=1)
    hint = f" (did you mean {close[0]}?)" if close else ""
    valid = f"choose from {', '.join(names)}" if names else "there are none here"
    return ValueError(f"unknown {what} {value!r}{hint}; {valid}")


def record(kind: type[T], where: str, node: dict[str, Any]) -> T:
    """Make a dataclass of a config's node."""
    for key in node:
        check_choice(f"{where} key", key, (field.name for field in fields(kind)))  # type: ignore[arg-type]
    return kind(**node)


def check_choice(what: str, value: Any, choices: Iterable[Any]) -> None:
    if value not in (choices := list(choices)):
        raise unknown(what, value, choices)
