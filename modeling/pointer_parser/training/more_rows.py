"""How many rows recombination adds to a task, and which of them it may keep."""

from __future__ import annotations

import random
from collections.abc import Container, Iterator, Sequence

from mr_corpora.rows import Row
from mr_forms import Formalism
from pointer_parser.fingerprints import fingerprint
from pointer_parser.json_matching import is_valid
from pointer_parser.processing_pointer import Features, PointerProcessor
from pointer_parser.task import Task
from pointer_parser.training.recipe import Recipe
from pointer_parser.training.recombining import Recombiner
from pointer_parser.training.recombining.entries import EntrySwapper
from pointer_parser.utterance import Utterance
from pointer_parser.vocabulary import UNKNOWN

# Up to the first number of rows, a task gets the recipe's whole share. From the second it gets none.
_FEW, _PLENTY = 2000, 10_000
_MOST_TAKEN_APART = 3000


def recombined_share(task: Task, row_count: int, recipe: Recipe) -> float:
    """Made rows are noisier than real ones, so they help less the more real ones there are."""
    need = min(max((_PLENTY - row_count) / (_PLENTY - _FEW), 0), 1)
    # A form that holds its utterance's words has no hidden structure to learn from them.
    need *= 0.4 if task.copying.get("all") else 1
    return recipe.recombined_share * need if recipe.recombine else 0.0


def recombined_rows(
    examples: Sequence[tuple[Utterance, str]],
    formalism: Formalism,
    processor: PointerProcessor,
    task: int,
    taken: Container[str],
    most: int,
    seed: int,
) -> Iterator[Features]:
    """At most `most` rows that the task can write and restore.

    None has an utterance whose hash is `taken`, or another's.
    """
    vocabulary = processor.vocabularies[task]
    sample = random.Random(seed).sample(list(examples), min(len(examples), _MOST_TAKEN_APART))
    recombiner = Recombiner([(utterance.words, form) for utterance, form in sample], vocabulary.task, formalism, seed)
    made: set[str] = set()
    tries = min(2 * most, 60 * len(examples))
    rows = recombiner.rows(tries)
    if vocabulary.task.lexicon.slots:
        swapper = EntrySwapper(vocabulary, formalism, processor.reader.parts_units, seed)
        rows = swapper.among(rows, [(utterance.words.text, form) for utterance, form in sample], tries)
    for text, form in rows:
        hashed = fingerprint(Row(text, form))
        if hashed in taken or hashed in made or not any(map(str.isalnum, text)):
            continue
        if vocabulary.task.schema and not is_valid(vocabulary.task.schema, form):
            continue
        if processor.rewrites[task].undo(form) is None:
            continue
        utterance = processor.read(text)
        labels = vocabulary.to_ids(vocabulary.to_actions(form, utterance.words))
        if UNKNOWN not in labels and not utterance.truncated:
            made.add(hashed)
            yield processor.features(utterance, task, labels)
        if len(made) == most:
            return
