"""What the user says about a table's columns, and which columns those words mean."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from plc._wording import some_of
from plc.datasets.formats.raw import tidy_heading

NO_GROUPS = "none"


@dataclass(frozen=True, kw_only=True)
class Roles:
    """What the user says about a table's columns. Names match in any letter case."""

    target: str | None = None  # the last column unless named
    groups: str | None = None  # found automatically unless named, or "none"
    fold: str | None = None  # its values are the test folds, or the words train and test
    time: str | None = None  # its dates or numbers put the rows in order
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()  # features, although they look like identifiers, dates or the label
    categorical: Sequence[str] = ()  # their values are categories, exactly as written
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")
        for key in ("ignore", "keep", "categorical"):
            names = getattr(self, key)
            if names is None:
                object.__setattr__(self, key, ())
            elif isinstance(names, str | int):  # one name, without a list around it
                object.__setattr__(self, key, (names,))

    def spelled_as(self, headings: Iterable[str]) -> Self:
        """The same roles, with each name as the table has it. `NO_GROUPS` may stay."""
        finder = HeadingFinder(headings)

        def find(name: str | None) -> str | None:
            return None if name is None else finder.require(name)

        wants_no_groups = str(self.groups).casefold() == NO_GROUPS and self.groups is not None
        if wants_no_groups and finder.find(NO_GROUPS) is None:
            groups: str | None = NO_GROUPS
        else:
            groups = find(self.groups)
        return replace(
            self,
            target=find(self.target),
            groups=groups,
            fold=find(self.fold),
            time=find(self.time),
            ignore=[finder.require(name) for name in self.ignore],
            keep=[finder.require(name) for name in self.keep],
            categorical=[finder.require(name) for name in self.categorical],
        )


class HeadingFinder:
    """Finds a column by its exact name or else, if only one fits, in any letter case."""

    def __init__(self, headings: Iterable[str]) -> None:
        self._headings = dict.fromkeys(headings)
        self._by_key: dict[str, list[str]] = {}
        for heading in self._headings:
            self._by_key.setdefault(_key(heading), []).append(heading)

    def find(self, name: str) -> str | None:
        name = tidy_heading(name)
        if name in self._headings:
            return name
        matches = self._by_key.get(_key(name), [])
        return matches[0] if len(matches) == 1 else None

    def require(self, name: str) -> str:
        heading = self.find(name)
        if heading is None:
            choices = some_of(list(self._headings), 40)
            raise ValueError(f"there is no column {tidy_heading(name)!r}; choose from {choices}")
        return heading


def _key(heading: str) -> str:
    return heading.casefold().removeprefix("# ")
