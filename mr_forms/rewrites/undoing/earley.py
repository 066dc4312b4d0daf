"""Earley's parser, which derives a form by a user's grammar where lark is not installed."""

from __future__ import annotations

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from mr_forms.rewrites.undoing.derivation import Derivation, Production, Terminal
from mr_forms.rewrites.undoing.form_items import RestoreError

# An ambiguous grammar takes time with the cube of a form's length.
_MOST_STEPS = 500_000

# A production's index, how many of its symbols have been read, and where it began.
_State: TypeAlias = tuple[int, int, int]
# Where a state's last symbol began, and that symbol: a token, or a finished state.
_Link: TypeAlias = tuple[int, Derivation | _State]


class EarleyParser:
    def __init__(self, grammar: Mapping[str, Any]) -> None:
        self.terminals = [Terminal(*fields) for fields in grammar["terminals"]]
        self.productions = [Production(*fields) for fields in grammar["productions"]]
        self.patterns = [re.compile(terminal.pattern) for terminal in self.terminals]
        self.ignored = [re.compile(pattern) for pattern in grammar["ignored"]]
        self.alternatives: dict[str, list[int]] = defaultdict(list)
        for index, production in enumerate(self.productions):
            self.alternatives[production.rule].append(index)

    def derive(self, form: str) -> Derivation:
        """As in lark, only the longest token is taken at each place, unless the form cannot be read so."""
        found = _Chart(self, form, longest_only=True).derive() or _Chart(self, form, longest_only=False).derive()
        if not found:
            raise RestoreError("its grammar cannot read it")
        return found


class _Chart:
    def __init__(self, parser: EarleyParser, form: str, longest_only: bool) -> None:
        self.parser, self.form, self.longest_only = parser, form, longest_only
        # By a place in the form: the states that end there, and those of them that wait for each symbol.
        self.states: dict[int, dict[_State, _Link | None]] = {}
        self.waiting: dict[int, dict[str | int, list[_State]]] = {}
        self.steps = 0

    def derive(self) -> Derivation | None:
        goals = [(index, len(self.parser.productions[index].symbols), 0) for index in self.parser.alternatives["start"]]
        self.states[0] = dict.fromkeys((index, 0, 0) for index, _, _ in goals)
        places = [0]
        while places:
            place = heapq.heappop(places)
            self._close(place)
            starts = self._past_ignored(place)
            if len(self.form) in starts and (finished := [goal for goal in goals if goal in self.states[place]]):
                return self._derivation(finished[0], place)
            for terminal, token in self._tokens(self.waiting[place], starts):
                if token.end not in self.states:
                    self.states[token.end] = {}
                    heapq.heappush(places, token.end)
                for index, read, origin in self.waiting[place][terminal]:
                    self.states[token.end].setdefault((index, read + 1, origin), (place, token))
        return None

    def _close(self, place: int) -> None:
        """Predict and complete, until no state is new."""
        states, productions = self.states[place], self.parser.productions
        waiting = self.waiting[place] = {}
        empty: dict[str | int, _State] = {}
        agenda = list(states)

        def advance(state: _State, finished: _State) -> None:
            self.steps += 1
            following, link = (state[0], state[1] + 1, state[2]), (finished[2], finished)
            if (known := states.get(following)) is None:
                agenda.append(following)
            # Of two readings, lark's LALR parser takes the one with the longer last part.
            if known is None or link[0] < known[0]:
                states[following] = link

        for state in agenda:
            if self.steps > _MOST_STEPS:
                raise RestoreError("its grammar reads it in too many ways")
            index, read, origin = state
            production = productions[index]
            if read == len(production.symbols):
                if origin == place:
                    empty.setdefault(production.rule, state)
                for earlier in self.waiting[origin].get(production.rule, ()):
                    advance(earlier, state)
                continue
            symbol = production.symbols[read]
            if symbol not in waiting and isinstance(symbol, str):
                predicted = [(other, 0, place) for other in self.parser.alternatives[symbol]]
                agenda += [new for new in predicted if new not in states]
                states.update(dict.fromkeys(predicted))
            waiting.setdefault(symbol, []).append(state)
            if symbol in empty:
                advance(state, empty[symbol])

    def _past_ignored(self, place: int) -> list[int]:
        """Where the next token may start."""
        starts = [place]
        while ends := [found.end() for own in self.parser.ignored if (found := own.match(self.form, starts[-1]))]:
            starts.append(max(ends))
        return starts

    def _tokens(self, symbols: Iterable[str | int], starts: list[int]) -> list[tuple[int, Derivation]]:
        tokens = [
            (symbol, Derivation(self.parser.terminals[symbol], self.form, start, found.end()))
            for symbol in symbols
            if isinstance(symbol, int)
            for start in starts
            if (found := self.parser.patterns[symbol].match(self.form, start)) and found.end() > start
        ]
        if not self.longest_only:
            return tokens
        # A keyword goes before a name of the same length.
        ranks = [(-token.start, token.end, self.parser.terminals[symbol].is_literal) for symbol, token in tokens]
        best = max(ranks, default=None)
        return [token for token, rank in zip(tokens, ranks, strict=True) if rank == best]

    def _derivation(self, state: _State, end: int) -> Derivation:
        """Left recursion is followed in a loop, since every repetition is written so."""
        spine: list[tuple[Production, list[Derivation]]] = []
        while len(spine) <= self.steps:
            links: list[tuple[Derivation | _State, int]] = []
            index, read, origin = state
            while link := self.states[end][index, read, origin]:
                links.insert(0, (link[1], end))
                end, read = link[0], read - 1
            leftmost = links.pop(0) if links and not isinstance(links[0][0], Derivation) else None
            parts = [part if isinstance(part, Derivation) else self._derivation(part, at) for part, at in links]
            spine.append((self.parser.productions[index], parts))
            if not leftmost or isinstance(leftmost[0], Derivation):
                node = Derivation.of(*spine.pop())
                for production, rest in reversed(spine):
                    node = Derivation.of(production, [node, *rest])
                return node
            state, end = leftmost[0], leftmost[1]
        raise RestoreError("its grammar derives a rule from itself")
