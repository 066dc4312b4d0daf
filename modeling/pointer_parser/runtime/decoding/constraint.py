"""The one interface of all that steers the search.

To add a constraint, write a subclass in a file beside this one, and list it in `constraints.CONSTRAINTS`:

    class NoCapitals(Constraint):
        def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
            keep_only(scores.pointers, [word.islower() for word in prefix.words.words])
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pointer_parser.runtime.actions.tree_state import POINTER, TreeState
from pointer_parser.runtime.actions.vocabulary import END, FIRST_STYLE, FIRST_SYMBOL, table_size
from pointer_parser.runtime.arrays import Flags, Floats
from pointer_parser.runtime.decoding.copy_spans import CopySpans
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.words import Words


class Prefix(NamedTuple):
    """The start of a form for one utterance."""

    # Which runs of the utterance's words are whole values.
    spans: CopySpans
    # The ids of its actions, and the brackets and strings that they leave open.
    actions: tuple[int, ...] = ()
    tree: TreeState = TreeState()
    # The words of its last copy, from the first to the last.
    copy: range = range(0)
    # For each word and symbol, how many nats less likely that tag is than the word's best. So none is above 0.
    tags: Floats | None = None

    @property
    def words(self) -> Words:
        return self.spans.words

    @property
    def is_copying(self) -> bool:
        """Whether the last action was a pointer, so that another would go on with the same copy."""
        return self.tree.edge == POINTER


class NextScores:
    """The log-probability of each action that may come next. Its parts are views of `all`, to be changed in place."""

    def __init__(self, scores: Floats, first_pointer: int) -> None:
        self.all = scores
        self.end = scores[END : END + 1]
        # One for each of `STYLES`, for each of the task's symbols, and for each word of the utterance.
        self.styles = scores[FIRST_STYLE:FIRST_SYMBOL]
        self.symbols = scores[FIRST_SYMBOL:first_pointer]
        self.pointers = scores[first_pointer:]

    def forbid_stopping(self) -> None:
        """A copy stops at any action but a pointer."""
        self.all[: len(self.all) - len(self.pointers)] = -np.inf


def keep_only(scores: Floats, allowed: Flags | Sequence[bool] | bool) -> None:
    """Forbid the actions that have no flag."""
    if allowed is not True:
        np.copyto(scores, -np.inf, where=np.logical_not(allowed))


def keep_word(pointers: Floats, word: int | None) -> None:
    """Forbid every pointer but that to one word, if there is one."""
    keep_only(pointers, np.arange(len(pointers)) == word)


class Constraint:
    """One is made for each task, and threads share it. All that it remembers of a form is in a state of its own."""

    def __init__(self, task: Task) -> None:
        self.task, self.first_pointer = task, table_size(task)

    @classmethod
    def suits(cls, task: Task) -> bool:
        """Whether the task has any use for it."""
        return True

    def start(self, words: Words) -> Any:
        """Its state before the first action. With None, it stays out of this utterance's search."""
        return ()

    def advance(self, state: Any, action: int, prefix: Prefix) -> Any:
        """Its state after an action, which is the last of `prefix`. Beams share a state, so none is changed."""
        return state

    def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
        """Forbid or penalise next actions. The search relies on no score being raised above 0."""

    def final_penalty(self, prefix: Prefix, state: Any) -> float:
        """What counts against a whole form, in nats."""
        return 0.0
