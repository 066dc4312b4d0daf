"""Find every way in which a grammar's rules match a run of words."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

_MOST_PHRASE_MATCHES = 200  # far more than any real phrase has; it bounds the time


class WordReader(NamedTuple):
    """A category that is read by code. From the words and a position, `read` gives each reading's end and value."""

    read: Callable[[Sequence[str], int], Iterable[tuple[int, Any]]]
    can_start: Callable[[str], bool]


class PhraseRule(NamedTuple):
    """A pattern is words, `<categories>` and `either|or`; a final `?` makes one optional.

    `build` takes `now` and the categories' values. Where they name nothing, it returns None or raises as `date` does,
    and the value is `fallback`. A `loose` rule also fits much that is no date, such as a bare number, so it applies
    only to words that are known to be the value.
    """

    category: str
    pattern: str
    build: Callable[..., Any] = lambda now, value: value
    loose: bool = False
    fallback: Any = None


class PhraseMatch(NamedTuple):
    start: int
    end: int
    rule: PhraseRule | None  # None for a reader's match, whose one part is its value
    parts: tuple[Any, ...]

    def value(self, now: datetime) -> Any:
        if self.rule is None:
            return self.parts[0]
        values = [part.value(now) for part in self.parts]
        try:
            value = None if None in values else self.rule.build(now, *values)
        except (ValueError, OverflowError):
            value = None
        return self.rule.fallback if value is None else value

    def uses(self, category: str) -> bool:
        return bool(self.rule and (self.rule.category == category or any(part.uses(category) for part in self.parts)))


@dataclass(eq=False)
class _RuleTrie:
    words: dict[str, _RuleTrie] = field(default_factory=dict)
    categories: dict[str, _RuleTrie] = field(default_factory=dict)
    complete: list[PhraseRule] = field(default_factory=list)

    def add(self, elements: Sequence[str], rule: PhraseRule) -> None:
        if not elements:
            self.complete.append(rule)
            return
        if elements[0].endswith("?"):
            self.add(elements[1:], rule)
        for choice in elements[0].removesuffix("?").split("|"):
            branches = self.categories if choice.startswith("<") else self.words
            branches.setdefault(choice.strip("<>"), _RuleTrie()).add(elements[1:], rule)


class PhraseGrammar:
    """No rule may start with its own category, even by way of another."""

    def __init__(self, rules: Sequence[PhraseRule], readers: Mapping[str, WordReader]) -> None:
        self.readers = readers
        self.tries = {rule.category: _RuleTrie() for rule in rules}
        for rule in rules:
            self.tries[rule.category].add(rule.pattern.split(), rule)
        self.branches = lru_cache(maxsize=16384)(self._branches)

    def can_start(self, category: str, word: str) -> bool:
        if category in self.readers:
            return self.readers[category].can_start(word)
        return word in self.tries[category].words or bool(self.branches(self.tries[category], word))

    def _branches(self, trie: _RuleTrie, word: str) -> list[tuple[str, _RuleTrie]]:
        """The categories that are worth trying at this word. It makes matching three times as quick."""
        return [(category, rest) for category, rest in trie.categories.items() if self.can_start(category, word)]


class PhraseChart:
    """The matches in one text, each found once. Loose rules apply within the `trusted` positions."""

    def __init__(self, grammar: PhraseGrammar, words: Sequence[str], trusted: range = range(0)) -> None:
        self.grammar, self.words, self.trusted = grammar, words, trusted
        self._found: dict[tuple[str, int], list[PhraseMatch]] = {}

    def matches(self, category: str, start: int) -> list[PhraseMatch]:
        found = self._found.get((category, start))
        if found is None:
            found = self._found[category, start] = []
            if category in self.grammar.tries:
                self._follow(self.grammar.tries[category], start, start, (), found)
            else:
                for end, value in self.grammar.readers[category].read(self.words, start):
                    found.append(PhraseMatch(start, end, None, (value,)))
        return found

    def _follow(self, trie: _RuleTrie, start: int, at: int, parts: tuple[Any, ...], found: list[PhraseMatch]) -> None:
        for rule in trie.complete:
            if not rule.loose or (start in self.trusted and at - 1 in self.trusted):
                found.append(PhraseMatch(start, at, rule, parts))
        if at == len(self.words) or len(found) > _MOST_PHRASE_MATCHES:
            return
        if rest := trie.words.get(self.words[at]):
            self._follow(rest, start, at + 1, parts, found)
        for category, rest in self.grammar.branches(trie, self.words[at]):
            for part in self.matches(category, at):
                self._follow(rest, start, part.end, (*parts, part), found)


def one_word_reader(value_of: Callable[[str], Any]) -> WordReader:
    """`value_of` gives None for a word that it does not know."""

    def read(words: Sequence[str], at: int) -> list[tuple[int, Any]]:
        value = value_of(words[at])
        return [] if value is None else [(at + 1, value)]

    return WordReader(read, lambda word: value_of(word) is not None)
