"""What a JSON parse adds to its form: `value`, `missing` and `unresolved`."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from pointer_parser.runtime.schema.matching import Fault, JsonPath, dotted, match
from pointer_parser.runtime.schema.rules import Schema, read_json
from pointer_parser.runtime.schema.values import within_limits
from pointer_parser.runtime.text.dates.resolving import resolve_date, resolve_date_in
from pointer_parser.runtime.text.words import CASE_STYLES, Words


class JsonReading(NamedTuple):
    is_valid: bool
    # None if the form is not JSON.
    value: Any
    # The required arguments that the form lacks, and the dates and times that are still words.
    missing: list[str]
    unresolved: list[str]


def read_form(
    form: str, schema: Schema | None, now: date | None = None, words: Words | None = None, copied: Sequence[int] = ()
) -> JsonReading:
    """`words` are the utterance's, and `copied` those that the form copies, in its own order."""
    try:
        value = read_json(form)
    except ValueError:
        return JsonReading(False, None, [], [])
    if schema is None:
        return JsonReading(isinstance(value, dict | list), value, [], [])
    found = match(schema, value)
    if isinstance(found, Fault):
        return JsonReading(False, value, [], [])
    dates, unresolved = _DateReader(words or Words(""), copied, now), []
    for place, rule, item in found.leaves:
        if rule.kind == "integer":
            _put(value, place.path, int(item))
        elif rule.is_date:
            moment = within_limits(dates.read(item, rule.format), rule)
            if moment is None:
                unresolved.append(dotted(place.name))
            else:
                _put(value, place.path, moment)
    return JsonReading(True, value, [dotted(name) for name in found.missing], unresolved)


class _DateReader:
    """Reads a form's dates, in its order, among the words around them: "8:15" may follow "tonight"."""

    def __init__(self, words: Words, copied: Sequence[int], now: date | None) -> None:
        self._words, self._copied, self._now = words, list(copied), now
        # How many of the copied words lie behind.
        self._passed = 0

    def read(self, text: str, format: str) -> str | None:
        places = [list(copy.words) for copy in self._words.copies(text, CASE_STYLES)]
        for start in range(self._passed, len(self._copied)):
            for run in places:
                if self._copied[start : start + len(run)] == run:
                    self._passed = start + len(run)
                    return self._read_run(run, format)
        # It is a constant from the rows, which may be another day's. So it must agree with what was said.
        said = places or [list(run) for run in self._words.dates(format) if set(run).isdisjoint(self._copied)]
        resolved = resolve_date(text, format, self._now, self._words.language)
        return resolved if not said or resolved in [self._read_run(run, format) for run in said] else None

    def _read_run(self, run: Sequence[int], format: str) -> str | None:
        words = self._words
        return resolve_date_in(words.text, *words.characters(run), format, self._now, words.language)


def _put(value: Any, path: JsonPath, item: object) -> None:
    for step in path[:-1]:
        value = value[step]
    value[path[-1]] = item
