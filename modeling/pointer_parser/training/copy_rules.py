"""Learning from a task's rows how it copies: where a copy may stop, and what each slot takes."""

from __future__ import annotations

import re
import string
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from mr_forms import Formalism
from pointer_parser.runtime.actions.alignment import plain_words
from pointer_parser.runtime.actions.rendering import Action, written
from pointer_parser.runtime.actions.spacing import learn_spacing
from pointer_parser.runtime.actions.vocabulary import Vocabulary
from pointer_parser.runtime.decoding.copy_spans import inner_marks
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import CopyRules, Task
from pointer_parser.runtime.text.words import Words
from pointer_parser.training.conventions import PLAIN_NUMBER
from pointer_parser.training.copied_runs import CopiedRun, copied_runs
from pointer_parser.training.value_rules import (
    learn_date_slots,
    learn_number_constants,
    learn_time_units,
    learn_value_cuts,
)

# A slot takes only numbers if it has had this many and nothing else.
_LEAST_NUMBERS = 5
# A rule holds if at most this share of the rows break it. Those are taken for slips.
_SLIPS = 0.01
# What may be in a copy, each with a character to try it by.
_CHARACTERS = {"a-z": "x", "A-Z": "X", "0-9": "7", r"\u0080-\U0010ffff": "é"}
_CHARACTERS |= {re.escape(mark): mark for mark in string.punctuation + " "}


def learn_copying(
    task: Task, formalism: Formalism, rows: Sequence[tuple[Words, list[Action]]], has_calls: bool
) -> CopyRules:
    """The rules that the task already has only get looser."""
    known = task.copying
    earlier = known or CopyRules(all_words=True)
    runs = [run for words, actions in rows for run in copied_runs(words, actions)]
    # Were all words to be copied, no schema could check a copy.
    all_words = earlier.all_words and not task.schema and _hold_all_words(task, rows)
    jumps = any(after != before + 1 for run in runs for before, after in pairwise(run.indices))
    patterns = {} if all_words else _patterns(task, formalism, runs)
    if known:
        slots = {run.quote + run.slot for run in runs}
        patterns = {key: old for key, old in known.patterns.items() if key not in slots or patterns.get(key) == old}
    return CopyRules(
        all_words=all_words,
        jumps=jumps or earlier.jumps,
        cuts=sorted({*earlier.cuts, *(mark for run in runs for mark in _marks_cut(run) if mark)}),
        value_cuts=learn_value_cuts(runs, all_words, earlier),
        date_slots={} if all_words else learn_date_slots(task, runs, earlier),
        time_units=learn_time_units(task, runs, earlier),
        number_constants=learn_number_constants(task, rows, has_calls, known),
        styles=sorted({*earlier.styles, *(run.style for run in runs if run.style)}),
        patterns=patterns,
    )


def learn_word_spacing(task: Task, rows: Sequence[tuple[Words, list[Action]]]) -> dict[str, bool]:
    """Only where forms are their utterances with brackets, and no copy is respelled as a whole."""
    has_styles = any(isinstance(action, str) for _, actions in rows for action in actions)
    is_respelled = has_styles or bool(task.digit_slots) or task.style not in ("same", "lower", "upper")
    return learn_spacing(rows) if not is_respelled and _hold_all_words(task, rows) else {}


def _hold_all_words(task: Task, rows: Sequence[tuple[Words, list[Action]]]) -> bool:
    return sum(not _copies_all(words, actions, task) for words, actions in rows) <= _SLIPS * len(rows)


def _copies_all(words: Words, actions: list[Action], task: Task) -> bool:
    plain = [index for index, is_plain in enumerate(plain_words(words, task.notation)) if is_plain]
    return [action for action in actions if isinstance(action, int)] == plain


def _marks_cut(run: CopiedRun) -> list[str]:
    marks = inner_marks(run.words)
    return [marks[index] for index in run.cuts]


def _patterns(task: Task, formalism: Formalism, runs: list[CopiedRun]) -> dict[str, str]:
    by_slot = defaultdict(list)
    for run in runs:
        by_slot[run.quote + run.slot].append(run)
    patterns = {}
    for key, own in by_slot.items():
        texts = [written(run.words, run.indices, run.style or task.style, run.slot, run.quote, task) for run in own]
        only_numbers = not own[0].quote and all(re.fullmatch(PLAIN_NUMBER, text) for text in texts)
        # A notation without rules for its values, such as a grammar's, cannot quote what does not fit.
        if task.notation.tight is None and (pattern := _readable_characters(task, formalism, own[0], texts)):
            patterns[key] = pattern
        elif only_numbers and len(own) >= _LEAST_NUMBERS:
            patterns[key] = PLAIN_NUMBER
    return patterns


def _readable_characters(task: Task, formalism: Formalism, run: CopiedRun, texts: list[str]) -> str | None:
    """The characters that the reader takes inside this copy, unless it takes all."""
    vocabulary = Vocabulary(task)

    def readable(before: str, after: str, seen: Iterable[str]) -> list[str]:
        allowed = []
        for members, character in _CHARACTERS.items():
            text = before + character + after
            stand_in = Symbol(task.notation.escape(text, run.quote) if run.quote else text, run.quote, run.quote)
            if formalism.reads(vocabulary.to_form([*run.before, stand_in, *run.after], run.words)):
                allowed.append(members)
        return list(dict.fromkeys([*allowed, *map(re.escape, sorted(set(seen)))]))

    first = readable("", texts[0][1:], (text[0] for text in texts))
    rest = readable(texts[0], texts[0][-1], "".join(text[1:] for text in texts))
    return (
        None if _CHARACTERS.keys() <= {*first} & {*rest} else f"[{''.join(first)}]" + f"[{''.join(rest)}]*" * bool(rest)
    )
