"""A statement's meaning: sqlglot's tree and the words that it lost, less what is known to change no answer."""

from __future__ import annotations

import re

from sqlglot import Dialect, exp
from sqlglot.dialects import MySQL, SQLite
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.tokens import Token

from mr_forms.formalisms.sql.aliases import needless_aliases
from mr_forms.formalisms.sql.lost_words import lost_words, optional_words, parse_closely
from mr_forms.formalisms.sql.names import Names
from mr_forms.formalisms.sql.numbers import number
from mr_forms.formalisms.sql.quotes import quoted_strings
from mr_forms.meanings import AND
from mr_forms.tree import Tree, infix

OR = "(or)"

_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg)
_TESTS = (exp.Predicate, exp.Not, exp.Escape, exp.RegexpLike)
_OPERATORS = (exp.Binary, exp.Unary, exp.AtTimeZone, exp.Interval, exp.In, exp.Between)
_LATE_CLAUSES = ("group", "having", "qualify", "order")
# What is left of an alias or a qualifier that adds nothing.
_NOTHING = Tree("nothing")
_PADDING = Tree("eq expression this", (Tree("1", (), "number"),) * 2)


def meaning_of(text: str, dialect_name: str | None) -> Tree:
    statement, tokens = parse_closely(text, dialect_name)
    builder = _Builder(statement, text, tokens, dialect_name)
    for node in reversed(list(statement.walk())):  # children first, so that a deep statement needs no recursion
        builder.add(node)
    return Tree(f"statement {optional_words(statement, tokens, builder.is_sqlite)}", (builder.trees[id(statement)],))


class _Builder:
    def __init__(self, statement: exp.Expr, text: str, tokens: list[Token], dialect_name: str | None) -> None:
        dialect = Dialect.get_or_raise(dialect_name or "sqlite")
        self.is_sqlite = isinstance(dialect, SQLite)
        self.trees: dict[int, Tree] = {}
        self.lost = lost_words(statement, text, tokens, self.is_sqlite)
        quoted = quoted_strings(statement, text) if self.is_sqlite else set()
        # Named as the dialect, SQLite may take such a word for either, so its case counts.
        kind = "column or string" if dialect_name else "string"
        self.strings = {token.start: Tree(token.text, (), kind) for token in tokens if token.start in quoted}
        # MySQL never minds the case of a column, and that of a table only on some systems.
        folding = type(dialect)(normalization_strategy="case_insensitive") if isinstance(dialect, MySQL) else dialect
        normalize_identifiers(statement, dialect=folding)
        self.names = Names(statement, dialect, quoted)
        self.needless = needless_aliases(statement, tokens, self.names)

    def add(self, node: exp.Expr) -> None:
        tree = self._tree(node)
        words = self.lost.get(id(node))
        self.trees[id(node)] = Tree(f"with {words}", (tree,)) if words else tree

    def _tree(self, node: exp.Expr) -> Tree:
        match node:
            case exp.Identifier():
                return self._name(node)
            case exp.Literal() if node.is_string:
                return Tree(node.name, (), "string")
            case exp.Literal():
                return number(node, self.names.reused, has_decimals=not self.is_sqlite)
            case exp.Column() if id(node) in self.names.outputs:
                return _output(self.names.outputs[id(node)])
            case exp.Column() if not node.table or self.trees[id(node.args["table"])] == _NOTHING:
                return self.trees[id(node.this)]
            case exp.Alias() if self.trees[id(node.args["alias"])] == _NOTHING:
                return self.trees[id(node.this)]
            case exp.Paren() | exp.Subquery() if _only_groups(node):
                return self.trees[id(node.this)]
            case exp.And() | exp.Or():
                return self._connector(node)
            case exp.NullSafeEQ() | exp.NullSafeNEQ() if self.is_sqlite:
                same = self._generic(node, "is")
                return same if isinstance(node, exp.NullSafeEQ) else Tree("not this", (same,))
        tree = self._generic(node, node.key)
        return Tree("not this", (tree,)) if _is_negated(node) and not isinstance(node.parent, exp.Escape) else tree

    def _name(self, name: exp.Expr) -> Tree:
        if (label := self.names.labels.get(id(name))) is not None:
            return Tree(label, (), "reference") if label else _NOTHING
        if string := self.strings.get(name.meta.get("start", -1)):
            return string
        return _NOTHING if id(name) in self.needless else Tree(name.name, (), "name")

    def _generic(self, node: exp.Expr, kind: str) -> Tree:
        """The label names the argument that each child is, and holds the arguments that are no nodes."""
        labels, children = [kind], []
        for key, given in sorted(node.args.items()):
            if not given or _says_nothing(node, key, self.is_sqlite):
                continue
            for part in given if isinstance(given, list) else [given]:
                if not isinstance(part, exp.Expr):
                    labels.append(f"{key}={str(part).lower()!r}")
                elif (tree := self.trees[id(part)]) not in (_NOTHING, Tree("tablealias")) or key == "columns":
                    is_late = key in _LATE_CLAUSES and isinstance(node, exp.Query)
                    labels.append(key)
                    children.append(self._with_outputs(tree, node) if is_late else tree)
        return Tree(" ".join(labels), tuple(children))

    def _connector(self, node: exp.And | exp.Or) -> Tree:
        if type(node.parent) is type(node):  # the outermost of a chain takes all its operands
            return _NOTHING
        operands = [self.trees[id(operand)] for operand in node.flatten(unnest=False)]
        return infix(OR, operands) if isinstance(node, exp.Or) else _without_padding(infix(AND, operands), node)

    def _with_outputs(self, clause: Tree, query: exp.Expr) -> Tree:
        """A later clause may repeat a selected item, name it, or give its number. All three become the last."""
        items = query.expressions if isinstance(query, exp.Select) else []
        outputs: dict[Tree, Tree] = {}
        for index, item in enumerate(items):
            is_steady = item.find(exp.Column, exp.Star) and not item.is_star and not _is_random(item)
            first = outputs.setdefault(self.trees[id(item)], _output(index)) if is_steady else _output(index)
            outputs[_output(index)] = first
        has_positions = clause.label.startswith(("group ", "order ")) and not any(item.is_star for item in items)

        def replace(node: Tree, is_key: bool) -> Tree:
            if is_key and node.type == "integer" and len(node.label) < 5:
                node = _output(int(node.label) - 1)
            if node in outputs or not node.children or node.label.startswith("select "):
                return outputs.get(node, node)
            has_keys = has_positions and (node is clause or (is_key and node.label.startswith("ordered ")))
            return Tree(node.label, tuple([replace(child, has_keys) for child in node.children]))

        return replace(clause, is_key=False)


def _output(index: int) -> Tree:
    return Tree(str(index), (), "output")


def _is_random(item: exp.Expr) -> bool:
    unknown = (call.name.lower() for call in item.find_all(exp.Anonymous))
    return bool(item.find(exp.Rand, exp.Uuid)) or any(re.search("rand|uuid|newid", name) for name in unknown)


def _is_negated(node: exp.Expr) -> bool:
    """`a NOT LIKE b` is `NOT a LIKE b`, but not before ANY or ALL."""
    test = node.this if isinstance(node, exp.Escape) else node
    return bool(test.args.get("negate")) and not isinstance(test.expression, exp.SubqueryPredicate)


def _says_nothing(node: exp.Expr, key: str, is_sqlite: bool) -> bool:
    """Whether an argument is a default, or is said in another way."""
    match node, key:
        case exp.Join(), "kind":
            return node.args[key] in ("INNER", "OUTER") or (node.args[key] == "CROSS" and is_sqlite)
        case exp.Join(), "on":
            return bool(node.args[key] == exp.true())
        case exp.DataType(), "this":  # its words are kept, which tell more types apart
            return isinstance(node.this, exp.DataType.Type)
    return key == "negate" and _is_negated(node)


def _only_groups(brackets: exp.Expr) -> bool:
    """Whether the tree says all that these brackets do. It cannot where dialects rank two operators differently."""
    outer, inner = brackets.parent, brackets.this
    if isinstance(brackets, exp.Subquery):
        is_plain = brackets.is_wrapper and isinstance(inner, exp.Query)
        is_doubled = isinstance(outer, exp.Subquery) and not isinstance(outer.parent, exp.In)
        return is_plain and (outer is None or is_doubled or isinstance(outer, exp.SetOperation | exp.CTE))
    if isinstance(outer, exp.Paren) or not brackets.comments:
        return True
    inner = inner.unnest() if isinstance(inner, exp.Paren) else inner
    is_signed = isinstance(inner, exp.Neg | exp.BitwiseNot)
    if is_signed or not isinstance(inner, _OPERATORS) or not isinstance(outer, _OPERATORS):
        return True
    if isinstance(outer, exp.And | exp.Or | exp.Not) or brackets.arg_key == "expressions":
        return True
    if isinstance(outer, _TESTS):
        return not isinstance(inner, _TESTS)
    is_left_to_right = type(inner) is type(outer) and brackets.arg_key == "this"
    return is_left_to_right or (isinstance(inner, _ARITHMETIC) and isinstance(outer, _ARITHMETIC))


def _without_padding(conjunction: Tree, node: exp.Expr) -> Tree:
    """Programs that write SQL pad it with `AND 1 = 1`. That matters only as it turns a lone number into a truth."""
    kept = [operand for operand in conjunction.children if operand != _PADDING] or [_PADDING]
    if len(kept) > 1:
        return Tree(AND, tuple(kept))
    are_truths = all(isinstance(operand, (*_TESTS, exp.Connector)) for operand in node.flatten())
    return kept[0] if are_truths else Tree(AND, (kept[0], _PADDING))
