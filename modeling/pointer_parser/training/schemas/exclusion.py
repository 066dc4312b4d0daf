"""Whether no value can meet two choices, so that `oneOf` means no more than `anyOf`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from pointer_parser.runtime.schema.rules import Choice, Rule, read_json

# Objects that differ only further down than this count as alike.
_DEPTH = 3


def are_exclusive(rules: Sequence[Rule], one: Choice, other: Choice, depth: int = _DEPTH) -> bool:
    """False where it cannot be shown."""
    pairs = [(rules[left], rules[right]) for left, right in product(one, other)]
    return all(_excludes(rules, left, right, depth) or _excludes(rules, right, left, depth) for left, right in pairs)


def _excludes(rules: Sequence[Rule], rule: Rule, rival: Rule, depth: int) -> bool:
    if rule.kind == "enum":
        return not any(rival.takes(read_json(literal)) for literal in rule.literals)
    if rival.kind == "enum":
        return False
    if rule.kind == rival.kind == "object":
        choices = [(rule.properties[key], rival.properties.get(key, rival.others)) for key in rule.required]
        return depth > 0 and any(are_exclusive(rules, own, other, depth - 1) for own, other in choices)
    return rule.kind != rival.kind and {rule.kind, rival.kind} != {"number", "integer"}
