"""The chat endpoint of `mrkit serve`, as a process on loopback, asked by OpenAI's own client."""

import json
from datetime import date, timedelta

import openai
import pytest

from pointer_parser.exporting import export
from support.served import ask, served
from support.tools import TOOLS, openai_tools

BOOK = "book a hut in Abton for tomorrow"
PAGE = "https://huts.example"


@pytest.fixture(scope="module")
def client(assistant, tmp_path_factory):
    small = export(assistant, tmp_path_factory.mktemp("small"), int8=False)["folder"]
    options = ("--min-confidence", "0.2", "--cors", f"{PAGE}/")
    with (
        served(small, *options, without=("torch", "transformers", "jsonschema", "openai")) as port,
        openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="any", max_retries=0) as client,
    ):
        yield client


def asking(said, **options):
    messages = [{"role": "system", "content": "You run a hut."}, {"role": "user", "content": said}]
    return {"model": "gpt-4o", "messages": messages, "tools": openai_tools(), "temperature": 0} | options


def calls(completion):
    found = completion.choices[0].message.tool_calls or []
    return [(call.function.name, json.loads(call.function.arguments)) for call in found]


def test_each_json_task_is_a_model(client):
    assert [model.id for model in client.models.list()] == [client.models.retrieve("calls").id] == ["calls"]


def test_a_request_gives_a_call_with_dates_from_the_clock_or_from_now(client):
    before = date.today()
    completion = client.chat.completions.create(**asking(BOOK))
    [(name, arguments)] = calls(completion)
    assert (name, completion.choices[0].finish_reason, completion.model) == ("book_hut", "tool_calls", "calls")
    assert date.fromisoformat(arguments["day"]) - timedelta(1) in (before, date.today())
    assert json.loads(completion.parse["form"])["arguments"]["day"] == "tomorrow"
    openai.types.chat.ChatCompletion.model_validate(completion.to_dict())

    dated = client.chat.completions.create(**asking([{"type": "text", "text": BOOK}]), extra_body={"now": "2025-03-12"})
    assert calls(dated) == [("book_hut", {"town": "Abton", "day": "2025-03-13"})]


@pytest.mark.parametrize("said", [BOOK, "start a timer"])
def test_a_stream_adds_up_to_the_same_answer(client, said):
    request = asking(said, extra_body={"now": "2025-03-12"})
    whole = client.chat.completions.create(**request)
    chunks = list(client.chat.completions.create(**request, stream=True, stream_options={"include_usage": True}))
    for chunk in chunks:
        openai.types.chat.ChatCompletionChunk.model_validate(chunk.to_dict())
    assert (chunks[-1].choices, chunks[-1].usage.total_tokens) == ([], 0)

    del request["tools"]
    with client.chat.completions.stream(**request) as stream:
        added = stream.get_final_completion()
    assert (calls(added), added.parse) == (calls(whole), whole.parse)
    assert added.choices[0].message.content == whole.choices[0].message.content
    assert added.choices[0].finish_reason == whole.choices[0].finish_reason


def test_an_agent_s_loop_ends_with_the_tool_s_result(client):
    request = asking("timer for 5 minutes", parallel_tool_calls=False)
    first = client.chat.completions.create(**request)
    assert calls(first) == [("set_timer", {"minutes": 5})]
    message = first.choices[0].message
    request["messages"] += [message, {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "It runs."}]
    [last] = client.chat.completions.create(**request).choices
    assert (last.message.content, last.message.tool_calls, last.finish_reason) == ("It runs.", None, "stop")


STOP = {"type": "function", "function": {"name": "stop"}}


@pytest.mark.parametrize(
    "narrowing",
    [
        {"tools": [STOP]},
        {"tool_choice": STOP},
        {"tool_choice": {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [STOP]}}},
    ],
)
def test_tools_narrow_the_search_and_another_tool_s_request_is_not_acted_on(client, narrowing):
    completion = client.chat.completions.create(**asking(BOOK, **narrowing))
    assert (completion.parse["value"]["name"], calls(completion)) == ("stop", [])
    assert calls(client.chat.completions.create(**asking("stop", **narrowing))) == [("stop", {})]


def test_what_is_missing_is_named(client):
    completion = client.chat.completions.create(**asking("start a timer", tool_choice="required"))
    assert (calls(completion), completion.reason) == ([], "missing")
    assert "minutes" in completion.choices[0].message.content


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tools": openai_tools(TOOLS | {"order_pizza": {}})}, "has no tool 'order_pizza'. Its tools are: set_timer"),
        ({"tools": [{"type": "web_search"}]}, "has no tool 'web_search'"),
        ({"tools": [{"type": "function", "name": "stop"}]}, 'needs its name under "function"'),
        ({"tools": openai_tools()[:1], "tool_choice": STOP}, "'stop', which is not among the request's tools"),
        ({"tool_choice": "always"}, 'tool_choice: it must be "auto"'),
        ({"functions": [{"name": "stop"}]}, "functions: send them as tools"),
        ({"n": 2}, "n: Input should be 1"),
        ({"messages": [{"role": "system", "content": "stop"}]}, 'no message with the role "user"'),
        ({"messages": [{"role": "user", "content": " "}]}, "empty"),
        ({"messages": [{"role": "user", "content": 5}]}, "messages.0.content"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "a part of type 'image_url'"),
        ({"extra_body": {"now": "soon"}, "stream": True}, "now must be a date"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_a_bad_request_names_its_cause(client, options, cause):
    with pytest.raises(openai.BadRequestError) as refused:
        client.chat.completions.create(**asking("stop", **options))
    assert cause in refused.value.body["message"]


def test_the_server_s_own_refusals_take_openai_s_form(client):
    port, path = client.base_url.port, "/v1/chat/completions"
    for expected, (status, content) in {
        413: ask(port, b"", path, **{"Content-Length": "1000001"}),
        400: ask(port, b"{", path),
        404: ask(port, {}, "/v1/embeddings"),
    }.items():
        assert (status, json.loads(content)["error"]["type"]) == (expected, "invalid_request_error")


def test_only_the_named_origin_may_read_an_answer(client):
    for origin, allowed in [(PAGE, PAGE), ("https://other.example", None)]:
        answer = client.chat.completions.with_raw_response.create(**asking("stop"), extra_headers={"Origin": origin})
        assert answer.headers.get("access-control-allow-origin") == allowed
