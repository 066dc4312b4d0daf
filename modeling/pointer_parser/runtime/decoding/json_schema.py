"""A JSON form keeps to its schema."""

from __future__ import annotations

from typing import NamedTuple

from pointer_parser.runtime.actions.rendering import written
from pointer_parser.runtime.actions.vocabulary import FIRST_STYLE, FIRST_SYMBOL
from pointer_parser.runtime.decoding.constraint import Constraint, NextScores, Prefix, keep_only
from pointer_parser.runtime.decoding.copy_checks import keep_to_check
from pointer_parser.runtime.schema.automaton import SchemaAutomaton, Stacks, ValueCheck
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.words import STYLES, Words


class _SchemaState(NamedTuple):
    stacks: Stacks
    is_in_copy: bool = False
    # What the copy that is under way has to pass.
    check: ValueCheck | None = None


class JsonSchema(Constraint):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        assert task.schema
        self._automaton = SchemaAutomaton(task.schema, task.symbols)

    @classmethod
    def suits(cls, task: Task) -> bool:
        return task.schema is not None

    def start(self, words: Words) -> _SchemaState:
        return _SchemaState(self._automaton.start)

    def advance(self, state: _SchemaState, action: int, prefix: Prefix) -> _SchemaState:
        stacks, is_in_copy, check = state
        if FIRST_SYMBOL <= action < self.first_pointer:
            return _SchemaState(self._automaton.after_symbol(stacks, action - FIRST_SYMBOL))
        if not is_in_copy:
            stacks, check = self._automaton.after_copy(stacks), self._automaton.options(stacks).check
        if check:
            # What a copy says can rule out some of the ways to go on.
            style = self.task.style if prefix.is_copying else STYLES[action - FIRST_STYLE]
            text = written(prefix.words, prefix.copy, style, prefix.tree.slot, prefix.tree.quote, self.task)
            stacks = check.after(text)
        return _SchemaState(stacks, prefix.is_copying, check)

    def apply(self, scores: NextScores, prefix: Prefix, state: _SchemaState) -> None:
        options = self._automaton.options(state.stacks)
        keep_only(scores.symbols, options.symbols)
        keep_only(scores.end, options.may_end)
        keep_only(scores.pointers, prefix.is_copying or options.may_copy)
        if check := state.check if prefix.is_copying else options.check:
            keep_to_check(scores, prefix, check, self.task.style)
