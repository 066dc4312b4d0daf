"""Words as the value of one argument."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.schema.rules import NUMBER_LIMITS, STRING_LIMITS, Rule, limits_in, read_json
from pointer_parser.runtime.text.addresses import address_spans
from pointer_parser.runtime.text.dates.resolving import resolve_date
from pointer_parser.runtime.text.lexicon import phrase_key
from pointer_parser.runtime.text.numbers.numerals import ENGLISH, base_language
from pointer_parser.runtime.text.numbers.spans import as_digits

_LONGEST_ANSWER = 10_000
_ANSWERS = dict.fromkeys(("true", "yes", "yeah", "yep", "on"), True) | dict.fromkeys(
    ("false", "no", "nope", "off"), False
)
_SIMPLE_TYPES = ("boolean", "integer", "number", "string")


class _AnswerKind(NamedTuple):
    """One thing that an answer may be."""

    rule: Rule
    # What `enum` and `const` allow, if there is either.
    listed: list[Any] | None


def checked_now(now: object) -> date:
    """A `date` stays one, since it does not say what time it is."""
    for kind in (date, datetime):
        if isinstance(now, str):
            with suppress(ValueError):
                now = kind.fromisoformat(now.strip())
    if not isinstance(now, date):
        raise InputError(f"now must be a date or a moment, such as 2025-03-12 or 2025-03-12T10:30, not {now!r:.40}.")
    return now


def within_limits(resolved: str | None, rule: Rule) -> str | None:
    """A resolved date, in the first of its ISO 8601 notations that the rule's pattern and lengths allow."""
    notations = _iso_notations(resolved, rule.format) if resolved else ()
    return next((text for text in notations if rule.broken_limit(text) is None), None)


def _iso_notations(resolved: str, format: str) -> Iterator[str]:
    yield resolved
    if format not in ("time", "date-time"):
        return
    day = "2000-01-02T" if format == "time" else ""
    try:
        moment = datetime.fromisoformat(day + resolved)
        in_utc = moment.astimezone(UTC) if moment.tzinfo else None
    except (ValueError, OverflowError):
        return
    # zod wants a moment in UTC, and a time of day without an offset.
    for precision in ["seconds", "milliseconds", *["minutes"] * (moment.second == 0)]:
        texts = [moment.isoformat(timespec=precision)]
        if in_utc and format == "date-time":
            texts.append(in_utc.isoformat(timespec=precision).replace("+00:00", "Z"))
        if format == "time":
            texts.append(moment.replace(tzinfo=None).isoformat(timespec=precision))
        yield from (text.removeprefix(day) for text in texts)


def read_value(text: str, schema: Mapping[str, Any], now: date | str | None = None, language: str = "en") -> Any:
    """The value that all of the text gives under an argument's JSON Schema, or None.

    >>> read_value("minus five", {"type": "integer"}), read_value("five or six", {"type": "integer"})
    (-5, None)
    """
    if not isinstance(text, str) or not isinstance(language, str):
        raise InputError("The text and its language must be strings.")
    if len(text) > _LONGEST_ANSWER:
        raise InputError(f"The text has {len(text):,} characters, and may have {_LONGEST_ANSWER:,} at most.")
    moment = None if now is None else checked_now(now)
    values = [_read_alternative(text.strip(), way, moment, language) for way in _alternatives(schema)]
    found = [value for value in values if value is not None]
    # Any text is a string, so that reading comes last.
    return min(found, key=lambda value: value == text.strip(), default=None)


def _alternatives(schema: Any, outer: Sequence[Mapping[str, Any]] = ()) -> Iterator[_AnswerKind]:
    """`outer` are the schemas whose branch it is, which hold too."""
    _check_answer_schema(schema)
    parts = [*outer, schema]
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        yield from (way for branch in branches for way in _alternatives(branch, parts))
        return
    lists = [part["enum"] for part in parts if "enum" in part] + [[part["const"]] for part in parts if "const" in part]
    listed = [item for item in lists[0] if all(item in other for other in lists)] if lists else None
    format = next((part["format"] for part in parts if "format" in part), "")
    for kind in _answer_types(parts):
        limits = [limit for part in parts for limit in limits_in(part, kind)]
        yield _AnswerKind(Rule(kind, limits=limits, format=format), listed)


def _answer_types(parts: Sequence[Mapping[str, Any]]) -> list[str]:
    """Those that every part allows. Where none names a type, the other keywords show it."""
    named = [part["type"] if isinstance(part["type"], list) else [part["type"]] for part in parts if "type" in part]
    for kind in (kind for own in named for kind in own if kind not in (*_SIMPLE_TYPES, "null")):
        raise InputError(f"A value is read as one of {', '.join(_SIMPLE_TYPES)}, and not as {kind!r:.40}.")
    keywords = {keyword for part in parts for keyword in part}
    if not named and keywords.isdisjoint(("enum", "const")):
        return ["string"] if keywords.isdisjoint(NUMBER_LIMITS) else ["number"]
    allowed = [[*own, "integer"] if "number" in own else own for own in named]
    return [kind for kind in _SIMPLE_TYPES if all(kind in own for own in allowed)]


def _check_answer_schema(schema: Any) -> None:
    if not isinstance(schema, Mapping) or schema.keys() & {"$ref", "allOf", "not", "if", "properties", "items"}:
        raise InputError("Give the JSON Schema of one string, number or boolean, such as {'type': 'number'}.")
    for keyword, setting in schema.items():
        if not _is_sound_setting(keyword, setting):
            raise InputError(f"The schema's {keyword} cannot be {setting!r:.60}. Correct it, or leave it out.")


def _is_sound_setting(keyword: str, setting: Any) -> bool:
    if keyword in ("enum", "anyOf", "oneOf"):
        return isinstance(setting, list | tuple)
    if keyword == "pattern":
        with suppress(re.error, TypeError, OverflowError, RecursionError):
            return isinstance(re.compile(setting).pattern, str)
        return False
    if keyword in STRING_LIMITS or keyword in NUMBER_LIMITS:
        return isinstance(setting, int | float) and (keyword != "multipleOf" or 0 < setting < math.inf)
    return True


def _read_alternative(text: str, way: _AnswerKind, now: date | None, language: str) -> Any:
    # An answer is often typed as a sentence.
    rule, words = way.rule, text.rstrip(".!? ")
    if way.listed is not None:
        value = text if text in way.listed else _listed_value(words, way.listed, language)
    elif rule.kind == "boolean":
        value = _truth(words, language)
    elif rule.is_date:
        return within_limits(resolve_date(text.rstrip("!? "), rule.format, now, language), rule)
    elif rule.kind != "string":
        value = _number(words, language)
    elif rule.format in ("email", "idn-email"):
        value = words if "@" in words and address_spans(words) == [(0, len(words))] else None
    else:
        value = text or None
    is_allowed = isinstance(value, bool) if rule.kind == "boolean" else rule.takes(value)
    return value if is_allowed else None


def _listed_value(words: str, listed: list[Any], language: str) -> Any:
    if words in listed:
        return words
    readings = [_number(words, language), _truth(words, language)]

    def is_meant(item: Any) -> bool:
        if isinstance(item, str):
            return phrase_key(item) == phrase_key(words)
        return item is not None and item == readings[isinstance(item, bool)]

    meant = list(filter(is_meant, listed))
    return meant[0] if len(meant) == 1 else None


def _number(words: str, language: str) -> int | float | None:
    try:
        number: int | float = read_json(as_digits(words, language) or "")
    except ValueError:
        return None
    return number


def _truth(words: str, language: str) -> bool | None:
    is_known = base_language(language) == ENGLISH or words.lower() in ("true", "false")
    return _ANSWERS.get(words.lower()) if is_known else None
