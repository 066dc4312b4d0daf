"""Writing a restored form as the training forms are written: the order of conjuncts, and the names of variables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from mr_forms.rewrites.undoing.form_conjuncts import map_conjunctions
from mr_forms.rewrites.undoing.form_items import Item, Items, flatten, nest
from mr_forms.rewrites.undoing.form_queries import Query, Table, map_queries, map_subqueries, requalify, tables_in
from mr_forms.rewrites.undoing.form_structure import Syntax


def first_name(conjunct: Items) -> str:
    return next((token for token in flatten(conjunct) if token != "("), "")


def sort_conjuncts(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    """By the `ranks` of their first names, or without those by their text."""
    ranks = data["ranks"]

    def key(conjunct: Items) -> Any:
        return ranks.get(first_name(conjunct), len(ranks)) if ranks else syntax.join(flatten(conjunct))

    return map_conjunctions(items, syntax, lambda conjuncts, _: sorted(conjuncts, key=key))


def number_variables(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    return nest(syntax.renumber(flatten(items)), syntax.notation)


def rename_tables(items: Items, alias_for: Callable[[Query, Table, int], Items]) -> Items:
    """Write `alias_for` each table after it, which also learns how often its query has used the table before."""

    def rename(query: Query, around: Mapping[str, str]) -> Query:
        names, counts = dict(around), Counter[Item]()
        clause: list[Item] = []
        end = 0
        for table in tables_in(query.tables):
            if isinstance(table.source, str):
                alias = alias_for(query, table, counts[table.source])
                counts[table.source] += 1
                names[table.known_as] = str(alias[-1]) if alias else table.source
                clause += [*query.tables[end : table.start + 1], *alias]
                end = table.end
            else:
                names.pop(table.known_as, None)

        def qualifier(written: tuple[str, ...]) -> tuple[str, ...]:
            # Without FROM, a query's qualifiers are tables that are still to be joined.
            is_known = len(written) == 1 and query.tables
            return (names.get(written[0].lower(), written[0]),) if is_known else written

        query = query._replace(tables=(*clause, *query.tables[end:]))
        return map_subqueries(
            Query(*[requalify(part, qualifier) for part in query]), lambda inner: rename(inner, names)
        )

    return map_queries(items, lambda query: rename(query, {}))


def name_tables(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    """A table without an alias gets the one that `aliases` has for it, unless that name is in use."""
    tokens = flatten(items)
    taken = {token.lower() for before, token in zip(["", *tokens], tokens, strict=False) if before != "."}
    owners: dict[str, str] = {}

    def alias_for(query: Query, table: Table, earlier: int) -> Items:
        source = str(table.source).lower()
        usual = data["aliases"].get(source)
        is_due = usual and not table.alias and (data["when_alone"] or len([*tables_in(query.tables)]) > 1)
        if is_due and usual[-1].lower() not in taken and owners.setdefault(usual[-1].lower(), source) == source:
            return tuple(usual)
        return query.tables[table.start + 1 : table.end]

    return rename_tables(items, alias_for)


def alias_tables(items: Items, data: Mapping[str, Any], syntax: Syntax) -> Items:
    """An alias is a `prefix` or the table's name, an `infix`, and a number that is counted from `first`."""
    counts: Counter[str] = Counter()

    def alias_for(query: Query, table: Table, earlier: int) -> Items:
        stem = data["prefix"] or str(table.source).strip('`"') + data["infix"]
        number = data["first"] + (earlier if data["per_query"] else counts[stem])
        counts[stem] += 1
        return (*[query.keyword("as")] * data["as"], f"{stem}{number}")

    return rename_tables(items, alias_for)
