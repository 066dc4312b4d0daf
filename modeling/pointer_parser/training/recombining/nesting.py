"""SQL's queries as phrases. One may be a whole question, or stand where a column is compared with a value."""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from pointer_parser.training.recombining.alignment import is_namesake
from pointer_parser.training.recombining.examples import Example, Span
from pointer_parser.training.recombining.operands import DISTINCT, Operand
from pointer_parser.training.recombining.phrases import Parts
from pointer_parser.training.recombining.stock import Pool
from pointer_parser.training.recombining.variables import Token

_LONGEST_OPENING, _LEAST_COLUMNS = 3, 3


class Nesting:
    def __init__(self, parts: Mapping[Example, Parts]) -> None:
        found = [operand for own in parts.values() for operand in own.operands]
        self._operands = [operand for operand in found if operand.column]
        self._operands += _without_openings([operand for operand in found if not operand.column])
        self.operands: defaultdict[Example, list[Operand]] = defaultdict(list)
        self._selected_for: defaultdict[str, set[str]] = defaultdict(set)
        self._operators: defaultdict[tuple[bool, str], Counter[str]] = defaultdict(Counter)
        self._keywords: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        for query in (operand for operand in self._operands if operand.selected and operand.column):
            self._keywords[query.selected][query.template[: _keywords(query.template)]] += 1
            self._selected_for[query.column].add(query.selected)
            for selected in (query.selected, ""):
                self._operators[query.is_narrow, selected][query.operator] += 1
        nestable = set(self._selected_for).union(*self._selected_for.values())
        for operand in self._operands:
            if operand.column or operand.selected in nestable:
                self.operands[operand.phrase.example].append(operand)
        questions = (operand.phrase for operand in self._operands if not operand.column)
        # The third word of an opening, as in "what is the".
        self.articles = {
            each.example.word(_LONGEST_OPENING - 1) for each in questions if each.words.start == _LONGEST_OPENING
        }
        self._pools: dict[tuple[str, bool], Pool[Operand]] = {}

    def _alike(self, column: str) -> set[str]:
        """The columns that name the same things, as far as the rows' subqueries show."""
        own = {column, *self._selected_for.get(column, ())}
        return own.union(*({other, *found} for other, found in self._selected_for.items() if own & {other, *found}))

    def stand_in(self, host: Operand, rng: random.Random) -> Operand | None:
        """A query for a value, a subquery for a whole question, and either a query or a value for a subquery."""
        is_value = bool(host.column and host.selected) and rng.random() < 0.5
        key = host.column, is_value
        if key not in self._pools:
            if is_value:
                fitting = [each for each in self._operands if each.column == host.column and not each.selected]
            elif host.column:
                alike = self._alike(host.column)
                fitting = [each for each in self._operands if each.selected in alike and each.restricts]
                fitting = list(filter(self._operator, fitting))
            else:
                fitting = [each for each in self._operands if each.selected and each.column]
            self._pools[key] = Pool(fitting)
        return self._pools[key].draw(rng)

    def _operator(self, donor: Operand) -> str:
        votes = self._operators.get((donor.is_narrow, donor.selected)) or self._operators.get((donor.is_narrow, ""))
        return donor.operator or (votes.most_common(1)[0][0] if votes else "")

    def placed(self, tokens: list[Token], donor: Operand, host: Operand) -> list[Token]:
        """The donor's tokens as the rows write them in such a place: with an operator, brackets or DISTINCT."""
        if not donor.selected:
            return [donor.operator, *tokens]
        if host.column and not donor.column:
            usual = self._keywords.get(donor.selected)
            keywords = usual.most_common(1)[0][0] if usual else donor.template[:1]
            tokens = [*keywords, *tokens[_keywords(donor.template) :]]
        return [self._operator(donor), "(", *tokens, ")"] if host.column else tokens


def _without_openings(questions: Sequence[Operand]) -> Iterator[Operand]:
    """Those that start with words such as "what is", which open questions about many columns and so mean nothing."""
    asked: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    symbols = {name for question in questions for name in question.selected.split(".")}
    openings = [_openings(question, symbols) for question in questions]
    for question, own in zip(questions, openings, strict=True):
        for opening in own:
            asked[opening][question.selected] += 1
    for question, own in zip(questions, openings, strict=True):
        empty = [opening for opening in own if _is_varied(asked[opening])]
        if empty:
            words = Span(len(empty[-1]), len(question.phrase.example.words))
            yield replace(question, phrase=replace(question.phrase, words=words))


def _openings(question: Operand, symbols: Collection[str]) -> list[tuple[str, ...]]:
    """Its first word, its first two and so on, up to one that is copied or is named after a symbol."""
    example = question.phrase.example
    copied = example.copied_words(example.copies)

    def is_idle(index: int) -> bool:
        return index not in copied and not any(is_namesake(example.word(index), name) for name in symbols)

    idle = [example.word(index) for index in takewhile(is_idle, range(min(len(example.words) - 1, _LONGEST_OPENING)))]
    return [tuple(idle[: length + 1]) for length in range(len(idle))]


def _is_varied(selected: Counter[str]) -> bool:
    return len(selected) >= _LEAST_COLUMNS and 2 * max(selected.values()) <= selected.total()


def _keywords(template: Sequence[str]) -> int:
    """How many tokens stand before what a query selects."""
    return 1 + (template[1].lower() == DISTINCT)
