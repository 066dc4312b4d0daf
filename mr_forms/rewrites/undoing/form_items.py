"""A form's tokens, nested by their brackets."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from mr_forms.notation import CLOSER, OPENER, Notation

# A token, or a group: the items between two brackets, with those brackets at its ends.
Item: TypeAlias = "str | tuple[Item, ...]"
Items: TypeAlias = "tuple[Item, ...]"

# Undoing can multiply a form's parts, so a short text could otherwise fill the memory.
MOST_TOKENS = 50_000


class RestoreError(ValueError):
    """A form from which there is no way back."""


def nest(tokens: Iterable[str], notation: Notation) -> Items:
    brackets = notation.bracket_tokens
    outer: list[list[Item]] = []
    items: list[Item] = []
    for token in tokens:
        if token not in brackets:
            items.append(token)
        elif token in CLOSER:
            outer.append(items)
            items = [token]
        elif outer and items[0] == OPENER[token]:
            group = (*items, token)
            items = outer.pop()
            items.append(group)
        else:
            raise RestoreError(f"'{token}' closes no bracket")
    if outer:
        raise RestoreError("a bracket is not closed")
    return tuple(items)


def flatten(items: Iterable[Item]) -> list[str]:
    tokens: list[str] = []
    for item in items:
        if isinstance(item, str):
            tokens.append(item)
        else:
            tokens += flatten(item)
    return tokens


def word(item: Item) -> str:
    """A token in lower case, to compare with keywords. A group is no word."""
    return item.lower() if isinstance(item, str) else ""


def split_at(items: Items, separator: str) -> list[Items]:
    parts: list[Items] = []
    start = 0
    for index, item in enumerate(items):
        if item == separator:
            parts.append(items[start:index])
            start = index + 1
    return [*parts, items[start:]]


def join_with(parts: Sequence[Items], separator: str) -> Items:
    return tuple([item for part in parts for item in (separator, *part)][1:])


def map_groups(items: Items, change: Callable[[Items], Items]) -> Items:
    """The items, with each of their own groups changed."""
    return tuple([item if isinstance(item, str) else change(item) for item in items])


def refuse_if_long(token_count: int) -> None:
    if token_count > MOST_TOKENS:
        raise RestoreError(f"it would have more than {MOST_TOKENS:,} tokens")
