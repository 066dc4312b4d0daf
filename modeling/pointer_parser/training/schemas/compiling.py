"""JSON Schema to rules."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterator
from itertools import combinations, product
from typing import Any

from mr_forms.formalisms.json import NAME_KEYS, SLOT_HOLDERS
from pointer_parser.json_schema import HOLE, NUMBER_LIMITS, STRING_LIMITS, Choice, Rule, Schema, spelling_of
from pointer_parser.training.schemas.exclusion import are_exclusive
from pointer_parser.training.schemas.keywords import Alternative, Located, Unfolder

MAX_RULES = 50_000

_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_CONSTANTS: dict[str, list[Any]] = {"boolean": [True, False], "null": [None]}
_RANGES = [("minLength", "maxLength"), ("minimum", "maximum"), ("minItems", "maxItems")]

# Each alternative of a schema, and its rules.
_Union = list[tuple[Alternative, Choice]]


class Compiler:
    def __init__(self) -> None:
        self.schema = Schema(is_given=True)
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
        self._unfilled: deque[tuple[Rule, Alternative, bool]] = deque()
        self._unions: list[_Union] = []
        self._unique: list[tuple[Rule, Located]] = []
        try:
            self._unfolder = Unfolder(root)
            choice = self._choice([root], "", is_closed)
            while self._unfilled:
                rule, way, is_closed = self._unfilled.popleft()
                if rule.kind == "object":
                    self._fill_object(rule, way, is_closed)
                else:
                    self._fill_array(rule, way)
        except RecursionError:
            raise root.fault("too many $refs follow one another.") from None
        for union in self._unions:
            self._settle_union(union)
        for rule, place in self._unique:
            self._check_unique(rule, place)
        return choice

    def _choice(self, schemas: list[Located], slot: str, is_closed: bool = False) -> Choice:
        union = [(way, self._rules_of(way, slot, is_closed)) for way in self._unfolder.all_of(schemas)]
        if len(union) > 1:
            self._unions.append(union)
        return list(dict.fromkeys(index for _, choice in union for index in choice))

    def _rules_of(self, way: Alternative, slot: str, is_closed: bool) -> Choice:
        identity = (frozenset(part.path for part in way.parts), slot, is_closed)
        if identity not in self._known:
            rules = list(_new_rules(way, slot))
            self._known[identity] = [self.schema.add(rule) for rule in rules]
            self._unfilled += [(rule, way, is_closed) for rule in rules if rule.kind in ("object", "array")]
            if len(self._rules) > MAX_RULES:
                raise self._root.fault(f"the schema unfolds to more rules than the limit of {MAX_RULES:,}.")
        return self._known[identity]

    def _fill_object(self, rule: Rule, way: Alternative, is_closed: bool) -> None:
        rule.required = list(dict.fromkeys(key for keys in way.settings("required") for key in keys.item))
        keys = [key for properties in way.settings("properties") for key in properties.item]
        for key in dict.fromkeys([*keys, *rule.required]):
            rule.properties[key] = self._choice([own for part in way.parts for own in _schema_of(key, part)], key)
        additional = way.settings("additionalProperties")
        if additional or not is_closed:
            rule.others = self._choice(additional, rule.slot)

    def _fill_array(self, rule: Rule, way: Alternative) -> None:
        rule.items = self._choice(way.settings("items"), rule.slot)
        rule.min_items = max((int(least.item) for least in way.settings("minItems")), default=0)
        rule.max_items = min((int(most.item) for most in way.settings("maxItems")), default=None)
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
                    raise Located(None, branch[:-1]).fault(
                        f"a value could meet both [{branch[-1]}] and [{rival[-1]}], so oneOf cannot be enforced. "
                        "Write anyOf."
                    )

    def _enum_values(self, choice: Choice) -> set[str] | None:
        """None unless it has only enums."""
        rules = [self._rules[index] for index in choice]
        are_enums = all(rule.kind == "enum" for rule in rules)
        return {spelling for rule in rules for spelling in rule.spellings} if are_enums else None

    def _check_unique(self, rule: Rule, place: Located) -> None:
        for item in (self._rules[index] for index in rule.items):
            if item.kind in ("object", "array"):
                raise place.fault("uniqueItems cannot be enforced where the items may be objects or lists. Remove it.")
            item.unique_items = True
        values = self._enum_values(rule.items)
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


def _new_rules(way: Alternative, slot: str) -> Iterator[Rule]:
    for low, high in _RANGES:
        for least, most in product(way.settings(low), way.settings(high)):
            if least.item > most.item:
                raise least.fault(f"it is above {high}, so no value can meet both.")
    types = _types(way)
    rules = [_typed_rule(kind, way, slot) for kind in types if kind not in _CONSTANTS]
    constants = [item for kind in types for item in _CONSTANTS.get(kind, [])]
    if (listed := _listed_values(way)) is not None:
        spellings = set(map(spelling_of, constants))
        constants = [item for item in listed if spelling_of(item) in spellings or any(r.takes(item) for r in rules)]
        if not constants and len(way.parts) == 1:
            raise way.parts[0].fault("none of its values has its type and keeps its limits.")
        rules = []
    yield from rules
    if constants:
        yield Rule("enum", slot, spellings=list(dict.fromkeys(map(spelling_of, constants))))


def _types(way: Alternative) -> list[str]:
    allowed = set(_TYPES)
    for setting in way.settings("type"):
        named = set(setting.item if isinstance(setting.item, list) else [setting.item])
        allowed &= named | {"integer"} if "number" in named else named
    # Hand-written schemas often leave out the type that their other keywords show.
    if not way.settings("type") and (way.settings("properties") or way.settings("items")):
        allowed = {"object"} if way.settings("properties") else {"array"}
    return [kind for kind in _TYPES if kind in allowed and not (kind == "integer" and "number" in allowed)]


def _listed_values(way: Alternative) -> list[Any] | None:
    """What every `enum` and `const` allows, or None if there is none."""
    lists = [(own, own.item) for own in way.settings("enum")] + [(own, [own.item]) for own in way.settings("const")]
    listed = None
    for setting, items in lists:
        if any(isinstance(item, dict | list) for item in items):
            raise setting.fault("an object or a list cannot be enforced as a constant. Give its type and its parts.")
        spellings = set(map(spelling_of, items))
        listed = items if listed is None else [item for item in listed if spelling_of(item) in spellings]
    return listed


def _typed_rule(kind: str, way: Alternative, slot: str) -> Rule:
    if kind == "string":
        limits = [[keyword, setting.item] for keyword in STRING_LIMITS for setting in way.settings(keyword)]
        format = next((setting.item for setting in way.settings("format")), "")
        return Rule(kind, slot, [f'"{HOLE}"'], limits, format)
    if kind in ("number", "integer"):
        return Rule(kind, slot, [HOLE], [limit for part in way.parts for limit in _number_limits(part.item)])
    return Rule(kind, slot)


def _number_limits(schema: dict[str, Any]) -> Iterator[list[Any]]:
    # In draft 4, `exclusiveMinimum: true` qualifies `minimum`.
    for keyword in NUMBER_LIMITS:
        if keyword in schema and not isinstance(schema[keyword], bool):
            exclusive = "exclusive" + keyword.title()
            yield [exclusive if schema.get(exclusive) is True else keyword, schema[keyword]]
