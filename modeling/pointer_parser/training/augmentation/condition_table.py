"""What the rows show of their conditions: which may come and go, and where a new one is said and written."""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import combinations

from mr_forms.notation import Notation
from pointer_parser.training.augmentation.conditions import ConditionList
from pointer_parser.training.augmentation.editing import Edit, Piece
from pointer_parser.training.augmentation.parts import Parts
from pointer_parser.training.augmentation.pool import Pool
from pointer_parser.training.augmentation.rows import AlignedRow, Phrase, Span
from pointer_parser.training.augmentation.variables import Token, variables_in

# If this share of the pairs of items are written in the order in which they are said, that is the rule.
_AS_SAID = 0.9
# Two keys have a fixed order if it is this many times as common as the other.
_FIXED_ORDER = 4
# A condition is taken to need another if this many rows have it, and none without the other.
_LEAST_TO_NEED = 3


class ConditionTable:
    def __init__(self, parts: Mapping[AlignedRow, Parts], notation: Notation) -> None:
        self._parts = parts
        # Each of these is by a list's context.
        donors: defaultdict[Hashable, list[Phrase]] = defaultdict(list)
        self._lengths: defaultdict[Hashable, set[int]] = defaultdict(set)
        self._repeated_keys: defaultdict[Hashable, set[str]] = defaultdict(set)
        self._separators: defaultdict[Hashable, list[Token]] = defaultdict(
            lambda: [] if notation.head == "after" else [","]
        )
        for row, own in parts.items():
            for found in own.lists:
                donors[found.context] += [each for each in found.phrases.values() if not row.cuts_value(each.words)]
                self._lengths[found.context].add(len(found.spans))
                self._repeated_keys[found.context] |= {key for key in found.keys if found.keys.count(key) > 1}
                if len(found.spans) > 1:
                    self._separators[found.context] = row.tokens[found.spans[0].end : found.spans[1].start]
        self._donors = {context: Pool(phrases) for context, phrases in donors.items()}

        lists = [found for own in parts.values() for found in own.lists]
        self._keys_by_table = {(found.table, key) for found in lists for key in found.keys}
        # How often one key is written before another.
        self._before = Counter(pair for found in lists for pair in combinations(found.keys, 2))
        self._is_written_as_said = self._follows_the_words(lists)
        self._needs = _needs([own.clause_keys for own in parts.values()])

    def removal(self, row: AlignedRow, conditions: ConditionList, rng: random.Random) -> tuple[Phrase, Edit] | None:
        """One of the list's conditions, and the edit that takes it out with a separator."""
        spans = conditions.spans
        # A call may lose any of its arguments, which teaches the parser not to invent one.
        shortest = 0 if conditions.is_keyed else min(self._lengths[conditions.context])
        if not conditions.phrases or len(spans) <= shortest:
            return None
        index, phrase = rng.choice(list(conditions.phrases.items()))
        if conditions.is_clause and not self._is_complete(self._parts[row].clause_keys - {phrase.head}):
            return None
        start, end = phrase.tokens
        if index:
            start = min(start, spans[index - 1].end)
        elif len(spans) > 1:
            end = spans[1].start
        return phrase, Edit(phrase.words, [Span(start, end)], Piece("", []))

    def draw_addition(self, row: AlignedRow, conditions: ConditionList, rng: random.Random) -> Phrase | None:
        """A condition from a list like this one, if the rows give no reason against adding it."""
        donor = self._donors[conditions.context].draw(rng)
        if not donor:
            return None
        key, keys = donor.head, conditions.keys
        if key in keys and key not in self._repeated_keys[conditions.context]:
            return None
        if (conditions.table, key) not in self._keys_by_table:
            return None
        has_subject = keys and not row.intents and 0 not in conditions.phrases
        if has_subject and not (self._before[keys[0], key] or self._before[key, keys[0]]):
            return None
        if conditions.is_clause and not self._is_complete(self._parts[row].clause_keys | {key}):
            return None
        end = conditions.spans[-1].end if conditions.spans else conditions.start
        present = variables_in(row.tokens[conditions.start : end])
        return donor if set(donor.shared_variables) <= set(present) else None

    def positions(self, donor: Phrase, conditions: ConditionList, within: Phrase) -> list[int]:
        """Where the donor's words may go: before the word that they stood before, or after a condition."""
        row, siblings = within.row, conditions.phrases.values()
        next_word = donor.row.word(donor.words.end)
        may_trail = not next_word.isalnum() or self._is_before_a_condition(donor)
        ends = {sibling.words.end for sibling in siblings} if may_trail else set()

        def fits(position: int) -> bool:
            is_as_before = row.word(position) == next_word or position in ends
            follows_a_word = row.word(position - 1)[-1].isalnum()
            is_inside_another = any(sibling.words.clashes(Span(position, position)) for sibling in siblings)
            return is_as_before and follows_a_word and not is_inside_another

        return list(filter(fits, range(within.words.start + 1, within.words.end + 1)))

    def insertion(self, row: AlignedRow, conditions: ConditionList, key: str, piece: Piece, position: int) -> Edit:
        """The edit that says the piece before the word at `position`, and writes it where the rows would."""
        separator = self._separators[conditions.context]
        if earlier := self._items_before(row, conditions, key, position):
            point, tokens = conditions.spans[earlier - 1].end, separator + piece.tokens
        else:
            point, tokens = conditions.start, piece.tokens + (separator if conditions.spans else [])
        return Edit(Span(position, position), [Span(point, point)], Piece(piece.text, tokens))

    def _is_before_a_condition(self, donor: Phrase) -> bool:
        own_list = next(found for found in self._parts[donor.row].lists if donor in found.phrases.values())
        return any(other.words.start == donor.words.end for other in own_list.phrases.values())

    def _items_before(self, row: AlignedRow, conditions: ConditionList, key: str, position: int) -> int:
        """How many of the list's items are written before a new one that is said at `position`."""
        count = 0
        for index, (span, other) in enumerate(zip(conditions.spans, conditions.keys, strict=True)):
            phrase = conditions.phrases.get(index)
            said = range(*phrase.words) if phrase else row.copied_words(range(*span))
            by_words = max(said) < position if said else None
            by_keys = self._goes_before(other, key)
            verdicts = [by_words, by_keys] if self._is_written_as_said else [by_keys, by_words]
            # With neither verdict, an item goes with the one before it.
            if next((verdict for verdict in verdicts if verdict is not None), count == index):
                count = index + 1
        return count

    def _goes_before(self, key: str, other: str) -> bool | None:
        """None if the rows have both orders as often."""
        ahead, behind = self._before[key, other], self._before[other, key]
        return None if ahead == behind else ahead > behind

    def _follows_the_words(self, lists: Iterable[ConditionList]) -> bool:
        """Whether the utterance explains the order of items at least as well as their keys do."""
        pairs = [pair for found in lists for pair in combinations(found.phrases.values(), 2)]
        as_said = sum(one.words < other.words for one, other in pairs)
        by_keys = sum(
            self._before[one.head, other.head] > _FIXED_ORDER * self._before[other.head, one.head]
            for one, other in pairs
        )
        return as_said >= min(by_keys, _AS_SAID * len(pairs))

    def _is_complete(self, keys: set[str]) -> bool:
        """Whether clauses with these items keep together what the rows do, such as a join and what it is for."""
        return all(self._needs[key] <= keys for key in keys & self._needs.keys())


def _needs(queries: Sequence[set[str]]) -> dict[str, set[str]]:
    """For each key that is common enough, the keys that every query with it has."""
    by_key = defaultdict(list)
    for keys in queries:
        for key in keys:
            by_key[key].append(keys)
    return {key: set.intersection(*own) for key, own in by_key.items() if len(own) >= _LEAST_TO_NEED}
