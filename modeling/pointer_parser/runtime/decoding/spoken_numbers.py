"""A constant is never written in place of a number that the utterance gives.

Rows may show `30` for "half an hour". That must not become the answer to "45 minutes". So a form with such a
constant can end only once every number of the utterance is accounted for.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pointer_parser.runtime.actions.vocabulary import FIRST_SYMBOL, table_size
from pointer_parser.runtime.decoding.constraint import Constraint, NextScores, Prefix, keep_only
from pointer_parser.runtime.lexicon_rows import tokens_with_slots
from pointer_parser.runtime.schema.rules import Schema, literal_of
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.numbers.spans import as_digits
from pointer_parser.runtime.text.words import Words

# A number, or a string such as "19:00" that starts with one.
_NUMERIC = re.compile(r"""['"]?-?\.?[0-9]""")


class NumberConstant(NamedTuple):
    # In lower case.
    slot: str
    # Its digits or, if it is no one number, its text.
    value: str


class NumberUse(NamedTuple):
    # The form's constants that the utterance does not give.
    unsaid: list[NumberConstant]
    # The utterance's numbers that are neither copied nor among the constants, each as its digits or its words.
    unused: list[str]


class NumberTally:
    """Reads off a form's actions what it does with numbers."""

    def __init__(self, task: Task) -> None:
        self._first_pointer = table_size(task)
        self._slots = [symbol.slot_after("").lower() for symbol in task.symbols]
        self._closes = [bool(symbol.closes) for symbol in task.symbols]
        self._constants = [list(_numeric_tokens(symbol, task)) for symbol in task.symbols]

    def use(self, actions: Iterable[int], words: Words) -> NumberUse:
        constants, copied, slot = [], set(), ""
        for action in actions:
            if action >= self._first_pointer:
                copied.add(action - self._first_pointer)
            elif (index := action - FIRST_SYMBOL) >= 0:
                constants += [NumberConstant(slot if own is None else own, v) for own, v in self._constants[index]]
                slot = self._slots[index] or ("" if self._closes[index] else slot)
        uncopied = (number for number in words.numbers if copied.isdisjoint(number))
        said = (words.numbers[number] or words.spell(number).lower() for number in uncopied)
        values = {constant.value for constant in constants}
        unsaid = [constant for constant in constants if constant.value not in words.numbers.values()]
        return NumberUse(unsaid, [number for number in said if number not in values])


def _numeric_tokens(symbol: Symbol, task: Task) -> Iterator[tuple[str | None, str]]:
    for token, slot in tokens_with_slots(symbol, task):
        if _NUMERIC.match(token):
            text = task.notation.unquote(token) if task.notation.is_string(token) else token
            yield slot, as_digits(text) or text


def masked(number: str) -> str:
    """It stands for any number of its length."""
    return "#" * len(number)


def number_slots(schema: Schema) -> set[str]:
    """Those with a choice of values. A slot that always holds the same, such as a version, stands for no words."""
    choices = (rule for rule in schema.rules if rule.kind != "object" and len(rule.literals) > 1)
    return {Symbol(literal_of(rule.slot)).slot_after("").lower() for rule in choices}


class SpokenNumbers(Constraint):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._tally = NumberTally(task)
        self._stands_for: dict[str, Mapping[str, Sequence[str]]] = {}
        if task.schema:
            self._stands_for |= {slot: {} for slot in number_slots(task.schema)}
        if task.copying:
            self._stands_for |= task.copying.number_constants

    @classmethod
    def suits(cls, task: Task) -> bool:
        return bool(task.schema or (task.copying and task.copying.number_constants))

    def start(self, words: Words) -> tuple[()] | None:
        return () if words.numbers else None

    def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
        use = self._tally.use(prefix.actions, prefix.words)
        unsaid = [constant for constant in use.unsaid if constant.slot in self._stands_for]
        if unsaid:
            explained = {number for slot, value in unsaid for number in self._stands_for[slot].get(value, ())}
            keep_only(scores.end, all(number in explained or masked(number) in explained for number in use.unused))
