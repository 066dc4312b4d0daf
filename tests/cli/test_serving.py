"""`mrkit serve`, as a process on loopback."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from mr_corpora.source import parse_source
from mrkit import load_parser
from support.served import answer, ask, served

TASK = {"task": "example/funql"}


@pytest.fixture(scope="module")
def port(trained):
    with served(trained) as port:
        yield port


def test_one_utterance_and_several(port, trained):
    parser = load_parser(trained)
    assert answer(port, {"inputs": "show trails", "parameters": TASK}) == parser("show trails", **TASK)
    several = answer(port, {"inputs": ["show trails", "trails in \ud800"], "parameters": TASK | {"n_best": 2}})
    assert [(parse["utterance"], len(parse["alternatives"])) for parse in several] == [
        ("show trails", 2),
        ("trails in \ud800", 2),
    ]


def test_the_routes_that_describe_it(port, trained):
    assert answer(port, path="/health") == {"status": "ok"}
    assert answer(port, path="/tasks")[1] == {"name": "example/sql", "formalism": "sql"}
    described = answer(port, path="/openapi.json")["components"]["schemas"]["Parse"]["properties"]
    assert described.keys() >= load_parser(trained)("show trails", n_best=2, **TASK).keys()


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 422, "not valid JSON"),
        (b'{"inputs": "\xff"}', 400, "parsing the body"),
        (b"[" * 100_000, 400, "parsing the body"),
        ([], 422, "JSON object"),
        ({}, 422, "inputs: Field required"),
        ({"inputs": [1]}, 422, "list of strings"),
        ({"inputs": "a"}, 400, "several tasks"),
        ({"inputs": " ", "parameters": TASK}, 400, "empty"),
        ({"inputs": "a", "parameters": {"task": "other"}}, 400, "Unknown task 'other'"),
        ({"inputs": "a", "parameters": {"beams": 2}}, 422, "parameters.beams"),
        ({"inputs": "a", "parameters": {"num_beams": float("nan")}}, 422, "parameters.num_beams"),
        ({"inputs": ["a"] * 257, "parameters": TASK}, 413, "limit of 256"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_bad_input_names_its_cause(port, body, status, cause):
    found, content = ask(port, body)
    assert found == status and cause in json.loads(content)["error"]


def test_an_oversized_body_is_refused_before_it_is_sent(port):
    assert ask(port, b"", **{"Content-Length": "1000001"})[0] == 413


def test_fifty_clients_each_get_their_own_answer(port, trained):
    texts = [row.utterance for row in parse_source("example/funql").rows("test")[:50]]
    with ThreadPoolExecutor(50) as pool:
        found = list(pool.map(lambda text: answer(port, {"inputs": text, "parameters": TASK}), texts))
    expected = load_parser(trained)(texts, **TASK)
    assert [(parse["utterance"], parse["form"]) for parse in found] == [(p["utterance"], p["form"]) for p in expected]


def test_a_port_that_is_taken(mrkit, port, trained):
    assert "Cannot listen" in mrkit.refusal("serve", trained, "--port", port)
