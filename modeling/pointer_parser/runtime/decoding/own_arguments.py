"""A call such as `book(town="Saas")` has only its own keywords, and each only the constants that its rows showed."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mr_forms.notation import CLOSER, Notation
from pointer_parser.runtime.actions.vocabulary import FIRST_SYMBOL
from pointer_parser.runtime.arrays import Flags
from pointer_parser.runtime.decoding.constraint import Constraint, NextScores, Prefix, keep_only
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.words import Words

_KEY_MARKS = ("=", ":")
_CACHED = 1 << 14


class OpenCall(NamedTuple):
    """The inside of one bracket."""

    # The bracket, after its name or the keyword that it is the value of.
    head: str = "^"
    last_token: str = ""
    # The keyword whose value comes next, and all keywords so far.
    key: str = ""
    keys: frozenset[str] = frozenset()

    @property
    def argument(self) -> str:
        return f"{self.head} {self.key}"


OpenCalls = tuple[OpenCall, ...]


class CallToken(NamedTuple):
    text: str
    # A whole string, number or name, which the rows wrote without copying it.
    is_constant: bool = False

    @property
    def ends_key(self) -> bool:
        return self.text in _KEY_MARKS


# It stands for a copy.
COPIED = CallToken("")


def call_tokens(symbol: Symbol, notation: Notation) -> Iterator[CallToken]:
    """The tokens that start in a symbol. The last may be only the start of one that a copy goes on with."""
    if symbol.inside:
        texts = notation.split(symbol.inside + symbol.text)[1:]
    else:
        texts = notation.split(symbol.text if symbol.text.startswith(" ") else symbol.text.partition(" ")[2])
    is_unfinished = bool(symbol.leaves) or not symbol.text.endswith(" ")
    for index, text in enumerate(texts, 1):
        is_whole = index < len(texts) or not is_unfinished
        names_call = texts[index : index + 1] == ["("]
        is_value = notation.is_string(text) or any(map(str.isalnum, text))
        yield CallToken(text, is_value and is_whole and not names_call)


def after_token(calls: OpenCalls, token: CallToken) -> OpenCalls:
    *outer, call = calls
    if token.text in CLOSER.values():
        return tuple(outer) or calls
    if token.text in CLOSER:
        name = call.last_token if call.last_token[-1:].isalnum() else call.key
        return *outer, OpenCall(call.head, keys=call.keys), OpenCall(name + token.text)
    if token.ends_key:
        return *outer, OpenCall(call.head, token.text, call.last_token, call.keys | {call.last_token})
    return *outer, OpenCall(call.head, token.text, keys=call.keys)


class OwnArguments(Constraint):
    """JSON has its schema for this."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        assert task.arguments
        self._rules = task.arguments
        self._tokens = [list(call_tokens(symbol, task.notation)) for symbol in task.symbols]
        self._allowed = lru_cache(_CACHED)(self._find_allowed)

    @classmethod
    def suits(cls, task: Task) -> bool:
        return task.arguments is not None

    def start(self, words: Words) -> OpenCalls:
        return (OpenCall(),)

    def advance(self, state: OpenCalls, action: int, prefix: Prefix) -> OpenCalls:
        is_symbol = FIRST_SYMBOL <= action < self.first_pointer
        for token in self._tokens[action - FIRST_SYMBOL] if is_symbol else [COPIED]:
            state = after_token(state, token)
        return state

    def apply(self, scores: NextScores, prefix: Prefix, state: OpenCalls) -> None:
        keep_only(scores.symbols, self._allowed(state))

    def _find_allowed(self, calls: OpenCalls) -> Flags:
        return np.array([self._accepts(calls, tokens) for tokens in self._tokens], bool)

    def _accepts(self, calls: OpenCalls, tokens: list[CallToken]) -> bool:
        for token in tokens:
            if not self._belongs(calls[-1], token):
                return False
            calls = after_token(calls, token)
        return True

    def _belongs(self, call: OpenCall, token: CallToken) -> bool:
        rules = self._rules
        if token.ends_key:
            return call.last_token in rules.keys.get(call.head, ())
        if not call.key:
            return token.text not in call.keys or token.text in rules.repeated_keys
        known = rules.constants.get(call.argument)
        return known is None or not token.is_constant or token.text in known
