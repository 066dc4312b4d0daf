"""What the rows have to offer: their phrases by where they fit, and the habits that new rows should keep."""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import accumulate, chain, combinations, pairwise
from typing import Generic, TypeVar

from pointer_parser.training.recombining.examples import Example, Phrase
from pointer_parser.training.recombining.operands import Operand
from pointer_parser.training.recombining.phrases import Conditions, Parts
from pointer_parser.training.recombining.variables import Token

# The share of pairs of items that must keep an order for it to be a rule.
_BY_RULE = 0.9
# A condition is taken to need another if this many rows have it, and none without the other.
_LEAST_TO_NEED = 3


_Item = TypeVar("_Item", Phrase, Example, Operand)


class Pool(Generic[_Item]):
    """Things to draw from. A template's chance goes by the root of its count, so that rare ones get their turn."""

    def __init__(self, items: Iterable[_Item]) -> None:
        self._items: list[_Item] = list(items)
        counts = Counter(tuple(item.template) for item in self._items)
        self._weights = list(accumulate(counts[tuple(item.template)] ** -0.5 for item in self._items))

    def draw(self, rng: random.Random) -> _Item | None:
        return rng.choices(self._items, cum_weights=self._weights)[0] if self._items else None


class Stock:
    def __init__(self, parts: Mapping[Example, Parts]) -> None:
        phrases = [phrase for found in parts.values() for phrase in found.phrases]
        lists = [(example, conditions) for example, found in parts.items() for conditions in found.lists]
        self._heads: defaultdict[Hashable, dict[str, None]] = defaultdict(dict)
        self._by_head: defaultdict[str, list[Phrase]] = defaultdict(list)
        self._values: defaultdict[Hashable, dict[str, Phrase]] = defaultdict(dict)
        for phrase in phrases:
            self._heads[phrase.context][phrase.head] = None
            self._by_head[phrase.head].append(phrase)
            if phrase.is_value:
                said = phrase.example.words.spell(range(*phrase.words))
                self._values[phrase.context, phrase.head][said] = phrase
        self._pools: dict[Hashable, Pool[Phrase]] = {}
        self._value_lists = {key: list(values.values()) for key, values in self._values.items()}

        by_context: defaultdict[Hashable, list[Phrase]] = defaultdict(list)
        self.separators: dict[Hashable, list[Token]] = {}
        self.lengths: defaultdict[Hashable, set[int]] = defaultdict(set)
        self.repeated: set[tuple[Hashable, str]] = set()
        for example, conditions in lists:
            by_context[conditions.context] += conditions.phrases.values()
            self.lengths[conditions.context].add(len(conditions.spans))
            self.repeated |= {(conditions.context, key) for key, n in Counter(conditions.keys).items() if n > 1}
            for one, other in pairwise(conditions.spans[:2]):
                self.separators[conditions.context] = example.tokens[one.end : other.start]
        self.subjects = {(conditions.subject, key) for _, conditions in lists for key in conditions.keys}
        self.conditions = {context: Pool(found) for context, found in by_context.items()}
        self._learn_order([conditions for _, conditions in lists])
        self._learn_needs(parts)
        self._learn_wording([[word.lower() for word in example.words.words] for example in parts], phrases)

    def _learn_wording(self, utterances: list[list[str]], phrases: list[Phrase]) -> None:
        self._bigrams = {pair for words in utterances for pair in pairwise(["", *words])}
        self._before_values = {
            (phrase.example.word(phrase.words.start - 1), phrase.head) for phrase in phrases if phrase.is_value
        }
        uses, first_uses = Counter(chain(*utterances)), Counter(words[0] for words in utterances)
        self._openers = {word for word, count in first_uses.items() if count > max(0.6 * uses[word], 2)}

    def is_clean(self, phrase: Phrase) -> bool:
        """Whether it is free of the words that open an utterance, such as "what"."""
        return self._openers.isdisjoint(map(str.lower, phrase.example.words.words[slice(*phrase.words)]))

    def may_follow(self, word: str, first: str, head: str) -> bool:
        """Whether a phrase with this first word and this head reads well after the word."""
        return (word, first) in self._bigrams or (word, head) in self._before_values

    def values_like(self, phrase: Phrase) -> list[Phrase]:
        """One phrase for each value of its kind that has stood where it stands."""
        return self._value_lists.get((phrase.context, phrase.head), [])

    def elsewhere(self, phrase: Phrase, rng: random.Random) -> Phrase:
        """Another phrase with its head. What may stand in for that one may well stand in for this."""
        return rng.choice(self._by_head[phrase.head]) if _is_named(phrase) and not phrase.example.intents else phrase

    def stand_ins(self, host: Phrase) -> Pool[Phrase]:
        """The phrases whose head has stood where this one stands."""
        key = host.context, host.example.intents
        if key not in self._pools:
            found = [phrase for head in self._heads[host.context] for phrase in self._by_head[head]]
            self._pools[key] = Pool(phrase for phrase in found if _may_stand_in(phrase, host) and self.is_clean(phrase))
        return self._pools[key]

    def _learn_order(self, lists: list[Conditions]) -> None:
        self._before = Counter(pair for conditions in lists for pair in combinations(conditions.keys, 2))
        said = [
            (one.head, other.head, one.words < other.words)
            for conditions in lists
            for one, other in combinations(conditions.phrases.values(), 2)
        ]
        as_said = sum(is_as_said for _, _, is_as_said in said)
        by_key = sum(self._before[one, other] > 4 * self._before[other, one] for one, other, _ in said)
        self.follows_words = as_said >= min(by_key, _BY_RULE * len(said))

    def goes_before(self, key: str, other: str) -> bool | None:
        """By the rows' habit, if they have one."""
        ahead, behind = self._before[key, other], self._before[other, key]
        return None if ahead == behind else ahead > behind

    def have_met(self, key: str, other: str) -> bool:
        return self._before[key, other] + self._before[other, key] > 0

    def _learn_needs(self, parts: Mapping[Example, Parts]) -> None:
        self._needs: dict[str, set[str]] = {}
        counts: Counter[str] = Counter()
        for found in parts.values():
            keys = clause_keys(found)
            counts.update(keys)
            for key in keys:
                self._needs[key] = self._needs.get(key, keys) & keys
        self._rare = {key for key, count in counts.items() if count < _LEAST_TO_NEED}

    def is_complete(self, keys: set[str]) -> bool:
        """Whether clauses with these items keep together what the rows do, such as a join and what it is for."""
        return all(self._needs.get(key, keys) <= keys for key in keys - self._rare)


def clause_keys(parts: Parts) -> set[str]:
    return {key for conditions in parts.lists if conditions.is_clause for key in conditions.keys}


def _is_named(phrase: Phrase) -> bool:
    is_call = len(phrase.template) > 1 and (len(phrase.head) > 1 or phrase.head == "(")
    return phrase.is_name or (is_call and not phrase.is_constant)


def _may_stand_in(phrase: Phrase, host: Phrase) -> bool:
    """A predicate means the same anywhere. Anything else depends on its key and its tool."""
    is_at_home = (phrase.context, phrase.example.intents) == (host.context, host.example.intents)
    return phrase.is_name == host.is_name and (_is_named(phrase) or is_at_home)
