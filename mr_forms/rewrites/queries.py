"""Looking through all the queries of a SQL statement."""

from __future__ import annotations

from mr_forms.rewrites.undoing.form_items import Items
from mr_forms.rewrites.undoing.form_queries import Query, map_queries, map_subqueries, references, tables_in


def subqueries(query: Query) -> list[Query]:
    """Those directly inside it."""
    found: list[Query] = []
    map_subqueries(query, lambda inner: _noted(inner, found))
    return found


def queries_in(items: Items) -> list[Query]:
    found: list[Query] = []
    map_queries(items, lambda query: _noted(query, found))
    for query in found:
        found += subqueries(query)
    return found


def _noted(query: Query, found: list[Query]) -> Query:
    found.append(query)
    return query


def outside_names(query: Query) -> set[str]:
    """The tables and aliases of the queries around it that it, or a query inside it, refers to."""
    own = {name[-1].lower() for part in query for name in references(part)} if query.tables else set()
    return own.union(*map(outside_names, subqueries(query))) - {table.known_as for table in tables_in(query.tables)}
