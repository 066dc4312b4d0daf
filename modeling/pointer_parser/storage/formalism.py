"""The formalism in which a saved task's forms are read."""

from __future__ import annotations

from mr_forms import Formalism, FormError, Tree
from mr_forms.registry import stored_formalism
from pointer_parser.runtime.task import Task


class StandIn(Formalism):
    """A user's own formalism in Python, of which a parser keeps only the notation."""

    def __init__(self, task: Task) -> None:
        self.name, self.notation = task.formalism, task.notation

    def read(self, text: str) -> Tree:
        if not self.notation.is_balanced(text):
            raise FormError("a bracket or a string is never closed")
        return Tree(self.notation.tidy(text))


def formalism_of(task: Task) -> Formalism:
    return stored_formalism(task.formalism, task.grammar) or StandIn(task)
