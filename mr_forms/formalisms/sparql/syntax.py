"""A SPARQL query as a tree of the grammar's rules, with `;`, `,`, `[ ]` and `( )` expanded to triples."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, cast

import lark

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
NAMES = frozenset({"IRI", "NAMESPACE", "PREFIXED", "BARE", "RESERVED"})
_WRAPPERS = ("statement", "KNOWN_TRIPLES", "KNOWN_FILTER")


class Node(NamedTuple):
    """A terminal, whose `type` is in capitals, or a rule of the grammar."""

    type: str
    text: str = ""
    parts: tuple[Node, ...] = ()
    token_index: int = 0

    def walk(self) -> Iterator[Node]:
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += node.parts[::-1]

    def clauses(self) -> dict[str, Node]:
        return {part.type: part for part in self.parts}


class _Described(NamedTuple):
    """A blank node, with the triples that its brackets hold."""

    node: Node
    triples: list[Node]


_Object = Node | _Described
_Properties = list[tuple[Node, list[_Object]]]


def _rule(name: str, *parts: Node, text: str = "") -> Node:
    return Node(name, text, parts)


def _rdf(name: str) -> Node:
    return Node("IRI", f"<{RDF}{name}>")


def _triples(subject: Node, properties: _Properties) -> list[Node]:
    triples = []
    for verb, objects in properties:
        for item in objects:
            node, inner = item if isinstance(item, _Described) else (item, [])
            triples += [Node("triple", "", (subject, verb, node)), *inner]
    return triples


def _spliced(parts: list[Node]) -> list[Node]:
    """With the triples of each statement, and the contents of each piece, in its place."""
    return [item for part in parts for item in (part.parts if part.type in _WRAPPERS else [part])]


class Builder:
    """Lark calls the method named after a rule with the rule's parts, as soon as it has read them."""

    def __default__(self, name: str, parts: list[Node], meta: None) -> Node | lark.Tree[Node]:
        # Lark merges the parts of a rule whose name starts with `_` into its parent.
        return lark.Tree(name, [*parts]) if name.startswith("_") else Node(str(name), "", tuple(parts))

    def group(self, parts: list[Node]) -> Node:
        return _rule("group", *_spliced(parts))

    def template(self, statements: list[Node]) -> Node:
        return _rule("template", *_spliced(statements))

    def statement(self, parts: tuple[_Object] | tuple[_Object, _Properties]) -> Node:
        subject, triples = parts[0] if isinstance(parts[0], _Described) else (parts[0], [])
        return _rule("statement", *triples, *_triples(subject, parts[1] if len(parts) == 2 else []))

    def properties(
        self, parts: tuple[_Properties] | tuple[Node, list[_Object]] | tuple[_Properties, Node, list[_Object]]
    ) -> _Properties:
        if len(parts) == 2:
            return [(parts[0], parts[1])]
        if len(parts) == 3:
            parts[0].append((parts[1], parts[2]))
        return parts[0]

    def objects(self, parts: list[_Object]) -> list[_Object]:
        return parts

    def described(self, parts: tuple[Node, _Properties, Node]) -> _Described:
        opening, properties, _ = parts
        node = Node("UNLABELLED", f"[{opening.token_index}]")
        return _Described(node, _triples(node, properties))

    def collection(self, parts: list[_Object]) -> _Described:
        opening, *items, _ = parts
        cells = [Node("UNLABELLED", f"[{cast(Node, opening).token_index}.{index}]") for index in range(len(items))]
        triples = []
        for cell, item, rest in zip(cells, items, [*cells[1:], _rdf("nil")], strict=True):
            triples += _triples(cell, [(_rdf("first"), [item]), (_rdf("rest"), [rest])])
        return _Described(cells[0], triples)

    def anonymous(self, brackets: list[Node]) -> Node:
        return Node("ANONYMOUS", f"[{brackets[0].token_index}]")

    def nil(self, brackets: list[Node]) -> Node:
        return _rdf("nil")

    def single_values(self, parts: list[Node]) -> Node:
        name, *cells = parts
        return _rule("values", _rule("header", name), *[_rule("row", cell) for cell in cells])

    def row(self, parts: list[Node]) -> Node:
        return Node("row", "", tuple(parts[1:-1]), parts[0].token_index)

    def repeated(self, parts: list[Node]) -> Node:
        return _rule("repeated", parts[0], text=parts[1].text)

    def operation(self, parts: list[Node]) -> Node:
        left, operator, right = parts
        return _rule("operation", left, right, text=operator.text.lower())

    def prefixed(self, parts: list[Node]) -> Node:
        operator, operand = parts
        return _rule("operation", operand, text="!" if operator.type == "NOT" else operator.text)

    def signed_sum(self, parts: list[Node]) -> Node:
        left, right = parts
        sign, unsigned = _without_sign(right)
        return _rule("operation", left, unsigned, text=sign)

    def call(self, parts: list[Node]) -> Node:
        return Node("call", "", tuple(parts), parts[0].token_index)

    def unbracketed_count(self, parts: list[Node]) -> Node:
        name, counted = parts
        return _rule("loose_column", self.call([name, Node("DISTINCT"), counted]))

    def loose_column(self, parts: list[Node]) -> Node:
        """`COUNT(?x AS ?n)` is `COUNT(?x) AS ?n`."""
        item = parts[0]
        if len(parts) == 1 and item.type == "call" and item.parts[-1].type == "inner_name":
            return _rule("loose_column", item._replace(parts=item.parts[:-1]), *item.parts[-1].parts)
        return _rule("loose_column", *parts)


def _without_sign(product: Node) -> tuple[str, Node]:
    if not product.parts:
        return product.text[0], product._replace(text=product.text[1:])
    sign, first = _without_sign(product.parts[0])
    return sign, product._replace(parts=(first, *product.parts[1:]))
