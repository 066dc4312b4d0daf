"""Typed lambda calculus: `(lambda $0 e (and (flight $0) (from $0 boston:_ci)))`."""

from __future__ import annotations

import re
from itertools import count

from mr_forms.formalism import Formalism
from mr_forms.formalisms._lists import Item, atoms, read_items
from mr_forms.formalisms._notations import TIGHT_LISTS, word_without
from mr_forms.logic.formulas import Question
from mr_forms.logic.from_lambda import from_lambda
from mr_forms.logic.predicates import Predicates
from mr_forms.meanings import call, conjunction, normalise_number, string
from mr_forms.notation import Notation
from mr_forms.rewrites.undoing.form_structure import CALLS, Structure
from mr_forms.scanner import Scanner
from mr_forms.tree import Tree, value, variable

_NOTATION = Notation(
    "lambda", words=word_without("()"), tight=TIGHT_LISTS, head="after", bare=r"(?!\$)" + word_without("()")
)
_TYPE_MARK = re.compile(r"(.+?):(<.*>|_?[^\W\d]\w*)")
_CONJUNCTIONS = frozenset({"and", "_and", "and_"})
_BINDERS = frozenset({"lambda", "λ", "exists", "forall", "the", "iota"})
# These bind a variable in some corpora, and take a lambda term in others.
_AGGREGATES = frozenset({"argmax", "argmin", "count", "sum", "max", "min"})
_KEYWORDS = _BINDERS | _AGGREGATES | {"and", "or", "not"}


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


# Each bound name, with its variable and the type that its binder gave it.
_Scope = dict[str, tuple[Tree, str | None]]


class _MeaningReader:
    """Keeps every type mark, and tells a bound variable from a free one of the same name."""

    def __init__(self) -> None:
        self.bindings = count()

    def each(self, items: list[Item], scope: _Scope) -> list[Tree]:
        nodes: list[Tree] = []
        for before, item in zip(["", *items], items, strict=False):
            if isinstance(item, list):
                nodes.append(self.application(item, scope))
            elif item[0] == ":" and isinstance(before, str) and before[:1] in ('"', "'"):
                nodes[-1] = _marked(nodes[-1], item[1:])
            else:
                nodes.append(_atom(item, scope))
        return nodes

    def application(self, items: list[Item], scope: _Scope) -> Tree:
        head, *rest = items
        if isinstance(head, list) or _atom(head, scope).variable:
            return Tree("()", tuple(self.each(items, scope)))
        name, mark = _split_mark(head)
        keyword = name.strip("_").lower()
        if keyword in _KEYWORDS:
            name = name.lower()
        head = f"{name}:{mark}" if mark else name
        if name in _CONJUNCTIONS:
            return conjunction(head, self.each(rest, scope))
        if not _binds(keyword, rest):
            return call(head, self.each(rest, scope))
        bound, kind = _split_mark(str(rest.pop(0)))
        if not kind and len(rest) > 1 and _is_type(rest[0], bound, scope) and isinstance(rest[1], list):
            kind = str(rest.pop(0))
        fresh = variable(f"{bound} {next(self.bindings)}")
        return call(head, [_marked(fresh, kind), *self.each(rest, scope | {bound: (fresh, kind)})])


def _is_type(item: Item, bound: str, scope: _Scope) -> bool:
    """Whether it is a variable's type written apart, as in `$0 e`."""
    return isinstance(item, str) and (item.isalpha() or item[0] == "<") and item != bound and item not in scope


def _binds(keyword: str, arguments: list[Item]) -> bool:
    if keyword not in _BINDERS | _AGGREGATES or len(arguments) < 2:
        return False
    first, *body = arguments
    if isinstance(first, list) or first[0] in "'\"":
        return False
    name = _split_mark(first)[0]
    if keyword in ("lambda", "λ") or (keyword in _BINDERS and name.startswith("$")):
        return True
    # In `(max a (size b))`, `a` is an argument, since nothing after it uses it.
    is_used = any(_split_mark(atom)[0] == name for atom in atoms(body)) if name.startswith("$") else name in atoms(body)
    return is_used and (name.startswith("$") or name.isalpha()) and any(isinstance(part, list) for part in body)


def _marked(leaf: Tree, mark: str | None) -> Tree:
    return leaf._replace(type=f"{leaf.type}:{mark}") if mark else leaf


def _atom(token: str, scope: _Scope) -> Tree:
    if token[0] in _NOTATION.quotes:
        return string(token, _NOTATION)
    name, mark = _split_mark(token)
    if name in scope and mark in (None, scope[name][1]):
        return scope[name][0]
    if name.startswith("$"):
        return _marked(scope[name][0] if name in scope else variable(name), mark)
    return _marked(normalise_number(value(name)), mark)


class Lambda(Formalism):
    name = "lambda"
    notation = _NOTATION
    conjunctions = _CONJUNCTIONS
    structure = Structure(CALLS, sorted(conjunctions), variable=r"\$\w+", variable_prefix="$")

    def read(self, text: str) -> Tree:
        reader = _Reader(text)
        first = reader.scanner.peek()
        if first != "(" and _split_mark(first)[1] is None:
            raise reader.scanner.unexpected("'(' or a typed constant")
        tree = reader.expression({})
        reader.scanner.finish()
        return tree

    def meaning(self, text: str) -> Tree:
        return _MeaningReader().each(read_items(text, _NOTATION), {})[0]

    def logic(self, tree: Tree, predicates: Predicates) -> Question:
        return from_lambda(tree, predicates)


FORMALISM = Lambda()
