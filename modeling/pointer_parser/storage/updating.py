"""Changing some files of a parser's folder, all together or not at all."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mr_corpora.atomic import replacing

# In formats 1 and 2, the code was in many files, all of which these import. Today they hold it all.
_ENTRY_MODULES = ("modeling_pointer", "onnx_engine")
_SIBLING_IMPORT = re.compile(rb"^\s*from \.(\w+) import", re.MULTILINE)


@contextmanager
def updating(last: Path) -> Iterator[Path]:
    """An empty folder, for new versions of `last` and of any files beside it or below.

    None takes its place until all are written. They then do so by the order of their names, and `last` last.
    """
    with replacing(last) as last_draft, ExitStack() as others:
        written = last_draft.parent
        yield written
        for path in sorted(written.rglob("*"), reverse=True):
            if path.is_file() and path != last_draft:
                shutil.move(path, others.enter_context(replacing(last.parent / path.relative_to(written))))


def earlier_code_files(folder: Path) -> set[Path]:
    """The Python files that formats 1 and 2 saved with a parser, and today's does not. None of them is the user's."""
    found: set[Path] = set()
    names = list(_ENTRY_MODULES)
    while names:
        path = folder / f"{names.pop()}.py"
        if path.is_file() and path not in found:
            found.add(path)
            names += [name.decode() for name in _SIBLING_IMPORT.findall(path.read_bytes())]
    return {path for path in found if path.stem not in _ENTRY_MODULES}
