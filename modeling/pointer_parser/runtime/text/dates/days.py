"""Days, by the calendar ("the 6th of May") or counted from today ("a week on Friday")."""

from __future__ import annotations

import re
from calendar import monthrange
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

from pointer_parser.runtime.text.dates.chart import PhraseRule, WordReader, one_word_reader
from pointer_parser.runtime.text.dates.counts import can_start_amount, read_amount, small_number_reader
from pointer_parser.runtime.text.dates.durations import (
    TIME_UNIT_WORDS,
    TimeAmounts,
    has_clock_units,
    moved_on_calendar,
)
from pointer_parser.runtime.text.dates.tokens import MONTH_WORDS, WEEKDAY_WORDS

# What words such as "may" or "the 6th" can mean, earliest first, from the present year or month on.
_Months = list[tuple[int, int]]
_Days = list[date]

_FIRST_SHORT_YEAR = 1940
_NUMERIC_DAY = re.compile(r"(\d{1,4})([-/.])(\d\d?)(?:\2(\d{1,4}))?")
_NEAR_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_PERIOD_STEPS = {"last": -1, "previous": -1, "this": 0, "current": 0, "next": 1}
_FIXED_HOLIDAYS = {
    "christmas day?": (12, 25),
    "christmas eve": (12, 24),
    "boxing day": (12, 26),
    "new year|years 's? eve": (12, 31),
    "new year|years 's? day": (1, 1),
    "valentine|valentines 's? day": (2, 14),
    "halloween": (10, 31),
}
# After one of these, a number is neither a year nor a day of the month.
_COUNTED_THINGS = {*TIME_UNIT_WORDS, "dollars", "euros", "pounds", "usd", "eur", "gbp", "people", "%", "$", "€"}
_COUNTED_THINGS |= {"floor", "street", "avenue", "ave", "grade", "birthday", "anniversary", "time", "one"}


def _days_ahead(now: datetime, count: int) -> date:
    return now.date() + timedelta(count)


def _week_later(now: datetime, day: date) -> date:
    return day + timedelta(7)


def _weekday_after(day: date, weekday: int) -> date:
    return date.fromordinal(day.toordinal() + (weekday - day.weekday() - 1) % 7 + 1)


def _weekday_before(day: date, weekday: int) -> date:
    return _weekday_after(day - timedelta(8), weekday)


def _weekday_in_week(day: date, weekday: int) -> date:
    return day + timedelta(weekday - day.weekday())


def _moved_day(day: date, amounts: TimeAmounts, direction: int) -> date | None:
    return None if has_clock_units(amounts) else moved_on_calendar(day, amounts, direction)


def _weekday_weeks_away(now: datetime, weekday: int, offset: tuple[TimeAmounts, int]) -> date | None:
    day = _moved_day(now.date(), *offset)
    if day and (offset[0].keys() == {"week"} or day.weekday() == weekday):
        return _weekday_in_week(day, weekday)
    return None


def _full_year(year: int) -> int:
    return _FIRST_SHORT_YEAR + (year - _FIRST_SHORT_YEAR) % 100


def _months_from(now: datetime, steps: Sequence[int]) -> _Months:
    counts = (divmod(12 * now.year + now.month - 1 + step, 12) for step in steps)
    return [(year, month + 1) for year, month in counts]


def _month_in_any_year(now: datetime, month: int) -> _Months:
    return [(year, month) for year in range(now.year, now.year + 9)]  # leap years can be eight apart


def _in_months(months: _Months, pick: Callable[[int, int], int]) -> _Days | None:
    days = []
    for year, month in months:
        with suppress(ValueError):
            days.append(date(year, month, pick(year, month)))
    return days or None


def _numbered_day(now: datetime, day: int, months: _Months | None = None) -> _Days | None:
    return _in_months(months or _months_from(now, range(4)), lambda year, month: day)


def _month_and_day(now: datetime, month: int, day: int, year: int | None = None) -> _Days | None:
    return _numbered_day(now, day, _month_in_any_year(now, month) if year is None else [(year, month)])


def _nth_weekday(now: datetime, nth: int, weekday: int, months: _Months) -> _Days | None:
    """The last one is the -1st."""

    def pick(year: int, month: int) -> int:
        first_weekday, length = monthrange(year, month)
        days = range(1 + (weekday - first_weekday) % 7, length + 1, 7)
        return days[-1] if nth < 0 else days.start + 7 * (nth - 1)

    return _in_months(months[:2], pick)


def _last_day_of(now: datetime, months: _Months) -> _Days | None:
    return _in_months(months, lambda year, month: monthrange(year, month)[1])


def _last_day_of_year(now: datetime, year: int | None = None) -> _Days:
    return [date(year or now.year, 12, 31)]


def _numeric_day(now: datetime, numbers: Sequence[str]) -> _Days | None:
    if len(numbers[0]) == 4:
        return [date(*map(int, numbers))] if len(numbers) == 3 else None
    first, second, *rest = numbers
    smaller, larger = sorted((int(first), int(second)))
    # 01/02 is in January or in February, depending on who says it.
    if smaller != larger <= 12 or any(len(year) not in (2, 4) for year in rest):
        return None
    years = [int(year) if len(year) == 4 else _full_year(int(year)) for year in rest]
    return _month_and_day(now, smaller, larger, *years)


def _coming_day(now: datetime, days: _Days) -> date:
    return next((day for day in days if day >= now.date()), days[0])


def _on_weekday(now: datetime, weekday: int, days: _Days) -> date | None:
    """The weekday may show that the day meant has just passed."""
    return next((day for day in (_coming_day(now, days), days[0]) if day.weekday() == weekday), None)


def _coming_numbered_day(now: datetime, day: int) -> date | None:
    days = _numbered_day(now, day)
    return _coming_day(now, days) if days else None


def _numbered_weekday(now: datetime, weekday: int, day: int) -> date | None:
    days = _numbered_day(now, day)
    return _on_weekday(now, weekday, days) if days else None


def _numeric_day_reader(*, firm: bool) -> WordReader:
    """8.30 is more often a time or a price, so it is not firm."""

    def read(word: str) -> list[str] | None:
        match = _NUMERIC_DAY.fullmatch(word)
        if not match or firm != bool(match[4] or match[2] == "/") or (not firm and len(match[3]) < 2):
            return None
        return word.split(match[2])

    return one_word_reader(read)


def _read_year(words: Sequence[str], at: int) -> Iterator[tuple[int, int]]:
    if words[at].isalpha() or (len(words[at]) == 4 and words[at].isdecimal()):
        yield from ((end, int(year)) for end, year in read_amount(words, at) if year % 1 == 0 and 1700 <= year < 2200)


def _counting_nothing(reader: WordReader) -> WordReader:
    def read(words: Sequence[str], at: int) -> list[tuple[int, Any]]:
        readings = reader.read(words, at)
        return [(end, value) for end, value in readings if _COUNTED_THINGS.isdisjoint(words[end : end + 1])]

    return WordReader(read, reader.can_start)


def _read_lone_month(words: Sequence[str], at: int) -> list[tuple[int, int]]:
    has_number = any(word == "the" or can_start_amount(word) for word in words[at + 1 : at + 2])
    return [] if has_number else [(at + 1, MONTH_WORDS[words[at]])]


def _holiday_rule(name: str, month: int, day: int) -> PhraseRule:
    return PhraseRule("calendar", f"{name} <in_year>?", lambda now, *year: _month_and_day(now, month, day, *year))


DAY_READERS: dict[str, WordReader] = {
    "month": one_word_reader(MONTH_WORDS.get),
    "lone_month": WordReader(_read_lone_month, MONTH_WORDS.__contains__),
    "weekday": one_word_reader(WEEKDAY_WORDS.get),
    "near": one_word_reader(_NEAR_DAYS.get),
    "step": one_word_reader(_PERIOD_STEPS.get),
    "direction": one_word_reader({"after": 1, "before": -1}.get),
    "cardinal": _counting_nothing(small_number_reader(1, 31)),
    "ordinal": small_number_reader(1, 31, ordinal=True),
    "lone_ordinal": _counting_nothing(small_number_reader(1, 31, ordinal=True)),
    "short_year": one_word_reader(lambda word: _full_year(int(word)) if re.fullmatch(r"\d\d", word) else None),
    "spoken_year": small_number_reader(10, 99),
    "whole_year": _counting_nothing(WordReader(_read_year, can_start_amount)),
    "numeric_day": _numeric_day_reader(firm=True),
    "dotted_day": _numeric_day_reader(firm=False),
}
_CALENDAR_RULES = [
    PhraseRule("year", "<whole_year>"),
    PhraseRule("year", "' <short_year>"),
    PhraseRule("year", "nineteen <spoken_year>|<oh_digit>", lambda now, year: 1900 + year),
    PhraseRule("year", "twenty <spoken_year>|<oh_digit>", lambda now, year: 2000 + year),
    PhraseRule("year", "<step> year", lambda now, step: now.year + step),
    PhraseRule("in_year", ",|of|in? <year>"),
    PhraseRule("in_year", ",? <short_year>", loose=True),
    PhraseRule("months", "next? <month>", _month_in_any_year),
    PhraseRule("months", "<month> <in_year>", lambda now, month, year: [(year, month)]),
    PhraseRule("near_month", "the? <step> month", lambda now, step: _months_from(now, [step])),
    PhraseRule("months", "<near_month>"),
    PhraseRule("months", "the month", lambda now: _months_from(now, range(4))),
    PhraseRule("nth", "<ordinal>"),
    PhraseRule("nth", "last", lambda now: -1),
    PhraseRule("in_month", "the? <ordinal>|<cardinal> of? <months>", _numbered_day),
    PhraseRule("in_month", "the? <ordinal> day? of|in <months>", _numbered_day),
    PhraseRule("in_month", "<month> the? <ordinal>|<cardinal> <in_year>?", _month_and_day),
    PhraseRule("in_month", "<near_month> on? the? <ordinal>", lambda now, months, day: _numbered_day(now, day, months)),
    PhraseRule("in_month", "<whole_year> ,? <month> <ordinal>|<cardinal>", lambda now, *ymd: [date(*ymd)], loose=True),
    PhraseRule("in_month", "<numeric_day>", _numeric_day),
    PhraseRule("in_month", "<dotted_day>", _numeric_day, loose=True),
    PhraseRule(
        "in_month", "<cardinal> - <cardinal>", lambda now, *said: _numeric_day(now, [*map(str, said)]), loose=True
    ),
    PhraseRule("calendar", "<in_month>|<numbered>"),
    PhraseRule("calendar", "the? end of the? year|<year>", _last_day_of_year),
    PhraseRule("calendar", "the? <nth> <weekday> of|in <months>", _nth_weekday),
    PhraseRule("calendar", "the? last day of|in <months>", _last_day_of),
    PhraseRule("calendar", "the? end of <months>", _last_day_of),
    PhraseRule("numbered", "the <lone_ordinal>", _numbered_day),
    PhraseRule("numbered", "<ordinal>", _numbered_day, loose=True),
    PhraseRule("numbered", "the <cardinal>", _numbered_day, loose=True),
    *(_holiday_rule(name, *day) for name, day in _FIXED_HOLIDAYS.items()),
    PhraseRule("bare_day", "<cardinal>", _coming_numbered_day),
    PhraseRule("plain_day", "this? <calendar>", _coming_day),
    # What is said twice must agree.
    PhraseRule("plain_day", "this|next? coming? <weekday> ,? <calendar>", _on_weekday),
    PhraseRule("plain_day", "this|next? coming? <weekday> <lone_ordinal>", _numbered_weekday),
    PhraseRule("plain_day", "<weekday> <cardinal>", _numbered_weekday, loose=True),
    PhraseRule("plain_day", "<in_month> ,? <weekday>", lambda now, days, n: _on_weekday(now, n, days), loose=True),
    PhraseRule("plain_day", "<near_day> ,? <calendar>", lambda now, day, days: day if day in days else None),
    PhraseRule("plain_day", "<near_day> ,? <weekday>", lambda now, day, n: _on_weekday(now, n, [day]), loose=True),
]
_COUNTED_DAY_RULES = [
    PhraseRule("near_day", "<near>", _days_ahead),
    PhraseRule("near_day", "this day", lambda now: now.date(), loose=True),
    PhraseRule("coming_weekday", "next? <weekday>", _weekday_after),
    PhraseRule("coming_weekday", "this|the? coming|upcoming <weekday>", _weekday_after),
    PhraseRule("coming_weekday", "this? <weekday> coming", _weekday_after, loose=True),
    PhraseRule("plain_day", "<near_day>|<coming_weekday>|<anaphoric>"),
    PhraseRule("plain_day", "this <weekday>", lambda now, weekday: _weekday_after(_days_ahead(now, -1), weekday)),
    PhraseRule("plain_day", "this? last|past <weekday>", _weekday_before),
    PhraseRule("plain_day", "the? <coming_weekday> after next", _week_later),
    PhraseRule("plain_day", "the? <weekday> before last", lambda now, n: _weekday_before(_days_ahead(now, -7), n)),
    PhraseRule("plain_day", "<near_day>|<coming_weekday> week", _week_later),
    PhraseRule("plain_day", "a week on? <near_day>|<coming_weekday>", _week_later),
    PhraseRule("plain_day", "a fortnight on? <near_day>|<coming_weekday>", lambda now, day: day + timedelta(14)),
    PhraseRule("week", "the? <step> week", lambda now, step: _days_ahead(now, 7 * step)),
    PhraseRule("week", "the? week after next", lambda now: _days_ahead(now, 14)),
    PhraseRule("week", "the? week before last", lambda now: _days_ahead(now, -14)),
    PhraseRule("plain_day", "<weekday> of|,? <week>", lambda now, weekday, week: _weekday_in_week(week, weekday)),
    PhraseRule("plain_day", "<week> ,|on? <weekday>", lambda now, week, weekday: _weekday_in_week(week, weekday)),
    # An offset is a length, and 1 or -1 for its direction from now.
    PhraseRule("offset", "in|within|after about|around|exactly? <duration>", lambda now, length: (length, 1)),
    PhraseRule("offset", "in <duration> '|'s? time", lambda now, length: (length, 1)),
    PhraseRule("offset", "in? <duration> from right? now", lambda now, length: (length, 1)),
    PhraseRule("offset", "<duration> later|hence", lambda now, length: (length, 1)),
    PhraseRule("offset", "<duration> ago|earlier", lambda now, length: (length, -1)),
    PhraseRule("offset", "<duration> <direction> now", lambda now, length, sign: (length, sign)),
    PhraseRule("plain_day", "<offset>", lambda now, offset: _moved_day(now.date(), *offset)),
    PhraseRule("plain_day", "<weekday> <offset>", _weekday_weeks_away),
    PhraseRule("plain_day", "<offset> on <weekday>", lambda now, offset, n: _weekday_weeks_away(now, n, offset)),
    # With nothing else to count from, these count from today.
    PhraseRule("anaphoric", "the? next|following day", lambda now: _days_ahead(now, 1)),
    PhraseRule("anaphoric", "the? previous day", lambda now: _days_ahead(now, -1)),
    PhraseRule("anaphoric", "the day <direction>", _days_ahead, loose=True),
    # These name no one day, yet a copy must not split them.
    PhraseRule("plain_day", "<week>|<near_month>", lambda now, period: None),
    PhraseRule("plain_day", "<step> year|weekend", lambda now, step: None),
    PhraseRule("plain_day", "<month> <year>", lambda now, month, year: None),
    PhraseRule("plain_day", "in <lone_month>|<whole_year>", lambda now, period: None),
    PhraseRule("plain_day", "the weekend", lambda now: None),
]
# A move is a function from one day to another.
_MOVED_DAY_RULES = [
    PhraseRule("move", "<duration> <direction>", lambda now, length, sign: lambda day: _moved_day(day, length, sign)),
    PhraseRule("move", "in? <duration> from", lambda now, length: lambda day: _moved_day(day, length, 1)),
    PhraseRule("move", "week from", lambda now: lambda day: day + timedelta(7), loose=True),
    PhraseRule("move", "the? day <direction>", lambda now, sign: lambda day: day + timedelta(sign)),
    PhraseRule("move", "the <weekday> after", lambda now, weekday: lambda day: _weekday_after(day, weekday)),
    PhraseRule("move", "the <weekday> before", lambda now, weekday: lambda day: _weekday_before(day, weekday)),
    PhraseRule("moved_day", "<move> <plain_day>", lambda now, move, day: move(day)),
    PhraseRule("day", "<plain_day>|<moved_day>"),
    PhraseRule("day", "<move> <moved_day>", lambda now, move, day: move(day)),
]
DAY_RULES = _CALENDAR_RULES + _COUNTED_DAY_RULES + _MOVED_DAY_RULES
