"""One task's rows as the loop takes them: features to learn from, and samples to be measured on."""

from __future__ import annotations

import logging
import random
from collections import Counter
from collections.abc import Container
from dataclasses import replace

from mr_corpora.rows import Row
from mr_corpora.splits import DEV, TRAIN
from mr_forms.rewrites import Chain
from pointer_parser.actions import Action
from pointer_parser.calibrating import Evidence
from pointer_parser.fingerprints import fingerprint
from pointer_parser.lexicon import Lexicon
from pointer_parser.processing_pointer import PointerProcessor
from pointer_parser.task import Symbol, Task
from pointer_parser.task_rewrites import stored_rewrites
from pointer_parser.training.more_rows import recombined_rows, recombined_share
from pointer_parser.training.plan import TaskData
from pointer_parser.training.recipe import Recipe
from pointer_parser.training.rewriting import rewritten_forms
from pointer_parser.training.symbols import learn_task
from pointer_parser.training.tasks import TaskRows
from pointer_parser.utterance import UtteranceReader

logger = logging.getLogger("mrkit")

# Progress on training rows, and on a task that is only rehearsed, is measured on at most this many rows.
_SMALL_SAMPLE = 100
# The sample for rehearsal shows each symbol this often, if it has room.
_LEAST_SHOWN = 8


class Lesson:
    """A task's training rows and then its late ones, read, rewritten and transcribed."""

    def __init__(self, rows: TaskRows, known: Task | None, reader: UtteranceReader, chain: Chain | None) -> None:
        self.rows, self._taught = rows, [*rows.splits[TRAIN], *rows.late]
        self._utterances = [reader.read(row.utterance) for row in self._taught]
        if cut := sum(utterance.truncated for utterance in self._utterances):
            logger.warning("%s: %d utterances are cut to %d tokens.", rows.name, cut, reader.limit)
        self._forms = rewritten_forms(rows.name, self._taught, chain)
        self._formalism = chain.formalism if chain else rows.formalism
        examples = [(read.words, form) for read, form in zip(self._utterances, self._forms, strict=True)]
        task, self._actions = learn_task(rows.name, self._formalism, examples, known, rows.schema)
        self.task = replace(task, rewrites=stored_rewrites(chain)) if chain else task
        self._examples, self._known = examples, known

    def learn_with(self, lexicon: Lexicon) -> Task:
        """A second pass, as only the first tells which slots there are, and whether synonyms are written as said."""
        rows = self.rows
        if lexicon != self.task.lexicon and not self.task.holds_all_words:
            known = self._known and replace(self._known, lexicon=lexicon)
            task, actions = learn_task(rows.name, self._formalism, self._examples, known, rows.schema, lexicon)
            if not task.holds_all_words:
                self.task, self._actions = replace(task, rewrites=self.task.rewrites), actions
        self.task = replace(self.task, lexicon=lexicon)
        return self.task

    def data(
        self, processor: PointerProcessor, recipe: Recipe, seen: Container[str], taken: Container[str]
    ) -> TaskData:
        """`seen` has the hashes of what earlier runs trained on. No new row may have one of those that are `taken`."""
        rows, index = self.rows, processor.config.task_index(self.rows.name)
        train, is_rehearsed = rows.splits[TRAIN], rows.source is None
        labels = map(processor.vocabularies[index].to_ids, self._actions)
        features = [processor.features(read, index, ids) for read, ids in zip(self._utterances, labels, strict=True)]
        few = min(recipe.dev_rows, _SMALL_SAMPLE)
        # A published parser comes without its dev rows.
        watched = _sample(rows.splits[DEV] or train, few if is_rehearsed else recipe.dev_rows)
        data = TaskData(rows.name, features[: len(train)], watched, _sample(train, few), is_rehearsed)
        data.late = features[len(train) :]

        if recipe.calibrate:
            unseen = [(row.utterance, row.target) for row in rows.splits[DEV] if fingerprint(row) not in seen]
            data.evidence = Evidence.sampled(unseen, [row.utterance for row in train], rows.out_of_scope)._asdict()

        data.recombined_share = 0.0 if is_rehearsed else recombined_share(self.task, len(train), recipe)
        if data.recombined_share:
            examples = list(zip(self._utterances, self._forms[: len(train)], strict=False))
            most = round(recipe.recombine * data.recombined_share / recipe.recombined_share)
            data.recombined = list(
                recombined_rows(examples, self._formalism, processor, index, taken, most, recipe.seed)
            )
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
