"""The tools that a schema's forms call."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from pointer_parser.runtime.schema.rules import Rule, Schema, literal_of, read_json


def tools_of(rule: Rule, schema: Schema) -> list[str]:
    """The tools that an object of this rule may call. None, if it is no call."""
    if rule.holder is None or not rule.forced:
        return []
    key = rule.forced[0]
    if key == rule.holder:
        return [key]
    return [str(read_json(literal)) for index in rule.properties[key] for literal in schema.rules[index].literals]


def tool_names(schema: Schema | None) -> list[str]:
    if schema is None:
        return []
    return list(dict.fromkeys(name for rule in schema.rules for name in tools_of(rule, schema)))


def only_tools(schema: Schema, wanted: Collection[str]) -> Schema:
    """The schema, in which no other tool's name can be written."""
    narrowed = replace(schema, rules=list(schema.rules))
    for index, rule in enumerate(schema.rules):
        names = tools_of(rule, schema)
        kept = [literal_of(name) for name in names if name in wanted]
        if len(kept) < len(names):
            choice = [narrowed.add(Rule("enum", literals=kept))]
            narrowed.rules[index] = replace(rule, properties=rule.properties | {rule.forced[0]: choice})
    return narrowed
