"""Typed lambda calculus: `(lambda $0 e (and (flight $0) (from $0 boston:_ci)))`."""

from __future__ import annotations

import re

from mr_forms.formalism import Formalism
from mr_forms.formalisms._spellings import TIGHT_LISTS, word_without
from mr_forms.notation import Notation
from mr_forms.scanner import Scanner
from mr_forms.tree import Tree, value, variable

_NOTATION = Notation(
    "lambda", words=word_without("()"), tight=TIGHT_LISTS, head="after", bare=r"(?!\$)" + word_without("()")
)
_TYPE_MARK = re.compile(r"(.+?):(<.*>|_?[^\W\d]\w*)")
_BINDERS = frozenset({"lambda", "λ", "exists", "forall", "the", "iota"})
# These bind a variable in some corpora, and take a lambda term in others.
_AGGREGATES = frozenset({"argmax", "argmin", "count", "sum", "max", "min"})


def _split_mark(token: str) -> tuple[str, str | None]:
    match = _TYPE_MARK.fullmatch(token)
    return (match[1], match[2]) if match else (token, None)


class _Reader:
    def __init__(self, text: str) -> None:
        self.scanner = Scanner(text, _NOTATION)
        self.used: set[str] = set()

    def expression(self, scope: dict[str, str]) -> Tree:
        scanner = self.scanner
        if scanner.at_string():
            leaf = scanner.string()
            return leaf._replace(type=scanner.take()[1:] or leaf.type) if scanner.peek().startswith(":") else leaf
        if not scanner.accept("("):
            return self.leaf(scanner.take(), scope)
        if scanner.peek() == ")" or scanner.at_string():
            raise scanner.unexpected("a predicate")
        head = "apply" if self.at_function(scope) else _split_mark(scanner.take())[0]
        children = []
        if self.at_binding(head.strip("_").lower()):
            name = _split_mark(scanner.take())[0]
            scope = scope | {name: self.bind(name)}
            children.append(variable(scope[name]))
            if scanner.peek(1) == "(" and scanner.peek().isalpha() and scanner.peek() not in scope:
                scanner.take()  # the variable's type, written apart
        while not scanner.accept(")"):
            children.append(self.expression(scope))
        return Tree(head, tuple(children))

    def at_function(self, scope: dict[str, str]) -> bool:
        """Whether what is applied is a term or a variable, and not a predicate."""
        token = self.scanner.peek()
        return token == "(" or token.startswith("$") or token in scope

    def at_binding(self, head: str) -> bool:
        token = self.scanner.peek()
        if token in ("(", ")") or self.scanner.at_string() or self.scanner.peek(1) == ")":
            return False
        is_name = token.startswith("$") or token.isalpha()
        return head in _BINDERS or (head in _AGGREGATES and is_name and self.scanner.peek(1) == "(")

    def bind(self, name: str) -> str:
        """A name that is bound again is a new variable."""
        unique = name if name not in self.used else f"{name}′{len(self.used)}"
        self.used.add(unique)
        return unique

    def leaf(self, token: str, scope: dict[str, str]) -> Tree:
        name, mark = _split_mark(token)
        if name.startswith("$") or token in scope:
            return variable(scope.get(name, name))
        if mark and mark.startswith("<"):
            return Tree(name)
        return value(name, mark)


class Lambda(Formalism):
    name = "lambda"
    notation = _NOTATION
    conjunctions = frozenset({"and", "_and", "and_"})

    def read(self, text: str) -> Tree:
        reader = _Reader(text)
        first = reader.scanner.peek()
        if first != "(" and _split_mark(first)[1] is None:
            raise reader.scanner.unexpected("'(' or a typed constant")
        tree = reader.expression({})
        reader.scanner.finish()
        return tree


FORMALISM = Lambda()
