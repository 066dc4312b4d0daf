"""A form's brackets and strings are balanced, and its tokens meet as they do in the rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from mr_forms.notation import OPENER
from pointer_parser.runtime.actions.tree_state import FINISH, POINTER, START, STYLE, edges
from pointer_parser.runtime.arrays import Flags
from pointer_parser.runtime.decoding.constraint import Constraint, NextScores, Prefix, keep_only
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.words import STYLES


class Brackets(Constraint):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._follows = task.follows | {POINTER + POINTER}
        # No symbol depends on brackets further out than this.
        self._reach = max((len(symbol.closes) for symbol in task.symbols), default=0) + 1
        self._masks: dict[tuple[str, str, str], tuple[Flags, bool]] = {}

    def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
        key = (prefix.tree.edge, prefix.tree.quote, prefix.tree.opened[-self._reach :])
        if key not in self._masks:
            self._masks[key] = self._mask(*key)
        allowed, may_copy = self._masks[key]
        keep_only(scores.all[: self.first_pointer], allowed)
        keep_only(scores.pointers, may_copy)

    def _mask(self, edge: str, quote: str, opened: str) -> tuple[Flags, bool]:
        """A flag for each id below the pointers, and whether a word may be copied."""
        needs_root = self.task.single_root and edge == START
        is_complete = self.task.single_root and edge != START and not opened

        def follows(first: str) -> bool:
            return edge + first in self._follows

        def fits(symbol: Symbol) -> bool:
            if is_complete or (needs_root and not symbol.opens):
                return False
            to_close = "".join(OPENER[closer] for closer in reversed(symbol.closes))
            return symbol.inside == quote and opened.endswith(to_close) and follows(edges(symbol)[0])

        styles = [follows(STYLE)] * len(STYLES)
        symbols = [fits(symbol) for symbol in self.task.symbols]
        copies = follows(POINTER) and not is_complete and not needs_root
        # Ending closes all that is open, so it may come wherever a closing bracket may.
        closes = bool(opened) and not quote and any(map(follows, ")]}"))
        is_stuck = not any([*styles, *symbols, copies])
        ends, unknown = follows(FINISH) or closes or is_stuck, False
        return np.array([ends, unknown, *styles, *symbols]), copies
