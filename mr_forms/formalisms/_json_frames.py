"""Finding the calls in JSON, in the layouts that tool-calling APIs and intent classifiers write."""

from __future__ import annotations

from collections.abc import Iterator

from mr_forms.formalisms._json_values import ARGUMENTS, canonical
from mr_forms.frames import NO_NAME, Frame

# Outside a call's arguments, a string under one of these keys names what is called. The first that is present wins.
NAMING = ("intent", "tool", "function", "endpoint", "action", "method", "op", "operator", "name", "type")
NAME_KEYS = ("tool_name", "function_name", "intent_name", "intentName", *NAMING)
SLOT_HOLDERS = (*ARGUMENTS, "entities", "tool_input", "action_input")
# These hold calls, or a message that does.
_ENVELOPES = ("tool_calls", "function_call", "functionCall", "toolUse", "function", "calls", "choices", "message")
_WRAPPERS = ("result", "queryresult", "data", "response", "output", "payload", "prediction", "toolcall", "function")
_CALL_TYPES = ("function", "function_call", "tool_call", "tool_use")
_SLOT_NAMES = ("slot", "slot_name", "slotName", "name", "entity", "key", "label", "type")
_SLOT_VALUES = ("value", "slot_value", "values", "text", "filler")

_Object = dict[str, object]


def frames(item: object) -> Iterator[Frame]:
    if isinstance(item, list):
        for element in item:
            yield from frames(element)
    elif isinstance(item, dict) and not _is_prose(item):
        held = held_calls(item)
        yield from [_frame(item)] if held is None else frames(held)
    elif item is not None and not isinstance(item, dict):
        yield Frame(NO_NAME)


def _is_prose(item: _Object) -> bool:
    """Whether it is one of the blocks of text that a message sets among its calls."""
    return item.get("type") in ("text", "thinking", "reasoning") and _naming_key(item) == "type"


def _first_string(item: _Object, keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if isinstance(item.get(key), str)), None)


def _naming_key(item: _Object) -> str | None:
    return _first_string(item, NAME_KEYS)


def held_calls(item: _Object) -> object:
    """What an envelope holds, or None if this object is itself a call."""
    if item.get("method") == "tools/call":
        return item.get("params")
    is_message = item.get("role") == "assistant" or item.get("type") == "message"
    if not is_message and _naming_key(item) and item.get("type") not in _CALL_TYPES:
        return None
    for key in _ENVELOPES:
        held = item.get(key)
        if isinstance(held, list) or (isinstance(held, dict) and ("role" in held or _naming_key(held))):
            return held
    content = item.get("content")
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    return [block for block in blocks if block.get("type") in _CALL_TYPES] or ([] if is_message else None)


def _frame(item: _Object) -> Frame:
    if isinstance(intent := item.get("intent"), dict) and (key := _naming_key(intent)):
        item = item | {"intent": intent[key]}
    key = _naming_key(item)
    holders = [name for name in SLOT_HOLDERS if name in item and _holds_slots(item[name])]
    if key is None and not holders and len(item) == 1:
        [(name, arguments)] = item.items()
        if isinstance(arguments, dict):
            return _frame(arguments) if _is_wrapper(name, arguments) else Frame(name, tuple(_slots(arguments)))
    name = str(item[key]) if key and (key != "type" or item[key] not in _CALL_TYPES) else NO_NAME
    if holders:
        if key == "endpoint" and "method" in item:
            name = f"{item['method']} {name}"
        return Frame(name, tuple(slot for holder in holders for slot in _slots(item[holder])))
    no_slots = (key, "type", "id", "call_id") if item.get("type") in _CALL_TYPES else (key,)
    return Frame(name, tuple(_slots({slot: part for slot, part in item.items() if slot not in no_slots})))


def _is_wrapper(key: str, inner: _Object) -> bool:
    """Whether an object's only key is around a call, and not its name as in `{"book": {"hut": "Oak"}}`."""
    if key.casefold().replace("_", "") in _WRAPPERS or key in SLOT_HOLDERS:
        return True
    has_holder = any(
        isinstance(inner.get(name), dict | list) for name in ("arguments", "parameters", "slots", "entities")
    )
    return "intent" in inner or (has_holder and len(inner) > 1)


def _holds_slots(item: object) -> bool:
    return isinstance(item, dict | list) or item is None or item == ""


def _slots(holder: object) -> Iterator[tuple[str, str]]:
    if isinstance(holder, dict):
        yield from ((name, canonical(item)) for name, item in holder.items())
    elif isinstance(holder, list):
        for position, item in enumerate(holder):
            yield from _slots(_listed_slot(item) or {str(position): item})


def _listed_slot(item: object) -> _Object | None:
    """A slot that a list writes as `{"slot": "km", "value": 5}`, `["km", 5]` or `{"km": 5}`."""
    if isinstance(item, list) and len(item) == 2 and isinstance(item[0], str):
        return {item[0]: item[1]}
    if not isinstance(item, dict):
        return None
    name = _first_string(item, _SLOT_NAMES)
    filler = next((key for key in _SLOT_VALUES if key in item), None)
    if name and filler:
        return {item[name]: item[filler]}
    return item if len(item) == 1 else None
