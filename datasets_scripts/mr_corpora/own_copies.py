"""Files that only the user can supply, in a folder or an archive of theirs."""

from __future__ import annotations

import hashlib
import shutil
import tarfile
import zipfile
from pathlib import Path

from mr_corpora.atomic import replacing
from mr_corpora.fetch import Files, cache_folder
from mr_forms import MrkitError


def own_files(files: Files, pattern: str, origin: str) -> list[Path]:
    """The files that match, at any depth of the user's folder or of an archive in it. `origin` says how to get them."""
    found = _search(files.folder, pattern) if files.folder else []
    if not found:
        where = f"under {files.folder}" if files.folder else "(no folder was given)"
        raise MrkitError(
            f"No file {pattern} was found {where}. Get {origin}, "
            f"then name its folder with ,dir=FOLDER or put it in $MRKIT_DATA_DIR/{files.corpus}."
        )
    return found


def _search(folder: Path, pattern: str) -> list[Path]:
    if found := sorted(folder.rglob(pattern)):
        return found
    candidates = [folder] if folder.is_file() else sorted(folder.glob("*"))
    archives = [path for path in candidates if path.name.endswith((".zip", ".tar", ".tgz", ".tar.gz"))]
    return [path for archive in archives for path in sorted(_unpack(archive).rglob(pattern))]


def _unpack(archive: Path) -> Path:
    """The folder that holds an archive's files. It is named by their checksum, so that it is never stale."""
    with archive.open("rb") as file:
        folder = cache_folder() / "unpacked" / hashlib.file_digest(file, "sha256").hexdigest()
    if not folder.exists():
        try:
            with replacing(folder) as draft:
                draft.mkdir()
                if archive.suffix == ".zip":
                    shutil.unpack_archive(archive, draft)
                else:
                    shutil.unpack_archive(archive, draft, filter="data")
        except (shutil.ReadError, tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
            raise MrkitError(f"{archive} cannot be unpacked: {error}.") from None
    return folder
