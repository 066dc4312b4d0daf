"""The guide that training rows give: which kinds of token may follow which, and what each bracket may hold."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .form_tokens import CLOSER
from .guiding import Flags, Options
from .syntax_levels import COPY, ENDING, Level, LevelReader, Stack, leaves_token_open, tokens_begun
from .task import Task

_CACHED = 1 << 14


class GuideState(NamedTuple):
    stack: Stack = (Level(),)
    # A copy here goes on with a token that has begun.
    is_in_token: bool = False


class LearnedGuide:
    start = GuideState()

    def __init__(self, task: Task) -> None:
        syntax, notation = task.syntax, task.notation
        self._reader = LevelReader(notation, syntax["kinds"])
        self._next: dict[str, str] = syntax["next"]
        self._members = {owner: set(tokens) for owner, tokens in syntax["members"].items()}
        self._keys = {head: set(keys) for head, keys in syntax["keys"].items()}
        self._repeated_keys = set(syntax["repeated_keys"])
        self._keeps_clause_order: bool = syntax["keeps_clause_order"]
        self._tokens = [tokens_begun(symbol, notation) for symbol in task.symbols]
        self._leaves_open = [leaves_token_open(symbol, notation) for symbol in task.symbols]
        # No symbol depends on brackets further out than this.
        self._reach = max((len(symbol.closes) for symbol in task.symbols), default=0) + 2
        self.options = lru_cache(_CACHED)(self._options)
        self.after_symbol = lru_cache(_CACHED)(self._after_symbol)
        self._symbols_after = lru_cache(_CACHED)(self._find_symbols)
        self._kinds_after = lru_cache(_CACHED)(self._find_kinds)

    def _options(self, state: GuideState) -> Options:
        outermost, *inner = state.stack
        closable = all(not set(CLOSER.values()).isdisjoint(self._kinds_after(level)) for level in inner)
        may_copy = state.is_in_token or self._accepts(state.stack, [COPY])
        symbols = self._symbols_after(state.stack[-self._reach :])
        return Options(symbols, closable and ENDING in self._kinds_after(outermost), may_copy)

    def _after_symbol(self, state: GuideState, index: int) -> GuideState:
        stack = state.stack
        for token in self._tokens[index]:
            stack = self._reader.read(stack, token)
        return GuideState(stack, self._leaves_open[index])

    def after_copy(self, state: GuideState) -> GuideState:
        return state if state.is_in_token else GuideState(self._reader.read(state.stack, COPY))

    def _find_kinds(self, level: Level) -> str:
        return next((self._next[context] for context in level.contexts if context in self._next), "")

    def _find_symbols(self, stack: Stack) -> Flags:
        kinds, kind = self._kinds_after(stack[-1]), self._reader.kind
        return np.array(
            [not tokens or (kind(tokens[0]) in kinds and self._accepts(stack, tokens)) for tokens in self._tokens], bool
        )

    def _accepts(self, stack: Stack, tokens: list[str]) -> bool:
        for position, token in enumerate(tokens, 1):
            if self._reader.kind(token) not in self._kinds_after(stack[-1]) or not self._belongs(stack, token):
                return False
            if position < len(tokens):
                stack = self._reader.read(stack, token)
        return True

    def _belongs(self, stack: Stack, token: str) -> bool:
        level, owner = stack[-1], self._reader.owner(stack, token)
        if self._keeps_clause_order and 0 < self._reader.clause_rank(level, token) <= level.past_clauses:
            return False
        if token in level.keys and not level.key and token not in self._repeated_keys:
            return False
        if token in ("=", ":") and level.head in self._keys:
            return level.last_token in self._keys[level.head]
        return owner not in self._members or token in self._members[owner]
