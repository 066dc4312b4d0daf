"""How many rows recombination adds to a task, and which of them it may keep."""

from __future__ import annotations

import logging
import random
from collections.abc import Container, Iterator, Sequence
from itertools import chain, cycle, islice, zip_longest

from mr_corpora.rows import Row
from mr_forms import Formalism
from mr_forms.progress import progress
from pointer_parser.model.processing import Features, PointerProcessor
from pointer_parser.runtime.actions.vocabulary import UNKNOWN
from pointer_parser.runtime.schema.matching import is_valid
from pointer_parser.runtime.task import Task
from pointer_parser.storage.fingerprints import fingerprint
from pointer_parser.training.augmentation.enum_values import has_enums, with_other_enum_values
from pointer_parser.training.augmentation.lexicon_entries import EntrySwapper
from pointer_parser.training.augmentation.recombiner import Recombiner
from pointer_parser.training.augmentation.rows import TranscribedRow
from pointer_parser.training.recipe import Recipe

logger = logging.getLogger("mrkit")

# Up to the first number of rows, a task gets the recipe's whole share. From the second it gets none.
_FEW, _PLENTY = 2000, 10_000
_MOST_TAKEN_APART = 3000
# About half of all tries give a new row, until the rows have no more to give.
_TRIES_PER_ROW, _SPARE_TRIES = 60, 100


def recombined_share(task: Task, row_count: int, recipe: Recipe) -> float:
    """Made rows are noisier than real ones, so they help less the more real ones there are."""
    need = min(max((_PLENTY - row_count) / (_PLENTY - _FEW), 0), 1)
    # A form that holds its utterance's words has no hidden structure to learn from them.
    need *= 0.4 if task.holds_all_words else 1
    return recipe.recombined_share * need if recipe.recombine else 0.0


def recombined_rows(
    real: Sequence[TranscribedRow],
    formalism: Formalism,
    processor: PointerProcessor,
    task: int,
    taken: Container[str],
    most: int,
    seed: int,
    reshapes: bool = True,
) -> list[Features]:
    """At most `most` rows that the task can learn. None has an utterance whose hash is `taken`, or another's."""
    name = processor.tasks[task].name
    logger.info("%s: recombining its rows into at most %d more.", name, most)
    tries = min(2 * most + _SPARE_TRIES, _TRIES_PER_ROW * len(real))
    made: dict[str, Features] = {}
    with progress(f"Recombining {name}", most) as advance:
        for text, form in _candidates(real, formalism, processor, task, tries, seed, reshapes):
            hashed = fingerprint(Row(text, form))
            if hashed not in taken and hashed not in made and (features := _features(text, form, processor, task)):
                made[hashed] = features
                advance(1)
            if len(made) == most:
                break
    return list(made.values())


def _candidates(
    real: Sequence[TranscribedRow],
    formalism: Formalism,
    processor: PointerProcessor,
    task: int,
    tries: int,
    seed: int,
    reshapes: bool,
) -> Iterator[tuple[str, str]]:
    vocabulary = processor.vocabularies[task]
    sample = random.Random(seed).sample(real, min(len(real), _MOST_TAKEN_APART))
    rows = Recombiner(sample, vocabulary.task, formalism, seed).rows(tries, reshapes)
    if (schema := vocabulary.task.schema) and has_enums(schema):
        # A row with nothing else to vary is recombined into none.
        as_they_are = islice(cycle((row.words.text, row.form) for row in sample), tries)
        rows = with_other_enum_values(filter(None, chain.from_iterable(zip_longest(rows, as_they_are))), schema, seed)
    swapper = EntrySwapper(vocabulary, formalism, processor.reader.segmenter, seed)
    if not swapper.has_entries:
        return rows
    return swapper.among(rows, [(row.words.text, row.form) for row in sample], tries)


def _features(text: str, form: str, processor: PointerProcessor, task: int) -> Features | None:
    """None unless the form keeps to the schema, and the task can write it and undo its rewrites."""
    vocabulary = processor.vocabularies[task]
    schema = vocabulary.task.schema
    if not any(map(str.isalnum, text)) or (schema and not is_valid(schema, form)):
        return None
    if processor.rewrites[task].undo(form) is None:
        return None
    utterance = processor.read(text, task)
    labels = vocabulary.to_ids(vocabulary.to_actions(form, utterance.words))
    return None if UNKNOWN in labels or utterance.truncated else processor.features(utterance, task, labels)
