"""JSON text as Python values with exact numbers, and one spelling for each value."""

from __future__ import annotations

import json
from collections import Counter
from typing import NamedTuple, NoReturn

from mr_forms.errors import FormError, shorten
from mr_forms.meanings import plain_number

# The keys under which a call holds its arguments.
ARGUMENTS = ("arguments", "args", "parameters", "params", "input", "slots", "body")


class Number(NamedTuple):
    written: str


def _decode(text: str) -> object:
    def refuse(constant: str) -> NoReturn:
        raise json.JSONDecodeError(f"{constant} is not a JSON value", text, text.find(constant))

    def members(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(found := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise FormError(f"the key '{shorten(key)}' is repeated in one object", text, max(text.rfind(f'"{key}"'), 0))
        return found

    return json.loads(text, object_pairs_hook=members, parse_int=Number, parse_float=Number, parse_constant=refuse)


def load(text: str) -> object:
    """The value of a form, with any arguments that it holds as JSON inside a string decoded too."""
    try:
        form = _decode_arguments(_decode(text))
    except json.JSONDecodeError as error:
        reason = error.msg if error.msg.endswith("JSON value") else error.msg.lower()
        raise FormError(reason.replace("extra data", "text follows the end of the form"), text, error.pos) from None
    # In a list, a call may also be an object whose one key is its name.
    for item in form if isinstance(form, list) else []:
        if isinstance(item, dict) and len(item) == 1:
            item.update({name: _encoded_object(arguments) for name, arguments in item.items()})
    return form


def _encoded_object(item: object) -> object:
    """The object that a string spells. Anything else is left as it is."""
    if isinstance(item, str) and item.lstrip().startswith("{"):
        try:
            return _decode(item)
        except json.JSONDecodeError:
            pass
    return item


def _decode_arguments(item: object) -> object:
    if isinstance(item, list):
        return [_decode_arguments(element) for element in item]
    if isinstance(item, dict):
        return {
            key: _encoded_object(part) if key in ARGUMENTS else _decode_arguments(part) for key, part in item.items()
        }
    return item


def canonical(item: object) -> str:
    """Text that is equal exactly for equivalent values.

    >>> canonical(load('{"b": [1e1, "1e1"], "a": null}'))
    '{"a": null, "b": [10, "1e1"]}'
    """
    if isinstance(item, Number):
        return plain_number(item.written)
    if isinstance(item, list):
        return "[" + ", ".join([canonical(element) for element in item]) + "]"
    if isinstance(item, dict):
        return "{" + ", ".join([f"{canonical(key)}: {canonical(item[key])}" for key in sorted(item)]) + "}"
    return json.dumps(item, ensure_ascii=False)
