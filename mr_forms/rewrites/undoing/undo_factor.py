"""Writing out again what conjuncts share."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

from mr_forms.rewrites.undoing.form_conjuncts import map_conjunctions
from mr_forms.rewrites.undoing.form_items import Item, Items, RestoreError, flatten, join_with, refuse_if_long, word
from mr_forms.rewrites.undoing.form_queries import Query, conditions, map_queries, map_subqueries
from mr_forms.rewrites.undoing.form_structure import GOALS, TRIPLES, Syntax
from mr_forms.rewrites.undoing.undo_descriptions import Lifter

AMPERSAND = "&"
AGGREGATES = frozenset({"max", "min", "avg", "sum"})
# A term or a path goes on after the first of these, and with the second.
_GOES_ON_AFTER = frozenset({"/", "|", "^", "^^", "!"})
_GOES_ON_WITH = frozenset({"/", "|", "^^", "?", "*", "+"})
_NO_SUBJECTS = frozenset({"filter", "optional", "minus", "graph", "service", "bind", "values"})


def undo_factor(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    if syntax.structure.family == TRIPLES:
        return map_conjunctions(items, syntax, _multiply_out)
    if syntax.structure.family == GOALS:
        return Lifter(items, data, syntax).term(items)
    return map_queries(items, write_subqueries)


class Statement(NamedTuple):
    """`M1 & M2 wrote & directed ?x` stands for every triple of a subject, a predicate and an object."""

    subjects: list[Items]
    predicates: list[Items]
    objects: list[Items]

    @classmethod
    def read(cls, items: Items) -> Statement | None:
        if not items or word(items[0]) in _NO_SUBJECTS or "," in items or ";" in items:
            return None
        lists: list[list[Items]] = []
        before: Item = ""
        for item in items:
            if not isinstance(item, str) and item[0] != "(":
                return None
            if item == AMPERSAND:
                if before in ("", AMPERSAND):
                    return None
            elif before == AMPERSAND:
                lists[-1].append((item,))
            elif lists and (before in _GOES_ON_AFTER or item in _GOES_ON_WITH or item[0] == "@"):
                lists[-1][-1] += (item,)
            else:
                lists.append([(item,)])
            before = item
        return cls(*lists) if len(lists) == 3 and before != AMPERSAND else None

    def items(self) -> Items:
        return tuple([item for parts in self for item in join_with(parts, AMPERSAND)])

    def triples(self) -> list[Items]:
        refuse_if_long(len(self.subjects) * len(self.predicates) * len(self.objects) * 4)
        return [subject + predicate + target for subject, predicate, target in product(*self)]


def _multiply_out(statements: list[Items], is_outermost: bool) -> list[Items]:
    triples: list[Items] = []
    for written in statements:
        if AMPERSAND not in written:
            triples.append(written)
        elif statement := Statement.read(written):
            triples += statement.triples()
            refuse_if_long(len(triples) * 4)
        else:
            raise RestoreError(f"a statement with '{AMPERSAND}' needs subjects, predicates and objects")
    return triples


def is_superlative(condition: Items) -> bool:
    """Whether it compares with an aggregate, which SQL itself does not allow in WHERE."""
    if len(condition) < 4 or word(condition[-2]) not in AGGREGATES or isinstance(condition[-1], str):
        return False
    return "," not in condition[-1]


def write_subqueries(query: Query) -> Query:
    """`size = MAX(size)` compares with the largest size among the rows that meet the query's other conditions."""
    query = map_subqueries(query, write_subqueries)
    if AGGREGATES.isdisjoint(map(word, flatten(query.where))):
        return query
    written = conditions(query.where)
    others = [condition for condition in written if not is_superlative(condition)]
    if len(others) == len(written):
        return query
    refuse_if_long(len(flatten(query.items())) * (1 + len(written) - len(others)))

    def spelled_out(condition: Items) -> Items:
        inner = Query((query.head[0], *condition[-2:]), query.tables, (), ()).with_conditions(others)
        return (*condition[:-2], ("(", *inner.items(), ")"))

    return query.with_conditions([spelled_out(part) if is_superlative(part) else part for part in written])
