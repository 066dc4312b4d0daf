"""Training and scoring on rows in memory, and on other tools' files."""

import json

import pandas as pd
import pytest

import mrkit
from mr_corpora.source import source_of
from mr_forms import MrkitError
from pointer_parser.training.tasks import read_sources

DOCKS = [a + b for a in ("Ab", "Cor", "Del", "Fo", "Gal") for b in ("ton", "ford", "by", "wick")]
ROWS = [
    {"text": f"a bike at {dock}", "call": {"name": "rent", "arguments": {"dock": dock}}, "ending": dock[-1]}
    for dock in DOCKS
]
SONGS = [f"sing me song {number}" for number in range(6)]


def rent(dock: str, count: int):
    """Rent bikes."""


def test_rows_in_memory(recipe):
    frame = pd.DataFrame(ROWS)
    record = mrkit.train({"mine": frame}, "parser", recipe, mr="json", schema=[rent], out_of_scope=SONGS, steps=2)
    assert record["tasks"]["mine"]["rows"] == {"train": 16, "validation": 2, "test": 2} and record["own_data"]
    assert "count" in mrkit.load_parser("parser")("a bike at Abton")["missing"]
    # Of the rows that were trained on, only those that were held out are scored.
    for tasks in ((), {"mine": frame}, frame):
        found = mrkit.evaluate("parser", tasks, by="ending", num_beams=1)["mine"].scores.summary
        assert sum(part["rows"] for part in found["by"].values()) == found["rows"] == 2


def chat(text, call):
    reply = {"tool_calls": [{"function": call | {"arguments": json.dumps(call["arguments"])}}]} if call else {}
    tool = {"name": "rent", "parameters": {"properties": {"dock": {"type": "string"}}, "type": "object"}}
    messages = [{"role": "user", "content": text}, {"role": "assistant", "content": "", **reply}]
    return {"messages": messages, "tools": [{"type": "function", "function": tool}]}


def test_chats_bring_their_tools_and_what_is_out_of_scope(recipe, tmp_path):
    chats = [*(chat(row["text"], row["call"]) for row in ROWS), *(chat(song, None) for song in SONGS)]
    mrkit.train(
        {"mine": chats}, "parser", recipe, steps=2, dev=[chat(f"one at {d}", ROWS[0]["call"]) for d in DOCKS[:5]]
    )
    assert json.loads((tmp_path / "parser/held_out/task0-out-of-scope.json").read_text()) == SONGS
    assert mrkit.load_parser("parser").tasks[0].schema.is_given
    new = [chat("a bike at Quay", ROWS[0]["call"]), chat("play a tune", None)]
    assert "out_of_scope_caught" in mrkit.evaluate("parser", {"mine": new}, num_beams=1)["mine"].scores.summary
    with pytest.raises(MrkitError, match="mine, row 27: the form breaks the schema"):
        mrkit.train({"mine": [*chats, chat("ring", {"name": "ring", "arguments": {}})]}, "other", recipe)


def test_a_tool_may_be_defined_in_several_ways_and_called_twice_at_once():
    counted = chat("two bikes", {"name": "rent", "arguments": {"count": 2}})
    counted["tools"][0]["function"]["parameters"]["properties"] = {"count": {"type": "integer"}}
    twice = chat("two bikes at Abton", ROWS[0]["call"])
    twice["messages"][1]["tool_calls"] *= 2
    [task] = read_sources([source_of([chat("a bike at Abton", ROWS[0]["call"]), counted, twice])], skip_invalid=False)
    assert len(task.splits["train"]) == 3 and task.schema.is_given


def test_rasa_brings_its_lexicon(recipe, write):
    examples = "".join(f"    - a bike at [{dock}](home-dock)\n" for dock in DOCKS)
    known = "- lookup: home-dock\n  examples: |\n    - Quay\n- synonym: Quay\n  examples: |\n    - the harbour\n"
    mrkit.train(write("nlu.yml", f"nlu:\n- intent: rent\n  examples: |\n{examples}{known}"), "parser", recipe, steps=2)
    assert list(mrkit.load_parser("parser").tasks[0].lexicon.to_data().values()) == ["Quay\tthe harbour"]
