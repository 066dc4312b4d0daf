"""The tasks on which `ablation.py` measures. No test row is read."""

from __future__ import annotations

import json
import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from mr_corpora.rows import Row
from mr_corpora.source import parse_source
from mr_corpora.splits import DEV, TRAIN
from mr_forms import get_formalism
from mr_forms.utterances import utterance_key

_FOLDS = 3
_MOST_SCORED = 800
# MASSIVE's intents that become tools. Each has over 70 training rows.
_TOOLS = (
    "alarm_set",
    "calendar_query",
    "calendar_remove",
    "calendar_set",
    "datetime_query",
    "email_sendemail",
    "play_music",
    "play_radio",
    "takeaway_order",
    "transport_query",
    "transport_ticket",
    "weather_query",
)


class Split(NamedTuple):
    """Training draws its own dev rows from `taught`, so not even the last pass sees those that are `scored`."""

    taught: list[Row]
    scored: list[Row]
    tools: Sequence[dict[str, Any]] = ()
    # Slots with their values, which only the variants with a lexicon are given.
    names: Sequence[tuple[str, str]] = ()


class SuiteTask(NamedTuple):
    formalism: str
    steps: int
    # From a run's seed.
    split: Callable[[int], Split]


def _by_utterance(row: Row) -> Hashable:
    return utterance_key(row.utterance)


def _by_funql_template(row: Row) -> Hashable:
    funql = get_formalism("funql")
    return tuple((node.label, len(node.children)) for node in funql.template(funql.parse(row.target)).walk())


def _fold(name: str, key: Callable[[Row], Hashable], seed: int) -> Split:
    """Each seed scores another fold. Rows with the same key are in the same fold."""
    source = parse_source(name)
    groups = defaultdict(list)
    for row in (row for split in (TRAIN, DEV) if split in source.splits for row in source.rows(split)):
        groups[key(row)].append(row)
    folds: list[list[Row]] = [[] for _ in range(_FOLDS)]
    for group in random.Random(0).sample(list(groups.values()), len(groups)):
        min(folds, key=len).extend(group)
    scored = folds.pop(seed % _FOLDS)
    return Split([row for fold in folds for row in fold], scored)


def _unseen_sample(dev: Sequence[Row], taught: Sequence[Row]) -> list[Row]:
    seen = set(map(_by_utterance, taught))
    unseen = [row for row in dev if _by_utterance(row) not in seen]
    return random.Random(0).sample(unseen, min(len(unseen), _MOST_SCORED))


def _reminders(seed: int) -> Split:
    taught = parse_source("topv2/reminder-25spis").rows(TRAIN)
    return Split(taught, _unseen_sample(parse_source("topv2/reminder").rows(DEV), taught))


def _massive_calls(split: str) -> dict[str, list[Row]]:
    """By tool, the requests that have no slot twice."""
    calls: dict[str, list[Row]] = {tool: [] for tool in _TOOLS}
    for row in parse_source("massive/en").rows(split):
        call = json.loads(row.target)
        if call["name"] in calls and all(isinstance(value, str) for value in call["arguments"].values()):
            calls[call["name"]].append(row)
    return calls


def _arguments(rows: Iterable[Row]) -> set[tuple[str, str]]:
    return {argument for row in rows for argument in json.loads(row.target)["arguments"].items()}


def _tool(name: str, rows: Sequence[Row]) -> dict[str, Any]:
    slots = {slot: {"type": "string"} for row in rows for slot in json.loads(row.target)["arguments"]}
    return {"name": name, "parameters": {"type": "object", "properties": slots, "additionalProperties": False}}


def _calls(rows_per_tool: int, seed: int) -> Split:
    """Each seed draws other training rows."""
    train, dev, rng = _massive_calls("train"), _massive_calls("dev"), random.Random(seed)
    taught = [row for rows in train.values() for row in rng.sample(rows, rows_per_tool)]
    scored = _unseen_sample([row for rows in dev.values() for row in rows], taught)
    # An application knows its contacts, places and songs, whether or not a training row says them.
    slots = {slot for slot, _ in _arguments(taught) if slot.endswith("_name") or slot == "person"}
    names = sorted(argument for argument in _arguments(chain(*train.values(), *dev.values())) if argument[0] in slots)
    return Split(taught, scored, [_tool(name, train[name] + dev[name]) for name in _TOOLS], names)


SUITE = {
    "geo-sql": SuiteTask("sql", 300, partial(_fold, "geoquery/sql", _by_utterance)),
    "geo-template": SuiteTask("funql", 300, partial(_fold, "geoquery/funql-template", _by_funql_template)),
    "jobs-prolog": SuiteTask("prolog", 300, partial(_fold, "jobs/prolog", _by_utterance)),
    "reminder": SuiteTask("top", 300, _reminders),
    "calls-10": SuiteTask("json", 200, partial(_calls, 10)),
    "calls-70": SuiteTask("json", 300, partial(_calls, 70)),
}
