"""Sets of seven tools that the base has not learned from, with requests for them and requests for none of them.

Every value is said in its request and no slot is filled twice, so that a tagger can get each row right.
"""

from __future__ import annotations

import json
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from mr_corpora import sgd
from mr_corpora.fetch import Files
from mr_corpora.rows import Row
from mr_corpora.source import parse_source
from mr_corpora.splits import DEV, SPLITS, TEST, TRAIN
from mr_forms.utterances import utterance_key
from pointer_parser.pretraining import corpora

MOST_TAUGHT = 70
# Of each tool, and of each kind of unrelated request.
_MOST_SCORED, _MOST_UNRELATED = {DEV: 60, TEST: 100}, 150

_SERVICES = ("Banks_1", "Homes_1", "RentalCars_1", "RideSharing_2")
_REMINDERS = ("get_weather", "get_sunset", "get_sunrise", "create_reminder", "delete_reminder", "get_reminder")
_REMINDERS += ("update_reminder_date_time",)
_ASSISTANT = ("get_weather", "create_reminder", "create_call", "get_recipes", "get_contact", "get_stories_news")
_ASSISTANT += ("get_availability",)
# MASSIVE's scenarios that none of these tools serves.
_OTHER_SCENARIOS = ("audio", "iot", "lists", "music", "play", "takeaway")


class Call(corpora.Call):
    @property
    def row(self) -> Row:
        return Row(self.utterance, json.dumps({"name": self.tool, "arguments": self.arguments}, ensure_ascii=False))

    def matches(self, tool: str, arguments: Mapping[str, Any]) -> bool:
        return tool == self.tool and _folded(arguments) == _folded(self.arguments)


def _folded(arguments: Mapping[str, Any]) -> dict[str, str]:
    return {slot: utterance_key(str(value)) for slot, value in arguments.items()}


class ToolSet(NamedTuple):
    tools: list[dict[str, Any]]
    # By split, and then by tool.
    calls: dict[str, dict[str, list[Call]]]

    def taught(self, rows_per_tool: int, seed: int) -> list[Call]:
        rng = random.Random(seed)
        return [call for own in self.calls[TRAIN].values() for call in rng.sample(own, rows_per_tool)]

    def scored(self, split: str) -> list[Call]:
        return [call for own in self.calls[split].values() for call in own[: _MOST_SCORED[split]]]


def _by_tool(calls: Iterable[Call], tools: Sequence[str]) -> dict[str, list[Call]]:
    """In a seeded order, without repeats."""
    distinct = list({utterance_key(call.utterance): call for call in calls}.values())
    shuffled = random.Random(0).sample(distinct, len(distinct))
    said = [call for call in shuffled if all(str(v).lower() in call.utterance.lower() for v in call.arguments.values())]
    return {tool: [call for call in said if call.tool == tool] for tool in tools}


def _split(calls: Mapping[str, list[Call]], taught: int) -> dict[str, dict[str, list[Call]]]:
    parts = {TRAIN: slice(taught), DEV: slice(taught, None, 2), TEST: slice(taught + 1, None, 2)}
    return {split: {tool: own[part] for tool, own in calls.items()} for split, part in parts.items()}


def _services() -> ToolSet:
    """SGD's, with their described schemas."""
    source, known = parse_source("sgd"), sgd.services(Files("sgd"))
    tools = [tool for name in _SERVICES for tool in sgd.tools(known[name])]
    rows = [row for split in SPLITS for row in source.rows(split) if row.columns["service"] in _SERVICES]
    calls = (Call(row.utterance, *json.loads(row.target).values()) for row in rows)
    return ToolSet(tools, _split(_by_tool(calls, [tool["name"] for tool in tools]), MOST_TAUGHT))


def _flat_calls(rows: Iterable[Row]) -> list[Call]:
    return [Call(*call) for call in corpora.flat_calls(rows)]


def _with_bare_schemas(calls: dict[str, dict[str, list[Call]]]) -> ToolSet:
    """Each tool may take the slots that any of its rows has. Nothing is described."""
    slots: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for call in (call for split in calls.values() for own in split.values() for call in own):
        slots[call.tool] |= {slot: {"type": "string"} for slot in call.arguments}
    tools = [{"name": name, "parameters": {"type": "object", "properties": own}} for name, own in slots.items()]
    return ToolSet(tools, calls)


def _reminders() -> ToolSet:
    """TOPv2's two target domains, from their training files."""
    rows = [row for domain in ("weather", "reminder") for row in parse_source(f"topv2/{domain}").rows(TRAIN)]
    calls = _by_tool(_flat_calls(rows), _REMINDERS)
    return _with_bare_schemas(_split({tool: own[:300] for tool, own in calls.items()}, MOST_TAUGHT))


def _assistant() -> ToolSet:
    """MTOP's, which are too few for more than 15 rows a tool."""
    source = parse_source("mtop/en")
    calls = _by_tool(_flat_calls([*source.rows(DEV), *source.rows(TEST)]), _ASSISTANT)
    return _with_bare_schemas(_split(calls, 15))


_MAKERS: dict[str, Callable[[], ToolSet]] = {"services": _services, "reminders": _reminders, "assistant": _assistant}
TOOL_SETS = tuple(_MAKERS)


@cache
def tool_set(name: str) -> ToolSet:
    return _MAKERS[name]()


def unrelated(split: str) -> list[str]:
    """Half are CLINC's out-of-scope requests, and half are commands to an assistant in other domains."""
    strays = parse_source("clinc").out_of_scope(TEST)[split == TEST :: 2]
    commands = [
        row.utterance for row in parse_source("massive").rows(split) if row.columns["scenario"] in _OTHER_SCENARIOS
    ]
    return [text for texts in (strays, commands) for text in random.Random(0).sample(texts, _MOST_UNRELATED)]
