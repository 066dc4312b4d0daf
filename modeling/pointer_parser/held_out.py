"""The rows behind a saved parser: those that it was trained on, and those held out from it."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from mr_corpora.rows import Row
from mr_corpora.source import CorpusSource, Source
from mr_corpora.splits import DEV, TEST, TRAIN, Splits, hold_out
from mr_forms import MrkitError
from pointer_parser.fingerprints import Fingerprints, fingerprint, fingerprints_of
from pointer_parser.records import corpora_of, load_record, saved_rows

logger = logging.getLogger("mrkit")


def is_public(source: Source | None) -> bool:
    """Such rows can be read again, and their licence may forbid passing them on. So they are never saved."""
    return isinstance(source, CorpusSource) and not source.config.own_copy


def corpus_splits(source: Source) -> Splits:
    return hold_out({split: source.rows(split, with_utterances=True) for split in source.splits}, source.name)


def replacing(old: Iterable[Row], new: Sequence[Row]) -> list[Row]:
    """Both, but a new row takes the place of the old ones with its utterance."""
    renewed = fingerprints_of(new)
    return [*(row for row in old if not renewed or fingerprint(row) not in renewed), *new]


class ParserRows:
    def __init__(self, folder: Path, task_names: Sequence[str]) -> None:
        self.folder, self.task_names = folder, list(task_names)
        self.record = load_record(folder)
        self._stored = Fingerprints.load(folder)
        self._preferred: dict[str, CorpusSource] = {}
        self._read: dict[str, Splits] = {}

    def corpora(self, task: str) -> list[CorpusSource]:
        return corpora_of(self.record["tasks"].get(task, {}))

    def prefer(self, source: CorpusSource) -> None:
        """Read this corpus from where the source says, such as the user's folder."""
        self._preferred[source.full_name] = source

    def public(self, task: str, split: str) -> list[Row]:
        rows = []
        for source in filter(is_public, self.corpora(task)):
            name = source.full_name
            if name not in self._read:
                self._read[name] = corpus_splits(self._preferred.get(name, source))
            rows += self._read[name][split]
        return rows

    def saved(self, task: str, split: str) -> list[Row]:
        return saved_rows(self.folder, self.task_names.index(task), split)

    def fingerprints(self, tasks: Iterable[str]) -> Fingerprints:
        """Those that were stored or, for a parser from before they were, what can still be known of `tasks`."""
        if self._stored:
            return self._stored
        found = Fingerprints()
        for task in tasks:
            held_out = found.held_out[task] = {split: fingerprints_of(self.saved(task, split)) for split in (DEV, TEST)}
            if not any(map(is_public, self.corpora(task))):
                found.unknown.add(task)
                continue
            try:
                found.trained |= fingerprints_of(self.public(task, TRAIN))
            except MrkitError:
                found.unknown.add(task)
                continue
            for split, hashes in held_out.items():
                hashes |= fingerprints_of(self.public(task, split))
        return found

    def without_training_rows(self, rows: list[Row], task: str, split: str) -> list[Row]:
        """Of the file that was trained on, however it was edited since, only the rows held out as `split`."""
        known = self.fingerprints([task])
        held = known.held_out.get(task, {}).get(split, set())
        present = fingerprints_of(rows)
        if task in known.unknown:
            was_trained_on = 2 * len(present & held) >= len(held) and bool(present - held)
        else:
            was_trained_on = held < present and bool(present & known.trained)
            was_trained_on = was_trained_on or 2 * len(present & known.trained) > len(present)
        if not (was_trained_on and present & held):
            return rows
        logger.info("%s was trained on, so only its held-out rows are scored. --split train scores all.", rows[0].path)
        return [row for row in rows if fingerprint(row) in held]
