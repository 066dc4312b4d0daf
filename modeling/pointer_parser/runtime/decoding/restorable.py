"""A task that learned rewritten forms prefers those that have a way back to the user's notation."""

from __future__ import annotations

from typing import Any

from pointer_parser.runtime.actions.rewrites import TaskRewrites
from pointer_parser.runtime.actions.vocabulary import Vocabulary
from pointer_parser.runtime.decoding.constraint import Constraint, Prefix
from pointer_parser.runtime.task import Task

# In nats. It is no ban, so that there is a form to show even if none has a way back.
_NO_WAY_BACK = 20.0


class Restorable(Constraint):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._rewrites, self._vocabulary = TaskRewrites(task), Vocabulary(task)

    @classmethod
    def suits(cls, task: Task) -> bool:
        return task.rewrites is not None

    def final_penalty(self, prefix: Prefix, state: Any) -> float:
        form = self._vocabulary.to_form(self._vocabulary.from_ids(prefix.actions), prefix.words)
        return _NO_WAY_BACK if self._rewrites.undo(form) is None else 0.0
