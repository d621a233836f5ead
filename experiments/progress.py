"""What a run says while it works. All of it goes to standard error."""

import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import NamedTuple

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from plc.datasets import Dataset

_BAR_SECONDS = 0.25
_LOG_SECONDS = 30
_SLOW_SECONDS = 10  # of a whole run, beyond which the user wants to know what takes the time


class Work(NamedTuple):
    finished: int  # cells
    spent: float  # the workers' seconds
    left: float  # an estimate of the same
    slowest: str  # the method that takes the time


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
    def bar(self, n_cells: int, least_workers: int, work: Callable[[], Work]) -> Iterator[None]:
        """A bar that measures work rather than cells, whose costs differ a thousandfold."""
        start = time.monotonic()
        live = self._console.is_terminal or self._console.is_jupyter
        ended = threading.Event()

        def update() -> str:
            now = work()
            text = _status(now, n_cells, time.monotonic() - start, least_workers)
            total = now.spent + now.left or None
            progress.update(task, completed=now.spent, total=total, description=text)
            return text

        def follow() -> None:
            while not ended.wait(_BAR_SECONDS if live else _LOG_SECONDS):
                text = update()
                if not live:  # a log has no bar
                    self.say(text)

        columns = TimeElapsedColumn(), BarColumn(), TextColumn("{task.description}", markup=False)
        with Progress(*columns, console=self._console, disable=self._quiet) as progress:
            task = progress.add_task(f"0/{n_cells:,} cells", total=None)
            threading.Thread(target=follow, daemon=True).start()
            try:
                yield
            finally:
                ended.set()
                update()


def _status(work: Work, n_cells: int, elapsed: float, least_workers: int) -> str:
    text = f"{work.finished:,}/{n_cells:,} cells"
    if work.finished == n_cells:
        return text
    left = work.left / max(work.spent / elapsed, least_workers)
    if work.finished:
        text += f", {timedelta(seconds=math.ceil(left))} left"
    return f"{text}, mostly for {work.slowest}" if elapsed + left > _SLOW_SECONDS else text
