"""Where rows come from: a corpus, or the user's own files. `source.py` finds the one that a command names."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple, Self
from zipfile import BadZipFile

from mr_corpora.catalog import CORPORA, Config, Corpus, Licence
from mr_corpora.fetch import Files, cache_folder
from mr_corpora.files import Reading, Table
from mr_corpora.files.text import describe, read_unpacked
from mr_corpora.formats import Contents, read_path, table_contents
from mr_corpora.formats.calls import Entry
from mr_corpora.formats.chat_tools import merged_tools
from mr_corpora.rows import Row
from mr_corpora.split_columns import WHOLE_FILE, SplitFile
from mr_corpora.splits import DEV, SPLITS, TEST, TRAIN, split_name
from mr_corpora.utterance_files import read_utterances, utterances_in
from mr_forms import Formalism, MrkitError, get_formalism
from mr_forms.errors import Cause, shorten
from mr_forms.registry import FormalismLike, formalisms_reading, suggest


@dataclass(frozen=True)
class Source(ABC):
    name: str
    mr: FormalismLike | None
    dialect: str | None
    # Applied to each form that is read.
    rewrite: Callable[[str], str] | None = field(default=None, kw_only=True)
    # Utterances that the task does not cover, or the path of their file.
    uncovered: str | Table | None = field(default=None, kw_only=True)
    # JSON Schema or tools, which a parser's forms then keep to: a path, or as a Python program has them.
    schema: object = field(default=None, kw_only=True)

    @property
    @abstractmethod
    def splits(self) -> list[str]: ...

    @abstractmethod
    def _read(self, split: str, with_utterances: bool) -> list[Row]: ...

    @property
    def stated_mr(self) -> FormalismLike | None:
        """The one that was given, or that the file's format settles."""
        return self.mr

    @cached_property
    def formalism(self) -> Formalism:
        if (mr := self.stated_mr) is None:
            forms = [row.target for row in self.rows(self.splits[0])[:10]]
            problem = f"The formalism of {self.name} is not given. {suggest(forms)}"
            raise MrkitError(problem, cause=Cause.FORMALISM, choices=formalisms_reading(forms))
        formalism = get_formalism(mr, self.dialect)
        if self.schema is not None and not formalism.notation.is_json:
            raise MrkitError(
                f"schema= is for JSON, but {self.name} is in {formalism.name}. Leave it out, or add ,mr=json."
            )
        return formalism

    def with_default_mr(self, mr: FormalismLike) -> Self:
        return self if self.mr else replace(self, mr=mr)

    def taking_predictions(self) -> Self:
        """For a use of the forms that does not take them to be right."""
        return self

    def for_training(self) -> Self:
        """With training rows, if it has any that can serve."""
        return self

    def rows(self, split: str = TRAIN, with_utterances: bool = False) -> list[Row]:
        """A split's rows. `with_utterances` is for a parser, and refuses data that has none, or unclear splits."""
        rows = self._read(self._own_split(split), with_utterances)
        return [row._replace(target=self.rewrite(row.target)) for row in rows] if self.rewrite else rows

    def out_of_scope(self, split: str = TRAIN) -> list[str]:
        """A split's utterances that no form expresses. They are not among its rows, and most data has none."""
        return []

    def given_out_of_scope(self) -> list[str]:
        """Those that the user gave, with out-of-scope=."""
        if isinstance(self.uncovered, Table):
            return utterances_in(self.uncovered)
        encoding = self.reading.encoding if isinstance(self, FileSource) else None
        return read_utterances(self.uncovered, encoding) if self.uncovered else []

    def out_of_scope_examples(self) -> list[str]:
        """Those that a parser may learn its scope from."""
        return self.given_out_of_scope()

    def stated_schema(self) -> object:
        """The one that was given, or else the tools that the rows offer. None if there is neither."""
        return self.schema

    def lexicon(self, trained_on: Sequence[Row]) -> list[Entry]:
        """The known values that come with the rows, but none that only a held-out row shows."""
        return []

    def _own_split(self, split: str) -> str:
        if split_name(split) not in self.splits:
            problem = f"{self.name} has no split '{shorten(split)}'. It has: {', '.join(self.splits)}."
            fix = f" To read its file as training rows, add ,splits={WHOLE_FILE} after it."
            raise MrkitError(problem + fix * (split == TRAIN and isinstance(self, FileSource)))
        return split_name(split)


@dataclass(frozen=True)
class CorpusSource(Source):
    corpus_name: str
    config_name: str
    folder: str | None = None
    # Its published dev rows are given as training rows.
    trains_on_dev: bool = False

    @property
    def full_name(self) -> str:
        return f"{self.corpus_name}/{self.config_name}"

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
        return [TRAIN if self.trains_on_dev and split == DEV else split for split in self.config.splits]

    def for_training(self) -> Self:
        return replace(self, trains_on_dev=TRAIN not in self.config.splits)

    def out_of_scope(self, split: str = TRAIN) -> list[str]:
        read = self.config.out_of_scope
        return read(Files(self.corpus_name, self.folder), self._own_split(split)) if read else []

    def _read(self, split: str, with_utterances: bool) -> list[Row]:
        files = Files(self.corpus_name, self.folder)
        split = DEV if self.trains_on_dev and split == TRAIN else split
        try:
            rows = list(self.config.read(files, split))
        except MrkitError:
            raise
        except (ValueError, LookupError, TypeError, BadZipFile) as error:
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


class _File(NamedTuple):
    contents: Contents
    split: SplitFile


@dataclass(frozen=True)
class FileSource(Source):
    """The user's own rows."""

    # For each split that was given apart, a path or rows in memory. The first may hold other splits too.
    origins: Mapping[str, str | Table]
    reading: Reading
    # The column of the first file that names each row's split. By default, one that plainly does.
    split_column: str | None = field(default=None, kw_only=True)
    # A pipe can be read only once.
    _piped: dict[str, bytes] = field(default_factory=dict, compare=False, repr=False)
    _files: dict[tuple[str, Reading], _File] = field(default_factory=dict, compare=False, repr=False)

    @property
    def paths(self) -> dict[str, str]:
        return {split: origin for split, origin in self.origins.items() if isinstance(origin, str)}

    @property
    def splits(self) -> list[str]:
        first, *others = self.origins
        found = {*self._file(first).split.splits, *others}
        return [split for split in SPLITS if split in found]

    @property
    def stated_mr(self) -> FormalismLike | None:
        return self.mr or self._file(next(iter(self.origins))).contents.mr

    def taking_predictions(self) -> Self:
        return replace(self, reading=replace(self.reading, needs_references=False))

    def membership(self, split: str) -> list[bool]:
        """For each record of the file that holds a split, whether it is one of that split's rows."""
        own = self._own_split(split)
        contents, file = self._file(own)
        return [is_own and index not in contents.formless for index, is_own in enumerate(file.membership(own))]

    def out_of_scope(self, split: str = TRAIN) -> list[str]:
        rows = self._file(self._own_split(split)).contents.rows
        return [rows[index].utterance for index in self.out_of_scope_indices(split)]

    def out_of_scope_indices(self, split: str) -> list[int]:
        """Among the records of the file that holds the split."""
        own = self._own_split(split)
        contents, file = self._file(own)
        return [index for index in sorted(contents.out_of_scope) if file.row_splits[index] == own]

    def out_of_scope_examples(self) -> list[str]:
        own = [text for split in self.splits if split != TEST for text in self.out_of_scope(split)]
        return self.given_out_of_scope() + own

    def stated_schema(self) -> object:
        offers = [list(self._file(split).contents.tools) for split in self.origins]
        return self.schema if self.schema is not None else merged_tools(offers, self.name) or None

    def lexicon(self, trained_on: Sequence[Row]) -> list[Entry]:
        if not (entries := self._file(TRAIN).contents.lexicon):
            return []
        utterances = {None, *(row.utterance for row in trained_on)}
        slots = {slot for row in trained_on for slot in json.loads(row.target).get("arguments", ())}
        return [entry for entry in entries if entry.shown_by in utterances and entry.slot in slots]

    def contents(self, split: str, reading: Reading) -> Contents:
        """Of what was given for a split."""
        origin = self.origins[split]
        if isinstance(origin, Table):
            return table_contents(origin, reading)
        path = Path(origin).expanduser()
        if origin not in self._piped and (origin == "-" or not (path.is_file() or path.is_dir())):
            self._piped[origin] = read_unpacked(origin)
        return read_path(origin, self._piped.get(origin), reading)

    def _read(self, split: str, with_utterances: bool) -> list[Row]:
        file = self._file(split).split
        if with_utterances and not any(row.utterance for row in file.rows):
            # This says why there are none.
            file = self._file(split, with_utterances=True).split
        if with_utterances:
            file.refuse_unclear_splits()
        if rows := list(compress(file.rows, self.membership(split))):
            return rows
        raise MrkitError(f"{file.name} holds no {split} forms.")

    def _file(self, split: str, with_utterances: bool = False) -> _File:
        """The file that holds a split."""
        first = next(iter(self.origins))
        split = split if split in self.origins else first
        reading = replace(self.reading, formalism=self.formalism if self.mr else None, with_utterances=with_utterances)
        if (split, reading) not in self._files:
            contents, origin = self.contents(split, reading), self.origins[split]
            column = self.split_column if split == first or self.split_column == WHOLE_FILE else None
            file = SplitFile.of(
                contents.rows, origin.name if isinstance(origin, Table) else describe(origin), split, column
            )
            if split == TRAIN and (twice := {DEV, TEST}.intersection(file.splits, self.origins)):
                fix = f"Leave out the other file, or add ,splits={WHOLE_FILE}."
                raise MrkitError(f"{file.name} has {min(twice)} rows of its own. {fix}")
            self._files[split, reading] = _File(contents, file)
        return self._files[split, reading]
