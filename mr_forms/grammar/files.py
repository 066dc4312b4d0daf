"""The files of a user's grammar."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import webencodings

from mr_forms.errors import MrkitError


class Files:
    """A grammar and those that it imports, by their paths from its folder. Without a folder, no file is opened."""

    def __init__(self, folder: Path | None, texts: Mapping[str, str]) -> None:
        self.folder, self.texts = folder, dict(texts)

    def path(self, name: str) -> Path:
        return self.folder / name if self.folder else Path(name)

    def read(self, name: str) -> str:
        if name not in self.texts and self.folder:
            try:
                text = webencodings.decode(self.path(name).read_bytes(), "utf-8", errors="strict")[0]
            except OSError as error:
                raise MrkitError(f"Cannot read the grammar {self.path(name)}: {error.strerror}.") from None
            except UnicodeDecodeError as error:
                line = error.object.count(b"\n", 0, error.start) + 1
                raise MrkitError(f"{self.path(name)}, line {line}: not UTF-8. Save the grammar as UTF-8.") from None
            self.texts[name] = text.replace("\r\n", "\n").replace("\r", "\n")
        return self.texts[name]

    def load_import(self, importing_folder: object, name: str) -> tuple[str, str]:
        if not isinstance(importing_folder, str):
            # That is lark's cue to look among its own grammars.
            raise FileNotFoundError(name)
        path = Path(importing_folder, name).as_posix()
        return path, self.read(path)
