"""The routes under /v1. Each JSON task is a model."""

import time
from datetime import datetime
from functools import partial
from typing import Any

from fastapi import APIRouter, Response
from starlette.exceptions import HTTPException

from mr_forms.errors import shorten
from mrkit.serving.chat.completions import completion
from mrkit.serving.chat.replies import Reply, next_step, reply_to
from mrkit.serving.chat.request import ChatRequest
from mrkit.serving.messages import CHAT_PREFIX
from mrkit.serving.scheduling import Scheduler
from pointer_parser.runtime.parser import DEFAULT_BEAMS, Parser


def chat_routes(parser: Parser, scheduler: Scheduler, min_confidence: float) -> APIRouter:
    router = APIRouter(prefix=CHAT_PREFIX)
    started = int(time.time())
    models = {
        task.name: {"id": task.name, "object": "model", "created": started, "owned_by": "mrkit"}
        for task in parser.tasks
        if task.notation.is_json
    }

    def task_for(model: str | None) -> str:
        """With one JSON task any other name will do, so that a client need change only its address."""
        if model is not None and model in models:
            return model
        if not models:
            raise HTTPException(404, "This parser has no JSON task to chat with. Send its utterances to POST /.")
        if len(models) > 1 or model in parser.task_names:
            raise HTTPException(
                404, f"'{shorten(model or '')}' is no JSON task. Name as the model: {', '.join(models)}."
            )
        return next(iter(models))

    @router.get("/models")
    async def list_models() -> dict[str, Any]:
        return {"object": "list", "data": list(models.values())}

    @router.get("/models/{model:path}")
    async def retrieve_model(model: str) -> dict[str, Any]:
        return models[task_for(model)]

    @router.post("/chat/completions")
    async def chat(request: ChatRequest) -> Response:
        """The user's last message as tool calls, in the form of OpenAI's API."""
        task = task_for(request.model)
        index = parser.task_index(task)
        parser.check_tools(index, request.offered_tools())
        tools, (said, since) = request.callable_tools(), request.last_turn()
        one_at_a_time = request.parallel_tool_calls is False

        reply, parse = Reply(), None
        # Once tools have been called there is nothing left to parse for, unless some calls were held back.
        if one_at_a_time or not any(message.tool_calls or message.role == "tool" for message in since):
            now = request.now or datetime.now().astimezone().replace(microsecond=0)
            [parse] = await scheduler.run(
                partial(parser, task=task, tools=tools or None, now=now), [said], DEFAULT_BEAMS
            )
            reply = reply_to(request, parse, parser.tasks[index].schema, min_confidence)
        return completion(request, task, next_step(reply, since, one_at_a_time), parse)

    return router
