"""The figures of finished runs, one small file each. An experiment that is started again picks up where it stopped."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from mr_corpora.atomic import write_text
from mr_corpora.rows import digest
from mr_forms import MrkitError
from mr_forms.version import VERSION

Figures = dict[str, Any]

_LONGEST_NAME = 150


@dataclass(frozen=True)
class Ledger:
    """With `is_closed`, nothing is measured: the folder's figures count, whatever version and budget gave them."""

    folder: Path
    is_closed: bool = False

    def figures(self, label: Sequence[object], setup: Callable[[], Any], measure: Callable[[Path], Figures]) -> Figures:
        """A run is repeated for another `setup` or version of mrkit. `measure` gets a path for its own folder."""
        if self.is_closed:
            return self._recorded(label)
        path = self.folder / f"{_file_name(label)}.{digest([VERSION, label, setup()])}.json"
        if not path.exists():
            figures = measure(path.with_suffix(""))
            write_text(path, json.dumps(figures, indent=1) + "\n")
        return _read(path)

    def seeds(self, asked: int, label: Sequence[object]) -> Iterator[int]:
        """Those that are asked for or, of a closed ledger, those that it has. A run's label ends with its seed."""
        for seed in count():
            if seed and (not self._paths([*label, seed]) if self.is_closed else seed >= asked):
                return
            yield seed

    def _paths(self, label: Sequence[object]) -> list[Path]:
        return sorted(self.folder.glob(f"{_file_name(label)}.{'[0-9a-f]' * 16}.json"))

    def _recorded(self, label: Sequence[object]) -> Figures:
        paths = self._paths(label)
        if not paths:
            raise MrkitError(f"{self.folder} has no run {_file_name(label)}. Leave out --recorded to train it.")
        if len(paths) > 1:
            raise MrkitError(f"{paths[0]} and {paths[1]} are the same run with other settings. Keep one of them.")
        return _read(paths[0])


def _file_name(label: Sequence[object]) -> str:
    name = ".".join(re.sub(r"[^\w+-]+", "-", str(part), flags=re.ASCII) for part in label)
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}-{digest(label)}"


def _read(path: Path) -> Figures:
    try:
        figures: Figures = json.loads(path.read_bytes())
    except ValueError as error:
        raise MrkitError(f"{path} is damaged ({error}). Delete it, and its run is repeated.") from None
    return figures
