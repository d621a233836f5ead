"""Where downloads come from and where they are kept."""

import hashlib
import os
import socket
from dataclasses import dataclass
from pathlib import Path

import platformdirs


class Unavailable(ValueError):
    """A dataset could not be downloaded."""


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
        return folder / f"{prefix}-{address.rsplit('/', 1)[-1]}"


def fetch_url(url: str, downloads: Downloads) -> Path:
    """Download `url` unless it is in the cache."""
    path = downloads.cached(url)
    if not path.exists():
        import pooch

        pooch.get_logger().setLevel("WARNING")
        downloader = pooch.HTTPDownloader(timeout=downloads.limits)
        try:
            pooch.retrieve(url, None, path.name, path.parent, downloader=downloader)
        except OSError as error:
            raise Unavailable(f"cannot download {url}: {first_cause(error)}") from error
    return path


def write_whole(path: Path, content: bytes) -> None:
    """Write so that no reader, and no later run, sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.part")
    partial.write_bytes(content)
    partial.replace(path)


def first_cause(error: BaseException) -> str:
    """The network's own words, if any, without the HTTP libraries' layers around them."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ConnectionError | TimeoutError | socket.gaierror):
        wrapped = cause.args and isinstance(cause.args[0], Exception)
        cause = cause.args[0] if wrapped else cause.__context__
    if isinstance(cause, TimeoutError):
        return "no answer in time (see download.timeout)"
    return " ".join(str(getattr(cause, "strerror", None) or cause or error).split())[:200]
