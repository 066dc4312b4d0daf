"""Fine-tuning: what a run takes over from the parser that it starts from. That is its shape, and its rows."""

from __future__ import annotations

import logging
import random
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from transformers import AutoConfig

from mr_corpora.rows import Row
from mr_corpora.source_kinds import CorpusSource
from mr_corpora.splits import DEV, SPLITS, TEST, TRAIN, Splits, draw_held_out, hold_out
from mr_forms import FormError, MrkitError
from pointer_parser.evaluation.calibrating import LEAST_ROWS, inheritable_scope
from pointer_parser.evaluation.held_out import ParserRows, renewed_rows
from pointer_parser.model.configuration import PointerParserConfig
from pointer_parser.runtime.actions.rewrites import with_private_rewrites
from pointer_parser.runtime.confidence import Calibration
from pointer_parser.storage.fingerprints import fingerprint, fingerprints_of
from pointer_parser.storage.formalism import formalism_of
from pointer_parser.storage.records import NOT_RECORDED, is_public
from pointer_parser.training.recipe import Recipe
from pointer_parser.training.schemas.checking import conforming
from pointer_parser.training.tasks import TaskRows

logger = logging.getLogger("mrkit")

_DECODER = ("decoder_layers", "decoder_size", "decoder_heads", "decoder_feedforward")
_ENCODER_SHAPE = ("model_type", "hidden_size", "vocab_size")
# A corpus that is only rehearsed gives this many times the rows of a saved sample, as they cannot drown new ones.
_MORE_OF_A_CORPUS = 10


class Inheritance:
    def __init__(self, folder: Path, config: PointerParserConfig, given: Sequence[TaskRows]) -> None:
        self.folder, self.config = folder, config
        self.tasks = {task.name: task for task in with_private_rewrites(config.read_tasks(), folder)}
        self.rows = ParserRows(folder, config.task_names)
        for task in given:
            if isinstance(task.source, CorpusSource):
                self.rows.prefer(task.source)
        self.fingerprints = self.rows.fingerprints(self.tasks)

    def fit_recipe(self, recipe: Recipe, asked: Collection[str], task_names: Collection[str]) -> Recipe:
        """The recipe with the parser's shape. A setting that was `asked` for by name must agree with that."""
        earlier = self.rows.record.get("recipe", {})
        shape: dict[str, Any] = {name: getattr(self.config, name) for name in ("architecture", *_DECODER)}
        shape["encoder"] = earlier.get("encoder", NOT_RECORDED)
        shape["encoder_layers"] = self.config.layer_count
        gains_tasks = len({*self.tasks, *task_names}) > 1
        # A parser of one task can still become either kind of shared parser.
        if shape["architecture"] == "single" and (gains_tasks or "architecture" in asked):
            shape["architecture"] = "1-to-1" if recipe.architecture == "single" and gains_tasks else recipe.architecture
        for name, setting in shape.items():
            wanted = getattr(recipe, name)
            if wanted in (setting, 0) or (name not in asked and wanted == getattr(Recipe, name)):
                continue
            if setting == NOT_RECORDED and (name not in asked or self._could_be_its_encoder(wanted)):
                continue
            kept = "its encoder" if setting == NOT_RECORDED else f"{name} = {setting}"
            conflict = f"Fine-tuning {self.folder} keeps {kept}, so it cannot be {wanted}."
            if name in asked:
                raise MrkitError(f"{conflict} Leave that setting out, or train without --from.")
            logger.warning("%s", conflict)
        if "rehearsal_rows" not in asked and recipe.rehearsal_rows == Recipe.rehearsal_rows:
            # The default must not thin out a larger sample that was saved.
            shape["rehearsal_rows"] = max(recipe.rehearsal_rows, earlier.get("rehearsal_rows", 0))
        return replace(recipe, **shape)

    def _could_be_its_encoder(self, name: str) -> bool:
        try:
            named = AutoConfig.from_pretrained(name)
        except (OSError, ValueError):
            return False
        return all(getattr(named, key, None) == getattr(self.config.encoder_config, key) for key in _ENCODER_SHAPE)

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
                self._hold_earlier_rows_to_schema(task, skip_invalid)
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
        known, missing = self.fingerprints, [split for split in (DEV, TEST) if split not in task.splits]
        if is_public(task.source):
            task.splits = hold_out(task.splits, task.name)
            if DEV in missing and task.name in known.unknown:
                # They are the corpus's training rows, which the parser may have seen.
                known.trained.add(task.splits[DEV])
            return

        def earlier_split(row: Row) -> str | None:
            elsewhere = (split for name in self.tasks if (split := known.split_of(row, name)) in missing)
            return known.split_of(row, task.name) or next(elsewhere, None)

        fresh = [row for row in task.splits[TRAIN] if not earlier_split(row) and row not in known.trained]
        drawn = {fingerprint(row): split for split in missing for row in self._draw(task, fresh, split)}
        splits: Splits = {split: [*task.splits.get(split, [])] if split != TRAIN else [] for split in SPLITS}
        for row in task.splits[TRAIN]:
            splits[earlier_split(row) or drawn.get(fingerprint(row), TRAIN)].append(row)
        task.splits = splits

    def _draw(self, task: TaskRows, fresh: list[Row], split: str) -> list[Row]:
        """From rows that are new to the parser. Dev rows are enough to calibrate on, if those can spare them."""
        if split == DEV and task.name in self.fingerprints.unknown:
            logger.warning(
                "%s: %s cannot tell which rows it was trained on, so no dev rows are drawn. "
                "Name some that are new to it: ,dev=FILE.",
                *(task.name, self.folder),
            )
            return []
        count = len(fingerprints_of(fresh))
        least = int(task.name not in self.tasks and count >= len(SPLITS))
        if split == DEV and count >= 4 * LEAST_ROWS:
            least = LEAST_ROWS
        return draw_held_out(fresh, [split], least)[split]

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
        return renewed_rows(public, self.rows.saved(task.name, split))

    def _add_earlier_rows(self, task: TaskRows, rehearsal_rows: int) -> None:
        renewed = fingerprints_of(row for rows in task.splits.values() for row in rows)
        for split in (DEV, TEST):
            task.splits[split] = renewed_rows(self._earlier(task, split), task.splits[split])
        rehearsed = self._earlier(task, TRAIN, rehearsal_rows) if rehearsal_rows else []
        if rehearsal_rows and not rehearsed:
            logger.warning(
                "%s: the parser has none of its earlier training rows to rehearse, so what they taught may fade. "
                "To keep it, give those rows too.",
                task.name,
            )
        task.splits[TRAIN] = [*(row for row in rehearsed if fingerprint(row) not in renewed), *task.splits[TRAIN]]
        # A new row may bring into scope what was an example of the opposite.
        examples = [text for text in self.rows.out_of_scope(task.name) if fingerprint(Row(text, "")) not in renewed]
        task.out_of_scope = examples + task.out_of_scope

    def _hold_earlier_rows_to_schema(self, task: TaskRows, skip_invalid: bool) -> None:
        """A new schema may have dropped or renamed what they call. The new rows already keep to it."""
        if not task.schema:
            return
        kept = conforming(task.splits, task.schema, skip_invalid=True)
        broken = sum(len(task.splits[split]) - len(rows) for split, rows in kept.items())
        if broken and not skip_invalid:
            try:
                conforming(task.splits, task.schema, skip_invalid=False)
            except FormError as first:
                raise MrkitError(
                    f"{broken} of the saved rows of '{task.name}' break the new schema. The first is "
                    f"{first.problem.rstrip('.')}.\nGive their utterances again with forms that keep to it, "
                    "or drop them with --skip-invalid (skip_invalid=True in Python)."
                ) from None
        if broken:
            logger.warning("%s: dropped %d saved rows that break the new schema.", task.name, broken)
        task.splits, task.skipped = kept, task.skipped + broken

    def _drop_leaks(self, task: TaskRows) -> None:
        """By hashes, since the other tasks' held-out rows may not be at hand."""
        others = [name for name in self.tasks if name != task.name]
        kept = [row for row in task.splits[TRAIN] if not any(self.fingerprints.split_of(row, name) for name in others)]
        task.leaked, task.splits[TRAIN] = len(task.splits[TRAIN]) - len(kept), kept

    def inherited_scopes(self) -> dict[str, Any]:
        """As data, by task: a scope with out-of-scope prototypes whose examples are not at hand."""
        scopes = {
            name: inheritable_scope(task, bool(self.rows.out_of_scope(name))) for name, task in self.tasks.items()
        }
        return {name: Calibration(scope=scope).to_data() for name, scope in scopes.items() if scope and scope.inherited}

    def describe(self, task: TaskRows) -> dict[str, Any]:
        """The task's entry in the record, which keeps what earlier runs learned from: their licences still hold."""
        about = task.description
        if task.name not in self.tasks:
            return about
        earlier = self.rows.record["tasks"].get(task.name, {"own_rows": True})
        about["own_rows"] |= earlier["own_rows"]
        about["last_pass_rows"] = max(about["last_pass_rows"], earlier.get("last_pass_rows", 0))
        names = [source.full_name for source in self.rows.corpora(task.name) if source.full_name != about["corpus"]]
        return about | {"earlier_corpora": names} if names else about
