"""The two trees of a derivation: the one that ISS measures, and the meaning that equivalent match compares."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from mr_forms.grammar.symbols import mark_in
from mr_forms.meanings import AND, call, normalise_number
from mr_forms.rewrites.undoing.derivation import (
    Conjunction,
    Derivation,
    Production,
    Terminal,
    conjunction_at,
    without_spacing,
)
from mr_forms.tree import Tree, is_number, value, variable


def _is_quoted(written: str) -> bool:
    return len(written) > 1 and written[0] == written[-1] and written[0] in "'\""


def _value(written: str) -> Tree:
    return value(written[1:-1], quoted=True) if _is_quoted(written) else value(written)


def trees_of(parts: Sequence[Derivation]) -> list[Tree]:
    """As lark shapes them, but an infix conjunction is one node over all its operands, as in every formalism."""
    trees: list[Tree] = []
    for node in parts:
        # A loop, since a grammar of operators has a long chain of inlined rules above each term.
        while len(node.children) == 1 and node.shown and _is_only_passed_on(node):
            [node] = node.children
        source, mark = node.source, node.mark
        if isinstance(source, Terminal) and not source.is_shown:
            continue
        if mark in ("value", "variable"):
            trees.append(_value(node.text) if mark == "value" else variable(node.text))
        elif isinstance(source, Terminal):
            trees.append(Tree(source.name.lower(), (Tree(node.text),)) if mark else Tree(node.text))
        else:
            trees += _inner_trees(node, source)
    return trees


def _is_only_passed_on(node: Derivation) -> bool:
    is_inlined = isinstance(node.source, Production) and node.source.is_inlined and not node.source.mark
    return is_inlined and not node.children[0].source.name.startswith("_") and not _is_conjunction(node)


def _is_conjunction(node: Derivation) -> bool:
    return isinstance(node.source, Production) and bool(node.source.conjunction)


def _inner_trees(node: Derivation, production: Production) -> list[Tree]:
    found = conjunction_at(node)
    children = trees_of(_flat_parts(found) if found and _is_infix(found) else node.children)
    is_inlined = production.name.startswith("_") or (production.is_inlined and len(children) == 1)
    # What an inlined `?condition` gives is one, unless it holds others.
    if is_inlined and (production.mark != "condition" or any(map(is_condition, Tree("", tuple(children)).walk()))):
        return children
    return [Tree(production.name, tuple(children))]


def _is_infix(found: Conjunction) -> bool:
    """One that has a name before its operands, as `and(a, b)` has, stays as it is written."""
    return not any(leaf.text.strip("([{ ") for part in found.before for leaf in part.leaves())


def _flat_parts(found: Conjunction) -> list[Derivation]:
    parts = list(found.gaps[0])
    for operand, gap in zip(found.operands, found.gaps[1:], strict=True):
        # A rule that offers the conjunction stands above some operands, and not above others.
        while len(operand) == 1 and _offers(operand[0], found.name):
            operand = list(operand[0].children)
        parts += operand + gap
    return parts


def _offers(node: Derivation, name: str) -> bool:
    source = node.source
    is_choice = isinstance(source, Production) and source.instead_of == name and source.name == source.rule
    return is_choice and not source.mark and len(node.shown) == len(node.children) == 1


def is_condition(node: Tree) -> bool:
    return mark_in(node.label) == "condition" and not node.type


def meaning_of(node: Derivation) -> Tree:
    """It keeps the tokens that lark drops, since a choice such as `("asc" | "desc")` matters."""
    while True:
        source, mark, content = node.source, node.mark, without_spacing(node.children)
        if mark == "variable":
            # Variables of two kinds, such as events and entities, cannot stand for each other.
            return variable("".join(node.text.split()))._replace(type=source.name)
        if mark == "value" and (isinstance(source, Terminal) or _is_quoted(node.text) or is_number(node.text)):
            return normalise_number(_value(node.text))
        if isinstance(source, Terminal):
            return _token(node.text, source)
        if found := conjunction_at(node):
            return _conjoined(found)
        if len(content) != 1 and not source.is_group:
            return call(source.name, [meaning_of(child) for child in content])
        node = content[len(content) // 2]


def operands_in(node: Derivation) -> Iterator[list[str]]:
    """Those of each conjunction, as they are written."""
    if node.is_term:
        return
    parts = list(node.children)
    if found := conjunction_at(node):
        operands = [own for operand in found.operands if (own := without_spacing(operand))]
        yield [node.form[operand[0].start : operand[-1].end] for operand in operands]
        parts = [*found.before, *(part for operand in operands for part in operand), *found.after]
    for part in parts:
        yield from operands_in(part)


def _token(text: str, terminal: Terminal) -> Tree:
    """A keyword that the grammar takes in any case is put in lower case."""
    is_keyword = f"(?i:{re.escape(text.lower())})" in terminal.pattern.lower()
    return value(text.lower() if is_keyword else text, "token")


def _conjoined(found: Conjunction) -> Tree:
    operands = [[meaning_of(part) for part in without_spacing(operand)] for operand in found.operands]
    parts = [own[0] if len(own) == 1 else call("", own) for own in operands]
    joined = parts[0] if len(parts) == 1 else Tree(AND, (Tree(f"({found.name} {found.separator}"), *parts))
    if not found.frame:
        return joined
    before, after = ([meaning_of(part) for part in without_spacing(side)] for side in (found.before, found.after))
    return call(found.name, [*before, joined, *after])
