"""The routes, and the cause of each refusal."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from starlette.exceptions import HTTPException

from mr_forms import MrkitError
from mr_forms.errors import shorten
from mr_forms.version import VERSION
from mrkit.serving.chat.routes import chat_routes
from mrkit.serving.guard import Guard
from mrkit.serving.messages import (
    MAX_UTTERANCES,
    Json,
    Parameters,
    Parse,
    Query,
    Refusal,
    is_for_chat,
    refusal,
    too_busy,
)
from mrkit.serving.scheduling import QueueFullError, Scheduler
from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.parser import Parser

_REFUSALS = (400, 408, 413, 422, 500, 503)


def _cause(problem: dict[str, Any], key: str) -> str:
    """`key` is the one that the route's every request has."""
    path = [str(part) for part in problem["loc"][1:]]
    if problem["type"] == "json_invalid":
        return f"The body is not valid JSON: {problem['ctx']['error']}, at character {path[0]}."
    if not path:
        return f'Send a JSON object with "{key}", and the header Content-Type: application/json.'
    if path[0] == "inputs" and problem["type"] != "missing":
        return "inputs must be a string or a list of strings."
    return f"{shorten('.'.join(path), 100)}: {problem['msg'].removeprefix('Value error, ')}."


def _origin(text: str) -> str:
    """As a browser sends it, which is without a path or its scheme's usual port."""
    origin = text.strip().lower().removesuffix("/")
    if origin != "*" and not re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/?#*@,\s]+", origin):
        raise MrkitError(f"--cors takes one origin, such as https://example.org, or *. '{shorten(text)}' is neither.")
    return origin.removesuffix({"http": ":80", "https": ":443"}.get(origin.partition(":")[0], ""))


def build_app(parser: Parser, min_confidence: float = 0.5, cors: Sequence[str] = ()) -> FastAPI:
    """`cors` are the origins whose pages may call it."""
    app = FastAPI(title="mrkit", version=VERSION, redoc_url=None)
    app.add_middleware(Guard)
    if cors:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=list(map(_origin, cors)),
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            allow_private_network=True,
            expose_headers=["Retry-After"],
        )
    scheduler = Scheduler()
    app.include_router(chat_routes(parser, scheduler, min_confidence))

    @app.post("/", response_model=Parse | list[Parse], responses={code: {"model": Refusal} for code in _REFUSALS})
    async def parse(query: Query) -> Json:
        """One parse for a string, and a list of them for a list."""
        utterances = [query.inputs] if isinstance(query.inputs, str) else query.inputs
        if len(utterances) > MAX_UTTERANCES:
            return refusal(413, f"inputs has {len(utterances)} utterances, past the limit of {MAX_UTTERANCES}.")
        options = query.parameters or Parameters()
        beams = max(options.num_beams or 1, options.n_best or 1)
        parses = await scheduler.run(partial(parser, **options.model_dump()), utterances, beams)
        return Json(parses[0] if isinstance(query.inputs, str) else parses)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/tasks")
    async def tasks() -> list[dict[str, str]]:
        return [{"name": task.name, "formalism": task.formalism} for task in parser.tasks]

    @app.exception_handler(InputError)
    async def refuse_input(request: Request, error: InputError) -> Json:
        return refusal(400, str(error))

    @app.exception_handler(RequestValidationError)
    async def refuse_shape(request: Request, error: RequestValidationError) -> Json:
        status, key = (400, "messages") if is_for_chat(request.scope) else (422, "inputs")
        return refusal(status, _cause(error.errors()[0], key))

    @app.exception_handler(HTTPException)
    async def refuse_request(request: Request, error: HTTPException) -> Json:
        return refusal(error.status_code, error.detail, error.headers)

    @app.exception_handler(QueueFullError)
    async def refuse_work(request: Request, error: QueueFullError) -> Json:
        return too_busy()

    @app.exception_handler(Exception)
    async def admit_fault(request: Request, error: Exception) -> Json:
        # The error itself may quote paths, so it goes to the log alone. uvicorn then drops the connection.
        return refusal(500, "The server failed on this request. Its log has the cause.", {"Connection": "close"})

    return app
