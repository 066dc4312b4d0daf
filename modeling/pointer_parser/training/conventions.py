"""Learning from aligned rows how a task writes what it copies: in which style, where in digits, and what never."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mr_forms.notation import Notation
from pointer_parser.runtime.actions.alignment import AlignedCopy, TokenAlignment
from pointer_parser.runtime.actions.rendering import Action, written
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.words import CASE_STYLES, Words
from pointer_parser.training.copied_runs import copied_runs
from pointer_parser.training.schemas.learning import with_number_slots

PLAIN_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?"
# A value that the utterance fails to spell this often is one of a closed set, and is always a symbol.
_LEAST_MISSES, _MISS_SHARE = 2, 0.05


class AlignedForm(NamedTuple):
    words: Words
    tokens: list[str]
    alignment: TokenAlignment

    def copies(self, index: int) -> list[AlignedCopy]:
        return [part for part in self.alignment[index] or () if isinstance(part, AlignedCopy)]


def with_conventions(task: Task, rows: Sequence[AlignedForm]) -> Task:
    task = with_number_slots(replace(task, digit_slots=_digit_slots(rows, task.notation)))
    seen: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    styles: dict[str, set[str]] = {}
    for row in rows:
        for token, index in {row.tokens[index]: index for index in row.alignment}.items():
            seen[token] += 1
            copies = row.copies(index)
            if not copies or any(_is_in_digits(row.words, c) and c.slot not in task.digit_slots for c in copies):
                missed[token] += 1
            elif token not in styles:
                styles[token] = set(_styles_that_fit(row.words, copies, task))
    closed = {token for token, count in missed.items() if count >= max(_LEAST_MISSES, _MISS_SHARE * seen[token])}
    votes = {
        style: sum(seen[token] for token in styles.keys() - closed if style in styles[token]) for style in CASE_STYLES
    }
    return replace(task, style=max(votes, key=votes.__getitem__), never_copied=frozenset(closed))


def _is_in_digits(words: Words, copy: AlignedCopy) -> bool:
    """Whether the form has digits for a number that the utterance says otherwise."""
    return copy.text != words.spell(copy.words) and bool(re.fullmatch(PLAIN_NUMBER, copy.text))


def _styles_that_fit(words: Words, copies: Sequence[AlignedCopy], task: Task) -> Iterator[str]:
    for style in CASE_STYLES:
        if all(written(words, copy.words, style, copy.slot, copy.quote, task) == copy.text for copy in copies):
            yield style


def _digit_slots(rows: Sequence[AlignedForm], notation: Notation) -> frozenset[str]:
    """Where rows write numbers in digits more often than in words, or hold nothing but numbers outside strings."""
    votes: Counter[str] = Counter()
    only_numbers: dict[str, bool] = {}
    for row in rows:
        for copy in (copy for index in row.alignment for copy in row.copies(index)):
            is_number = bool(re.fullmatch(PLAIN_NUMBER, copy.text))
            stays_in_words = not is_number and bool(row.words.digits(copy.words))
            votes[copy.slot] += _is_in_digits(row.words, copy) - stays_in_words
            only_numbers[copy.slot] = only_numbers.get(copy.slot, True) and is_number and not copy.quote
    # Where forms hold the words themselves, a slot that has had only digits may still get "two".
    holds_words = not notation.value_quote and notation.bare == Notation.bare and notation.head == "after"
    return frozenset(slot for slot in votes if votes[slot] > 0 or (only_numbers[slot] and not holds_words))


def with_bare_values(task: Task, rows: Sequence[tuple[Words, list[Action]]]) -> Task:
    """Where a notation allows several bare words in a row but no form copies them, such a copy gets quotes."""
    notation = task.notation
    if not (notation.value_quote and notation.is_bare_value("two words")):
        return task
    runs = (run for words, actions in rows for run in copied_runs(words, actions) if not run.quote)
    if any(" " in written(run.words, run.indices, run.style or task.style, run.slot, "", task) for run in runs):
        return task
    return replace(task, notation=replace(notation, bare=rf"(?!.*\s)(?:{notation.bare})"))
