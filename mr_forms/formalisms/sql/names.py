"""What each table and column of a statement refers to, in terms that are free of aliases.

A table is known by its place in FROM, and a query's column by its place after SELECT. sqlglot's `qualify` does not
serve: with no schema it guesses, and takes the `b` in `SELECT a AS b FROM t WHERE b > 2` for `a`. Here an alias keeps
its name wherever that name might decide what another word means.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sqlglot import Dialect, exp
from sqlglot.dialects import MySQL, Postgres, SQLite
from sqlglot.errors import OptimizeError
from sqlglot.optimizer.scope import Scope, find_all_in_scope, traverse_scope

# The clauses that are worked out after the selected items, and so can use their names.
_LATE_CLAUSES = {"group", "having", "qualify", "order", "distinct", "windows", "sort", "cluster", "distribute"}
_HAVE_TABLES = (exp.Select, exp.Update, exp.Delete, exp.Insert)


class _Columns(NamedTuple):
    """The labels of a table's known columns, by name. One that is open may have others."""

    labels: dict[str, str]
    is_open: bool


class _Table(NamedTuple):
    source: exp.Expr
    name: str
    label: str
    columns: _Columns

    def column(self, name: str) -> str:
        known = self.columns.labels
        return f"{self.label} {known[name]}" if name in known else f"{self.label}: {name}"


class Names:
    """For a statement whose identifiers are normalised. Its findings are keyed by the `id` of a node."""

    def __init__(self, statement: exp.Expr, dialect: Dialect, quoted_strings: set[int]) -> None:
        self.dialect = dialect
        self.quoted_strings = quoted_strings
        # What identifiers stand for. A qualifier that adds nothing has an empty label.
        self.labels: dict[int, str] = {}
        # The columns that refer to a selected item of their own query, with its index.
        self.outputs: dict[int, int] = {}
        # The selected items that a later clause computes with.
        self.reused: set[int] = set()
        # The names that an alias must keep.
        self.needed: set[str] = set()
        self._tables: dict[int, list[_Table]] = {}
        scopes = self._scopes(statement)
        for scope in scopes:  # a scope comes after those that it selects from
            self._tables[id(scope.expression)] = list(self._tables_of(scope))
        for scope in scopes:
            for column in scope.find_all(exp.Column):
                self._resolve(column, scope)

    def _scopes(self, statement: exp.Expr) -> list[Scope]:
        if not isinstance(self.dialect, Postgres | MySQL):  # the others need no RECURSIVE
            for definitions in statement.find_all(exp.With):
                definitions.set("recursive", True)
        with suppress(OptimizeError):  # then every name stays as it is written
            scopes = [scope for scope in traverse_scope(statement) if not isinstance(scope.expression, exp.Table)]
            return [*scopes, Scope(statement)] if isinstance(statement, exp.DML) else scopes
        return []

    def _tables_of(self, scope: Scope) -> Iterator[_Table]:
        depth = sum(isinstance(outer.expression, _HAVE_TABLES) for outer in _outwards(scope))
        sources = [node for node in scope.walk() if _is_source(node)]
        for index, source in enumerate(sources):
            name, columns = source.alias_or_name, self._listed(source)
            if isinstance(source, exp.Table) and isinstance(source.this, exp.Anonymous):
                name = source.alias or exp.to_identifier(source.this.name.lower()).name
            elif isinstance(source, exp.Table) and not source.db and (common := scope.cte_sources.get(source.name)):
                definition = common.expression.find_ancestor(exp.CTE)
                if definition and definition.alias == source.name:
                    self.labels[id(source.this)] = _place_of(definition)
                    columns = columns or self._listed(definition) or self._result(definition.this)
            elif isinstance(source, exp.Subquery | exp.Lateral):
                columns = columns or self._result(source.this)
            yield _Table(source, name, f"table {depth}.{index}", columns or _Columns({}, is_open=True))

    @staticmethod
    def _listed(source: exp.Expr) -> _Columns | None:
        """The columns that an alias lists, as in `AS hut(name, beds)`."""
        labels = {name: f"#{index}" for index, name in enumerate(source.alias_column_names)}
        return _Columns(labels, is_open=False) if labels else None

    def _result(self, query: exp.Expr) -> _Columns:
        while isinstance(query, exp.Subquery | exp.SetOperation):
            query = query.this
        if not isinstance(query, exp.Select):
            return _Columns({}, is_open=True)
        labels: dict[str, str] = {}
        is_open = False
        for index, item in enumerate(query.expressions):
            if isinstance(item, exp.Star) or (isinstance(item, exp.Column) and item.is_star):
                for table in self._tables.get(id(query), []):
                    if item.text("table") in ("", table.name):
                        is_open |= table.columns.is_open
                        labels = {name: f"#{index} {table.column(name)}" for name in table.columns.labels} | labels
            elif name := _output_name(item):
                # A star before it may hold the same name, and shifts its place.
                labels.setdefault(name, f"#{index} after a star" if is_open else f"#{index}")
        return _Columns(labels, is_open)

    def _visible(self, scope: Scope) -> Iterator[list[_Table]]:
        """The tables of each query that it can see, nearest first. What a query selects from cannot see that query."""
        is_hidden = False
        for outer in _outwards(scope):
            if not is_hidden:
                yield self._tables.get(id(outer.expression), [])
            is_hidden = outer.is_derived_table or outer.is_cte

    def _resolve(self, column: exp.Column, scope: Scope) -> None:
        query = scope.expression
        if column.db:
            return
        if column.table:
            self._qualified(column, scope)
        elif isinstance(query, exp.SetOperation | exp.Subquery):
            label = self._result(query).labels.get(column.name, "")
            if label[1:].isdigit() and _is_sort_key(column, query):
                self.outputs[id(column)] = int(label[1:])
        else:
            items = query.expressions if isinstance(query, exp.Select) else []
            named = [index for index, item in enumerate(items) if _output_name(item) == column.name]
            # A name that AS gives wins over a column's own.
            index = min(named, key=lambda index: not isinstance(items[index], exp.Alias), default=None)
            if index is not None or column.this.meta.get("start") not in self.quoted_strings:
                self.labels[id(column.this)] = self._unqualified(column, scope)
            if index is not None:
                self._named_like_item(column, scope, index)

    def _qualified(self, column: exp.Column, scope: Scope) -> None:
        for distance, tables in enumerate(self._visible(scope)):
            named = [table for table in tables if table.name == column.table]
            if len(named) == 1 and column.is_star:
                self.labels[id(column.args["table"])] = named[0].label if distance or len(tables) > 1 else ""
            elif len(named) == 1:
                self.labels[id(column.args["table"])] = ""
                self.labels[id(column.this)] = named[0].column(column.name)
            if named:
                return

    def _unqualified(self, column: exp.Column, scope: Scope) -> str:
        """The nearest table that may have the column is taken to have it."""
        name, label = column.name, ""
        function = column.find_ancestor(exp.From, exp.Join, exp.Table, exp.UDTF)  # its arguments are not its columns
        for visible in self._visible(scope):
            tables = [table for table in visible if table.source is not function]
            having = [table for table in tables if name in table.columns.labels]
            possible = having or [table for table in tables if table.columns.is_open]
            is_row = not isinstance(self.dialect, SQLite) and any(table.name == name for table in tables)
            if (having and label) or len(having) > 1 or is_row:
                self.needed.add(name)
            if possible and not label:
                label = possible[0].column(name) if len(possible) == 1 else f"any table: {name}"
                if having:
                    break
        if not label:
            self.needed.add(name)
        return label or f"any table: {name}"

    def _named_like_item(self, column: exp.Column, scope: Scope, index: int) -> None:
        """Decide between a table's column and the selected item of the same name."""
        query, name = scope.expression, column.name
        item = query.expressions[index]
        if _is_sort_key(column, query):
            self.outputs[id(column)] = index
            return
        if not isinstance(item, exp.Alias):
            return
        clause: exp.Expr = column
        while clause.parent is not query and clause.parent:
            clause = clause.parent
        is_late, is_selected = clause.arg_key in _LATE_CLAUSES, clause.arg_key == "expressions"
        # An item can only build on those before it.
        can_see_item = not is_selected or index <= (clause.index or 0)
        earlier = query.expressions[: min(index, clause.index or 0) + 1] if is_selected else query.expressions
        is_column = any(name in table.columns.labels for table in self._tables[id(query)]) or any(
            other.name == name for part in earlier for other in find_all_in_scope(part, exp.Column)
        )
        if not isinstance(column.parent, exp.Predicate) and not is_column and not is_selected:
            self.reused.add(id(item))
        if is_late and not is_column and not _nests_aggregates(column, item):
            self.outputs[id(column)] = index
        elif is_late and not isinstance(self.dialect, SQLite | Postgres):
            # Here the alias may win over the column.
            if not column.find_ancestor(exp.AggFunc) and _output_name(item.this) != name:
                self.needed.add(name)
        elif not is_column and index > 0 and can_see_item and not item.find(exp.AggFunc):
            # The standard means a column, but if there is none, SQLite and others take the item.
            self.labels[id(column.this)] += f" or item {index}"


def _outwards(scope: Scope | None) -> Iterator[Scope]:
    while scope:
        yield scope
        scope = scope.parent


def _is_source(node: exp.Expr) -> bool:
    """Whether its query selects from it or changes it. Brackets around a join only group."""
    if isinstance(node, exp.Table):
        return not isinstance(node.parent, exp.Insert | exp.Schema | exp.Into | exp.JoinHint | exp.Lock)
    is_selected_from = isinstance(node.parent, exp.From | exp.Join) and node.arg_key == "this"
    is_grouping = isinstance(node, exp.Subquery) and not node.alias and isinstance(node.unnest(), exp.Table)
    return (is_selected_from and not is_grouping) or node.arg_key == "laterals"


def _place_of(definition: exp.Expr) -> str:
    depth, query = 0, definition.parent
    while query := query and query.parent:
        depth += bool(query.args.get("with_"))
    return f"with {depth}.{definition.index}"


def _output_name(item: exp.Expr) -> str:
    column = item.unnest() if isinstance(item, exp.Paren) else item
    return item.alias if isinstance(item, exp.Alias) else column.name if isinstance(column, exp.Column) else ""


def _is_sort_key(column: exp.Expr, query: exp.Expr) -> bool:
    node = column.parent
    while isinstance(node, exp.Paren | exp.Collate):
        node = node.parent
    return isinstance(node, exp.Ordered) and node.parent is query.args.get("order")


def _nests_aggregates(column: exp.Expr, item: exp.Expr) -> bool:
    """In `sum(n)`, n cannot be the name of another sum, unless the outer one is over a window."""
    outer = column.find_ancestor(exp.AggFunc, exp.Query)
    return isinstance(outer, exp.AggFunc) and not isinstance(outer.parent, exp.Window) and bool(item.find(exp.AggFunc))
