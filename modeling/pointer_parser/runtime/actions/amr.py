"""AMR without variables and wiki links, after van Noord and Bos (2017), and the way back.

A node is `(concept :role ...)`. A re-entrancy is the bare concept, and stands for the nearest node that has it.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

from mr_forms.notation import Notation

_UNKNOWN = "amr-unknown"
_CONSTANT = re.compile(r'".*|[-+]|[-+]?\.?\d.*|imperative|expressive|interrogative', re.DOTALL)
# Deeper nodes are left out. penman reads by recursion.
_MAX_DEPTH = 60


def linearise(graph: str, notation: Notation) -> str:
    """
    >>> import mr_forms
    >>> amr = mr_forms.get_formalism("amr").notation
    >>> linearise('(w / want-01 :ARG0 (b / boy :wiki -) :ARG1 (g / go-02 :ARG0 b))', amr)
    '(want-01 :ARG0 (boy) :ARG1 (go-02 :ARG0 boy))'
    """
    tokens = [token for token in notation.split(graph) if token[0] != "~"]
    concepts = {
        name: concept for name, slash, concept in zip(tokens, tokens[1:], tokens[2:], strict=False) if slash == "/"
    }
    kept = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        is_link = (token == ":wiki" and after != "(") or (before == ":wiki" and token != "(")
        if not is_link and "/" not in (token, after):
            kept.append(token if before == "/" else concepts.get(token, token))
    return notation.join(kept)


@dataclass(eq=False)
class _Node:
    position: int
    concept: str = ""
    # A bare target is its text, with its position.
    edges: list[tuple[str, _Node | tuple[str, int]]] = field(default_factory=list)
    name: str = ""


def _read(text: str, notation: Notation) -> list[_Node]:
    """The nodes, root first. Tokens that have no place in a graph are passed over."""
    nodes = [_Node(0)]
    stack, role = [nodes[0]], ""
    for position, token in enumerate(notation.split(text)):
        node = stack[-1]
        if token == "(" and position:
            stack.append(_Node(position))
            if len(stack) <= _MAX_DEPTH:
                nodes.append(stack[-1])
                node.edges.append((role or ":mod", stack[-1]))
            role = ""
        elif token == ")":
            stack, role = stack[:-1] or stack, ""
        elif token[0] == ":":
            role = token if len(token) > 1 else ""
        elif token[0] in "(/~" or (token[0] == '"' and not (notation.is_string(token) and token.isprintable())):
            continue
        elif role:
            node.edges.append((role, (token, position)))
            role = ""
        elif not node.concept and token[0] != '"':
            node.concept = token
    return nodes


def restore(text: str, notation: Notation) -> str:
    """A graph in PENMAN notation, from any text.

    >>> import mr_forms
    >>> restore('(want-01 :ARG0 (boy) :ARG1 (go-02 :ARG0 boy', mr_forms.get_formalism("amr").notation)
    '(w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b))'
    """
    nodes = _read(text, notation)
    for node in list(nodes):
        node.concept = node.concept or _UNKNOWN
        for index, (role, target) in enumerate(node.edges):
            # A reference to a concept that is nowhere defined becomes its node.
            if isinstance(target, tuple) and not _CONSTANT.fullmatch(target[0]) and not _having(nodes, target[0]):
                nodes.append(_Node(target[1], target[0]))
                node.edges[index] = (role, nodes[-1])
    initials: Counter[str] = Counter()
    for node in sorted(nodes, key=lambda node: node.position):
        initial = node.concept[0].lower() if node.concept[0].isascii() and node.concept[0].isalpha() else "x"
        initials[initial] += 1
        node.name = initial + (str(initials[initial]) if initials[initial] > 1 else "")
    return _write(nodes[0], nodes)


def _having(nodes: list[_Node], concept: str) -> list[_Node]:
    return [node for node in nodes if node.concept == concept]


def _write(node: _Node, nodes: list[_Node]) -> str:
    edges = []
    for role, target in node.edges:
        if isinstance(target, _Node):
            edges.append(f" {role} {_write(target, nodes)}")
            continue
        atom, position = target
        candidates = [] if _CONSTANT.fullmatch(atom) else _having(nodes, atom)
        ranks = [
            (other is node, other.position > position, abs(other.position - position), other.name)
            for other in candidates
        ]
        edges.append(f" {role} {min(ranks)[-1] if ranks else atom}")
    return f"({node.name} / {node.concept}{''.join(dict.fromkeys(edges))})"
