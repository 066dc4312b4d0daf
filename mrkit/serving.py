"""A parser behind HTTP, with the request that Hugging Face's inference clients send."""

import json
import logging
import socket
from typing import Annotated, Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

from mr_forms import MrkitError
from mr_forms.errors import shorten
from mr_forms.version import VERSION
from pointer_parser.parsing import MAX_BEAMS, Parser
from pointer_parser.task import InputError

logger = logging.getLogger("mrkit")

MAX_BODY_BYTES = 1_000_000
MAX_UTTERANCES = 256

Width = Annotated[int, Field(ge=1, le=MAX_BEAMS)]


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    task: str | None = Field(default=None, description="Which of the parser's tasks, if it has several.")
    num_beams: Width | None = Field(default=None, description="The width of the beam, by default 4.")
    n_best: Width | None = Field(default=None, description="Add this many `alternatives` to each parse.")
    batch_size: int | None = Field(default=None, description="How many utterances a checkpoint parses at once.")
    now: str | None = Field(default=None, description="In ISO 8601. A schema's dates and times are counted from it.")


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    inputs: str | list[str] = Field(description=f"An utterance, or a list of at most {MAX_UTTERANCES}.")
    parameters: Parameters | None = None
    options: dict[str, Any] | None = Field(
        default=None, description="Hugging Face's clients may send it. It has no effect."
    )


class Alternative(BaseModel):
    form: str
    score: float
    well_formed: bool


class Parse(Alternative):
    utterance: str
    task: str
    truncated: bool
    copied: list[tuple[int, int]] = Field(description="Where each copied word starts and ends in the utterance.")
    confidence: float | None = Field(description="The chance that the form is right. Null until it is calibrated.")
    in_scope: bool | None = Field(description="False if the task seems not to cover the utterance.")
    value: Any = Field(default=None, description="For JSON: the form as data, with its dates and times resolved.")
    missing: list[str] | None = Field(default=None, description="For JSON: the required arguments that it lacks.")
    unresolved: list[str] | None = Field(
        default=None, description="For JSON: the dates and times that are still words."
    )
    alternatives: list[Alternative] | None = None


class Refusal(BaseModel):
    error: str


class _Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        """In ASCII, since a request may hold half a surrogate pair, which UTF-8 cannot."""
        return json.dumps(content).encode()


def _cause(problem: dict[str, Any]) -> str:
    path = [str(part) for part in problem["loc"][1:]]
    if problem["type"] == "json_invalid":
        return f"The body is not valid JSON: {problem['ctx']['error']}, at character {path[0]}."
    if not path:
        return 'Send a JSON object such as {"inputs": "…"}, with the header Content-Type: application/json.'
    if path[0] == "inputs" and problem["type"] != "missing":
        return "inputs must be a string or a list of strings."
    return f"{shorten('.'.join(path), 100)}: {problem['msg']}."


def build_app(parser: Parser) -> FastAPI:
    app = FastAPI(title="mrkit", version=VERSION, max_body_size=MAX_BODY_BYTES, redoc_url=None)

    @app.post("/", response_model=Parse | list[Parse], responses={code: {"model": Refusal} for code in (400, 422)})
    def parse(query: Query) -> _Json:
        """One parse for a string, and a list of them for a list."""
        if isinstance(query.inputs, list) and len(query.inputs) > MAX_UTTERANCES:
            raise HTTPException(413, f"inputs has {len(query.inputs)} utterances, past the limit of {MAX_UTTERANCES}.")
        return _Json(parser(query.inputs, **(query.parameters or Parameters()).model_dump()))

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/tasks")
    async def tasks() -> list[dict[str, str]]:
        return [{"name": task.name, "formalism": task.formalism} for task in parser.tasks]

    @app.exception_handler(InputError)
    async def refuse_input(request: Request, error: InputError) -> _Json:
        return _Json({"error": str(error)}, 400)

    @app.exception_handler(RequestValidationError)
    async def refuse_shape(request: Request, error: RequestValidationError) -> _Json:
        return _Json({"error": _cause(error.errors()[0])}, 422)

    @app.exception_handler(HTTPException)
    async def refuse_request(request: Request, error: HTTPException) -> _Json:
        return _Json({"error": error.detail}, error.status_code, error.headers)

    return app


def serve(parser: Parser, host: str, port: int) -> None:
    """Until it is interrupted."""
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except (OSError, UnicodeError):
        raise MrkitError(f"Cannot listen on {shorten(host)}, port {port}. Choose another --port or --host.") from None
    with listener:
        # Else each answer on a kept connection waits 40 ms for the client to acknowledge its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        logger.info("Listening on http://%s:%d", f"[{host}]" if is_ipv6 else host, listener.getsockname()[1])
        uvicorn.Server(uvicorn.Config(build_app(parser), log_level="warning")).run([listener])
