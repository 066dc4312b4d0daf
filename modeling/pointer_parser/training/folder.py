"""A run's folder: whose it is, and while it trains, all that resuming needs."""

from __future__ import annotations

import errno
import os
import pickle
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from mr_corpora.atomic import contents, replacing
from mr_forms import MrkitError
from pointer_parser.remote_code import checkpoint_code
from pointer_parser.runtime.task import CHECKPOINT_TYPE
from pointer_parser.storage.loading import model_type
from pointer_parser.storage.private import GITIGNORE, PRIVATE, UNFINISHED, ignore_private_files
from pointer_parser.storage.records import CURVES, RECORD, load_record
from pointer_parser.storage.sharing import CHECKPOINT_FILES


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.record_path = self.path / RECORD
        self.work = self.path / UNFINISHED
        self.start = self.work / "start"
        self.plan_path = self.work / "plan.pt"
        self.state_path = self.work / "state.pt"
        self._lock_path = self.work / "mrkit.lock"

    @property
    def is_finished(self) -> bool:
        return self.record_path.is_file() and model_type(self.path) == CHECKPOINT_TYPE

    @property
    def _is_unfinished(self) -> bool:
        """Whether `unfinished` is a run's, and not a folder of the user's with that name."""
        return self._lock_path.is_file() or model_type(self.start) == CHECKPOINT_TYPE

    @contextmanager
    def claimed(self, resume: bool) -> Iterator[None]:
        """Keep other runs out. A run that fails before it has a plan leaves nothing behind."""
        self._refuse_if_used(resume)
        if self.is_finished:
            load_record(self.path)
            self.tidy()
            yield
            return
        existed, is_new = self.path.exists(), not self.work.exists()
        try:
            self.work.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self._lock_path, blocking=False).acquire().lock
        except Timeout:
            raise MrkitError(
                f"Another run is training in {self.path}. Wait for it, or choose another folder."
            ) from None
        except OSError as error:
            reason = "the disk is full" if error.errno == errno.ENOSPC else error.strerror
            raise MrkitError(f"Cannot write to {self.path}: {reason}.") from None
        try:
            ignore_private_files(self.path)
            yield
        finally:
            is_stillborn = is_new and not self.plan_path.exists() and not self.is_finished
            if is_stillborn:
                _remove(*(self.path / name for name in (*PRIVATE, GITIGNORE)))
            lock.release()
            if is_stillborn or self.is_finished:
                self._remove_work()
            if is_stillborn and not existed:
                _remove_if_empty(self.path)

    def _refuse_if_used(self, resume: bool) -> None:
        if not self.path.exists() or (self.path.is_dir() and not contents(self.path)):
            return
        if not (self.is_finished and resume) and (self.is_finished or not self._is_unfinished):
            raise MrkitError(f"{self.path} already holds something. Choose a new or empty folder.")
        if not resume:
            raise MrkitError(f"{self.path} holds an unfinished run. Add --resume, or choose another folder.")
        if model_type(self.path) != CHECKPOINT_TYPE:
            for path in (self.path / name for name in [RECORD, CURVES, *CHECKPOINT_FILES, *checkpoint_code()]):
                if path.exists():
                    raise MrkitError(f"The run would replace {path}, which it did not write. Move that file away.")

    def save(self, path: Path, content: dict[str, Any]) -> None:
        with replacing(path) as draft, draft.open("wb") as file:
            torch.save(content, file)

    def load(self, path: Path, remedy: str) -> dict[str, Any]:
        try:
            content: dict[str, Any] = torch.load(path, map_location="cpu")
        except (RuntimeError, EOFError, OSError, KeyError, IndexError, ValueError, pickle.UnpicklingError):
            raise MrkitError(f"{path} is cut off or damaged. {remedy}") from None
        return content

    def tidy(self) -> None:
        if self._is_unfinished:
            self._remove_work()

    def _remove_work(self) -> None:
        """Anything that the user put there stays."""
        states = [self.plan_path, self.state_path]
        _remove(*states, *(path.with_name(path.name + ".partial") for path in states), self.start, self._lock_path)
        # A run that is killed as it saves leaves a draft, which holds as much as the file would.
        _remove(*(set(self.work.iterdir()) - set(contents(self.work))))
        _remove_if_empty(self.work)


def _remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
