"""The rows behind a saved parser: those that it was trained on, and those held out from it."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from mr_corpora.rows import Row
from mr_corpora.source_kinds import CorpusSource, Source
from mr_corpora.splits import DEV, TEST, TRAIN, Splits, hold_out
from mr_forms import MrkitError
from pointer_parser.storage.fingerprints import Fingerprints, fingerprint, fingerprints_of
from pointer_parser.storage.private import saved_examples, saved_rows
from pointer_parser.storage.records import corpora_of, is_public, load_record

logger = logging.getLogger("mrkit")


def corpus_splits(source: Source) -> Splits:
    return hold_out({split: source.rows(split, with_utterances=True) for split in source.splits}, source.name)


def renewed_rows(old: Iterable[Row], new: Sequence[Row]) -> list[Row]:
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
        return [row for source in filter(is_public, self.corpora(task)) for row in self._splits(source)[split]]

    def _splits(self, source: CorpusSource) -> Splits:
        name = source.full_name
        if name not in self._read:
            self._read[name] = corpus_splits(self._preferred.get(name, source))
        return self._read[name]

    def saved(self, task: str, split: str) -> list[Row]:
        return saved_rows(self.folder, self.task_names.index(task), split)

    def out_of_scope(self, task: str) -> list[str]:
        return saved_examples(self.folder, self.task_names.index(task))

    def fingerprints(self, tasks: Iterable[str]) -> Fingerprints:
        """Those that were stored or, as for a shared parser, what its corpora and any saved rows tell of `tasks`."""
        found = self._stored or Fingerprints()
        for task in dict.fromkeys(name for asked in tasks for name in [asked, *self._siblings(asked)]):
            for split in (DEV, TEST):
                found.held(task, split).refine(self.saved(task, split))
            if not self._stored:
                self._infer(found, task)
        return found

    def _siblings(self, task: str) -> list[str]:
        """The other tasks of its corpora. They ask the same questions."""
        own = {source.corpus_name for source in self.corpora(task)}
        others = (name for name in self.task_names if name != task)
        return [name for name in others if any(source.corpus_name in own for source in self.corpora(name))]

    def _infer(self, found: Fingerprints, task: str) -> None:
        about = self.record["tasks"].get(task, {"own_rows": True})
        had_last_pass = bool(about.get("last_pass_rows"))
        if about["own_rows"]:
            found.unknown.add(task)
        found.trained.add(self.saved(task, TRAIN) + (self.saved(task, DEV) if had_last_pass else []))
        for source in filter(is_public, self.corpora(task)):
            try:
                splits = self._splits(source)
                trained = self._without_leaks(splits[TRAIN], task)
            except MrkitError:
                found.unknown.add(task)
                continue
            is_dev_trained_on = had_last_pass and DEV not in source.splits
            found.trained.add(trained + (splits[DEV] if is_dev_trained_on else []))
            for split in (DEV, TEST):
                found.held(task, split).add(splits[split])

    def _without_leaks(self, rows: list[Row], task: str) -> list[Row]:
        """As the leak guard left them. If it dropped fewer than siblings hold out, those came in a later run."""
        # Pretraining drops what a task itself holds out, too.
        is_base = bool(self.record.get("is_base"))
        guarded = [task, *self._siblings(task)] if is_base else self._siblings(task)
        held = fingerprints_of(row for name in guarded for split in (DEV, TEST) for row in self.public(name, split))
        kept = [row for row in rows if fingerprint(row) not in held]
        dropped = self.record["tasks"][task].get("held_out_elsewhere", 0)
        return kept if is_base or len(rows) - len(kept) <= dropped else rows

    def without_training_rows(self, rows: list[Row], task: str, split: str) -> list[Row]:
        """Of the file that was trained on, however it was edited since, only the rows held out as `split`."""
        known = self.fingerprints([task])
        held = known.held(task, split)
        kept = [row for row in rows if row in held]
        if not kept or len(kept) == len(rows):
            return rows
        present, seen = len(fingerprints_of(kept)), sum(row in known.trained for row in rows)
        if task in known.unknown:
            was_trained_on = 2 * present >= len(held)
        else:
            was_trained_on = (seen and present >= len(held)) or 2 * seen > len(rows)
        if not was_trained_on:
            return rows
        logger.info("%s was trained on, so only its held-out rows are scored. --split train scores all.", rows[0].path)
        return kept
