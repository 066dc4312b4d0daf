"""The Schema-Guided Dialogue corpus as tool calls, with its services' schemas in each of SGD-X's wordings."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mr_corpora.fetch import Files
from mr_corpora.files.text import read_text
from mr_corpora.formats.calls import call_form
from mr_corpora.own_copies import own_files
from mr_corpora.rows import Row
from mr_corpora.splits import DEV

# The original, and then SGD-X's, each further from it.
WORDINGS = range(6)
_ORIGIN = "a copy of github.com/google-research-datasets/dstc8-schema-guided-dialogue"

Service = dict[str, Any]


def services(files: Files, wording: int = 0) -> dict[str, Service]:
    """By their original names. Every wording lists a service's slots and intents in the same order."""
    found: dict[str, Service] = {}
    for split in ("train", "dev", "test"):
        original = _schema_file(files, split)
        worded = own_files(files, f"v{wording}/{split}/schema.json", _ORIGIN)[0] if wording else original
        names = [service["service_name"] for service in json.loads(read_text(original))]
        found |= dict(zip(names, json.loads(read_text(worded)), strict=True))
    return found


def _schema_file(files: Files, split: str) -> Path:
    return min(own_files(files, f"{split}/schema.json", _ORIGIN), key=lambda path: len(path.parts))


def tools(service: Service) -> list[dict[str, Any]]:
    """Its intents, each of which may take any of its slots."""
    parameters = {"type": "object", "properties": {slot["name"]: _parameter(slot) for slot in service["slots"]}}
    return [
        {"name": intent["name"], "description": intent["description"], "parameters": parameters}
        for intent in service["intents"]
    ]


def _parameter(slot: dict[str, Any]) -> dict[str, Any]:
    values = [_typed(text) for text in slot["possible_values"]] if slot["is_categorical"] else []
    if values and all(isinstance(value, bool) for value in values):
        kind: dict[str, Any] = {"type": "boolean"}
    elif values and all(isinstance(value, int) for value in values):
        kind = {"type": "integer"}
    else:
        kind = {"enum": values} if values else {"type": "string"}
    return kind | {"description": slot["description"]}


def _typed(text: str) -> str | int | bool:
    return int(text) if text.isdigit() else {"True": True, "False": False}.get(text, text)


def sgd_rows(files: Files, split: str) -> Iterator[Row]:
    """The user's turns that state an intent for one service, without repeats. A call has only what its turn says."""
    folder, known, seen = _schema_file(files, "dev" if split == DEV else split).parent, services(files), set()
    for path in sorted(folder.glob("dialogues_*.json")):
        for turn in (turn for dialogue in json.loads(read_text(path)) for turn in dialogue["turns"]):
            utterance, (frame, *others) = turn["utterance"], turn["frames"]
            intents = [action["values"][0] for action in frame["actions"] if action["act"] == "INFORM_INTENT"]
            if intents and not others and utterance not in seen:
                seen.add(utterance)
                form = call_form(intents[0], _arguments(utterance, frame, known[frame["service"]]))
                yield Row(utterance, form, str(path), columns={"service": frame["service"]})


def _arguments(utterance: str, frame: dict[str, Any], service: Service) -> list[tuple[str, object]]:
    """In the order in which they are said. A categorical value has no span, and may not be spelled out."""
    placed: list[tuple[int, str, object]] = [
        (span["start"], span["slot"], utterance[span["start"] : span["exclusive_end"]]) for span in frame["slots"]
    ]
    categories = {slot["name"]: slot["possible_values"] for slot in service["slots"] if slot["is_categorical"]}
    for action in frame["actions"]:
        if action["act"] == "INFORM" and (text := action["canonical_values"][0]) in categories.get(action["slot"], ()):
            start = utterance.lower().find(text.lower())
            placed.append((len(utterance) if start < 0 else start, action["slot"], _typed(text)))
    return [(slot, value) for _, slot, value in sorted(placed, key=lambda argument: argument[0])]
