"""What a run says while it works. All of it goes to standard error."""

import math
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TimeElapsedColumn

from plc.datasets import Dataset


class Display:
    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        # Users' names and messages are printed as they are, never read as markup.
        self._console = Console(stderr=True, markup=False, emoji=False, highlight=False)
        self._topics: set[Hashable] = set()

    def say(self, text: str) -> None:
        if not self._quiet:
            self.complain(text)

    def complain(self, text: str, topic: Hashable = None) -> None:
        """Print even if quiet, but only once per text or topic."""
        if (topic or text) not in self._topics:
            self._topics.add(topic or text)
            self._console.print(text, soft_wrap=True)

    def introduce(self, name: str, dataset: Dataset) -> None:
        """Say what was read. What was left out is said even if quiet."""
        self.say(f"{name}: {dataset.describe()}")
        for note in dataset.notes:
            self.complain(f"  {name}: {note}")

    @contextmanager
    def bar(
        self, n_cells: int, least_workers: int
    ) -> Iterator[Callable[[int, float, float], None]]:
        """A bar that measures work rather than cells, whose costs differ a thousandfold."""
        start = reported = time.monotonic()
        finished = 0

        def advance(cells: int, spent: float, left: float) -> None:
            nonlocal finished, reported
            finished, now = finished + cells, time.monotonic()
            workers = max(spent / (now - start), least_workers)
            remaining = timedelta(seconds=math.ceil(left / workers))
            text = f"{finished:,}/{n_cells:,} cells, {remaining} left"
            progress.update(task, completed=spent, total=spent + left, description=text)
            if (
                not (self._console.is_terminal or self._console.is_jupyter) and now > reported + 30
            ):  # a log has no bar
                self.say(text)
                reported = now

        columns = TimeElapsedColumn(), BarColumn(), "{task.description}"
        with Progress(*columns, console=self._console, disable=self._quiet) as progress:
            task = progress.add_task(f"0/{n_cells:,} cells", total=None)
            yield advance
