"""A JSON task with a schema, from the command line to the server."""

import json
import subprocess
import sys
from datetime import date
from pathlib import Path

import jsonschema
import pytest
from fastapi.testclient import TestClient

from mr_forms import get_formalism
from mrkit import load_parser
from mrkit.serving import build_app
from pointer_parser.runtime.errors import InputError
from pointer_parser.training.augmentation import selection
from pointer_parser.training.augmentation.rows import TranscribedRow
from support.tools import CALLS, TOOLS, openai_tools, rows, usual, write_json, write_rows

BROKEN = ("stop the hall", json.dumps(usual("stop", {"room": "hall"})))
TASK = "calls=rows.jsonl,mr=json,schema=tools.json"


def test_a_parse_has_its_value_and_what_it_lacks(assistant, mrkit):
    [booked, timer] = mrkit.json(
        "parse", assistant, "book a hut in Abton for tomorrow", "start a timer", "--now", "2025-03-12"
    )
    assert json.loads(booked["form"]) == usual("book_hut", {"town": "Abton", "day": "tomorrow"})
    assert booked["value"] == usual("book_hut", {"town": "Abton", "day": "2025-03-13"})
    assert (booked["missing"], booked["unresolved"]) == ([], [])
    assert (timer["value"], timer["missing"]) == (usual("set_timer", {}), ["minutes"])
    assert "Utterance 1 does not give: minutes." in mrkit("parse", assistant, "start a timer").err
    assert "now must be a date" in mrkit.refusal("parse", assistant, "stop", "--now", "soon")


def test_tools_narrow_the_search_and_a_forced_call_is_improbable(assistant):
    parser, said = load_parser(assistant), "book a hut in Abton for tomorrow"
    assert parser(said, tools=["book_hut", "stop"]) == parser(said)
    forced = parser(said, tools=["set_timer"])
    assert (forced["value"]["name"], forced["well_formed"]) == ("set_timer", True) and forced["score"] < 0.1
    for tools, message in [(["stop", "go"], "has no tool 'go'. Its tools are: set_timer"), ("stop", "must be a list")]:
        with pytest.raises(InputError, match=message):
            parser(said, tools=tools)


@pytest.mark.parametrize("num_beams", [1, 4])
def test_whatever_is_said_every_form_is_a_valid_call(assistant, num_beams):
    said = [
        "timer for 500 minutes",
        "timer for some minutes",
        "dim the barn to 0",
        'book " } \\',
        "?",
        "stop stop 3 hall",
    ]
    for parse in load_parser(assistant)(said, num_beams=num_beams, n_best=num_beams):
        assert parse["missing"] == [
            key for key in TOOLS[parse["value"]["name"]]["required"] if key not in parse["value"]["arguments"]
        ]
        for found in parse["alternatives"]:
            call = json.loads(found["form"])
            assert found["well_formed"]
            jsonschema.validate(
                call["arguments"], TOOLS[call["name"]] | {"required": [], "additionalProperties": False}
            )


@pytest.mark.slow
def test_an_export_gives_the_same_fields_and_is_served(assistant, mrkit):
    mrkit("export", assistant, "--output", "export", "--float")
    said, fields = "book a hut in Abton for tomorrow", ("form", "value", "missing", "unresolved")
    client = TestClient(build_app(load_parser("export")))
    served = client.post("/", json={"inputs": said, "parameters": {"now": "2025-03-12"}}).json()
    parsed = load_parser(assistant)(said, now=date(2025, 3, 12))
    assert [served[field] for field in fields] == [parsed[field] for field in fields]
    assert client.post("/", json={"inputs": said}).json()["unresolved"] == ["day"]
    assert client.post("/", json={"inputs": said, "parameters": {"now": "soon"}}).status_code == 400
    alone = subprocess.run([sys.executable, "-I", "export/pointer_runtime.py", said], capture_output=True, check=True)
    assert json.loads(alone.stdout)["unresolved"] == ["day"]


def test_recombined_rows_that_break_the_schema_are_dropped(assistant, monkeypatch):
    made = [BROKEN, ("timer for 95 minutes", json.dumps(usual("set_timer", {"minutes": 95}))), rows()[0]]
    monkeypatch.setattr(selection, "_candidates", lambda *_: made)
    processor = load_parser(assistant).engine.processor
    examples = [TranscribedRow(processor.read(said).words, form, {}) for said, form in rows()]
    [kept] = selection.recombined_rows(examples, get_formalism("json"), processor, 0, set(), 9, 0)
    assert kept.items() <= processor.encode(*rows()[0]).items()


def test_a_row_that_breaks_the_schema_is_named_or_skipped(mrkit, recipe):
    write_rows("rows.jsonl", [*rows()[:2], BROKEN, *rows()[2:]])
    write_json("tools.json", openai_tools())
    command = ("train", "--task", TASK, "--output", "run", "--recipe", recipe, "--steps", 1, "--recombine", 0)
    message = mrkit.refusal(*command)
    assert "rows.jsonl, line 3: the form breaks the schema: arguments.room is an unknown key" in message
    assert mrkit.json(*command, "--skip-invalid")["tasks"]["calls"]["skipped"] == 1


def test_fine_tuning_holds_rows_to_the_stored_schema_or_to_a_new_one(assistant, mrkit, recipe):
    command = ("train", "--from", assistant, "--output", "run", "--recipe", recipe, "--steps", 1, "--recombine", 0)
    write_rows("rows.jsonl", [BROKEN])
    assert "line 1: the form breaks the schema" in mrkit.refusal(*command, "--task", "calls=rows.jsonl,mr=json")

    write_rows(
        "rows.jsonl", rows(calls=[(f"new {said}", name, given) for said, name, given in CALLS if name == "set_timer"])
    )
    write_json("tools.json", openai_tools({"set_timer": TOOLS["set_timer"]}))
    assert "break the new schema" in mrkit.refusal(*command, "--task", TASK)
    mrkit(*command, "--task", TASK, "--skip-invalid")
    assert load_parser("run")("kitchen light on")["value"]["name"] == "set_timer"


def test_a_schema_is_only_for_json_and_is_never_overwritten(assistant, mrkit, recipe):
    write_rows("rows.jsonl", rows())
    write_json("tools.json", openai_tools())
    command = ("train", "--output", "run", "--recipe", recipe, "--task")
    assert "schema= is for JSON, but" in mrkit.refusal(*command, "example/funql,schema=tools.json")
    assert "Cannot read lost.json" in mrkit.refusal(*command, "rows.jsonl,mr=json,schema=lost.json")
    assert "would replace the input" in mrkit.refusal("eval", assistant, "--task", TASK, "--predictions", "tools.json")
    assert json.loads(Path("tools.json").read_text()) == openai_tools()
