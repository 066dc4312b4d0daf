"""Which actions keep a JSON form within its schema.

A form's start may fit several rules, as `{"name":` fits every tool. So a state is a set of stacks, one for each way of
going on. A stack holds what is still to be written, with the next thing last.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pointer_parser.runtime.arrays import Flags
from pointer_parser.runtime.schema.atoms import CLOSING_QUOTE, atoms_of_literal, atoms_of_symbol
from pointer_parser.runtime.schema.rules import COPY_MARK, Choice, Rule, Schema, literal_of, read_json
from pointer_parser.runtime.symbol import Symbol

_CACHED_STATES = 2048


class _Value(NamedTuple):
    choice: tuple[int, ...]


class _Copy(NamedTuple):
    rule: int
    literal: str


class _Inside(NamedTuple):
    """The rest of an object or a list."""

    rule: int
    # Counted only as far as it matters.
    members: int = 0
    # Its keys so far, or its items if they must differ.
    used: frozenset[str] = frozenset()
    after_comma: bool = False


_Stack = tuple[str | _Value | _Copy | _Inside, ...]
Stacks = frozenset[_Stack]


@dataclass
class _Branch:
    """A node of the tree in which symbols are filed by their atoms."""

    symbols: list[int] = field(default_factory=list)
    branches: dict[str, _Branch] = field(default_factory=dict)


class SchemaOptions(NamedTuple):
    """What may come next."""

    # A flag for each of the task's symbols.
    symbols: Flags
    # Ending closes whatever is open.
    may_end: bool
    # Whether a copy may start, and what its text has to pass.
    may_copy: bool
    check: ValueCheck | None = None


class SchemaAutomaton:
    def __init__(self, schema: Schema, symbols: Sequence[Symbol]) -> None:
        self._rules = schema.rules
        self._literals = [_usable_literals(rule) for rule in schema.rules]
        self._possible: set[int] = set()
        while more := {index for index in range(len(self._rules)) if self._can_be_written(index)} - self._possible:
            self._possible |= more
        self._keys = [self._keys_of(rule) for rule in schema.rules]

        self._atoms = [atoms_of_symbol(symbol) for symbol in symbols]
        self._tree = _Branch()
        for index, atoms in enumerate(self._atoms):
            branch = self._tree
            for atom in atoms:
                branch = branch.branches.setdefault(atom, _Branch())
            branch.symbols.append(index)

        self.start: Stacks = frozenset({(self._value(schema.root),)})
        self._cached_options = lru_cache(_CACHED_STATES)(self._options)
        self._next = lru_cache(_CACHED_STATES)(self._next_states)

    def options(self, state: Stacks) -> SchemaOptions:
        return self._cached_options(state)

    def after_symbol(self, state: Stacks, index: int) -> Stacks:
        for atom in self._atoms[index]:
            state = self._next(state)[atom]
        return state

    def after_copy(self, state: Stacks) -> Stacks:
        return self._next(state)[COPY_MARK]

    def _can_be_written(self, index: int) -> bool:
        rule = self._rules[index]
        if rule.kind == "object":
            return all(self._value(rule.properties[key]).choice for key in rule.forced)
        if rule.kind == "array":
            return all(self._value(choice).choice for choice in [*rule.prefix_items, rule.items][: rule.min_items])
        return bool(self._literals[index])

    def _value(self, choice: Choice) -> _Value:
        return _Value(tuple(index for index in choice if index in self._possible))

    def _keys_of(self, rule: Rule) -> dict[str, _Value]:
        others = dict.fromkeys(rule.literals if rule.kind == "object" else [], rule.others)
        choices = others | {literal_of(key): choice for key, choice in rule.properties.items()}
        return {key: value for key, choice in choices.items() if (value := self._value(choice)).choice}

    def _options(self, state: Stacks) -> SchemaOptions:
        flags = np.zeros(len(self._atoms), bool)
        flags[list(self._symbols_from(self._tree, state))] = True
        copies = [way for stack in state for way in self._unfolded(stack) if isinstance(way[-1], _Copy)]
        options = SchemaOptions(flags, self._may_end(state), may_copy=bool(copies))
        if all(self._rules[way[-1].rule].most_copies is None for way in copies):  # type: ignore[union-attr]
            return options
        return options._replace(check=ValueCheck(frozenset(copies), self._rules))

    def _symbols_from(self, branch: _Branch, state: Stacks) -> Iterator[int]:
        for atom, after in self._next(state).items():
            if further := branch.branches.get(atom):
                yield from further.symbols
                if further.branches:
                    yield from self._symbols_from(further, after)

    def _may_end(self, state: Stacks) -> bool:
        """Whether closing the open string and brackets makes a whole form."""
        while () not in state:
            moves = self._next(state)
            closer = next((atom for atom in (CLOSING_QUOTE, "}", "]") if atom in moves), None)
            if closer is None:
                return False
            state = moves[closer]
        return True

    def _next_states(self, state: Stacks) -> dict[str, Stacks]:
        moves: dict[str, list[_Stack]] = {}
        for stack in state:
            for *rest, first in self._unfolded(stack):
                moves.setdefault(first if isinstance(first, str) else COPY_MARK, []).append(tuple(rest))
        # The values of a long enum all lead to one state, which is kept once.
        shared: dict[Stacks, Stacks] = {}
        return {atom: shared.setdefault(frozenset(stacks), frozenset(stacks)) for atom, stacks in moves.items()}

    def _unfolded(self, stack: _Stack) -> Iterator[_Stack]:
        """Each way of making the stack's next thing an atom or a copy."""
        if not stack:
            return
        rest, first = stack[:-1], stack[-1]
        if isinstance(first, _Value):
            ways: Iterable[_Stack] = self._values(first)
        elif isinstance(first, _Inside):
            ways = self._members(first) if self._rules[first.rule].kind == "object" else self._items(first)
        else:
            ways = [(first,)]
        yield from (rest + way[::-1] for way in ways)

    # These three give what is to be written in the order of the text.

    def _values(self, value: _Value) -> Iterator[_Stack]:
        for index in value.choice:
            kind = self._rules[index].kind
            if kind in ("object", "array"):
                yield "{" if kind == "object" else "[", _Inside(index)
            for literal in self._literals[index]:
                yield tuple(_Copy(index, literal) if atom == COPY_MARK else atom for atom in atoms_of_literal(literal))

    def _members(self, inside: _Inside) -> Iterator[_Stack]:
        unused = {key: value for key, value in self._keys[inside.rule].items() if key not in inside.used}
        if not inside.after_comma and all(literal_of(key) in inside.used for key in self._rules[inside.rule].forced):
            yield ("}",)
        if inside.after_comma or not inside.used:
            yield from (
                (key, ":", value, _Inside(inside.rule, used=inside.used | {key})) for key, value in unused.items()
            )
        elif unused:
            yield ",", inside._replace(after_comma=True)

    def _items(self, inside: _Inside) -> Iterator[_Stack]:
        rule = self._rules[inside.rule]
        if not inside.after_comma and inside.members >= rule.min_items:
            yield ("]",)
        if inside.members == rule.max_items:
            return
        ways = [way for way in self._values(self._value(rule.item_at(inside.members))) if way[0] not in inside.used]
        members = min(inside.members + 1, rule.max_items or max(rule.min_items, len(rule.prefix_items), 1))
        if inside.after_comma or not inside.members:
            for way in ways:
                is_constant = len(way) == 1 and isinstance(way[0], str)
                used = inside.used | {str(way[0])} if rule.unique_items and is_constant else inside.used
                yield *way, _Inside(inside.rule, members, used)
        elif ways:
            yield ",", inside._replace(after_comma=True)


@dataclass(frozen=True)
class ValueCheck:
    """Whether a text will do as the copy that is next on one of these stacks."""

    stacks: Stacks
    rules: Sequence[Rule] = field(compare=False)

    def __call__(self, text: str) -> bool:
        return any(self._after(stack, text) is not None for stack in self.stacks)

    def after(self, text: str) -> Stacks:
        return frozenset(rest for stack in self.stacks if (rest := self._after(stack, text)) is not None)

    def _after(self, stack: _Stack, text: str) -> _Stack | None:
        *rest, copy = stack
        assert isinstance(copy, _Copy)
        rule = self.rules[copy.rule]
        try:
            item = read_json(copy.literal.replace(COPY_MARK, json.dumps(text)[1:-1] if rule.kind == "string" else text))
        except ValueError:
            return None
        depth, inside = next(
            (depth, part) for depth, part in reversed(list(enumerate(rest))) if isinstance(part, _Inside)
        )
        if self.rules[inside.rule].unique_items:
            if literal_of(item) in inside.used:
                return None
            rest[depth] = inside._replace(used=inside.used | {literal_of(item)})
        return tuple(rest) if rule.takes(item) else None


def _usable_literals(rule: Rule) -> list[str]:
    """A slot's literals may come from another rule with the same key, and other limits."""
    if not rule.is_free:
        return rule.literals if rule.kind == "enum" else []
    return [literal for literal in rule.literals if _suits(literal, rule)]


def _suits(literal: str, rule: Rule) -> bool:
    copies = literal.count(COPY_MARK)
    if not copies:
        return rule.takes(read_json(literal))
    if rule.kind != "string":
        return literal in (COPY_MARK, f"-{COPY_MARK}")
    return literal.startswith('"') and copies <= (rule.most_copies or copies)
