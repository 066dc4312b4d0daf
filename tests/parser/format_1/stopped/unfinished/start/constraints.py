"""Which actions may come next, so that a form is always balanced."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import torch

from .actions import Action, Symbol
from .copying import STYLES
from .form_tokens import OPENER
from .vocabulary import END, FIRST_SYMBOL, UNKNOWN

# The edges of an action: a bracket or separator as itself, or one of these.
START, FINISH, POINTER, STYLE, _TOKEN, _MID_TOKEN = "^", "$", "p", "s", "w", "+"


def edges(action: Action) -> tuple[str, str]:
    """What an action begins and ends with. A task's `follows` lists the pairs of edges that met in training."""
    if not isinstance(action, Symbol):
        return (POINTER, POINTER) if isinstance(action, int) else (STYLE, STYLE)
    return _edge(action.text, bool(action.inside)), _edge(action.text[::-1], bool(action.leaves))


def _edge(text: str, in_string: bool) -> str:
    first = text.lstrip()[:1]
    if in_string or not first:
        return _MID_TOKEN
    return first if first in "()[]{},;" else _TOKEN if text[0] == " " else _MID_TOKEN


class Level(NamedTuple):
    """The inside of one open bracket."""

    # The actions that name the bracket and its last argument so far.
    parent: int = END
    sibling: int = END
    arguments: int = 0


class State(NamedTuple):
    edge: str = START
    quote: str = ""
    opened: str = ""
    levels: tuple[Level, ...] = (Level(),)
    # The last action opened a bracket without naming it, so the next one does.
    unnamed: bool = False

    @property
    def place(self) -> tuple[int, int, int, int]:
        """What the decoder is told of where it is in the tree: the innermost level, and the depth."""
        return *self.levels[-1], len(self.opened)


class Constraints:
    def __init__(self, task: Mapping[str, Any]) -> None:
        self._symbols = [Symbol.from_code(code) for code in task["symbols"]]
        self._edges = [edges(symbol) for symbol in self._symbols]
        self._has_name = [any(map(str.isalnum, symbol.text)) for symbol in self._symbols]
        self._roles_open = task["notation"] == "amr"
        self._follows = frozenset(task["follows"]) | {POINTER + POINTER}
        self._single_root: bool = task["single_root"]
        self._reach = max((len(symbol.closes) for symbol in self._symbols), default=0) + 1
        self._masks: dict[tuple[str, str, str], torch.Tensor] = {}

    def advance(self, state: State, action: int) -> State:
        levels = list(state.levels)
        if state.unnamed:
            levels[-2:] = levels[-2]._replace(sibling=action), Level(action)
        index = action - FIRST_SYMBOL
        if not 0 <= index < len(self._symbols):
            if index >= 0 and not state.unnamed:
                levels[-1] = Level(levels[-1].parent, action, levels[-1].arguments + (state.edge != POINTER))
            return State(STYLE if index < 0 else POINTER, state.quote, state.opened, tuple(levels))
        symbol = self._symbols[index]
        kept = max(len(state.opened) - len(symbol.closes), 0)
        del levels[kept + 1 :]
        if symbol.opens or (self._has_name[index] and not state.unnamed):
            levels[-1] = Level(levels[-1].parent, action, levels[-1].arguments + 1)
        levels += [Level(action)] * len(symbol.opens)
        edge = self._edges[index][1]
        unnamed = bool(symbol.opens) and edge in "([{" and (self._roles_open or not self._has_name[index])
        return State(edge, symbol.leaves, state.opened[:kept] + symbol.opens, tuple(levels), unnamed)

    def places(self, actions: Iterable[int]) -> list[int]:
        """The place at which each action is chosen, one after the other."""
        state, places = State(), list[int]()
        for action in actions:
            places += state.place
            state = self.advance(state, action)
        return places

    def allowed(self, state: State) -> torch.Tensor:
        """A flag for each id below the pointers, then whether a plain word may be copied, and whether any may."""
        key = (state.edge, state.quote, state.opened[-self._reach :])
        if key not in self._masks:
            self._masks[key] = self._mask(*key)
        return self._masks[key]

    def _mask(self, edge: str, quote: str, opened: str) -> torch.Tensor:
        def follows(first: str) -> bool:
            return edge + first in self._follows

        is_complete = self._single_root and not opened and edge != START
        needs_root = self._single_root and edge == START
        symbols = [
            not is_complete
            and follows(first)
            and symbol.inside == quote
            and opened.endswith("".join(OPENER[closer] for closer in reversed(symbol.closes)))
            and (bool(symbol.opens) or not needs_root)
            for symbol, (first, _) in zip(self._symbols, self._edges, strict=True)
        ]
        copies = follows(POINTER) and not is_complete and not needs_root
        mask = [False] * (UNKNOWN + 1) + [follows(STYLE)] * len(STYLES) + symbols + [copies, copies and bool(quote)]
        may_close = follows(FINISH) or (bool(opened) and not quote and any(map(follows, ")]}")))
        mask[END] = may_close or not any(mask)
        return torch.tensor(mask)
