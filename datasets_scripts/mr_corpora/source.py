"""SOURCE, the one way in which every command names its data.

`corpus[/config]` or `FILE`, with an optional `NAME=` before it and `,option=value` pairs after it.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

from mr_corpora.catalog import CORPORA
from mr_corpora.files import Reading, Table
from mr_corpora.files.text import unpacked_name
from mr_corpora.formats import folder_splits, report_unread
from mr_corpora.formats.calls import JSON
from mr_corpora.memory import by_split, is_by_split, memory_table
from mr_corpora.source_kinds import CorpusSource, FileSource, Source
from mr_corpora.splits import SPLITS, TRAIN, split_name
from mr_forms import MrkitError, get_formalism
from mr_forms.errors import shorten, unknown
from mr_forms.registry import FormalismLike

_READING_OPTIONS = ("column", "utterance", "encoding", "delimiter")
_FILE_OPTIONS = (*_READING_OPTIONS, "dev", "test", "splits")
OPTIONS = ("mr", "dialect", "dir", "out-of-scope", "schema", *_FILE_OPTIONS)


def _split_options(text: str) -> tuple[str, dict[str, str]]:
    if _is_file(text):
        return text, {}
    head, *parts = re.split(rf",\s*({'|'.join(OPTIONS)})=", text)
    for value in [head, *parts[1::2]]:
        if (stray := re.search(r",\s*([\w-]+)=", value)) and not _is_file(value):
            raise unknown("option", stray[1], OPTIONS)
    return head, dict(zip(parts[::2], parts[1::2], strict=True))


def _is_file(text: str) -> bool:
    """Or a folder of rows."""
    path = os.path.expanduser(text)  # noqa: PTH111
    return text == "-" or (bool(folder_splits(Path(path))) if os.path.isdir(path) else os.path.exists(path))  # noqa: PTH110, PTH112


def _names_corpus(text: str) -> bool:
    corpus, _, config = text.partition("/")
    return corpus in CORPORA and (not config or config in CORPORA[corpus].configs or not _is_file(text))


def _options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Python's keywords as a SOURCE's options."""
    options = {key.replace("_", "-"): value for key, value in given.items()}
    if strays := [key for key in options if key not in OPTIONS]:
        raise unknown("option", strays[0], OPTIONS)
    texts = {key: str(value) for key, value in options.items() if isinstance(value, os.PathLike | int)}
    return {key: value for key, value in (options | texts).items() if not isinstance(value, str | None) or value}


def _origin(given: Any, name: str, reading: Reading) -> str | Table:
    return os.fspath(given) if isinstance(given, str | os.PathLike) else memory_table(given, name, reading)


def _for_parsers(options: Mapping[str, Any]) -> dict[str, Any]:
    uncovered = _origin(options["out-of-scope"], "out_of_scope", Reading()) if "out-of-scope" in options else None
    return {"uncovered": uncovered, "schema": options.get("schema")}


def _own_source(name: str, splits: Mapping[str, Any], mr: FormalismLike | None, options: Mapping[str, Any]) -> Source:
    """`splits` has a path or rows for each."""
    reading = Reading(**{key: options[key] for key in _READING_OPTIONS if key in options})
    given = {**splits, **{split_name(key): options[key] for key in ("dev", "test") if key in options}}
    origins = {
        split: _origin(given[split], name if len(given) == 1 else f"{name} ({split})", reading)
        for split in SPLITS
        if split in given
    }
    mr = mr or (JSON if "schema" in options else None)
    split_column = options.get("splits")
    return FileSource(
        name, mr, options.get("dialect"), origins, reading, split_column=split_column, **_for_parsers(options)
    )


def parse_source(text: str, mr: FormalismLike | None = None, **defaults: Any) -> Source:
    """The source that `text` names. `mr` and `defaults` hold where it gives no option of its own."""
    head, given = _split_options(text)
    options = _options(defaults) | given
    mr = options.get("mr", mr)
    name, equals, origin = ("", "", head) if _is_file(head) else head.partition("=")
    name, origin = (name.strip(), origin) if equals else ("", head)
    if _names_corpus(origin):
        if for_files := [option for option in given if option in _FILE_OPTIONS]:
            raise MrkitError(f"{for_files[0]}= is an option for files, but {origin} is a corpus.")
        corpus, config = _choose_config(origin, mr)
        typed = origin if "/" in origin or CORPORA[corpus].default else f"{corpus}/{config}"
        mr, dialect = mr or CORPORA[corpus].configs[config].mr, options.get("dialect")
        return CorpusSource(name or typed, mr, dialect, corpus, config, options.get("dir"), **_for_parsers(options))
    if not _is_file(origin):
        if Path(origin[:200]).suffix or Path(origin[:200]).is_dir() or origin.startswith(("/", ".", "~")):
            raise MrkitError(f"There is no file {shorten(origin, 200)}.")
        raise unknown("corpus", origin.partition("/")[0], CORPORA, ", or give the path of a file")
    path = Path(origin).expanduser()
    if origin != "-" and path.is_dir():
        report_unread(path, splits := folder_splits(path))
        return _own_source(name or path.resolve().name, splits, mr, options)
    name = name or ("stdin" if origin == "-" else unpacked_name(origin).stem)
    return _own_source(name, {TRAIN: origin}, mr, options)


def source_of(given: Any, name: str | None = None, mr: FormalismLike | None = None, **options: Any) -> Source:
    """From a SOURCE, a path, or rows in memory."""
    if isinstance(given, Source | str | os.PathLike):
        source = given if isinstance(given, Source) else parse_source(os.fspath(given), mr, **options)
        return replace(source, name=name) if name else source
    name = name or "rows"
    return _own_source(name, by_split(given, name) if is_by_split(given) else {TRAIN: given}, mr, _options(options))


def named_tasks(tasks: Any) -> list[tuple[str | None, Any]]:
    """What `train` and `evaluate` take, as arguments of `source_of`: `{name: rows}`, several SOURCEs, or one task."""
    if isinstance(tasks, Mapping) and not is_by_split(tasks):
        return [(str(name), rows) for name, rows in tasks.items()]
    listed = list(tasks) if isinstance(tasks, Iterator | Set) else tasks
    if isinstance(listed, list | tuple) and all(isinstance(task, Source | str | os.PathLike) for task in listed):
        return [(None, task) for task in listed]
    return [(None, listed)]


def parse_sources(texts: Sequence[str], mr: FormalismLike | None = None, **defaults: str | None) -> list[Source]:
    """Several sources with different names. A corpus in several formalisms stands for all of them."""
    return _named_apart([parse_source(text, mr, **defaults) for given in texts for text in _each_config(given)])


def _choose_config(origin: str, mr: FormalismLike | None) -> tuple[str, str]:
    corpus, _, config = origin.partition("/")
    configs = CORPORA[corpus].configs
    if config and config not in configs:
        raise unknown(f"{corpus} config", config, configs)
    config = config or CORPORA[corpus].default or (get_formalism(mr).notation.name if isinstance(mr, str) else "")
    if config not in configs:
        raise MrkitError(f"{corpus} has several configs. Choose one of: {', '.join(f'{corpus}/{c}' for c in configs)}.")
    return corpus, config


def _named_apart(sources: Sequence[Source]) -> list[Source]:
    """Sources of one name, such as two columns of a file, are told apart by their column, formalism or path."""
    renamed = list(sources)
    for name in [name for name, count in Counter(source.name for source in sources).items() if count > 1]:
        twins = {index: source for index, source in enumerate(sources) if source.name == name}
        for suffixes in zip(*map(_distinctions, twins.values()), strict=True):
            if len(set(suffixes)) == len(twins):
                break
        else:
            raise MrkitError(f"Two sources are named '{name}'. Give each a name of its own: NAME=SOURCE.")
        for (index, source), suffix in zip(twins.items(), suffixes, strict=True):
            renamed[index] = replace(source, name=f"{name}:{suffix}" if suffix else name)
    return renamed


def _distinctions(source: Source) -> tuple[str | None, ...]:
    column, path = (source.reading.column, source.paths.get(TRAIN)) if isinstance(source, FileSource) else (None, None)
    return column, source.formalism.name if source.mr else None, path


def _each_config(text: str) -> list[str]:
    corpus, comma, options = text.partition(",")
    if corpus not in CORPORA or CORPORA[corpus].default:
        return [text]
    standard = [name for name, config in CORPORA[corpus].configs.items() if name == config.mr]
    return [f"{corpus}/{name}{comma}{options}" for name in standard]
