"""A schema's part in learning a JSON task."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

from pointer_parser.actions import Action
from pointer_parser.copying import Words
from pointer_parser.json_atoms import atoms_of_symbol, symbols_for
from pointer_parser.json_schema import HOLE, Schema, read_json, spelling_of
from pointer_parser.task import Symbol, Task
from pointer_parser.training.schemas.inferring import inferred_schema
from pointer_parser.training.schemas.spellings import with_spellings
from pointer_parser.tree_state import FINISH, POINTER, START, STYLE, edges


def choose_schema(given: Schema | None, examples: Sequence[tuple[Words, str]], known: Task | None) -> Schema | None:
    """A known task without one stays so, as nothing is known of what its earlier rows did."""
    stored = known.schema if known else None
    if given:
        return _with_constants_of(stored, given) if stored else given
    if known and (stored is None or stored.is_given):
        return stored
    values = []
    for words, form in examples:
        with suppress(ValueError):
            values.append((words.text, read_json(form)))
    return inferred_schema(values, stored)


def _with_constants_of(stored: Schema, given: Schema) -> Schema:
    """What earlier rows showed in a slot still holds under a new schema."""
    shown: dict[str, set[str]] = {}
    for rule in stored.rules:
        if rule.is_free:
            shown.setdefault(rule.slot, set()).update(rule.spellings)
    schema = deepcopy(given)
    for rule in schema.rules:
        if rule.is_free:
            rule.spellings = sorted(shown.get(rule.slot, set()).union(rule.spellings))
    return schema


def with_number_slots(task: Task) -> Task:
    """A number may be said in words, under each name that holds numbers and never a copied string."""
    kinds: dict[str, set[str]] = {}
    for rule in task.schema.rules if task.schema else []:
        if any(HOLE in spelling for spelling in rule.spellings):
            kinds.setdefault(Symbol(spelling_of(rule.slot)).slot_after(""), set()).add(rule.kind)
    numeric = {slot for slot, own in kinds.items() if "string" not in own}
    return replace(task, digit_slots=task.digit_slots | numeric)


class Seams:
    """Where symbols must not fuse: the parser must be able to stop before any argument, even one that no row lacks."""

    def __init__(self, schema: Schema) -> None:
        self._optional = {
            spelling_of(key) for rule in schema.rules for key in rule.properties if key not in rule.forced
        }

    def __call__(self, left: Symbol, right: Symbol) -> bool:
        first = atoms_of_symbol(right)[0]
        return first == "," or (first in self._optional and atoms_of_symbol(left) != (",",))


def guided_by_schema(task: Task, rows: Iterable[tuple[str, Sequence[Action]]]) -> Task:
    """The task, able to write all that its schema allows, though the rows show only some of it."""
    assert task.schema
    schema = with_spellings(task.schema, rows)
    written = set(map(atoms_of_symbol, task.symbols))
    symbols = (*task.symbols, *(symbol for symbol in symbols_for(schema) if atoms_of_symbol(symbol) not in written))
    firsts, lasts = zip(*map(edges, symbols), strict=True)
    follows = {last + first for last in {*lasts, START, POINTER, STYLE} for first in {*firsts, POINTER, FINISH}}
    # Were all words to be copied, no copy could be checked.
    copying = {**task.copying, "all": False} if task.copying else {}
    task = replace(task, schema=schema, symbols=symbols, follows=task.follows | follows, copying=copying, syntax={})
    return with_number_slots(task)
