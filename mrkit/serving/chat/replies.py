"""What the assistant answers: tool calls, JSON, or why it does not act."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import NamedTuple

from mrkit.serving.chat.calls import Call, complete
from mrkit.serving.chat.request import ChatRequest, Message
from pointer_parser.runtime.parser import Parse
from pointer_parser.runtime.schema.calls import tool_names
from pointer_parser.runtime.schema.rules import Schema


class Reply(NamedTuple):
    text: str | None = None
    calls: Sequence[Call] = ()
    # Why it does not act, in a word that a program can test. The text says it to a person.
    reason: str | None = None


def reply_to(request: ChatRequest, parse: Parse, schema: Schema | None, min_confidence: float) -> Reply:
    if doubt := _doubt(parse, min_confidence):
        return doubt
    value, calls, missing, not_allowed = complete(parse["value"], schema, request.parameters())
    allowed = request.callable_tools()
    gives_json = not tool_names(schema) or (request.wants_json and not allowed)
    if not gives_json and (allowed == [] or not calls):
        return Reply("I have no tool to call for that.", reason="no_tool")
    if missing:
        return Reply(f"To do that, I still need: {', '.join(missing)}.", reason="missing")
    if unresolved := parse["unresolved"]:
        return Reply(f"I cannot tell which date or time is meant for: {', '.join(unresolved)}.", reason="unresolved")
    if not_allowed:
        return Reply(f"I cannot take that value for: {', '.join(not_allowed)}.", reason="not_allowed")
    if gives_json:
        return Reply(json.dumps(value, ensure_ascii=False))
    return Reply(calls=calls)


def _doubt(parse: Parse, min_confidence: float) -> Reply | None:
    if parse["in_scope"] is False:
        return Reply("That is out of scope: I cannot help with it.", reason="out_of_scope")
    # What was cut off may have taken the request back.
    if parse["truncated"]:
        return Reply("That is too long for me. Please say it in fewer words.", reason="truncated")
    # Until a parser is calibrated, the form's probability is all that there is to go by.
    confidence = parse["score"] if parse["confidence"] is None else parse["confidence"]
    if not (parse["well_formed"] and confidence >= min_confidence):
        return Reply(
            "I am not sure what you mean: my confidence is too low. Please say it another way.", reason="low_confidence"
        )
    return None


def next_step(reply: Reply, since: Sequence[Message], one_at_a_time: bool) -> Reply:
    """An agent asks again with each tool's result, until it is answered in words. No call is ever made twice."""
    made = [call.name for message in since for call in message.tool_calls or ()]
    results = [message.text for message in since if message.role == "tool"]
    is_on_course = [call.name for call in reply.calls[: len(made)]] == made and len(results) <= len(made)
    if is_on_course and (remaining := reply.calls[len(made) :]):
        return reply._replace(calls=remaining[:1] if one_at_a_time else remaining)
    return Reply("\n".join(filter(None, results)) or "Done.") if made or results else reply
