"""Conversations, as OpenAI's fine-tuning files and ShareGPT write them. Each gives a row from its first turn."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

from mr_corpora.files import Reading, Table
from mr_corpora.files.cells import rows_with
from mr_corpora.files.json_values import as_text, values
from mr_corpora.files.names import fold
from mr_corpora.files.table import SAMPLE
from mr_corpora.formats.calls import JSON, Contents
from mr_corpora.formats.chat_tools import merged_tools
from mr_forms import MrkitError
from mr_forms.errors import shorten

logger = logging.getLogger("mrkit")

KEYS = ("messages", "conversations", "conversation")
_TOOLS = ("tools", "functions")
_USERS = ("user", "human")
_ASSISTANTS = ("assistant", "gpt", "chatgpt", "model", "function_call", "tool_call")
_RESULTS = ("tool", "function", "observation", "function_response", "tool_response", "ipython")
_INSTRUCTIONS = ("system", "developer")
_ATTACHMENTS = ("image_url", "image", "input_image", "input_audio", "audio", "file", "input_file", "document")
_FAULTS = (LookupError, TypeError, AttributeError)

# How Hermes' and Glaive's rows write a call in a reply's text. Glaive's arguments stand in single quotes.
_TAGGED_CALL = re.compile(
    r"<(?:tool_call|functioncall)>(.*?)(?=</tool_call>|<\|endoftext\|>|<tool_call>|\Z)", re.DOTALL
)
# Llama's rows write a call as the whole reply.
_BARE_CALL = re.compile(r'(?:<\|python_tag\|>)?\s*(\[?\s*\{\s*"name"\s*:.*"(?:arguments|parameters)"\s*:.*)', re.DOTALL)
_THOUGHT = re.compile(r"\A\s*<think>.*?</think>\s*", re.DOTALL)
_QUOTED_ARGUMENTS = re.compile(r"""("arguments":\s*)'(.*)'(?=\s*\}\s*$)""", re.DOTALL)


@dataclass
class _Turn:
    """What a user said, and what the assistant first did about it."""

    utterance: str
    reply: str | None = None
    calls: list[str] = field(default_factory=list)
    # The calls after a tool's result may depend on it.
    has_result: bool = False
    # Not a reply with OpenAI's weight of 0, nor one that may rest on an image or a file.
    is_taught: bool = True


def read(table: Table, reading: Reading) -> Contents | None:
    """None unless the table has a column of conversations."""
    cells = next(
        (cells for key in KEYS if any(map(_is_conversation, (cells := table.cells(key) or [])[:SAMPLE]))), None
    )
    if cells is None:
        return None
    tools = merged_tools([_decoded(cell) for key in _TOOLS for cell in table.cells(key) or ()], table.name)
    chats = [_turns(cell, table.place(index), bool(tools)) for index, cell in enumerate(cells)]
    # Where no tool is offered or called, the replies themselves are the forms, as in rows of text-to-SQL.
    has_calls = bool(tools) or any(turn.calls for turns in chats for turn in turns)
    forms = [_form(first.calls) if has_calls else first.reply or "" for first, *_ in chats]
    rows = rows_with(_other_columns(table), [first.utterance for first, *_ in chats], forms)
    formless, out_of_scope, unanswered = set(), set(), 0
    for index, (form, (first, *later)) in enumerate(zip(forms, chats, strict=True)):
        is_answered = first.reply is not None and first.is_taught and bool(first.utterance or reading.predictions)
        if not (form and is_answered):
            formless.add(index)
            # Before a later call, a reply without one may only have asked for an argument.
            if is_answered and has_calls and not any(turn.calls for turn in later):
                out_of_scope.add(index)
            else:
                unanswered += 1
    if not reading.predictions:
        _report(table.name, sum(len(turns) - 1 for turns in chats), unanswered, len(out_of_scope))
    return Contents(rows, JSON if has_calls else None, formless, out_of_scope, tools)


def _other_columns(table: Table) -> Table:
    is_kept = [fold(name) not in (*KEYS, *_TOOLS) for name in table.header]
    rows = [list(compress(cells, is_kept)) for cells in table.rows]
    return replace(table, header=list(compress(table.header, is_kept)), rows=rows)


def _report(name: str, later: int, unanswered: int, out_of_scope: int) -> None:
    if later:
        logger.warning("%s: left out %d turns that may depend on earlier ones.", name, later)
    if unanswered:
        problem = "%s: left out %d first turns that have an attachment, no reply to learn, or only a later call."
        logger.warning(problem, name, unanswered)
    if out_of_scope:
        logger.info("%s: %d turns get no call, so they are examples of what is out of scope.", name, out_of_scope)


def _decoded(value: Any) -> Any:
    """JSON that stands in a string, as a call's arguments do. Any other value stays as it is."""
    if isinstance(value, str):
        with suppress(MrkitError, ValueError):
            [(value, _)] = values(value, "")
    return value


def _is_conversation(cell: object) -> bool:
    messages = _decoded(cell)
    first = messages[0] if isinstance(messages, list) and messages else None
    return isinstance(first, Mapping) and ("role" in first or {"from", "value"} <= first.keys())


def _turns(cell: object, place: str, has_tools: bool) -> list[_Turn]:
    turns: list[_Turn] = []
    try:
        for message in _decoded(cell):
            role, text = (message.get("role") or message["from"]).strip().lower(), _text(message)
            if role not in (*_USERS, *_ASSISTANTS, *_RESULTS, *_INSTRUCTIONS):
                raise MrkitError(f"{place}: the role '{shorten(role)}' is none of system, user, assistant and tool.")
            if role in _USERS and (text or not turns):
                turns.append(_Turn(text, is_taught=not any(_parts(message, *_ATTACHMENTS))))
            elif role in _ASSISTANTS:
                text = _THOUGHT.sub("", text)
                calls = _calls(message, role, text, has_tools)
                # Predictions may hold the reply alone.
                turns = turns or ([_Turn("")] if calls else [])
                if turns and not turns[-1].has_result:
                    turns[-1].reply = turns[-1].reply or text
                    turns[-1].calls += calls
                    turns[-1].is_taught &= message.get("weight") != 0
            elif role in (*_RESULTS, *_USERS) and turns:
                turns[-1].has_result = True
    except _FAULTS:
        raise MrkitError(
            f"{place}: a conversation must be a list of messages, each with a 'role' and its 'content', "
            "or with 'from' and 'value'. A tool call must have a 'name'."
        ) from None
    return turns or [_Turn("")]


def _parts(message: Mapping[str, Any], *kinds: str) -> Iterator[Mapping[str, Any]]:
    content = message.get("content")
    return (part for part in (content if isinstance(content, list) else ()) if part["type"] in kinds)


def _text(message: Mapping[str, Any]) -> str:
    content = message.get("content", message.get("value"))
    if isinstance(message.get("content"), list):
        return " ".join(part["text"].strip() for part in _parts(message, "text", "input_text", "output_text"))
    return as_text(content)


def _calls(message: Mapping[str, Any], role: str, text: str, has_tools: bool) -> list[str]:
    calls = [*(_decoded(message.get("tool_calls")) or ()), *filter(None, [message.get("function_call")])]
    calls += _parts(message, "tool_use")
    bare = _BARE_CALL.fullmatch(text) if has_tools and not calls else None
    for written in [text] if role.endswith("_call") else [bare[1]] if bare else _TAGGED_CALL.findall(text):
        found = _decoded(_QUOTED_ARGUMENTS.sub(r"\1\2", written.strip()))
        calls += found if isinstance(found, list) else [found]
    return list(map(_call, calls))


def _call(call: Any) -> str:
    """What is no valid JSON is written as it stands, so that it is reported or skipped as any malformed form is."""
    if isinstance(call, str):
        return call
    call = call.get("function") or call
    given: Any = next((call[key] for key in ("arguments", "input", "parameters") if call.get(key)), {})
    arguments = as_text(_decoded(given)) or "{}"
    return f'{{"name": {json.dumps(call["name"].strip(), ensure_ascii=False)}, "arguments": {arguments}}}'


def _form(calls: Sequence[str]) -> str:
    """Several calls at once are a list."""
    return f"[{', '.join(calls)}]" if len(calls) > 1 else "".join(calls)
