"""What the Parse tab shows for a question."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from markupsafe import Markup

from mr_demo.parsing import Parsers, checked
from mr_demo.rendering import render
from mr_forms import FormError, drawing
from pointer_parser.runtime.errors import InputError


def cards(parsers: Parsers, utterance: str | None, task: str | None) -> Iterator[list[str]]:
    """All of a topic's cards, at once and then after each parse, so that the first does not wait for the others."""
    try:
        question, tasks, now = checked(utterance), parsers.topic(task).tasks, datetime.now()
        shown = [render("waiting_card", name, question) for name in tasks]
        yield list(shown)
        for index, name in enumerate(tasks):
            parse = parsers.parse(question, name, now)
            if parse["in_scope"] is False:
                yield [_refusal(parsers, parse)]
                return
            shown[index] = _card(parsers, parse, now)
            yield list(shown)
    except InputError as error:
        yield [render("mistake", str(error))]


def _refusal(parsers: Parsers, parse: dict[str, Any]) -> str:
    is_no_command = parsers.is_no_command(parse["utterance"], parse["task"])
    others = [] if is_no_command else parsers.topics_covering(parse["utterance"])
    return render("refusal", parse, parsers.topic(parse["task"]), is_no_command, others)


def _card(parsers: Parsers, parse: dict[str, Any], now: datetime) -> str:
    value = parse.get("value")
    shown = {
        "tree": _tree(parsers, parse) if value is None else Markup(),
        "stretches": list(_stretches(parse["utterance"], parse["copied"])),
        "data": value is not None and json.dumps(value, indent=2, ensure_ascii=False),
        "now": now,
        "has_several_commands": parsers.has_too_many_commands(parse["utterance"], parse["task"]),
    }
    return render("card", parse | shown)


def _tree(parsers: Parsers, parse: dict[str, Any]) -> Markup:
    try:
        return Markup(*drawing.draw(drawing.boxes(parsers.formalisms[parse["task"]].parse(parse["form"]))))
    except FormError:
        return Markup()


def _stretches(utterance: str, copied: Sequence[Sequence[int]]) -> Iterator[tuple[str, bool]]:
    """The utterance in parts, each with whether it was copied. Copied neighbours are one part."""
    merged: list[list[int]] = []
    for start, end in copied:
        if merged and not utterance[merged[-1][1] : start].strip():
            merged[-1][1] = end
        else:
            merged.append([start, end])
    position = 0
    for start, end in merged:
        yield from [(utterance[position:start], False), (utterance[start:end], True)]
        position = end
    yield utterance[position:], False
