"""Forms of the shape `(f a (g b))`, as nested lists of tokens."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from mr_forms.notation import Notation
from mr_forms.scanner import Scanner

Item: TypeAlias = "str | list[Item]"


def read_item(scanner: Scanner) -> Item:
    if not scanner.accept("("):
        return scanner.take()
    items = []
    while not scanner.accept(")"):
        items.append(read_item(scanner))
    return items


def read_items(text: str, notation: Notation) -> list[Item]:
    scanner, items = Scanner(text, notation), []
    while scanner.peek():
        items.append(read_item(scanner))
    return items


def atoms(item: Item) -> Iterator[str]:
    """Every token but the brackets, in no particular order."""
    stack = [item]
    while stack:
        if isinstance(top := stack.pop(), str):
            yield top
        else:
            stack += top


def written(item: Item) -> str:
    return item if isinstance(item, str) else f"({' '.join([written(part) for part in item])})"
