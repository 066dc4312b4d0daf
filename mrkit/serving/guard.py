"""What stands before the routes: it bounds a body's size and time, and ends the work for a client that has gone."""

import asyncio

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mrkit.serving.messages import Json, refusal, too_busy

MAX_BODY_BYTES = 1_000_000
# How long a client may take over its headers, and again over its body.
PATIENCE_SECONDS = 10.0
# Of all the bodies that are held at once. Past it, only small ones are taken.
_MAX_HELD_BYTES = 32 * MAX_BODY_BYTES
_SMALL_BODY_BYTES = 10_000


def too_slow(part: str) -> str:
    return f"The request's {part} did not arrive within {PATIENCE_SECONDS:g} seconds."


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._held_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        body, answer = bytearray(), None
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                answer = await self._read(Request(scope, receive), body)
            if answer is None:
                await self._answer_unless_gone(scope, body, receive, send)
        except ClientDisconnect:
            return
        except TimeoutError:
            answer = refusal(408, too_slow("body"), {"Connection": "close"})
        except asyncio.CancelledError:
            # uvicorn cancels the requests that are left when it stops.
            answer = refusal(503, "The server is stopping.", {"Connection": "close"})
        finally:
            self._held_bytes -= len(body)
        if answer:
            await answer(scope, receive, send)

    async def _read(self, request: Request, body: bytearray) -> Json | None:
        """Fill `body`, or give the refusal that it earns."""
        too_large = refusal(413, f"The body is past the limit of {MAX_BODY_BYTES:,} bytes.")
        if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return too_large
        async for chunk in request.stream():
            body += chunk
            self._held_bytes += len(chunk)
            if len(body) > MAX_BODY_BYTES:
                return too_large
            if self._held_bytes > _MAX_HELD_BYTES and len(body) > _SMALL_BODY_BYTES:
                return too_busy()
        return None

    async def _answer_unless_gone(self, scope: Scope, body: bytearray, receive: Receive, send: Send) -> None:
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        # After the body, the only message left says that the client has gone.
        departure = asyncio.ensure_future(receive())
        work = asyncio.ensure_future(self.app(scope, replay, send))
        try:
            await asyncio.wait([work, departure], return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                work.result()
        finally:
            work.cancel()
            departure.cancel()
