"""A file's bytes, expanded if it is compressed."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from plc._wording import some_of
from plc.datasets.formats import limits

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
COMPRESSED = (*_OPENERS, ".zip")
_CHUNK_BYTES = 1 << 18


def plain_name(path: Path) -> Path:
    """The file's name without the ending that tells of its compression."""
    return Path(path.stem if path.suffix.lower() in COMPRESSED else path.name)


@contextmanager
def expanded(path: Path) -> Iterator[tuple[IO[bytes], str]]:
    """Open the content of a file, and give the suffix that tells its format."""
    limits.check_bytes(path.stat().st_size)
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            member = _only_member(archive)
            limits.check_bytes(member.file_size)
            with archive.open(member) as stream:
                yield stream, PurePosixPath(member.filename).suffix.lower()
    else:
        with _OPENERS.get(suffix, open)(path, "rb") as stream:
            yield stream, plain_name(path).suffix.lower()


def check_size(stream: IO[bytes], is_text: bool) -> None:
    """Pass over the content without keeping it, and stop as soon as it is above a limit."""
    n_bytes = 0
    n_cells = 0
    while chunk := stream.read(_CHUNK_BYTES):
        n_bytes += len(chunk)
        limits.check_bytes(n_bytes)
        if is_text:
            n_cells += _n_cells(np.frombuffer(chunk, np.uint8))
            limits.check_cells(n_cells)
    stream.seek(0)


def _n_cells(text: np.ndarray) -> int:
    """About as many as there are line ends and separators of the commonest kind."""
    n_lines = np.count_nonzero(text == ord("\n"))
    n_separators = max(np.count_nonzero(text == mark) for mark in b",;\t|")
    if n_separators < n_lines:  # so runs of spaces separate
        is_space = text == ord(" ")
        n_separators = np.count_nonzero(is_space[:-1] & ~is_space[1:])
    return int(n_lines + n_separators)


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [member for member in archive.infolist() if _may_be_table(member)]
    if not members:
        raise ValueError("the archive holds no table")
    if len(members) > 1:
        names = some_of([member.filename for member in members])
        raise ValueError(f"the archive holds several files ({names}); unpack it, and name one")
    return members[0]


def _may_be_table(member: zipfile.ZipInfo) -> bool:
    name = PurePosixPath(member.filename.lower())
    is_hidden = name.name.startswith(".")  # macOS adds such a file for each real one
    is_prose = name.stem in ("readme", "license", "licence") or name.suffix in (".names", ".md")
    return not (member.is_dir() or is_hidden or is_prose)
