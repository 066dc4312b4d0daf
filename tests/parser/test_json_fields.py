import json
from datetime import date, datetime, timedelta, timezone

import pytest

from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.schema.fields import read_form
from pointer_parser.runtime.schema.values import checked_now
from pointer_parser.runtime.text.dates.resolving import resolve_date as resolve
from pointer_parser.runtime.text.words import Words
from pointer_parser.training.schemas.envelopes import schema_for
from pointer_parser.training.schemas.reading import read_schema
from support.tools import TOOLS, arguments, openai_tools, usual, write_json

WEDNESDAY = datetime(2025, 3, 12, 10, 30)


def reading(form, content=None, now=None, *said):
    schema = schema_for(read_schema(write_json("tools.json", content or openai_tools())), [form])
    return read_form(json.dumps(form), schema, now, *said)


@pytest.mark.parametrize(
    ("form", "missing"),
    [
        (usual("set_light", {"on": True}), ["room"]),
        ({"tool": "set_light", "on": True}, ["room"]),
        ({"set_light": {}}, ["room", "on"]),
        ({"name": "set_light"}, ["room", "on"]),
        ({"tool_calls": [{"type": "function", "function": usual("set_timer", {})}]}, ["minutes"]),
        ([usual("stop", {}), usual("set_timer", {})], ["[1].minutes"]),
    ],
)
def test_a_missing_argument_is_named_from_its_call(form, missing):
    assert reading(form) == (True, form, missing, [])


def test_missing_arguments_under_plain_json_schema():
    trip = arguments(["stops"], stops={"items": arguments(["town"], town={"type": "string"})})
    call = arguments(["name", "arguments"], name={"const": "plan"}, arguments=trip)
    assert reading(usual("plan", {"stops": [{"town": "Saas"}, {}]}), call).missing == ["stops[1].town"]
    assert reading({}, TOOLS["set_timer"]).missing == ["minutes"]
    assert not reading({"arguments": {}}, call).is_valid


def test_a_value_has_the_schema_s_type():
    assert repr(reading(usual("set_timer", {"minutes": 5.0})).value["arguments"]) == "{'minutes': 5}"


def test_forms_without_a_schema_and_forms_that_are_no_json():
    assert read_form('{"a": [1]}', None) == (True, {"a": [1]}, [], [])
    for form in ('{"a": 1, "a": 2}', '{"a": }', "[NaN]", "[1e999]", "[" * 5000):
        assert read_form(form, None) == (False, None, [], [])


@pytest.mark.parametrize(
    ("day", "now", "resolved"),
    [("next friday", WEDNESDAY, "2025-03-14"), ("2025-05-03", None, "2025-05-03"), ("tomorrow", None, None)],
)
def test_a_date_is_resolved_or_flagged(day, now, resolved):
    found = reading(usual("book_hut", {"town": "tomorrow", "day": day}), now=now)
    assert found.value["arguments"] == {"town": "tomorrow", "day": resolved or day}
    assert found.unresolved == ([] if resolved else ["day"])


@pytest.mark.parametrize(
    ("text", "format", "resolved"),
    [
        ("tomorrow", "date", "2025-03-13"),
        ("last friday", "date", "2025-03-07"),
        ("march 3", "date", "2026-03-03"),
        ("25/12/2026", "date", "2026-12-25"),
        ("4/4/2026", "date", "2026-04-04"),
        ("7:30 pm", "time", "19:30:00"),
        ("7.10 pm", "time", "19:10:00"),
        ("noon", "time", "12:00:00"),
        ("in 2 hours", "date-time", "2025-03-12T12:30:00"),
        ("9 am", "date-time", "2025-03-13T09:00:00"),
        ("next friday at 5pm", "date-time", "2025-03-14T17:00:00"),
        *((text, "date", None) for text in ("whenever", "march", "5", "next week", "01/02/2026", "2025-02-30", "")),
        *((text, "date-time", None) for text in ("tomorrow", "tomorrow morning", "in 99999999999 hours")),
        ("friday", "time", None),
    ],
)
def test_words_are_resolved_only_as_far_as_they_say(text, format, resolved):
    assert resolve(text, format, WEDNESDAY) == resolved


def test_a_moment_keeps_the_zone_of_now():
    now = WEDNESDAY.replace(tzinfo=timezone(timedelta(hours=-8)))
    assert resolve("11 am", "date-time", now) == "2025-03-12T11:00:00-08:00"
    assert resolve("in 2 hours", "time", now) == "12:30:00-08:00"


def test_now():
    assert checked_now("2025-03-12T10:30") == checked_now(WEDNESDAY) == WEDNESDAY
    assert checked_now(date(2025, 3, 12)) == checked_now("2025-03-12") == date(2025, 3, 12)
    for wrong in ("friday", 5):
        with pytest.raises(InputError, match="now must be a date or a moment"):
            checked_now(wrong)


WHEN = openai_tools({"meet": arguments(**{key: {"type": "string", "format": key} for key in ("date", "time")})})


def resolved(text, copied, **given):
    found = reading(usual("meet", given), WHEN, WEDNESDAY, Words(text), copied)
    return [None if key in found.unresolved else item for key, item in found.value["arguments"].items()]


def test_a_copy_is_read_among_the_words_around_it():
    assert resolved("tonight at 9:40", [0, 2, 3, 4], date="tonight", time="9:40") == ["2025-03-12", "21:40:00"]
    assert resolved("the day after tomorrow", [3], date="tomorrow") == ["2025-03-14"]
    assert resolved("the friday after my exam", [1], date="friday") == [None]


def test_a_constant_from_the_rows_must_agree_with_what_was_said():
    assert resolved("meet tomorrow", [], date="2025-03-13") == ["2025-03-13"]
    assert resolved("meet on sunday", [], date="2025-03-13") == [None]
    assert resolved("the day after tomorrow", [], date="tomorrow") == [None]
    assert resolved("meet for lunch", [], time="12:00:00") == ["12:00:00"]


def test_a_pattern_beside_a_format_is_for_the_resolved_value():
    def tools(pattern):
        return openai_tools({"meet": arguments(day={"type": "string", "format": "date", "pattern": pattern})})

    form = usual("meet", {"day": "tomorrow"})
    assert reading(form, tools(r"^\d{4}-"), WEDNESDAY) == (True, usual("meet", {"day": "2025-03-13"}), [], [])
    assert reading(form, tools("^2024-"), WEDNESDAY) == (True, form, [], ["day"])
