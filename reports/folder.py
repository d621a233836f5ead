"""A folder that we share with the user. No file is lost that we did not write, or that was edited.

A manifest holds the digest of each file as we left it. A file of the user's own that is in the way
stops the writing. One of ours that was edited is first renamed.
"""

import hashlib
import itertools
import json
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from plc._wording import listing

_MANIFEST = ".manifest.json"
_PAGE_MARK = '<p class="answer">'  # in every report.html
_REPORT_FILES = (
    *("report.*", "methods.tex", "references.bib", "tables/*", "figures/*"),
    *("scores.csv", "config.yaml", "predict*.*", "classifiers.log"),
)


class Folder:
    """`spared` files are never replaced: they are what the report is being made from."""

    def __init__(self, path: Path, spared: Collection[Path] = ()) -> None:
        self.path = path
        self.written: list[str] = []
        self.set_aside: dict[str, str] = {}  # the new name of each edited file
        self._spared = {file.resolve() for file in spared}
        self._manifest = self._read_manifest()

    @property
    def memo(self) -> dict[str, Any]:
        """What `finish` was last given, if every file is still as it was then."""
        files = self._manifest["files"]
        intact = all(_digest(self.path / name) == digest for name, digest in files.items())
        return self._manifest.get("memo", {}) if intact else {}

    def check(self, names: Iterable[str]) -> None:
        """Refuse if any of these exists and is not ours."""
        theirs = [
            name
            for name in names
            if (self.path / name).exists() and not self._is_ours(name) and not self._is_spared(name)
        ]
        if theirs:
            raise ValueError(
                f"the folder {self.path} holds {listing(theirs, most=6)}, which plc-bench did not "
                "write and would replace; name another folder, as in output=results/mine"
            )

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A scratch folder, whose files are moved in when the block ends well."""
        self.path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.path, prefix=".") as scratch:
            yield Path(scratch)
            files = sorted(filter(Path.is_file, Path(scratch).rglob("*")))
            self._move_in({file.relative_to(scratch).as_posix(): file for file in files})

    def keep(self, name: str) -> None:
        """Let an earlier file stay, as if it had been written again."""
        self.written.append(name)

    def finish(self, memo: dict[str, Any]) -> None:
        """Remove what we wrote earlier and not now, since an earlier run's tables would mislead."""
        for name in self._manifest["files"].keys() - set(self.written):
            file = self.path / name
            inside = file.resolve().is_relative_to(self.path.resolve())
            if inside and self._is_untouched(name) and not self._is_spared(name):
                file.unlink()
            if not file.exists():
                del self._manifest["files"][name]
        self._save(memo=memo)

    def _move_in(self, drafts: dict[str, Path]) -> None:
        digests = {
            name: _digest(file) for name, file in drafts.items() if not self._is_spared(name)
        }
        changed = [name for name in digests if _digest(self.path / name) != digests[name]]
        self.check(changed)
        for name in changed:
            if (self.path / name).exists() and not self._is_untouched(name):
                self._set_aside(name)
        # After a kill, each file may be the old one or the new one, and both are ours.
        self._save(arriving=self._manifest.get("arriving", {}) | digests, memo={})
        for name in changed:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            drafts[name].replace(self.path / name)
        arriving = {k: v for k, v in self._manifest["arriving"].items() if k not in digests}
        self._save(files=self._manifest["files"] | digests, arriving=arriving)
        self.written += digests

    def _set_aside(self, name: str) -> None:
        file = self.path / name
        tags = itertools.chain(["edited"], (f"edited-{n}" for n in itertools.count(2)))
        copies = (file.with_name(f"{file.stem}.{tag}{file.suffix}") for tag in tags)
        copy = file.rename(next(copy for copy in copies if not copy.exists()))
        self.set_aside[name] = copy.relative_to(self.path).as_posix()

    def _is_spared(self, name: str) -> bool:
        return (self.path / name).resolve() in self._spared

    def _is_ours(self, name: str) -> bool:
        return name in self._manifest["files"] or name in self._manifest.get("arriving", {})

    def _is_untouched(self, name: str) -> bool:
        known = self._manifest["files"].get(name), self._manifest.get("arriving", {}).get(name)
        return (self.path / name).is_file() and _digest(self.path / name) in known

    def _read_manifest(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, KeyError, TypeError):
            manifest = json.loads((self.path / _MANIFEST).read_bytes())
            files = dict(manifest["files"])
            if "stamp" in manifest:  # release 0.1.0 listed every file but this one
                return {"files": files | self._config_of_first_release()}
            return manifest
        return {"files": self._report_without_manifest()}

    def _config_of_first_release(self) -> dict[str, str]:
        file = self.path / "config.yaml"
        with suppress(OSError, ValueError, yaml.YAMLError):
            text = file.read_text(encoding="utf-8")
            config = yaml.safe_load(text)
            if isinstance(config, dict) and {"versions", "hardware"} <= config.keys():
                as_written = text == yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
                return {file.name: _digest(file) if as_written else ""}
        return {}

    def _report_without_manifest(self) -> dict[str, str]:
        """As `Report.write` left it in 0.1.0, or a copy. Any file of it may have been edited."""
        with suppress(OSError, ValueError):
            if _PAGE_MARK in (self.path / "report.html").read_text(encoding="utf-8"):
                files = (file for pattern in _REPORT_FILES for file in self.path.glob(pattern))
                return {file.relative_to(self.path).as_posix(): "" for file in files}
        return {}

    def _save(self, **changes: Any) -> None:
        self._manifest |= changes
        with tempfile.TemporaryDirectory(dir=self.path, prefix=".") as scratch:
            draft = Path(scratch, _MANIFEST)
            draft.write_text(json.dumps(self._manifest), encoding="utf-8")
            draft.replace(self.path / _MANIFEST)


def _digest(file: Path) -> str:
    """The digest of a digest, as in the manifests of release 0.1.0."""
    if not file.is_file():
        return "absent"
    with file.open("rb") as stream:
        return hashlib.sha256(hashlib.file_digest(stream, "sha256").digest()).hexdigest()
