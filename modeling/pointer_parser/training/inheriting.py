"""Fine-tuning: what a run takes over from the parser that it starts from. That is its shape, and its rows."""

from __future__ import annotations

import logging
import random
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mr_corpora.rows import Row
from mr_corpora.splits import DEV, SPLITS, TEST, TRAIN, Splits, draw_held_out, hold_out
from mr_forms import MrkitError
from pointer_parser.configuration_pointer import PointerParserConfig
from pointer_parser.fingerprints import fingerprint, fingerprints_of
from pointer_parser.held_out import ParserRows, is_public, replacing
from pointer_parser.stored_formalism import formalism_of
from pointer_parser.training.recipe import Recipe
from pointer_parser.training.schemas.checking import conforming
from pointer_parser.training.tasks import TaskRows

logger = logging.getLogger("mrkit")

_DECODER = ("decoder_layers", "decoder_size", "decoder_heads", "decoder_feedforward")
# A corpus that is only rehearsed gives this many times the rows of a saved sample, as they cannot drown new ones.
_MORE_OF_A_CORPUS = 10


class Inheritance:
    def __init__(self, folder: Path, config: PointerParserConfig) -> None:
        self.folder, self.config = folder, config
        self.tasks = {task.name: task for task in config.read_tasks()}
        self.rows = ParserRows(folder, config.task_names)
        self.fingerprints = self.rows.fingerprints(self.tasks)

    def fit_recipe(self, recipe: Recipe, asked: Collection[str], task_names: Collection[str]) -> Recipe:
        """The recipe with the parser's shape. A setting that was `asked` for by name must agree with that."""
        shape: dict[str, Any] = {name: getattr(self.config, name) for name in ("architecture", *_DECODER)}
        shape["encoder"] = self.rows.record.get("recipe", {}).get("encoder", str(self.folder))
        shape["encoder_layers"] = self.config.encoder_config.num_hidden_layers
        gains_tasks = len({*self.tasks, *task_names}) > 1
        # A parser of one task can still become either kind of shared parser.
        if shape["architecture"] == "single" and (gains_tasks or "architecture" in asked):
            shape["architecture"] = "1-to-1" if recipe.architecture == "single" and gains_tasks else recipe.architecture
        for name, setting in shape.items():
            wanted = getattr(recipe, name)
            if wanted in (setting, 0):
                continue
            conflict = f"Fine-tuning {self.folder} keeps {name} = {setting}, so it cannot be {wanted}."
            if name in asked:
                raise MrkitError(f"{conflict} Leave that setting out, or train without --from.")
            if wanted != getattr(Recipe, name):
                logger.warning("%s", conflict)
        return replace(recipe, **shape)

    def join(self, given: Sequence[TaskRows], rehearsal_rows: int, skip_invalid: bool) -> list[TaskRows]:
        """The given tasks, split and with their earlier rows added, and then the parser's other tasks."""
        for task in given:
            known = self.tasks.get(task.name)
            if known and known.notation.name != task.formalism.notation.name:
                raise MrkitError(
                    f"{self.folder} already has a task '{task.name}' in {known.formalism}. Choose another name."
                )
            if known and known.schema and known.schema.is_given and not task.schema:
                task.hold_to(known.schema, skip_invalid)
            self._split(task)
            if known:
                self._add_earlier_rows(task, rehearsal_rows)
            if known and task.schema:
                # A new schema may have dropped a tool that earlier rows call.
                task.splits = conforming(task.splits, task.schema, skip_invalid=True)
            self._drop_leaks(task)
        others = [
            TaskRows(name, formalism_of(task), {split: [] for split in SPLITS})
            for name, task in self.tasks.items()
            if name not in (new.name for new in given)
        ]
        for task in others:
            self._add_earlier_rows(task, rehearsal_rows * _MORE_OF_A_CORPUS)
        return [*given, *others]

    def _split(self, task: TaskRows) -> None:
        """A row that the parser held out stays held out, and one that it was trained on is not held out now."""
        if is_public(task.source):
            task.splits = hold_out(task.splits, task.name)
            return
        known = self.fingerprints
        missing = [split for split in (DEV, TEST) if split not in task.splits]
        homes = {hashed: split for held in known.held_out.values() for split in missing for hashed in held[split]}
        homes |= {hashed: split for split, hashes in known.held_out.get(task.name, {}).items() for hashed in hashes}
        fresh = [
            row for row in task.splits[TRAIN] if not (fingerprint(row) in homes or fingerprint(row) in known.trained)
        ]
        for split, rows in draw_held_out(fresh, missing).items():
            homes |= dict.fromkeys(fingerprints_of(rows), split)
        splits: Splits = {split: [*task.splits.get(split, [])] if split != TRAIN else [] for split in SPLITS}
        for row in task.splits[TRAIN]:
            splits[homes.get(fingerprint(row), TRAIN)].append(row)
        has_earlier_rows = task.name in self.tasks and bool(self._earlier(task, DEV))
        filled = {split: rows for split, rows in splits.items() if rows or split == TRAIN}
        task.splits = splits if has_earlier_rows else hold_out(filled, task.name)

    def _earlier(self, task: TaskRows, split: str, most: int | None = None) -> list[Row]:
        """Its saved rows, and at most `most` from its corpora."""
        try:
            public = self.rows.public(task.name, split)
        except MrkitError as error:
            if split == TRAIN:
                logger.warning("%s: %s", task.name, error)
            public = []
        if most is not None and len(public) > most:
            public = random.Random(0).sample(public, most)
        task.add_public(public)
        return replacing(public, self.rows.saved(task.name, split))

    def _add_earlier_rows(self, task: TaskRows, rehearsal_rows: int) -> None:
        new = [row for rows in task.splits.values() for row in rows]
        renewed = fingerprints_of(new)
        for split in (DEV, TEST):
            task.splits[split] = replacing(self._earlier(task, split), task.splits[split])
        rehearsed = self._earlier(task, TRAIN, rehearsal_rows) if rehearsal_rows else []
        if rehearsal_rows and not rehearsed:
            logger.warning(
                "%s: the parser has none of its earlier training rows to rehearse, so what they taught may fade. "
                "To keep it, give those rows too.",
                task.name,
            )
        task.splits[TRAIN] = [*(row for row in rehearsed if fingerprint(row) not in renewed), *task.splits[TRAIN]]

    def _drop_leaks(self, task: TaskRows) -> None:
        """By hashes, since a published parser has no held-out rows."""
        held = set().union(*(self.fingerprints.held_by(name) for name in self.tasks if name != task.name))
        kept = [row for row in task.splits[TRAIN] if fingerprint(row) not in held]
        task.leaked, task.splits[TRAIN] = len(task.splits[TRAIN]) - len(kept), kept

    def describe(self, task: TaskRows) -> dict[str, Any]:
        """The task's entry in the record, which keeps the corpora of earlier runs: their licences still hold."""
        about = task.description
        earlier = self.rows.corpora(task.name)
        names = [source.full_name for source in earlier if source.full_name != about["corpus"]]
        return about | {"earlier_corpora": names} if names else about
