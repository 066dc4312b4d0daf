"""JSON Schema to rules."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterator
from itertools import combinations, product
from typing import Any

from mr_forms.errors import shorten
from mr_forms.formalisms.json import NAME_KEYS, SLOT_HOLDERS
from pointer_parser.runtime.schema.rules import (
    COPY_MARK,
    Choice,
    Rule,
    Schema,
    limits_in,
    literal_of,
    read_json,
)
from pointer_parser.training.schemas.exclusion import are_exclusive
from pointer_parser.training.schemas.keywords import Alternative, Located, Unfolder

MAX_RULES = 50_000

_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_CONSTANTS: dict[str, list[Any]] = {"boolean": [True, False], "null": [None]}
_RANGES = [("minLength", "maxLength"), ("minimum", "maximum"), ("minItems", "maxItems")]

# Each alternative of a schema, and its rules.
_Union = list[tuple[Alternative, Choice]]
# Descriptions, by an object's rule and one of its keys, or None for the object itself.
Texts = dict[tuple[int, str | None], str]


class Compiler:
    def __init__(self) -> None:
        self.schema = Schema(is_given=True)
        self.texts: Texts = {}
        self._rules = self.schema.rules

    def compile_root(self, root: Located) -> None:
        choice = self._compile(root, is_closed=False)
        self.schema.root = [index for index in choice if self._rules[index].kind in ("object", "array")]
        if not self.schema.root:
            raise root.fault("a form is an object or a list, but this schema allows neither.")
        for rule in self._outermost_objects(self.schema.root):
            self._mark_call(rule)

    def compile_arguments(self, parameters: Located) -> Choice:
        """A tool takes no arguments but its own, unless it says so with `additionalProperties`."""
        choice = [index for index in self._compile(parameters, is_closed=True) if self._rules[index].kind == "object"]
        if not choice:
            raise parameters.fault("a tool's arguments must have the type object.")
        return choice

    def _compile(self, root: Located, is_closed: bool) -> Choice:
        self._root = root
        self._known: dict[Hashable, Choice] = {}
        # Objects and lists are filled in later, as they may hold themselves.
        self._unfilled: deque[tuple[int, Alternative, bool, Hashable]] = deque()
        # The outermost of several objects that is being filled. Tools that share a $ref must not share its constants.
        self._tool: Hashable = None
        self._unions: list[_Union] = []
        self._unique: list[tuple[Rule, Located]] = []
        try:
            self._unfolder = Unfolder(root)
            choice = self._choice([self._unfolder.root], "", is_closed)
            while self._unfilled:
                index, way, is_closed, self._tool = self._unfilled.popleft()
                if self._rules[index].kind == "object":
                    self._fill_object(index, way, is_closed)
                elif self._rules[index].kind == "array":
                    self._fill_array(self._rules[index], way)
        except RecursionError:
            raise root.fault("too many $refs follow one another.") from None
        for union in self._unions:
            self._settle_union(union)
        for rule, place in self._unique:
            self._check_unique(rule, place)
        return choice

    def _choice(self, schemas: list[Located], slot: str, is_closed: bool = False) -> Choice:
        ways = self._unfolder.all_of(schemas)
        are_tools = not self._tool and sum(bool(way.settings("properties")) for way in ways) > 1
        union = [(way, self._rules_of(way, slot, is_closed, are_tools)) for way in ways]
        if len(union) > 1:
            self._unions.append(union)
        return list(dict.fromkeys(index for _, choice in union for index in choice))

    def _rules_of(self, way: Alternative, slot: str, is_closed: bool, is_tool: bool) -> Choice:
        identity = (frozenset(part.path for part in way.parts), slot, is_closed, self._tool)
        if identity not in self._known:
            self._known[identity] = [self.schema.add(rule) for rule in _new_rules(way, slot)]
            tool = identity if is_tool else self._tool
            self._unfilled += [(index, way, is_closed, tool) for index in self._known[identity]]
            if len(self._rules) > MAX_RULES:
                raise self._root.fault(f"the schema unfolds to more rules than the limit of {MAX_RULES:,}.")
        return self._known[identity]

    def _fill_object(self, index: int, way: Alternative, is_closed: bool) -> None:
        rule, additional = self._rules[index], way.settings("additionalProperties")
        self._keep_text(index, None, list(way.parts))
        rule.required = list(dict.fromkeys(key for keys in way.settings("required") for key in keys.item))
        keys = [key for properties in way.settings("properties") for key in properties.item]
        names = self._key_rules(way)
        keys += [read_json(literal) for name in names or () if name.kind == "enum" for literal in name.literals]
        for key in dict.fromkeys([*keys, *rule.required]):
            if names is None or any(name.takes(key) for name in names):
                schemas = [own for part in way.parts for own in _schema_of(key, part)]
                rule.properties[key] = self._choice(schemas, key)
                self._keep_text(index, key, schemas)
            elif key in rule.required:
                raise way.settings("propertyNames")[0].fault(f"it forbids the required key '{shorten(key)}'.")
        free_names = [name for name in names or () if name.is_free]
        if (additional or not is_closed) and (names is None or free_names):
            rule.others = self._choice(additional, rule.slot)
            rule.other_names = [self.schema.add(name) for name in free_names]

    def _key_rules(self, way: Alternative) -> list[Rule] | None:
        """What `propertyNames` allows, or None if it allows any key."""
        if not (settings := way.settings("propertyNames")):
            return None
        is_string = Located({"type": "string"}, (*settings[0].path, "type"))
        rules = [rule for own in self._unfolder.all_of([*settings, is_string]) for rule in _new_rules(own, "")]
        if any(rule.is_free and not rule.limits for rule in rules):
            return None
        # No key is copied from an utterance, so none is words for a date.
        return [Rule("string", limits=rule.limits) if rule.is_free else rule for rule in rules]

    def _keep_text(self, index: int, key: str | None, schemas: list[Located]) -> None:
        """A description stands on the schema itself, or on what it refers to."""
        parts = [*schemas, *(part for way in self._unfolder.all_of(schemas) for part in way.parts)] if key else schemas
        texts = (part.item.get("description") for part in parts if isinstance(part.item, dict))
        if text := next(filter(None, texts), None):
            self.texts[index, key] = text

    def _fill_array(self, rule: Rule, way: Alternative) -> None:
        for position in range(max((len(places.item) for places in way.settings("prefixItems")), default=0)):
            schemas = [own for part in way.parts for own in _schema_at(position, part)]
            rule.prefix_items.append(self._choice(schemas, rule.slot))
        rule.min_items = max((int(least.item) for least in way.settings("minItems")), default=0)
        rule.max_items = min((int(most.item) for most in way.settings("maxItems")), default=None)
        if not rule.prefix_items or rule.max_items is None or rule.max_items > len(rule.prefix_items):
            rule.items = self._choice(way.settings("items"), rule.slot)
        for unique in way.settings("uniqueItems"):
            if unique.item and rule.max_items not in (0, 1):
                rule.unique_items = True
                self._unique.append((rule, unique))

    def _settle_union(self, union: _Union) -> None:
        objects = [self._rules[index] for _, choice in union for index in choice if self._rules[index].kind == "object"]
        for rule in objects if len(objects) > 1 else []:
            # It tells the alternatives apart, and so invents nothing.
            rule.forced = [key for key in rule.required if len(self._enum_values(rule.properties[key]) or ()) == 1]
        for (one, rules), (other, rivals) in combinations([pair for pair in union if pair[0].branches], 2):
            for branch, rival in product(one.branches, other.branches):
                is_split = branch[:-1] == rival[:-1] and branch != rival
                if is_split and not are_exclusive(self._rules, rules, rivals):
                    # Models that differ in their keys are told apart once each keeps to its own.
                    self._close(one, rules)
                    self._close(other, rivals)
                if is_split and not are_exclusive(self._rules, rules, rivals):
                    raise Located(None, branch[:-1]).fault(
                        f"a value could meet both [{branch[-1]}] and [{rival[-1]}], so oneOf cannot be enforced. "
                        "Write anyOf."
                    )

    def _close(self, way: Alternative, choice: Choice) -> None:
        if way.settings("properties") and not way.settings("additionalProperties"):
            for index in choice:
                self._rules[index].others = []

    def _enum_values(self, choice: Choice) -> set[str] | None:
        """None unless it has only enums."""
        rules = [self._rules[index] for index in choice]
        are_enums = all(rule.kind == "enum" for rule in rules)
        return {literal for rule in rules for literal in rule.literals} if are_enums else None

    def _check_unique(self, rule: Rule, place: Located) -> None:
        items = [index for choice in rule.choices for index in choice]
        for item in (self._rules[index] for index in items):
            if item.kind in ("object", "array"):
                raise place.fault("uniqueItems cannot be enforced where the items may be objects or lists. Remove it.")
            item.unique_items = True
        values = self._enum_values(items)
        if values is not None and len(values) < rule.min_items:
            raise place.fault(f"{len(values)} values cannot make {rule.min_items} different items.")

    def _outermost_objects(self, root: Choice) -> Iterator[Rule]:
        for rule in (self._rules[index] for index in root):
            inside = [self._rules[index] for index in rule.items]
            yield from (candidate for candidate in [rule, *inside] if candidate.kind == "object")

    def _mark_call(self, rule: Rule) -> None:
        """Where JSON Schema describes a call, a form must have its name, and the key that holds its arguments."""
        enums = {key: self._enum_values(rule.properties[key]) for key in rule.required}
        # With several values, `type` is more often an argument.
        names = [key for key in NAME_KEYS if (values := enums.get(key)) and (key != "type" or len(values) == 1)]
        if not names:
            return
        kinds = {key: {self._rules[index].kind for index in choice} for key, choice in rule.properties.items()}
        rule.holder = next((key for key in SLOT_HOLDERS if kinds.get(key) == {"object"}), "")
        holders = [rule.holder] if rule.holder in rule.required else []
        rule.forced = list(dict.fromkeys([names[0], *rule.forced, *holders]))


def _schema_of(key: str, part: Located) -> list[Located]:
    if key in part.item.get("properties", {}):
        return [part.at("properties").at(key)]
    return [part.at("additionalProperties")] if "additionalProperties" in part.item else []


def _schema_at(position: int, part: Located) -> list[Located]:
    if position < len(part.item.get("prefixItems", [])):
        return [part.at("prefixItems").at(position)]
    return [part.at("items")] if "items" in part.item else []


def _new_rules(way: Alternative, slot: str) -> Iterator[Rule]:
    for low, high in _RANGES:
        for least, most in product(way.settings(low), way.settings(high)):
            if least.item > most.item:
                raise least.fault(f"it is above {high}, so no value can meet both.")
    types = _types(way)
    rules = [_typed_rule(kind, way, slot) for kind in types if kind not in _CONSTANTS]
    constants = [item for kind in types for item in _CONSTANTS.get(kind, [])]
    if (listed := _listed_values(way)) is not None:
        literals = set(map(literal_of, constants))
        constants = [item for item in listed if literal_of(item) in literals or any(r.takes(item) for r in rules)]
        if not constants and len(way.parts) == 1:
            raise way.parts[0].fault("none of its values has its type and keeps its limits.")
        rules = []
    yield from rules
    if constants:
        yield Rule("enum", slot, literals=list(dict.fromkeys(map(literal_of, constants))))


def _types(way: Alternative) -> list[str]:
    allowed = set(_TYPES)
    for setting in way.settings("type"):
        named = set(setting.item if isinstance(setting.item, list) else [setting.item])
        allowed &= named | {"integer"} if "number" in named else named
    # Hand-written schemas often leave out the type that their other keywords show.
    if not way.settings("type") and (
        way.settings("properties") or way.settings("items") or way.settings("prefixItems")
    ):
        allowed = {"object"} if way.settings("properties") else {"array"}
    return [kind for kind in _TYPES if kind in allowed and not (kind == "integer" and "number" in allowed)]


def _listed_values(way: Alternative) -> list[Any] | None:
    """What every `enum` and `const` allows, or None if there is none."""
    lists = [(own, own.item) for own in way.settings("enum")] + [(own, [own.item]) for own in way.settings("const")]
    listed = None
    for setting, items in lists:
        if any(isinstance(item, dict | list) for item in items):
            raise setting.fault("an object or a list cannot be enforced as a constant. Give its type and its parts.")
        literals = set(map(literal_of, items))
        listed = items if listed is None else [item for item in listed if literal_of(item) in literals]
    return listed


def _typed_rule(kind: str, way: Alternative, slot: str) -> Rule:
    if kind in ("object", "array"):
        return Rule(kind, slot)
    limits = [limit for part in way.parts for limit in limits_in(part.item, kind)]
    if kind != "string":
        return Rule(kind, slot, [COPY_MARK], limits)
    format = next((setting.item for setting in way.settings("format")), "")
    return Rule(kind, slot, [f'"{COPY_MARK}"'], limits, format)
