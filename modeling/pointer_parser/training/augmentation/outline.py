"""A form's tokens as nested lists, by brackets and separators alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mr_forms.notation import CLOSER, Notation

# Each of these starts a new list, in a notation that has clauses.
_CLAUSES = {"select", "from", "on", "where", "group", "having", "order", "limit", "union", "intersect", "except"}
# In `(call f x)`, the function's name is `f`.
_APPLIERS = frozenset({"call", "apply", "funcall"})


@dataclass
class Element:
    """One token, or a bracket with its name and contents. `end` is past its last token."""

    start: int
    end: int
    head: str = ""
    lists: list[ItemList] = field(default_factory=list)

    @property
    def is_bracket(self) -> bool:
        return bool(self.head)


# What stands between two separators, such as `"city": "Oslo"` or `size > 3`.
Item = list[Element]


@dataclass
class ItemList:
    # The name of its bracket, or the word that starts its clause.
    head: str
    # Its first token, or where that would be.
    start: int
    items: list[Item] = field(default_factory=list)
    is_clause: bool = False
    # Its items are a function's arguments, which mean something only in their places.
    is_positional: bool = False


class Outliner:
    def __init__(self, notation: Notation) -> None:
        self.notation = notation
        # A full stop parts triples where it stands apart, and joins names where it does not.
        self._separators = {",", "and"} | ({"."} if notation.join(["a", ".", "b"]) == "a . b" else set())

    def outline(self, tokens: Sequence[str]) -> Element:
        """Of balanced tokens. The whole form is a bracket without marks."""
        elements, end = self._elements(tokens, 0)
        return Element(0, end, "^", self._lists(tokens, elements, "^", 0))

    def _elements(self, tokens: Sequence[str], index: int) -> tuple[list[Element], int]:
        """Those from `index` to the next closing bracket of this level, and where that is."""
        elements: list[Element] = []
        while index < len(tokens):
            token = tokens[index]
            if token not in self.notation.bracket_tokens:
                elements += [Element(index, index + 1)] * (token != " ")
                index += 1
            elif token in CLOSER:
                elements.append(bracket := self._bracket(tokens, index, elements))
                index = bracket.end
            else:
                break
        return elements, index

    def _bracket(self, tokens: Sequence[str], opener: int, before: list[Element]) -> Element:
        """It takes its name out of `before`, if that is where the name stands."""
        inside, closer = self._elements(tokens, opener + 1)
        start, first, head = opener, opener + 1, tokens[opener]
        if self.notation.head == "after" and inside and not inside[0].is_bracket:
            name = inside.pop(0)
            first, head = name.end, head + tokens[name.start]
            if tokens[name.start] in _APPLIERS and len(inside) > 1 and not inside[0].is_bracket:
                function = inside.pop(0)
                head = tokens[opener] + tokens[function.start]
                arguments = ItemList(head, function.end, [[element] for element in inside], is_positional=True)
                return Element(start, closer + 1, head, [arguments])
        elif (
            self.notation.head == "before" and before and before[-1].end == opener and tokens[opener - 1][-1].isalnum()
        ):
            start, head = before.pop().start, tokens[opener - 1] + head
        return Element(start, closer + 1, head, self._lists(tokens, inside, head, first))

    def _lists(self, tokens: Sequence[str], elements: list[Element], head: str, start: int) -> list[ItemList]:
        if self.notation.head == "after":
            return [ItemList(head, start, [[element] for element in elements])]
        lists = [ItemList(head, start, [[]])]
        for element in elements:
            word = "" if element.is_bracket else tokens[element.start].lower()
            if self.notation.has_clauses and (word in _CLAUSES or word == self.notation.terminator != ""):
                lists.append(ItemList(word, element.end, [[]], is_clause=True))
            elif word in self._separators:
                lists[-1].items.append([])
            else:
                lists[-1].items[-1].append(element)
        for found in lists:
            found.items = [item for item in found.items if item]
        return lists


def lists_in(element: Element) -> Iterator[tuple[ItemList, Element, Item | None]]:
    """Every list under an element, outermost first, with its bracket and the item in which that stands."""
    waiting: list[tuple[Element, Item | None]] = [(element, None)]
    for bracket, holder in waiting:
        for found in bracket.lists:
            yield found, bracket, holder
            waiting += [(inner, item) for item in found.items for inner in item if inner.is_bracket]
