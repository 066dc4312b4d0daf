"""What is sent and answered. A request is the one that Hugging Face's inference clients send."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.types import Receive, Scope, Send

from pointer_parser.runtime.parser import MAX_BEAMS

MAX_UTTERANCES = 256
CHAT_PREFIX = "/v1"

# An error for each of half a million items would hold up every other request.
Strings = Annotated[list[str], Field(fail_fast=True)]
Width = Annotated[int, Field(ge=1, le=MAX_BEAMS)]


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    task: str | None = Field(default=None, description="Which of the parser's tasks, if it has several.")
    num_beams: Width | None = Field(default=None, description="The width of the beam, by default 4.")
    n_best: Width | None = Field(default=None, description="Add this many `alternatives` to each parse.")
    batch_size: int | None = Field(default=None, description="How many utterances a checkpoint parses at once.")
    now: str | None = Field(default=None, description="In ISO 8601. A schema's dates and times are counted from it.")
    tools: Strings | None = Field(default=None, description="The names of the only tools that may be called.")


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    inputs: str | Strings = Field(description=f"An utterance, or a list of at most {MAX_UTTERANCES}.")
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


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        """In ASCII, since a request may hold half a surrogate pair, which UTF-8 cannot."""
        return json.dumps(content).encode()


def is_for_chat(scope: Scope) -> bool:
    return bool(scope["path"].startswith(CHAT_PREFIX + "/"))


class _Refused(Json):
    """Under /v1 the cause stands in an object, which is where OpenAI's clients look for it."""

    def __init__(self, status: int, reason: str, headers: Mapping[str, str] | None) -> None:
        super().__init__({"error": reason}, status, headers)
        kind = "server_error" if status >= 500 else "invalid_request_error"
        self._for_chat = Json(
            {"error": {"message": reason, "type": kind, "param": None, "code": None}}, status, headers
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._for_chat if is_for_chat(scope) else super().__call__)(scope, receive, send)


def refusal(status: int, reason: str, headers: Mapping[str, str] | None = None) -> Json:
    return _Refused(status, reason, headers)


def too_busy() -> Json:
    return refusal(503, "The server has all the work that it can take. Try again shortly.", {"Retry-After": "1"})
