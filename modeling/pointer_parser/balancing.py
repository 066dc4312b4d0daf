"""Which actions may come next, so that a form is always balanced."""

from __future__ import annotations

import numpy as np

from .copying import STYLES
from .form_tokens import OPENER
from .guiding import Flags
from .task import Symbol, Task
from .tree_state import FINISH, POINTER, START, STYLE, State, edges


class Balance:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._follows = task.follows | {POINTER + POINTER}
        # No symbol depends on brackets further out than this.
        self._reach = max((len(symbol.closes) for symbol in task.symbols), default=0) + 1
        self._masks: dict[tuple[str, str, str], tuple[Flags, bool]] = {}

    def allowed(self, state: State) -> tuple[Flags, bool]:
        """A flag for each id below the pointers, and whether a word may be copied."""
        key = (state.edge, state.quote, state.opened[-self._reach :])
        if key not in self._masks:
            self._masks[key] = self._mask(*key)
        return self._masks[key]

    def _mask(self, edge: str, quote: str, opened: str) -> tuple[Flags, bool]:
        needs_root = self._task.single_root and edge == START
        is_complete = self._task.single_root and edge != START and not opened

        def follows(first: str) -> bool:
            return edge + first in self._follows

        def fits(symbol: Symbol) -> bool:
            if is_complete or (needs_root and not symbol.opens):
                return False
            to_close = "".join(OPENER[closer] for closer in reversed(symbol.closes))
            return symbol.inside == quote and opened.endswith(to_close) and follows(edges(symbol)[0])

        styles = [follows(STYLE)] * len(STYLES)
        symbols = [fits(symbol) for symbol in self._task.symbols]
        copies = follows(POINTER) and not is_complete and not needs_root
        # Ending closes all that is open, so it may come wherever a closing bracket may.
        closes = bool(opened) and not quote and any(map(follows, ")]}"))
        is_stuck = not any([*styles, *symbols, copies])
        ends, unknown = follows(FINISH) or closes or is_stuck, False
        return np.array([ends, unknown, *styles, *symbols]), copies
