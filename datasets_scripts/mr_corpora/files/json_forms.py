"""Whether JSON objects are rows that hold a form, or are forms themselves."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from mr_corpora.files.columns import SAMPLE
from mr_corpora.files.names import GOLD, NOTES, PREDICTED, UTTERANCES, fold, is_form_name, is_identifier_name
from mr_corpora.files.reading import Reading
from mr_forms import MrkitError
from mr_forms.errors import Cause

# As a column's name, it says that each object is a form.
WHOLE = "."

# A call has a string under one of these keys, which says what is called.
_CALLED = frozenset({"name", "tool", "tool name", "function", "method", "endpoint", "action", "intent", "type", "op"})
# Calls have such arguments, so these keys do not prove a row.
_ARGUMENTS_TOO = frozenset({"query", "text", "input", "source"})
_OBJECT_IN_STRING = re.compile(r"\s*(?:\[\s*)?\{")


def are_rows(items: Sequence[object], reading: Reading, path: str) -> bool:
    """Whether the first objects among the items are rows. If they could as well be forms, ask."""
    objects = [{fold(key): value for key, value in item.items()} for item in items[:SAMPLE] if isinstance(item, dict)]
    if not objects or reading.column == WHOLE:
        return False
    if reading.column or reading.utterance or (reading.formalism and not reading.forms_are_json):
        return True
    # Rows share their keys, so a key that few objects have says nothing.
    counts = Counter(key for members in objects for key in members)
    shared = [key for key, count in counts.items() if 2 * count > len(objects)]
    verdicts = {_is_row({key: members[key] for key in shared if key in members}) for members in objects}
    if reading.formalism is None:
        has_known_text = any(reading.knows(key) and isinstance(v, str) for item in objects for key, v in item.items())
        return has_known_text or verdicts != {False}
    if None in verdicts and True not in verdicts:
        raise MrkitError(
            f"{path}: each object could be a form, or a row that holds one.", cause=Cause.ROW_OR_FORM, choices=shared
        )
    return True in verdicts


def has_utterance_and_form(item: object) -> bool:
    members = {fold(key): value for key, value in item.items()} if isinstance(item, dict) else {}
    return bool(members.keys() & UTTERANCES) and _is_row(members) is True


def _is_row(members: Mapping[str, Any]) -> bool | None:
    """None where the object can be read either way."""
    nested = [key for key, value in members.items() if _holds_object(value)]
    spoken = [key for key in members if key in {*UTTERANCES, "query"} and _is_text(members[key])]
    named = [key for key in members if is_form_name(key) and (key in nested or isinstance(members[key], list))]
    unknown = [key for key in members if not (key in UTTERANCES or is_form_name(key) or is_identifier_name(key))]
    # A form may have a `target` or an `output` of its own, but neither a prediction nor a call under such a key.
    is_proven = any(PREDICTED.names(key) or GOLD.names(key) or is_call(members[key]) for key in named)
    if named and spoken and (is_proven or set(spoken) - _ARGUMENTS_TOO or not is_call(members)):
        return True
    if is_call(members):
        return None if named or (spoken and nested) else False
    if named:
        return True if named != ["query"] and (is_proven or set(unknown) <= NOTES) else None
    # A row's form may be missing or malformed.
    if any(is_form_name(key) and key != "query" for key in members) and (not unknown or set(spoken) - _ARGUMENTS_TOO):
        return True
    holds_call = any(key not in _CALLED and is_call(members[key]) for key in nested)
    if spoken and nested:
        return True if holds_call or set(spoken) - _ARGUMENTS_TOO else None
    return None if holds_call and any(map(is_identifier_name, members)) else False


def _holds_object(value: object) -> bool:
    if isinstance(value, list):
        return any(_holds_object(member) for member in value[:1] if not isinstance(member, list))
    return isinstance(value, dict) or (isinstance(value, str) and _OBJECT_IN_STRING.match(value) is not None)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and not _holds_object(value)


def is_call(value: object) -> bool:
    """Whether it is a call, or a list that starts with one."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, Mapping) and any(fold(key) in _CALLED and _is_text(first[key]) for key in first)
