"""A corpus's public files: downloaded from their pinned address, unless the user has a folder of them."""

from __future__ import annotations

import hashlib
import logging
import os
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from mr_forms import MrkitError

logger = logging.getLogger("mrkit")

_GITHUB = "https://raw.githubusercontent.com"


@cache
def _pins() -> dict[tuple[str, str], tuple[str, str]]:
    """The address and checksum of each corpus's each file."""
    corpora = tomllib.loads(files("mr_corpora").joinpath("pinned.toml").read_text(encoding="utf-8"))
    return {
        (corpus, pin.get("into", "") + name): (f"{pin['repository']}/{pin['commit']}/{pin['folder']}/{name}", checksum)
        for corpus, pins in corpora.items()
        for pin in pins
        for name, checksum in pin["files"].items()
    }


def cache_folder() -> Path:
    import pooch

    return Path(os.environ.get("MRKIT_CACHE") or pooch.os_cache("mrkit"))


@dataclass(frozen=True)
class Files:
    """The files of one corpus. `given` is a folder that the user named for it."""

    corpus: str
    given: str | None = None

    @property
    def folder(self) -> Path | None:
        if self.given:
            return Path(self.given).expanduser()
        root = os.environ.get("MRKIT_DATA_DIR")
        return Path(root).expanduser() / self.corpus if root else None

    def pinned_paths(self) -> list[Path]:
        """Where the public files are, or will be once they are downloaded."""
        folder = self.folder or cache_folder() / self.corpus
        return [folder / name for corpus, name in _pins() if corpus == self.corpus]

    def pinned(self, name: str) -> Path:
        """A public file: the user's copy if they have a folder, and else a verified download."""
        address, checksum = _pins()[self.corpus, name]
        if self.folder is None:
            return self._download(name, f"{os.environ.get('MRKIT_MIRROR', _GITHUB).rstrip('/')}/{address}", checksum)
        path = self.folder / name
        if not path.is_file():
            remedy = "leave out dir=" if self.given else "unset MRKIT_DATA_DIR"
            raise MrkitError(f"{path} is missing. Get it from {_GITHUB}/{address}, or {remedy} to download it.")
        if checksum and hashlib.sha256(path.read_bytes()).hexdigest() != checksum:
            logger.warning("%s differs from the published file, so its figures are not comparable.", path)
        return path

    def _download(self, name: str, url: str, checksum: str) -> Path:
        import pooch

        path = cache_folder() / self.corpus / name
        if not path.exists():
            logger.info("Downloading %s", url)
        pooch.get_logger().setLevel(logging.ERROR)
        try:
            return Path(pooch.retrieve(url, checksum or None, path.name, path.parent))
        except OSError as error:
            raise MrkitError(
                f"Could not download {url} ({type(error).__name__}). "
                f"Try again, or save it as {self.corpus}/{name} in a folder named by MRKIT_DATA_DIR."
            ) from None
        except ValueError:
            raise MrkitError(f"The download of {url} has the wrong checksum, and was discarded. Try again.") from None
