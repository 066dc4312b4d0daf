"""Where a sequence of actions stands in its form: which brackets and strings are open, and under what."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from pointer_parser.runtime.actions.rendering import Action
from pointer_parser.runtime.actions.vocabulary import END, FIRST_SYMBOL, UNKNOWN, table_size
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import Task

# The edges of an action: a bracket or separator as itself, or one of these.
START, FINISH, POINTER, STYLE, _TOKEN, _MID_TOKEN = "^", "$", "p", "s", "w", "+"


def edges(action: Action) -> tuple[str, str]:
    """What an action begins and ends with."""
    if not isinstance(action, Symbol):
        return (POINTER, POINTER) if isinstance(action, int) else (STYLE, STYLE)
    return _edge(action.text, bool(action.inside)), _edge(action.text[::-1], bool(action.leaves))


def _edge(text: str, in_string: bool) -> str:
    first = text.lstrip()[:1]
    if in_string or not first:
        return _MID_TOKEN
    if first in "()[]{},;":
        return first
    return _TOKEN if text[0] == " " else _MID_TOKEN


class TreeLevel(NamedTuple):
    """The inside of one open bracket."""

    # The actions that name the bracket and its last argument so far.
    parent: int = END
    sibling: int = END
    arguments: int = 0


class TreeState(NamedTuple):
    # What the last action ended with.
    edge: str = START
    quote: str = ""
    opened: str = ""
    levels: tuple[TreeLevel, ...] = (TreeLevel(),)
    # The last action opened a bracket without naming it, so the next one does.
    unnamed: bool = False
    # What a copy here is the value of, and the last action that named a slot.
    slot: str = ""
    named: int = END

    def tag(self, first_pointer: int) -> int:
        """The symbol under which a copy here stands."""
        under = self.named if self.slot else self.levels[-1].parent
        return under if under < first_pointer else UNKNOWN

    @property
    def place(self) -> tuple[int, int, int, int]:
        """What the decoder is told of where it is in the tree: the innermost level, and the depth."""
        return *self.levels[-1], len(self.opened)


class TreeTracker:
    def __init__(self, task: Task) -> None:
        self._symbols = task.symbols
        self._first_pointer = table_size(task)
        self._last_edges = [edges(symbol)[1] for symbol in task.symbols]
        self._slots = [symbol.slot_after("") for symbol in task.symbols]
        self._has_name = [any(map(str.isalnum, symbol.text)) for symbol in task.symbols]
        # In a graph, the name before a bracket is a role. The node's own name comes inside.
        self._is_graph = task.notation.is_graph

    def advance(self, state: TreeState, action: int) -> TreeState:
        levels = list(state.levels)
        if state.unnamed:
            levels[-2] = levels[-2]._replace(sibling=action)
            levels[-1] = TreeLevel(parent=action)
        if action < FIRST_SYMBOL:
            return TreeState(STYLE, state.quote, state.opened, tuple(levels), False, state.slot, state.named)
        if action < self._first_pointer:
            return self._after_symbol(state, levels, action)
        if not state.unnamed:
            starts_argument = state.edge != POINTER
            levels[-1] = TreeLevel(levels[-1].parent, action, levels[-1].arguments + starts_argument)
        return TreeState(POINTER, state.quote, state.opened, tuple(levels), False, state.slot, state.named)

    def _after_symbol(self, state: TreeState, levels: list[TreeLevel], action: int) -> TreeState:
        index = action - FIRST_SYMBOL
        symbol, edge, has_name = self._symbols[index], self._last_edges[index], self._has_name[index]
        depth = max(len(state.opened) - len(symbol.closes), 0)
        del levels[depth + 1 :]
        is_argument = symbol.opens or (has_name and not state.unnamed)
        if is_argument:
            levels[-1] = TreeLevel(levels[-1].parent, action, levels[-1].arguments + 1)
        levels += [TreeLevel(parent=action)] * len(symbol.opens)
        ends_by_opening = bool(symbol.opens) and edge in "([{"
        unnamed = ends_by_opening and (self._is_graph or not has_name)
        slot = self._slots[index] or ("" if symbol.closes else state.slot)
        named = action if self._slots[index] else state.named
        return TreeState(edge, symbol.leaves, state.opened[:depth] + symbol.opens, tuple(levels), unnamed, slot, named)

    def places(self, actions: Iterable[int]) -> list[int]:
        """The place at which each action is chosen, one after the other."""
        state, places = TreeState(), list[int]()
        for action in actions:
            places += state.place
            state = self.advance(state, action)
        return places

    def tags(self, actions: Iterable[int], word_count: int) -> list[int]:
        """Two for each word: the symbol under which a copy starts at it, and the one under which it is copied.

        END stands for a word that is not copied, and UNKNOWN for one at which a copy goes on.
        """
        tags, state = [END] * (2 * word_count), TreeState()
        for action in actions:
            if (word := action - self._first_pointer) >= 0:
                under = state.tag(self._first_pointer)
                tags[2 * word : 2 * word + 2] = UNKNOWN if state.edge == POINTER else under, under
            state = self.advance(state, action)
        return tags
