"""Counts and lists in plain English, for messages and reports alike."""

from collections.abc import Iterable


def count(n: int, noun: str) -> str:
    return f"1 {noun}" if n == 1 else f"{n:,} {noun}s"


def listing(items: Iterable[str], word: str = "and", most: int | None = None) -> str:
    """The items as "a, b and c", with those past `most` counted."""
    items = list(items)
    if most and len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} others"]
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {word} {items[-1]}"


def some_of(names: Iterable[str], most: int = 12) -> str:
    """A listing of names from a user's file, of which there may be thousands."""
    return listing(names, most=most)
