"""The listening process, and what it does about connections that never make a request."""

import asyncio
import logging
import socket
from collections.abc import Sequence
from http import HTTPStatus

import h11
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from mr_forms import MrkitError
from mr_forms.errors import shorten
from mrkit.serving import guard
from mrkit.serving.app import build_app
from mrkit.serving.messages import refusal
from pointer_parser.runtime.parser import Parser

logger = logging.getLogger("mrkit")

# How long requests may go on after SIGTERM. Docker kills a process after ten seconds.
GRACE_SECONDS = 5


class _Connection(H11Protocol):
    """uvicorn's own waits for ever on headers and on a client that does not read, and refuses in plain text."""

    _timer: asyncio.TimerHandle | None = None
    _unsent_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._restart_timer()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._restart_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._timer:
            self._timer.cancel()

    def send_400_response(self, msg: str) -> None:
        self._refuse(HTTPStatus.BAD_REQUEST, "The request is not valid HTTP.")

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._unsent_bytes = self.transport.get_write_buffer_size()
        self._timer = self.loop.call_later(guard.PATIENCE_SECONDS, self._time_out)

    def _time_out(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        if unsent and unsent == self._unsent_bytes:
            self.transport.abort()
        elif unsent:
            self._restart_timer()
        elif not self.cycle or self.cycle.response_complete:
            self._refuse(HTTPStatus.REQUEST_TIMEOUT, guard.too_slow("headers"))

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        """Answer, unless this request has had its answer, and hang up."""
        if self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            answer = refusal(status, reason, {"Connection": "close"})
            head = h11.Response(status_code=status, reason=status.phrase, headers=answer.raw_headers)
            self.transport.write(self.conn.send(head) + answer.body)
        self.transport.close()


def serve(parser: Parser, host: str, port: int, min_confidence: float = 0.5, cors: Sequence[str] = ()) -> None:
    """Until it is interrupted."""
    app = build_app(parser, min_confidence, cors)
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except (OSError, UnicodeError):
        raise MrkitError(f"Cannot listen on {shorten(host)}, port {port}. Choose another --port or --host.") from None
    with listener:
        # Else each answer on a kept connection waits 40 ms for the client to acknowledge its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        logger.info("Listening on http://%s:%d", f"[{host}]" if is_ipv6 else host, listener.getsockname()[1])
        config = uvicorn.Config(
            app, http=_Connection, ws="none", log_level="warning", timeout_graceful_shutdown=GRACE_SECONDS
        )
        uvicorn.Server(config).run([listener])
