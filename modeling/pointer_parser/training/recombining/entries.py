"""New rows in which a lexicon's entries take the place of a row's own values."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, repeat
from typing import NamedTuple

from mr_forms import Formalism
from pointer_parser.actions import Action
from pointer_parser.copying import Words
from pointer_parser.known_values import known_spans, value_keys
from pointer_parser.lexicon import phrase_key
from pointer_parser.task import Symbol
from pointer_parser.vocabulary import Vocabulary

Pair = tuple[str, str]


class _Place(NamedTuple):
    """Words that an entry may replace."""

    span: range
    # Each is a value and the other ways to say it.
    entries: Sequence[Sequence[str]]


class EntrySwapper:
    def __init__(self, vocabulary: Vocabulary, formalism: Formalism, parts_units: bool, seed: int) -> None:
        self._vocabulary, self._task, self._formalism = vocabulary, vocabulary.task, formalism
        self._parts_units, self._rng = parts_units, random.Random(seed)
        self._entries = {slot: list(values.entries()) for slot, values in self._task.lexicon.slots.items()}
        self._by_value = {(slot, entry[0]): entry for slot, entries in self._entries.items() for entry in entries}

    def among(self, made: Iterable[Pair], real: Sequence[Pair], tries: int) -> Iterator[Pair]:
        """The rows that were `made`, and after each one a made or a real row with an entry in it."""
        for row in islice(chain(made, repeat(None)), tries):
            if row:
                yield row
            if swapped := self.swapped(*(row if row and self._rng.random() < 0.5 else self._rng.choice(real))):
                yield swapped

    def swapped(self, text: str, form: str) -> Pair | None:
        words = Words(text, parts_units=self._parts_units)
        actions = self._vocabulary.transcribe(form, words)
        places = [*self._copied_places(actions), *self._symbol_places(words, form, actions)]
        if not places:
            return None
        span, entries = self._rng.choice(places)
        said = self._rng.choice(self._rng.choice(entries)).replace("_", " ")
        said = said.lower() if text.islower() else said
        text = text[: words.spans[span.start][0]] + said + text[words.spans[span[-1]][1] :]
        new_words, length = Words(text, parts_units=self._parts_units), len(Words(said, None, self._parts_units))
        if not length or len(new_words) != len(words) - len(span) + length:
            return None
        # The form is written as a parse would be, so the value gets its style, marks and escapes.
        form = self._vocabulary.to_form(_moved(actions, span, length), new_words)
        return (text, form) if self._formalism.reads(form) else None

    def _copied_places(self, actions: list[Action]) -> Iterator[_Place]:
        """The runs that are whole values of one slot of the lexicon, wherever the form copies them."""
        slots: defaultdict[tuple[int, ...], set[str]] = defaultdict(set)
        slot, between, last = "", "", None
        for is_pointer, group in groupby(actions, lambda action: isinstance(action, int)):
            members = list(group)
            if not is_pointer:
                symbols = [symbol for symbol in members if isinstance(symbol, Symbol)]
                between = "".join(symbol.text for symbol in symbols).strip()
                for symbol in symbols:
                    slot = symbol.slot_after(slot)
                continue
            run = tuple(word for word in members if isinstance(word, int))
            slots[run].add(slot.lower())
            # With only a mark between them, two copies are pieces of one value.
            if last and len(between) <= 1 and between != ",":
                slots[last].add("")
                slots[run].add("")
            last = run
        for run, own in slots.items():
            span = range(run[0], run[-1] + 1)
            is_apart = run == tuple(span) and all(other == run or set(run).isdisjoint(other) for other in slots)
            if is_apart and len(own) == 1 and (entries := self._entries.get(min(own))):
                yield _Place(span, entries)

    def _symbol_places(self, words: Words, form: str, actions: list[Action]) -> Iterator[_Place]:
        """Where the form has a known value as a symbol, another way to say that value will do."""
        held = {key for token in self._vocabulary.tokens(form) for key in value_keys(token, self._task)}
        for span, values in known_spans(self._task, words).items():
            if not any(word in actions for word in span):
                yield from (
                    _Place(span, [self._by_value[found]]) for found in values.items() if phrase_key(found[1]) in held
                )


def _moved(actions: Iterable[Action], span: range, length: int) -> Iterator[Action]:
    """The actions, once the span's words have given way to `length` others."""
    for action in actions:
        if not isinstance(action, int) or action < span.start:
            yield action
        elif action == span.start:
            yield from range(span.start, span.start + length)
        elif action >= span.stop:
            yield action + length - len(span)
