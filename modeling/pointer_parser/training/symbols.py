"""Learning a task's actions from its training rows."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from mr_forms import Formalism
from pointer_parser.actions import Action
from pointer_parser.copying import STYLES, Copy, Words, restyle
from pointer_parser.json_schema import Schema
from pointer_parser.lexicon import Lexicon
from pointer_parser.spacing import without_usual_spaces
from pointer_parser.task import Symbol, Task
from pointer_parser.training.copy_habits import digit_slots, learn_copying, spacing_habit
from pointer_parser.training.cue_words import learn_cues
from pointer_parser.training.schemas.learning import Seams, choose_schema, guided_by_schema, with_number_slots
from pointer_parser.training.syntax import learn_syntax
from pointer_parser.transcription import Transcriber, copyable
from pointer_parser.tree_state import FINISH, START, edges
from pointer_parser.vocabulary import Vocabulary

# A value that the utterance fails to spell this often is one of a closed set, and is always a symbol.
_LEAST_MISSES, _MISS_SHARE = 2, 0.05
# Two symbols fuse if one of them occurs this often, and never without the other.
_LEAST_TOGETHER = 20
_SAMPLE = 4000

Example = tuple[Words, str]


def learn_task(
    name: str,
    formalism: Formalism,
    examples: Sequence[Example],
    known: Task | None = None,
    schema: Schema | None = None,
    lexicon: Lexicon | None = None,
) -> tuple[Task, list[list[Action]]]:
    """The task, and each example's actions. A `known` task is only added to. JSON may be given a `schema`."""
    schema = choose_schema(schema, examples, known) if formalism.notation.is_json else None
    task = replace(known, schema=schema) if known else _new_task(name, formalism, examples, schema, lexicon)
    task = with_number_slots(task)
    vocabulary = Vocabulary(task)
    sequences = [vocabulary.transcribe(form, words) for words, form in examples]
    if not known:
        sample = random.Random(0).sample(sequences, min(len(sequences), _SAMPLE))
        vocabulary = Vocabulary(replace(task, symbols=tuple(_fusions(sample, Seams(schema) if schema else None))))
    unshortened, sequences = sequences, [vocabulary.shorten(actions) for actions in sequences]
    spoken = [(words, actions) for (words, _), actions in zip(examples, sequences, strict=True)]
    if not known:
        task = replace(task, spacing=spacing_habit(task, spoken))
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
    task = _with_constraints(task, formalism, examples, sequences, known)
    if schema:
        task = guided_by_schema(task, zip((form for _, form in examples), unshortened, strict=True))
    return task, sequences


def _with_constraints(
    task: Task, formalism: Formalism, examples: Sequence[Example], sequences: list[list[Action]], known: Task | None
) -> Task:
    """A known task without them stays so, as nothing is known of what its earlier rows did."""
    rows = [(words, actions) for (words, _), actions in zip(examples, sequences, strict=True)]
    if not known or known.copying:
        task = replace(task, copying=learn_copying(task, formalism, rows, task.copying))
    task = replace(task, cues=learn_cues(task, rows, known))
    # Any text restores to a graph.
    if (not known or known.syntax) and not (task.schema or task.notation.is_graph or formalism.reads_anything):
        forms = [form for _, form in examples]
        task = replace(task, syntax=learn_syntax(task, formalism, forms, sequences, task.syntax))
    return task


def _new_task(
    name: str, formalism: Formalism, examples: Sequence[Example], schema: Schema | None, lexicon: Lexicon | None
) -> Task:
    """A task that knows which values are copied, and in which style, but has no symbols yet."""
    task = Task(name, formalism.name, formalism.notation, style="same", schema=schema, lexicon=lexicon or Lexicon())
    task = replace(
        task, digit_slots=digit_slots(task, random.Random(0).sample(list(examples), min(len(examples), _SAMPLE)))
    )
    task = with_number_slots(task)
    vocabulary = Vocabulary(task)
    seen: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    styles: dict[str, set[str]] = {}
    for words, form in examples:
        tokens, transcriber = vocabulary.tokens(form), Transcriber(words, task)
        transcriber.actions(tokens)
        values = (index for index in copyable(tokens, task.notation) if transcriber.limits.get(index) != 0)
        for token, index in {tokens[index]: index for index in values}.items():
            seen[token] += 1
            if index not in transcriber.sources:
                missed[token] += 1
            elif token not in styles:
                styles[token] = _styles_that_fit(transcriber.sources[index], words)
    closed = {token for token, count in missed.items() if count >= max(_LEAST_MISSES, _MISS_SHARE * seen[token])}
    votes = {
        style: sum(seen[t] for t, fit in styles.items() if style in fit and t not in closed) for style in STYLES[:8]
    }
    task = replace(task, style=max(votes, key=votes.__getitem__), never_copied=frozenset(closed))
    return _with_bare_values_of_the_rows(task, examples)


def _with_bare_values_of_the_rows(task: Task, examples: Sequence[Example]) -> Task:
    """Where a notation allows several bare words in a row but no form copies them, such a copy gets quotes."""
    notation = task.notation
    if not (notation.value_quote and notation.is_bare_value("two words")):
        return task
    narrow = replace(task, notation=replace(notation, bare=rf"(?!.*\s)(?:{notation.bare})"))
    by_narrow, by_wide = Vocabulary(narrow), Vocabulary(task)
    fits = all(by_narrow.transcribe(form, words) == by_wide.transcribe(form, words) for words, form in examples)
    return narrow if fits else task


def _styles_that_fit(copied: Sequence[Copy], words: Words) -> set[str]:
    copies = [(words.spell(part.words), part.style) for part in copied]
    return {style for style in STYLES if all(restyle(text, style) == restyle(text, used) for text, used in copies)}


def _fusions(sequences: list[list[Action]], is_seam: Callable[[Symbol, Symbol], bool] | None) -> set[Symbol]:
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
            if isinstance(left, Symbol) and isinstance(right, Symbol) and not (is_seam and is_seam(left, right)):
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
