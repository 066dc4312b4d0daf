"""The copies in a training row's actions."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from pointer_parser.runtime.actions.rendering import Action
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.text.words import Words


class CopiedRun(NamedTuple):
    words: Words
    indices: list[int]
    slot: str
    quote: str
    style: str | None
    # The row's actions before and after it.
    before: list[Action]
    after: list[Action]

    @property
    def said(self) -> str:
        return self.words.spell(self.indices)

    @property
    def cuts(self) -> list[int]:
        """The words that it parts from the next: the one before its start, and its last."""
        copied = set(self.indices)
        before_starts = [index - 1 for index in copied if index and index - 1 not in copied]
        return [*before_starts, *(index for index in copied if index + 1 not in copied)]


def copied_runs(words: Words, actions: list[Action]) -> Iterator[CopiedRun]:
    slot, quote, end = "", "", 0
    for is_pointer, group in groupby(actions, lambda action: isinstance(action, int)):
        members = list(group)
        start, end = end, end + len(members)
        if is_pointer:
            style = next((action for action in actions[end : end + 1] if isinstance(action, str)), None)
            indices = [action for action in members if isinstance(action, int)]
            yield CopiedRun(words, indices, slot, quote, style, actions[:start], actions[end:])
        for symbol in members:
            if isinstance(symbol, Symbol):
                slot, quote = symbol.slot_after(slot), symbol.leaves
