"""A parse's value as tool calls, however the task's rows write one."""

from __future__ import annotations

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, NamedTuple

from mrkit.serving.chat.limits import as_kind, broken_arguments
from pointer_parser.runtime.schema.calls import tools_of
from pointer_parser.runtime.schema.matching import JsonPath, Match, dotted, match
from pointer_parser.runtime.schema.rules import Choice, Rule, Schema


class Call(NamedTuple):
    name: str
    arguments: dict[str, Any]


class Completed(NamedTuple):
    value: Any
    calls: list[Call]
    # The required arguments that have no value still.
    missing: list[str]
    # Those whose value the request's own schema does not allow.
    not_allowed: list[str]


def complete(value: Any, schema: Schema | None, parameters: Mapping[str, Mapping[str, Any]]) -> Completed:
    """The calls of a well-formed parse, held to the task's schema and to the `parameters` that a request has for them.

    In OpenAI's strict mode, every argument is required, and an optional one takes null or has a default.
    It is given that here, and is not missing.
    """
    if schema is None:
        return Completed(value, [], [], [])
    value = deepcopy(value)
    for rule, item in _matched(schema, value).objects:
        item |= {key: None for key in rule.required if key not in item and _is_nullable(rule.properties[key], schema)}
    found = _matched(schema, value)
    calls = [_call(rule, item) for rule, item in found.objects if tools_of(rule, schema)]
    missing: dict[JsonPath, None] = dict.fromkeys(found.missing)
    not_allowed: list[str] = []
    for position, (name, arguments) in enumerate(calls):
        given = {key: own for key, own in arguments.items() if own is not None}
        not_allowed += broken_arguments(given, parameters.get(name, {}))
        for key, own in _required(parameters.get(name, {})).items():
            place = (position, key) if len(calls) > 1 else (key,)
            if key not in arguments and ("default" in own or _takes_null(own)):
                arguments[key] = own.get("default")
                missing.pop(place, None)
            elif key not in arguments:
                missing[place] = None
    return Completed(value, calls, list(map(dotted, missing)), not_allowed)


def _matched(schema: Schema, value: Any) -> Match:
    found = match(schema, value)
    assert isinstance(found, Match)
    return found


def _call(rule: Rule, item: dict[str, Any]) -> Call:
    name_key = rule.forced[0]
    name = name_key if name_key == rule.holder else str(item[name_key])
    if not rule.holder:
        return Call(name, {key: member for key, member in item.items() if key != name_key})
    held = item.get(rule.holder, {})
    return Call(name, dict(held) if isinstance(held, dict) else {rule.holder: held})


def _is_nullable(choice: Choice, schema: Schema) -> bool:
    """An argument that has no type takes null too, but is not optional for that."""
    rules = [schema.rules[index] for index in choice]
    is_untyped = {rule.kind for rule in rules} >= {"object", "array", "string", "number"}
    return not is_untyped and any(rule.takes(None) for rule in rules)


def _required(parameters: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """Each required argument's schema. No one has checked a request's, so its parts may be anything."""
    properties = as_kind(dict, parameters.get("properties"))
    return {
        key: as_kind(dict, properties.get(key))
        for key in as_kind(list, parameters.get("required"))
        if isinstance(key, str)
    }


def _takes_null(schema: Mapping[str, Any]) -> bool:
    types = [as_kind(dict, own).get("type") for own in [schema, *as_kind(list, schema.get("anyOf"))]]
    return any(kind == "null" or "null" in as_kind(list, kind) for kind in types)
