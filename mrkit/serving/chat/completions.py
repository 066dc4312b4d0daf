"""A reply as OpenAI's API writes one: whole, or as a stream of chunks."""

from __future__ import annotations

import json
import secrets
import time
from typing import Any

from fastapi import Response

from mrkit.serving.chat.replies import Reply
from mrkit.serving.chat.request import ChatRequest
from mrkit.serving.messages import Json
from pointer_parser.runtime.parser import Parse

# Clients expect it. A parser has no tokens to charge for.
_USAGE = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}


def completion(request: ChatRequest, model: str, reply: Reply, parse: Parse | None) -> Response:
    head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}
    extra = {"parse": parse, "reason": reply.reason}
    message, finish_reason = _message(reply, request.wants_json), "tool_calls" if reply.calls else "stop"
    if not request.stream:
        choices = _choices(finish_reason, message=message)
        return Json(head | {"object": "chat.completion", "choices": choices, "usage": _USAGE} | extra)

    for index, call in enumerate(message.get("tool_calls", ())):
        call["index"] = index
    chunks: list[dict[str, Any]] = [
        {"choices": _choices(None, delta=message), **extra},
        {"choices": _choices(finish_reason, delta={})},
    ]
    if request.stream_options and request.stream_options.include_usage:
        chunks.append({"choices": [], "usage": _USAGE})
    events = [json.dumps(head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
    # The parse is whole before its first word is sent, so the stream goes out in one piece.
    return Response("".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]), media_type="text/event-stream")


def _choices(finish_reason: str | None, **content: Any) -> list[dict[str, Any]]:
    return [{"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}]


def _message(reply: Reply, wants_json: bool) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": None, "refusal": None}
    # A client that asked for JSON reads the content as JSON.
    message["refusal" if reply.reason and wants_json else "content"] = reply.text
    if reply.calls:
        message["tool_calls"] = [
            {
                "id": f"call_{secrets.token_hex(12)}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)},
            }
            for name, arguments in reply.calls
        ]
    return message
