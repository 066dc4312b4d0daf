"""Putting back a query's tables and join conditions.

A column is written `table.column`, or `role.table.column` if several routes lead to its table: the role is a column on
the route. `table_2` is a second use of a route. Routes start at the one table in FROM, or else at the first one named.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mr_forms.rewrites.undoing.form_items import Item, Items, RestoreError, join_with
from mr_forms.rewrites.undoing.form_queries import (
    PADDING,
    Query,
    conditions,
    conjoin,
    map_branches,
    map_queries,
    map_subqueries,
    references,
    requalify,
    tables_in,
)
from mr_forms.rewrites.undoing.form_structure import Syntax

# From one table to the next: a table and its column, then the next table and its column.
Step = tuple[str, str, str, str]
# One use of a table: the steps from the first table, each with its copy's number.
Route = tuple[tuple[Step, int], ...]


def undo_joins(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    def restore(query: Query, around: frozenset[str]) -> Query:
        listed = list(tables_in(query.tables))
        known = around | {table.known_as for table in listed}
        qualifiers = [name for part in (query.head, query.where, query.tail) for name in references(part)]
        has_root = len(query.tables) == 1 and query.tables[0] in data["steps"]
        if qualifiers and not query.tables:
            query = Joining(data, qualifiers[0][-1], qualifiers).write(query)
        elif has_root and any(name[-1].lower() not in known for name in qualifiers):
            query = Joining(data, str(query.tables[0]), qualifiers).write(query)
        return map_subqueries(query, lambda inner: restore(inner, known))

    return map_queries(items, lambda query: restore(query, frozenset()))


def find_route(data: Mapping[str, Any], root: str, qualifier: Sequence[str]) -> Route:
    *role, table = qualifier
    copy = 1
    stem, _, number = table.rpartition("_")
    if table not in data["steps"] and stem in data["steps"] and number.isdecimal() and len(number) < 4:
        table, copy = stem, int(number)
    label = ".".join([*role, table])
    if label == root and copy == 1:
        return ()
    if root not in data["steps"]:
        raise RestoreError(f"no table is called {root}")
    for start, steps in _nearest_first(data, root):
        known = data["routes"].get(start, {}).get(label) if role or not steps else None
        if known or (steps and label == start):
            fork = len(steps) + known["fork"] if known else 0
            steps += map(tuple, known["steps"] if known else ())
            return tuple([(step, copy if index >= fork else 1) for index, step in enumerate(steps)])
    raise RestoreError(f"no join leads from {root} to {label}")


def _nearest_first(data: Mapping[str, Any], root: str) -> Iterator[tuple[str, list[Step]]]:
    waiting: deque[tuple[str, list[Step]]] = deque([(root, [])])
    seen = {root}
    while waiting:
        table, steps = waiting.popleft()
        yield table, steps
        for column, other, other_column, _ in data["steps"][table]:
            if other not in seen:
                seen.add(other)
                waiting.append((other, [*steps, (table, column, other, other_column)]))


class Joining:
    """The tables that one query needs, each under a name of its own."""

    def __init__(self, data: Mapping[str, Any], root: str, qualifiers: Sequence[tuple[str, ...]]) -> None:
        self.data, self.root = data, root
        self.routes = {name: find_route(data, root, name) for name in dict.fromkeys(qualifiers)}
        self.used = list(dict.fromkeys([(), *(start for route in self.routes.values() for start in _starts(route))]))
        totals, counts = Counter(map(self.table, self.used)), Counter[str]()
        self.names: dict[Route, str] = {}
        for route in self.used:
            table = self.table(route)
            counts[table] += 1
            stem = table.strip('`"')
            self.names[route] = table if totals[table] == 1 else f"{stem}_{counts[table]}"

    def table(self, route: Route) -> str:
        return route[-1][0][2] if route else self.root

    def in_order(self) -> list[Route]:
        """The tables in the order in which the training forms list them."""
        order = self.data["order"]
        if order == "name":
            return sorted(self.used, key=self.table)
        if order == "use":
            return self.used
        return sorted(self.used, key=lambda route: order.get(self.table(route), len(order)))

    def write(self, query: Query) -> Query:
        routes = self.in_order()
        if self.data["join"]:
            query = query._replace(tables=self._joined(routes, query))
        else:
            query = query._replace(tables=join_with([self._listed(route, query) for route in routes], ","))
            query = query.with_conditions(self._with_joins(query)) if len(routes) > 1 else query
        head, where, tail = (requalify(part, self._qualifier) for part in (query.head, query.where, query.tail))
        return Query(head, query.tables, where, tail)

    def _qualifier(self, written: tuple[str, ...]) -> tuple[str, ...]:
        # Those of the join conditions are marked, as they have their final names already.
        return (self.names[self._route(written)],) if written[0] else written[1:]

    def _route(self, qualifier: tuple[str, ...]) -> Route:
        if qualifier not in self.routes:
            raise RestoreError(f"no table is called {qualifier[-1]}")
        return self.routes[qualifier]

    def _listed(self, route: Route, query: Query) -> Items:
        table, name = self.table(route), self.names[route]
        return (table,) if name == table else (table, query.keyword("as"), name)

    def _condition(self, route: Route, mark: Items = ("", ".")) -> Items:
        table, column, other, other_column = route[-1][0]
        near = (*mark, self.names[route[:-1]], ".", column)
        far = (*mark, self.names[route], ".", other_column)
        is_turned = [column, other, other_column, True] in self.data["steps"][table]
        return (*far, "=", *near) if is_turned else (*near, "=", *far)

    def _joined(self, routes: list[Route], query: Query) -> Items:
        """Each join condition follows the later of its two tables."""
        clause: list[Item] = [*self._listed(routes[0], query)]
        for count, route in enumerate(routes[1:], 1):
            earlier = routes[:count]
            ends = [route] * (bool(route) and route[:-1] in earlier) + [r for r in earlier if r and r[:-1] == route]
            clause += [*map(query.keyword, self.data["join"]), *self._listed(route, query)]
            if ends:
                tests = [self._condition(end, mark=()) for end in ends]
                clause += [query.keyword("on"), *join_with(tests, query.keyword("and"))]
        return tuple(clause)

    def _uses(self, items: Items) -> Counter[Route]:
        return Counter([start for name in references(items) for start in _starts(self._route(name))])

    def _with_joins(self, query: Query) -> list[Items]:
        written = conditions(query.where)
        if self.data["place"] != "use":
            joins = [self._condition(route) for route in self.used[1:]]
            index = len(written) if self.data["place"] == "last" else int(written[:1] == [PADDING])
            return [*written[:index], *joins, *written[index:]]
        totals = self._uses((*query.head, *query.where, *query.tail))
        waiting = dict.fromkeys(self.used[1:])

        def joins_for(routes: Sequence[Route]) -> list[Items]:
            wanted = [route for route in routes if route in waiting]
            for route in wanted:
                del waiting[route]
            return [self._condition(route) for route in wanted]

        def place(parts: list[Items], is_ours: Counter[Route]) -> list[Items]:
            """Join just before the first use. What only one operand of an OR uses is joined in there."""
            placed: list[Items] = []
            for part in parts:
                needed = [route for route in self._uses(part) if is_ours[route] == totals[route]]
                part = map_branches(part, in_branch)
                placed += [*joins_for(needed), part]
            return placed

        def in_branch(branch: Items) -> Items:
            parts = conditions(branch)
            placed = place(parts, self._uses(branch))
            return branch if placed == parts else conjoin(placed, query.keyword("and"))

        placed = place(written, totals)
        return placed + joins_for(self.used[1:])


def _starts(route: Route) -> list[Route]:
    """The routes to each table on the way, and to the last."""
    return [route[:length] for length in range(1, len(route) + 1)]
