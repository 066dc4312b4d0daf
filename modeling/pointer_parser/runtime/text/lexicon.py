"""Known values by slot, with their synonyms, and where an utterance says them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pointer_parser.runtime.text.segmenter import NUMBER_BEFORE_UNIT, SYLLABIC_SCRIPTS
from pointer_parser.runtime.text.words import Words

# No segmenter parts a text more finely, so the keys of its words always add up to the key of their phrase.
_KEY_PIECE = re.compile(rf"{NUMBER_BEFORE_UNIT}|[^\W{SYLLABIC_SCRIPTS}]+|\S")


def phrase_key(text: str) -> str:
    """What all ways to type a phrase have in common.

    >>> phrase_key("O’Hare  Airport"), phrase_key("new_york")
    ("o ' hare airport", 'new york')
    """
    if text.isascii() and text.replace(" ", "").isalpha():
        return " ".join(text.lower().split())
    folded = unicodedata.normalize("NFKC", text).casefold().replace("_", " ").replace("’", "'")
    return " ".join(_KEY_PIECE.findall(folded))


class SlotValues:
    """One slot's part of a lexicon. Its `text` has a line for each value, with the synonyms after tabs."""

    def __init__(self, text: str, by_key: dict[str, str] | None = None) -> None:
        self.text, self._by_key = text, by_key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SlotValues) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __or__(self, newer: SlotValues) -> SlotValues:
        added = newer.text.split("\n")
        repeated = set(added)
        kept = [line for line in self.text.split("\n") if line not in repeated]
        return SlotValues("\n".join([*kept, *added]), self.by_key | newer.by_key)

    def entries(self) -> Iterator[list[str]]:
        """Each value, followed by its synonyms."""
        return (line.split("\t") for line in self.text.split("\n"))

    @property
    def by_key(self) -> dict[str, str]:
        """The value that each phrase means. A later line outranks an earlier one."""
        if self._by_key is None:
            self._by_key = {phrase_key(phrase): entry[0] for entry in self.entries() for phrase in entry}
        return self._by_key

    @cached_property
    def longest(self) -> dict[str, int]:
        """By its first word, how many words a phrase has at most."""
        longest: dict[str, int] = {}
        for key in self.by_key:
            first, length = key.partition(" ")[0], key.count(" ") + 1
            if length > longest.get(first, 0):
                longest[first] = length
        return longest


@dataclass(frozen=True)
class Lexicon:
    # By the slot's name, in lower case.
    slots: Mapping[str, SlotValues] = field(default_factory=dict)

    def __or__(self, newer: Lexicon) -> Lexicon:
        joined = {slot: self.slots[slot] | values for slot, values in newer.slots.items() if slot in self.slots}
        return Lexicon({**self.slots, **newer.slots, **joined})

    def to_data(self) -> dict[str, str]:
        return {slot: values.text for slot, values in self.slots.items()}

    @classmethod
    def from_data(cls, data: Mapping[str, str]) -> Lexicon:
        if not (isinstance(data, Mapping) and all(isinstance(text, str) for text in data.values())):
            raise TypeError("its lexicon is not a text for each slot")
        return cls({slot: SlotValues(text) for slot, text in data.items()})

    def covers(self, slot: str) -> bool:
        return slot.lower() in self.slots

    def value_of(self, said: str, slot: str) -> str | None:
        values = self.slots.get(slot.lower())
        return values.by_key.get(phrase_key(said)) if values else None

    def spans(self, words: Words) -> dict[range, dict[str, str]]:
        """Every run of words that is a value or a synonym, with its value in each slot that knows it."""
        keys = [phrase_key(word) for word in words.words]
        firsts = [key.partition(" ")[0] for key in keys]
        found: dict[range, dict[str, str]] = {}
        for slot, values in self.slots.items():
            longest, by_key = values.longest, values.by_key
            for start, first in enumerate(firsts):
                if first not in longest:
                    continue
                for stop in range(start + 1, min(start + longest[first], len(keys)) + 1):
                    if value := by_key.get(" ".join(keys[start:stop])):
                        found.setdefault(range(start, stop), {})[slot] = value
        return found
