"""What the chat endpoint makes of a parse. The network is left out: each utterance is the form that it is parsed to."""

import json
from datetime import date
from unittest.mock import AsyncMock

import pytest
from fastapi.testclient import TestClient

from mr_forms import MrkitError, get_formalism
from mrkit.serving import build_app, scheduling
from pointer_parser.runtime.parser import Parser
from pointer_parser.runtime.schema.fields import read_form
from pointer_parser.runtime.text.words import Words
from pointer_parser.training.schemas.envelopes import schema_for
from pointer_parser.training.schemas.reading import read_schema
from pointer_parser.training.symbols import learn_task
from support.tools import CALLS, arguments, openai_tools, rows, usual

TEXT = {"type": "string"}
TIMER, STOP = usual("set_timer", {"minutes": 5}), usual("stop", {})
AS_JSON = {"type": "json_object"}


def task(pairs, schema=None, name="calls", mr="json"):
    given = schema and schema_for(read_schema(schema), [json.loads(form) for _, form in pairs])
    return learn_task(name, get_formalism(mr), [(Words(said), form) for said, form in pairs], None, given)[0]


class Echo(Parser):
    def __init__(self, tasks, fields):
        super().__init__(tasks, None, None)
        self.fields = {"confidence": 0.9, "score": 0.9, "in_scope": True, "truncated": False} | fields

    def __call__(self, forms, task, **options):
        is_valid, *rest = read_form(forms[0], self.tasks[self.task_index(task)].schema, date(2025, 3, 12))
        return [dict(zip(("value", "missing", "unresolved"), rest, strict=True), well_formed=is_valid) | self.fields]


def post(tasks, form, after=(), fields=None, **request):
    messages = [{"role": "user", "content": json.dumps(form)}, *after]
    client = TestClient(build_app(Echo(tasks, fields or {})))
    return client.post("/v1/chat/completions", json={"messages": messages} | request)


def reply(own, form, **request):
    """The calls, or else the reason for none, or else the content."""
    answer = post([own], form, **request).json()
    message = answer["choices"][0]["message"]
    calls = [call["function"] for call in message.get("tool_calls", ())]
    assert bool(calls) != bool(message["content"] or message["refusal"])
    return (
        [usual(call["name"], json.loads(call["arguments"])) for call in calls] or answer["reason"] or message["content"]
    )


@pytest.fixture(scope="module")
def single():
    return task(rows(), openai_tools())


@pytest.fixture(scope="module")
def several():
    return task([*rows(lambda *call: [usual(*call)]), ("hello", "[]")], openai_tools())


@pytest.mark.parametrize("schema", [openai_tools(), None], ids=["given", "inferred"])
@pytest.mark.parametrize(
    "layout",
    [
        lambda name, given: {"name": name} | ({"args": given} if given else {}),
        lambda name, given: {"intent": name, **given},
        lambda name, given: {name: given},
        lambda name, given: {"tool_calls": [{"type": "function", "function": usual(name, given)}]},
        lambda name, given: {"type": "tool_use", "name": name, "input": given},
    ],
)
def test_a_call_is_found_however_the_rows_write_it(layout, schema):
    own = task(rows(layout, [("start a timer", "set_timer", {}), *CALLS]), schema)
    for call in (TIMER, STOP):
        assert reply(own, layout(*call.values())) == [call]


@pytest.mark.parametrize(
    ("form", "fields", "expected"),
    [
        (TIMER, {"in_scope": False}, "out_of_scope"),
        (TIMER, {"truncated": True}, "truncated"),
        (TIMER, {"confidence": 0.49}, "low_confidence"),
        (TIMER, {"confidence": 0.5, "score": 0.1}, [TIMER]),
        (TIMER, {"confidence": None, "in_scope": None, "score": 0.4}, "low_confidence"),
        (TIMER, {"confidence": None, "in_scope": None}, [TIMER]),
        (usual("lost", {}), {}, "low_confidence"),
        (usual("set_timer", {}), {}, "missing"),
        (usual("book_hut", {"town": "Saas", "day": "some day"}), {}, "unresolved"),
    ],
)
def test_when_it_does_not_act(single, form, fields, expected):
    assert reply(single, form, fields=fields) == expected


def test_no_call_where_none_may_be_made_or_the_form_has_none(single, several):
    assert reply(single, TIMER, tool_choice="none") == reply(single, TIMER, tools=[]) == reply(several, []) == "no_tool"


def test_a_request_s_own_required_arguments_count():
    tools = openai_tools({"set_timer": arguments(["minutes", "label"], label=TEXT)})
    answer = post([task(rows())], TIMER, tools=tools).json()
    assert answer["reason"] == "missing" and answer["choices"][0]["message"]["content"].endswith(": label.")
    assert reply(task(rows()), TIMER, tools=openai_tools({"set_timer": {"required": [[]], "properties": 1}})) == [TIMER]


def test_strict_mode_s_optional_arguments_are_filled_and_not_asked_for():
    note, beds = {"anyOf": [TEXT, {"type": "null"}]}, {"type": "integer", "default": 1}
    tools = openai_tools({"book": arguments(["town", "note", "beds"], town={}, note=note, beds=beds)})
    form = usual("book", {"town": "Saas"})
    filled = usual("book", {"town": "Saas", "note": None, "beds": 1})
    for schema in (tools, None):
        own = task([("book Saas", json.dumps([form]))], schema)
        assert reply(own, [form, form], tools=tools) == [filled, filled]
        assert reply(own, [usual("book", {})], tools=tools) == "missing"


def made(*calls):
    called = [{"id": "1", "function": {"name": call["name"], "arguments": "{}"}} for call in calls]
    results = [{"role": "tool", "tool_call_id": "1", "content": f"{call['name']} ran"} for call in calls]
    return [{"role": "assistant", "content": None, "tool_calls": called}, *results]


def test_several_calls_at_once_or_in_turn_and_none_twice(several):
    both = [TIMER, STOP]
    assert reply(several, both) == both
    assert reply(several, both, after=made(*both)) == "set_timer ran\nstop ran"
    steps = [[], made(TIMER), made(TIMER) + made(STOP), made(STOP), made(TIMER)[1:]]
    assert [reply(several, both, after=step, parallel_tool_calls=False) for step in steps] == [
        [TIMER],
        [STOP],
        "set_timer ran\nstop ran",
        "stop ran",
        "set_timer ran",
    ]
    assert reply(several, both, after=[*made(*both), {"role": "user", "content": json.dumps([STOP])}]) == [STOP]


def test_structured_output(single):
    order = task([("a hut on may 3", '{"day": "may 3"}')], arguments(["day"], day=TEXT | {"format": "date"}))
    assert reply(order, {"day": "tomorrow"}) == '{"day": "2025-03-13"}'
    assert json.loads(reply(single, TIMER, response_format=AS_JSON)) == TIMER
    assert reply(single, TIMER, response_format=AS_JSON, tools=openai_tools()) == [TIMER]
    message = post([order], {}, response_format=AS_JSON).json()["choices"][0]["message"]
    assert message["content"] is None and "day" in message["refusal"]


def test_the_model_names_a_json_task(single):
    other, sql = task(rows(), name="team/other"), task([("all", "SELECT a FROM b")], name="sql", mr="sql")
    assert post([single, other], TIMER, model="team/other").json()["model"] == "team/other"
    assert post([sql, single], TIMER, model="any").json()["model"] == "calls"
    for tasks, model, cause in [
        ([single, other], "any", "Name as the model: calls, team/other."),
        ([single, sql], "sql", "'sql' is no JSON task"),
        ([sql], "any", "has no JSON task"),
    ]:
        refused = post(tasks, TIMER, model=model)
        assert refused.status_code == 404 and cause in refused.json()["error"]["message"]


def test_it_waits_in_the_server_s_queue(single, monkeypatch):
    monkeypatch.setattr(scheduling.Scheduler, "run", AsyncMock(side_effect=scheduling.QueueFullError))
    refused = post([single], TIMER)
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")


def test_no_page_may_call_it_unless_its_origin_is_named(single):
    asked = {"Origin": "http://localhost", "Access-Control-Request-Method": "POST"}
    asked["Access-Control-Request-Headers"] = "authorization, content-type, x-stainless-lang"
    for cors, allowed in [([], None), (["http://a"], None), (["HTTP://localhost:80/"], asked["Origin"]), (["*"], "*")]:
        client = TestClient(build_app(Echo([single], {}), cors=cors))
        assert (
            client.options("/v1/chat/completions", headers=asked).headers.get("access-control-allow-origin") == allowed
        )
    # A page needs no leave to send plain text.
    body = json.dumps({"messages": [{"role": "user", "content": json.dumps(STOP)}]})
    assert client.post("/v1/chat/completions", content=body, headers={"Content-Type": "text/plain"}).status_code == 400
    for origin in ("localhost:3000", "https://a.example/app", "https://*.example"):
        with pytest.raises(MrkitError, match="--cors takes one origin"):
            build_app(Echo([single], {}), cors=[origin])


@pytest.mark.parametrize(
    ("minutes", "is_allowed"),
    [
        ({"type": "integer", "maximum": 5}, True),
        ({"type": "integer", "maximum": 4}, False),
        ({"enum": [1, 10]}, False),
        ({"type": "string"}, False),
        ({"anyOf": [{"type": "null"}, {"type": "number", "multipleOf": 2}]}, False),
        ({"$ref": "#/$defs/few"}, False),
        ({"$ref": "#/$defs/endless"}, False),
        ({"$ref": "elsewhere.json", "description": 3}, True),
        ({"maximum": "many"}, False),
    ],
)
def test_no_call_breaks_the_request_s_own_schema(single, minutes, is_allowed):
    shared = {"few": {"exclusiveMaximum": 5}, "endless": {"anyOf": [{"$ref": "#/$defs/endless"}] * 2}}
    tools = openai_tools({"set_timer": arguments(minutes=minutes) | {"$defs": shared}})
    assert reply(single, TIMER, tools=tools) == ([TIMER] if is_allowed else "not_allowed")
