"""Words such as "next friday" as dates and times, counted from the option `now`."""

from __future__ import annotations

import importlib
import re
from contextlib import suppress
from datetime import date, datetime, time
from typing import Any

from .task import InputError

_DAY, _CLOCK = r"\d{4}-\d\d-\d\d", r"\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:\d\d)?"
# For each of JSON Schema's formats: how it is written, and its type.
FORMATS: dict[str, tuple[str, type[date | time]]] = {
    "date": (_DAY, date),
    "time": (_CLOCK, time),
    "date-time": (f"{_DAY}T{_CLOCK}", datetime),
}
# How exact dateparser must find the words to be. "March" is no date, and "tomorrow morning" no time.
_PERIODS = {"date": ("day", "part_of_day", "time"), "time": ("time",), "date-time": ("time",)}
# 01/02 is in January or in February, depending on who says it.
_EITHER_ORDER = re.compile(r"(?<![\d:/.-])0?([1-9]|1[0-2])[/.-]0?(?!\1\b)(?:[1-9]|1[0-2])(?![\d:]| ?[ap]\.?m\b)", re.I)
_LONGEST = 100


def checked_now(now: object) -> datetime:
    """It also checks that dateparser is there, so that the lack shows on the first parse and not on the first date."""
    if isinstance(now, str):
        with suppress(ValueError):
            now = datetime.fromisoformat(now.strip())
    if not isinstance(now, date):
        raise InputError(f"now must be a date or a moment, such as 2025-03-12 or 2025-03-12T10:30, not {now!r:.40}.")
    _dateparser()
    return now if isinstance(now, datetime) else datetime.combine(now, time())


def _dateparser() -> Any:
    try:
        return importlib.import_module("dateparser.date")
    except ImportError:
        raise InputError(
            "The option now needs dateparser, which is mrkit's 'dates' extra. Run: pip install dateparser"
        ) from None


def resolve(text: str, format: str, now: datetime | None) -> str | None:
    """The text in ISO 8601, or None if it does not say enough. Without `now`, only ISO 8601 itself does."""
    if _is_iso(text, format):
        return text
    if now is None or len(text) > _LONGEST or _EITHER_ORDER.search(text):
        return None
    # On the clock of the user's zone, which dateparser would mix with this machine's.
    settings = {
        "RELATIVE_BASE": now.replace(tzinfo=None, microsecond=0),
        "TIMEZONE": "UTC",
        "PREFER_DATES_FROM": "future",
        "RETURN_TIME_AS_PERIOD": True,
    }
    try:
        found = _dateparser().DateDataParser(languages=["en"], settings=settings).get_date_data(text)
    except (ValueError, OverflowError):
        return None
    moment: datetime | None = found.date_obj
    if moment is None or found.period not in _PERIODS[format]:
        return None
    if format == "date":
        return moment.date().isoformat()
    written = moment.replace(tzinfo=moment.tzinfo or now.tzinfo).isoformat()
    return written if format == "date-time" else written.partition("T")[2]


def _is_iso(text: str, format: str) -> bool:
    pattern, kind = FORMATS[format]
    try:
        kind.fromisoformat(text)
    except ValueError:
        return False
    return re.fullmatch(pattern, text) is not None
