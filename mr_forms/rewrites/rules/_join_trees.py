"""Reading how a query joins its tables."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from mr_forms.rewrites.queries import outside_names, subqueries
from mr_forms.rewrites.undoing.form_items import Items, word
from mr_forms.rewrites.undoing.form_queries import Query, conditions, conjoin, map_branches, references, tables_in
from mr_forms.rewrites.undoing.undo_joins import Step

_INNER = ([","], ["join"], ["inner", "join"])


class Link(NamedTuple):
    """How a table is joined to the one before it on its route."""

    parent: str
    step: Step
    condition: Items


class Joins:
    """A query's inner joins. Tables are known by their aliases, in lower case."""

    def __init__(self, query: Query, tables: dict[str, str], written: list[Items], keyword: list[str]) -> None:
        self.query, self.tables, self.conditions, self.keyword = query, tables, written, keyword

    @classmethod
    def read(cls, query: Query, recase: Callable[[str], str]) -> Joins | None:
        """None unless the query has only plain tables and inner joins, and stands apart from the queries around it."""
        listed = list(tables_in(query.tables))
        tables = {table.known_as: recase(table.source) for table in listed if isinstance(table.source, str)}
        if not listed or listed[0].start or len(tables) < len(listed):
            return None
        if outside_names(query) or any(map(outside_names, subqueries(query))):
            return None
        tests: list[Items] = []
        keyword: list[str] = []
        for table, following in zip(listed, [*listed[1:], None], strict=True):
            between = query.tables[table.end : following.start if following else None]
            if following:
                words = [word(item) for item in between]
                keyword = words[-2:] if words[-2:] in _INNER else words[-1:]
                between = between[: -len(keyword)]
            if between and (word(between[0]) != "on" or not all(map(is_join, conditions(between[1:])))):
                return None
            tests += conditions(between[1:])
        return cls(query, tables, tests + conditions(query.where), keyword if keyword != [","] else [])

    def tree(self, root: str, recase: Callable[[str], str]) -> dict[str, Link] | None:
        """The link to each other table, parents first. None if some table is not joined."""
        joins = [condition for condition in _at_any_depth(self.conditions) if is_join(condition)]
        links: dict[str, Link] = {}
        reached = [root]
        for near in reached:
            for join in joins:
                for own, other in [(join[:3], join[4:]), (join[4:], join[:3])]:
                    if word(own[0]) == near and (far := word(other[0])) not in reached:
                        step = (self.tables[near], recase(str(own[2])), self.tables[far], recase(str(other[2])))
                        links[far] = Link(near, step, join)
                        reached.append(far)
        return links if len(reached) == len(self.tables) else None

    def without(self, links: dict[str, Link]) -> Query:
        """The query without its FROM and these join conditions."""
        dropped = {link.condition for link in links.values()}

        def remaining(parts: list[Items]) -> list[Items]:
            return [map_branches(part, in_branch) for part in parts if part not in dropped]

        def in_branch(branch: Items) -> Items:
            return conjoin(remaining(conditions(branch)), self.query.keyword("and")) or branch

        return self.query._replace(tables=()).with_conditions(remaining(self.conditions))


def named_in(query: Query) -> list[str]:
    """The tables whose columns the query uses, by first use."""
    return list(dict.fromkeys(name[-1].lower() for part in query for name in references(part)))


def ancestry(table: str, links: dict[str, Link]) -> list[str]:
    """The tables on the route to this one, without the first."""
    return [*ancestry(links[table].parent, links), table] if table in links else []


def is_join(condition: Items) -> bool:
    return len(condition) == 7 and condition[1::2] == (".", "=", ".") and word(condition[0]) != word(condition[4])


def _at_any_depth(parts: list[Items]) -> Iterator[Items]:
    branches: list[Items] = []

    def note(branch: Items) -> Items:
        branches.append(branch)
        return branch

    for part in parts:
        yield part
        map_branches(part, note)
    for branch in branches:
        yield from _at_any_depth(conditions(branch))
