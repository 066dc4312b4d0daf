"""The rows' phrases, by where they fit."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Hashable, Iterable

from pointer_parser.training.augmentation.pool import Pool
from pointer_parser.training.augmentation.rows import Phrase
from pointer_parser.training.augmentation.wording import Wording


class PhraseTable:
    def __init__(self, phrases: Iterable[Phrase], wording: Wording) -> None:
        self._wording = wording
        # A dictionary for a set, since its order must not change from run to run.
        self._heads_by_context: defaultdict[Hashable, dict[str, None]] = defaultdict(dict)
        self._by_head: defaultdict[str, list[Phrase]] = defaultdict(list)
        values: defaultdict[Hashable, dict[str, Phrase]] = defaultdict(dict)
        for phrase in phrases:
            self._heads_by_context[phrase.context][phrase.head] = None
            self._by_head[phrase.head].append(phrase)
            if phrase.is_value:
                said = phrase.row.words.spell(range(*phrase.words))
                values[phrase.context, phrase.head][said] = phrase
        self._values = {place: list(by_words.values()) for place, by_words in values.items()}
        self._pools: dict[Hashable, Pool[Phrase]] = {}

    def values_like(self, value: Phrase) -> list[Phrase]:
        """One phrase for each value of its kind that has stood where it stands."""
        return self._values[value.context, value.head]

    def analogue(self, phrase: Phrase, rng: random.Random) -> Phrase:
        """Another phrase with its head. What may stand in for that one may well stand in for this."""
        if _is_predicate(phrase) and not phrase.row.intents:
            return rng.choice(self._by_head[phrase.head])
        return phrase

    def stand_ins(self, host: Phrase) -> Pool[Phrase]:
        """The phrases whose head has stood where this one stands."""
        place = host.context, host.row.intents
        if place not in self._pools:
            found = [phrase for head in self._heads_by_context[host.context] for phrase in self._by_head[head]]
            fitting = [phrase for phrase in found if _may_stand_in(phrase, host)]
            self._pools[place] = Pool(filter(self._wording.is_movable, fitting))
        return self._pools[place]


def _is_predicate(phrase: Phrase) -> bool:
    """Whether it is a predicate's name, or a predicate with its arguments."""
    has_name = len(phrase.head) > 1 or phrase.head == "("
    is_call = has_name and len(phrase.template) > 1 and not phrase.is_constant
    return phrase.is_name or is_call


def _may_stand_in(phrase: Phrase, host: Phrase) -> bool:
    """A predicate means the same anywhere. Anything else depends on its key and its tool."""
    is_at_home = (phrase.context, phrase.row.intents) == (host.context, host.row.intents)
    return phrase.is_name == host.is_name and (_is_predicate(phrase) or is_at_home)
