"""Learning from a task's rows which forms it has, so that decoding writes no others."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mr_forms import Formalism
from pointer_parser.actions import Action
from pointer_parser.form_tokens import CLOSER, Notation
from pointer_parser.syntax_levels import COPY, ENDING, Level, LevelReader, Stack, leaves_token_open, tokens_begun
from pointer_parser.task import Symbol, Task
from pointer_parser.training.token_kinds import learn_kinds

# What follows a context is taken as complete if it was seen this often, and seldom for the only time (Good and Turing).
_LEAST_FOR_KINDS, _LEAST_FOR_NAMES, _MOST_NOVEL = 20, 60, 0.005
# Fewer rows show that a key takes only values from a list.
_LEAST_SEEN_UNDER_KEY = 5


def learn_syntax(
    task: Task, formalism: Formalism, forms: Sequence[str], sequences: Sequence[list[Action]], known: Mapping[str, Any]
) -> dict[str, Any]:
    """What a `LearnedGuide` needs. A `known` syntax only gets wider, as its own rows may not be among these."""
    notation = task.notation
    streams = Counter(tuple(_tokens(actions, notation)) for actions in sequences)
    kinds = learn_kinds({token for stream in streams for token in stream}, forms, formalism, known.get("kinds", {}))
    tally = _Tally(LevelReader(notation, kinds))
    for stream in streams:
        tally.add(stream)

    following = {
        context: set(seen)
        for context, seen in tally.following.items()
        if _is_always_complete(context, notation) or _is_complete(seen, _LEAST_FOR_KINDS)
    }
    members = {
        owner: set(seen)
        for owner, seen in tally.members.items()
        if _is_complete(seen, _LEAST_FOR_NAMES) or _is_choice(owner, seen, notation)
    }
    if known:
        following = _widened(
            known["next"], tally.following, {key: seen for key, seen in following.items() if len(key) == 1}
        )
        members = _widened(known["members"], tally.members, {})
    keys = _widened(known.get("keys", {}), tally.keys, tally.keys)
    return {
        "kinds": kinds,
        "next": {context: "".join(sorted(seen)) for context, seen in following.items()},
        "members": {owner: sorted(seen) for owner, seen in members.items()},
        "keys": {head: sorted(seen) for head, seen in keys.items()},
        "keeps_clause_order": tally.keeps_clause_order and known.get("keeps_clause_order", True),
        "repeated_keys": sorted(tally.repeated_keys.union(known.get("repeated_keys", ()))),
    }


def _tokens(actions: Sequence[Action], notation: Notation) -> Iterator[str]:
    """As the guide will see them, with the closing brackets that END stands for."""
    is_in_token, opened = False, ""
    for action in actions:
        if isinstance(action, Symbol):
            yield from tokens_begun(action, notation)
            is_in_token = leaves_token_open(action, notation)
            opened = opened[: len(opened) - len(action.closes)] + action.opens
        elif isinstance(action, int) and not is_in_token:
            yield COPY
            is_in_token = True
    yield from (CLOSER[bracket] for bracket in reversed(opened))


class _Tally:
    def __init__(self, reader: LevelReader) -> None:
        self._reader = reader
        self.following: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.members: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.keys: defaultdict[str, set[str]] = defaultdict(set)
        self.repeated_keys: set[str] = set()
        self.keeps_clause_order = True

    def add(self, tokens: Sequence[str]) -> None:
        stack: Stack = (Level(),)
        for token in tokens:
            level = stack[-1]
            self._count(level, self._reader.kind(token))
            if owner := self._reader.owner(stack, token):
                self.members[owner][token] += 1
            if token in level.keys and not level.key:
                self.repeated_keys.add(token)
            if 0 < self._reader.clause_rank(level, token) <= level.past_clauses:
                self.keeps_clause_order = False
            stack = self._reader.read(stack, token)
            if stack[-1].key:
                self.keys[level.head].add(stack[-1].key)
        self._count(stack[0], ENDING)

    def _count(self, level: Level, kind: str) -> None:
        for context in set(level.contexts):
            self.following[context][kind] += 1


def _is_always_complete(context: str, notation: Notation) -> bool:
    anchor, _, recent = context.rpartition(" ")
    if not anchor:
        return len(recent) == 1
    # Each clause has a syntax of its own. Without clauses, little may stand outside all brackets.
    return len(recent) == 1 if notation.has_clauses else anchor == "^" and bool(notation.space)


def _is_complete(seen: Counter[str], least: int) -> bool:
    only_once = sum(count == 1 for count in seen.values())
    return seen.total() >= least and only_once <= _MOST_NOVEL * seen.total()


def _is_choice(owner: str, seen: Counter[str], notation: Notation) -> bool:
    """Whether it is a key whose values are never copied."""
    is_copied = any(token == COPY or token in notation.quotes for token in seen)
    return not owner.endswith(" ") and not is_copied and seen.total() >= _LEAST_SEEN_UNDER_KEY


def _widened(known: Mapping[str, Any], seen: Mapping[str, Any], new: Mapping[str, set[str]]) -> dict[str, set[str]]:
    return dict(new) | {key: {*allowed, *seen.get(key, ())} for key, allowed in known.items()}
