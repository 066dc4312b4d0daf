"""A form agrees with the tags: each word's own say in which slot, if any, it belongs to.

From few rows, the decoder learns which arguments a tool tends to have, and passes over words that call for others.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pointer_parser.runtime.actions.vocabulary import END
from pointer_parser.runtime.decoding.constraint import Constraint, NextScores, Prefix
from pointer_parser.runtime.task import Task

# How much the tags count beside the decoder.
_WEIGHT = 1.3


class Tags(Constraint):
    @classmethod
    def suits(cls, task: Task) -> bool:
        return task.follows_tags

    def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
        assert prefix.tags is not None
        scores.pointers += _WEIGHT * prefix.tags[:, prefix.tree.tag(self.first_pointer)]
        copied = [action - self.first_pointer for action in prefix.actions if action >= self.first_pointer]
        scores.end += _WEIGHT * np.delete(prefix.tags[:, END], copied).sum()
