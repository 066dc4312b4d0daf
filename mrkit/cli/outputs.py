"""The check, before any work, that a command's outputs replace nothing that it reads."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

from mr_forms import MrkitError

if TYPE_CHECKING:
    from mr_corpora.source_kinds import Source

_STANDARD_INPUT = Path("/dev/stdin")


def refuse_overwriting(outputs: Mapping[str, Path | None], inputs: Iterable[Path]) -> None:
    """Refuse an output that cannot be written, is an input, or is another output.

    `outputs` is keyed by option, such as "--html". An input that is a folder stands for every file in it.
    """
    named = {option: path for option, path in outputs.items() if path}
    for path in named.values():
        if path.is_dir() or not path.parent.is_dir():
            raise MrkitError(f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder is missing'}.")
    for (option, path), (other_option, other) in combinations(named.items(), 2):
        if _are_one_file(path, other):
            raise MrkitError(f"{option} and {other_option} both name {path}. Give each a file of its own.")
    # Writing to a new file, a terminal or a pipe replaces nothing.
    replaced = {option: path for option, path in named.items() if path.is_file()}
    if not replaced:
        return
    files = [file for path in inputs for file in (path.rglob("*") if path.is_dir() else [path])]
    for option, path in replaced.items():
        if file := next((file for file in files if _are_one_file(path, file)), None):
            raise MrkitError(f"{option} {path} would replace the input {file}. Name another file.")


def _are_one_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)


def files_read(*sources: Source) -> Iterator[Path]:
    """The files of every split of these sources, and of their grammars. A folder stands for every file in it."""
    from mr_corpora.fetch import Files
    from mr_corpora.source_kinds import CorpusSource, FileSource
    from mr_forms.grammar import Grammar

    for source in sources:
        if isinstance(source, FileSource):
            yield from [_STANDARD_INPUT if path == "-" else Path(path).expanduser() for path in source.paths.values()]
        elif isinstance(source, CorpusSource):
            files = Files(source.corpus_name, source.folder)
            # A user's own copy is searched for at any depth.
            yield from [files.folder] if source.config.own_copy and files.folder else files.pinned_paths()
        yield from (Path(path).expanduser() for path in (source.uncovered, source.schema) if isinstance(path, str))
        if source.mr and isinstance(source.formalism, Grammar):
            yield from source.formalism.paths
