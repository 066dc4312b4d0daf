"""A form as the steps that a baseline takes to write it: one token at a time, or one production."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from mr_forms.notation import Notation
from mr_forms.rewrites.undoing.form_items import Item, Items, nest, word

# Tokens, with None for each slot that another rule fills.
Rule = tuple[str | None, ...]
# A rule and the number of one of its slots.
Slot = tuple[Rule, int]
ROOT: Slot = ((), 0)

LEAF, _PHRASE, _MORE, _CLAUSE, _END = "leaf", "phrase", "more", "clause", "end"
_CLAUSE_WORDS = {"select", "from", "where", "group", "having", "order", "limit", "union", "except", "intersect", ";"}
_SEPARATORS = {",", "and", "or", "join", "on"}
# A call that takes this many different numbers of arguments is a list.
_ARITIES_OF_A_LIST = 3


class Step(NamedTuple):
    kind: str
    rule: Rule


class Deriver(Protocol):
    def steps(self, form: str) -> list[Step]: ...

    def advance(self, open_slots: list[Slot], step: Step) -> None:
        """Fill the last of the slots. The form is whole when none is left."""

    def form(self, steps: Sequence[Step]) -> str: ...


class Tokens:
    """Seq2Seq's steps."""

    def __init__(self, notation: Notation) -> None:
        self._notation = notation

    def steps(self, form: str) -> list[Step]:
        return [*(Step(LEAF, (token,)) for token in self._notation.split(form)), Step(_END, ())]

    def advance(self, open_slots: list[Slot], step: Step) -> None:
        if step.kind == _END:
            open_slots.pop()

    def form(self, steps: Sequence[Step]) -> str:
        return self._notation.join([token for step in steps for token in step.rule if token])


class _Node(NamedTuple):
    kind: str
    # Each node among these is a slot of the rule, and what fills it.
    parts: Sequence[str | _Node]

    def steps(self) -> Iterator[Step]:
        yield Step(self.kind, tuple(part if isinstance(part, str) else None for part in self.parts))
        for part in self.parts:
            if isinstance(part, _Node):
                yield from part.steps()


class Productions:
    """Seq2Prod's steps: the leftmost derivation of a form, in a grammar that is read off the training forms.

    A call is one production, with a slot for each argument. A list grows by one production for each further item.

    >>> from mr_forms import get_formalism
    >>> grammar = Productions(get_formalism("funql").notation, [])
    >>> [step.rule for step in grammar.steps("near(lake(all), 'oban')")]
    [('near', '(', None, ',', None, ')'), ('lake', '(', None, ')'), ('all',), ("'oban'",)]
    """

    def __init__(self, notation: Notation, forms: Iterable[str]) -> None:
        self._notation = notation
        arities: defaultdict[Items, set[int]] = defaultdict(set)
        for form in forms:
            for name, group in self._calls(nest(notation.split(form), notation)):
                arities[name].add(len(self._arguments(group)))
        self._lists = {name for name, seen in arities.items() if len(seen) >= _ARITIES_OF_A_LIST}

    def steps(self, form: str) -> list[Step]:
        items = nest(self._notation.split(form), self._notation)
        root = _Node(_PHRASE, self._statement(items)) if self._notation.has_clauses else self._node(items)
        return list(root.steps())

    def advance(self, open_slots: list[Slot], step: Step) -> None:
        open_slots.pop()
        open_slots += [(step.rule, index) for index in reversed(range(step.rule.count(None)))]

    def form(self, steps: Sequence[Step]) -> str:
        """A derivation that was cut short leaves its open slots empty."""
        tokens: list[str] = []
        to_write: list[str | None] = [None]
        rules = iter(step.rule for step in steps)
        while to_write:
            if (token := to_write.pop()) is None:
                to_write += reversed(next(rules, ()))
            else:
                tokens.append(token)
        return self._notation.join(tokens)

    def _name(self, items: Items, index: int) -> Items:
        """Of the call that the group at `index` belongs to. It is empty for mere brackets."""
        if self._notation.head == "after":
            return tuple(item for item in items[index][1:-1][:1] if isinstance(item, str))
        return items[index - 1 : index]

    def _calls(self, items: Items) -> Iterator[tuple[Items, Items]]:
        for index, item in enumerate(items):
            if not isinstance(item, str):
                yield self._name(items, index), item
                for _, argument in self._arguments(item):
                    yield from self._calls(argument)

    def _arguments(self, group: Items) -> list[tuple[Items, Items]]:
        """Each with the separator before it."""
        if self._notation.head == "after":
            return [((), (item,)) for item in group[1 + len(self._name((group,), 0)) : -1]]
        return _parted(group[1:-1], _SEPARATORS if self._notation.has_clauses else {","})

    def _node(self, items: Items) -> _Node:
        if len(items) == 1 and isinstance(items[0], str):
            return _Node(LEAF, [items[0]])
        parts: list[str | _Node] = []
        for index, item in enumerate(items):
            if not isinstance(item, str):
                parts += [str(item[0]), *self._inside(item, self._name(items, index)), str(item[-1])]
            elif parts[-1:] == ["."] and index > 1 and isinstance(parts[-2], str):
                parts[-2:] = [_Node(_PHRASE, [parts[-2], ".", item])]  # a column
            elif self._notation.has_clauses and not self._notation.is_name(item):
                parts.append(_Node(LEAF, [item]))
            else:
                parts.append(item)
        return parts[0] if len(parts) == 1 and isinstance(parts[0], _Node) else _Node(_PHRASE, parts)

    def _inside(self, group: Items, name: Items) -> list[str | _Node]:
        if self._notation.has_clauses:
            return self._statement(group[1:-1])
        parts: list[str | _Node] = [*map(str, name)] if self._notation.head == "after" else []
        arguments = self._arguments(group)
        if name in self._lists:
            return parts + self._list(arguments)
        for separator, items in arguments:
            parts += [*map(str, separator), self._node(items)]
        return parts

    def _list(self, arguments: Sequence[tuple[Items, Items]]) -> list[str | _Node]:
        return _chain(_MORE, [[*map(str, separator), self._node(items)] for separator, items in arguments])

    def _statement(self, items: Items) -> list[str | _Node]:
        clauses = _parted(items, _CLAUSE_WORDS)
        lists = [[*map(str, keyword), *self._list(_parted(body, _SEPARATORS))] for keyword, body in clauses]
        return _chain(_CLAUSE, lists) if any(keyword for keyword, _ in clauses) else [*lists[0]] if lists else []


def _parted(items: Items, separators: set[str]) -> list[tuple[Items, Items]]:
    parts: list[tuple[Items, list[Item]]] = []
    for item in items:
        if word(item) in separators:
            parts.append(((item,), []))
        elif parts:
            parts[-1][1].append(item)
        else:
            parts.append(((), [item]))
    return [(separator, tuple(body)) for separator, body in parts]


def _chain(kind: str, links: Sequence[Sequence[str | _Node]]) -> list[str | _Node]:
    """The first link, and a slot that holds the next in the same way, or nothing."""
    parts: list[str | _Node] = []
    for link in reversed(links):
        parts = [*link, _Node(kind, parts)]
    return parts
