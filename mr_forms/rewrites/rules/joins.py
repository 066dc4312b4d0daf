"""Leaves out a query's FROM and join conditions, where routes through the join graph give them back."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from mr_forms.errors import MrkitError
from mr_forms.rewrites.conventions import ranks_from
from mr_forms.rewrites.queries import queries_in
from mr_forms.rewrites.rewrite import Rewrite, Training
from mr_forms.rewrites.rules._join_trees import Joins, Link, ancestry, is_join, named_in
from mr_forms.rewrites.undoing.form_items import Items, RestoreError, flatten, word
from mr_forms.rewrites.undoing.form_queries import PADDING, Query, map_queries, map_subqueries, references, requalify
from mr_forms.rewrites.undoing.form_structure import CLAUSES, Structure
from mr_forms.rewrites.undoing.undo_joins import Joining, Step, find_route

# A route that is taken this often needs no role, and joins that come first this often are always put first.
_USUAL = 0.9
_FOREIGN_KEYS = """
    SELECT own.name, key."from", key."table", coalesce(key."to", (
        SELECT name FROM pragma_table_info(key."table") WHERE pk = key.seq + 1
    ))
    FROM sqlite_master AS own, pragma_foreign_key_list(own.name) AS key
    WHERE own.type = 'table' ORDER BY 1, 2
"""

_Path = tuple[Step, ...]


class LeaveOutJoins(Rewrite):
    stage = 10

    @classmethod
    def suits(cls, structure: Structure) -> bool:
        return structure.family == CLAUSES

    def __init__(self, training: Training) -> None:
        super().__init__(training)
        forms = list(dict.fromkeys(row.items for row in training.rows))
        counts = Counter(token for items in forms for token in flatten(items))
        self.remembered = {token.lower(): token for token, _ in reversed(counts.most_common())}
        read = [joins for items in forms for query in queries_in(items) if (joins := Joins.read(query, self.recase))]
        joined = [joins for joins in read if len(joins.tables) > 1]
        keywords = Counter(tuple(joins.keyword) for joins in joined)
        self.learned = {
            "join": list(max(keywords, key=keywords.__getitem__, default=())),
            "order": self._order(joined),
            "place": _place(joined),
        }
        trees = [(joins, links) for joins in joined if (links := joins.tree(self._root(joins), self.recase))]
        keys = [tuple(map(self.recase, key)) for key in _foreign_keys(training.database)] if training.database else []
        self.learned["steps"] = _graph(read, [link for _, links in trees for link in links.values()], keys)
        self.learned["routes"] = _routes(trees)
        graph = self.learned["steps"]
        names = {*graph, *(name for steps in graph.values() for step in steps for name in step[:3])}
        self.remembered = {name.lower(): name for name in sorted(names)}

    def recase(self, name: str) -> str:
        """A name as most of the rows write it."""
        return str(self.remembered.get(name.lower(), name))

    def _order(self, joined: Sequence[Joins]) -> str | dict[str, int]:
        """In which order FROM lists tables: that of their use, of their names, or one of its own."""
        listed = [list(joins.tables.values()) for joins in joined]
        ranks = ranks_from(listed)
        by_use = 0
        for joins in joined:
            first, *others = joins.tables
            if links := joins.tree(first, self.recase):
                used = [table for named in named_in(joins.without(links)) for table in ancestry(named, links)]
                by_use += list(dict.fromkeys(used)) == others
        by_name = sum(tables == sorted(tables) for tables in listed)
        by_rank = sum(tables == sorted(tables, key=lambda table: ranks.get(table, 0)) for tables in listed)
        return "use" if by_use >= max(by_name, by_rank) else "name" if by_name >= by_rank else ranks

    def _root(self, joins: Joins) -> str:
        selected = [name[-1].lower() for name in references(joins.query.head)]
        return selected[0] if selected and self.learned["order"] != "use" else next(iter(joins.tables))

    def apply(self, items: Items, utterance: str) -> Items:
        return map_queries(items, self._rewritten)

    def _rewritten(self, query: Query) -> Query:
        joins = Joins.read(query, self.recase)
        return map_subqueries((joins and self._without_joins(joins)) or query, self._rewritten)

    def _without_joins(self, joins: Joins) -> Query | None:
        root = self._root(joins)
        if (links := joins.tree(root, self.recase)) is None:
            return None
        query = joins.without(links)
        named, first = named_in(query), joins.tables[root]
        used = list(dict.fromkeys(table for name in named for table in ancestry(name, links)))
        qualifiers = {name: self._qualifier(name, first, links, used) for name in named}
        try:
            restored = Joining(self.learned, first, list(qualifiers.values()))
        except RestoreError:
            return None
        for name, qualifier in qualifiers.items():
            if tuple([step for step, _ in restored.routes[qualifier]]) != _path(name, links):
                return None
        if len(restored.used) != len(joins.tables):
            return None
        query = Query(*[requalify(part, lambda name: qualifiers[name[-1].lower()]) for part in query])
        return query if named[:1] == [root] else query._replace(tables=(first,))

    def _qualifier(self, name: str, first: str, links: dict[str, Link], used: Sequence[str]) -> tuple[str, ...]:
        if not (path := _path(name, links)):
            return (first,)
        routes = self.learned["routes"].get(first, {})
        known = (label for label, route in routes.items() if tuple(map(tuple, route["steps"])) == path)
        label = next(known, None) or self._new_label(first, path)
        fork = ancestry(name, links)[routes[label]["fork"] if label in routes else 0]
        copy = [other for other in used if _path(other, links) == _path(fork, links)].index(fork) + 1
        return tuple((label if copy == 1 else f"{label}_{copy}").split("."))

    def _new_label(self, first: str, path: _Path) -> str:
        """For a route that no training form takes."""
        table = path[-1][2]
        for label in [(table,), *((column, table) for step in path for column in step[1::2])]:
            try:
                if tuple([step for step, _ in find_route(self.learned, first, label)]) == path:
                    return ".".join(label)
            except RestoreError:
                continue
        return table


def _path(table: str, links: dict[str, Link]) -> _Path:
    return tuple([links[name].step for name in ancestry(table, links)])


def _place(joined: Sequence[Joins]) -> str:
    """Where join conditions stand among the others."""
    found = ([is_join(part) for part in joins.conditions if part != PADDING] for joins in joined)
    mixed = [kinds for kinds in found if len(set(kinds)) == 2]
    for place, joins_lead in [("first", True), ("last", False)]:
        if sum(kinds == sorted(kinds, reverse=joins_lead) for kinds in mixed) >= _USUAL * len(mixed):
            return place
    return "use"


def _foreign_keys(path: Path) -> Iterator[tuple[str, ...]]:
    from mr_forms.scoring.database import Database, QueryError

    with closing(Database(path, seconds=30)) as database:
        try:
            yield from (tuple(map(str, key)) for key in database.rows(_FOREIGN_KEYS, 100_000) if all(key))
        except QueryError as error:
            raise MrkitError(f"Cannot read the foreign keys of {path}: {error}.") from None


def _graph(read: Sequence[Joins], links: Sequence[Link], keys: Sequence[tuple[str, ...]]) -> dict[str, list[Any]]:
    """Each table's steps, the commonest first, with whether their condition names the far table first."""
    # For each step, how often the near table is written first, and how often the far one.
    taken: dict[tuple[str, ...], list[int]] = defaultdict(lambda: [0, 0])
    for link in links:
        taken[link.step][word(link.condition[0]) != link.parent] += 1
    for key in keys:
        if key not in taken and key[2:] + key[:2] not in taken:
            taken[key] = [0, 0]
    is_turned = {step: far > near for step, (near, far) in taken.items()}
    is_turned = {step[2:] + step[:2]: not turned for step, turned in is_turned.items()} | is_turned
    graph: dict[str, list[Any]] = {table: [] for joins in read for table in joins.tables.values()}
    for step in sorted(is_turned, key=lambda step: (-sum(taken[step]) - sum(taken[step[2:] + step[:2]]), step)):
        graph.setdefault(step[0], []).append([*step[1:], is_turned[step]])
    return dict(sorted(graph.items()))


def _routes(trees: Sequence[tuple[Joins, dict[str, Link]]]) -> dict[str, dict[str, Any]]:
    """From each first table, the routes that rows take, by their labels. Two uses of one part at its `fork`."""
    taken: dict[tuple[str, str], Counter[_Path]] = defaultdict(Counter)
    forks: dict[_Path, Counter[int]] = defaultdict(Counter)
    for joins, links in trees:
        earlier: dict[_Path, list[str]] = {}
        for name in filter(links.__contains__, named_in(joins.without(links))):
            path, tables = _path(name, links), ancestry(name, links)
            taken[path[0][0], path[-1][2]][path] += 1
            if earlier.setdefault(path, tables) != tables:
                forks[path][len(set(tables) & set(earlier[path]))] += 1
    routes: dict[str, dict[str, Any]] = defaultdict(dict)
    for (first, table), counts in sorted(taken.items()):
        for path in sorted(counts, key=lambda path: (-counts[path], path)):
            is_usual = counts[path] >= _USUAL * counts.total() and table != first
            labels = [(table, 0)] if is_usual else _labels(path, counts)
            for label, index in [(label, index) for label, index in labels if label not in routes[first]][:1]:
                fork = max(forks[path], key=forks[path].__getitem__, default=index)
                routes[first][label] = {"steps": [list(step) for step in path], "fork": fork}
    return dict(routes)


def _labels(path: _Path, counts: Counter[_Path]) -> list[tuple[str, int]]:
    """A label for each column on the path, with its step. The column that other paths use least comes first."""

    def shared(column: str) -> int:
        return sum(count for other, count in counts.items() if any(column in step[1::2] for step in other))

    columns = [(column, index) for index, step in enumerate(path) for column in step[1::2]]
    return [(f"{column}.{path[-1][2]}", index) for column, index in sorted(columns, key=lambda own: shared(own[0]))]


REWRITE = LeaveOutJoins
