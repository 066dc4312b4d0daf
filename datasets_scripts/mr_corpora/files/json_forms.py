"""Whether JSON objects are rows that hold a form, or are forms themselves."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from mr_corpora.files import names
from mr_corpora.files.names import GOLD, PREDICTED, UTTERANCES, fold
from mr_corpora.files.reading import Reading
from mr_corpora.files.table import SAMPLE
from mr_forms import MrkitError
from mr_forms.errors import Cause

# As a column's name, it says that each object is a form.
WHOLE = "."

# A call has a string under one of these keys, which says what is called.
_CALLED = frozenset({"name", "tool", "tool name", "function", "method", "endpoint", "action", "intent", "type", "op"})
# Calls have such arguments, so these keys do not prove a row.
_ARGUMENTS_TOO = frozenset({"query", "text", "input", "source"})
_OBJECT_IN_STRING = re.compile(r'\s*(?:\[\s*)?\{\s*(?:"(\w+)")?')


def are_rows(items: Sequence[object], reading: Reading, path: str) -> bool:
    """Whether the first objects among the items are rows. If they could as well be forms, ask."""
    objects = [{fold(key): value for key, value in item.items()} for item in items[:SAMPLE] if isinstance(item, dict)]
    if not objects or reading.column or reading.utterance:
        return bool(objects) and reading.column != WHOLE
    # Rows share their keys, so a key that few objects have says nothing.
    shared = [key for key in objects[0] | objects[-1] if 2 * sum(key in other for other in objects) > len(objects)]
    verdicts = {_is_row({key: members[key] for key in shared if key in members}) for members in objects}
    if not reading.forms_are_json:
        are_calls = verdicts == {False} and all(
            is_call(one) and any(map(_holds_object, one.values())) for one in objects
        )
        cells = [(key, cell) for members in objects for key, cell in members.items() if isinstance(cell, str)]
        if any(reading.knows(key) or reading.tells_form(cell) for key, cell in cells):
            return True
        return not are_calls if reading.formalism else verdicts != {False}
    if None in verdicts and True not in verdicts:
        problem = f"{path}: each object could be a form, or a row that holds one."
        raise MrkitError(problem, cause=Cause.ROW_OR_FORM, choices=shared)
    return True in verdicts


def has_utterance_and_form(item: object) -> bool:
    members = {fold(key): value for key, value in item.items()} if isinstance(item, dict) else {}
    return bool(members.keys() & UTTERANCES) and _is_row(members) is True


def _is_row(members: Mapping[str, Any]) -> bool | None:
    """None where the object can be read either way."""
    nested = {key for key, value in members.items() if _holds_object(value)}
    spoken = {key for key in members.keys() - nested if names.singular(key) in {*UTTERANCES, "query"}}
    named = {key for key in members.keys() - spoken if names.is_form_name(key)}
    others = [key for key in members.keys() - spoken - named if not names.describes_rows(key)]
    is_said, holds_call = bool(spoken - _ARGUMENTS_TOO), any(is_call(members[key]) for key in nested - _CALLED)
    if any(PREDICTED.names(key) or GOLD.names(key) or is_call(members[key]) for key in named & nested):
        return True
    if named - {"query"} and (is_said or not others):
        return True
    if is_call(members):
        return None if named & nested or (spoken and nested) else False
    if spoken and nested:
        return True if is_said or holds_call or named & nested else None
    return None if named & nested or (holds_call and any(map(names.describes_rows, members))) else False


def _holds_object(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) or (isinstance(first, str) and _OBJECT_IN_STRING.match(first) is not None)


def is_call(value: object) -> bool:
    """Whether it is a call, or a list that starts with one, perhaps inside a string."""
    first = value[0] if isinstance(value, list) and value else value
    if isinstance(first, str):
        return (match := _OBJECT_IN_STRING.match(first)) is not None and fold(match[1] or "") in _CALLED
    return isinstance(first, Mapping) and any(fold(key) in _CALLED and isinstance(first[key], str) for key in first)
