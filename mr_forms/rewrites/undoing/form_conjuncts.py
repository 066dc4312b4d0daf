"""Finding a form's conjunctions in its tokens, and changing their conjuncts."""

from __future__ import annotations

from collections.abc import Callable

from mr_forms.rewrites.undoing.form_items import Item, Items, flatten, join_with, split_at, word
from mr_forms.rewrites.undoing.form_queries import Query, conditions, conjoin, map_branches, map_queries, map_subqueries
from mr_forms.rewrites.undoing.form_structure import CLAUSES, GOALS, HOLE, TRIPLES, Syntax

# Takes a conjunction's conjuncts, and whether it is outermost. In clauses, that is a whole WHERE.
Change = Callable[[list[Items], bool], list[Items]]


def map_conjunctions(items: Items, syntax: Syntax, change: Change, afresh: bool = False) -> Items:
    """Change every conjunction, inner ones first. Only `afresh` does one that stays the same lose spare brackets."""
    if syntax.structure.family == CLAUSES:
        return map_queries(items, lambda query: _in_query(query, change, afresh))
    return _Walk(syntax, change).through(items, True)


def conjunctions(items: Items, syntax: Syntax) -> list[tuple[list[Items], bool]]:
    found: list[tuple[list[Items], bool]] = []

    def note(conjuncts: list[Items], is_outermost: bool) -> list[Items]:
        found.append((conjuncts, is_outermost))
        return conjuncts

    map_conjunctions(items, syntax, note)
    return found


def _in_query(query: Query, change: Change, afresh: bool) -> Query:
    def in_condition(items: Items, is_outermost: bool = False) -> Items:
        written = conditions(items)
        changed = change([map_branches(part, in_condition) for part in written], is_outermost)
        return items if changed == written and not afresh else conjoin(changed, query.keyword("and"))

    query = map_subqueries(query, lambda inner: _in_query(inner, change, afresh))
    return query._replace(where=in_condition(query.where, True)) if query.where else query


class _Walk:
    def __init__(self, syntax: Syntax, change: Change) -> None:
        self.structure, self.notation, self.change = syntax.structure, syntax.notation, change

    def through(self, items: Items, is_outermost: bool) -> Items:
        walked = list(items)
        for index, item in enumerate(items):
            if not isinstance(item, str):
                walked[index] = self.group(item, word(items[index - 1]) if index else "", is_outermost)
        return tuple(walked)

    def changed(self, conjuncts: list[Items], is_outermost: bool) -> list[Items]:
        return self.change([self.through(conjunct, False) for conjunct in conjuncts], is_outermost)

    def group(self, group: Items, before: str, is_outermost: bool) -> Items:
        opener, inside, closer = group[0], group[1:-1], group[-1]
        if not inside:
            return group
        if self.structure.family == TRIPLES:
            inside = self.triples(inside, is_outermost) if opener == "{" else self.through(inside, is_outermost)
        elif self.structure.family == GOALS:
            is_bare = opener == "(" and not (before[-1:].isalnum() or before[-1:] in ("_", "'"))
            has_goals = is_bare or (opener == "[" and HOLE in flatten(inside))
            inside = self.goals(inside, is_outermost) if has_goals else self.through(inside, is_outermost)
        elif self.notation.head == "after":
            inside = self.operands(inside, is_outermost)
        else:
            inside = self.arguments(inside, before, opener, is_outermost)
        return (opener, *inside, closer)

    def goals(self, items: Items, is_outermost: bool) -> Items:
        for operator in (";", "->"):
            if operator in items:
                return join_with([self.goals(part, False) for part in split_at(items, operator)], operator)
        if len(items) == 1:  # double brackets, as after a negation
            return self.through(items, is_outermost)
        return join_with(self.changed(split_at(items, ","), is_outermost), ",")

    def triples(self, items: Items, is_outermost: bool) -> Items:
        if word(items[0]) == "select":
            return self.through(items, False)
        written = [statement for part in split_at(items, ".") for statement in _apart_from_filters(part)]
        changed = self.changed(written, is_outermost)
        return items if changed == written else join_with(changed, ".") + (".",) * (items[-1] == ".")

    def operands(self, items: Items, is_outermost: bool) -> Items:
        name = word(items[0])
        if name not in self.structure.conjunctions and name.partition(":")[0] not in self.structure.conjunctions:
            return self.through(items, is_outermost)
        operands = self.changed([(operand,) for operand in items[1:]], is_outermost)
        return (items[0], *[item for operand in operands for item in operand])

    def arguments(self, items: Items, name: str, opener: Item, is_outermost: bool) -> Items:
        ending = (",",) * (items[-1] == ",")
        parts = split_at(items[: len(items) - len(ending)], ",")
        if opener == "{" or name in self.structure.conjunctions:
            first = 0
        else:
            first = next((index for index, part in enumerate(parts) if part[1:2] == ("=",)), len(parts))
        if first == len(parts):
            return self.through(items, is_outermost)
        positional = [self.through(part, False) for part in parts[:first]]
        return join_with(positional + self.changed(parts[first:], is_outermost), ",") + ending


def _apart_from_filters(statement: Items) -> list[Items]:
    """A filter needs no full stop before it."""
    starts = [index for index, item in enumerate(statement) if not index or word(item) == "filter"]
    return [statement[start:end] for start, end in zip(starts, [*starts[1:], len(statement)], strict=False)]
