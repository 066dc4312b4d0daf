"""New rows in which a lexicon's entries, or other ways to say a date, take the place of a row's own values."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, repeat
from typing import NamedTuple

from mr_forms import Formalism
from pointer_parser.runtime.actions.rendering import Action
from pointer_parser.runtime.actions.vocabulary import Vocabulary
from pointer_parser.runtime.decoding.known_values import known_spans, value_keys
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.text.lexicon import phrase_key
from pointer_parser.runtime.text.numbers.numerals import ENGLISH, base_language
from pointer_parser.runtime.text.words import Words
from pointer_parser.training.augmentation.date_phrases import date_phrases

Pair = tuple[str, str]


class _Place(NamedTuple):
    """Words that an entry may replace."""

    span: range
    # Each is a value and the other ways to say it.
    entries: Sequence[Sequence[str]]


class EntrySwapper:
    def __init__(self, vocabulary: Vocabulary, formalism: Formalism, segmenter: str, seed: int) -> None:
        self._vocabulary, self._task, self._formalism = vocabulary, vocabulary.task, formalism
        self._segmenter, self._rng = segmenter, random.Random(seed)
        self._entries = {slot: list(values.entries()) for slot, values in self._task.lexicon.slots.items()}
        self._by_value = {(slot, entry[0]): entry for slot, entries in self._entries.items() for entry in entries}
        dates = date_phrases(self._task, seed) if base_language(self._task.language) == ENGLISH else {}
        self._dates = {slot: [[text] for text in own] for slot, own in dates.items()}

    @property
    def has_entries(self) -> bool:
        return bool(self._entries or self._dates)

    def among(self, made: Iterable[Pair], real: Sequence[Pair], tries: int) -> Iterator[Pair]:
        """The rows that were `made`, and after each one a made or a real row with an entry in it."""
        for row in islice(chain(made, repeat(None)), tries):
            if row:
                yield row
            if swapped := self.swapped(*(row if row and self._rng.random() < 0.5 else self._rng.choice(real))):
                yield swapped

    def _words(self, text: str) -> Words:
        return Words(text, segmenter=self._segmenter, language=self._task.language)

    def swapped(self, text: str, form: str) -> Pair | None:
        words = self._words(text)
        actions = self._vocabulary.transcribe(form, words)
        places = [*self._copied_places(words, actions), *self._symbol_places(words, form, actions)]
        places = [place for place in places if not words.cuts_number(place.span)]
        if not places:
            return None
        span, entries = self._rng.choice(places)
        said = self._rng.choice(self._rng.choice(entries)).replace("_", " ")
        said = said.lower() if text.islower() else said
        text = text[: words.spans[span.start][0]] + said + text[words.spans[span[-1]][1] :]
        new_words, length = self._words(text), len(self._words(said))
        if not length or len(new_words) != len(words) - len(span) + length:
            return None
        # The form is written as a parse would be, so the value gets its style, marks and escapes.
        form = self._vocabulary.to_form(_moved(actions, span, length), new_words)
        return (text, form) if self._formalism.reads(form) else None

    def _copied_places(self, words: Words, actions: list[Action]) -> Iterator[_Place]:
        """The runs that are whole values of one slot with entries, wherever the form copies them."""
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
            slots[run].add(slot)
            # With only a mark between them, two copies are pieces of one value.
            if last and len(between) <= 1 and between != ",":
                slots[last].add("")
                slots[run].add("")
            last = run
        for run, own in slots.items():
            span = range(run[0], run[-1] + 1)
            is_apart = run == tuple(span) and all(other == run or set(run).isdisjoint(other) for other in slots)
            if not is_apart or len(own) > 1:
                continue
            [slot] = own
            if entries := self._entries.get(slot.lower()):
                yield _Place(span, entries)
            elif slot in self._dates:
                yield _Place(span, self._dates[slot])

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
