"""Ways to say a date, a time or a duration. A few rows show few of them, and so not where such a phrase begins."""

from __future__ import annotations

import random
import re

from pointer_parser.runtime.task import Task
from pointer_parser.training.value_rules import formats_in_schema

_PHRASES_A_FORMAT = 300
# Each name in braces is replaced by one of its own entries.
_GRAMMAR = {
    "date": "{weekday}|next {weekday}|this {weekday}|{weekday} next week|today|tomorrow|the day after tomorrow|"
    "{month} {count}|{month} {ordinal}|the {ordinal} of {month}|the {ordinal}|in {count} days|a week from {weekday}|"
    "{count} weeks from today|the first {weekday} of {month}",
    "time": "{clock} {half_day}|{clock} {half_day}|{count} {half_day}|half past {count} {half_day}|"
    "quarter to {count} {half_day}|{count} thirty {half_day}|{count} o'clock {half_day}|noon|17:40",
    "date-time": "{date} at {time}|{date} at {time}|{date} at {time}|{time} {date}|in {duration}|{duration} from now|"
    "tonight at {clock}|tomorrow morning at {clock}|{weekday} evening at {count}",
    "duration": "{count} {unit}s|{count} {unit}s|{count} and a half {unit}s|half an hour|an hour and a half|"
    "a quarter of an hour|{count} hours and {count} minutes",
    "weekday": "monday|tuesday|wednesday|thursday|friday|saturday|sunday",
    "month": "january|february|april|june|july|september|october|december",
    "ordinal": "2nd|9th|14th|23rd|first|tenth|twenty first",
    "count": "2|4|6|7|10|11|three|five|eight|nine",
    "clock": "6:45|7:30|9:05|11:20",
    "half_day": "am|pm|p.m.|in the morning|in the evening",
    "unit": "minute|hour",
}


def date_phrases(task: Task, seed: int) -> dict[str, list[str]]:
    """By each slot to which the schema gives one such format, and whose rows copy dates whole."""
    rng, whole = random.Random(seed), task.copying.date_slots if task.copying else {}

    def drawn(name: str) -> str:
        return re.sub(r"\{(.+?)\}", lambda part: drawn(part[1]), rng.choice(_GRAMMAR[name].split("|")))

    slots = {slot: min(formats) for slot, formats in formats_in_schema(task).items() if len(formats) == 1}
    return {slot: [drawn(own) for _ in range(_PHRASES_A_FORMAT)] for slot, own in slots.items() if slot in whole}
