"""A day and a time of day put together, and written in ISO 8601."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import NamedTuple

from pointer_parser.runtime.text.dates.chart import PhraseGrammar, PhraseMatch, PhraseRule, one_word_reader
from pointer_parser.runtime.text.dates.clock import CLOCK_READERS, CLOCK_RULES, ClockTime, NamedZone
from pointer_parser.runtime.text.dates.days import DAY_READERS, DAY_RULES
from pointer_parser.runtime.text.dates.durations import (
    DURATION_READERS,
    DURATION_RULES,
    TimeAmounts,
    clock_length,
    has_calendar_units,
    has_clock_units,
    iso_duration,
    moved_on_calendar,
)
from pointer_parser.runtime.text.dates.tokens import ISO_MOMENT

_WHOLE_DAY = timedelta(days=1)
_ISO_MOMENT_WORD = re.compile(ISO_MOMENT)


class SaidMoment(NamedTuple):
    """What a phrase says of a moment."""

    names_day: bool = False
    day: date | None = None  # None also where the words name no one day
    clock: ClockTime | None = None
    parts: tuple[str, ...] = ()
    zone: NamedZone | None = None
    shift: timedelta | None = None
    instant: datetime | None = None  # all of it at once, as in "in 2 hours"

    def joined(self, other: SaidMoment) -> SaidMoment:
        either = (mine or theirs for mine, theirs in zip(self, other, strict=True))
        return SaidMoment._make(either)._replace(parts=self.parts + other.parts)

    def written(self, format: str, now: datetime) -> str | None:
        try:
            return self._written(format, now)
        except (ValueError, OverflowError):
            return None

    def _written(self, format: str, now: datetime) -> str | None:
        if format == "date" and not self.instant and not self._may_leave_its_day():
            return self.day.isoformat() if self.day else None
        moment = self.instant or self._placed(now, needs_day=format != "time")
        if moment is None:
            return None
        if format == "date":
            # Whoever wants only the day of "friday at midnight" may mean either.
            is_between_days = not self.instant and moment.time() == time() and moment.date() != self.day
            return None if is_between_days else moment.date().isoformat()
        return moment.isoformat() if format == "date-time" else moment.isoformat().partition("T")[2]

    def _may_leave_its_day(self) -> bool:
        since_midnight = self.clock and self.clock.during(self.parts)
        if since_midnight is None or not self.names_day:
            return False
        return not timedelta() <= since_midnight + (self.shift or timedelta()) < _WHOLE_DAY

    def _placed(self, now: datetime, *, needs_day: bool) -> datetime | None:
        since_midnight = self.clock and self.clock.during(self.parts)
        if self.clock is None or since_midnight is None or (needs_day and self.names_day and not self.day):
            return None
        zone = self.zone.zone if self.zone else now.tzinfo
        if self.day:
            moment = datetime.combine(self.day, time(), zone) + since_midnight
            # Said just after midnight, "tonight at 1" may be within the hour.
            if needs_day and self.day == now.date() and since_midnight - _WHOLE_DAY > _since_midnight(now):
                return None
        elif self.zone and now.tzinfo is None and needs_day:
            return None
        else:
            here = now.astimezone(zone) if now.tzinfo else now.replace(tzinfo=zone)
            wait = (since_midnight - _since_midnight(here)) % _WHOLE_DAY
            moment = here + (wait or _WHOLE_DAY)
            # Said in the evening, "at 11" may be tonight.
            if needs_day and self.clock.may_be_later and not self.parts and moment - here > _WHOLE_DAY / 2:
                return None
        # When the clocks change, an hour is skipped or comes twice.
        is_unclear = moment.replace(fold=0).utcoffset() != moment.replace(fold=1).utcoffset()
        if is_unclear or (self.zone and not self.zone.applies(moment, now)):
            return None
        return _after_elapsed(moment, self.shift) if self.shift else moment


def _since_midnight(moment: datetime) -> timedelta:
    return timedelta(hours=moment.hour, minutes=moment.minute, seconds=moment.second)


def _after_elapsed(moment: datetime, length: timedelta) -> datetime:
    if moment.tzinfo is None:
        return moment + length
    return (moment.astimezone(UTC) + length).astimezone(moment.tzinfo)


def _offset_from_now(now: datetime, offset: tuple[TimeAmounts, int]) -> SaidMoment | None:
    amounts, direction = offset
    if not has_clock_units(amounts):
        return None
    on_day = datetime.combine(moved_on_calendar(now.date(), amounts, direction), now.timetz())
    return SaidMoment(instant=_after_elapsed(on_day, direction * clock_length(amounts)))


def _shifted_moment(now: datetime, amounts: TimeAmounts, direction: int, said: SaidMoment) -> SaidMoment | None:
    return None if has_calendar_units(amounts) else said._replace(shift=direction * clock_length(amounts))


def _iso_moment(now: datetime, word: str) -> SaidMoment:
    moment = datetime.fromisoformat(word.upper())
    return SaidMoment(instant=moment.replace(tzinfo=moment.tzinfo or now.tzinfo))


def _on_day(now: datetime, day: date, *parts: str) -> SaidMoment:
    return SaidMoment(names_day=True, day=day, parts=parts)


def _at_clock(now: datetime, clock: ClockTime, *parts: str) -> SaidMoment:
    return SaidMoment(clock=clock, parts=parts)


def _joined_moments(now: datetime, first: SaidMoment, second: SaidMoment) -> SaidMoment:
    return first.joined(second)


def _as_in_logs(now: datetime, weekday: int, month: int, day: int, at: SaidMoment, year: int) -> SaidMoment | None:
    on = date(year, month, day)
    return _on_day(now, on).joined(at) if on.weekday() == weekday else None


def _same_time_on(now: datetime, day: date) -> SaidMoment:
    return SaidMoment(names_day=True, day=day, clock=ClockTime((_since_midnight(now).seconds,)))


def _end_of_day(now: datetime, day: date | None = None) -> SaidMoment:
    return SaidMoment(names_day=True, day=day or now.date(), clock=ClockTime((24 * 3600 - 1,)))


_SOME_DAY, _SOME_TIME = SaidMoment(names_day=True), SaidMoment(clock=ClockTime((), is_unclear=True))
_MOMENT_RULES = [
    PhraseRule("dated", "<day>", _on_day, fallback=_SOME_DAY),
    PhraseRule("dated", "<day> early|late? <part>", _on_day, fallback=_SOME_DAY),
    PhraseRule("dated", "<day> ,? <in_part>", _on_day, fallback=_SOME_DAY),
    PhraseRule("dated", "the? <part> of|on <day>", lambda now, part, day: _on_day(now, day, part), fallback=_SOME_DAY),
    PhraseRule("dated", "<in_part> on? <day>", lambda now, part, day: _on_day(now, day, part), fallback=_SOME_DAY),
    PhraseRule("near_part", "this <part>", lambda now, part: _on_day(now, now.date(), part)),
    PhraseRule("near_part", "tonight", lambda now: _on_day(now, now.date(), "night")),
    PhraseRule("near_part", "last night", lambda now: _on_day(now, now.date() - _WHOLE_DAY, "night")),
    PhraseRule("dated", "<near_part>"),
    PhraseRule("day_words", "<day>|<near_part>"),
    PhraseRule("local_time", "<clock>", _at_clock),
    PhraseRule("local_time", "<clock> ,? <in_part>", _at_clock),
    PhraseRule("local_time", "<clock> <part>", _at_clock),
    PhraseRule("local_time", "<face> <in_part>", _at_clock),
    PhraseRule(
        "local_time", "<in_part>|<part> ,? at|around? <clock>", lambda now, part, clock: _at_clock(now, clock, part)
    ),
    PhraseRule("zoned_time", "<local_time>"),
    PhraseRule("zoned_time", "<local_time> <zone>", lambda now, said, zone: said._replace(zone=zone)),
    PhraseRule("time", "<zoned_time>", fallback=_SOME_TIME),
    PhraseRule("time", "<duration> <direction> <zoned_time>", _shifted_moment),
    PhraseRule("day_and_time", "<dated> ,|-? at|for|by|around? around|about? <time>", _joined_moments),
    PhraseRule("day_and_time", "<time> ,? on|for|of? <dated>", _joined_moments),
    PhraseRule("moment", "<dated>|<time>|<day_and_time>"),
    PhraseRule("moment", "<time> ,? on? <dated> <zone>", lambda now, at, on, zone: at.joined(on)._replace(zone=zone)),
    PhraseRule("moment", "<duration> <direction> <day_and_time>", _shifted_moment),
    PhraseRule("moment", "<offset>", _offset_from_now),
    PhraseRule("moment", "right? now", lambda now: SaidMoment(instant=now)),
    PhraseRule("moment", "<iso_moment>", _iso_moment),
    PhraseRule("moment", "<in_part>", lambda now, part: SaidMoment(parts=(part,))),
    PhraseRule("moment", "this time <day>", _same_time_on),
    PhraseRule("moment", "the? end of the? day <day>?", _end_of_day),
    PhraseRule("moment", "the? eod <day>?", _end_of_day),
    PhraseRule("moment", "the? end of the? <day>", _end_of_day),
    PhraseRule("moment", "<weekday> <month> <cardinal> <time> <whole_year>", _as_in_logs),
    # Bare numbers, which could be anything if they were not known to be the value.
    PhraseRule("moment", "<face>", _at_clock, loose=True),
    PhraseRule("moment", "<bare_day>", _on_day, loose=True),
    PhraseRule("moment", "<bare_day> at|, <time>", lambda now, day, at: _on_day(now, day).joined(at), loose=True),
    PhraseRule("moment", "<time> on <bare_day>", lambda now, at, day: _on_day(now, day).joined(at), loose=True),
]


@cache
def date_grammar() -> PhraseGrammar:
    """A whole phrase is of the category "moment" or "length"."""
    iso = one_word_reader(lambda word: word if _ISO_MOMENT_WORD.fullmatch(word) else None)
    readers = DURATION_READERS | DAY_READERS | CLOCK_READERS | {"iso_moment": iso}
    return PhraseGrammar(DURATION_RULES + DAY_RULES + CLOCK_RULES + _MOMENT_RULES, readers)


def only_value(values: Iterable[str | None]) -> str | None:
    """Of the readings of a phrase, those that have a value must agree."""
    distinct = set(values) - {None}
    return distinct.pop() if len(distinct) == 1 else None


def written_value(readings: Iterable[PhraseMatch], format: str, now: datetime) -> str | None:
    values = filter(None, (reading.value(now) for reading in readings))
    return only_value(iso_duration(value) if format == "duration" else value.written(format, now) for value in values)
