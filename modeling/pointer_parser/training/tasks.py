"""The rows of a run's tasks: checked, split and free of leaks."""

from __future__ import annotations

import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mr_corpora.rows import Row
from mr_corpora.source_kinds import CorpusSource, Source
from mr_corpora.splits import DEV, TEST, TRAIN, Splits, drop_leaks
from mr_forms import Formalism, MrkitError
from pointer_parser.evaluation.valid_rows import valid_rows
from pointer_parser.runtime.lexicon_rows import lexicon_of
from pointer_parser.runtime.schema.rules import Schema
from pointer_parser.runtime.text.lexicon import Lexicon
from pointer_parser.runtime.text.numbers.numerals import ENGLISH
from pointer_parser.storage.fingerprints import Fingerprints, fingerprint, fingerprints_of
from pointer_parser.storage.records import is_public
from pointer_parser.training.schemas.checking import conforming
from pointer_parser.training.schemas.descriptions import Description, descriptions
from pointer_parser.training.schemas.envelopes import schema_for
from pointer_parser.training.schemas.reading import read_schema

logger = logging.getLogger("mrkit")

_SMALL = 2000


@dataclass(eq=False)
class TaskRows:
    name: str
    formalism: Formalism
    splits: Splits
    # None for a task of the earlier parser that is only rehearsed.
    source: Source | None = None
    language: str = ENGLISH
    skipped: int = 0
    leaked: int = 0
    # The utterances and forms that come from public corpora.
    public: set[tuple[str, str]] = field(default_factory=set)
    # It has no test rows, as it could spare none.
    is_cross_validated: bool = False
    # The dev rows that are trained on in the last pass.
    last_pass: list[Row] = field(default_factory=list)
    # The dev rows that nothing is trained on before the last pass. Only they are scored.
    unseen_dev: list[Row] = field(default_factory=list)
    # Rows of two calls, each made from two training rows.
    joined: list[Row] = field(default_factory=list)
    out_of_scope: list[str] = field(default_factory=list)
    # The one that the source names.
    schema: Schema | None = None
    # What that schema says of its tools and arguments.
    descriptions: dict[str | tuple[str, str], Description] = field(default_factory=dict)

    def hold_to(self, schema: Schema, skip_invalid: bool) -> None:
        kept = conforming(self.splits, schema, skip_invalid)
        if emptied := [split for split, rows in kept.items() if not rows]:
            raise MrkitError(f"No {emptied[0]} row of {self.name} keeps to its schema.")
        if skipped := sum(len(self.splits[split]) - len(rows) for split, rows in kept.items()):
            logger.warning("%s: skipped %d rows that break the schema.", self.name, skipped)
        self.splits, self.skipped = kept, self.skipped + skipped

    def lexicon(self) -> Lexicon:
        """The known values that its source brings."""
        entries = self.source.lexicon(self.splits[TRAIN]) if self.source else []
        return lexicon_of(
            (entry[:3] for entry in entries), lambda index: f"{self.name}, at {entries[index].value!r:.40}"
        )

    @property
    def has_frames(self) -> bool:
        """Whether its formalism has calls or intents, with their slots."""
        return any(self.formalism.frames(row.target) is not None for row in self.splits[TRAIN][:1])

    def is_own(self, row: Row) -> bool:
        return (row.utterance, row.target) not in self.public

    def add_public(self, rows: Sequence[Row]) -> None:
        self.public.update((row.utterance, row.target) for row in rows)

    @property
    def description(self) -> dict[str, Any]:
        """What a run records about the task's data. A file's path is the user's own business."""
        return {
            "formalism": self.formalism.name,
            "language": self.language,
            "corpus": self.source.full_name if isinstance(self.source, CorpusSource) else None,
            "own_rows": not is_public(self.source),
            "rows": {split: len(rows) for split, rows in self.splits.items()},
            "skipped": self.skipped,
            "held_out_elsewhere": self.leaked,
            "last_pass_rows": len(self.last_pass),
            "cross_validated": self.is_cross_validated,
        }


def read_sources(sources: Sequence[Source], skip_invalid: bool) -> list[TaskRows]:
    """Each with the splits that its source has."""
    if repeated := [name for name, count in Counter(source.name for source in sources).items() if count > 1]:
        raise MrkitError(f"Two tasks are named '{repeated[0]}'. Give each a name of its own: NAME=FILE.")
    return [_read_source(source, skip_invalid) for source in sources]


def _read_source(source: Source, skip_invalid: bool) -> TaskRows:
    task = TaskRows(source.name, source.formalism, {}, source, out_of_scope=source.out_of_scope_examples())
    stated = source.stated_schema()
    schema = None if stated is None else read_schema(stated, f"The schema of {source.name}")
    if isinstance(source, CorpusSource) and source.trains_on_dev:
        logger.info("%s has no training rows, so it is trained on its dev rows.", source.name)
    # The corpora are known to parse in their own formalism, and the largest takes a minute to.
    is_known = isinstance(source, CorpusSource) and is_public(source) and task.formalism.name == source.config.mr
    for split in dict.fromkeys([TRAIN, *source.splits]):
        rows = source.rows(split, with_utterances=True)
        task.splits[split] = valid_rows(rows, None if is_known else task.formalism, skip_invalid)
        task.skipped += len(rows) - len(task.splits[split])
        if not task.splits[split]:
            raise MrkitError(f"No {split} row of {source.name} is valid {task.formalism.name}.")
        if is_public(source):
            task.add_public(rows)
    if task.skipped:
        logger.warning("%s: skipped %d invalid rows.", source.name, task.skipped)
    if schema:
        task.schema = schema_for(schema, [json.loads(row.target, parse_int=float) for row in task.splits[TRAIN]])
        task.hold_to(task.schema, skip_invalid)
        task.descriptions = descriptions(schema)
    return task


def guard_against_leaks(tasks: Sequence[TaskRows]) -> None:
    """Drop the training rows whose utterance another task holds out."""
    dropped = drop_leaks({task.name: task.splits for task in tasks})
    for task in tasks:
        task.leaked += dropped[task.name]
        if task.source and not task.splits[TRAIN]:
            raise MrkitError(f"Every training utterance of {task.name} is held out, in it or in another task.")
        if task.leaked:
            logger.info("%s: dropped %d training rows whose utterance another task holds out.", task.name, task.leaked)


def choose_unseen_dev_rows(tasks: Sequence[TaskRows], earlier: Fingerprints) -> None:
    """An earlier run's last pass has seen some dev rows, and given splits may overlap."""
    trained_now = fingerprints_of(row for task in tasks for row in task.splits[TRAIN])
    for task in tasks:
        dev = task.splits[DEV]
        task.unseen_dev = [row for row in dev if row not in earlier.trained and fingerprint(row) not in trained_now]
        if seen := len(dev) - len(task.unseen_dev):
            logger.info("%s: %d of %d dev rows are not scored, as they are trained on.", task.name, seen, len(dev))


def choose_last_pass_rows(tasks: Sequence[TaskRows], earlier: Fingerprints) -> None:
    """A small task cannot spare the dev rows that were drawn from its own, so it gets them back in the end.

    Dev rows that the user or a corpus named as such stay held out, and so does whatever another task holds out.
    So does every row that the `earlier` runs of a fine-tuned parser held out and never trained on.
    """
    drawing = [
        task for task in tasks if task.source and DEV not in task.source.splits and len(task.splits[TRAIN]) < _SMALL
    ]
    held_out = fingerprints_of(row for task in tasks for row in task.splits[TEST])
    held_out |= fingerprints_of(row for task in tasks if task not in drawing for row in task.splits[DEV])
    given = {task.name for task in tasks if task.source}

    def stays_held_out(row: Row) -> bool:
        holders = {name for name in earlier.held_out if earlier.split_of(row, name)}
        return fingerprint(row) in held_out or bool(holders - given if row in earlier.trained else holders)

    for task in drawing:
        task.last_pass = [row for row in task.splits[DEV] if not stays_held_out(row)]
