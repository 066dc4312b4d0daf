"""SQL whose conditions also say what is asked for, so that unrelated queries do not pair."""

from __future__ import annotations

from collections.abc import Iterable

from mr_forms.formalisms.sql import Sql, is_query
from mr_forms.tree import Tree

_NOT_ITEMS = frozenset({"with", "from", "where", "having", "qualify", "limit", "offset"})


class StrictSql(Sql):
    name = "sql-strict"
    stricter = None

    def conditions(self, template: Tree) -> Iterable[str]:
        yield from super().conditions(template)
        for query in filter(is_query, template.walk()):
            for part in query.children:
                if part.children and part.label in ("group by", "order by"):
                    yield from (f"{part.label} {self.condition(item)}" for item in part.children)
                elif _is_selected(part):
                    yield f"select {self.condition(part.children[0] if part.label == 'as' and part.children else part)}"


def _is_selected(part: Tree) -> bool:
    return not is_query(part) and part.label != "distinct" and not (part.children and part.label in _NOT_ITEMS)


FORMALISM = StrictSql()
