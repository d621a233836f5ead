"""The tables in a folder."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from plc._wording import some_of
from plc.datasets.formats import SUFFIXES, read_file
from plc.datasets.formats.compressed import COMPRESSED, plain_name
from plc.datasets.schema.cells import sample_words
from plc.datasets.schema.roles import HeadingFinder
from plc.datasets.schema.tidy import tidied

_TRAINING = re.compile(r"(?<![a-z])train(ing)?(?![a-z])", re.IGNORECASE)
_SUBMISSION = re.compile(r"(sample|gender)[_ -]?submission", re.IGNORECASE)  # Kaggle's examples


def find_files(path: Path, say: Callable[[str], None]) -> dict[str, Path]:
    """Return the tables at `path`, a file or a folder, by name, and say what else is there."""
    path = path.expanduser()
    if not path.exists():
        raise ValueError(f"{path}: no such file or folder")
    if not path.is_dir():
        return {plain_name(path).stem: path}
    # "~$" marks the lock file of an open workbook.
    entries = [entry for entry in sorted(path.iterdir()) if not entry.name.startswith((".", "~$"))]
    files = _tables([entry for entry in entries if entry.is_file()])
    if not files:
        raise ValueError(
            f"{path}: the folder has no file ending in {', '.join(SUFFIXES)}; name a file of "
            "another kind itself"
        )
    if others := [entry.name for entry in entries if entry not in files]:
        say(f"not read as tables: {some_of(others)}")
    for training in list(files):
        test = _test_file(training)
        if test in files and (advice := _advice(training, test)):
            files.remove(test)
            say(advice)
    stems = Counter(plain_name(file).stem for file in files)
    return {
        plain_name(file).stem if stems[plain_name(file).stem] == 1 else file.name: file
        for file in files
    }


def withheld_columns(training: Path) -> list[str]:
    """The columns of a file such as train.csv that the test.csv beside it lacks or leaves empty."""
    test = _test_file(training)
    return [] if test is None else _withheld(training, test) or []


def _tables(files: list[Path]) -> list[Path]:
    """A download often lies beside what was unpacked from it, and is then passed over."""
    names = {file.name for file in files}
    tables = [
        file
        for file in files
        if plain_name(file).suffix.lower() in SUFFIXES
        and not (file.suffix.lower() in COMPRESSED and file.stem in names)
        and not _SUBMISSION.match(file.name)
    ]
    return tables or [file for file in files if file.suffix.lower() == ".zip"]


def _test_file(training: Path) -> Path | None:
    if not _TRAINING.search(training.name):
        return None
    names = [_TRAINING.sub(word, training.name).casefold() for word in ("test", "testing")]
    tests = [entry for entry in training.parent.iterdir() if entry.name.casefold() in names]
    return min(tests, default=None)


def _withheld(training: Path, test: Path) -> list[str] | None:
    """The columns that only the training file fills, or None if the files are unrelated."""
    try:
        first = tidied(read_file(training))
        second = tidied(read_file(test))
    except ValueError:  # it is told when the file itself is read
        return None
    finder = HeadingFinder(second.frame.columns)
    withheld = []
    for name in first.frame:
        found = finder.find(name)
        is_empty = found is None or not sample_words(second.frame[found])
        if is_empty and sample_words(first.frame[name]):
            withheld.append(name)
    return withheld if len(withheld) <= first.frame.shape[1] / 2 else None


def _advice(training: Path, test: Path) -> str | None:
    withheld = _withheld(training, test)
    if withheld is None:
        return None
    if withheld:
        return (
            f"{test.name} lacks {some_of(withheld)}, so it is no dataset; to predict its rows, "
            f"set data={training} predict={test}"
        )
    return (
        f"{test.name} is no dataset of its own; to test on it, set data={training} test_data={test}"
    )
