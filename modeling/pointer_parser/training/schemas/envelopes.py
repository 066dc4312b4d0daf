"""A list of tools says nothing of how a call is written. The rows do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

from mr_forms import MrkitError
from mr_forms.errors import shorten
from mr_forms.formalisms.json import NAME_KEYS, SLOT_HOLDERS
from pointer_parser.runtime.schema.rules import Choice, Rule, Schema, literal_of
from pointer_parser.training.schemas.inferring import ShapeLearner
from pointer_parser.training.schemas.reading import CompiledTool, GivenSchema

# Keys from the top of a form, with None for each list.
_Route = tuple[str | None, ...]
_Object = dict[str, Any]
# Beside a call's name, in OpenAI's Responses API.
_NAMESPACE = "namespace"


class _Layout(NamedTuple):
    route: _Route
    # None where the tool's name is the call's only key.
    name_key: str | None


def schema_for(given: GivenSchema, forms: Sequence[Any]) -> Schema:
    """The given schema. Its tools are called as the values of these forms call them."""
    if not given.tools:
        return given.schema
    envelope = _Envelope(given, forms)
    for form in forms:
        if envelope.holds_calls(form, ()) or _is_empty(form):
            envelope.add_outer(envelope.schema.root, form, ())
    return envelope.schema


def _is_empty(item: Any) -> bool:
    """Whether it is a list of no calls, as in `{"tool_calls": []}`."""
    return item == [] or (isinstance(item, dict) and bool(item) and all(map(_is_empty, item.values())))


class _Envelope(ShapeLearner):
    def __init__(self, given: GivenSchema, forms: Sequence[Any]) -> None:
        super().__init__(deepcopy(given.schema))
        # Each name by which a row may call a tool, with every tool that has it.
        self._tools: dict[str, list[CompiledTool]] = {}
        for tool in given.tools.values():
            for name in tool.spellings:
                self._tools.setdefault(name, []).append(tool)
        calls: dict[_Layout, list[_Object]] = {}
        for form in forms:
            for layout, call in self._calls(form, ()):
                calls.setdefault(layout, []).append(call)
        if not calls:
            names = shorten(", ".join(given.tools), 200)
            raise MrkitError(f"{given.name} has no tool that a row calls. Its tools are: {names}.")
        usual = max(calls, key=lambda layout: len(calls[layout]))
        self._named = _names_in_use(given, usual, calls[usual])
        self._choices = {
            layout: self._call_rules(layout, calls[layout]) for layout in calls if _is_sound(layout, usual)
        }

    def _calls(self, item: Any, route: _Route) -> Iterator[tuple[_Layout, _Object]]:
        """The outermost objects that name a tool."""
        if isinstance(item, list):
            for element in item:
                yield from self._calls(element, (*route, None))
        elif isinstance(item, dict):
            naming = [key for key in [*NAME_KEYS, *item] if isinstance(item.get(key), str) and item[key] in self._tools]
            if naming:
                yield _Layout(route, naming[0]), item
            elif len(item) == 1 and item.keys() <= self._tools.keys():
                yield _Layout(route, None), item
            else:
                for key, member in item.items():
                    yield from self._calls(member, (*route, key))

    def holds_calls(self, item: Any, route: _Route) -> bool:
        return any(layout in self._choices for layout, _ in self._calls(item, route))

    def add_outer(self, choice: Choice, item: Any, route: _Route) -> None:
        slot = next(filter(None, reversed(route)), "")
        own = next((layout for layout, _ in self._calls(item, route) if layout.route == route), None)
        is_place_of_calls = any(layout.route == route for layout in self._choices)
        if own in self._choices:
            if self._choices[own][0] not in choice:
                choice += self._choices[own]
        elif isinstance(item, list) and (not item or self.holds_calls(item, route)):
            rule = self.list_rule(choice, item, "", slot)
            for element in item:
                self.add_outer(rule.items, element, (*route, None))
        elif self.holds_calls(item, route) or _is_empty(item):
            with_calls = [key for key in item if _is_empty(item[key]) or self.holds_calls(item[key], (*route, key))]
            rule = self.envelope_rule(choice, item, slot, with_calls)
            for key, member in item.items():
                self.add_outer(rule.properties.setdefault(key, []), member, (*route, key))
        elif not is_place_of_calls:
            self.add(choice, item, "", slot)

    def _call_rules(self, layout: _Layout, calls: list[_Object]) -> Choice:
        key = layout.name_key
        if key is None:
            rules = [
                Rule("object", properties={name: tool.arguments}, forced=[name], holder=name)
                for name, tool in self._named
            ]
        elif holder := self._holder(key, calls):
            rules = self._held_calls(key, holder, calls)
        else:
            rules = [self._flat_call(key, name, index) for name, tool in self._named for index in tool.arguments]
        return [self.schema.add(rule) for rule in rules]

    def _holder(self, name_key: str, calls: list[_Object]) -> str:
        """The key under which most calls have their arguments, or "" if most have them beside the name."""
        votes: Counter[str] = Counter()
        for call in calls:
            choice = [index for tool in self._tools[call[name_key]] for index in tool.arguments]
            own = {key for index in choice for key in self.schema.rules[index].properties}
            others = [key for key in call if key not in own and (key in SLOT_HOLDERS or isinstance(call[key], dict))]
            if others:
                votes[min(others, key=lambda key: key not in SLOT_HOLDERS)] += 1
            elif len(call) > 1:
                votes[""] += 1
        return max(votes, key=votes.__getitem__, default="")

    def _held_calls(self, name_key: str, holder: str, calls: list[_Object]) -> list[Rule]:
        counts = Counter(key for call in calls for key in call if key != name_key)
        # Such as an `id`. A key that few calls have beside their name is a mistake.
        notes: dict[str, Choice] = {key: [] for key in counts if key != holder and 2 * counts[key] > len(calls)}
        for call in calls:
            for key in notes.keys() & call.keys():
                self.add(notes[key], call[key], "", key)
        forced = [name_key, *(key for key in counts if counts[key] == len(calls))]
        rules = []
        for name, tool in self._named:
            properties = {name_key: self._name(name), holder: tool.arguments, **notes}
            rule = Rule("object", properties=properties, forced=forced, holder=holder)
            if tool.namespace and _NAMESPACE in counts:
                rule.properties[_NAMESPACE] = self._name(tool.namespace)
                rule.forced = list(dict.fromkeys([*forced, _NAMESPACE]))
            rules.append(rule)
        return rules

    def _flat_call(self, name_key: str, name: str, arguments: int) -> Rule:
        rule = self.schema.rules[arguments]
        properties = rule.properties | {name_key: self._name(name)}
        return replace(rule, properties=properties, forced=[name_key, *rule.forced], holder="", literals=[])

    def _name(self, name: str) -> Choice:
        return [self.schema.add(Rule("enum", literals=[literal_of(name)]))]


def _names_in_use(given: GivenSchema, layout: _Layout, calls: list[_Object]) -> list[tuple[str, CompiledTool]]:
    """Rows call a namespace's tool as `crm.find`, or as `find`, with or without the namespace beside it."""
    called = {call[layout.name_key] if layout.name_key else next(iter(call)) for call in calls}
    if any(tool.namespace and name in called for name, tool in given.tools.items()):
        return list(given.tools.items())
    named = [(tool.name, tool) for tool in given.tools.values()]
    if not any(_NAMESPACE in call for call in calls):
        name, count = Counter(name for name, _ in named).most_common(1)[0]
        if count > 1:
            full = max((tool.spellings[0] for own, tool in named if own == name), key=len)
            raise MrkitError(
                f"{given.name} has '{shorten(name)}' in several namespaces, and the rows do not say which they call. "
                f"Name each tool with its namespace, as in '{shorten(full, 100)}'."
            )
    return named


def _is_sound(layout: _Layout, usual: _Layout) -> bool:
    """In a call of an unknown tool, an argument that happens to spell a tool's name looks like a call too."""
    is_among_arguments = any(key in SLOT_HOLDERS and key not in usual.route for key in layout.route)
    return not is_among_arguments and layout.name_key in (
        usual.name_key,
        *(NAME_KEYS if layout.route != usual.route else ()),
    )
