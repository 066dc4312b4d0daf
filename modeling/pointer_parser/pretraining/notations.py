"""The same calls as people write them for different programs, so that the base is tied to no one way."""

from __future__ import annotations

import json
import random
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from mr_corpora.files.text import read_text
from mr_corpora.rows import Row
from mr_corpora.splits import DEV, TEST, TRAIN
from mr_forms import get_formalism
from pointer_parser.pretraining.corpora import Call, Calls, Descriptions
from pointer_parser.training.schemas.envelopes import schema_for
from pointer_parser.training.schemas.reading import read_schema
from pointer_parser.training.tasks import TaskRows

# The shares of the rows that are in lower case, as speech recognisers write, and of the closed sets that are enums.
_LOWER_CASE, _AS_ENUM = 0.3, 0.6
# A slot has a closed set of values if it has at most this many, each used this often on average.
_MOST_IN_A_SET, _LEAST_USES = 50, 4
# In one task of this many, arguments are in the order of their names and not as they are said.
_SORTED_EVERY = 4


def _json(item: object) -> str:
    return json.dumps(item, ensure_ascii=False)


def _python(call: Call) -> str:
    return f"{call.tool}({', '.join(f'{slot}={_json(value)}' for slot, value in call.arguments.items())})"


def _top(call: Call) -> str:
    slots = "".join(f"[SL:{slot.upper()} {value} ] " for slot, value in call.arguments.items())
    return f"[IN:{call.tool.upper()} {slots}]"


# Each is a formalism, and a way to write a call in it.
NOTATIONS: tuple[tuple[str, Callable[[Call], str]], ...] = (
    ("json", lambda call: _json({"name": call.tool, "arguments": call.arguments})),
    ("json", lambda call: _json([{"name": call.tool, "arguments": call.arguments}])),
    ("term", _python),
    ("json", lambda call: _json({"intent": call.tool, "slots": call.arguments})),
    ("json", lambda call: _json({"tool": call.tool, **call.arguments})),
    ("json", lambda call: _json({"name": call.tool, "arguments": call.arguments})),
    ("top", _top),
    ("json", lambda call: _json({"tool_calls": [{"function": call.tool, "parameters": call.arguments}]})),
    ("json", lambda call: _json({call.tool: call.arguments})),
    ("term", lambda call: f"[{_python(call)}]"),
    ("json", lambda call: _json({"tool": call.tool, "args": call.arguments})),
)


def written_task(name: str, given: Calls, number: int) -> TaskRows:
    """The calls in the notation with this number, counted round and round."""
    rng, (mr, write) = random.Random(name), NOTATIONS[number % len(NOTATIONS)]
    calls = [_in_lower_case(call) if rng.random() < _LOWER_CASE else call for call in given.calls]
    enums = _enums(calls, given.descriptions, rng) if mr == "json" else {}
    calls = [call._replace(arguments=_with_enums(call.arguments, enums)) for call in calls]
    if number % _SORTED_EVERY == 0:
        calls = [call._replace(arguments=dict(sorted(call.arguments.items()))) for call in calls]
    formalism, tools = get_formalism(mr), {call.tool for call in calls}
    rows = [Row(call.utterance, write(call)) for call in calls]
    rows = [row for row in rows if mr == "json" or formalism.reads(row.target)]
    task = TaskRows(name, formalism, {TRAIN: rows, DEV: [], TEST: []})
    # Users describe their tools in a schema, if at all.
    if mr == "json":
        task.schema = schema_for(read_schema(_tools(calls, enums)), [json.loads(row.target) for row in rows[:100]])
        described = given.descriptions.items()
        task.descriptions = {key: own for key, own in described if (key if isinstance(key, str) else key[0]) in tools}
    return task


def with_other_names(calls: Sequence[Call], rng: random.Random) -> list[Call]:
    """Each slot under its own name or another, which no other slot has."""
    others = tomllib.loads(read_text(Path(__file__).with_name("slot_names.toml")))
    names = {slot: slot for call in calls for slot in call.arguments}
    for slot in names:
        names[slot] = rng.choice(
            [slot, *(name for name in others.get(slot, ()) if name not in {*names, *names.values()})]
        )
    return [call._replace(arguments={names[slot]: value for slot, value in call.arguments.items()}) for call in calls]


def _in_lower_case(call: Call) -> Call:
    """And without punctuation, unless a value has some."""
    arguments = {slot: value.lower() if isinstance(value, str) else value for slot, value in call.arguments.items()}
    has_marks = any(mark in str(value) for value in arguments.values() for mark in ",.?!")
    utterance = call.utterance if has_marks else re.sub(r"[,.?!]+(?= |$)", "", call.utterance)
    return Call(utterance.lower(), call.tool, arguments)


def _enums(calls: Sequence[Call], descriptions: Descriptions, rng: random.Random) -> dict[str, list[str]]:
    uses: defaultdict[str, list[str]] = defaultdict(list)
    for slot, value in (argument for call in calls for argument in call.arguments.items()):
        uses[slot] += [value.lower()] if isinstance(value, str) else []
    stated = {key[1] for key, own in descriptions.items() if own.values}
    sets = {slot: sorted(set(values)) for slot, values in uses.items() if values}
    closed = [slot for slot, own in sets.items() if len(own) <= min(_MOST_IN_A_SET, len(uses[slot]) / _LEAST_USES)]
    return {slot: sets[slot] for slot in sets if slot in stated or (slot in closed and rng.random() < _AS_ENUM)}


def _with_enums(arguments: dict[str, Any], enums: dict[str, list[str]]) -> dict[str, Any]:
    return {slot: str(value).lower() if slot in enums else value for slot, value in arguments.items()}


def _tools(calls: Sequence[Call], enums: dict[str, list[str]]) -> list[dict[str, Any]]:
    slots: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for call in calls:
        kinds = {"type": ["string", "number", "boolean"]}
        slots[call.tool] |= {slot: {"enum": enums[slot]} if slot in enums else kinds for slot in call.arguments}
    return [{"name": tool, "parameters": {"type": "object", "properties": own}} for tool, own in slots.items()]
