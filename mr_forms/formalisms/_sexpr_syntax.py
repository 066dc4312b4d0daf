"""S-expressions as written, with the literals of GrailQA and the marks and binders of Lispress.

A list's label is its head and `()`. A keyword is a node over what follows it.
"""

from __future__ import annotations

import re
from collections import Counter, deque
from itertools import count

from mr_forms.formalisms._lists import Item, atoms, read_item, written
from mr_forms.formalisms._notations import TIGHT_LISTS
from mr_forms.meanings import call, string
from mr_forms.notation import DOUBLE_QUOTED, Notation
from mr_forms.scanner import Scanner
from mr_forms.tree import Tree, is_number, value, variable

NOTATION = Notation(
    "sexpr",
    words=r'[^\s()"]+',
    tight=TIGHT_LISTS,
    quotes='"',
    strings=DOUBLE_QUOTED,
    head="after",
    # A run of words, none of which is a variable, a keyword or a mark.
    bare=r'(?!(?:.*\s)?(?:[?$:][^\W\d_]|\^(?:[A-Z^\s]|$)|#$))[^()"]+',
    value_quote='"',
)

# Labels: a list that does not start with a name, `^Type item`, and `#(Type "text")`. The type is the first child.
UNNAMED, TYPED, LITERAL = "(list)", "(^)", "(#)"
# Operators of queries to a knowledge base, which may be written in either case.
OPERATORS = frozenset({"and", "or", "not", "join", "r", "count", "argmax", "argmin", "lt", "le", "gt", "ge", "tc"})

_VARIABLE = re.compile(r"[?$][^\W\d_].*")
_KEYWORD = re.compile(r":[^\W\d_].*")
_ENTITY = re.compile(r"(?:\w+:)?(?:m|g|en)\.\w+")
_SCHEMA_NAME = re.compile(r"(?:\w+:)?[^\W\d]\w*(?:\.\w+)+")
_XSD = "http://www.w3.org/2001/XMLSchema#"
_DATE_TYPE = re.compile(r"xsd:(?:date|time|gYear|gMonth|gDay).*")

_Scope = dict[str, str]


def read_expression(text: str) -> Tree:
    scanner = Scanner(text, NOTATION)
    items = deque([read_item(scanner)])
    # Only marks stand before the outermost list.
    if isinstance(first := items[0], str) and first[0] in "#^":
        for _ in range(2 if first == "^" else 1):
            items.append(read_item(scanner))
    if isinstance(items[-1], str):
        raise scanner.error(f"expected '(', but found '{items[-1]}'", scanner.index - 1)
    scanner.finish()
    tree = _Reader().next(items, {}, "")
    if items:
        raise scanner.error("expected '(', '#(' or a type such as '^Number'", 0)
    return tree


def is_keyword(node: Tree) -> bool:
    return not node.type and not node.label.endswith("()") and _KEYWORD.fullmatch(node.label) is not None


def _is_type(item: Item) -> bool:
    return bool(item) and all(atom[0].isupper() for atom in atoms(item))


def _take_type(items: deque[Item]) -> str | None:
    """The type that marks the next item, as in `^Long`, `^(List Event)` or, spaced out, `^ Long`."""
    first = items[0]
    if first == "^" and len(items) > 2 and _is_type(items[1]) and len(written(items[1])) > 1:
        items.popleft()
        return written(items.popleft())
    if isinstance(first, str) and first[0] == "^" and len(items) > 1 and _is_type(first[1:]):
        items.popleft()
        return first[1:]
    return None


def _typed(kind: str | None, node: Tree) -> Tree:
    return Tree(TYPED, (Tree(kind), node)) if kind else node


def _typed_literal(text: str, datatype: str) -> Tree:
    kind = datatype.strip("<>").replace(_XSD, "xsd:")
    if _DATE_TYPE.fullmatch(kind):
        return _typed(kind, value(text, "datetime"))
    return _typed(kind, value(text, "boolean" if kind == "xsd:boolean" else None, quoted=kind == "xsd:string"))


def _word(word: str, head: str) -> Tree:
    if _VARIABLE.fullmatch(word):
        return variable(word)
    text, _, datatype = word.partition("^^")
    if text and datatype:
        return _typed_literal(text, datatype)
    if word[-1] == "L" and is_number(word[:-1]):
        return _typed("Long", value(word[:-1]))
    if word.lower() in ("true", "false"):
        return value(word, "boolean")
    if _ENTITY.fullmatch(word):
        return value(word, "entity")
    # `book.author` is a relation or a class under an operator, but `example.org` is a value elsewhere.
    is_schema = (head.isupper() or head.lower() in OPERATORS) and _SCHEMA_NAME.fullmatch(word)
    return Tree(word) if is_schema or _KEYWORD.fullmatch(word) else value(word)


def _group_keywords(nodes: list[Tree]) -> list[Tree]:
    groups: list[tuple[Tree, list[Tree]]] = []
    for node in nodes:
        if groups and is_keyword(groups[-1][0]) and not is_keyword(node):
            groups[-1][1].append(node)
        else:
            groups.append((node, []))
    return [node._replace(children=tuple(held)) if held else node for node, held in groups]


class _Reader:
    def __init__(self) -> None:
        self.bindings = count()

    def next(self, items: deque[Item], scope: _Scope, head: str) -> Tree:
        """Take one expression, with its marks, from the items of the list that starts with `head`."""
        if kind := _take_type(items):
            return _typed(kind, self.next(items, scope, head))
        item = items.popleft()
        following = items[0] if items else ""
        if isinstance(item, list):
            return self.inside(deque(item), scope)
        if item == "#" and isinstance(following, list) and len(following) > 1 and _is_type(following[0]):
            items.popleft()
            return self.literal(written(following[0]), deque(following[1:]))
        if item[0] != '"':
            return variable(scope[item]) if item in scope else _word(item, head)
        if isinstance(following, str) and following.startswith("^^"):
            items.popleft()
            return _typed_literal(string(item, NOTATION).label, following[2:] or "^^")
        return string(item, NOTATION)

    def rest(self, items: deque[Item], scope: _Scope, head: str) -> list[Tree]:
        nodes = []
        while items:
            nodes.append(self.next(items, scope, head))
        return nodes

    def literal(self, kind: str, items: deque[Item]) -> Tree:
        parts = self.rest(items, {}, "")
        is_plain = len(parts) == 1 and parts[0].type.replace("datetime", "string") == kind.lower()
        return parts[0] if is_plain else Tree(LITERAL, (Tree(kind), *parts))

    def inside(self, items: deque[Item], scope: _Scope) -> Tree:
        if not items:
            return Tree(UNNAMED)
        kind = _take_type(items)
        head = items[0]
        if isinstance(head, list) or head[0] == '"' or head in scope or _VARIABLE.fullmatch(head):
            parts = self.rest(items, scope, "")
            # Lispress reads `(x0)` as `x0`.
            is_variable = len(parts) == 1 and isinstance(head, str) and head in scope
            return _typed(kind, parts[0] if is_variable else Tree(UNNAMED, tuple(parts)))
        items.popleft()
        bound: list[Tree] = []
        if head.lower() in ("let", "lambda") and len(items) > 1:
            bound, scope = self.bind(head.lower(), items, scope)
        arguments = self.rest(items, scope, head)
        if head in ("JOIN", "R") and arguments and arguments[0].type == "string":
            arguments[0] = Tree(arguments[0].label)  # a relation, whatever it looks like
        name = f"{head}[{kind.removeprefix('(').removesuffix(')')}]" if kind else head
        return call(name, [*bound, *_group_keywords(arguments)])

    def bind(self, binder: str, items: deque[Item], scope: _Scope) -> tuple[list[Tree], _Scope]:
        """Take the names that a `let` or a `lambda` binds, with their values. Also gives the scope of its body."""
        used = Counter(atoms(list(items)))
        first, inner = items.popleft(), dict(scope)
        pending = deque(first if isinstance(first, list) else [first])
        nodes = []
        while pending:
            kind, item = _take_type(pending), pending.popleft()
            # Lisp brackets each name with its value. There the values do not see the names beside them.
            pair = deque(item) if binder == "let" and isinstance(item, list) and len(item) == 2 else None
            name = pair.popleft() if pair else item
            if not isinstance(name, str) or not _can_bind(name, used) or (binder == "let" and not (pair or pending)):
                items.appendleft(first)
                return [], scope
            held = [self.next(pair or pending, scope if pair else inner, "")] if binder == "let" else []
            inner[name] = f"{name}′{next(self.bindings)}"
            nodes += [_typed(kind, variable(inner[name])), *held]
        return nodes, inner


def _can_bind(name: str, used: Counter[str]) -> bool:
    """A word that is never used again is a value, as in `(let (the dogs) out)`, unless it looks like a variable."""
    if _VARIABLE.fullmatch(name) or re.fullmatch(r"[a-z]\d*", name):
        return True
    return name[0].isalpha() and used[name] > 1
