"""JSON Schema's keywords: which are enforced, which are refused, and how references and alternatives unfold."""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match

from mr_forms.errors import shorten
from pointer_parser.runtime.schema.matching import JsonPath, dotted
from pointer_parser.runtime.schema.rules import NUMBER_LIMITS, STRING_LIMITS
from pointer_parser.training.schemas.dialects import as_draft_2020

MAX_ALTERNATIVES = 1000

_PLAIN = {
    *("type", "nullable", "enum", "const", "format", "properties", "additionalProperties", "required"),
    *("propertyNames", "items", "prefixItems", "minItems", "maxItems", "uniqueItems", *STRING_LIMITS, *NUMBER_LIMITS),
}
ENFORCED = {*_PLAIN, "$ref", "allOf", "anyOf", "oneOf"}
_REFUSED = {
    *("not", "if", "then", "else", "dependencies", "dependentRequired", "dependentSchemas"),
    *("patternProperties", "minProperties", "maxProperties", "unevaluatedProperties"),
    *("contains", "minContains", "maxContains", "unevaluatedItems"),
    *("$dynamicRef", "$recursiveRef"),
}
# Generators write these, and they forbid nothing.
_IDLE = [("minProperties", 0)]


class SchemaFault(Exception):
    def __init__(self, place: str, reason: str) -> None:
        self.place, self.reason = place, reason


class Located(NamedTuple):
    """A part of the schema file, and where it is."""

    item: Any
    path: JsonPath = ()

    def at(self, step: str | int) -> Located:
        return Located(self.item[step], (*self.path, step))

    def children(self) -> Iterator[Located]:
        return map(self.at, self.item if isinstance(self.item, dict) else range(len(self.item)))

    def fault(self, reason: str) -> SchemaFault:
        return SchemaFault(dotted(self.path), reason)


class Alternative(NamedTuple):
    """Schemas that all hold at once, and whose `$ref`, `allOf`, `anyOf` and `oneOf` are dealt with."""

    parts: tuple[Located, ...] = ()
    # The branch that it took of each `oneOf`.
    branches: tuple[JsonPath, ...] = ()

    def settings(self, keyword: str) -> list[Located]:
        return [part.at(keyword) for part in self.parts if keyword in part.item]


class Unfolder:
    """For one schema, which its `$ref`s are relative to."""

    def __init__(self, root: Located) -> None:
        if isinstance(root.item, dict) and "draft-03" in str(root.item.get("$schema")):
            raise root.at("$schema").fault("draft 3 is not read. Write the schema in draft 4 or later.")
        self._known: dict[JsonPath, list[Alternative]] = {}
        self._open: set[JsonPath] = set()
        self.root = _checked(root)

    def all_of(self, schemas: list[Located]) -> list[Alternative]:
        """The ways of meeting all these schemas."""
        ways = [Alternative()]
        for schema in schemas:
            ways = _both(ways, self._alternatives(schema), schema)
        return ways

    def _alternatives(self, schema: Located) -> list[Alternative]:
        if isinstance(schema.item, bool):
            return [Alternative()] if schema.item else []
        if schema.path in self._open:
            raise schema.fault("its $ref leads back to itself.")
        if schema.path not in self._known:
            self._open.add(schema.path)
            self._known[schema.path] = self._unfold(schema)
            self._open.remove(schema.path)
        return self._known[schema.path]

    def _unfold(self, schema: Located) -> list[Alternative]:
        item = schema.item
        # zod's `never`, and the `undefined` of an optional value.
        if item.get("not") == {}:
            return []
        _check_keywords(schema)
        ways = [Alternative((schema,) if item.keys() & _PLAIN else ())]
        if "$ref" in item:
            ways = _both(ways, self._alternatives(self._target(schema.at("$ref"))), schema)
        if "allOf" in item:
            ways = _both(ways, self.all_of(list(schema.at("allOf").children())), schema)
        for keyword in sorted(item.keys() & {"anyOf", "oneOf"}):
            either = [
                way._replace(branches=(*way.branches, branch.path)) if keyword == "oneOf" else way
                for branch in schema.at(keyword).children()
                for way in self._alternatives(branch)
            ]
            ways = _both(_both(ways, either, schema), [_tagged(schema)], schema)
        if item.get("nullable") is True:
            ways = [*ways, Alternative((Located({"type": "null"}, (*schema.path, "nullable")),))]
        return ways

    def _target(self, reference: Located) -> Located:
        address = str(reference.item)
        if address != "#" and not address.startswith("#/"):
            raise reference.fault(
                f"'{shorten(address, 100)}' is not followed. Put that schema under $defs, and refer to #/$defs/NAME."
            )
        target = self.root
        try:
            for step in unquote(address).split("/")[1:]:
                key = step.replace("~1", "/").replace("~0", "~")
                target = target.at(int(key) if isinstance(target.item, list) else key)
        except (LookupError, TypeError, ValueError):
            raise reference.fault(f"there is no '{shorten(address, 100)}' in this schema.") from None
        # It may stand under a key that the first check passed over.
        return target if target.path in self._known or target.path in self._open else _checked(target)


def _checked(schema: Located) -> Located:
    """In today's draft."""
    schema = schema._replace(item=as_draft_2020(schema.item))
    try:
        Draft202012Validator.check_schema(schema.item)
    except SchemaError as error:
        cause = best_match(error.context) or error
        place = Located(None, (*schema.path, *cause.absolute_path))
        raise place.fault(f"not valid JSON Schema: {shorten(cause.message, 200)}.") from None
    return schema


def _tagged(union: Located) -> Alternative:
    """A discriminated union needs its tag, even where each of its models has a default for it."""
    discriminator = union.item.get("discriminator")
    tag = discriminator.get("propertyName") if isinstance(discriminator, dict) else None
    return Alternative((Located({"required": [tag]}, (*union.path, "discriminator")),) if isinstance(tag, str) else ())


def _both(left: list[Alternative], right: list[Alternative], schema: Located) -> list[Alternative]:
    if len(left) * len(right) > MAX_ALTERNATIVES:
        raise schema.fault(f"it has more alternatives than the limit of {MAX_ALTERNATIVES:,}.")
    return [
        Alternative(
            tuple({part.path: part for part in one.parts + other.parts}.values()),
            tuple(dict.fromkeys(one.branches + other.branches)),
        )
        for one in left
        for other in right
    ]


def _check_keywords(schema: Located) -> None:
    for keyword, setting in schema.item.items():
        if keyword in _REFUSED and (keyword, setting) not in _IDLE:
            raise schema.at(keyword).fault(f"{keyword} cannot be enforced. Remove it, or say the same with anyOf.")
        if keyword not in ENFORCED and (meant := _misspelt(keyword)):
            raise schema.at(keyword).fault(f"there is no such keyword. Did you mean '{meant}'?")


@lru_cache(maxsize=1024)
def _misspelt(keyword: str) -> str | None:
    """Unknown keywords are annotations, but one that nearly spells a limit was meant as that limit."""
    if keyword.startswith("x-"):
        return None
    return next(iter(difflib.get_close_matches(keyword[:40], ENFORCED, n=1, cutoff=0.85)), None)
