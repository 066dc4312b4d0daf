"""The parts of a SQL statement, found in its tokens."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from mr_forms.rewrites.undoing.form_items import Item, Items, RestoreError, join_with, map_groups, word

_BETWEEN_QUERIES = frozenset({"union", "intersect", "except", "minus", ";"})
_AFTER_WHERE = frozenset({"group", "having", "window", "qualify", "order", "limit", "offset", "fetch"})
_NO_NAMES = frozenset("()[].")
# The condition with which programs pad the SQL that they write.
PADDING = ("1", "=", "1")
# The words of a FROM clause that are no tables or aliases.
JOINING = frozenset({"join", "inner", "left", "right", "full", "outer", "cross", "natural", "on", "using", "lateral"})


class Query(NamedTuple):
    """One SELECT. `tables` and `where` are without their keywords, and empty if the clause is missing."""

    head: Items
    tables: Items
    where: Items
    tail: Items

    def keyword(self, name: str) -> str:
        """A keyword, in the case that this query writes them in."""
        return name if self.head[0] == "select" else name.upper()

    def items(self) -> Items:
        tables = (self.keyword("from"), *self.tables) if self.tables else ()
        where = (self.keyword("where"), *self.where) if self.where else ()
        return (*self.head, *tables, *where, *self.tail)

    def with_conditions(self, conditions: Sequence[Items]) -> Query:
        return self._replace(where=conjoin(conditions, self.keyword("and")))


class Table(NamedTuple):
    """A table in FROM, which is a name or a query in brackets. It spans `start` to `end`, with its alias."""

    source: Item
    alias: str
    start: int
    end: int

    @property
    def known_as(self) -> str:
        return self.alias.lower() or word(self.source)


def refuse_stray_stops(tokens: Sequence[str]) -> None:
    """A full stop stands between two names."""
    padded = [".", *tokens, "."]
    for index, token in enumerate(tokens):
        if token == "." and not _NO_NAMES.isdisjoint((padded[index], padded[index + 2])):
            raise RestoreError("a full stop has no name beside it")


def is_subquery(item: Item) -> bool:
    return not isinstance(item, str) and word(item[1]) in ("select", "with")


def map_queries(items: Items, change: Callable[[Query], Query]) -> Items:
    """Change each outermost query. `change` sees to those inside it."""
    words = [word(item) for item in items]
    if "select" not in words:
        return map_groups(items, lambda group: map_queries(group, change))
    start = words.index("select")
    last = len(items) - (words[-1] == ")")
    end = next((index for index in range(start, last) if words[index] in _BETWEEN_QUERIES), last)
    query = _read_query(items[start:end], words[start:end])
    changed = change(query)
    written = items[start:end] if changed == query else changed.items()
    return (*map_queries(items[:start], change), *written, *map_queries(items[end:], change))


def map_subqueries(query: Query, change: Callable[[Query], Query]) -> Query:
    return Query(*[map_groups(part, lambda group: map_queries(group, change)) for part in query])


def _read_query(items: Items, words: list[str]) -> Query:
    tables = where = tail = len(items)
    for index, name in enumerate(words):
        if words[index - 1] == ".":
            continue
        if name in _AFTER_WHERE and words[index + 1 : index + 2] != ["."]:
            tail = index
            break
        if name == "where":
            where = min(where, index)
        elif name == "from" and words[index - 1] != "distinct":
            tables = min(tables, index)
    where = min(where, tail)
    tables = min(tables, where)
    return Query(items[:tables], items[tables + 1 : where], items[where + 1 : tail], items[tail:])


def tables_in(clause: Items) -> Iterator[Table]:
    """The tables of a FROM clause, but those with a schema or with arguments."""
    words = [*map(word, clause), ",", ",", ","]
    for start, source in enumerate(clause):
        if start and words[start - 1] not in (",", "join"):
            continue
        named = start + 1 + (words[start + 1] == "as")
        if words[named] == "," or words[named] in JOINING:
            yield Table(source, "", start, start + 1)
        elif words[named] not in ("", "."):
            yield Table(source, str(clause[named]), start, named + 1)


def references(items: Items) -> Iterator[tuple[str, ...]]:
    """The qualifier of each qualified column, as its names. Those in subqueries are left out."""
    names: list[str] = []
    for index, item in enumerate(items):
        if not isinstance(item, str):
            yield from () if is_subquery(item) else references(item)
        elif items[index + 1 : index + 2] == (".",):
            names.append(item)
        elif item != "." and names:
            yield tuple(names)
            names = []


def requalify(items: Items, rename: Callable[[tuple[str, ...]], Sequence[str]]) -> Items:
    """The items with other qualifiers, but in subqueries."""
    written: list[Item] = []
    names: list[str] = []
    for index, item in enumerate(items):
        if not isinstance(item, str):
            written.append(item if is_subquery(item) else requalify(item, rename))
        elif items[index + 1 : index + 2] == (".",):
            names.append(item)
        elif item != ".":
            if names:
                written += [token for name in rename(tuple(names)) for token in (name, ".")]
                names = []
            written.append(item)
    return tuple(written)


def _operands(items: Items, operator: str) -> list[Items]:
    parts: list[Items] = []
    start = cases = betweens = 0
    for index, item in enumerate(items):
        name = word(item)
        if name == "case" or (name == "end" and cases):
            cases += 1 if name == "case" else -1
        elif cases:
            continue
        elif name == "between":
            betweens += 1
        elif name == "and" and betweens:
            betweens -= 1
        elif name == operator:
            parts.append(items[start:index])
            start = index + 1
    return [*parts, items[start:]]


def _in_brackets(items: Items) -> Items:
    """What brackets hold, if they are all of the items and only group."""
    group = items[0] if len(items) == 1 else ""
    return () if isinstance(group, str) or is_subquery(group) else group[1:-1]


def conditions(items: Items) -> list[Items]:
    """The operands of AND, however they are bracketed. One with OR is a group."""
    while inside := _in_brackets(items):
        items = inside
    if len(_operands(items, "or")) > 1:
        return [(("(", *items, ")"),)]
    operands = _operands(items, "and")
    if len(operands) == 1:
        return operands if items else []
    return [part for operand in operands for part in (conditions(operand) if len(operand) == 1 else [operand])]


def conjoin(parts: Sequence[Items], keyword: str) -> Items:
    return (len(parts) == 1 and _in_brackets(parts[0])) or join_with(parts, keyword)


def map_branches(condition: Items, change: Callable[[Items], Items]) -> Items:
    """Change each operand of a condition that is an OR, or a NOT before brackets."""
    negation = condition[:1] if condition and word(condition[0]) == "not" else ()
    if not (inside := _in_brackets(condition[len(negation) :])):
        return condition
    branches = _operands(inside, "or")
    keyword = str(inside[len(branches[0])]) if len(branches) > 1 else ""
    return (*negation, ("(", *join_with([change(branch) for branch in branches], keyword), ")"))
