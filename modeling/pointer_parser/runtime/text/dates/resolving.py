"""Words such as "next friday" as values in ISO 8601."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from functools import partial

from pointer_parser.runtime.text.dates.context import CopiedDate
from pointer_parser.runtime.text.dates.moments import written_value
from pointer_parser.runtime.text.dates.phrases import DateText, phrase_spans

DATE_FORMATS = ("date", "time", "date-time", "duration")

_LONGEST_DATE_PHRASE = 200
_ISO_CLOCK = r"\d\d:\d\d:\d\d(?:\.\d+)?(Z|[-+]\d\d:\d\d)?"
_ISO_TIMES = {"time": _ISO_CLOCK, "date-time": rf"\d{{4}}-\d\d-\d\dT{_ISO_CLOCK}"}
_EXACT_ISO_ENDING = re.compile(r"Z|:\d\d[-+.]")  # no neighbour changes such a time
# Two moments with no part in common.
_FAR_APART_MOMENTS = (datetime(2001, 1, 1), datetime(2050, 8, 17, 23, 59, 59))


def resolve_date(text: str, format: str, now: date | datetime | None, language: str = "en") -> str | None:
    """The value of all of the text, or None if it does not name exactly one."""
    if len(text) > _LONGEST_DATE_PHRASE:
        return None
    if _is_final_iso(text.strip(), format, now):
        return text.strip()
    # Alone, "5" may be a day, a month or a count of days.
    if format == "date" and re.fullmatch(r"\s*\d\d?\s*", text):
        return None
    said = DateText(text, language, range(len(text)))
    said.trust_copy()
    readings = said.readings("length" if format == "duration" else "moment", said.core(said.copy))
    return _whatever_now_is(partial(written_value, readings, format), now)


def resolve_date_in(
    utterance: str, start: int, end: int, format: str, now: date | datetime | None, language: str = "en"
) -> str | None:
    """The value of the phrase that `utterance[start:end]` is, or is a part of."""
    if end - start > _LONGEST_DATE_PHRASE:
        return None
    if _is_final_iso(utterance[start:end], format, now) and _EXACT_ISO_ENDING.search(utterance[start:end]):
        return utterance[start:end]
    said = DateText(utterance, language, range(start, end))
    return _whatever_now_is(CopiedDate(said, format).value, now)


def date_spans(text: str, format: str, language: str = "en") -> list[tuple[int, int]]:
    """The characters of each phrase that a copy into an argument of that format takes whole or not at all."""
    return phrase_spans(text, format, language)


def _whatever_now_is(resolve: Callable[[datetime], str | None], now: date | datetime | None) -> str | None:
    """What is not known of `now` is tried at both extremes. A value that depends on it comes out twice, differently."""
    if isinstance(now, datetime):
        return resolve(now.replace(microsecond=0))
    moments = [moment if now is None else datetime.combine(now, moment.time()) for moment in _FAR_APART_MOMENTS]
    first, second = map(resolve, moments)
    return first if first == second else None


def _is_final_iso(text: str, format: str, now: date | datetime | None) -> bool:
    """Whether it is in the format already, and lacks no offset that `now` has."""
    match = re.fullmatch(_ISO_TIMES[format], text, re.ASCII) if format in _ISO_TIMES else None
    kind = time if format == "time" else datetime
    with suppress(ValueError):
        return bool(match and kind.fromisoformat(text) and (match[1] or not getattr(now, "tzinfo", None)))
    return False
