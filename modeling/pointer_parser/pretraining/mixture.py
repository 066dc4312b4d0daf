"""The tasks of pretraining. Each is drawn as often as it has rows, so their sizes are the mixture."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator, Sequence
from typing import Any

from mr_corpora import sgd
from mr_corpora.rows import Row
from mr_corpora.source import parse_source
from mr_corpora.splits import DEV, TEST, TRAIN
from pointer_parser.pretraining.corpora import (
    TOPV2_DOMAINS,
    Call,
    Calls,
    flat_calls,
    json_calls,
    seal_calls,
    sgd_calls,
    training_rows,
)
from pointer_parser.pretraining.notations import NOTATIONS, with_other_names, written_task
from pointer_parser.training.schemas.envelopes import schema_for
from pointer_parser.training.schemas.reading import read_schema
from pointer_parser.training.tasks import TaskRows

# The tasks that the base keeps, with their corpora. The others only teach it.
KEPT = {"massive": "massive/en", "clinc": "clinc/full", **{name: f"topv2/{name}" for name in TOPV2_DOMAINS}}
_CLINC_ROWS, _TREES_A_DOMAIN, _CALLS_A_DOMAIN, _BOOKINGS = 7500, 5000, 5000, 2400
_SGD_NUMBERS, _SGD_SHARE = (1, 2, 3, 4), 0.45
_MASSIVE_SHARE = 0.2
_SEAL_ROWS_A_TASK, _COMMANDS_A_CORPUS = 250, 2000

# What makes MASSIVE's calls usable as they are: dates and times to resolve, and arguments to ask for.
_FORMATS = {"date": "date", "time": "time"}
_REQUIRED = {
    "alarm_set": "time",
    "calendar_set": "event_name",
    "email_sendemail": "person",
    "transport_ticket": "place_name",
}


def kept_tasks() -> Iterator[TaskRows]:
    for name, corpus in KEPT.items():
        source = parse_source(f"{name}={corpus}")
        most = {"massive": None, "clinc": _CLINC_ROWS}.get(name, _TREES_A_DOMAIN)
        splits = {TRAIN: training_rows(corpus)[:most], DEV: source.rows(DEV), TEST: source.rows(TEST)}
        task = TaskRows(name, source.formalism, splits, source, unseen_dev=splits[DEV])
        if name == "massive":
            tools = read_schema(_massive_tools(splits[TRAIN]))
            task.schema = schema_for(tools, [json.loads(row.target) for row in splits[TRAIN]])
        yield task


def _massive_tools(rows: Sequence[Row]) -> list[dict[str, Any]]:
    slots: dict[str, dict[str, Any]] = {}
    for call in (json.loads(row.target) for row in rows):
        own = slots.setdefault(call["name"], {})
        for slot, value in call["arguments"].items():
            one = {"type": "string"} | ({"format": _FORMATS[slot]} if slot in _FORMATS else {})
            own[slot] = (
                {"anyOf": [one, {"type": "array", "items": one}]} if isinstance(value, list) else own.get(slot, one)
            )
    return [
        {"name": tool, "parameters": {"type": "object", "properties": own, "required": _REQUIRED.get(tool, "").split()}}
        for tool, own in sorted(slots.items())
    ]


def teaching_tasks() -> Iterator[TaskRows]:
    for number, (name, calls) in enumerate(_sets_of_calls()):
        yield written_task(f"{name}-{number}", calls, number)


def _sets_of_calls() -> Iterator[tuple[str, Calls]]:
    rng = random.Random(0)

    def some(calls: list[Call], share: float) -> list[Call]:
        return rng.sample(calls, round(share * len(calls)))

    massive = json_calls(training_rows(KEPT["massive"]))
    for _ in NOTATIONS:
        yield "massive", Calls(with_other_names(some(massive, _MASSIVE_SHARE), rng), {})
    for number in _SGD_NUMBERS:
        for wording in sgd.WORDINGS:
            calls, descriptions = sgd_calls(number, wording)
            yield "sgd", Calls(some(calls, _SGD_SHARE), descriptions)

    # These are other rows than the trees, where a domain has enough.
    domains = [
        flat_calls(training_rows(KEPT[name])[::-1][: 2 * _CALLS_A_DOMAIN])[:_CALLS_A_DOMAIN] for name in TOPV2_DOMAINS
    ]
    shuffled = some([call for calls in domains for call in calls], 1)
    for part in range(len(NOTATIONS)):
        yield "topv2", Calls(with_other_names(shuffled[part :: len(NOTATIONS)], rng), {})

    bookings = [call for call in json_calls(training_rows("polyai")) if call.arguments][:_BOOKINGS]
    for part in range(3):
        yield "polyai", Calls(bookings[part::3], {})
    seal = seal_calls()
    for start in range(0, len(seal.calls) - _SEAL_ROWS_A_TASK, _SEAL_ROWS_A_TASK // 2):
        yield "seal-tools", seal._replace(calls=seal.calls[start : start + _SEAL_ROWS_A_TASK])


def single_commands() -> list[str]:
    """Utterances that each ask for one thing. Restaurants-8k is left out."""
    utterances = [row.utterance for corpus in KEPT.values() for row in training_rows(corpus)[:_COMMANDS_A_CORPUS]]
    utterances += [row.utterance for row in training_rows(KEPT["massive"])[_COMMANDS_A_CORPUS:]]
    utterances += [row.utterance for row in training_rows(KEPT["clinc"])[_COMMANDS_A_CORPUS:]]
    others = [*(sgd_calls(number, 0) for number in _SGD_NUMBERS), seal_calls()]
    return utterances + [call.utterance for own in others for call in own.calls[:_COMMANDS_A_CORPUS]]
