"""The rows of a run's tasks: checked, split and free of leaks."""

from __future__ import annotations

import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mr_corpora.rows import Row
from mr_corpora.source import CorpusSource, Source
from mr_corpora.splits import DEV, TEST, TRAIN, Splits, drop_leaks
from mr_forms import Formalism, MrkitError
from pointer_parser.fingerprints import Fingerprints, fingerprint, fingerprints_of
from pointer_parser.held_out import is_public
from pointer_parser.json_schema import Schema
from pointer_parser.training.schemas.checking import conforming
from pointer_parser.training.schemas.envelopes import schema_for
from pointer_parser.training.schemas.reading import read_schema_file
from pointer_parser.valid_rows import valid_rows

logger = logging.getLogger("mrkit")

_SMALL = 2000


@dataclass(eq=False)
class TaskRows:
    name: str
    formalism: Formalism
    splits: Splits
    # None for a task of the earlier parser that is only rehearsed.
    source: Source | None = None
    skipped: int = 0
    leaked: int = 0
    # The utterances and forms that come from public corpora.
    public: set[tuple[str, str]] = field(default_factory=set)
    # The dev rows that are trained on in the last pass.
    late: list[Row] = field(default_factory=list)
    out_of_scope: list[str] = field(default_factory=list)
    # The one that the source names.
    schema: Schema | None = None

    def hold_to(self, schema: Schema, skip_invalid: bool) -> None:
        kept = conforming(self.splits, schema, skip_invalid)
        if emptied := [split for split, rows in kept.items() if not rows]:
            raise MrkitError(f"No {emptied[0]} row of {self.name} keeps to its schema.")
        if skipped := sum(len(self.splits[split]) - len(rows) for split, rows in kept.items()):
            logger.warning("%s: skipped %d rows that break the schema.", self.name, skipped)
        self.splits, self.skipped = kept, self.skipped + skipped

    def is_own(self, row: Row) -> bool:
        return (row.utterance, row.target) not in self.public

    def add_public(self, rows: Sequence[Row]) -> None:
        self.public.update((row.utterance, row.target) for row in rows)

    @property
    def description(self) -> dict[str, Any]:
        """What a run records about the task's data. A file's path is the user's own business."""
        return {
            "formalism": self.formalism.name,
            "corpus": self.source.full_name if isinstance(self.source, CorpusSource) else None,
            "rows": {split: len(rows) for split, rows in self.splits.items()},
            "skipped": self.skipped,
            "held_out_elsewhere": self.leaked,
        }


def read_sources(sources: Sequence[Source], skip_invalid: bool) -> list[TaskRows]:
    """Each with the splits that its source has."""
    if repeated := [name for name, count in Counter(source.name for source in sources).items() if count > 1]:
        raise MrkitError(f"Two tasks are named '{repeated[0]}'. Give each a name of its own: NAME=FILE.")
    return [_read_source(source, skip_invalid) for source in sources]


def _read_source(source: Source, skip_invalid: bool) -> TaskRows:
    task = TaskRows(source.name, source.formalism, {}, source, out_of_scope=source.out_of_scope_examples())
    schema_file = read_schema_file(source.schema_file) if source.schema_file else None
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
    if schema_file:
        task.schema = schema_for(schema_file, [json.loads(row.target, parse_int=float) for row in task.splits[TRAIN]])
        task.hold_to(task.schema, skip_invalid)
    return task


def guard_against_leaks(tasks: Sequence[TaskRows]) -> None:
    """Drop the training rows whose utterance another task holds out."""
    dropped = drop_leaks({task.name: task.splits for task in tasks})
    for task in filter(lambda task: task.source, tasks):
        task.leaked += dropped[task.name]
        if not task.splits[TRAIN]:
            raise MrkitError(f"Every training utterance of {task.name} is held out in another task.")
        if task.leaked:
            logger.info("%s: dropped %d training rows whose utterance another task holds out.", task.name, task.leaked)


def choose_late_rows(tasks: Sequence[TaskRows], earlier: Fingerprints) -> None:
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
    for name in earlier.held_out:
        held_out |= earlier.held_by(name) - earlier.trained if name in given else earlier.held_by(name)
    for task in drawing:
        task.late = [row for row in task.splits[DEV] if fingerprint(row) not in held_out]
