"""Files and folders that are replaced whole or not at all."""

from __future__ import annotations

import errno
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mr_forms import MrkitError

_DRAFT, _EARLIER = ".mrkit-draft-", "mrkit-earlier-"
_OPEN_STREAM = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+")
_NO_ROOM = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "the disk is full, as far as your quota goes",
    errno.EFBIG: "the disk is full, or allows no file so large",
}


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft of `path`, with the same name, at which the caller creates a file or a folder.

    When the block ends, the draft takes the place of all that `path` held. If the block fails, `path` stays as it was.
    A device or a pipe holds nothing to lose, and is its own draft.
    """
    given = Path(path)
    if _is_stream(given):
        with _explained(given):
            yield given
        return
    target = Path(os.path.realpath(given))
    with _explained(given), _scratch_for(target) as scratch:
        draft = scratch / "new" / (given.name if given.name not in ("", "..") else target.name)
        draft.parent.mkdir()
        with _explained(given, draft):
            yield draft
            _sync_all(draft)
            if draft.is_dir():
                _replace_folder(target, draft, scratch)
            else:
                _replace_file(target, draft)
        with suppress(OSError):
            _sync(target.parent)


def write_text(path: str | os.PathLike[str], text: str, errors: str = "strict") -> None:
    """Replace a file with this text, as UTF-8 and with its own line ends."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors=errors, newline="")


def contents(folder: Path) -> list[Path]:
    """What a folder holds, without drafts. A killed process leaves its draft behind, and that must block nothing."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith(_DRAFT))


def _is_stream(path: Path) -> bool:
    is_special = path.exists() and not path.is_file() and not path.is_dir()
    return is_special or bool(_OPEN_STREAM.fullmatch(str(path.absolute())))


@contextmanager
def _scratch_for(target: Path) -> Iterator[Path]:
    """A private folder from which a rename reaches the target."""
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(target))
    target.parent.mkdir(parents=True, exist_ok=True)
    name = _DRAFT + os.urandom(4).hex()
    if target.is_dir():
        scratch = target / name
    elif target.exists() and not os.access(target.parent, os.W_OK):
        scratch = Path(tempfile.gettempdir(), name)
    else:
        scratch = target.parent / name
    # On Windows, what is made in a private folder stays private when it is moved out.
    scratch.mkdir(mode=0o700 if os.name == "posix" else 0o777)
    try:
        if target.is_dir():
            # It stays inside a mount point, and inside a folder whose parent is closed to us.
            with suppress(OSError):
                scratch = scratch.rename(target.parent / name)
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _files_of(draft: Path) -> list[Path]:
    return [path for path in (draft, *draft.rglob("*")) if path.is_file() and not path.is_symlink()]


def _sync_all(draft: Path) -> None:
    """A network disk may say only now that it is full."""
    for path in [*_files_of(draft), draft]:
        try:
            _sync(path)
        except OSError as error:
            # Some systems cannot sync a folder, or a file that is only read.
            if error.errno in (*_NO_ROOM, errno.EIO):
                raise


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _inherit_permissions(target: Path, draft: Path) -> None:
    # There may be no target yet, a disk with no permissions, or an owner that only root can give.
    with suppress(OSError):
        shutil.copymode(target, draft)
        shutil.chown(draft, group=target.stat().st_gid)
        shutil.chown(draft, user=target.stat().st_uid)


def _replace_file(target: Path, draft: Path) -> None:
    _inherit_permissions(target, draft)
    try:
        draft.replace(target)
    except OSError as error:
        if error.errno not in (errno.EBUSY, errno.EXDEV, errno.EACCES, errno.EPERM) or not target.is_file():
            raise
        # The file is mounted by itself, or its folder is closed to us. It can only be written over.
        earlier = target.read_bytes()
        try:
            shutil.copyfile(draft, target)
        except BaseException:
            target.write_bytes(earlier)
            raise


def _replace_folder(target: Path, draft: Path, scratch: Path) -> None:
    if not target.exists():
        draft.rename(target)
        return
    held = contents(target)
    # A mount point cannot be moved, and a shell would be left standing in a folder that is gone.
    must_stay = scratch.parent == target or Path.cwd().is_relative_to(target)
    if not must_stay:
        _inherit_permissions(target, draft)
        if _exchange(target, draft):
            return
    # If the process is killed between two renames, the earlier content is in plain sight, and in no draft.
    earlier = scratch.with_name(scratch.name.replace(_DRAFT, _EARLIER))
    if must_stay:
        earlier.mkdir()
        moves = [(path, earlier / path.name) for path in held]
        moves += [(path, target / path.name) for path in contents(draft)]
    else:
        moves = [(target, earlier), (draft, target)]
    try:
        _rename_all(moves)
        shutil.rmtree(earlier, ignore_errors=True)
    finally:
        with suppress(OSError):
            earlier.rmdir()


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system can."""
    if sys.platform != "linux":
        return False
    import ctypes

    from_cwd, exchange = -100, 2  # AT_FDCWD and RENAME_EXCHANGE
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    return rename is not None and rename(from_cwd, bytes(first), from_cwd, bytes(second), exchange) == 0


def _rename_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Make every move, or take back those that were made."""
    begun = []
    try:
        for source, destination in moves:
            begun.append((source, destination))
            source.rename(destination)
    except BaseException:
        for source, destination in reversed(begun):
            if not os.path.lexists(source):
                destination.rename(source)
        raise


@contextmanager
def _explained(given: Path, draft: Path | None = None) -> Iterator[None]:
    """Errors that name the user's path instead of a draft, and say so if the disk is full."""
    try:
        yield
    except Exception as error:
        causes = _causes(error)
        # torch's writer fails as it closes, which would hide a Ctrl-C.
        if interrupt := next((cause for cause in causes if isinstance(cause, KeyboardInterrupt)), None):
            raise interrupt from None
        if draft and not isinstance(error, MrkitError):
            causes += _probe(draft)
        for cause in causes:
            if reason := _lack_of_room(cause):
                raise MrkitError(f"Cannot write {given}: {reason}. Make room, and try again.") from cause
        if isinstance(error, OSError) and _DRAFT in str(error.filename):
            raise OSError(error.errno, error.strerror, str(given)) from error
        raise


def _causes(error: BaseException | None) -> list[BaseException]:
    found: list[BaseException] = []
    while error is not None and error not in found:
        found.append(error)
        error = error.__cause__ or error.__context__
    return found


def _lack_of_room(error: BaseException) -> str | None:
    if isinstance(error, MrkitError):
        return None
    if isinstance(error, OSError) and error.errno is not None:
        return _NO_ROOM.get(error.errno)
    # A library's own exception quotes the system's words. SQLite has words of its own.
    text = str(error).replace("database or disk is full", os.strerror(errno.ENOSPC))
    return next((reason for code, reason in _NO_ROOM.items() if os.strerror(code) in text), None)


def _probe(draft: Path) -> list[OSError]:
    """Why the draft could not grow, if it cannot. torch says only that a write failed."""
    try:
        with tempfile.TemporaryFile(dir=draft.parent) as file:
            file.seek(max((path.stat().st_size for path in _files_of(draft)), default=0))
            file.write(bytes(1 << 16))
    except OSError as error:
        return [error]
    return []
