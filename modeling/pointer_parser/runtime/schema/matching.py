"""A JSON value against a schema: the rule that each part meets and the arguments that are missing, or the fault."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pointer_parser.runtime.schema.atoms import value_indices
from pointer_parser.runtime.schema.rules import Choice, Rule, Schema, literal_of, read_json

_KINDS = {
    "object": "an object",
    "array": "a list",
    "string": "a string",
    "number": "a number",
    "integer": "a whole number",
}
_LISTED = 8

JsonPath = tuple[str | int, ...]


class Place(NamedTuple):
    # From the top of the form.
    path: JsonPath = ()
    # From a call's arguments, after the call's position if there are several.
    name: JsonPath = ()
    # Its position in each list that has other items too.
    positions: JsonPath = ()

    def at(self, step: str | int, is_one_of_several: bool = False) -> Place:
        return Place((*self.path, step), (*self.name, step), self.positions + (step,) * is_one_of_several)


class Leaf(NamedTuple):
    place: Place
    rule: Rule
    item: Any


class Fault(NamedTuple):
    path: JsonPath
    reason: str
    # Where a value is not what was expected: what would have done.
    expected: tuple[str, ...] = ()

    def __str__(self) -> str:
        more = ", …" if len(self.expected) > _LISTED else ""
        expected = f", but must be {' or '.join(self.expected[:_LISTED])}{more}" if self.expected else ""
        return f"{dotted(self.path) or 'the form'} {self.reason}{expected}"


@dataclass
class Match:
    # Every string, number, boolean and null, in the order of the text.
    leaves: list[Leaf] = field(default_factory=list)
    missing: list[JsonPath] = field(default_factory=list)
    # The keys that an open object has beyond its properties.
    other_keys: list[tuple[Rule, str]] = field(default_factory=list)
    # Every object, each before those inside it.
    objects: list[tuple[Rule, dict[str, Any]]] = field(default_factory=list)

    def extend(self, other: Match) -> None:
        self.leaves += other.leaves
        self.missing += other.missing
        self.other_keys += other.other_keys
        self.objects += other.objects


def dotted(path: JsonPath) -> str:
    """
    >>> dotted(("stops", 0, "city"))
    'stops[0].city'
    """
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def is_valid(schema: Schema, form: str) -> bool:
    return isinstance(match_form(schema, form), Match)


def copy_limits(schema: Schema, tokens: Sequence[str]) -> dict[int, int]:
    """By their index, the most copies that tokens may be made of."""
    found = match_form(schema, " ".join(tokens))
    pairs = zip(value_indices(tokens), found.leaves, strict=True) if isinstance(found, Match) else []
    return {index: most for index, leaf in pairs if (most := leaf.rule.most_copies) is not None}


def match_form(schema: Schema, form: str) -> Match | Fault:
    try:
        return match(schema, read_json(form))
    except ValueError as error:
        return Fault((), f"is not JSON: {error}")


def match(schema: Schema, item: Any) -> Match | Fault:
    try:
        return _Matcher(schema.rules).best(schema.root, item, Place())
    except RecursionError:
        return Fault((), "is nested too deeply")


class _Matcher:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules
        # Else alternatives inside alternatives would take exponential time.
        self._known: dict[tuple[int, Place], Match | Fault] = {}

    def best(self, choice: Choice, item: Any, place: Place) -> Match | Fault:
        """The match that misses least. An enum is preferred, since its values are never copied."""
        fitting = [index for index in choice if self.rules[index].takes_kind(item)]
        if not fitting:
            return _unexpected(item, place, [self.rules[index] for index in choice])
        literals = _member_literals(item)
        named = [index for index in fitting if self._wrong_name(self.rules[index], literals) is None]
        if not named:
            return self._unknown_name(fitting, item, place)
        named.sort(key=lambda index: self.rules[index].kind != "enum")
        outcomes = [self._outcome(index, item, place) for index in named]
        if matches := [outcome for outcome in outcomes if isinstance(outcome, Match)]:
            return min(matches, key=lambda found: len(found.missing))
        faults = [outcome for outcome in outcomes if isinstance(outcome, Fault)]
        deepest = max(faults, key=lambda fault: (len(fault.path), not fault.expected))
        is_simply_wrong = deepest.path == place.path and deepest.expected
        return _unexpected(item, place, [self.rules[index] for index in choice]) if is_simply_wrong else deepest

    def _wrong_name(self, rule: Rule, literals: dict[str, str]) -> str | None:
        """The key that shows at a glance that an object is not of this rule."""
        for key in rule.forced:
            if key not in literals:
                return key
            for index in rule.properties[key]:
                if self.rules[index].kind != "enum" or literals[key] in self.rules[index].literals:
                    break
            else:
                return key
        return None

    def _unknown_name(self, choice: Choice, item: dict[str, Any], place: Place) -> Fault:
        """Of the rules that the object comes nearest to, what they want instead."""
        literals = _member_literals(item)
        wrong = [(self.rules[index], str(self._wrong_name(self.rules[index], literals))) for index in choice]
        key = max(wrong, key=lambda pair: (pair[0].forced.index(pair[1]), pair[1] in item))[1]
        if key in item:
            wanted = [self.rules[index] for rule, own in wrong if own == key for index in rule.properties[key]]
            return _unexpected(item[key], place.at(key), wanted)
        furthest = max(rule.forced.index(own) for rule, own in wrong)
        keys = dict.fromkeys(literal_of(own) for rule, own in wrong if rule.forced.index(own) == furthest)
        return Fault(place.path, f"lacks the key {' or '.join(list(keys)[:_LISTED])}")

    def _outcome(self, index: int, item: Any, place: Place) -> Match | Fault:
        rule = self.rules[index]
        if rule.kind not in ("object", "array"):
            return _scalar(rule, item, place)
        if (index, place) not in self._known:
            self._known[index, place] = (self._object if rule.kind == "object" else self._array)(rule, item, place)
        return self._known[index, place]

    def _object(self, rule: Rule, item: dict[str, Any], place: Place) -> Match | Fault:
        if rule.holder is not None:
            place = place._replace(name=place.positions)
        found = Match(missing=[(*place.name, key) for key in rule.required if key not in item], objects=[(rule, item)])
        if rule.holder and rule.holder not in item:
            holders = [self.rules[index] for index in rule.properties[rule.holder]]
            required = min((holder.required for holder in holders if holder.kind == "object"), key=len, default=[])
            found.missing += [(*place.name, key) for key in required]
        for key, member in item.items():
            choice = rule.properties.get(key, rule.others)
            if not choice:
                known = ", ".join(name for name, rules in rule.properties.items() if rules) or "no keys"
                return Fault((*place.path, key), f"is an unknown key. That object takes: {known}")
            is_limited = rule.other_names and key not in rule.properties
            if is_limited and not any(self.rules[index].takes(key) for index in rule.other_names):
                return Fault((*place.path, key), "is not a key that propertyNames or patternProperties allows")
            inside = place._replace(path=(*place.path, key)) if key == rule.holder else place.at(key)
            outcome = self.best(choice, member, inside)
            if isinstance(outcome, Fault):
                return outcome
            found.extend(outcome)
            if key not in rule.properties:
                found.other_keys.append((rule, key))
        return found

    def _array(self, rule: Rule, items: list[Any], place: Place) -> Match | Fault:
        if len(items) < rule.min_items:
            return Fault(place.path, f"has {len(items)} items, but needs at least {rule.min_items}")
        for most in (rule.max_items, None if rule.items else len(rule.prefix_items)):
            if most is not None and len(items) > most:
                return Fault(place.path, f"has {len(items)} items, but takes at most {most}")
        if rule.unique_items and len(set(map(literal_of, items))) < len(items):
            return Fault(place.path, "has an item twice")
        found = Match()
        for position, item in enumerate(items):
            outcome = self.best(rule.item_at(position), item, place.at(position, len(items) > 1))
            if isinstance(outcome, Fault):
                return outcome
            found.extend(outcome)
        return found


def _member_literals(item: Any) -> dict[str, str]:
    members = item.items() if isinstance(item, dict) else ()
    return {key: "" if isinstance(member, dict | list) else literal_of(member) for key, member in members}


def _scalar(rule: Rule, item: Any, place: Place) -> Match | Fault:
    if rule.takes(item):
        return Match([Leaf(place, rule, item)])
    if limit := rule.broken_limit(item):
        return Fault(place.path, f"is {_shown(item)}, which breaks {limit[0]}: {limit[1]!s:.100}")
    return _unexpected(item, place, [rule])


def _unexpected(item: Any, place: Place, rules: Sequence[Rule]) -> Fault:
    return Fault(place.path, f"is {_shown(item)}", tuple(dict.fromkeys(_expected(rules))))


def _expected(rules: Sequence[Rule]) -> Iterator[str]:
    for rule in rules:
        yield from rule.literals if rule.kind == "enum" else [_KINDS[rule.kind]]


def _shown(item: Any) -> str:
    if isinstance(item, dict | list):
        return _KINDS["object" if isinstance(item, dict) else "array"]
    text = json.dumps(item, ensure_ascii=False)
    return text if len(text) <= 40 else text[:40] + "…"
