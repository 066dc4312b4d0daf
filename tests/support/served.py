"""`mrkit serve` as a process on loopback, and a client for it."""

import http.client
import json
import subprocess
import sys
from contextlib import closing, contextmanager


@contextmanager
def served(model, *options, without=()):
    """`without` are modules that it cannot import."""
    program = f"import sys; sys.modules |= dict.fromkeys({without!r}); from mrkit.cli import main; main()"
    command = [sys.executable, "-c", program, "serve", model, "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            announced = server.stderr.readline()
            assert announced.startswith("Listening on http://127.0.0.1:")
            yield int(announced.rpartition(":")[2])
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


def ask(port, body=None, path="/", **headers):
    content = body if body is None or isinstance(body, bytes) else json.dumps(body)
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(
            "GET" if body is None else "POST", path, content, {"Content-Type": "application/json"} | headers
        )
        response = connection.getresponse()
        return response.status, response.read()


def answer(port, body=None, path="/"):
    status, content = ask(port, body, path)
    assert status == 200, content
    return json.loads(content)
