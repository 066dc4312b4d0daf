"""A form read token by token, with what each open bracket has held so far. Learning and decoding both read it so."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from .form_tokens import CLOSER, Notation
from .task import Symbol

# Stands for a copy that is a whole token, and for the end of the form.
COPY, ENDING = "\0", "$"
_REMEMBERED = 3
# In a notation that has clauses: the words that start them, in their order, and those that start a query afresh.
CLAUSES = ("select", "from", "where", "group", "having", "order", "limit")
SET_OPERATORS = ("union", "intersect", "except")


class Level(NamedTuple):
    """The inside of one bracket. A kind is one character: a bracket, or a letter for tokens that read alike."""

    # The bracket with its name, and the kinds with which it began.
    head: str = "^"
    anchor: str = "^"
    # The kinds of its last few tokens. A bracket inside it counts as its closing mark.
    recent: str = "^"
    last_token: str = ""
    # The key whose value comes next, and all keys so far.
    key: str = ""
    keys: frozenset[str] = frozenset()
    # How many of the `CLAUSES` can no longer come.
    past_clauses: int = 0

    @property
    def contexts(self) -> tuple[str, ...]:
        """From the one that says most to the one that says least."""
        endings = self.recent, self.recent[-2:], self.recent[-1:]
        return *(f"{self.anchor} {ending}" for ending in endings), *endings


Stack = tuple[Level, ...]


def tokens_begun(symbol: Symbol, notation: Notation) -> list[str]:
    """The tokens that start in a symbol. The last may be only the start of one that a copy goes on with."""
    text = symbol.text
    if symbol.inside:
        return [token for token in notation.split(symbol.inside + text)[1:] if token != " "]
    if notation.space and not text.startswith(" "):
        text = text.partition(" ")[2]
    return [token for token in notation.split(text) if token != " "]


def leaves_token_open(symbol: Symbol, notation: Notation) -> bool:
    return bool(symbol.leaves) or not symbol.text.endswith(notation.space)


class LevelReader:
    def __init__(self, notation: Notation, kinds: Mapping[str, str]) -> None:
        self.notation, self._kinds = notation, kinds
        # In a notation with clauses, `=` compares.
        self._key_marks = () if notation.has_clauses or notation.head == "after" else ("=", ":")

    def kind(self, token: str) -> str:
        return token if token in self.notation.bracket_tokens else self._kinds.get(token, "?")

    def clause_rank(self, level: Level, token: str) -> int:
        """From 1, for a word that starts a clause. After a dot, it is a column's name."""
        starts_clause = self.notation.has_clauses and token.lower() in CLAUSES and level.last_token != "."
        return CLAUSES.index(token.lower()) + 1 if starts_clause else 0

    def owner(self, stack: Stack, token: str) -> str | None:
        """For a name or a value: the bracket that holds it, and the key that it is the value of."""
        is_name_or_value = token == COPY or token[0] in self.notation.quotes or any(map(str.isalnum, token))
        # A clause may hold any column of any table.
        if not is_name_or_value or self.notation.has_clauses:
            return None
        level = stack[-2] if self._awaits_name(stack[-1]) else stack[-1]
        return f"{level.head} {level.key}"

    def _awaits_name(self, level: Level) -> bool:
        return self.notation.head == "after" and level.head in CLOSER and not level.last_token

    def read(self, stack: Stack, token: str) -> Stack:
        level, kind = stack[-1], self.kind(token)
        if token not in self.notation.bracket_tokens:
            return *stack[:-1], self._with_token(level, token, kind)
        if token not in CLOSER:
            return stack[:-1] or stack
        name = level.last_token if self.notation.head == "before" and level.last_token[-1:].isalnum() else ""
        anchor = level.recent[-1] + kind
        outer = level._replace(recent=(level.recent + CLOSER[token])[-_REMEMBERED:], last_token=CLOSER[token], key="")
        return *stack[:-1], outer, Level((name or level.key) + token, anchor, anchor)

    def _with_token(self, level: Level, token: str, kind: str) -> Level:
        head, anchor, key, keys, past = level.head, level.anchor, "", level.keys, level.past_clauses
        if rank := self.clause_rank(level, token):
            anchor, past = kind, rank
        elif self.notation.has_clauses and token.lower() in SET_OPERATORS:
            past = 0
        elif self._awaits_name(level):
            head, anchor = head + token, anchor[1:] + kind
        elif token in self._key_marks:
            key, keys = level.last_token, keys | {level.last_token}
        return Level(head, anchor, (level.recent + kind)[-_REMEMBERED:], token, key, keys, past)
