"""Learning a task's actions from its training rows."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from mr_forms import Formalism
from pointer_parser.runtime.actions.alignment import Aligner
from pointer_parser.runtime.actions.rendering import Action
from pointer_parser.runtime.actions.spacing import without_usual_spaces
from pointer_parser.runtime.actions.transcription import Transcriber
from pointer_parser.runtime.actions.tree_state import FINISH, START, edges
from pointer_parser.runtime.actions.vocabulary import Vocabulary
from pointer_parser.runtime.schema.rules import Schema
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.lexicon import Lexicon
from pointer_parser.runtime.text.words import Copy, Words
from pointer_parser.training.argument_rules import learn_arguments
from pointer_parser.training.conventions import AlignedForm, with_bare_values, with_conventions
from pointer_parser.training.copy_rules import learn_copying, learn_word_spacing
from pointer_parser.training.schemas.learning import choose_schema, guided_by_schema, with_number_slots

# Two symbols fuse if one of them occurs this often, and never without the other.
_LEAST_TOGETHER = 20
_SAMPLE = 4000

# An utterance and its form.
TrainingPair = tuple[Words, str]


class LearnedTask(NamedTuple):
    task: Task
    # For each example: its actions and, by the index of a token, the words that it copies.
    actions: list[list[Action]]
    copies: list[dict[int, list[Copy]]]


def learn_task(
    name: str,
    formalism: Formalism,
    examples: Sequence[TrainingPair],
    known: Task | None = None,
    schema: Schema | None = None,
    lexicon: Lexicon | None = None,
) -> LearnedTask:
    """A `known` task is only added to. JSON may be given a `schema`."""
    schema = choose_schema(schema, examples, known) if formalism.notation.is_json else None
    blank = Task(name, formalism.name, formalism.notation, style="same", lexicon=lexicon or Lexicon())
    task = replace(known or blank, schema=schema, language=examples[0][0].language)
    vocabulary = Vocabulary(task)
    tokenised = ((words, vocabulary.tokens(form)) for words, form in examples)
    aligned = [AlignedForm(words, tokens, Aligner(words, task).align(tokens)) for words, tokens in tokenised]
    task = with_number_slots(task) if known else with_conventions(task, aligned)

    sequences, copies = [], []
    for row in aligned:
        transcriber = Transcriber(row.words, task)
        sequences.append(transcriber.actions(row.tokens, row.alignment))
        copies.append(transcriber.sources)
    if not known:
        task = with_bare_values(task, [(row.words, actions) for row, actions in zip(aligned, sequences, strict=True)])
        # Within a schema, fused symbols cost up to three points.
        sample = [] if schema else random.Random(0).sample(sequences, min(len(sequences), _SAMPLE))
        vocabulary = Vocabulary(replace(task, symbols=tuple(_fusions(sample))))
    unshortened, sequences = sequences, [vocabulary.shorten(actions) for actions in sequences]
    spoken = [(words, actions) for (words, _), actions in zip(examples, sequences, strict=True)]
    if not known:
        task = replace(task, spacing=learn_word_spacing(task, spoken))
    sequences = [without_usual_spaces(actions, words, task.spacing) for words, actions in spoken]
    used = {action for actions in sequences for action in actions if isinstance(action, Symbol)}
    meetings = {pair for actions in sequences for pair in pairwise([None, *actions, None])}
    follows = {(START if a is None else edges(a)[1]) + (FINISH if b is None else edges(b)[0]) for a, b in meetings}
    task = replace(
        task,
        grammar=dict(formalism.files or task.grammar),
        symbols=(*task.symbols, *sorted(used - set(task.symbols), key=lambda symbol: symbol.code)),
        follows=task.follows | follows,
        single_root=task.single_root and all(map(_has_single_root, sequences)),
        max_actions=max(task.max_actions, 3 * max(map(len, sequences)) // 2 + 20),
    )
    if schema:
        task = guided_by_schema(task, zip((form for _, form in examples), unshortened, strict=True))
    return LearnedTask(_with_constraints(task, formalism, examples, sequences, known), sequences, copies)


def _with_constraints(
    task: Task,
    formalism: Formalism,
    examples: Sequence[TrainingPair],
    sequences: list[list[Action]],
    known: Task | None,
) -> Task:
    """A known task without them stays so, as nothing is known of what its earlier rows did."""
    if known and not known.copying:
        return task
    rows = [(words, actions) for (words, _), actions in zip(examples, sequences, strict=True)]
    has_calls = formalism.frames(examples[0][1]) is not None
    task = replace(task, copying=learn_copying(task, formalism, rows, has_calls))
    if has_calls and task.notation.head == "before" and not task.schema:
        task = replace(task, arguments=learn_arguments(sequences, task.notation, task.arguments))
    return task


def _fusions(sequences: list[list[Action]]) -> set[Symbol]:
    """Symbols that always go together, such as `(call SW.filter`. Fusing them shortens every form."""
    fused: set[Symbol] = set()
    while True:
        counts = Counter(action for actions in sequences for action in actions)
        pairs = Counter(pair for actions in sequences for pair in pairwise(actions))
        merges: dict[tuple[Action, Action], Symbol] = {}
        lefts: set[Action] = set()
        rights: set[Action] = set()
        for (left, right), count in pairs.most_common():
            if count < _LEAST_TOGETHER:
                break
            # A symbol takes one side in a round. Else `a b c` might fuse whole, and no other `a` could meet that `c`.
            if count not in (counts[left], counts[right]) or left in rights or right in lefts:
                continue
            if isinstance(left, Symbol) and isinstance(right, Symbol):
                # A predicate that was seen under only one other may yet be wanted under more.
                if _is_predicate(left) and _is_predicate(right) and counts[left] != counts[right]:
                    continue
                merges[left, right] = left.fuse(right)
                lefts.add(left)
                rights.add(right)
        if not merges:
            return fused
        fused.update(merges.values())
        sequences = [_merge(actions, merges) for actions in sequences]


def _is_predicate(symbol: Symbol) -> bool:
    return bool(symbol.opens and symbol.slot_after(""))


def _merge(actions: list[Action], merges: Mapping[tuple[Action, Action], Symbol]) -> list[Action]:
    merged: list[Action] = []
    for action in actions:
        if merged and (merged[-1], action) in merges:
            merged[-1] = merges[merged[-1], action]
        else:
            merged.append(action)
    return merged


def _has_single_root(actions: Sequence[Action]) -> bool:
    """Whether the first action opens a bracket that only the last one closes."""
    depth = 0
    for index, action in enumerate(actions):
        if isinstance(action, Symbol):
            if action.opens and len(action.closes) == depth and index:
                return False
            depth += len(action.opens) - len(action.closes)
        if not depth and (index == 0 or index < len(actions) - 1):
            return False
    return True
