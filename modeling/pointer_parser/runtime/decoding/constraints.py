"""All of a task's constraints, applied in turn."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pointer_parser.runtime.actions.tree_state import TreeTracker
from pointer_parser.runtime.actions.vocabulary import UNKNOWN, table_size
from pointer_parser.runtime.arrays import Floats
from pointer_parser.runtime.decoding.brackets import Brackets
from pointer_parser.runtime.decoding.constraint import Constraint, NextScores, Prefix
from pointer_parser.runtime.decoding.copy_checks import CopyPatterns
from pointer_parser.runtime.decoding.copy_order import CopyOrder
from pointer_parser.runtime.decoding.copy_spans import CopySpans
from pointer_parser.runtime.decoding.json_schema import JsonSchema
from pointer_parser.runtime.decoding.known_values import KnownValues
from pointer_parser.runtime.decoding.own_arguments import OwnArguments
from pointer_parser.runtime.decoding.restorable import Restorable
from pointer_parser.runtime.decoding.spoken_numbers import SpokenNumbers
from pointer_parser.runtime.decoding.tags import Tags
from pointer_parser.runtime.decoding.whole_values import WholeValues
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.words import Words

# The first moves probability from one pointer to another, so it comes before any is forbidden.
CONSTRAINTS: tuple[type[Constraint], ...] = (
    WholeValues,
    Brackets,
    JsonSchema,
    OwnArguments,
    CopyOrder,
    CopyPatterns,
    SpokenNumbers,
    KnownValues,
    Restorable,
    Tags,
)


class Progress(NamedTuple):
    """The start of a form, and the state that each constraint has for it."""

    prefix: Prefix
    states: tuple[tuple[Constraint, Any], ...]


class Constraints:
    def __init__(self, task: Task) -> None:
        self._task, self._first_pointer, self._tracker = task, table_size(task), TreeTracker(task)

    @cached_property
    def _members(self) -> list[Constraint]:
        """Made on first use, since a program may ask only one of a parser's tasks."""
        return [kind(self._task) for kind in CONSTRAINTS if kind.suits(self._task)]

    def start(self, words: Words, tag_logits: Floats | None = None) -> Progress:
        """A batch pads the logits with words past the last."""
        tags = None if tag_logits is None else (tag_logits - tag_logits.max(1, keepdims=True))[: len(words)]
        if tags is not None:
            # A number is copied whole, so a slot that any of its words calls for costs the others nothing.
            for number in map(list, words.numbers):
                tags[number, UNKNOWN:] = tags[number, UNKNOWN:].max(0)
        states = ((member, member.start(words)) for member in self._members)
        prefix = Prefix(CopySpans(words, self._task), tags=tags)
        return Progress(prefix, tuple(pair for pair in states if pair[1] is not None))

    def advance(self, progress: Progress, action: int) -> Progress:
        before = progress.prefix
        copy = before.copy
        if (word := action - self._first_pointer) >= 0:
            copy = range(copy.start if before.is_copying else word, word + 1)
        tree = self._tracker.advance(before.tree, action)
        prefix = Prefix(before.spans, (*before.actions, action), tree, copy, before.tags)
        states = [(member, member.advance(state, action, prefix)) for member, state in progress.states]
        return Progress(prefix, tuple(states))

    def apply(self, scores: Floats, progress: Progress) -> None:
        """Change one beam's log-probabilities in place. A batch pads them with pointers past the last word."""
        action_count = self._first_pointer + len(progress.prefix.words)
        scores[action_count:] = scores[UNKNOWN] = -np.inf
        parts = NextScores(scores[:action_count], self._first_pointer)
        for member, state in progress.states:
            member.apply(parts, progress.prefix, state)

    def final_penalty(self, progress: Progress) -> float:
        return sum(member.final_penalty(progress.prefix, state) for member, state in progress.states)
