"""Times of day, such as "quarter to eight", with their half of the day and their zone."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

from pointer_parser.runtime.text.dates.chart import PhraseRule, WordReader, one_word_reader
from pointer_parser.runtime.text.dates.counts import small_number_reader

_HOUR_SECONDS = 3600
_HALF_DAY_SECONDS, _DAY_SECONDS = 12 * _HOUR_SECONDS, 24 * _HOUR_SECONDS
# From which hour until which. A night runs on into the next day.
PARTS_OF_DAY = {
    "morning": (0, 12),
    "lunchtime": (11, 15),
    "afternoon": (12, 20),
    "evening": (15, 24.01),
    "night": (17, 28),
}
_DIGITAL_CLOCK = re.compile(r"(\d\d?)(:|\.|)(\d\d)(?::(\d\d)(?:\.0+)?)?")

_UNIVERSAL_ZONES = {"utc": 0, "gmt": 0, "z": 0, "jst": 9, "hst": -10}
_SUMMER_ZONES = {"edt": -4, "cdt": -5, "mdt": -6, "pdt": -7, "cest": 2}
_WINTER_ZONES = {"est": -5, "mst": -7, "pst": -8, "cet": 1}
# Each has several meanings, or an offset that changes with the season.
_UNCLEAR_ZONES = "cst|ist|bst|ast|et|ct|mt|pt|aest|aedt|eastern|central|mountain|pacific"


class ClockTime(NamedTuple):
    """The seconds since midnight that the words can mean. If no more is said, they mean the first or are unclear."""

    readings: tuple[int, ...]
    is_unclear: bool = False
    may_be_later: bool = False  # as "10:30" may, where "07:30" may not

    def moved(self, seconds: int) -> ClockTime:
        return self._replace(readings=tuple(reading + seconds for reading in self.readings))

    def during(self, parts: tuple[str, ...]) -> timedelta | None:
        """The one reading that is in all these parts of the day."""
        if not parts:
            return None if self.is_unclear else timedelta(seconds=self.readings[0])
        fitting = {reading + days * _DAY_SECONDS for reading in self.readings for days in (0, 1)}
        for start, end in (PARTS_OF_DAY[part] for part in parts):
            fitting = {reading for reading in fitting if start <= reading / _HOUR_SECONDS < end}
        return timedelta(seconds=fitting.pop()) if len(fitting) == 1 else None


class NamedZone(NamedTuple):
    zone: timezone
    is_winter_time: bool = False

    def applies(self, moment: datetime, now: datetime) -> bool:
        """In summer, many say "PST" for what is then PDT."""
        return not self.is_winter_time or moment.month in (12, 1, 2) or now.utcoffset() == self.zone.utcoffset(None)


def _clock_face(hour: int, minute: int = 0, second: int = 0, *, is_24_hour: bool = False) -> ClockTime | None:
    seconds = hour * _HOUR_SECONDS + minute * 60 + second
    if minute > 59 or second > 59 or seconds > _DAY_SECONDS:
        return None
    if not 1 <= hour <= 12:
        return ClockTime((seconds,))
    readings = (seconds, (seconds + _HALF_DAY_SECONDS) % _DAY_SECONDS)
    # The 24-hour clock has no other way to write 10:30, but it has 07:30 for 7:30.
    return ClockTime(readings) if is_24_hour else ClockTime(readings, is_unclear=hour < 10, may_be_later=True)


def _digital_reader(separator: str) -> WordReader:
    def read(word: str) -> ClockTime | None:
        match = _DIGITAL_CLOCK.fullmatch(word)
        if not match or match[2] != separator:
            return None
        hour, _, minute, second = match.groups("0")
        return _clock_face(int(hour), int(minute), int(second), is_24_hour=hour[0] == "0" or bool(match[4]))

    return one_word_reader(read)


def _in_half_day(now: datetime, clock: ClockTime, half: str) -> ClockTime | None:
    wanted = [reading for reading in clock.readings if reading // _HALF_DAY_SECONDS == (half == "pm")]
    return ClockTime(tuple(wanted)) if wanted else None


def _minutes_to(now: datetime, minutes: int, clock: ClockTime) -> ClockTime | None:
    # "ten to 12 am" is said of both 11:50 and 23:50.
    return None if clock.readings == (0,) else clock.moved(-60 * minutes)


def _zone_at_offset(now: datetime, sign: int, offset: ClockTime) -> NamedZone:
    return NamedZone(timezone(sign * timedelta(seconds=offset.readings[0])))


_NOON_TIME, _MIDNIGHT_TIME = ClockTime((_HALF_DAY_SECONDS,)), ClockTime((_DAY_SECONDS,))
_ZONE_WORDS = {
    name: NamedZone(timezone(timedelta(hours=hours)), name in _WINTER_ZONES)
    for name, hours in (_UNIVERSAL_ZONES | _SUMMER_ZONES | _WINTER_ZONES).items()
}
CLOCK_READERS: dict[str, WordReader] = {
    "hour": small_number_reader(0, 24),
    "hour_of_12": small_number_reader(1, 12),
    "minute": small_number_reader(1, 59),
    "digit": small_number_reader(1, 9),
    "two_digits": one_word_reader(lambda word: int(word) if re.fullmatch(r"[0-5]\d", word) else None),
    "tens_of_minutes": small_number_reader(10, 59),
    "late_minute": small_number_reader(13, 29),
    "with_colon": _digital_reader(":"),
    "with_dot": _digital_reader("."),
    "run_together": _digital_reader(""),
    "half_day": one_word_reader({"am": "am", "pm": "pm"}.get),
    "part": one_word_reader(lambda word: word if word in PARTS_OF_DAY else None),
    "sign": one_word_reader({"+": 1, "-": -1}.get),
    "zone_name": one_word_reader(_ZONE_WORDS.get),
}
CLOCK_RULES = [
    PhraseRule("oh_digit", "oh|o|zero <digit>"),
    PhraseRule("minutes", "<two_digits>|<tens_of_minutes>|<oh_digit>"),
    # A face is numbers that are a time only if the words around them say so.
    PhraseRule("long_face", "<hour> <minutes>", lambda now, hour, minute: _clock_face(hour, minute)),
    PhraseRule("long_face", "<with_dot>"),
    PhraseRule("face", "<hour>", lambda now, hour: _clock_face(hour)),
    PhraseRule("face", "<long_face>|<run_together>"),
    PhraseRule("marked", "<with_colon> h|hrs|hours?"),
    PhraseRule("marked", "<face> o'clock"),
    PhraseRule("marked", "<hour> h <two_digits>?", lambda now, *said: _clock_face(*said, is_24_hour=True), loose=True),
    PhraseRule("marked", "<run_together> h|hrs|hours", loose=True),
    PhraseRule("marked", "<hour> hundred hours?", lambda now, hour: _clock_face(hour), loose=True),
    PhraseRule("exact", "<marked>"),
    PhraseRule("exact", "<face>|<marked> <half_day>", _in_half_day),
    PhraseRule("twelve", "12|twelve|12:00 o'clock|pm|am?", lambda now: 12),
    PhraseRule("exact", "<twelve>? noon|midday|noontime|noonish", lambda now, *twelve: _NOON_TIME),
    PhraseRule("exact", "<twelve>? mid day", lambda now, *twelve: _NOON_TIME),
    PhraseRule("exact", "<twelve>? midnight", lambda now, *twelve: _MIDNIGHT_TIME),
    PhraseRule("exact", "<twelve>? mid night", lambda now, *twelve: _MIDNIGHT_TIME),
    PhraseRule("some_minutes", "<share>", lambda now, share: int(60 * share)),
    PhraseRule("some_minutes", "<minute> minute|minutes|min|mins"),
    PhraseRule("minutes_short", "<some_minutes>|<late_minute>"),
    # "5 to 7 pm" may be a range.
    PhraseRule("minutes_short", "five", lambda now: 5),
    PhraseRule("minutes_short", "ten", lambda now: 10),
    PhraseRule("minutes_short", "5|10", lambda now: None),
    PhraseRule("clock", "<exact>"),
    PhraseRule("clock", "<some_minutes>|<minute> past <exact>|<face>", lambda now, n, clock: clock.moved(60 * n)),
    PhraseRule("clock", "<some_minutes> after <exact>|<face>", lambda now, n, clock: clock.moved(60 * n)),
    PhraseRule("clock", "<minutes_short> to|until <exact>|<face>", _minutes_to),
    PhraseRule("clock", "half <exact>|<face>", lambda now, clock: clock.moved(1800), loose=True),
    PhraseRule("clock", "at|around|about <face>"),
    # After a day, "twenty twenty" is a year.
    PhraseRule("clock", "<hour_of_12> <minutes>?", lambda now, *said: _clock_face(*said), loose=True),
    PhraseRule("clock", "<with_dot>", loose=True),
    PhraseRule("clock", "<face>|<exact> ish|sharp"),
    PhraseRule("in_part", "in|during the? early|late? <part>"),
    PhraseRule("in_part", "at <part>"),
    PhraseRule("zone", "<zone_name>"),
    PhraseRule("zone", "utc|gmt <sign> <with_colon>|<face>", _zone_at_offset),
    # After a time, "-08:00" may as well be the end of a range, so only ISO 8601 itself has it.
    PhraseRule("zone", "+ <with_colon>|<run_together>", lambda now, offset: _zone_at_offset(now, 1, offset)),
    PhraseRule("zone", f"{_UNCLEAR_ZONES} standard|daylight? time?", lambda now: None),
]
