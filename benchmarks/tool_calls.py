"""Voice commands as tool calls, from 490 rows: TOP's flat requests, written as JSON or as S-expressions.

The first argument is `json` or `sexpr`. Others are settings, as name=value.
"""

from __future__ import annotations

import csv
import json
import random
import sys
import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import jsonschema
from transformers import logging

import mrkit
from mr_corpora.source import parse_source
from mr_forms.scoring import score
from mr_forms.utterances import utterance_key
from pointer_parser.training import train

_TRAINING_ROWS, _TEST_ROWS = 490, 700
_NAMED = {"location", "destination", "source", "name_event", "path"}
_MR = sys.argv[1]
_SETTINGS = tomllib.loads("\n".join(sys.argv[2:]))


class Command(NamedTuple):
    utterance: str
    tool: str
    arguments: dict[str, str]

    @property
    def form(self) -> str:
        if _MR == "json":
            return json.dumps({"name": self.tool, "arguments": self.arguments})
        slots = "".join(f" ({slot} {json.dumps(value)})" for slot, value in self.arguments.items())
        return f"({self.tool}{slots})"


def commands(split: str) -> list[Command]:
    """The rows with one intent, and no slot twice, in a seeded order."""
    source, found = parse_source("top"), []
    for row in source.rows(split):
        frame, *others = source.formalism.frames(row.target) or ()
        arguments = {slot.removeprefix("SL:").lower(): value for slot, value in frame.slots}
        if not others and row.target.count("[IN:") == 1 and len(arguments) == len(frame.slots):
            found.append(Command(row.utterance, frame.intent.removeprefix("IN:").lower(), arguments))
    return random.Random(0).sample(found, len(found))


def schemas(rows: Iterable[Command]) -> dict[str, dict[str, object]]:
    slots: defaultdict[str, dict[str, object]] = defaultdict(dict)
    for row in rows:
        slots[row.tool] |= {slot: {"type": "string"} for slot in row.arguments}
    return {tool: {"type": "object", "properties": own, "additionalProperties": False} for tool, own in slots.items()}


def write_lexicon(path: Path, rows: Iterable[Command]) -> None:
    """The places and events that the rows name, as an assistant's database would know them."""
    entries = {argument for row in rows for argument in row.arguments.items() if argument[0] in _NAMED}
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("slot", "value"), *sorted({(slot, value.lower()) for slot, value in entries})])


def main(scratch: Path) -> None:
    known, tested = commands("train"), commands("test")[:_TEST_ROWS]
    taught, tools = known[:_TRAINING_ROWS], schemas(known)
    lines = [json.dumps({"utterance": row.utterance, "target": row.form}) for row in taught]
    (scratch / "rows.jsonl").write_text("\n".join(lines), encoding="utf-8")
    (scratch / "tools.json").write_text(json.dumps([{"name": name, "parameters": own} for name, own in tools.items()]))
    schema = f",schema={scratch / 'tools.json'}" if _MR == "json" else ""
    train([f"calls={scratch / 'rows.jsonl'},mr={_MR}{schema}"], scratch / "parser", **_SETTINGS)

    write_lexicon(scratch / "known.csv", [*known, *tested])
    for title, lexicon in [("Without a lexicon", None), ("With one, given when parsing", scratch / "known.csv")]:
        parses = list(mrkit.load_parser(scratch / "parser", lexicon=lexicon)([row.utterance for row in tested]))
        # A known value is written as the lexicon spells it, so case is ignored.
        summary = score([parse["form"].lower() for parse in parses], [row.form.lower() for row in tested], _MR).summary
        print(f"{title}: {summary['equivalent_match']:.1f} right, {summary['well_formed']:.1f} well formed")
        if _MR == "json":
            calls = [json.loads(parse["form"]) for parse in parses]
            valid = sum(jsonschema.Draft202012Validator(tools[c["name"]]).is_valid(c["arguments"]) for c in calls)
            unsaid = sum(
                utterance_key(value) not in utterance_key(row.utterance)
                for call, row in zip(calls, tested, strict=True)
                for value in call["arguments"].values()
            )
            print(f"  {valid} of {len(calls)} calls are valid, and {unsaid} values are not in their utterance.")


if __name__ == "__main__":
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
