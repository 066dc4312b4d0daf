"""JSON Schema as older drafts, OpenAPI, Gemini and zod write it, as draft 2020-12.

Whatever is malformed stays as it is, to be refused with its place named.
"""

from __future__ import annotations

import re
from contextlib import suppress
from functools import cache
from typing import Any

import regex

from pointer_parser.runtime.schema.rules import read_json
from pointer_parser.training.schemas.type_names import named_type

_Schema = dict[str, Any]

# The keywords that hold a schema or a list of them, and those that hold schemas by name.
_HOLDERS = ("items", "prefixItems", "additionalProperties", "propertyNames", "allOf", "anyOf", "oneOf")
_TABLES = ("properties", "$defs", "definitions")
_COUNTS = ("minItems", "maxItems", "minLength", "maxLength")
# As Google's libraries spell them.
_SPELLINGS = {"ref": "$ref"} | {
    re.sub("([A-Z])", r"_\1", keyword).lower(): keyword
    for keyword in (*_COUNTS, "minProperties", "maxProperties", "additionalProperties", "anyOf")
}
# Drafts disagree on the shape of these, and they limit nothing.
_NOTES = ("$id", "examples")


def as_draft_2020(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(as_draft_2020, schema))
    if not isinstance(schema, dict):
        return schema
    # A library's dump has null for each keyword that is not set.
    given = {key: setting for key, setting in schema.items() if setting is not None or key in ("const", "default")}
    schema = {_SPELLINGS.get(key, key): setting for key, setting in given.items() if key not in _NOTES}
    for rewrite in (_numbers_in_strings, _type_name, _exclusive_bounds, _tuple, _record, _required_flags, _nothing):
        rewrite(schema)
    if isinstance(schema.get("pattern"), str):
        schema["pattern"] = _python_pattern(schema["pattern"])
    for keyword in schema.keys() & _HOLDERS:
        schema[keyword] = as_draft_2020(schema[keyword])
    for keyword in schema.keys() & _TABLES:
        if isinstance(schema[keyword], dict):
            schema[keyword] = {name: as_draft_2020(own) for name, own in schema[keyword].items()}
    return schema


def _numbers_in_strings(schema: _Schema) -> None:
    """Gemini quotes its counts, and the values of every enum."""
    with suppress(ValueError, TypeError):
        schema |= {key: int(schema[key]) for key in _COUNTS if isinstance(schema.get(key), str)}
    is_gemini = schema.get("type") in ("INTEGER", "NUMBER") or schema.get("format") == "enum"
    if is_gemini and str(schema.get("type")).lower() in ("integer", "number") and isinstance(schema.get("enum"), list):
        with suppress(ValueError):
            schema["enum"] = [read_json(item) if isinstance(item, str) else item for item in schema["enum"]]


def _type_name(schema: _Schema) -> None:
    if isinstance(schema.get("type"), str) and (named := named_type(schema["type"])) is not None:
        del schema["type"]
        schema |= named | schema


def _exclusive_bounds(schema: _Schema) -> None:
    """In draft 4 and OpenAPI, `exclusiveMinimum` is a flag on `minimum`."""
    for bound, flag in [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")]:
        if schema.get(flag) is False:
            del schema[flag]
        elif schema.get(flag) is True and bound in schema:
            schema[flag] = schema.pop(bound)


def _tuple(schema: _Schema) -> None:
    """Before 2020, a tuple's places were a list under `items`."""
    rest = schema.pop("additionalItems", True)
    if isinstance(schema.get("items"), list):
        schema["prefixItems"], schema["items"] = schema["items"], rest
    if schema.get("prefixItems") == []:
        del schema["prefixItems"]
    if isinstance(schema.get("$ref"), str):
        moved = re.sub(r"/items(?=/\d+(/|$))", "/prefixItems", schema["$ref"])
        schema["$ref"] = re.sub(r"(?<!/properties)/additionalItems(?=/|$)", "/items", moved)


def _record(schema: _Schema) -> None:
    """A dict whose keys all follow one pattern, as pydantic and TypeBox write it."""
    patterns = schema.get("patternProperties")
    has_other_keys = schema.get("properties") or schema.get("additionalProperties") or "propertyNames" in schema
    if isinstance(patterns, dict) and len(patterns) == 1 and not has_other_keys:
        [(pattern, values)] = schema.pop("patternProperties").items()
        schema |= {"propertyNames": {"pattern": pattern}, "additionalProperties": values}


def _required_flags(schema: _Schema) -> None:
    """`"required": true` on a property itself."""
    if isinstance(schema.get("required"), bool):
        del schema["required"]
    properties, required = schema.get("properties"), schema.get("required", [])
    if isinstance(properties, dict) and isinstance(required, list):
        flagged = [key for key, own in properties.items() if isinstance(own, dict) and own.get("required") is True]
        if flagged:
            schema["required"] = required + [key for key in flagged if key not in required]


def _nothing(schema: _Schema) -> None:
    """How zod writes `undefined` for OpenAI, and `null` for OpenAPI."""
    if schema.get("not") in (True, {"$ref": "#/definitions/OpenAiAnyType"}):
        schema["not"] = {}
    if schema.get("nullable") is True and schema.get("enum") == [None]:
        schema["type"] = "null"


def _python_pattern(pattern: str) -> str:
    r"""JavaScript and Rust write a named group as `(?<name>`, and have Unicode properties such as `\p{L}`."""
    parts, is_in_class = [], False
    for part in re.findall(r"\\[pP]\{[\w= -]+\}|\\k<\w+>|\\.|\(\?<(?![=!])|.", pattern, re.DOTALL):
        is_in_class = part == "[" or (is_in_class and part != "]")
        if part.startswith(("\\p{", "\\P{")) and (ranges := _ranges(part)):
            part = ranges if is_in_class else f"[{ranges}]"
        elif part.startswith("\\k<"):
            part = f"(?P={part[3:-1]})"
        elif part == "(?<" and not is_in_class:
            part = "(?P<"
        parts.append(part)
    return "".join(parts)


@cache
def _ranges(unicode_property: str) -> str:
    """Its characters, as the inside of a class. Empty if there is no such property."""
    try:
        runs = regex.finditer(f"{unicode_property}+", "".join(map(chr, range(0x110000))))
    except regex.error:
        return ""
    return "".join(f"\\U{run.start():08x}-\\U{run.end() - 1:08x}" for run in runs)
