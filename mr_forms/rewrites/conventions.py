"""How the training forms are written where the meaning leaves a choice, so that restored forms can follow them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations, product
from typing import Any

from mr_forms.rewrites.queries import queries_in
from mr_forms.rewrites.rewrite import Training
from mr_forms.rewrites.rules.variables import without_own_names
from mr_forms.rewrites.undoing.form_conjuncts import conjunctions
from mr_forms.rewrites.undoing.form_items import Items
from mr_forms.rewrites.undoing.form_queries import tables_in
from mr_forms.rewrites.undoing.form_structure import CLAUSES, Syntax
from mr_forms.rewrites.undoing.undo_conventions import (
    alias_tables,
    first_name,
    name_tables,
    number_variables,
    sort_conjuncts,
)

NUMBERING = "number variables"

_SAMPLE = 1000
_NEARLY_ALL = 0.97
_LEAST_FORMS = 5


def learn_conventions(training: Training, names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """The last steps of the way back, with their data."""
    syntax, forms = training.syntax, [row.items for row in training.rows[:_SAMPLE]]
    conventions: dict[str, dict[str, Any] | None] = {}
    if len(forms) >= _LEAST_FORMS and set(names) - {"values", "variables"}:
        conventions["sort conjuncts"] = _sorting(forms, syntax)
    if len(forms) >= _LEAST_FORMS and set(names) - {"values"}:
        if syntax.structure.family == CLAUSES:
            if {"joins", "variables"} & set(names):
                conventions["alias tables"] = _aliasing(forms, syntax)
                conventions["name tables"] = None if conventions["alias tables"] else _naming(forms, syntax)
        # Conjuncts that are sorted by their text come back in their places only under their own variables.
        elif syntax.structure.variable and not conventions.get("sort conjuncts"):
            conventions[NUMBERING] = {} if _share_kept(number_variables, {}, forms, syntax) >= _NEARLY_ALL else None
    return {name: data for name, data in conventions.items() if data is not None}


def _share_kept(step: Callable[..., Items], data: dict[str, Any], forms: Sequence[Items], syntax: Syntax) -> float:
    return sum(step(items, data, syntax) == items for items in forms) / len(forms)


def ranks_from(sequences: Iterable[Sequence[str]]) -> dict[str, int]:
    """One order for all names, in which those that most sequences put first come first."""
    before: Counter[tuple[str, str]] = Counter()
    for sequence, times in Counter(map(tuple, sequences)).items():
        for pair in combinations(dict.fromkeys(sequence), 2):
            before[pair] += times
    # For each name, those that still have to be placed ahead of it, with the margin by which they are.
    ahead: dict[str, dict[str, int]] = {name: {} for name in sorted({name for pair in before for name in pair})}
    for (first, second), times in before.items():
        if times > before[second, first]:
            ahead[second][first] = times - before[second, first]
    pressure = {name: sum(margins.values()) for name, margins in ahead.items()}
    ranks: dict[str, int] = {}
    while pressure:
        name = min(pressure, key=pressure.__getitem__)
        ranks[name] = len(ranks)
        del pressure[name]
        for other in pressure:
            pressure[other] -= ahead[other].get(name, 0)
    return ranks


def _sorting(forms: Sequence[Items], syntax: Syntax) -> dict[str, Any] | None:
    lists = {items: [parts for parts, _ in conjunctions(items, syntax) if len(parts) > 1] for items in forms}
    telling = [items for items in forms if lists[items]]
    if len(telling) < _LEAST_FORMS:
        return None
    if _share_kept(sort_conjuncts, {"ranks": {}}, telling, syntax) >= _NEARLY_ALL:
        return {"ranks": {}}
    if syntax.structure.variable or syntax.structure.family == CLAUSES:  # a first name would not tell conjuncts apart
        return None
    data = {"ranks": ranks_from([*map(first_name, parts)] for items in telling for parts in lists[items])}
    return data if data["ranks"] and _share_kept(sort_conjuncts, data, telling, syntax) >= _NEARLY_ALL else None


def _aliasing(forms: Sequence[Items], syntax: Syntax) -> dict[str, Any] | None:
    tables = [table for items in forms for query in queries_in(items) for table in tables_in(query.tables)]
    styles: Counter[tuple[str, str, bool]] = Counter()
    for table in (named := [table for table in tables if isinstance(table.source, str)]):
        if numbered := re.fullmatch(r"(\w*?\D)\d+", table.alias):
            stem, source, has_as = numbered[1], str(table.source), table.end - table.start == 3
            styles[("", stem[len(source) :], has_as) if stem.startswith(source) else (stem, "", has_as)] += 1
    if not styles or max(styles.values()) < _NEARLY_ALL * len(named):
        return None
    style = dict(zip(("prefix", "infix", "as"), max(styles, key=styles.__getitem__), strict=True))
    choices = [style | {"first": first, "per_query": own} for first, own in product((0, 1), (False, True))]
    return max(choices, key=lambda data: _share_kept(alias_tables, data, forms[:200], syntax))


def _naming(forms: Sequence[Items], syntax: Syntax) -> dict[str, Any] | None:
    """Each table's commonest alias, as in `trip t`, if more forms come back as they were written with it."""
    written: dict[str, Counter[Items]] = defaultdict(Counter)
    for query in (query for items in forms for query in queries_in(items)):
        for table in tables_in(query.tables):
            if table.alias and isinstance(table.source, str):
                written[table.source.lower()][query.tables[table.start + 1 : table.end]] += 1
    aliases = {table: list(counts.most_common(1)[0][0]) for table, counts in sorted(written.items())}
    pairs = [(without_own_names(items, syntax), items) for items in forms[:200]]
    choices = [{"aliases": own, "when_alone": alone} for own, alone in [({}, False), (aliases, False), (aliases, True)]]
    best = max(choices, key=lambda data: sum(name_tables(bare, data, syntax) == items for bare, items in pairs))
    return best if best["aliases"] else None
