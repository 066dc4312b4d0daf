"""What a JSON task's forms may be: its schema, compiled to a table of rules."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from fractions import Fraction
from typing import Any

from pointer_parser.runtime.text.dates.resolving import DATE_FORMATS
from pointer_parser.runtime.text.patterns import pattern_matches

# Stands for a copy in the literal of a value. JSON text never holds it.
COPY_MARK = "\0"
# The rules, by their index, of which a value must meet one.
Choice = list[int]

# Whether a value keeps each limit that JSON Schema can set.
STRING_LIMITS: dict[str, Callable[[Any, Any], bool]] = {
    "minLength": lambda text, least: len(text) >= least,
    "maxLength": lambda text, most: len(text) <= most,
    "pattern": lambda text, pattern: pattern_matches(pattern, text),
}
NUMBER_LIMITS: dict[str, Callable[[Any, Any], bool]] = {
    "minimum": lambda number, least: number >= least,
    "maximum": lambda number, most: number <= most,
    "exclusiveMinimum": lambda number, bound: number > bound,
    "exclusiveMaximum": lambda number, bound: number < bound,
    "multipleOf": lambda number, step: Fraction(str(number)) % Fraction(str(step)) == 0,
}
_LIMITS = STRING_LIMITS | NUMBER_LIMITS
_CLASSES = {"object": dict, "array": list, "string": str}


@dataclass
class Rule:
    """One thing that a value may be. Its fields' defaults are part of a parser's stored format."""

    # "object", "array", "string", "number", "integer" or "enum". Booleans and null are enums.
    kind: str
    # The key under which the value stands.
    slot: str = ""

    # An enum's values, the values that the rows showed of a string or number, or the keys that they showed of an open
    # object. Each is JSON text, with a hole for each copy.
    literals: list[str] = field(default_factory=list)
    # Pairs of a keyword and its setting.
    limits: list[list[Any]] = field(default_factory=list)
    format: str = ""

    properties: dict[str, Choice] = field(default_factory=dict)
    # What any other key may hold.
    others: Choice = field(default_factory=list)
    # What such a key must be. With none, any string will do.
    other_names: Choice = field(default_factory=list)
    # A form must have the `forced` keys. One that lacks a `required` key only says so.
    forced: list[str] = field(default_factory=list)
    required: list[str] = field(default_factory=list)
    # For a call, the key that holds its arguments, or "" if they stand beside its name.
    holder: str | None = None

    # What each place of a tuple holds, and what any later item does.
    prefix_items: list[Choice] = field(default_factory=list)
    items: Choice = field(default_factory=list)
    min_items: int = 0
    max_items: int | None = None
    # It is set on the list and on its items.
    unique_items: bool = False

    # For a rule that was learned from the rows: where they show it. Fine-tuning finds it again by this.
    origin: str = ""

    @property
    def is_free(self) -> bool:
        """Whether its value can come from the utterance."""
        return self.kind in ("string", "number", "integer")

    @property
    def is_date(self) -> bool:
        """Whether it holds words for a date, a time or a duration. Its limits are on what those resolve to."""
        return self.kind == "string" and self.format in DATE_FORMATS

    @property
    def most_copies(self) -> int | None:
        """How many runs of words may make up a value. A check sees one run, so a value that is checked has no more."""
        if self.kind == "enum":
            return 0
        is_checked = self.kind != "string" or self.unique_items or (self.limits and not self.is_date)
        return 1 if is_checked else None

    @property
    def choices(self) -> list[Choice]:
        """For each value that it may hold."""
        return [*self.properties.values(), self.others, *self.prefix_items, self.items]

    def item_at(self, position: int) -> Choice:
        return self.prefix_items[position] if position < len(self.prefix_items) else self.items

    def takes_kind(self, item: object) -> bool:
        if self.kind == "enum":
            return not isinstance(item, dict | list)
        if self.kind in ("number", "integer"):
            is_number = type(item) is int or (type(item) is float and math.isfinite(item))
            return is_number and (self.kind == "number" or item == int(item))  # type: ignore[call-overload]
        return isinstance(item, _CLASSES[self.kind])

    def broken_limit(self, item: object) -> list[Any] | None:
        return next((limit for limit in self.limits if not _LIMITS[limit[0]](item, limit[1])), None)

    def takes(self, item: object) -> bool:
        """Whether a value that is no object or list meets it."""
        if not self.takes_kind(item):
            return False
        if self.kind == "enum":
            return literal_of(item) in self.literals
        return self.is_date or self.broken_limit(item) is None

    def to_data(self) -> dict[str, Any]:
        return {name: setting for name, setting in vars(self).items() if setting != _RULE_DEFAULTS.get(name)}


_RULE_DEFAULTS = {
    about.name: about.default if about.default_factory is MISSING else about.default_factory() for about in fields(Rule)
}


@dataclass
class Schema:
    rules: list[Rule] = field(default_factory=list)
    root: Choice = field(default_factory=list)
    # False if it was inferred from the training rows.
    is_given: bool = False

    def add(self, rule: Rule) -> int:
        self.rules.append(rule)
        return len(self.rules) - 1

    def to_data(self) -> dict[str, Any]:
        return vars(self) | {"rules": [rule.to_data() for rule in self.rules]}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Schema:
        return cls([Rule(**rule) for rule in data["rules"]], data["root"], data["is_given"])


def limits_in(schema: Mapping[str, Any], kind: str) -> list[list[Any]]:
    """What a JSON Schema asks of a string or a number, as a rule's `limits`."""
    if kind == "string":
        return [[keyword, schema[keyword]] for keyword in STRING_LIMITS if keyword in schema]
    limits = []
    for keyword in NUMBER_LIMITS:
        # In draft 4, `exclusiveMinimum: true` qualifies `minimum`.
        if keyword in schema and not isinstance(schema[keyword], bool):
            exclusive = "exclusive" + keyword.title()
            limits.append([exclusive if schema.get(exclusive) is True else keyword, schema[keyword]])
    return limits


def literal_of(item: object) -> str:
    """JSON text that is equal exactly for equal strings, numbers and booleans.

    >>> literal_of(5.0), literal_of("caf\\u00e9")
    ('5', '"café"')
    """
    is_whole = isinstance(item, float) and item.is_integer()
    return json.dumps(int(item) if is_whole else item, ensure_ascii=False)  # type: ignore[call-overload]


def read_json(text: str) -> Any:
    """Raises ValueError for all that is not strictly JSON, and for a repeated key."""
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a key is repeated")
    return members


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:40]} is not a finite number")
    return number


_DECODER = json.JSONDecoder(object_pairs_hook=_members, parse_float=_finite, parse_constant=_finite)
