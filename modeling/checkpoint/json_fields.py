"""What a JSON parse adds to its form: `value`, `missing` and `unresolved`."""

from __future__ import annotations

from datetime import datetime
from typing import Any, NamedTuple

from .dates import FORMATS, resolve
from .json_matching import Fault, Path, dotted, match
from .json_schema import Schema, read_json


class JsonReading(NamedTuple):
    is_valid: bool
    # None if the form is not JSON.
    value: Any
    # The required arguments that the form lacks, and the dates and times that are still words.
    missing: list[str]
    unresolved: list[str]

    @property
    def fields(self) -> dict[str, Any]:
        return {"value": self.value, "missing": self.missing, "unresolved": self.unresolved}


def read_form(form: str, schema: Schema | None, now: datetime | None = None) -> JsonReading:
    try:
        value = read_json(form)
    except ValueError:
        return JsonReading(False, None, [], [])
    if schema is None:
        return JsonReading(isinstance(value, dict | list), value, [], [])
    found = match(schema, value)
    if isinstance(found, Fault):
        return JsonReading(False, value, [], [])
    unresolved = []
    for place, rule, item in found.leaves:
        if rule.kind == "integer":
            _put(value, place.path, int(item))
        elif rule.format in FORMATS:
            moment = resolve(item, rule.format, now)
            if moment is None:
                unresolved.append(dotted(place.name))
            else:
                _put(value, place.path, moment)
    return JsonReading(True, value, [dotted(name) for name in found.missing], unresolved)


def _put(value: Any, path: Path, item: object) -> None:
    for step in path[:-1]:
        value = value[step]
    value[path[-1]] = item
