"""Names variables by first appearance, and drops the alias of a table that its query uses once."""

from __future__ import annotations

from mr_forms.rewrites.queries import outside_names, queries_in
from mr_forms.rewrites.rewrite import Rewrite
from mr_forms.rewrites.undoing.form_items import Items, flatten, nest
from mr_forms.rewrites.undoing.form_queries import Query, Table, tables_in
from mr_forms.rewrites.undoing.form_structure import CLAUSES, Structure, Syntax
from mr_forms.rewrites.undoing.undo_conventions import rename_tables


class Variables(Rewrite):
    stage = 60

    @classmethod
    def suits(cls, structure: Structure) -> bool:
        return structure.family == CLAUSES or bool(structure.variable)

    def apply(self, items: Items, utterance: str) -> Items:
        return without_own_names(items, self.syntax)


def without_own_names(items: Items, syntax: Syntax) -> Items:
    if syntax.structure.family != CLAUSES:
        return nest(syntax.renumber(flatten(items)), syntax.notation)
    everywhere = [table.source for query in queries_in(items) for table in tables_in(query.tables)]

    def alias_for(query: Query, table: Table, earlier: int) -> Items:
        stem = str(table.source).strip('`"')
        if sum(other.source == table.source for other in tables_in(query.tables)) > 1:
            return (query.keyword("as"), f"{stem}_{earlier + 1}")
        # Its bare name would hide the same table of the query around it.
        if everywhere.count(table.source) > 1 and outside_names(query):
            return (query.keyword("as"), f"{stem}_inner")
        return ()

    return rename_tables(items, alias_for)


REWRITE = Variables
