"""sqlglot's tree to ours: a node for each clause and operator, and aliases resolved scope by scope."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from mr_forms.tree import Tree, infix, value

_SYMBOLS = {
    **{"eq": "=", "neq": "<>", "gt": ">", "gte": ">=", "lt": "<", "lte": "<=", "nullsafeeq": "<=>"},
    **{"add": "+", "sub": "-", "mul": "*", "div": "/", "mod": "%", "dpipe": "||", "neg": "-", "star": "*"},
    **{"group": "group by", "order": "order by"},
}
_NEGATABLE = ("in", "is", "between", "like", "ilike")
# Arguments that sqlglot derives from the dialect, and that the form does not say.
_IMPLIED = frozenset({"big_int", "nulls_first", "typed", "safe", "quoted", "negate"})
_WRITTEN_ORDER = ["distinct", "expressions", "where", "group", "having", "qualify", "order", "limit", "offset"]

# The columns that a query names with AS, each with its name-free stand-in.
Outputs = dict[str, str]


@dataclass
class _Source:
    leaf: Tree
    outputs: Outputs


@dataclass
class _Scope:
    sources: ChainMap[str, _Source] = field(default_factory=ChainMap)
    common_tables: ChainMap[str, _Source] = field(default_factory=ChainMap)
    outputs: Outputs = field(default_factory=dict)

    def child(self) -> _Scope:
        return _Scope(self.sources.new_child(), self.common_tables.new_child())


class Converter:
    """Converts one statement. `quoted_strings` says where a "word" starts that is a value and not a column."""

    def __init__(self, quoted_strings: set[int]) -> None:
        self.quoted_strings = quoted_strings
        self.names: set[str] = set()
        self.output_count = 0
        self.common_table_count = 0

    def convert(self, node: exp.Expr, scope: _Scope | None = None) -> Tree:
        scope = scope or _Scope()
        if isinstance(node, exp.Column):
            return self.column(node, scope)
        if isinstance(node, exp.Literal):
            return value(node.this, quoted=True) if node.is_string else value(node.this, "number")
        if isinstance(node, exp.And | exp.Or):
            return infix(node.key, [self.convert(operand, scope) for operand in _operands(node)])
        if isinstance(node, exp.Paren):
            return self.convert(node.this, scope)
        if isinstance(node, exp.Query | exp.Update | exp.Delete | exp.Insert):
            return self.statement(node, scope)[0]
        return self.special(node, scope) or self.operator(node, scope)

    def special(self, node: exp.Expr, scope: _Scope) -> Tree | None:
        if isinstance(node, exp.Identifier | exp.Var):
            return Tree(node.name.lower())
        if isinstance(node, exp.Boolean):
            return value(str(node.this).lower(), "boolean")
        if isinstance(node, exp.Placeholder | exp.Parameter):
            return value(node.sql(), "parameter")
        if isinstance(node, exp.National | exp.RawString | exp.ByteString | exp.HexString):
            return value(node.name, "string")
        if isinstance(node, exp.Neg) and isinstance(node.this, exp.Literal):
            return value("-" + node.this.name, "number")
        if isinstance(node, exp.DataType):
            return Tree(node.sql().lower())
        if isinstance(node, exp.Cast) and node.this.is_string and node.to.this in exp.DataType.TEMPORAL_TYPES:
            return value(node.this.name, "datetime")
        if isinstance(node, exp.Ordered):
            item = self.convert(node.this, scope)
            return Tree("desc", (item,)) if node.args.get("desc") else item
        if isinstance(node, exp.Not):
            inner = self.convert(node.this, scope)
            return inner._replace(label="not " + inner.label) if _is_negatable(inner) else Tree("not", (inner,))
        return None

    def operator(self, node: exp.Expr, scope: _Scope) -> Tree:
        anonymous = isinstance(node, exp.Anonymous)
        label = node.name.lower() if anonymous else _SYMBOLS.get(node.key, node.key)
        children = []
        for key in node.arg_types:
            if not (anonymous and key == "this"):
                children += self.argument(node, key, scope)
        return Tree("not " + label if node.args.get("negate") else label, tuple(children))

    def argument(self, node: exp.Expr, key: str, scope: _Scope) -> list[Tree]:
        given = node.args.get(key)
        if not given or key in _IMPLIED:
            return []
        return [
            self.convert(item, scope)
            if isinstance(item, exp.Expr)
            else Tree(key if item is True else str(item).lower())
            for item in (given if isinstance(given, list) else [given])
        ]

    def column(self, node: exp.Column, scope: _Scope) -> Tree:
        name, table = node.name.lower(), node.table.lower()
        if table:
            source = scope.sources.get(table)
            if source is None:
                return Tree(".".join(part.name.lower() for part in node.parts))
            return source.leaf._replace(label=f"{source.leaf.label}.{source.outputs.get(name, name)}")
        if node.this.meta.get("start") in self.quoted_strings and name not in scope.outputs:
            return value(node.name, quoted=True)
        for outputs in [scope.outputs, *(source.outputs for source in scope.sources.values())]:
            if name in outputs:
                return Tree(outputs[name])
        return Tree(name)

    def statement(self, node: exp.Expr, outer: _Scope) -> tuple[Tree, Outputs]:
        scope = outer.child()
        parts = self.common_tables(node, scope)
        done = {"with_"}
        if isinstance(node, exp.Subquery):
            inner, scope.outputs = self.statement(node.this, scope)
            if not any(node.args.get(key) for key in _WRITTEN_ORDER):
                return inner, scope.outputs
            label, done = "select", {*done, "this", "alias"}
            parts.append(inner)
        elif isinstance(node, exp.SetOperation):
            (left, scope.outputs), (right, _) = self.statement(node.this, scope), self.statement(node.expression, scope)
            label = node.key if node.args.get("distinct") else node.key + " all"
            parts += [*left.children, right] if left.label == label else [left, right]
            done |= {"this", "expression", "distinct"}
        else:
            label = node.key
            tables = self.tables(node, scope)
            items = self.argument(node, "distinct", scope) + self.items(node, scope)
            parts += items + tables if isinstance(node, exp.Select) else tables + items
            done |= {"this", "from_", "joins", "distinct", "expressions"}
        for key in dict.fromkeys([*_WRITTEN_ORDER, *node.args]):
            if key not in done:
                parts += self.argument(node, key, scope)
        return Tree(label, tuple(parts)), scope.outputs

    def items(self, node: exp.Expr, scope: _Scope) -> list[Tree]:
        """The selected items. A name given with AS holds from the next clause on."""
        items, outputs = [], {}
        for item in node.expressions:
            tree = self.convert(item.this if isinstance(item, exp.Alias) else item, scope)
            if isinstance(item, exp.Alias):
                outputs[item.alias.lower()] = self.new_output()
                tree = Tree("as", (tree, Tree(outputs[item.alias.lower()])))
            elif isinstance(item, exp.Column) and "column#" in tree.label:
                outputs[item.name.lower()] = tree.label.rpartition(".")[2]
            items.append(tree)
        scope.outputs = outputs
        return items

    def new_output(self) -> str:
        self.output_count += 1
        return f"column#{self.output_count - 1}"

    def common_tables(self, node: exp.Expr, scope: _Scope) -> list[Tree]:
        definitions = []
        for table in node.args["with_"].expressions if node.args.get("with_") else []:
            columns = {name.lower(): self.new_output() for name in table.alias_column_names}
            source = _Source(Tree(f"with{self.common_table_count}"), columns)
            self.common_table_count += 1
            if node.args["with_"].args.get("recursive"):
                scope.common_tables[table.alias.lower()] = source
            body, outputs = self.statement(table.this, scope)
            source.outputs = columns or outputs
            scope.common_tables[table.alias.lower()] = source
            definitions.append(Tree("as", (source.leaf, body)))
        return [Tree("with", tuple(definitions))] if definitions else []

    def tables(self, node: exp.Expr, scope: _Scope) -> list[Tree]:
        heads = [node.args.get("this"), node.args["from_"].this if node.args.get("from_") else None]
        parts = [part for head in heads if isinstance(head, exp.Expr) for part in self.source(head, scope)]
        parts += self.joins(node, scope)
        return [Tree("from" if isinstance(node, exp.Select) else "table", tuple(parts))] if parts else []

    def joins(self, node: exp.Expr, scope: _Scope) -> list[Tree]:
        parts = []
        for join in node.args.get("joins") or []:
            joined = self.source(join.this, scope)
            test = self.argument(join, "on", scope) + self.argument(join, "using", scope)
            words = [word.lower() for word in (join.method, join.side, join.kind) if word not in ("", "INNER", "OUTER")]
            # A comma is punctuation: the table stands directly under FROM.
            parts += [Tree(" ".join([*words, "join"]), (*joined, *test))] if test or words else joined
        return parts

    def source(self, node: exp.Expr, scope: _Scope) -> list[Tree]:
        """Convert something that is selected from, and bring its name into scope."""
        outputs: Outputs = {}
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            kind, body = ".".join(part.name.lower() for part in node.parts), None
            if common := scope.common_tables.get(kind):
                kind, outputs = common.leaf.label, common.outputs
        elif isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table):
            return self.source(node.this, scope) + self.joins(node, scope)
        elif isinstance(node, exp.Subquery):
            kind, (body, outputs) = "subquery", self.statement(node.this, scope)
        else:
            unaliased = node.copy()
            unaliased.set("alias", None)
            kind, body = "subquery", self.operator(unaliased, scope)
        if body and not node.alias:
            return [body]
        name = node.alias_or_name.lower()
        unique = name if name not in self.names else f"{name}′{len(self.names)}"
        self.names.add(unique)
        leaf = Tree(unique, (), kind, unique)
        outputs = {column.lower(): self.new_output() for column in node.alias_column_names} or outputs
        scope.sources[name] = _Source(leaf, outputs)
        return [Tree("as", (body, leaf)) if body else leaf, *self.joins(node, scope)]


def _is_negatable(tree: Tree) -> bool:
    return bool(tree.children) and tree.label in _NEGATABLE


def _operands(node: exp.Expr) -> Iterator[exp.Expr]:
    """The operands of a chain of one connective, without recursion: a long chain is not a deep form."""
    stack = [node]
    while stack:
        item = stack.pop()
        if isinstance(item, exp.Paren):
            stack.append(item.this)
        elif type(item) is type(node):
            stack += [item.expression, item.this]
        else:
            yield item
