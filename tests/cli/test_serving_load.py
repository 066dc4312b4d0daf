"""The server under load and neglect, with a stand-in parser that works only when the test lets it."""

import http.client
import json
import select
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from support import slow_parser
from support.served import answer

pytestmark = pytest.mark.slow

HEAD = b"POST / HTTP/1.1\r\nHost: here\r\nContent-Type: application/json\r\n"


class Server:
    def __init__(self, folder, stack):
        self.log, self.stack = folder / "log", stack
        self.log.touch()
        command = [sys.executable, "-P", slow_parser.__file__, self.log]
        self.process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        stack.callback(self.process.kill)
        self.port = int(self.process.stderr.readline().rpartition(":")[2])

    def send(self, content):
        client = self.stack.enter_context(socket.create_connection(("127.0.0.1", self.port), timeout=30))
        client.sendall(content)
        return client

    def post(self, inputs):
        body = json.dumps({"inputs": inputs}).encode()
        return self.send(HEAD + b"Content-Length: %d\r\n\r\n" % len(body) + body)

    def hold(self):
        """A large request on whose first slice the parser is now stuck."""
        client, deadline = self.post(["held"] * 256), time.monotonic() + 30
        while not self.parsed:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return client

    def catch_up(self):
        """A few round trips, by which it has seen whatever was sent before."""
        for _ in range(5):
            assert answer(self.port, path="/health") == {"status": "ok"}

    def release(self):
        self.catch_up()
        self.log.with_name("go").touch()

    @property
    def parsed(self):
        return self.log.read_text().splitlines()


@pytest.fixture
def server(tmp_path):
    with ExitStack() as stack:
        yield Server(tmp_path, stack)


def reply(client):
    with http.client.HTTPResponse(client) as response:
        response.begin()
        assert response.getheader("Content-Type") == "application/json"
        return response.status, json.loads(response.read())


def test_nothing_more_is_parsed_for_clients_that_left(server):
    clients = [server.hold(), *(server.post(["left"] * 256) for _ in range(39))]
    server.catch_up()
    for client in clients:
        client.close()
    server.release()
    assert len(answer(server.port, {"inputs": ["stayed"] * 256})) == 256
    assert "left" not in server.parsed and server.parsed.count("held") < 256


def test_a_full_queue_refuses_large_requests_and_still_takes_small_ones(server):
    clients = [server.hold(), *(server.post([f"{client} {row}" for row in range(256)]) for client in range(1, 40))]
    assert select.select(clients, [], [], 30)[0]
    assert answer(server.port, {"inputs": "small"}) == {"utterance": "small"}
    server.release()
    replies = list(map(reply, clients))
    assert {status for status, _ in replies} == {200, 503}
    for client, (status, content) in enumerate(replies[1:], 1):
        if status == 200:
            assert [parse["utterance"] for parse in content] == [f"{client} {row}" for row in range(256)]
        else:
            assert "Try again" in content["error"]
    assert len(answer(server.port, {"inputs": ["again"] * 256})) == 256


def test_a_middling_request_passes_a_large_one(server):
    clients = [server.hold(), server.post(["middling"] * 20)]
    server.release()
    assert [reply(client)[0] for client in clients] == [200, 200]
    assert server.parsed[-1] == "held"


def test_the_bodies_that_are_held_are_bounded(server):
    clients = [server.send(HEAD + b"Content-Length: 1000000\r\n\r\n" + bytes(999_999)) for _ in range(40)]
    assert answer(server.port, {"inputs": "small"}) == {"utterance": "small"}
    assert {reply(client)[0] for client in clients} == {408, 503}
    assert answer(server.port, {"inputs": "long " * 100_000})


def test_every_refusal_is_json(server):
    chunked = HEAD + b"Transfer-Encoding: chunked\r\n\r\n"
    requests = [
        (b"", 408),
        (HEAD, 408),
        (HEAD + b"Content-Length: 20\r\n\r\n{", 408),
        (b"hello there\r\n\r\n", 400),
        (HEAD + b"Content-Length: many\r\n\r\n", 400),
        (chunked + b"no size\r\n", 400),
        (b"GET /nowhere HTTP/1.1\r\nHost: here\r\n\r\n", 404),
        (b"GET / HTTP/1.1\r\nHost: here\r\n\r\n", 405),
        (HEAD + b"Content-Length: 1000001\r\n\r\n", 413),
        (chunked + b"%x\r\n" % 1_000_001 + bytes(1_000_001), 413),
        (HEAD + b"Content-Length: 2\r\n\r\n{}", 422),
    ]
    clients = [*(server.send(content) for content, _ in requests), server.post("fault")]
    replies = list(map(reply, clients))
    assert [status for status, _ in replies] == [*(status for _, status in requests), 500]
    assert all(list(content) == ["error"] and "secret" not in content["error"] for _, content in replies)
    assert answer(server.port, {"inputs": []}) == []


def test_sigterm_ends_it_and_tells_the_clients(server):
    clients = [server.hold(), server.post(["waiting"] * 256)]
    server.catch_up()
    server.process.terminate()
    assert [reply(client) for client in clients] == [(503, {"error": "The server is stopping."})] * 2
    server.process.wait(30)
    assert "Traceback" not in server.process.stderr.read()
