"""Writes once what conjuncts share: the ends and predicates of triples, a variable, or a query's conditions."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from mr_forms.rewrites.queries import subqueries
from mr_forms.rewrites.rewrite import Rewrite, Training
from mr_forms.rewrites.rules._descriptions import Describer, learn_binders
from mr_forms.rewrites.undoing.form_conjuncts import conjunctions, map_conjunctions
from mr_forms.rewrites.undoing.form_items import Items, flatten, word
from mr_forms.rewrites.undoing.form_queries import Query, conditions, map_queries, map_subqueries, requalify
from mr_forms.rewrites.undoing.form_structure import CLAUSES, GOALS, TRIPLES, Structure
from mr_forms.rewrites.undoing.undo_factor import Statement, is_superlative

_SUBJECTS, _PREDICATES, _OBJECTS = range(3)


class Factor(Rewrite):
    stage = 40

    @classmethod
    def suits(cls, structure: Structure) -> bool:
        return structure.family in (CLAUSES, GOALS, TRIPLES)

    def __init__(self, training: Training) -> None:
        super().__init__(training)
        self.family = self.syntax.structure.family
        if self.family == GOALS:
            self.learned = learn_binders((items for items, _ in training.rows), self.syntax)
        if self.family == TRIPLES:
            found = (parts for items, _ in training.rows for parts, _ in conjunctions(items, self.syntax))
            subjects = {statement[0] for parts in found for statement in parts if statement}
            self.remembered = {"subjects": dict.fromkeys(sorted(own for own in subjects if isinstance(own, str)), True)}

    def apply(self, items: Items, utterance: str) -> Items:
        if self.family == CLAUSES:
            return map_queries(items, _without_repeated_conditions)
        if self.family == TRIPLES:
            return map_conjunctions(items, self.syntax, lambda statements, _: self._grouped(statements))
        return Describer(items, self.learned["binders"], self.syntax).term(items)

    def _grouped(self, written: list[Items]) -> list[Items]:
        """Predicates that join the same two things go together, then objects, then subjects."""
        parts = [Statement.read(items) or items for items in written]
        parts = _merged(parts, _PREDICATES, lambda statement: True)
        parts = _merged(parts, _OBJECTS, lambda statement: True)
        parts = _merged(parts, _SUBJECTS, lambda statement: not self._describes_a_variable(statement))
        return [part.items() if isinstance(part, Statement) else part for part in parts]

    def _describes_a_variable(self, statement: Statement) -> bool:
        """An utterance gives each thing's class or attribute where it names the thing, so those are not merged."""
        is_variable = re.match(self.syntax.structure.variable, word(statement.subjects[0][0]))
        subjects = self.remembered["subjects"]
        return bool(is_variable) and not any(len(term) == 1 and term[0] in subjects for term in statement.objects)


def _merged(
    parts: Sequence[Statement | Items], side: int, may_merge: Callable[[Statement], bool]
) -> list[Statement | Items]:
    """Statements that differ only on one side become one, in the place of the first."""
    merged: list[Statement | Items] = []
    shared: dict[tuple[frozenset[Items], ...], list[Items]] = defaultdict(list)
    for part in parts:
        if not isinstance(part, Statement) or not may_merge(part):
            merged.append(part)
            continue
        members = shared[tuple([frozenset(terms) for other, terms in enumerate(part) if other != side])]
        if not members:
            merged.append(Statement._make([*part[:side], members, *part[side + 1 :]]))
        members += [term for term in part[side] if term not in members]
    return merged


def _without_repeated_conditions(query: Query) -> Query:
    """`size = (SELECT MAX(size) …)` becomes `size = MAX(size)`, if the subquery only repeats its query."""
    query = map_subqueries(query, _without_repeated_conditions)
    written = conditions(query.where)
    for index, condition in enumerate(written):
        inner = subqueries(query._replace(head=(), tables=(), where=condition[-1:], tail=()))
        if len(inner) != 1 or inner[0].tail or _loosely(condition[:-2]) != _loosely(inner[0].head[-1][1:-1]):
            continue
        short = (*condition[:-1], inner[0].head[1], ("(", *condition[:-2], ")"))
        others = [*written[:index], *written[index + 1 :]]
        is_repeat = Counter(map(_loosely, others)) == Counter(map(_loosely, conditions(inner[0].where)))
        if is_repeat and len(inner[0].head) == 3 and is_superlative(short):
            return query.with_conditions([*written[:index], short, *written[index + 1 :]])
    return query


def _loosely(items: Items | str) -> tuple[str, ...]:
    """The tokens, without the numbers by which a subquery's aliases differ from its query's."""
    tokens = flatten(requalify(tuple(items), lambda names: names[:-1]))
    return tuple([token.rstrip("0123456789") if token[0].isalpha() else token for token in tokens])


REWRITE = Factor
