"""Values in JSON text, and fields inside them."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from mr_corpora.files.names import fold
from mr_forms import MrkitError
from mr_forms.errors import shorten

_GAP = re.compile(r"[\s,]*")
# Fields deeper than this are not listed, though they can be named.
_LISTED_DEPTH = 4


class _WithRepeatedKeys(dict[str, Any]):
    """It is written back as it was read, so that a form with a repeated key stays malformed."""

    def __init__(self, members: list[tuple[str, Any]]) -> None:
        super().__init__(members)
        self.members = members

    def items(self) -> Any:
        return self.members


def _object(members: list[tuple[str, Any]]) -> dict[str, Any]:
    plain = dict(members)
    return plain if len(plain) == len(members) else _WithRepeatedKeys(members)


def repeated_key(item: object) -> str | None:
    if not isinstance(item, _WithRepeatedKeys):
        return None
    return Counter(key for key, _ in item.members).most_common(1)[0][0]


_DECODER = json.JSONDecoder(object_pairs_hook=_object)


def values(text: str, path: str, in_array: bool = False) -> Iterator[tuple[Any, int]]:
    """The values that follow one another in the text, or in the one array that it is, each with its line."""
    position = text.index("[") + 1 if in_array else 0
    line, counted = 1, 0
    while (position := _GAP.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        if in_array and text[position] == "]":
            return
        line, counted = line + text.count("\n", counted, position), position
        try:
            item, position = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise MrkitError(f"{path}, line {error.lineno}: not valid JSON: {_fault(error)}.") from None
        except (RecursionError, ValueError):
            raise MrkitError(f"{path}, line {line}: the JSON is nested too deeply, or a number is too long.") from None
        yield item, line


def _fault(error: json.JSONDecodeError) -> str:
    before, found = error.doc[: error.pos].rstrip(), error.doc[error.pos :].partition("\n")[0]
    if before.endswith(",") and found.startswith(("]", "}")):
        return f"a comma stands before '{found[0]}'. Remove it"
    reason = error.msg.lower().removesuffix(" at")
    return f"{reason} at '{shorten(found)}'" if found else f"{reason} at the end of the line"


def as_text(value: object) -> str:
    if isinstance(value, str) or value is None:
        return (value or "").strip()
    return json.dumps(value, ensure_ascii=False, default=lambda item: getattr(item, "isoformat", item.__str__)())


def field(value: Any, name: str) -> Any:
    """What a name with dots leads to, or None. A number picks from a list, counting from 0.

    >>> field({"Query": {"texts": ["a", "b"]}}, "query.texts.1")
    'b'
    """
    steps = name.split(".")
    while steps and isinstance(value, dict | list):
        members = value.items() if isinstance(value, dict) else enumerate(value)
        inside = {fold(str(key)): member for key, member in members}
        # A key may have dots of its own.
        taken = next((count for count in range(len(steps), 1, -1) if fold(".".join(steps[:count])) in inside), 1)
        value, steps = inside.get(fold(".".join(steps[:taken]))), steps[taken:]
    return None if steps else value


def strings(value: object, name: str, depth: int = _LISTED_DEPTH) -> Iterator[tuple[str, str]]:
    """The strings inside the value of a field, each after its name. Of a list, only the first few items count."""
    if isinstance(value, str):
        yield name, value
    elif depth and isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value[:3]):
            yield from strings(member, f"{name}.{key}", depth - 1)


def unlisted(value: Any) -> Any:
    """A list of one string stands for the string."""
    return value[0] if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str) else value
