"""Lengths of time, such as "an hour and a half"."""

from __future__ import annotations

import re
from calendar import monthrange
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from fractions import Fraction

from pointer_parser.runtime.text.dates.chart import PhraseRule, WordReader, one_word_reader
from pointer_parser.runtime.text.dates.counts import can_start_amount, read_amount
from pointer_parser.runtime.text.dates.tokens import ISO_DURATION

# How many of each unit.
TimeAmounts = dict[str, Fraction]

_UNIT_LETTERS = {"year": "Y", "month": "M", "week": "W", "day": "D", "hour": "H", "minute": "M", "second": "S"}
_TIME_UNITS = list(_UNIT_LETTERS)
_CALENDAR_UNITS, _CLOCK_UNITS = _TIME_UNITS[:4], _TIME_UNITS[4:]
# A month is no fixed number of days, so half of one has no value.
_SMALLER_UNIT = {"year": ("month", 12), "week": ("day", 7), "day": ("hour", 24), "hour": ("minute", 60)}
_SMALLER_UNIT["minute"] = ("second", 60)

_UNIT_NAMES = {unit: (unit, 1) for unit in _TIME_UNITS} | {"fortnight": ("week", 2), "decade": ("year", 10)}
_UNIT_NAMES |= {"yr": ("year", 1), "mo": ("month", 1), "wk": ("week", 1), "hr": ("hour", 1), "min": ("minute", 1)}
_UNIT_NAMES["sec"] = ("second", 1)
TIME_UNIT_WORDS = _UNIT_NAMES | {f"{name}s": unit for name, unit in _UNIT_NAMES.items()}
_UNIT_INITIALS = {"y": "year", "w": "week", "d": "day", "h": "hour", "m": "minute", "s": "second"}


def _in_unit(count: Fraction | int, unit: tuple[str, int]) -> TimeAmounts:
    name, size = unit
    return {name: Fraction(count * size)}


def _in_any_order(first: TimeAmounts, second: TimeAmounts) -> TimeAmounts | None:
    return None if first.keys() == second.keys() else first | second


def _hours_and_minutes(now: datetime, hours: Fraction | int, minutes: int) -> TimeAmounts:
    return {"hour": Fraction(hours), "minute": Fraction(minutes)}


def whole_units(amounts: TimeAmounts) -> dict[str, int]:
    """The same length with each fraction in smaller units. Raises ValueError if there are none for it."""
    left, whole = dict(amounts), {}
    for unit in _TIME_UNITS:
        if unit in left:
            count, fraction = divmod(left[unit], 1)
            if count or not fraction:
                whole[unit] = int(count)
            if fraction:
                if unit not in _SMALLER_UNIT:
                    raise ValueError(f"a fraction of a {unit}")
                smaller, size = _SMALLER_UNIT[unit]
                left[smaller] = left.get(smaller, 0) + fraction * size
    return whole


def iso_duration(amounts: TimeAmounts) -> str | None:
    """As RFC 3339 writes it: no fraction, weeks only alone, and no unit skipped between two others."""
    try:
        whole = whole_units(amounts)
    except ValueError:
        return None
    if "week" in whole:
        if len(whole) == 1:
            return f"P{whole['week']}W"
        whole["day"] = whole.get("day", 0) + 7 * whole.pop("week")

    def written(units: Sequence[str]) -> str:
        said = [index for index, unit in enumerate(units) if unit in whole]
        wanted = units[said[0] : said[-1] + 1] if said else []
        return "".join(f"{whole.get(unit, 0)}{_UNIT_LETTERS[unit]}" for unit in wanted)

    return f"P{written(['year', 'month', 'day'])}T{written(_CLOCK_UNITS)}".removesuffix("T")


def clock_length(amounts: TimeAmounts) -> timedelta:
    """The hours, minutes and seconds alone."""
    whole = whole_units(amounts)
    return timedelta(**{f"{unit}s": whole.get(unit, 0) for unit in _CLOCK_UNITS})


def has_clock_units(amounts: TimeAmounts) -> bool:
    return any(unit in _CLOCK_UNITS for unit in whole_units(amounts))


def has_calendar_units(amounts: TimeAmounts) -> bool:
    return any(unit in _CALENDAR_UNITS for unit in whole_units(amounts))


def moved_on_calendar(day: date, amounts: TimeAmounts, direction: int) -> date:
    """By the years, months, weeks and days alone. A month from January 31 is the last day of February."""
    whole = whole_units(amounts)
    months = 12 * whole.get("year", 0) + whole.get("month", 0)
    year, month = divmod(12 * day.year + day.month - 1 + direction * months, 12)
    first = date(year, month + 1, 1)
    in_month = first.replace(day=min(day.day, monthrange(first.year, first.month)[1]))
    return in_month + direction * timedelta(weeks=whole.get("week", 0), days=whole.get("day", 0))


def _read_iso_duration(word: str) -> TimeAmounts | None:
    if word[0] != "p" or len(word) > 40 or not re.fullmatch(ISO_DURATION, word):
        return None
    number = r"(\d+(?:\.\d+)?)"
    days, clock = ("".join(f"(?:{number}{letter})?" for letter in letters) for letters in ("ymwd", "hms"))
    match = re.fullmatch(f"p{days}(?:t{clock})?", word)
    return match and {unit: Fraction(count) for unit, count in zip(_TIME_UNITS, match.groups(), strict=True) if count}


def _follows_larger_unit(words: Sequence[str], at: int) -> list[tuple[int, bool]]:
    """Matches no words, where the next unit is smaller than the last: "30 minutes 3 days a week" is two lengths."""

    def ranks(nearby: Sequence[str]) -> list[int]:
        units = (TIME_UNIT_WORDS[word][0] if word in TIME_UNIT_WORDS else _UNIT_INITIALS.get(word) for word in nearby)
        return [_TIME_UNITS.index(unit) for unit in units if unit]

    last, following = ranks(words[max(at - 4, 0) : at])[-1:], ranks(words[at : at + 8])[:1]
    return [(at, True)] if last < following else []


_HALF_UNIT, _QUARTER_UNIT = Fraction(1, 2), Fraction(1, 4)
DURATION_READERS: dict[str, WordReader] = {
    "amount": WordReader(read_amount, can_start_amount),
    "unit": one_word_reader(TIME_UNIT_WORDS.get),
    "initial": one_word_reader({letter: (unit, 1) for letter, unit in _UNIT_INITIALS.items()}.get),
    "smaller": WordReader(_follows_larger_unit, lambda word: True),
    "iso_duration": one_word_reader(_read_iso_duration),
}
DURATION_RULES = [
    PhraseRule("share", "a|one? half", lambda now: _HALF_UNIT),
    PhraseRule("share", "a|one? quarter", lambda now: _QUARTER_UNIT),
    PhraseRule("share", "three|3 quarter|quarters", lambda now: 3 * _QUARTER_UNIT),
    PhraseRule("count", "<amount>"),
    PhraseRule("count", "a? couple of?", lambda now: 2),
    PhraseRule("count", "a? few|several", lambda now: None),
    PhraseRule("count", "<share> of? a|an?"),
    PhraseRule("count", "<amount> of? a|an", lambda now, amount: amount if amount < 1 else None, loose=True),
    PhraseRule("counted", "<count> more|full|whole? <unit>", lambda now, count, unit: _in_unit(count, unit)),
    PhraseRule("counted", "<amount> <initial>", lambda now, count, unit: _in_unit(count, unit)),
    PhraseRule("counted", "<count> <unit> and <share>", lambda now, n, unit, share: _in_unit(n + share, unit)),
    PhraseRule("one_unit", "a|an full|whole? <unit>", lambda now, unit: _in_unit(1, unit)),
    PhraseRule("one_unit", "a|an? <unit> and <share>", lambda now, unit, share: _in_unit(1 + share, unit)),
    PhraseRule("duration", "<counted>|<one_unit>|<iso_duration>"),
    PhraseRule("duration", "<counted>|<one_unit> <smaller> ,? and? <duration>", lambda now, big, _, rest: big | rest),
    PhraseRule("duration", "<counted> ,? and? <counted>", lambda now, *both: _in_any_order(*both), loose=True),
    PhraseRule("duration", "<amount> h <two_digits>", _hours_and_minutes),
    PhraseRule("duration", "<amount> hr|hrs|hour|hours <minute>", _hours_and_minutes, loose=True),
    PhraseRule("duration", "an hour <minute>", lambda now, minutes: _hours_and_minutes(now, 1, minutes), loose=True),
    # These are lengths, but nothing is counted from them: there is no "in all day".
    PhraseRule("length", "<duration>"),
    PhraseRule("length", "all|another|whole|full|entire <unit>", lambda now, unit: _in_unit(1, unit)),
    PhraseRule("length", "<amount> night|nights", lambda now, count: {"day": count}),
]
