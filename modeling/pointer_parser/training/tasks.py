"""The tasks of a run: their rows, checked, split and free of leaks."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mr_corpora.rows import Row
from mr_corpora.source import CorpusSource, Source
from mr_corpora.splits import TRAIN, Splits, drop_leaks, hold_out
from mr_forms import Formalism, FormError, MrkitError
from mr_forms.errors import SKIP_HINT

logger = logging.getLogger("mrkit")


@dataclass
class Task:
    source: Source
    splits: Splits
    skipped: int
    leaked: int = 0

    @property
    def description(self) -> dict[str, Any]:
        """What a run records about the task's data. A file's path is the user's own business."""
        source = self.source
        about: dict[str, Any] = {"formalism": source.formalism.name, "corpus": None}
        if isinstance(source, CorpusSource):
            about["corpus"] = source.full_name
        return about | {
            "rows": {split: len(rows) for split, rows in self.splits.items()},
            "skipped": self.skipped,
            "held_out_elsewhere": self.leaked,
        }


def valid_rows(rows: Sequence[Row], formalism: Formalism | None, skip_invalid: bool) -> list[Row]:
    """The rows that have an utterance and, if a formalism is given, a form that it reads."""
    kept = []
    for index, row in enumerate(rows):
        try:
            if not any(char.isprintable() and not char.isspace() for char in row.utterance):
                raise FormError("the utterance is empty")
            if formalism:
                formalism.parse(row.target)
            kept.append(row)
        except FormError as error:
            if not skip_invalid:
                error.row, error.hint = index, SKIP_HINT
                raise row.blame(error) from None
    return kept


def read_tasks(sources: Sequence[Source], skip_invalid: bool) -> list[Task]:
    if repeated := [name for name, count in Counter(source.name for source in sources).items() if count > 1]:
        raise MrkitError(f"Two tasks are named '{repeated[0]}'. Give each a name of its own: NAME=FILE.")
    tasks = [_read_task(source, skip_invalid) for source in sources]
    for task, count in zip(tasks, drop_leaks({task.source.name: task.splits for task in tasks}).values(), strict=True):
        task.leaked = count
        if not task.splits[TRAIN]:
            raise MrkitError(f"Every training utterance of {task.source.name} is held out in another task.")
        if count:
            logger.info("%s: dropped %d training rows whose utterance another task holds out.", task.source.name, count)
    return tasks


def _read_task(source: Source, skip_invalid: bool) -> Task:
    formalism = source.formalism
    # The corpora are known to parse in their own formalism, and the largest takes a minute to.
    is_known = isinstance(source, CorpusSource) and formalism.name == source.config.mr and not source.config.own_copy
    splits, skipped = {}, 0
    for split in dict.fromkeys([TRAIN, *source.splits]):
        rows = source.rows(split, with_utterances=True)
        splits[split] = valid_rows(rows, None if is_known else formalism, skip_invalid)
        skipped += len(rows) - len(splits[split])
        if not splits[split]:
            raise MrkitError(f"No {split} row of {source.name} is valid {formalism.name}.")
    if skipped:
        logger.warning("%s: skipped %d invalid rows.", source.name, skipped)
    return Task(source, hold_out(splits, source.name), skipped)
