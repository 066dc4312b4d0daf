"""Whether a call's arguments keep to the schema that a request has for them.

No one has checked that schema, so its parts may be anything, and a validator's patterns and references could hang.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from pointer_parser.runtime.schema.rules import Rule, limits_in

_TYPES: dict[str, Any] = {"string": str, "number": int | float, "integer": int, "boolean": bool, "array": list}
_TYPES |= {"object": dict, "null": type(None)}
_MOST_CHECKS = 10_000


def broken_arguments(arguments: Mapping[str, Any], parameters: Mapping[str, Any]) -> list[str]:
    """Those whose value has the wrong type, is in no enum, or is past a limit."""
    checker, properties = _Checker(parameters), as_kind(dict, parameters.get("properties"))
    return [key for key, value in arguments.items() if not checker.allows(properties.get(key), value)]


class _Checker:
    def __init__(self, root: Mapping[str, Any]) -> None:
        self._root, self._checks = root, 0

    def allows(self, schema: Any, value: Any) -> bool:
        """A value that cannot be checked is not allowed."""
        try:
            return self._allows(schema, value)
        except (RecursionError, TypeError, ValueError, ArithmeticError, re.error):
            return False

    def _allows(self, schema: Any, value: Any) -> bool:
        self._checks += 1
        if not isinstance(schema, dict) or self._checks > _MOST_CHECKS:
            return schema is not False and self._checks <= _MOST_CHECKS
        branches = as_kind(list, schema.get("anyOf") or schema.get("oneOf"))
        parts = [(own, value) for own in [self._referred(schema), *as_kind(list, schema.get("allOf"))]]
        parts += [(schema.get("items"), item) for item in as_kind(list, value)]
        parts += [(as_kind(dict, schema.get("properties")).get(key), own) for key, own in as_kind(dict, value).items()]
        return (
            _keeps_own_keywords(schema, value)
            and all(self._allows(*part) for part in parts)
            and (not branches or any(self._allows(branch, value) for branch in branches))
        )

    def _referred(self, schema: dict[str, Any]) -> Any:
        """Only a place in the same schema is followed."""
        reference, found = str(schema.get("$ref")), self._root
        for step in reference.split("/")[1:]:
            found = as_kind(dict, found).get(step)
        return found if reference.startswith("#/") else None


def _keeps_own_keywords(schema: dict[str, Any], value: Any) -> bool:
    if value is None and schema.get("nullable") is True:
        return True
    named = schema.get("type")
    kinds = [kind for kind in (named if isinstance(named, list) else [named]) if kind in _TYPES]
    listed = [schema["const"]] if "const" in schema else schema.get("enum", [value])
    if value not in listed or (kinds and not any(_is_of(kind, value) for kind in kinds)):
        return False
    if isinstance(value, list):
        return bool(schema.get("minItems", 0) <= len(value) <= schema.get("maxItems", len(value)))
    kind = next((kind for kind in ("string", "number") if _is_of(kind, value)), None)
    return not kind or Rule(kind, limits=limits_in(schema, kind)).broken_limit(value) is None


def _is_of(kind: str, value: Any) -> bool:
    if kind == "integer" and isinstance(value, float):
        return value.is_integer()
    return isinstance(value, _TYPES[kind]) and isinstance(value, bool) == (kind == "boolean")


def as_kind(kind: type, item: Any) -> Any:
    return item if isinstance(item, kind) else kind()
