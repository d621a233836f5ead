"""Where downloads come from, where they are kept, and how a failing server is met."""

import hashlib
import os
import socket
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from plc.datasets.formats.limits import check_bytes

# The pauses before each new attempt, as shares of the time-out. Together they stay within it.
_PAUSES = (0.05, 0.1, 0.25)
_TOO_MANY_REQUESTS = 429
_CHUNK_BYTES = 1 << 20


class Unavailable(ValueError):
    """A dataset could not be downloaded."""


class PassingFailure(Unavailable):
    """A failure that another attempt may not meet."""


@dataclass(frozen=True)
class Downloads:
    """The config's `download:` node."""

    openml: str = "https://www.openml.org/api/v1/xml"
    uci: str = "https://archive.ics.uci.edu/ml/machine-learning-databases"
    cache: str | None = None  # by default the user's cache folder
    timeout: float = 9.0  # seconds of silence after which a server is given up

    @property
    def limits(self) -> tuple[float, float]:
        """Seconds to connect, which a working network does at once, and seconds of silence."""
        return self.timeout / 3, self.timeout

    def cached(self, address: str) -> Path:
        """The place in the cache of whatever `address` serves."""
        folder = Path(self.cache or platformdirs.user_cache_dir("plc-bench")).expanduser()
        prefix = hashlib.sha256(address.encode()).hexdigest()[:12]
        return folder / f"{prefix}-{address.partition('?')[0].rsplit('/', 1)[-1]}"


def check_status(status: int, content: Path) -> None:
    if status != 200:
        is_passing = status >= 500 or status == _TOO_MANY_REQUESTS
        kind = PassingFailure if is_passing else Unavailable
        raise kind(f"the server answered with status {status}")


def download(
    url: str, path: Path, downloads: Downloads, check: Callable[[int, Path], None] = check_status
) -> None:
    """Put what `url` serves at `path`, once `check` has accepted its status and content."""
    for pause in (*_PAUSES, None):
        try:
            with written_whole(path) as partial:
                check(_get(url, partial, downloads), partial)
            return
        except (OSError, ValueError) as error:
            if pause is None or not isinstance(error, PassingFailure):
                raise Unavailable(f"cannot download {url}: {_first_cause(error)}") from error
            time.sleep(pause * downloads.timeout)


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Give a file to write in place of `path`, so that no reader ever sees half of it."""
    with scratch_file(path) as partial:
        yield partial
        partial.replace(path)


@contextmanager
def scratch_file(beside: Path, suffix: str = ".part") -> Iterator[Path]:
    beside.parent.mkdir(parents=True, exist_ok=True)
    path = beside.with_name(f"{os.getpid()}-{uuid.uuid4().hex}{suffix}")
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def _get(url: str, path: Path, downloads: Downloads) -> int:
    """Write the body of the answer, and return its status."""
    import requests

    try:
        with requests.get(url, stream=True, timeout=downloads.limits) as response:
            with path.open("wb") as file:
                for chunk in response.iter_content(_CHUNK_BYTES):
                    file.write(chunk)
                    check_bytes(file.tell())
            return response.status_code
    except requests.RequestException as error:
        # No network, or silence, is not tried again: working offline must stay quick.
        is_cut = isinstance(error, requests.exceptions.ChunkedEncodingError)
        if is_cut or isinstance(_network_error(error), ConnectionResetError):
            raise PassingFailure("the connection broke off") from None
        raise


def _network_error(error: BaseException) -> BaseException | None:
    """The network's own error, if any, without the HTTP libraries' layers around it."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ConnectionError | TimeoutError | socket.gaierror):
        is_wrapper = cause.args and isinstance(cause.args[0], Exception)
        cause = cause.args[0] if is_wrapper else cause.__context__
    return cause


def _first_cause(error: BaseException) -> str:
    cause = error if isinstance(error, ValueError) else _network_error(error) or error
    if isinstance(cause, TimeoutError):
        return "no answer in time (see download.timeout)"
    return " ".join(str(getattr(cause, "strerror", None) or cause).split())[:200]
