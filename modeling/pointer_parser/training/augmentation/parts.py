"""Taking rows apart into what can be moved: phrases, and lists of conditions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pointer_parser.training.augmentation.alignment import Aligner, Alignment
from pointer_parser.training.augmentation.conditions import ConditionList, read_conditions
from pointer_parser.training.augmentation.outline import Element, Item, ItemList, lists_in
from pointer_parser.training.augmentation.phrases import PhraseFinder
from pointer_parser.training.augmentation.positional import constant_in
from pointer_parser.training.augmentation.rows import AlignedRow, ListName, Phrase, Span

# A word that leads into a phrase in this share of its uses, such as "in" or "the", comes and goes with it.
_LEADING_SHARE = 0.4


@dataclass
class Parts:
    phrases: list[Phrase] = field(default_factory=list)
    lists: list[ConditionList] = field(default_factory=list)

    @property
    def clause_keys(self) -> set[str]:
        """The keys of all the items in a query's clauses."""
        return {key for conditions in self.lists if conditions.is_clause for key in conditions.keys}


def find_parts(rows: Sequence[AlignedRow]) -> tuple[dict[AlignedRow, Parts], set[str]]:
    """Each row's parts, and the function words, which lead into phrases and say nothing."""
    aligner = Aligner([row.pair for row in rows])
    varying = _lists_of_varying_length(rows)
    parts = {row: _parts_of(row, aligner.align(index), varying) for index, row in enumerate(rows)}
    leading = _leading_words(parts)
    for conditions in (conditions for own in parts.values() for conditions in own.lists):
        conditions.phrases = {index: _with_lead(phrase, leading) for index, phrase in conditions.phrases.items()}
    return parts, leading - aligner.content_words


def _lists_of_varying_length(rows: Sequence[AlignedRow]) -> set[ListName]:
    lengths = defaultdict(set)
    for row in rows:
        for found, _, holder in lists_in(row.outline):
            if not found.is_positional:
                lengths[row.list_name(found, holder)].add(len(found.items))
    return {name for name, seen in lengths.items() if len(seen) > 1}


def _parts_of(row: AlignedRow, alignment: Alignment, varying: Container[ListName]) -> Parts:
    parts, finder = Parts(), PhraseFinder(row, alignment)
    for found, bracket, holder in _lists_outside_constants(row):
        name = row.list_name(found, holder)
        varies = name in varying or any(map(row.is_keyed, found.items))
        if varies or found.is_clause:
            parts.lists.append(read_conditions(row, alignment, found, bracket, name, name in varying))
        is_whole_form = not (holder or found.is_clause) and sum(map(len, found.items)) <= 1
        if not is_whole_form:
            parts.phrases += finder.phrases_in(found, name, varies)
        if holder and not (row.intents or found.is_positional):
            parts.phrases += finder.name_of(found, bracket)
    return parts


def _lists_outside_constants(row: AlignedRow) -> Iterator[tuple[ItemList, Element, Item | None]]:
    """A function's constant argument is moved whole, or not at all."""
    constants: list[Element] = []
    for found, bracket, holder in lists_in(row.outline):
        if any(constant.start <= bracket.start < constant.end for constant in constants):
            continue
        if found.is_positional:
            constants += [argument for argument, *_ in found.items if constant_in(row, argument)]
        yield found, bracket, holder


def _leading_words(parts: Mapping[AlignedRow, Parts]) -> set[str]:
    uses: Counter[str] = Counter()
    leads: Counter[str] = Counter()
    for row, own in parts.items():
        phrases = own.phrases + [phrase for conditions in own.lists for phrase in conditions.phrases.values()]
        in_values = {index for phrase in phrases if phrase.is_value for index in range(*phrase.words)}
        starts = {phrase.words.start for phrase in phrases}
        for index in set(range(len(row.words))) - in_values:
            uses[row.word(index)] += 1
            # The first word asks or commands, and is no part of what follows.
            leads[row.word(index)] += index > 0 and index + 1 in starts and index not in starts
    return {word for word, count in leads.items() if count > 1 and count >= _LEADING_SHARE * uses[word]}


def _with_lead(phrase: Phrase, leading: Container[str]) -> Phrase:
    """With the leading word before it, if it has one. Where the form copies that word too, with its token."""
    row, before = phrase.row, phrase.words.start - 1
    copied = row.copied_words(row.copies)
    # A phrase that starts with a word of its own has its lead already.
    if before < 1 or row.word(before) not in leading or phrase.words.start not in copied:
        return phrase
    longer = replace(phrase, words=Span(before, phrase.words.end))
    token_before = phrase.tokens.start - 1
    if len(copied) == len(row.words) and row.copies.get(token_before) == [before]:
        return replace(longer, tokens=Span(token_before, phrase.tokens.end))
    return phrase if before in copied else longer
