"""What the base learns from. All of it allows commercial use."""

from __future__ import annotations

import json
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from mr_corpora import readers, sgd
from mr_corpora.fetch import Files
from mr_corpora.rows import Row
from mr_corpora.source import parse_source
from mr_corpora.splits import DEV, TEST, TRAIN
from mr_forms import get_formalism
from pointer_parser.storage.fingerprints import fingerprint, fingerprints_of
from pointer_parser.training.schemas.descriptions import Description

TOPV2_DOMAINS = ("alarm", "event", "messaging", "music", "navigation", "timer")
# The base is tuned and measured on these, and on TOPv2's weather and reminders.
_UNSEEN_SGD_DOMAINS = ("Banks", "Homes", "Payment", "RentalCars", "RideSharing")
# Parsers from the base are scored on these corpora's dev and test rows, which other corpora may repeat.
_SCORED = ("massive", "clinc", "top", "mtop", *(f"topv2/{name}" for name in (*TOPV2_DOMAINS, "weather", "reminder")))

Descriptions = dict[str | tuple[str, str], Description]


class Call(NamedTuple):
    utterance: str
    tool: str
    # In the order in which they are said.
    arguments: dict[str, Any]


class Calls(NamedTuple):
    """Requests for one set of tools."""

    calls: list[Call]
    descriptions: Descriptions


@cache
def _scored_utterances() -> set[str]:
    return fingerprints_of(row for name in _SCORED for split in (DEV, TEST) for row in parse_source(name).rows(split))


@cache
def training_rows(name: str, splits: tuple[str, ...] = (TRAIN,)) -> list[Row]:
    """In a seeded order, without repeats, and without any that is scored elsewhere."""
    rows = {fingerprint(row): row for split in splits for row in parse_source(name).rows(split)}
    kept = [row for hashed, row in rows.items() if hashed not in _scored_utterances()]
    return random.Random(0).sample(kept, len(kept))


def json_calls(rows: Iterable[Row]) -> list[Call]:
    """Those in which no slot is filled twice."""
    calls = (Call(row.utterance, *json.loads(row.target).values()) for row in rows)
    return [call for call in calls if not any(isinstance(value, list) for value in call.arguments.values())]


def flat_calls(rows: Iterable[Row]) -> list[Call]:
    """Of TOP's trees, those with one intent and no slot twice."""
    top, calls = get_formalism("top"), []
    for row in (row for row in rows if row.target.count("[IN:") == 1):
        (frame,) = top.frames(row.target) or []
        as_said = sorted(frame.slots, key=lambda slot: row.target.index(f"[{slot[0]} "))
        arguments = {slot.removeprefix("SL:").lower(): words for slot, words in as_said}
        if len(arguments) == len(frame.slots):
            calls.append(Call(row.utterance, frame.intent.removeprefix("IN:").lower(), arguments))
    return calls


def sgd_calls(number: int, wording: int) -> Calls:
    """Of the services with this number, of which each domain has one, under one wording's names."""
    original, worded = sgd.services(Files("sgd")), sgd.services(Files("sgd"), wording)
    rows = training_rows("sgd", (TRAIN, DEV, TEST))
    found = Calls([], {})
    for name, service in original.items():
        if not name.endswith(f"_{number}") or name.startswith(_UNSEEN_SGD_DOMAINS):
            continue
        tools, slots = (
            {old["name"]: new["name"] for old, new in zip(service[part], worded[name][part], strict=True)}
            for part in ("intents", "slots")
        )
        for call in json_calls(row for row in rows if row.columns["service"] == name):
            arguments = {slots[slot]: value for slot, value in call.arguments.items()}
            found.calls.append(Call(call.utterance, tools[call.tool], arguments))
        for tool in sgd.tools(worded[name]):
            found.descriptions[tool["name"]] = Description(tool["description"])
            for slot, own in tool["parameters"]["properties"].items():
                found.descriptions[tool["name"], slot] = Description(own["description"], tuple(own.get("enum", ())))
    return found


def seal_calls() -> Calls:
    """Few requests each, for thousands of tools. That is what teaches the base to read a name that is new to it."""
    rows = training_rows("seal-tools", (DEV, TEST))
    found = Calls([call for row in rows for call in _calls_by_sentence(row)], {})
    for name, (text, parameters) in readers.seal_descriptions(Files("seal-tools").pinned("tool.jsonl")).items():
        found.descriptions[name] = Description(text)
        found.descriptions.update({(name, key): Description(own) for key, own in parameters.items()})
    return found


def _calls_by_sentence(row: Row) -> Iterator[Call]:
    """Each call whose values all stand in one sentence, which holds no other call's."""
    calls = json.loads(row.target)
    sentences = re.split(r"(?<=[.?!]) +(?=[A-Z])", row.utterance) if len(calls) > 1 else [row.utterance]
    for sentence in sentences:
        touched = [call for call in calls if _said(call["arguments"].values(), sentence)]
        if len(touched) == 1 and len(_said((own := touched[0]["arguments"]).values(), sentence)) == len(own):
            in_order = sorted(own.items(), key=lambda argument: sentence.index(str(argument[1])))
            yield Call(sentence, touched[0]["name"], dict(in_order))


def _said(values: Iterable[object], sentence: str) -> Sequence[object]:
    plain = (value for value in values if isinstance(value, str | int | float) and value != "")
    return [value for value in plain if re.search(rf"(?<!\w){re.escape(str(value))}(?!\w)", sentence)]
