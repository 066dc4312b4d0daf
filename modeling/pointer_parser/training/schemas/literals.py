"""How the rows spell each slot's values: as which constants, and with which marks around a copy."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import groupby

from pointer_parser.runtime.actions.rendering import Action
from pointer_parser.runtime.schema.atoms import standard, tokens_of, value_indices
from pointer_parser.runtime.schema.matching import Match, match_form
from pointer_parser.runtime.schema.rules import COPY_MARK, Schema, literal_of
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.training.schemas.pooling import pool_overlapping


def with_literals(schema: Schema, rows: Iterable[tuple[str, Sequence[Action]]]) -> Schema:
    """The schema, with what these forms and their unshortened actions show."""
    schema = deepcopy(schema)
    shown: dict[int, set[str]] = {id(rule): set(rule.literals) for rule in schema.rules}
    for form, actions in rows:
        if isinstance(found := match_form(schema, form), Match):
            for leaf, literal in zip(found.leaves, _literals(actions), strict=True):
                if leaf.rule.is_free:
                    shown[id(leaf.rule)].add(literal)
            for rule, key in found.other_keys:
                shown[id(rule)].add(literal_of(key))
    # One tool's `room` copies as another's does, if the two have a value in common or both copy. It keeps to its own
    # constants, since an account or an amount that suits one tool may do harm in another.
    free = [rule for rule in schema.rules if rule.is_free]
    pools = pool_overlapping([[(rule.slot, literal) for literal in shown[id(rule)]] for rule in free])
    for rule, pool in zip(free, pools, strict=True):
        shown[id(rule)] |= {literal for _, literal in pool if COPY_MARK in literal}
    for rule in schema.rules:
        rule.literals += sorted(shown[id(rule)] - set(rule.literals))
    return schema


def _literals(actions: Sequence[Action]) -> list[str]:
    text = ""
    for is_symbol, run in groupby(actions, lambda action: isinstance(action, Symbol)):
        text += "".join(symbol.text for symbol in run if isinstance(symbol, Symbol)) if is_symbol else COPY_MARK
    tokens = tokens_of(text)
    return [standard(tokens[index]) for index in value_indices(tokens)]
