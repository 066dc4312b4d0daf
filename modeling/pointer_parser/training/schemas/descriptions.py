"""What a schema says of its tools and arguments in words. Only training reads it: a parser does not store it."""

from __future__ import annotations

from collections import deque
from typing import Any, NamedTuple

from pointer_parser.runtime.schema.calls import tools_of
from pointer_parser.runtime.schema.rules import Choice, Schema, read_json
from pointer_parser.training.schemas.reading import GivenSchema


class Description(NamedTuple):
    # Empty if the schema gives none.
    text: str
    # The values of an argument's enums, or of its items'. Booleans and null are left out.
    values: tuple[Any, ...] = ()


def descriptions(given: GivenSchema) -> dict[str | tuple[str, str], Description]:
    """By a tool's name, and by a pair of a tool's name and an argument's.

    A key inside an argument counts as an argument too. Where the schema has no calls, the tool's name is "".
    A tool in a namespace stands under each name that rows may call it by.
    """
    found: dict[str | tuple[str, str], Description] = {}
    rules = given.schema.rules
    waiting = deque(("", index) for index in given.schema.root)
    for tool in given.tools.values():
        for name in tool.spellings:
            found.setdefault(name, Description(tool.description))
            waiting += [(name, index) for index in tool.arguments]
    seen = set(waiting)
    while waiting:
        outer, index = waiting.popleft()
        rule, called = rules[index], tools_of(rules[index], given.schema)
        for name in called:
            found.setdefault(name, Description(given.texts.get((index, None), "") if len(called) == 1 else ""))
        for name in called or [outer]:
            for key, choice in rule.properties.items():
                if not (called and key in (rule.forced[0], rule.holder)):
                    own = Description(given.texts.get((index, key), ""), _enum_values(choice, given.schema))
                    found[name, key] = _merged(found.get((name, key)), own)
            inside = [(name, inner) for choice in rule.choices for inner in choice if (name, inner) not in seen]
            waiting += inside
            seen.update(inside)
    return found


def _enum_values(choice: Choice, schema: Schema) -> tuple[Any, ...]:
    items = [index for outer in choice for index in schema.rules[outer].items]
    enums = [schema.rules[index] for index in choice + items if schema.rules[index].kind == "enum"]
    values = (read_json(literal) for rule in enums for literal in rule.literals)
    return tuple(dict.fromkeys(value for value in values if not isinstance(value, bool | None)))


def _merged(earlier: Description | None, later: Description) -> Description:
    """The alternatives of a union may each have the key."""
    if earlier is None:
        return later
    return Description(earlier.text or later.text, tuple(dict.fromkeys(earlier.values + later.values)))
