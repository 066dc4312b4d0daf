"""One task's rows as the loop takes them: features to learn from, and samples to be measured on."""

from __future__ import annotations

import logging
import math
import random
from collections import Counter
from collections.abc import Container
from dataclasses import replace
from functools import cached_property

from mr_corpora.rows import Row
from mr_corpora.splits import TRAIN
from mr_forms.frames import Frame
from mr_forms.rewrites import Chain
from pointer_parser.evaluation.calibrating import Evidence
from pointer_parser.model.processing import Features, PointerProcessor
from pointer_parser.runtime.actions.rendering import Action
from pointer_parser.runtime.actions.rewrites import stored_rewrites
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import ONE_COMMAND, SEVERAL_COMMANDS, Task
from pointer_parser.runtime.text.lexicon import Lexicon
from pointer_parser.runtime.text.numbers.numerals import ENGLISH, base_language
from pointer_parser.runtime.text.utterance import UtteranceReader
from pointer_parser.training.augmentation.rows import TranscribedRow
from pointer_parser.training.augmentation.selection import recombined_rows, recombined_share
from pointer_parser.training.augmentation.undecided import undecided_keywords
from pointer_parser.training.from_base import is_scant
from pointer_parser.training.plan import TaskDataset
from pointer_parser.training.recipe import NONE, Recipe
from pointer_parser.training.rewriting import rewritten_forms
from pointer_parser.training.symbol_texts import Labels
from pointer_parser.training.symbols import learn_task
from pointer_parser.training.tasks import TaskRows

logger = logging.getLogger("mrkit")

# Progress on training rows, and on a task that is only rehearsed, is measured on at most this many rows.
_SMALL_SAMPLE = 100
# The sample for rehearsal shows each symbol this often, if it has room.
_LEAST_SHOWN = 8


class DatasetBuilder:
    """A task's training rows, those of its last pass and its joined ones: read, rewritten and transcribed."""

    def __init__(self, rows: TaskRows, known: Task | None, reader: UtteranceReader, chain: Chain | None) -> None:
        self.rows, self._taught = rows, [*rows.splits[TRAIN], *rows.last_pass, *rows.joined]
        logger.info("%s: aligning %d utterances with their forms.", rows.name, len(self._taught))
        self._utterances = [reader.read(row.utterance, rows.language) for row in self._taught]
        if cut := sum(utterance.truncated for utterance in self._utterances):
            logger.warning("%s: %d utterances are cut to %d tokens.", rows.name, cut, reader.limit)
        forms = rewritten_forms(rows.name, self._taught, chain)
        self._formalism = chain.formalism if chain else rows.formalism
        examples = [(read.words, form) for read, form in zip(self._utterances, forms, strict=True)]
        task, self._actions, self._copies = learn_task(rows.name, self._formalism, examples, known, rows.schema)
        self.task = replace(task, rewrites=stored_rewrites(chain)) if chain else task
        self._examples, self._known = examples, known

    @cached_property
    def _calls(self) -> list[list[Frame]]:
        return [self.rows.formalism.frames(row.target) or [] for row in self._taught]

    def labels(self) -> Labels:
        return Labels.of((call for calls in self._calls for call in calls), self.rows.descriptions)

    def with_calls(self, task: Task, recipe: Recipe) -> Task:
        """The task, with what follows from its forms being calls."""
        if not self.rows.has_frames:
            return task
        are_commands = recipe.base != NONE and base_language(task.language) == ENGLISH
        are_commands = are_commands and any(call.intent for calls in self._calls for call in calls)
        has_several = task.commands == SEVERAL_COMMANDS or any(len(calls) > 1 for calls in self._calls)
        commands = (SEVERAL_COMMANDS if has_several else ONE_COMMAND) if are_commands else ""
        # Fine-tuning may be too short to teach tags to a task that has none.
        follows_tags = bool(recipe.tagging) and (self._known is None or self._known.follows_tags)
        return replace(task, commands=commands, follows_tags=follows_tags)

    def features(self, processor: PointerProcessor) -> list[Features]:
        index = processor.config.task_index(self.rows.name)
        labels = map(processor.vocabularies[index].to_ids, self._actions)
        return [processor.features(read, index, ids) for read, ids in zip(self._utterances, labels, strict=True)]

    def learn_with(self, lexicon: Lexicon) -> Task:
        """A second pass, as only the first tells which slots there are, and whether synonyms are written as said."""
        rows = self.rows
        if lexicon != self.task.lexicon and not self.task.holds_all_words:
            known = self._known and replace(self._known, lexicon=lexicon)
            task, actions, copies = learn_task(rows.name, self._formalism, self._examples, known, rows.schema, lexicon)
            if not task.holds_all_words:
                self.task = replace(task, rewrites=self.task.rewrites)
                self._actions, self._copies = actions, copies
        self.task = replace(self.task, lexicon=lexicon)
        return self.task

    def data(self, processor: PointerProcessor, recipe: Recipe, taken: Container[str], drawn: float) -> TaskDataset:
        """No new row may have one of the hashes that are `taken`.

        `drawn` is how many of this task's rows the run will put in its batches.
        """
        rows, index = self.rows, processor.config.task_index(self.rows.name)
        train, is_rehearsed = rows.splits[TRAIN], rows.source is None
        features, real_count = self.features(processor), len(train) + len(rows.last_pass)
        few = min(recipe.dev_rows, _SMALL_SAMPLE)
        watched = _sample(rows.unseen_dev, few if is_rehearsed else recipe.dev_rows)
        data = TaskDataset(rows.name, features[: len(train)], watched, _sample(train, few), is_rehearsed)
        data.last_pass, data.joined = features[len(train) : real_count], features[real_count:]

        if recipe.calibrate:
            data.evidence = Evidence.sampled(rows.unseen_dev, train, rows.out_of_scope, rows.formalism)._asdict()

        share = 0.0 if is_rehearsed else recombined_share(self.task, len(train), recipe)
        if not share:
            return data
        real = [TranscribedRow(*self._examples[row], self._copies[row]) for row in range(len(train))]
        if undecided := undecided_keywords(real, processor.vocabularies[index]):
            logger.info("%s: not recombined, as its utterances do not say when a form has %s.", rows.name, undecided[0])
        else:
            most = math.ceil(share * min(recipe.recombine / recipe.recombined_share, drawn))
            # The base already combines a call's arguments, and from few rows, new structures are mostly noise.
            reshapes = recipe.base == NONE or not is_scant(rows)
            data.recombined = recombined_rows(
                real, self._formalism, processor, index, taken, most, recipe.seed, reshapes
            )
            data.recombined_share = share
        return data

    def rehearsal_sample(self, most: int) -> list[Row]:
        """Of the user's own rows. Those with rare symbols come first, so that no intent or predicate is left out."""
        pairs = zip(self.rows.splits[TRAIN], self._actions, strict=False)
        own: list[tuple[Row, list[Action]]] = [(row, actions) for row, actions in pairs if self.rows.is_own(row)]
        shown: Counter[Symbol] = Counter()
        ranked = []
        for row, actions in random.Random(0).sample(own, len(own)):
            symbols = {action for action in actions if isinstance(action, Symbol)}
            ranked.append((min([_LEAST_SHOWN, *(shown[symbol] for symbol in symbols)]), row))
            shown.update(symbols)
        ranked.sort(key=lambda pair: pair[0])
        return [row for _, row in ranked[:most]]


def _sample(rows: list[Row], most: int) -> list[tuple[str, str]]:
    return [(row.utterance, row.target) for row in random.Random(0).sample(rows, min(most, len(rows)))]
