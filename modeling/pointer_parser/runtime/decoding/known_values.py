"""Favouring the values of a lexicon that an utterance says. A score may only fall, so all else is penalised."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from pointer_parser.runtime.actions.vocabulary import FIRST_SYMBOL
from pointer_parser.runtime.arrays import Floats
from pointer_parser.runtime.decoding.constraint import Constraint, NextScores, Prefix
from pointer_parser.runtime.decoding.copy_spans import BEFORE_UNIT, inner_marks
from pointer_parser.runtime.lexicon_rows import tokens_with_slots
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.lexicon import phrase_key
from pointer_parser.runtime.text.words import Words

# In nats. A model that is sure of something else still has its way.
PENALTY = 4.0
# The name in `en.city.oslo` and `oslo:_ci`.
_CORE = re.compile(r"(?:[^\W\d][\w.]*\.)?(.*?)(?::\D.*)?", re.DOTALL)


def known_spans(task: Task, words: Words) -> dict[range, dict[str, str]]:
    """The longest that do not overlap and cut no name, each with its value by slot."""
    found = task.lexicon.spans(words)
    marks = ["", *inner_marks(words)] if found else []
    chosen: dict[range, dict[str, str]] = {}
    taken: set[int] = set()
    for span in sorted(found, key=lambda span: (-len(span), span.start)):
        if taken.isdisjoint(span) and {marks[span.start], marks[span.stop]} <= {"", BEFORE_UNIT}:
            chosen[span] = found[span]
            taken.update(span)
    return chosen


def value_keys(token: str, task: Task) -> set[str]:
    """The keys of the values that a token of a form may be."""
    if task.notation.is_string(token):
        return {phrase_key(task.notation.unquote(token))}
    return {phrase_key(token), phrase_key(_CORE.fullmatch(token)[1])}  # type: ignore[index]


class KnownValues(Constraint):
    """One task's lexicon, as the search uses it."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._rivals: dict[tuple[str, bool], list[int]] = {}

    @cached_property
    def _spellers(self) -> dict[str, list[tuple[int, str | None]]]:
        """By a value's key: each action that holds it, and in which slot."""
        spellers = defaultdict(list)
        for action, symbol in enumerate(self.task.symbols, FIRST_SYMBOL):
            for token, slot in tokens_with_slots(symbol, self.task):
                for key in value_keys(token, self.task):
                    spellers[key].append((action, slot))
        return dict(spellers)

    @cached_property
    def _closed(self) -> set[str]:
        """Without variables and wildcards."""
        return {key for token in self.task.never_copied for key in value_keys(token, self.task) if key[:2].isalnum()}

    def symbols_of(self, value: str) -> list[int]:
        return [action for action, _ in self._spellers.get(phrase_key(value), ())]

    def symbols_in(self, slot: str, is_open: bool) -> list[int]:
        """The actions that write some value in the slot. Unless it is open, they have to name it first."""
        if (slot, is_open) not in self._rivals:
            own = self.task.lexicon.slots[slot].by_key
            self._rivals[slot, is_open] = [
                action
                for key, spellers in self._spellers.items()
                if key in own or key in self._closed
                for action, named in spellers
                if named == slot or (named is None and is_open)
            ]
        return self._rivals[slot, is_open]

    @classmethod
    def suits(cls, task: Task) -> bool:
        return bool(task.lexicon.slots)

    def start(self, words: Words) -> SaidValues | None:
        spans = known_spans(self.task, words)
        return SaidValues(self, spans) if spans else None

    def apply(self, scores: NextScores, prefix: Prefix, state: SaidValues) -> None:
        state.penalise(scores.all, prefix)

    def final_penalty(self, prefix: Prefix, state: SaidValues) -> float:
        return state.at_end(prefix.actions)


class _Said(NamedTuple):
    span: range
    # Its value in each slot that knows it.
    values: dict[str, str]
    # The actions that write one of those without a copy.
    symbols: frozenset[int]


class SaidValues:
    """The known spans of one utterance, and the penalties that follow from them."""

    def __init__(self, known: KnownValues, spans: dict[range, dict[str, str]]) -> None:
        self._known, self._task, self._first_pointer = known, known.task, known.first_pointer
        self._said = [
            _Said(span, values, frozenset(action for value in values.values() for action in known.symbols_of(value)))
            for span, values in spans.items()
        ]
        self._as_symbols = [said for said in self._said if said.symbols]

    def penalise(self, scores: Floats, prefix: Prefix) -> None:
        """Lower the scores of one beam's next actions, so that a known value gets into the beam."""
        slot = prefix.tree.slot.lower()
        if slot in self._task.lexicon.slots:
            if prefix.is_copying:
                self._on_going_on(scores, slot, prefix.copy.start, prefix.copy.stop)
            else:
                self._on_starting(scores[self._first_pointer :], slot)
        if self._as_symbols:
            self._on_symbols(scores, slot, prefix.actions)

    def _on_starting(self, pointers: Floats, slot: str) -> None:
        for span, values, _ in self._said:
            pointers[span.start + (slot in values) : span.stop] -= PENALTY

    def _on_going_on(self, scores: Floats, slot: str, first: int, following: int) -> None:
        pointers = scores[self._first_pointer :]
        for span, values, _ in self._said:
            is_its_copy = first == span.start and slot in values
            if is_its_copy and following == span.stop:
                pointers -= PENALTY
                return
            if is_its_copy and following in span:
                going_on = pointers[following]
                scores -= PENALTY
                pointers[following] = going_on
                return
        # A copy from elsewhere would swallow the span.
        for span, _, _ in self._said:
            if following - 1 not in span:
                pointers[span.start : span.stop] -= PENALTY

    def _on_symbols(self, scores: Floats, open_slot: str, actions: Sequence[int]) -> None:
        """While a value that is a symbol waits to be written, the slot's other values are its rivals."""
        taken, rivals = set(actions), set[int]()
        for span, values, symbols in self._as_symbols:
            if symbols.isdisjoint(taken) and self._first_pointer + span.start not in taken:
                for slot in values:
                    rivals.update(self._known.symbols_in(slot, slot == open_slot))
        if rivals:
            scores[list(rivals.difference(*(said.symbols for said in self._as_symbols)))] -= PENALTY

    def at_end(self, actions: Sequence[int]) -> float:
        """For each known value that the form leaves unused. One that is said twice counts once."""
        copied = self._copied(actions)
        is_used: dict[frozenset[str], bool] = defaultdict(bool)
        for span, values, symbols in self._said:
            is_copied = all(word in copied for word in span)
            # Where every word is copied, only a slot puts one to use.
            if is_copied and self._task.holds_all_words:
                is_copied = copied[span.start] in self._task.lexicon.slots
            is_used[frozenset(values.values())] |= is_copied or not symbols.isdisjoint(actions)
        return PENALTY * sum(not used for used in is_used.values())

    def _copied(self, actions: Sequence[int]) -> dict[int, str]:
        """The slot of each word that is copied."""
        copied, slot = {}, ""
        for action in actions:
            if action >= self._first_pointer:
                copied[action - self._first_pointer] = slot.lower()
            elif action >= FIRST_SYMBOL and self._task.holds_all_words:
                slot = self._task.symbols[action - FIRST_SYMBOL].slot_after(slot)
        return copied
