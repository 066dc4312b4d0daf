"""Intents and slots, in each layout that writes them."""

import json

import pytest

from mr_forms import get_formalism
from mr_forms.frames import Frame

ARGUMENTS = {"port": "Cork", "crew": 2.0}
ENCODED = json.dumps(ARGUMENTS)
TOOL_CALL = {"id": "c1", "type": "function", "function": {"name": "sail", "arguments": ENCODED}}
TOOL_USE = {"type": "tool_use", "id": "t1", "name": "sail", "input": ARGUMENTS}


def frames(mr, form):
    assert get_formalism(mr).reads(form)
    return get_formalism(mr).frames(form)


@pytest.mark.parametrize(
    "form",
    [
        {"name": "sail", "arguments": ARGUMENTS},
        {"type": "function_call", "call_id": "c1", "name": "sail", "arguments": ENCODED},
        TOOL_CALL,
        {"tool_calls": [TOOL_CALL]},
        {"choices": [{"index": 0, "message": {"role": "assistant", "content": None, "tool_calls": [TOOL_CALL]}}]},
        TOOL_USE,
        {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "Aye."}, TOOL_USE]},
        [{"type": "text", "text": "Aye."}, TOOL_USE],
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "sail", "arguments": ARGUMENTS}},
        {"sail": ARGUMENTS},
        [{"sail": ENCODED}],
        {"intent": "sail", "slots": ARGUMENTS},
        {"intent": "sail", "slots": [{"slot": "port", "value": "Cork"}, {"name": "crew", "value": 2}]},
        {"intent": "sail", "slots": [["port", "Cork"], {"crew": 2}]},
        {"intent": {"name": "sail"}, "entities": [{"entity": key, "value": item} for key, item in ARGUMENTS.items()]},
        {"action": "sail", **ARGUMENTS},
    ],
)
def test_layouts_of_json(form):
    assert frames("json", json.dumps(form)) == [Frame("sail", (("port", '"Cork"'), ("crew", "2")))]


@pytest.mark.parametrize(
    ("mr", "form", "expected"),
    [
        ("json", '[{"name": "a"}, {"name": "b", "arguments": {}}]', [("a", ()), ("b", ())]),
        ("json", '{"intent": "call", "name": "Ines"}', [("call", (("name", '"Ines"'),))]),
        ("json", '{"action": "send", "body": "hi"}', [("send", (("body", '"hi"'),))]),
        ("json", '{"method": "add", "params": [1, "1"]}', [("add", (("0", "1"), ("1", '"1"')))]),
        ("json", '{"name": "f", "arguments": {"to": {"b": 1, "a": 2}}}', [("f", (("to", '{"a": 2, "b": 1}'),))]),
        ("json", '{"port": "Cork"}', [("", (("port", '"Cork"'),))]),
        ("json", '{"role": "assistant", "content": "No."}', []),
        ("json", "[]", []),
        (
            "term",
            "[a.b('x', 2.0, k=g(z=1, y=2)), c()]",
            [("a.b", (("0", '"x"'), ("1", "2"), ("k", "g(y=2, z=1)"))), ("c", ())],
        ),
        (
            "top",
            "[IN:GO to [SL:TO [IN:HOME of [SL:WHO Ines ] ] ] by [SL:BY night bus ] ]",
            [("IN:GO", (("SL:BY", "night bus"), ("SL:TO", "[IN:HOME [SL:WHO Ines ] ]")))],
        ),
        ("funql", "answer(all)", None),
    ],
)
def test_frames(mr, form, expected):
    assert frames(mr, form) == expected
