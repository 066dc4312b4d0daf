"""Leaves out a conjunct that always comes with another, or that is in every form."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

from mr_forms.rewrites.rewrite import Rewrite, Training
from mr_forms.rewrites.undoing.form_conjuncts import conjunctions, map_conjunctions
from mr_forms.rewrites.undoing.form_items import Items, flatten
from mr_forms.rewrites.undoing.form_queries import PADDING, is_subquery
from mr_forms.rewrites.undoing.form_structure import CLAUSES, TRIPLES, Structure, Syntax
from mr_forms.rewrites.undoing.undo_factor import Statement
from mr_forms.rewrites.undoing.undo_implied import implications
from mr_forms.rewrites.undoing.undo_values import NUMERAL, values_in

# A parser cannot leave out what a rule puts back, so a rule needs many cases and next to no exceptions.
_LEAST_CASES = 10
_ALWAYS = 0.995
# A conjunct that is common anyway must come with the other more often than this chance explains.
_CHANCE = 0.001
_LONGEST = 32

_Pattern = tuple[str | int, ...]


class Implied(Rewrite):
    stage = 20

    @classmethod
    def suits(cls, structure: Structure) -> bool:
        return structure.has_conjunctions

    def __init__(self, training: Training) -> None:
        super().__init__(training)
        found = [entry for items, _ in training.rows for entry in conjunctions(items, self.syntax)]
        self.learned = {
            "outermost": _rules([parts for parts, is_outermost in found if is_outermost], self.syntax, True),
            "inner": _rules([parts for parts, is_outermost in found if not is_outermost], self.syntax, False),
        }

    def apply(self, items: Items, utterance: str) -> Items:
        return map_conjunctions(items, self.syntax, self._without_implied)

    def _without_implied(self, conjuncts: list[Items], is_outermost: bool) -> list[Items]:
        kept = list(conjuncts)
        if self.syntax.structure.family == CLAUSES:  # padding changes no meaning, so it needs no rule
            kept = [conjunct for conjunct in kept if conjunct != PADDING] or kept
        for cause, effect, _ in implications(conjuncts, is_outermost, self.learned, self.syntax):
            if effect in kept and effect != cause and (cause in kept or not cause) and len(kept) > 1:
                kept.remove(effect)
        return kept


class _Conjunct:
    def __init__(self, items: Items, syntax: Syntax) -> None:
        self.tokens = tokens = flatten(items)
        self.is_simple = len(tokens) <= _LONGEST and not any(map(is_subquery, items))
        self.variables = {tokens[index] for index, _ in syntax.variables(tokens)}
        places = {value.place for value in values_in([*tokens, "}"], syntax)}
        if syntax.structure.family == TRIPLES:  # a subject, or what a filter compares
            compared = (
                index for index, token in enumerate(tokens[:-1]) if token[0].isalnum() and tokens[index + 1] != "("
            )
            places |= {0} if Statement.read(items) else set(compared)
        terms = [token for index, token in enumerate(tokens) if index in places or token in self.variables]
        numbers = {term: number for number, term in enumerate(dict.fromkeys(terms))}
        self.pattern: _Pattern = tuple([numbers.get(token, token) for token in tokens])
        # That two conjuncts hold the same number is chance.
        self.terms = {term: number for term, number in numbers.items() if not NUMERAL.fullmatch(term)}

    def in_terms_of(self, cause: _Conjunct) -> _Pattern | None:
        if not self.variables <= cause.terms.keys() or not self.is_simple:
            return None
        return tuple([cause.terms.get(token, token) for token in self.tokens])


def _names_in(pattern: _Pattern) -> int:
    return sum(isinstance(part, str) and part[0].isalpha() and part.lower() != "filter" for part in pattern)


def _rules(lists: Sequence[list[Items]], syntax: Syntax, are_outermost: bool) -> dict[str, list[dict[str, Any]]]:
    """The rules, by the length of their `when`."""
    read = cache(lambda items: _Conjunct(items, syntax))
    causes: Counter[_Pattern] = Counter()
    places: dict[tuple[_Pattern, _Pattern], Counter[str]] = defaultdict(Counter)
    own_pattern: dict[tuple[_Pattern, _Pattern], _Pattern] = {}
    for parts, times in Counter(map(tuple, lists)).items():
        conjuncts = [read(part) for part in dict.fromkeys(parts)]
        for index, cause in [(-1, read(()))] * are_outermost + list(enumerate(conjuncts)):
            if not cause.is_simple:
                continue
            causes[cause.pattern] += times
            for other, effect in enumerate(conjuncts):
                if other != index and (then := effect.in_terms_of(cause)):
                    own_pattern[cause.pattern, then] = effect.pattern
                    seen = places[cause.pattern, then]
                    seen["after" if other > index else "before"] += times
                    seen["first"] += times * (other == 0)
                    seen["last"] += times * (other == len(conjuncts) - 1)

    def cases(rule: tuple[_Pattern, _Pattern]) -> int:
        return places[rule]["after"] + places[rule]["before"]

    def is_reliable(rule: tuple[_Pattern, _Pattern]) -> bool:
        usual = min(causes[own_pattern[rule]] / len(lists), 1)
        is_no_accident = usual >= _ALWAYS or usual ** cases(rule) < _CHANCE
        return is_no_accident and cases(rule) >= max(_LEAST_CASES, _ALWAYS * causes[rule[0]])

    reliable = list(filter(is_reliable, places))
    # Of two conjuncts that imply each other, the commoner one goes, or else the one with fewer names.
    reliable.sort(key=lambda rule: (-causes[own_pattern[rule]], _names_in(rule[1]), -cases(rule), repr(rule)))
    kept: set[_Pattern] = set()
    dropped: set[_Pattern] = set()
    rules: dict[str, list[dict[str, Any]]] = {}
    for when, then in reliable:
        shape = own_pattern[when, then]
        if when not in dropped and shape not in kept and shape != when:
            kept.add(when)
            dropped.add(shape)
            place = max(("first", "last", "after", "before"), key=places[when, then].__getitem__)
            rules.setdefault(str(len(when)), []).append({"when": list(when), "then": list(then), "place": place})
    return rules


REWRITE = Implied
