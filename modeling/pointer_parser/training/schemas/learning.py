"""A schema's part in learning a JSON task."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

from pointer_parser.runtime.actions.rendering import Action
from pointer_parser.runtime.actions.tree_state import FINISH, POINTER, START, STYLE, edges
from pointer_parser.runtime.schema.atoms import atoms_of_symbol, symbols_for
from pointer_parser.runtime.schema.calls import tools_of
from pointer_parser.runtime.schema.rules import COPY_MARK, Rule, Schema, literal_of, read_json
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import Task
from pointer_parser.runtime.text.words import Words
from pointer_parser.training.schemas.inferring import inferred_schema
from pointer_parser.training.schemas.literals import with_literals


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
    """What earlier rows showed in a tool's argument still holds under a new schema."""
    shown: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for tool, rule in _arguments(stored):
        shown[tool, rule.slot].update(rule.literals)
    schema = deepcopy(given)
    for tool, rule in _arguments(schema):
        rule.literals = sorted(shown[tool, rule.slot].union(rule.literals))
    return schema


def _arguments(schema: Schema) -> Iterator[tuple[str, Rule]]:
    """Each string or number, with the name of the call that holds it, if there is one."""
    waiting = [("", index) for index in schema.root]
    seen = set(waiting)
    while waiting:
        tool, index = waiting.pop()
        rule = schema.rules[index]
        if rule.is_free:
            yield tool, rule
        tool = " ".join(tools_of(rule, schema)) or tool
        inside = {(tool, own) for choice in rule.choices for own in choice}
        waiting += inside - seen
        seen |= inside


def with_number_slots(task: Task) -> Task:
    """A number may be said in words, under each name that holds numbers and never a copied string."""
    kinds: dict[str, set[str]] = {}
    for rule in task.schema.rules if task.schema else []:
        if any(COPY_MARK in literal for literal in rule.literals):
            kinds.setdefault(Symbol(literal_of(rule.slot)).slot_after(""), set()).add(rule.kind)
    numeric = {slot for slot, own in kinds.items() if "string" not in own}
    return replace(task, digit_slots=task.digit_slots | numeric)


def guided_by_schema(task: Task, rows: Iterable[tuple[str, Sequence[Action]]]) -> Task:
    """The task, able to write all that its schema allows, though the rows show only some of it."""
    assert task.schema
    schema = with_literals(task.schema, rows)
    written = set(map(atoms_of_symbol, task.symbols))
    symbols = (*task.symbols, *(symbol for symbol in symbols_for(schema) if atoms_of_symbol(symbol) not in written))
    firsts, lasts = zip(*map(edges, symbols), strict=True)
    follows = {last + first for last in {*lasts, START, POINTER, STYLE} for first in {*firsts, POINTER, FINISH}}
    task = replace(task, schema=schema, symbols=symbols, follows=task.follows | follows)
    return with_number_slots(task)
