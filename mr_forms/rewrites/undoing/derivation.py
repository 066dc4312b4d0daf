"""How a user's grammar derives a form, and the conjunctions in that derivation.

A parser stores terminals and productions as lists, so the order of their fields is part of its format.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

# What a symbol is to a conjunction: the start of an operand, more of it, a list of operands, or none of these.
OPERAND, MORE, LIST, GAP = "o", "+", "l", "-"
# Tokens that say "and", and nothing else.
CONNECTIVES = frozenset({"and", "&", "&&", "∧", "/\\", ",", ";"})


class Terminal(NamedTuple):
    name: str
    pattern: str
    # "value", "variable" or "condition", if its name says so.
    mark: str = ""
    is_literal: bool = False
    is_spacing: bool = False
    # Whether lark keeps it in a tree.
    is_shown: bool = True


class Production(NamedTuple):
    """One alternative of a rule, with no optional or repeated part."""

    rule: str
    # Its alias, or else its rule's name.
    name: str
    # The names of rules, and the indices of terminals.
    symbols: Sequence[str | int]
    # One for each symbol, if it is a conjunction or part of one.
    roles: str = ""
    mark: str = ""
    is_spacing: bool = False
    # Whether lark puts an only child in its place, as for `?rule`.
    is_inlined: bool = False
    # Whether it only puts round brackets about something.
    is_group: bool = False
    # The name of the conjunction that it is, if it is one.
    conjunction: str = ""
    # The conjunction that could stand in its place, and of which it is then the only operand.
    instead_of: str = ""
    # Whether it is a conjunction that has a word for "and". Any other between its operands means something else.
    has_connective: bool = False


class Derivation(NamedTuple):
    source: Production | Terminal
    form: str
    start: int
    end: int
    children: tuple[Derivation, ...] = ()
    roles: str = ""

    @classmethod
    def of(cls, production: Production, parts: Sequence[Derivation]) -> Derivation:
        """A repetition becomes one node, so that a long list makes no deep tree."""
        children, roles = tuple(parts), production.roles
        first = children[0].source if children else None
        repeats = production.rule[0] == "_" and isinstance(first, Production) and first.rule == production.rule
        if repeats and bool(roles) == bool(children[0].roles):
            children, roles = children[0].children + children[1:], children[0].roles + roles[1:]
        if not (written := [part for part in parts if part.end]):
            return cls(production, "", 0, 0, children, roles)
        return cls(production, written[0].form, written[0].start, written[-1].end, children, roles)

    @property
    def text(self) -> str:
        return self.form[self.start : self.end]

    @property
    def mark(self) -> str:
        """An inlined rule is a value or a variable only where it gives one unmarked token: `?value: NAME | call`."""
        source = self.source
        if not (source.mark and isinstance(source, Production) and (source.is_inlined or source.rule[0] == "_")):
            return source.mark
        shown = self.shown
        if source.mark == "condition" or (len(shown) != 1 and source.is_inlined):
            return source.mark
        while len(shown) == 1 and shown[0].children and not shown[0].source.mark:
            shown = list(shown[0].children)
        return source.mark if len(shown) == 1 and not shown[0].source.mark else ""

    @property
    def is_term(self) -> bool:
        return self.mark in ("value", "variable")

    @property
    def shown(self) -> list[Derivation]:
        """The children that lark keeps."""
        return [child for child in self.children if isinstance(child.source, Production) or child.source.is_shown]

    def leaves(self) -> Iterator[Derivation]:
        if isinstance(self.source, Terminal):
            yield self
        for child in self.children:
            yield from child.leaves()


Parts = list[Derivation]


def without_spacing(parts: Sequence[Derivation]) -> Parts:
    return [part for part in parts if part.end and not part.source.is_spacing]


def telling_words(parts: Sequence[Derivation]) -> tuple[str, ...]:
    """Their tokens, but for spacing, round brackets and those that say "and"."""
    texts = [leaf.text.strip("() \t\n") for part in parts for leaf in part.leaves()]
    return tuple([text.lower() for text in texts if text and text.lower() not in CONNECTIVES])


class Conjunction(NamedTuple):
    """All the operands, however they were nested. A gap stands before, between and after them."""

    name: str
    operands: list[Parts]
    gaps: list[Parts]
    # What its own rule writes before and after the operands, such as `where` or `]`.
    before: Parts
    after: Parts
    # The telling words between two operands. None if it has only one.
    separator: tuple[str, ...] | None

    @property
    def frame(self) -> tuple[str, ...]:
        return telling_words(self.before + self.after)

    def can_take_in(self, inner: Conjunction) -> bool:
        separators = {self.separator, inner.separator} - {None}
        return inner.name == self.name and inner.frame in ((), self.frame) and len(separators) < 2


def conjunction_at(node: Derivation) -> Conjunction | None:
    """None unless the node is a conjunction, whose operands are all joined alike: `a and b or c` is none."""
    if not (isinstance(node.source, Production) and node.source.conjunction):
        return None
    operands: list[Parts] = []
    gaps: list[Parts] = [[]]
    _spread(node, operands, gaps)
    separators = {telling_words(gap) for gap in gaps[1:-1]}
    if len(separators) > 1 or (node.source.has_connective and any(map(_is_other_operator, gaps[1:-1]))):
        return None
    after = gaps[-1] if operands else []
    found = Conjunction(node.source.conjunction, [], [list(gaps[0])], gaps[0], after, next(iter(separators), None))
    for operand, gap in zip(operands, gaps[1:], strict=True):
        opening, inside, closing = unwrapped(operand)
        inner = conjunction_at(inside[0]) if len(inside) == 1 else None
        if inner and inner.operands and found.can_take_in(inner):
            found.operands.extend(inner.operands)
            found.gaps[-1] += opening + inner.gaps[0]
            found.gaps.extend([*inner.gaps[1:-1], inner.gaps[-1] + closing + gap])
            found = found if inner.separator is None else found._replace(separator=inner.separator)
        else:
            found.operands.append(operand)
            found.gaps.append(list(gap))
    return found


def _is_other_operator(gap: Parts) -> bool:
    words = {leaf.text.strip().lower() for part in gap for leaf in part.leaves()}
    return bool(telling_words(gap)) and CONNECTIVES.isdisjoint(words)


def _spread(node: Derivation, operands: list[Parts], gaps: list[Parts]) -> None:
    for child, role in zip(node.children, node.roles, strict=True):
        if role == LIST:
            _spread(child, operands, gaps)
        elif role == OPERAND:
            operands.append([child])
            gaps.append([])
        else:
            (operands if role == MORE else gaps)[-1].append(child)


def unwrapped(parts: Parts) -> tuple[Parts, Parts, Parts]:
    """What is inside brackets that only group, and rules that only pass it on. Those brackets stand on either side."""
    opening: Parts = []
    closing: Parts = []
    are_brackets_spare = True
    while True:
        content = without_spacing(parts)
        if are_brackets_spare and len(content) == 3 and (content[0].text, content[2].text) == ("(", ")"):
            content = content[1:2]
        if len(content) != 1:
            return opening, parts, closing
        [node] = content
        opening += [part for part in parts if part.end and part.end <= node.start]
        closing[:0] = [part for part in parts if part.start >= node.end]
        source = node.source
        if isinstance(source, Terminal) or source.conjunction or node.is_term:
            return opening, content, closing
        if not (source.is_group or len(without_spacing(node.children)) == 1):
            return opening, content, closing
        parts, are_brackets_spare = list(node.children), source.is_group
