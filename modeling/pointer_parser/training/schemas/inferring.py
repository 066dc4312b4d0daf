"""The schema that a task's rows show: its names, each call's own arguments, and their types."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

from mr_forms.formalisms.json import NAME_KEYS, SLOT_HOLDERS, held_calls
from pointer_parser.runtime.schema.rules import Choice, Rule, Schema, literal_of
from pointer_parser.training.schemas.pooling import pool_overlapping

# These keys also hold a person's name or a thing's type. As a call's name, some utterances would not spell them.
_ALSO_ARGUMENTS, _UNSPELLED_SHARE = ("name", "type"), 0.2


def inferred_schema(examples: Sequence[tuple[str, Any]], known: Schema | None = None) -> Schema:
    """From pairs of an utterance and its form's value. A `known` schema is only widened."""
    schema = deepcopy(known) if known else Schema()
    earlier = {rule.forced[0] for rule in schema.rules if rule.holder is not None and rule.holder != rule.forced[0]}
    learner = _CallLearner(schema, earlier | _name_keys(examples))
    for _, item in examples:
        learner.add_outer(schema.root, item, "")
    _pool_calls(schema)
    return schema


class ShapeLearner:
    """Widens a schema until it takes each value that it is shown."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._by_origin = {rule.origin: index for index, rule in enumerate(schema.rules) if rule.origin}

    def rule(self, choice: Choice, new: Rule, *origin: str) -> Rule:
        """The rule of that origin, which is `new` the first time, as one of the choice."""
        new.origin = json.dumps([*origin, new.slot, new.kind], ensure_ascii=False)
        if new.origin not in self._by_origin:
            self._by_origin[new.origin] = self.schema.add(new)
        index = self._by_origin[new.origin]
        if index not in choice:
            choice.append(index)
        return self.schema.rules[index]

    def add(self, choice: Choice, item: Any, call: str, slot: str, lists: str = "") -> None:
        """Within one call, objects under the same key share a rule, so they may nest deeper than any row does."""
        if isinstance(item, dict):
            rule = self.rule(choice, Rule("object", slot), call)
            for key, member in item.items():
                self.add(rule.properties.setdefault(key, []), member, call, key)
        elif isinstance(item, list):
            rule = self.list_rule(choice, item, call + lists, slot)
            for element in item:
                self.add(rule.items, element, call, slot, lists + "[]")
        elif item is None or isinstance(item, bool):
            literals = ["null"] if item is None else ["true", "false"]
            self.rule(choice, Rule("enum", literals=literals), literals[0])
        else:
            self.rule(choice, Rule("string" if isinstance(item, str) else "number", slot), call)

    def list_rule(self, choice: Choice, items: list[Any], origin: str, slot: str) -> Rule:
        rule = self.rule(choice, Rule("array", slot, min_items=1), origin)
        rule.min_items = min(rule.min_items, len(items))
        return rule

    def envelope_rule(self, choice: Choice, item: dict[str, Any], slot: str, with_calls: list[str]) -> Rule:
        """An object around calls. It must have the keys that have always led to them."""
        rule = self.rule(choice, Rule("object", slot, forced=with_calls), "envelope")
        rule.forced = [key for key in rule.forced if key in item]
        return rule


class _CallLearner(ShapeLearner):
    def __init__(self, schema: Schema, name_keys: set[str]) -> None:
        super().__init__(schema)
        self._name_keys = name_keys

    def add_outer(self, choice: Choice, item: Any, slot: str) -> None:
        """A value that is not among a call's arguments."""
        if not any(map(self._is_call, _possible_calls(item))):
            self.add(choice, item, "", slot)
        elif isinstance(item, list):
            rule = self.list_rule(choice, item, "", slot)
            for element in item:
                self.add_outer(rule.items, element, slot)
        elif _may_be_call(item):
            self._add_call(choice, item)
        else:
            with_calls = [key for key in item if any(map(self._is_call, _possible_calls(item[key])))]
            rule = self.envelope_rule(choice, item, slot, with_calls)
            for key, member in item.items():
                self.add_outer(rule.properties.setdefault(key, []), member, key)

    def _is_call(self, item: dict[str, Any]) -> bool:
        return _name_key(item) in self._name_keys or _is_named_by_its_key(item)

    def _add_call(self, choice: Choice, item: dict[str, Any]) -> None:
        name_key = _name_key(item)
        holders = _holders(item) if name_key else list(item)
        call = f"{name_key}={item[name_key]}" if name_key else f"{holders[0]}:"
        forced = [name_key, *holders] if name_key else holders
        rule = self.rule(choice, Rule("object", forced=forced, holder=holders[0] if holders else ""), "call", call)
        rule.forced = [key for key in rule.forced if key in item]
        # The first call of a tool may have had no arguments.
        rule.holder = rule.holder or next(iter(holders), "")
        for key, member in item.items():
            inside = rule.properties.setdefault(key, [])
            if key == name_key:
                self.rule(inside, Rule("enum", literals=[literal_of(member)]), "name", call)
            else:
                self.add(inside, member, call, key)


def _holders(item: dict[str, Any]) -> list[str]:
    return [key for key in SLOT_HOLDERS if isinstance(item.get(key), dict | list)]


def _name_key(item: dict[str, Any]) -> str | None:
    """The key that may name the call: a usual one, or the only string beside its arguments."""
    strings = [key for key, member in item.items() if isinstance(member, str)]
    only = strings[0] if len(strings) == 1 and _holders(item) else None
    return next((key for key in NAME_KEYS if key in strings), only)


def _is_named_by_its_key(item: dict[str, Any]) -> bool:
    """As in `{"find": {"town": "Oslo"}}`."""
    if len(item) != 1:
        return False
    [(key, inside)] = item.items()
    if not isinstance(inside, dict) or key in SLOT_HOLDERS:
        return False
    return not (_name_key(inside) and (key in NAME_KEYS or _holders(inside)))


def _may_be_call(item: dict[str, Any]) -> bool:
    return held_calls(item) is None and (_name_key(item) is not None or _is_named_by_its_key(item))


def _possible_calls(item: Any) -> Iterator[dict[str, Any]]:
    if isinstance(item, list):
        for element in item:
            yield from _possible_calls(element)
    elif isinstance(item, dict) and _may_be_call(item):
        yield item
    elif isinstance(item, dict):
        held = held_calls(item)
        yield from _possible_calls([item[key] for key in item if key not in SLOT_HOLDERS or item[key] is held])


def _name_keys(examples: Sequence[tuple[str, Any]]) -> set[str]:
    """The keys under which the rows name their calls."""
    uses: dict[str, list[tuple[str, dict[str, Any]]]] = {}
    for utterance, item in examples:
        for call in _possible_calls(item):
            if key := _name_key(call):
                uses.setdefault(key, []).append((utterance, call))
    return {key for key, calls in uses.items() if _names_calls(key, calls)}


def _names_calls(key: str, calls: Sequence[tuple[str, dict[str, Any]]]) -> bool:
    with_holder = sum(bool(_holders(call)) for _, call in calls)
    if key in NAME_KEYS and 2 * with_holder >= len(calls):
        return True
    repeats = 2 * len({call[key] for _, call in calls}) <= len(calls)
    unspelled = sum(call[key].casefold() not in utterance.casefold() for utterance, call in calls)
    is_usual = key in NAME_KEYS and key not in _ALSO_ARGUMENTS
    return repeats and (is_usual or unspelled >= _UNSPELLED_SHARE * len(calls))


def _pool_calls(schema: Schema) -> None:
    """A tool that the rows only ever call alone may also stand in a list with others."""
    choices = [schema.root, *(choice for rule in schema.rules for choice in [rule.items, *rule.properties.values()])]
    calls = [[index for index in choice if schema.rules[index].holder is not None] for choice in choices]
    for choice, pooled in zip(choices, pool_overlapping(calls), strict=True):
        choice += sorted(pooled - set(choice))
