"""What each name in a statement refers to, in terms that are free of aliases.

A table is known by its place in FROM, and a column of a query by its place after SELECT. There is no schema, so an
alias keeps its name wherever that name might decide what another word means.
"""

from __future__ import annotations

import string
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from sqlglot import Dialect, exp
from sqlglot.dialects import MySQL, Postgres, SQLite
from sqlglot.dialects.dialect import NormalizationStrategy

_STATEMENTS = (exp.Query, exp.Insert, exp.Update, exp.Delete)
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
# The clauses that are worked out after the selected items, and so can use their names.
_LATE_CLAUSES = frozenset(
    {"group", "having", "qualify", "order", "distinct", "windows", "sort", "cluster", "distribute"}
)


@dataclass
class _Columns:
    """The labels of a table's known columns, by name. One that is `open` may have others."""

    labels: dict[str, str] = field(default_factory=dict)
    is_open: bool = True


@dataclass
class _Table:
    label: str
    name: str
    columns: _Columns


@dataclass
class _Scope:
    outer: _Scope | None = None
    depth: int = 0
    tables: list[_Table] = field(default_factory=list)
    # None stands for a common table that is defined further on, which only some dialects can see.
    common: dict[str, _Table | None] = field(default_factory=dict)
    items: list[exp.Expr] = field(default_factory=list)

    def outwards(self) -> Iterable[_Scope]:
        scope: _Scope | None = self
        while scope:
            yield scope
            scope = scope.outer


class Names:
    """Each of its findings is keyed by where a word starts in the text."""

    def __init__(self, statement: exp.Expr, dialect: Dialect, quoted_strings: set[int]) -> None:
        self.dialect = dialect
        self.quoted_strings = quoted_strings
        # What columns and tables stand for. A qualifier that adds nothing has an empty label.
        self.labels: dict[int, str] = {}
        # The words that refer to a selected item of their own query, with its index.
        self.outputs: dict[int, int] = {}
        # The aliases, of which those among the `needed` names must stay.
        self.aliases: dict[int, str] = {}
        self.needed: set[str] = set()
        self._common_count = 0
        self._statement(statement, _Scope())

    def fold(self, name: str, is_quoted: bool) -> str:
        """One spelling for the names that the dialect takes for the same."""
        strategy = self.dialect.normalization_strategy
        if isinstance(self.dialect, SQLite):
            return name.translate(_ASCII_LOWER)
        if strategy == NormalizationStrategy.LOWERCASE:
            return name if is_quoted else name.lower()
        if strategy == NormalizationStrategy.UPPERCASE:
            return name if is_quoted else name.upper()
        # MySQL never minds the case of a column, and that of a table only on some systems.
        is_sensitive = strategy == NormalizationStrategy.CASE_SENSITIVE and not isinstance(self.dialect, MySQL)
        return name if is_sensitive else name.lower()

    def _name(self, node: exp.Expr | None) -> str:
        return self.fold(node.name, bool(node.args.get("quoted"))) if isinstance(node, exp.Identifier) else ""

    def _statement(self, node: exp.Expr, outer: _Scope, defined: _Table | None = None) -> _Columns:
        """Returns the columns of its result. `defined` is the common table that it is the body of."""
        scope = _Scope(outer, outer.depth + 1, common=dict(outer.common))
        self._common_tables(node, scope)
        if isinstance(node, exp.Subquery | exp.SetOperation):
            return self._compound(node, scope, defined)
        sources = [node.args.get("this"), node.args["from_"].this if node.args.get("from_") else None]
        if isinstance(node, exp.Insert):
            sources = []
        conditions = [test for source in sources if source for test in self._table(source, scope)]
        conditions += self._joins(node, scope)
        for condition in conditions:
            self._expression(condition, scope, "joins")
        scope.items = node.expressions if isinstance(node, exp.Select) else []
        for child in node.iter_expressions():
            if child.arg_key not in ("with_", "from_", "joins") and not any(child is source for source in sources):
                self._expression(child, scope, child.arg_key or "")
        return self._result(scope)

    def _compound(self, node: exp.Expr, scope: _Scope, defined: _Table | None) -> _Columns:
        # Brackets and set operators add no depth, since the grouping of operands may be redundant.
        inner = replace(scope, depth=scope.depth - 1)
        columns = self._statement(node.this, inner, defined)
        if defined and defined.columns.is_open:
            defined.columns.labels, defined.columns.is_open = columns.labels, columns.is_open
        if isinstance(node, exp.SetOperation):
            self._statement(node.expression, inner)
        for ordered in node.args["order"].expressions if node.args.get("order") else []:
            column = ordered.this
            if isinstance(column, exp.Column) and not column.table:
                label = columns.labels.get(self._name(column.this), "")
                if label[1:].isdigit():
                    self.outputs[_start(column.this)] = int(label[1:])
        return columns

    def _common_tables(self, node: exp.Expr, scope: _Scope) -> None:
        definitions = node.args["with_"].expressions if node.args.get("with_") else []
        definitions = [definition for definition in definitions if isinstance(definition.this, _STATEMENTS)]
        names = [definition.args["alias"].this for definition in definitions]
        scope.common = dict.fromkeys(map(self._name, names[1:])) | scope.common
        for definition, name in zip(definitions, names, strict=True):
            table = _Table(f"with {self._common_count}", self._name(name), self._listed(definition) or _Columns())
            self._common_count += 1
            self.labels[_start(name)] = table.label
            self.aliases[_start(name)] = table.name
            # Several dialects need no RECURSIVE.
            is_implied = isinstance(definition.this, exp.SetOperation) and not isinstance(
                self.dialect, Postgres | MySQL
            )
            if node.args["with_"].args.get("recursive") or is_implied:
                scope.common[table.name] = table
            elif scope.common.get(table.name) is None:
                scope.common.pop(table.name, None)
            self._statement_into(definition.this, scope, table)
            scope.common[table.name] = table

    def _statement_into(self, body: exp.Expr, scope: _Scope, table: _Table) -> None:
        columns = self._statement(body, scope, table)
        if table.columns.is_open:
            table.columns = columns

    def _listed(self, node: exp.Expr) -> _Columns | None:
        """The columns that an alias lists, as in `AS hut(name, beds)`."""
        names = node.args["alias"].columns if isinstance(node.args.get("alias"), exp.TableAlias) else []
        labels = {self._name(name): f"#{index}" for index, name in enumerate(names)}
        for name in names:
            self.labels[_start(name)] = "column"
            self.aliases[_start(name)] = self._name(name)
        return _Columns(labels, is_open=False) if names else None

    def _joins(self, node: exp.Expr, scope: _Scope) -> list[exp.Expr]:
        """Brings the joined tables into scope, and returns the conditions."""
        conditions = []
        for join in node.args.get("joins") or []:
            conditions += self._table(join.this, scope)
            conditions += [join.args["on"]] if join.args.get("on") else []
        return conditions

    def _table(self, node: exp.Expr, scope: _Scope) -> list[exp.Expr]:
        alias = node.args["alias"].this if isinstance(node.args.get("alias"), exp.TableAlias) else None
        name, columns = "", _Columns()
        if isinstance(node, exp.Subquery) and not isinstance(node.unnest(), exp.Select | exp.SetOperation):
            return [] if alias else [*self._table(node.this, scope), *self._joins(node, scope)]
        if isinstance(node, exp.Subquery):
            columns = self._statement(node, replace(scope, tables=[]))
        elif isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            name = self._name(node.this)
            if node.db or name not in scope.common:
                self.labels |= {_start(part): self._name(part) for part in node.parts if len(node.parts) == 1}
            elif common := scope.common[name]:
                self.labels[_start(node.this)], columns = common.label, common.columns
        elif isinstance(node, exp.Lateral) and isinstance(node.this, exp.Subquery):
            columns = self._statement(node.this, scope)
        else:
            for child in node.iter_expressions():
                if child.arg_key != "joins":
                    self._expression(child, scope, "joins")
            name = self._name(exp.to_identifier(node.this.name)) if isinstance(node.this, exp.Anonymous) else ""
        if alias:
            name = self.aliases[_start(alias)] = self._name(alias)
        label = f"table {scope.depth}.{len(scope.tables)}"
        scope.tables.append(_Table(label, name, self._listed(node) or columns))
        return self._joins(node, scope)

    def _result(self, scope: _Scope) -> _Columns:
        columns = _Columns(is_open=not scope.items)
        for index, item in enumerate(scope.items):
            if isinstance(item, exp.Alias):
                self.aliases[_start(item.args["alias"])] = self._name(item.args["alias"])
            if isinstance(item, exp.Star) or (isinstance(item, exp.Column) and item.is_star):
                qualifier = self._name(item.args.get("table"))
                for table in (table for table in scope.tables if qualifier in ("", table.name)):
                    columns.is_open |= table.columns.is_open
                    for name, label in table.columns.labels.items():
                        columns.labels.setdefault(name, f"#{index} {table.label} {label}")
            elif name := self._output_name(item):
                if columns.is_open:  # a star before it may hold the same name, and shifts its place
                    columns.labels.setdefault(name, f"#{index} after a star")
                columns.labels.setdefault(name, f"#{index}")
        return columns

    def _output_name(self, item: exp.Expr) -> str:
        if isinstance(item, exp.Alias):
            return self._name(item.args["alias"])
        column = item.unnest() if isinstance(item, exp.Paren) else item
        return self._name(column.this) if isinstance(column, exp.Column) else ""

    def _expression(self, root: exp.Expr, scope: _Scope, clause: str) -> None:
        for node in root.walk(prune=lambda node: isinstance(node, _STATEMENTS)):
            if isinstance(node, _STATEMENTS):
                self._statement(node, scope)
            elif isinstance(node, exp.Column) and not node.db:
                if node.table:
                    self._qualified(node, scope)
                elif _start(node.this) not in self.quoted_strings or self._item_named(node, scope) is not None:
                    self._unqualified(node, scope, clause, root)

    def _qualified(self, column: exp.Column, scope: _Scope) -> None:
        qualifier = self._name(column.args["table"])
        for candidate in scope.outwards():
            tables = [table for table in candidate.tables if table.name == qualifier]
            if len(tables) > 1:
                return
            if tables and column.is_star:
                is_only = candidate is scope and len(scope.tables) == 1
                self.labels[_start(column.args["table"])] = "" if is_only else tables[0].label
                return
            if tables:
                self.labels[_start(column.args["table"])] = ""
                self.labels[_start(column.this)] = _label(tables[0], self._name(column.this))
                return

    def _item_named(self, column: exp.Column, scope: _Scope) -> int | None:
        name = self._name(column.this)
        return next((index for index, item in enumerate(scope.items) if self._output_name(item) == name), None)

    def _unqualified(self, column: exp.Column, scope: _Scope, clause: str, root: exp.Expr) -> None:
        name, start = self._name(column.this), _start(column.this)
        label = self._column_of_tables(name, scope)
        index = self._item_named(column, scope)
        if index is not None and clause == "order" and _is_whole_key(column, root):
            self.outputs[start] = index
            return
        if index is not None and isinstance(scope.items[index], exp.Alias):
            # An item can only build on those before it.
            items = scope.items[: (root.index or 0) + 1] if clause == "expressions" else scope.items
            is_column = self._is_known_column(name, scope, items[: index + 1] if clause == "expressions" else items)
            if clause in _LATE_CLAUSES and not is_column and not _nests_aggregates(column, scope.items[index]):
                self.outputs[start] = index
                return
            if clause in _LATE_CLAUSES and not isinstance(self.dialect, SQLite | Postgres):
                # Here the alias may win over the column.
                if not column.find_ancestor(exp.AggFunc) and self._output_name(scope.items[index].this) != name:
                    self.needed.add(name)
            elif not is_column and 0 < index < len(items) and not scope.items[index].find(exp.AggFunc):
                # The standard means a column, but if there is none, SQLite and others take the item.
                label += f" or item {index}"
        self.labels[start] = label

    def _is_known_column(self, name: str, scope: _Scope, items: list[exp.Expr]) -> bool:
        if any(name in table.columns.labels for table in scope.tables):
            return True
        parts = (part for item in items for part in item.walk(prune=lambda node: isinstance(node, exp.Query)))
        return any(isinstance(part, exp.Column) and self._name(part.this) == name for part in parts)

    def _column_of_tables(self, name: str, scope: _Scope) -> str:
        """The nearest table that may have the column is taken to have it."""
        label = ""
        for candidate in scope.outwards():
            having = [table for table in candidate.tables if name in table.columns.labels]
            possible = having or [table for table in candidate.tables if table.columns.is_open]
            is_row = not isinstance(self.dialect, SQLite) and any(table.name == name for table in candidate.tables)
            if (having and label) or len(having) > 1 or is_row:
                self.needed.add(name)
            if possible and not label:
                label = _label(possible[0], name) if len(possible) == 1 else f"any table: {name}"
                if having:
                    break
        if not label:
            self.needed.add(name)
        return label or f"any table: {name}"


def _start(name: exp.Expr) -> int:
    return int(name.meta.get("start", -1))


def _label(table: _Table, name: str) -> str:
    return f"{table.label} {table.columns.labels[name]}" if name in table.columns.labels else f"{table.label}: {name}"


def _is_whole_key(column: exp.Expr, order: exp.Expr) -> bool:
    node = column.parent
    while isinstance(node, exp.Paren | exp.Collate):
        node = node.parent
    return isinstance(node, exp.Ordered) and node.parent is order


def _nests_aggregates(column: exp.Expr, item: exp.Expr) -> bool:
    """In `sum(n)`, n cannot be the name of another sum, unless the outer one is over a window."""
    outer = column.find_ancestor(exp.AggFunc, exp.Query)
    return isinstance(outer, exp.AggFunc) and not isinstance(outer.parent, exp.Window) and bool(item.find(exp.AggFunc))
