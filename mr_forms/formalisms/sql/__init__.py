"""SQL, read by sqlglot. Its conditions are the comparisons that are not joins."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from sqlglot import Dialect
from sqlglot.dialects import DIALECT_MODULE_NAMES

from mr_forms.errors import unknown
from mr_forms.formalism import Formalism, as_condition
from mr_forms.formalisms.sql.meaning import OR, meaning_of
from mr_forms.formalisms.sql.notation import sql_notation
from mr_forms.formalisms.sql.quotes import quoted_strings
from mr_forms.formalisms.sql.syntax import parse_statement
from mr_forms.formalisms.sql.tree import Converter
from mr_forms.meanings import AND
from mr_forms.rewrites.undoing.form_structure import CLAUSES, Structure
from mr_forms.tree import Tree, each_type_once

_OUTPUT_NUMBER = re.compile(r"(?<=column)#\d+")
_TESTS = ["in", "is", "between", "like", "ilike", "glob", "regexplike", "similarto"]
_COMPARISONS = frozenset(["=", "<>", "<", "<=", ">", ">=", "<=>", *_TESTS, *(f"not {test}" for test in _TESTS)])
_QUERIES = frozenset(["select", *(kind + rest for kind in ("union", "intersect", "except") for rest in ("", " all"))])
_CLAUSES = {
    **dict.fromkeys(["where", "having"], "WHERE, HAVING, AND, OR"),
    **{clause: clause.upper() for clause in ("group by", "order by", "limit", "with")},
}


def is_query(node: Tree) -> bool:
    return node.label in _QUERIES and bool(node.children)


def _is_column(node: Tree) -> bool:
    return not node.children and not node.is_value and node.label != "null"


def _is_join(node: Tree) -> bool:
    return node.label == "=" and all(map(_is_column, node.children))


def _is_condition(node: Tree) -> bool:
    if node.label not in _COMPARISONS or all(child.is_value for child in node.children):
        return False
    return not _is_join(node)


def _constructs(node: Tree, part: str) -> Iterator[str]:
    if is_query(node):
        yield "queries"
        part = "selected items"
    else:
        if _is_join(node) or (node.label == "from" and node.children):
            part = "joins and their tables"
        elif _is_condition(node):
            part = "conditions"
        elif node.label in _CLAUSES and node.children:
            part = _CLAUSES[node.label]
        yield part
    for child in node.children:
        yield from _constructs(child, part)


def _shorten_list(node: Tree) -> Tree:
    if node.label in ("in", "not in") and node.children:
        return Tree(node.label, (node.children[0], *each_type_once(node.children[1:])))
    return node


class Sql(Formalism):
    """Without a dialect, double quotes make a string where a value stands, as in most text-to-SQL corpora."""

    name = "sql"
    structure = Structure(CLAUSES)
    is_executable = True
    stricter: str | None = "sql-strict, which also compares what is selected"

    def __init__(self, dialect: str | None = None) -> None:
        self.dialect = dialect
        if dialect:
            if Dialect.get(dialect) is None:
                raise unknown("SQL dialect", dialect, sorted(DIALECT_MODULE_NAMES))
            self.name = f"{self.name}:{dialect}"
        self.notation = sql_notation(dialect)

    def read(self, text: str) -> Tree:
        statement = parse_statement(text, self.dialect)
        return Converter(set() if self.dialect else quoted_strings(statement, text)).convert(statement)

    def meaning(self, text: str) -> Tree:
        return meaning_of(text, self.dialect)

    @property
    def unordered(self) -> frozenset[str]:
        return frozenset({AND, OR})

    def unordered_parts(self, text: str) -> Iterable[list[str]]:
        return ([*map(str, node.children)] for node in self.read(text).walk() if node.label in ("and", "or"))

    def template(self, tree: Tree) -> Tree:
        template = super().template(tree)
        has_list = any(node.label in ("in", "not in") for level in template.levels() for node in level)
        return template.rebuild(_shorten_list) if has_list else template

    def conditions(self, template: Tree) -> Iterable[str]:
        return (self.condition(node) for node in template.walk() if _is_condition(node))

    def constructs(self, template: Tree) -> Iterable[str]:
        return _constructs(template, "statements")

    @staticmethod
    def condition(node: Tree) -> str:
        text = as_condition(node, is_query)
        if node.label in _COMPARISONS and len(node.children) == 2:
            left, right = ("…" if is_query(child) else as_condition(child, is_query) for child in node.children)
            text = f"{left} {node.label} {right}"
        return _OUTPUT_NUMBER.sub("", text)


FORMALISM = Sql()
