"""Variables in forms that are put together from several rows, and the names that they then get."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from mr_forms import Tree

# If this share of the rows name their variables by order of appearance, so do new rows.
_BY_RULE = 0.9


class Variable(NamedTuple):
    name: str
    # What it ranges over, such as an alias's table.
    type: str
    # Tells apart the variables of one name that come from different rows.
    origin: int = 0

    @property
    def is_fixed(self) -> bool:
        """A table without an alias keeps its name."""
        return self.name.casefold() == self.type.casefold()


class Mention(NamedTuple):
    """A token that starts with a variable, such as `$0:e`."""

    variable: Variable
    rest: str = ""


Token = str | Mention


def with_mentions(tokens: Sequence[str], tree: Tree) -> list[Token]:
    types = {node.variable: node.type for node in tree.walk() if node.variable}

    def read(token: str) -> Token:
        name, mark, rest = token.partition(":")
        # Readers that ignore the case of names give them in lower case.
        kind = types.get(name, types.get(name.lower()))
        return token if kind is None else Mention(Variable(name, kind), mark + rest)

    return list(map(read, tokens))


def variables_in(tokens: Iterable[Token]) -> list[Variable]:
    """In order of first appearance."""
    return list(dict.fromkeys(token.variable for token in tokens if isinstance(token, Mention)))


class Naming:
    def __init__(self, forms: Sequence[Sequence[Token]]) -> None:
        votes: defaultdict[str, defaultdict[int, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        for tokens in forms:
            for variable, rank in _ranks(tokens).items():
                votes[variable.type][rank][variable.name] += 1
        # For each type, the usual name of its first variable, of its second, and so on.
        self._usual = {kind: [names.most_common(1)[0][0] for names in ranks.values()] for kind, ranks in votes.items()}
        self._known = {kind: list(dict.fromkeys(chain(*ranks.values()))) for kind, ranks in votes.items()}
        following = sum(
            all(self._usual[variable.type][rank] == variable.name for variable, rank in _ranks(tokens).items())
            for tokens in forms
        )
        self._has_rule = following >= _BY_RULE * len(forms)
        self._links_all = sum(not _has_lone_variable(tokens) for tokens in forms) >= _BY_RULE * len(forms)

    def named(self, tokens: Sequence[Token]) -> list[str] | None:
        """None if the form has more variables than the rows have names, or has lost all but one use of a variable."""
        if self._links_all and _has_lone_variable(tokens):
            return None
        names: dict[Variable, str] = {}
        for variable, rank in _ranks(tokens).items():
            if self._has_rule:
                choices = self._usual[variable.type][rank : rank + 1]
            else:
                choices = [variable.name, *self._known[variable.type]]
            free = [name for name in choices if name not in names.values()]
            if not free:
                return None
            names[variable] = free[0]
        return [
            token if isinstance(token, str) else names.get(token.variable, token.variable.name) + token.rest
            for token in tokens
        ]


def _has_lone_variable(tokens: Iterable[Token]) -> bool:
    uses = Counter(token.variable for token in tokens if isinstance(token, Mention) and not token.variable.is_fixed)
    return 1 in uses.values()


def _ranks(tokens: Iterable[Token]) -> dict[Variable, int]:
    """How many variables of its type appear before each."""
    counts: Counter[str] = Counter()
    ranks = {}
    for variable in variables_in(tokens):
        if not variable.is_fixed:
            ranks[variable] = counts[variable.type]
            counts[variable.type] += 1
    return ranks
