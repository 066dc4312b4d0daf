"""The arguments of `(call f x y)`. Nothing declares their types, so those are guessed from the words that they hold."""

from __future__ import annotations

from dataclasses import replace

from pointer_parser.training.augmentation.outline import Element
from pointer_parser.training.augmentation.rows import AlignedRow, Phrase


def constant_in(row: AlignedRow, argument: Element) -> str:
    """The one word that it holds, such as the `max` of `(string max)`. Empty if it holds more."""
    while len(items := [item for found in argument.lists for item in found.items]) == 1:
        argument = items[0][0]
    return "" if argument.is_bracket else row.template[argument.start]


def as_argument(phrase: Phrase, argument: Element) -> Phrase:
    """A call takes its type from its first word, such as the `ship` of `(call largest (call all ship))`."""
    is_call = any(found.is_positional for found in argument.lists)
    if not is_call and (phrase.is_value or constant_in(phrase.row, argument)):
        return replace(phrase, is_constant=True)
    first = argument
    while first.lists and first.lists[0].items:
        first = first.lists[0].items[0][0]
    return replace(phrase, head=f"{phrase.head} {phrase.row.tokens[first.start]}")
