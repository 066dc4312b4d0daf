"""Abstract Meaning Representation in PENMAN notation: `(w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b))`."""

from __future__ import annotations

import re
from collections.abc import Iterable

import penman
from penman.models.amr import model
from penman.types import Node

from mr_forms.errors import FormError
from mr_forms.formalism import Formalism
from mr_forms.formalisms._notations import TIGHT_LISTS
from mr_forms.meanings import AND, call, normalise_number, string
from mr_forms.notation import ANY, DOUBLE_QUOTED, Notation
from mr_forms.scanner import END, Scanner
from mr_forms.tree import Tree, is_number, value, variable

_NOTATION = Notation(
    "amr",
    words=r'~[\w.,]+|:?[^\s()"/:~]+',
    comment=r"#[^\n]*",
    tight=(*TIGHT_LISTS, (ANY, "~.*")),
    quotes='"',
    strings=DOUBLE_QUOTED,
    head="before",
    names=":.*|[,;.]",
    bare=r'[^\s()"/:~#]+',
    is_graph=True,
)
_ALIGNMENT = re.compile(r"~[\w.,]+$")


def read_graph(text: str) -> penman.Tree:
    """penman's tree, refusing what penman lets pass: a missing concept or target, and text after the graph."""
    scanner = Scanner(text, _NOTATION)
    if scanner.peek() != "(":
        raise scanner.unexpected("'('")
    depth = 0
    while True:
        token = scanner.take()
        depth += (token == "(") - (token == ")")
        if depth == 0:
            break
        if token == "(" and scanner.peek(1) != "/":
            raise scanner.unexpected("a variable, '/' and a concept")
        following = scanner.peek(1 if scanner.peek().startswith("~") else 0)
        if token[0] in ":/" and (following in (")", "/", END) or following[0] == ":"):
            raise scanner.unexpected(f"something after '{token}'")
    scanner.finish()
    try:
        return penman.parse(text)
    except penman.DecodeError as error:
        before = text.splitlines(keepends=True)[: (error.lineno or 1) - 1]
        raise FormError(str(error.message), text, len("".join(before)) + (error.offset or 0)) from None


def _plain(atom: object) -> str:
    return _ALIGNMENT.sub("", str(atom))


class _Converter:
    def __init__(self, graph: penman.Tree) -> None:
        nodes = graph.nodes()
        targets = {_plain(to) for _, edges in nodes for role, to in edges if role != "/" and not isinstance(to, tuple)}
        self.shared = targets & {name for name, _ in nodes}

    def node(self, node: Node) -> Tree:
        name, ((_, concept), *edges) = node
        children = [Tree(_plain(role), (self.target(target),)) for role, target in edges]
        if name in self.shared:
            return Tree(_plain(concept), (variable(name), *children))
        if concept == "name" and children and all(_is_name_part(edge) for edge in children):
            return value(" ".join(edge.children[0].label for edge in children), "string")
        return Tree(_plain(concept), tuple(children))

    def target(self, target: object) -> Tree:
        if isinstance(target, tuple):
            return self.node(target)
        atom = _plain(target)
        if atom in self.shared:
            return variable(atom)
        if atom.startswith('"'):
            return value(_NOTATION.unquote(atom), quoted=True)
        return value(atom) if is_number(atom) else Tree(atom)


def _is_name_part(edge: Tree) -> bool:
    return edge.label.startswith(":op") and edge.children[0].is_value


def _triple(source: Tree, role: str, target: Tree) -> Tree:
    """An edge in its forward direction, in which `:mod` is the inverse of `:domain`."""
    role = role.lower()
    while model.is_role_inverted(role):
        source, role, target = target, role.removesuffix("-of"), source
    return call(":domain", [target, source]) if role == ":mod" else call(role, [source, target])


def _graph_meaning(graph: penman.Tree) -> Tree:
    """The top and the set of triples, so that it does not matter where the text defines each node."""
    nodes = graph.nodes()
    names = {name for name, _ in nodes}

    def constant(atom: str) -> Tree:
        if atom.startswith('"'):
            return string(atom, _NOTATION)
        return normalise_number(value(atom)) if is_number(atom) else Tree(atom)

    def end(target: Node | str) -> Tree:
        atom = target[0] if isinstance(target, tuple) else _plain(target)
        return variable(atom) if atom in names else constant(atom)

    triples = [call("top", [end(graph.node)])]
    for name, ((_, concept), *edges) in nodes:
        triples.append(call("/", [variable(name), constant(_plain(concept))]))
        triples += [_triple(variable(name), _plain(role), end(target)) for role, target in edges]
    return Tree(AND, tuple(dict.fromkeys(triples)))


class Amr(Formalism):
    name = "amr"
    notation = _NOTATION

    def read(self, text: str) -> Tree:
        graph = read_graph(text)
        return _Converter(graph).node(graph.node)

    def meaning(self, text: str) -> Tree:
        return _graph_meaning(read_graph(text))

    def conditions(self, template: Tree) -> Iterable[str]:
        yield template.label
        for node in template.walk():
            if node.label.startswith(":") and node.children:
                yield f"{node.label} {node.children[0].nameless}"


FORMALISM = Amr()
