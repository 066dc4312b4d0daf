"""SOURCE, the one way in which every command names its data.

`corpus[/config]` or `FILE`, with an optional `NAME=` before it and `,option=value` pairs after it.
"""

from __future__ import annotations

import logging
import os
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

from mr_corpora.catalog import CORPORA, Config, Corpus, Licence
from mr_corpora.fetch import Files, cache_folder
from mr_corpora.files import Reading, read_file
from mr_corpora.files.columns import column_values
from mr_corpora.files.text import describe, unpacked_name
from mr_corpora.rows import Row
from mr_corpora.splits import DEV, SPLITS, TEST, TRAIN, split_name
from mr_corpora.utterance_files import read_utterances
from mr_forms import Formalism, MrkitError, get_formalism
from mr_forms.errors import Cause, listing, shorten, unknown
from mr_forms.registry import FormalismLike, formalisms_reading, suggest

logger = logging.getLogger("mrkit")

_FILE_OPTIONS = ("column", "utterance", "dev", "test", "encoding", "delimiter", "splits")
_SPLIT_NAMES = {"train": TRAIN, "dev": DEV, "val": DEV, "valid": DEV, "validation": DEV, "test": TEST}
_OPTIONS = ("mr", "dialect", "dir", "out-of-scope", "schema", *_FILE_OPTIONS)


@dataclass(frozen=True)
class Source(ABC):
    name: str
    mr: FormalismLike | None
    dialect: str | None
    # Applied to each form that is read.
    rewrite: Callable[[str], str] | None = field(default=None, kw_only=True)
    # A file of utterances that the task does not cover.
    out_of_scope_file: str | None = field(default=None, kw_only=True)
    # JSON Schema or a list of tools, which a parser's forms then keep to.
    schema_file: str | None = field(default=None, kw_only=True)

    @property
    @abstractmethod
    def splits(self) -> list[str]: ...

    @abstractmethod
    def _read(self, split: str, with_utterances: bool) -> list[Row]: ...

    @cached_property
    def formalism(self) -> Formalism:
        if self.mr is None:
            forms = [row.target for row in self.rows()[:10]]
            problem = f"The formalism of {self.name} is not given. {suggest(forms)}"
            raise MrkitError(problem, cause=Cause.FORMALISM, choices=formalisms_reading(forms))
        formalism = get_formalism(self.mr, self.dialect)
        if self.schema_file is not None and not formalism.notation.is_json:
            raise MrkitError(
                f"schema= is for JSON, but {self.name} is in {formalism.name}. Leave it out, or add ,mr=json."
            )
        return formalism

    def with_default_mr(self, mr: FormalismLike) -> Self:
        return self if self.mr else replace(self, mr=mr)

    def rows(self, split: str = TRAIN, with_utterances: bool = False) -> list[Row]:
        """A split's rows. `with_utterances` refuses data that has none."""
        rows = self._read(self._own_split(split), with_utterances)
        return [row._replace(target=self.rewrite(row.target)) for row in rows] if self.rewrite else rows

    def out_of_scope(self, split: str = TRAIN) -> list[str]:
        """A split's utterances that no form expresses. They are not among its rows, and most data has none."""
        return []

    def out_of_scope_examples(self) -> list[str]:
        """Those that the user gave, with out-of-scope=."""
        encoding = self.reading.encoding if isinstance(self, FileSource) else None
        return read_utterances(self.out_of_scope_file, encoding) if self.out_of_scope_file else []

    def _own_split(self, split: str) -> str:
        if split_name(split) not in self.splits:
            raise MrkitError(f"{self.name} has no split '{shorten(split)}'. It has: {', '.join(self.splits)}.")
        return split_name(split)


@dataclass(frozen=True)
class CorpusSource(Source):
    corpus_name: str
    config_name: str
    folder: str | None = None

    @property
    def full_name(self) -> str:
        return f"{self.corpus_name}/{self.config_name}"

    place = full_name  # its released name

    @property
    def corpus(self) -> Corpus:
        return CORPORA[self.corpus_name]

    @property
    def config(self) -> Config:
        return self.corpus.configs[self.config_name]

    @property
    def licence(self) -> Licence:
        return self.config.licence or self.corpus.licence

    @property
    def splits(self) -> list[str]:
        return self.config.splits

    def out_of_scope(self, split: str = TRAIN) -> list[str]:
        read = self.config.out_of_scope
        return read(Files(self.corpus_name, self.folder), self._own_split(split)) if read else []

    def _read(self, split: str, with_utterances: bool) -> list[Row]:
        files = Files(self.corpus_name, self.folder)
        try:
            rows = list(self.config.read(files, split))
        except MrkitError:
            raise
        except (ValueError, LookupError, BadZipFile) as error:
            raise MrkitError(
                f"A file of {self.full_name} in {files.folder or cache_folder()} is cut off, or is not the published "
                f"one ({type(error).__name__}: {shorten(str(error), 100)}). Get it again."
            ) from None
        expected = self.config.sizes[SPLITS.index(split)]
        # A user's own folder may hold what they like, but a download must be whole: one file has no checksum.
        if not rows or (files.folder is None and len(rows) != expected):
            fix = f" in {rows[0].path}. Delete that file and try again" if rows else ""
            raise MrkitError(f"{self.name} should have {expected or 'some'} {split} rows, but has {len(rows)}{fix}.")
        return rows


@dataclass(frozen=True)
class FileSource(Source):
    paths: Mapping[str, str]
    reading: Reading
    # The column of the first file that names each row's split.
    split_column: str | None = field(default=None, kw_only=True)
    # Standard input can be read only once.
    _rows: dict[str, list[Row]] = field(default_factory=dict, compare=False, repr=False)

    @property
    def splits(self) -> list[str]:
        if self.split_column is None:
            return list(self.paths)
        return [split for split in SPLITS if split in self._row_splits or (split != TRAIN and split in self.paths)]

    @cached_property
    def _row_splits(self) -> list[str | None]:
        """The split of each row of the first file, if it has one."""
        assert self.split_column
        path = describe(self.paths[TRAIN])
        cells = column_values(self._file_rows(TRAIN, with_utterances=False), self.split_column, path)
        found = [_SPLIT_NAMES.get(cell.casefold()) for cell in cells]
        others = listing(sorted({cell for cell, split in zip(cells, found, strict=True) if split is None}))
        if not any(found):
            raise MrkitError(f"{path}: '{self.split_column}' names no train, dev or test rows. It holds: {others}.")
        if twice := {DEV, TEST}.intersection(found, self.paths):
            raise MrkitError(f"{path} has {min(twice)} rows of its own. Leave out splits=, or the other file.")
        if None in found:
            logger.warning("%s: left out %d rows that are in no split: %s.", path, found.count(None), others or "''")
        return found

    def _read(self, split: str, with_utterances: bool) -> list[Row]:
        if self.split_column is None or split not in self._row_splits:
            return self._file_rows(split, with_utterances)
        rows = self._file_rows(TRAIN, with_utterances)
        return [row for row, own in zip(rows, self._row_splits, strict=True) if own == split]

    def _file_rows(self, split: str, with_utterances: bool) -> list[Row]:
        path, known = self.paths[split], self._rows.get(split)
        if known is None or (with_utterances and not known[0].utterance and path != "-"):
            formalism = self.formalism if self.mr else None
            reading = replace(self.reading, formalism=formalism, with_utterances=with_utterances)
            self._rows[split] = rows = read_file(path, reading)
            if known is None and list(self.paths) == [TRAIN] and self.split_column is None:
                _mention_splits(rows, describe(path))
        return self._rows[split]


def _mention_splits(rows: Sequence[Row], path: str) -> None:
    """A file may be split in several ways, as those of text2sql-data are, so none is assumed."""
    for name in rows[0].columns:
        if name.casefold().endswith("split") and len({_SPLIT_NAMES.get(row.columns.get(name, "")) for row in rows}) > 1:
            logger.warning("%s is read whole. To keep to its splits, add ,splits=%s after it.", path, shorten(name))


def _split_options(text: str) -> tuple[str, dict[str, str]]:
    if _is_file(text):
        return text, {}
    head, *parts = re.split(rf",\s*({'|'.join(_OPTIONS)})=", text)
    for value in [head, *parts[1::2]]:
        if (stray := re.search(r",\s*([\w-]+)=", value)) and not _is_file(value):
            raise unknown("option", stray[1], _OPTIONS)
    return head, dict(zip(parts[::2], parts[1::2], strict=True))


def _is_file(text: str) -> bool:
    return text == "-" or (os.path.exists(path := os.path.expanduser(text)) and not os.path.isdir(path))  # noqa: PTH110, PTH111, PTH112


def _names_corpus(text: str) -> bool:
    corpus, _, config = text.partition("/")
    return corpus in CORPORA and (not config or config in CORPORA[corpus].configs or not _is_file(text))


def parse_source(text: str, mr: FormalismLike | None = None, **defaults: str | None) -> Source:
    """The source that `text` names. `mr` and `defaults` hold where it gives no option of its own."""
    head, given = _split_options(text)
    if strays := [key for key in defaults if key not in _OPTIONS]:
        raise unknown("option", strays[0], _OPTIONS)
    options = {key: os.fspath(value) for key, value in defaults.items() if value} | given
    mr, dialect = options.get("mr", mr), options.get("dialect")
    name, equals, origin = ("", "", head) if _is_file(head) else head.partition("=")
    name, origin = (name.strip(), origin) if equals else ("", head)
    if _names_corpus(origin):
        if for_files := [option for option in given if option in _FILE_OPTIONS]:
            raise MrkitError(f"{for_files[0]}= is an option for files, but {origin} is a corpus.")
        corpus, config = _choose_config(origin, mr)
        typed = origin if "/" in origin or CORPORA[corpus].default else f"{corpus}/{config}"
        mr = mr or CORPORA[corpus].configs[config].mr
        return CorpusSource(
            name or typed,
            mr,
            dialect,
            corpus,
            config,
            options.get("dir"),
            out_of_scope_file=options.get("out-of-scope"),
            schema_file=options.get("schema"),
        )
    if not _is_file(origin):
        if Path(origin[:200]).suffix or Path(origin[:200]).is_dir() or origin.startswith(("/", ".", "~")):
            raise MrkitError(f"There is no file {shorten(origin, 200)}.")
        raise unknown("corpus", origin.partition("/")[0], CORPORA, ", or give the path of a file")
    paths = {
        split: path for split, path in [(TRAIN, origin), (DEV, options.get("dev")), (TEST, options.get("test"))] if path
    }
    reading = Reading(**{key: options.get(key) for key in ("column", "utterance", "encoding", "delimiter")})  # type: ignore[arg-type]
    name = name or ("stdin" if origin == "-" else unpacked_name(origin).stem)
    return FileSource(
        name,
        mr,
        dialect,
        paths,
        reading,
        split_column=options.get("splits"),
        out_of_scope_file=options.get("out-of-scope"),
        schema_file=options.get("schema"),
    )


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
    column, path = (source.reading.column, source.paths[TRAIN]) if isinstance(source, FileSource) else (None, None)
    return column, source.formalism.name if source.mr else None, path


def _each_config(text: str) -> list[str]:
    corpus, comma, options = text.partition(",")
    if corpus not in CORPORA or CORPORA[corpus].default:
        return [text]
    standard = [name for name, config in CORPORA[corpus].configs.items() if name == config.mr]
    return [f"{corpus}/{name}{comma}{options}" for name in standard]
