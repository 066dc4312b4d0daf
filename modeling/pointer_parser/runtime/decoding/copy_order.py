"""Copies keep to the order of the utterance as far as the rows do."""

from __future__ import annotations

from typing import Any

import numpy as np

from pointer_parser.runtime.decoding.constraint import Constraint, NextScores, Prefix, keep_only, keep_word
from pointer_parser.runtime.task import Task


class CopyOrder(Constraint):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        # How many more brackets each symbol closes than it opens.
        self._closed = np.array([len(symbol.closes) - len(symbol.opens) for symbol in task.symbols], int)

    @classmethod
    def suits(cls, task: Task) -> bool:
        return task.copying is not None and (task.copying.all_words or not task.copying.jumps)

    def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
        if self.task.holds_all_words:
            self._keep_to_the_words(scores, prefix)
        elif prefix.is_copying:
            keep_word(scores.pointers, prefix.copy.stop)

    def _keep_to_the_words(self, scores: NextScores, prefix: Prefix) -> None:
        """Each word is copied in its turn. The form ends when they do: no sooner, and with no bracket after them."""
        plain = prefix.spans.plain
        due = next((index for index in range(prefix.copy.stop, len(plain)) if plain[index]), None)
        keep_word(scores.pointers, due)
        if due is not None:
            keep_only(scores.end, False)
            if self.task.single_root:
                keep_only(scores.symbols, self._closed < len(prefix.tree.opened))
        elif np.isfinite(scores.end[0]):
            keep_only(scores.symbols, self._closed >= 0)
