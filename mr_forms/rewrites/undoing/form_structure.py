"""What a formalism tells rewrites about its forms."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any

from mr_forms.notation import Notation

CLAUSES, GOALS, TRIPLES, CALLS, GRAMMAR = "clauses", "goals", "triples", "calls", "grammar"
# Among goals in square brackets, the thing that they describe.
HOLE = "_"


@dataclass(frozen=True)
class Structure:
    """Plain data, which is stored with a fitted chain."""

    # How conjuncts are written: with AND in CLAUSES, as in SQL; as GOALS in brackets, as in Prolog; as TRIPLES in
    # braces, as in SPARQL; as arguments of CALLS, which includes keyword arguments and the members of objects; or as a
    # user's GRAMMAR says.
    family: str
    # The names of the calls whose arguments are conjuncts.
    conjunctions: Sequence[str] = ()
    # The pattern of a variable's name at the start of a token.
    variable: str = ""
    # A new variable is this and a number. Without it, variables are capital letters.
    variable_prefix: str = ""
    # The call whose later arguments are values, even if they look like variables.
    constant: str = ""
    # The productions and terminals of a user's grammar, and how the rows write what those leave open.
    grammar: Mapping[str, Any] = field(default_factory=dict)
    writing: Mapping[str, Any] = field(default_factory=dict)

    @property
    def has_conjunctions(self) -> bool:
        """The other families have some that go by no name."""
        return self.family != GRAMMAR or bool(self.conjunctions)

    def to_data(self) -> dict[str, Any]:
        data = vars(self) | {"conjunctions": sorted(self.conjunctions)}
        return {key: item for key, item in data.items() if item != {}}


@dataclass(frozen=True)
class Syntax:
    """All that is known of a formalism on the way back."""

    notation: Notation
    structure: Structure

    def split(self, form: str) -> list[str]:
        """The tokens that rewrites work on."""
        return self.notation.split(form)

    def join(self, tokens: Sequence[str]) -> str:
        return self.notation.join(tokens)

    def variables(self, tokens: Sequence[str]) -> Iterator[tuple[int, str]]:
        """The index and name of each variable. In clauses, that is the name before a full stop."""
        if self.structure.family == CLAUSES:
            for index, token in enumerate(tokens[:-1]):
                if tokens[index + 1] == ".":
                    yield index, token
        elif self.structure.variable:
            match = re.compile(self.structure.variable).match
            values = self._constant_places(tokens) if self.structure.constant in tokens else ()
            for index, token in enumerate(tokens):
                if (found := match(token)) and index not in values and not self.is_head(tokens, index):
                    yield index, found[0]

    def holes(self, tokens: Sequence[str]) -> list[int]:
        values = self._constant_places(tokens)
        return [index for index, token in enumerate(tokens) if token == HOLE and index not in values]

    def _constant_places(self, tokens: Sequence[str]) -> set[int]:
        places, depth = set(), 0
        for index, token in enumerate(tokens):
            if depth:
                depth += (token == "(") - (token == ")")
                places.add(index)
            elif token == "," and index > 2 and tokens[index - 3] == self.structure.constant:
                depth = 1
        return places

    def is_head(self, tokens: Sequence[str], index: int) -> bool:
        """Whether the token names a call."""
        if self.notation.head == "before":
            return index + 1 < len(tokens) and tokens[index + 1] == "("
        return self.notation.head == "after" and index > 0 and tokens[index - 1] == "("

    def variable_name(self, number: int) -> str:
        if self.structure.variable_prefix:
            return f"{self.structure.variable_prefix}{number}"
        laps, letter = divmod(number, len(ascii_uppercase))
        return f"{ascii_uppercase[letter]}{laps or ''}"

    def renumber(self, tokens: Sequence[str]) -> list[str]:
        """The tokens, with variables named by first appearance."""
        renamed = list(tokens)
        numbers: dict[str, int] = {}
        for index, name in self.variables(tokens):
            renamed[index] = self.variable_name(numbers.setdefault(name, len(numbers))) + tokens[index][len(name) :]
        return renamed
