"""How the rows spell each slot's values: as which constants, and with which marks around a copy."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import groupby

from pointer_parser.actions import Action
from pointer_parser.json_atoms import standard, tokens_of, value_indices
from pointer_parser.json_matching import Match, match_form
from pointer_parser.json_schema import HOLE, Schema, spelling_of
from pointer_parser.task import Symbol
from pointer_parser.training.schemas.pooling import pool_overlapping


def with_spellings(schema: Schema, rows: Iterable[tuple[str, Sequence[Action]]]) -> Schema:
    """The schema, with what these forms and their unshortened actions show."""
    schema = deepcopy(schema)
    shown: dict[int, set[str]] = {id(rule): set(rule.spellings) for rule in schema.rules}
    for form, actions in rows:
        if isinstance(found := match_form(schema, form), Match):
            for leaf, spelling in zip(found.leaves, _spellings(actions), strict=True):
                if leaf.rule.is_free:
                    shown[id(leaf.rule)].add(spelling)
            for rule, key in found.other_keys:
                shown[id(rule)].add(spelling_of(key))
    # The `room` of one tool may be any that another's has shown, if the two have a value in common or both copy.
    free = [rule for rule in schema.rules if rule.is_free]
    pools = pool_overlapping([[(rule.slot, spelling) for spelling in shown[id(rule)]] for rule in free])
    for rule, pool in zip(free, pools, strict=True):
        shown[id(rule)] = {spelling for _, spelling in pool}
    for rule in schema.rules:
        rule.spellings += sorted(shown[id(rule)] - set(rule.spellings))
    return schema


def _spellings(actions: Sequence[Action]) -> list[str]:
    text = ""
    for is_symbol, run in groupby(actions, lambda action: isinstance(action, Symbol)):
        text += "".join(symbol.text for symbol in run if isinstance(symbol, Symbol)) if is_symbol else HOLE
    tokens = tokens_of(text)
    return [standard(tokens[index]) for index in value_indices(tokens)]
