"""Learning from a task's rows how it copies: where a copy may stop, and what each slot takes."""

from __future__ import annotations

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from mr_forms import Formalism
from pointer_parser.actions import Action, written
from pointer_parser.copy_rules import inner_marks
from pointer_parser.copying import Words
from pointer_parser.form_tokens import Notation
from pointer_parser.numbers_in_words import as_digits
from pointer_parser.spacing import learn_spacing
from pointer_parser.task import Symbol, Task
from pointer_parser.transcription import plain_words
from pointer_parser.vocabulary import Vocabulary

_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?"
# A slot takes only numbers if it has had this many and nothing else.
_LEAST_NUMBERS = 5
# A habit holds if at most this share of the rows break it. Those are taken for slips.
_SLIPS = 0.01
# What may be in a copy, each with a character to try it by.
_CHARACTERS = {"a-z": "x", "A-Z": "X", "0-9": "7", r"\u0080-\U0010ffff": "é"}
_CHARACTERS |= {re.escape(mark): mark for mark in string.punctuation + " "}

Example = tuple[Words, str]


class _Run(NamedTuple):
    words: Words
    indices: list[int]
    slot: str
    quote: str
    style: str | None
    # The row's actions before and after it.
    before: list[Action]
    after: list[Action]

    @property
    def said(self) -> str:
        return self.words.spell(self.indices)


def _runs(words: Words, actions: list[Action]) -> Iterator[_Run]:
    slot, quote, end = "", "", 0
    for is_pointer, group in groupby(actions, lambda action: isinstance(action, int)):
        members = list(group)
        start, end = end, end + len(members)
        if is_pointer:
            style = next((action for action in actions[end : end + 1] if isinstance(action, str)), None)
            indices = [action for action in members if isinstance(action, int)]
            yield _Run(words, indices, slot, quote, style, actions[:start], actions[end:])
        for symbol in members:
            if isinstance(symbol, Symbol):
                slot, quote = symbol.slot_after(slot), symbol.leaves


class _Everywhere(frozenset[str]):
    def __contains__(self, slot: object) -> bool:
        return True


def digit_slots(task: Task, examples: Sequence[Example]) -> frozenset[str]:
    """Where rows write numbers in digits more often than in words, or hold nothing but numbers outside strings."""
    open_minded = replace(task, never_copied=frozenset())
    literal, converting = Vocabulary(open_minded), Vocabulary(replace(open_minded, digit_slots=_Everywhere()))
    votes: Counter[str] = Counter()
    only_numbers: dict[str, bool] = {}
    for words, form in examples:
        for run in _runs(words, literal.transcribe(form, words)):
            votes[run.slot] -= bool(as_digits(run.said))
            is_number = not run.quote and bool(re.fullmatch(_NUMBER, run.said))
            only_numbers[run.slot] = only_numbers.get(run.slot, True) and is_number
        if words.numbers:
            votes.update(run.slot for run in _runs(words, converting.transcribe(form, words)) if as_digits(run.said))
    # Where forms hold the words themselves, a slot that has had only digits may still get "two".
    holds_words = (
        not task.notation.value_quote and task.notation.bare == Notation.bare and task.notation.head == "after"
    )
    return frozenset(slot for slot in votes if votes[slot] > 0 or (only_numbers.get(slot) and not holds_words))


def learn_copying(
    task: Task, formalism: Formalism, rows: Sequence[tuple[Words, list[Action]]], known: Mapping[str, Any]
) -> dict[str, Any]:
    """What `Sources` needs. `known` rules only get looser."""
    runs = [run for words, actions in rows for run in _runs(words, actions)]
    copies_all = _hold_all_words(task, rows) and known.get("all", True)
    jumping = sum(any(after != before + 1 for before, after in pairwise(run.indices)) for run in runs)
    patterns = {} if copies_all else _patterns(task, formalism, runs)
    if known:
        slots = {run.quote + run.slot for run in runs}
        patterns = {key: old for key, old in known["patterns"].items() if key not in slots or patterns.get(key) == old}
    return {
        "all": copies_all,
        "jumps": jumping > 0 or known.get("jumps", False),
        "cuts": sorted({*known.get("cuts", ()), *(mark for run in runs for mark in _cuts(run) if mark)}),
        "styles": sorted({*known.get("styles", ()), *(run.style for run in runs if run.style)}),
        "patterns": patterns,
    }


def spacing_habit(task: Task, rows: Sequence[tuple[Words, list[Action]]]) -> dict[str, bool]:
    """Only where forms are their utterances with brackets, and no copy is respelled as a whole."""
    has_styles = any(isinstance(action, str) for _, actions in rows for action in actions)
    is_respelled = has_styles or bool(task.digit_slots) or task.style not in ("same", "lower", "upper")
    return learn_spacing(rows) if not is_respelled and _hold_all_words(task, rows) else {}


def _hold_all_words(task: Task, rows: Sequence[tuple[Words, list[Action]]]) -> bool:
    return sum(not _copies_all(words, actions, task) for words, actions in rows) <= _SLIPS * len(rows)


def _copies_all(words: Words, actions: list[Action], task: Task) -> bool:
    plain = [index for index, is_plain in enumerate(plain_words(words, task.notation)) if is_plain]
    return [action for action in actions if isinstance(action, int)] == plain


def _cuts(run: _Run) -> Iterator[str]:
    marks, copied = inner_marks(run.words), set(run.indices)
    for index in copied:
        if index + 1 not in copied:
            yield marks[index]
        if index and index - 1 not in copied:
            yield marks[index - 1]


def _patterns(task: Task, formalism: Formalism, runs: list[_Run]) -> dict[str, str]:
    by_slot = defaultdict(list)
    for run in runs:
        by_slot[run.quote + run.slot].append(run)
    patterns = {}
    for key, own in by_slot.items():
        texts = [written(run.said, run.style or task.style, run.slot, task) for run in own]
        only_numbers = not own[0].quote and all(re.fullmatch(_NUMBER, text) for text in texts)
        # A notation without rules for its values, such as a grammar's, cannot quote what does not fit.
        if task.notation.tight is None and (pattern := _readable_characters(task, formalism, own[0], texts)):
            patterns[key] = pattern
        elif only_numbers and len(own) >= _LEAST_NUMBERS:
            patterns[key] = _NUMBER
    return patterns


def _readable_characters(task: Task, formalism: Formalism, run: _Run, texts: list[str]) -> str | None:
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
