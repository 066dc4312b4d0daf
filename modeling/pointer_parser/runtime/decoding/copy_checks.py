"""Copies whose text has to pass a check, such as the pattern that the rows show for a slot."""

from __future__ import annotations

import re
from typing import Any

from pointer_parser.runtime.decoding.constraint import Constraint, NextScores, Prefix, keep_only, keep_word
from pointer_parser.runtime.decoding.copy_spans import CopyCheck
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.words import STYLES


def keep_to_check(scores: NextScores, prefix: Prefix, check: CopyCheck, usual_style: str) -> None:
    """Let a copy start, go on and stop only where it ends up as a run of words that passes."""
    runs = prefix.spans.passing(check, prefix.tree.slot, prefix.tree.quote)
    if not prefix.is_copying:
        keep_only(scores.pointers, [first in runs for first in range(len(scores.pointers))])
        return
    ends, last = runs[prefix.copy.start], prefix.copy.stop - 1
    keep_word(scores.pointers, last + 1 if max(ends) > last else None)
    styles = ends.get(last, [False] * len(STYLES))
    keep_only(scores.styles, styles)
    if not styles[STYLES.index(usual_style)]:
        keep_only(scores.symbols, False)
        keep_only(scores.end, False)


class CopyPatterns(Constraint):
    """A slot that has only had numbers takes a number, and a grammar's slot the characters that it can read."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        assert task.copying
        self._checks = {place: re.compile(pattern).fullmatch for place, pattern in task.copying.patterns.items()}

    @classmethod
    def suits(cls, task: Task) -> bool:
        """A schema has its own checks."""
        return bool(task.copying and task.copying.patterns) and not task.schema

    def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
        if check := self._checks.get(prefix.tree.quote + prefix.tree.slot):
            keep_to_check(scores, prefix, check, self.task.style)
